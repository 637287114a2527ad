//! The code inside pages, JSP's scriptlets and inline scripts, as source files whose lines are the page's own.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::files::Texts;

use super::compiled;
use super::resources::{Resources, extension};
use super::templates::EXTENSIONS;

/// The objects that a container gives each JSP.
const JSP_START: &str = "void serve(HttpServletRequest request, HttpServletResponse response, \
    HttpSession session, ServletContext application, JspWriter out) {";

static SCRIPTLET: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?s)<%--.*?--%>|<%@.*?%>|<%([=!]?)(.*?)%>"));
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?si)<!--.*?-->|<script\b([^>]*)>(.*?)</script"));
/// What the server fills in before a browser sees the script.
static SERVER_SIDE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?s)<%.*?%>|\{\{.*?\}\}+|\{%.*?%\}|\[\[[$@#]\{.*?\]\]"));

/// Each file is named as its page, with one more extension.
pub fn code_of(resources: &Resources) -> Texts {
    let mut files = Texts::default();
    for (path, text) in resources.with_extension(EXTENSIONS) {
        if extension(path).starts_with("jsp")
            && let Some(code) = lifted(text, &SCRIPTLET, scriptlet)
        {
            files.0.insert(format!("{path}.java"), format!("class Page {{ {JSP_START}{code}\n}}}}"));
        }
        files.0.extend(lifted(text, &SCRIPT, script).map(|code| (format!("{path}.js"), code)));
    }
    files
}

/// The page that a file of [`code_of`] came from.
pub fn page_of(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(page, _)| page)
}

fn line_ends(text: &str) -> String {
    "\n".repeat(text.matches('\n').count())
}

/// `code` gives what stands for the second group of a match, with as many lines.
fn lifted(text: &str, pattern: &Regex, code: fn(&str, &str) -> Option<String>) -> Option<String> {
    let (mut lifted, mut done) = (String::new(), 0);
    for found in pattern.captures_iter(text) {
        let Some(body) = found.get(2) else { continue };
        let Some(code) = code(&found[1], body.as_str()) else { continue };
        lifted.extend([line_ends(&text[done..body.start()]), code]);
        done = body.end();
    }
    (done > 0).then_some(lifted)
}

fn scriptlet(mark: &str, body: &str) -> Option<String> {
    Some(match mark {
        "=" => format!("out.print({body});"),
        "!" => format!("}} {body} {JSP_START}"),
        _ => format!("{body} "),
    })
}

fn script(attributes: &str, body: &str) -> Option<String> {
    let is_code = !attributes.contains("type=") || attributes.contains("javascript") || attributes.contains("module");
    let filled = || SERVER_SIDE.replace_all(body, |found: &Captures| format!(" null {}", line_ends(&found[0])));
    (is_code && !body.trim().is_empty()).then(|| format!("{};", filled()))
}
