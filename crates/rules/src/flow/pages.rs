//! The code inside pages, JSP's scriptlets and inline scripts, as source files whose lines are the page's own.

use throughline_core::files::Texts;

use super::delimited::{Marks, line_ends, replaced, stretches};
use super::resources::{Resources, extension};
use super::templates::EXTENSIONS;

/// The objects that a container gives each JSP.
const JSP_START: &str = "void serve(HttpServletRequest request, HttpServletResponse response, \
    HttpSession session, ServletContext application, JspWriter out) {";

const SCRIPTLETS: &[Marks] = &[("<%--", "--%>"), ("<%@", "%>"), ("<%=", "%>"), ("<%!", "%>"), ("<%", "%>")];
const SCRIPTS: &[Marks] = &[("<!--", "-->"), ("<script", "</script")];
/// What the server fills in before a browser sees the script.
const SERVER_SIDE: &[Marks] =
    &[("<%", "%>"), ("{{", "}}"), ("{%", "%}"), ("[[${", "]]"), ("[[@{", "]]"), ("[[#{", "]]")];

/// Each file is named as its page, with one more extension.
pub fn code_of(resources: &Resources) -> Texts {
    let mut files = Texts::default();
    for (path, text) in resources.with_extension(EXTENSIONS) {
        if extension(path).starts_with("jsp")
            && let Some(code) = lifted(text, SCRIPTLETS, scriptlet)
        {
            files.0.insert(format!("{path}.java"), format!("class Page {{ {JSP_START}{code}\n}}}}"));
        }
        files.0.extend(lifted(text, SCRIPTS, script).map(|code| (format!("{path}.js"), code)));
    }
    files
}

/// The page that a file of [`code_of`] came from.
pub fn page_of(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(page, _)| page)
}

/// `code` is given a stretch's opening mark and its inside, and gives what stands for it, with as many lines.
fn lifted(text: &str, pairs: &[Marks], code: fn(&str, &str) -> Option<String>) -> Option<String> {
    let (mut lifted, mut done) = (String::new(), 0);
    for found in stretches(&text.to_ascii_lowercase(), pairs) {
        let Some(code) = code(found.open, &text[found.inside.clone()]) else { continue };
        lifted.extend([line_ends(&text[done..found.inside.start]), code]);
        done = found.inside.end;
    }
    (done > 0).then_some(lifted)
}

fn scriptlet(open: &str, body: &str) -> Option<String> {
    match open {
        "<%=" => Some(format!("out.print({body});")),
        "<%!" => Some(format!("}} {body} {JSP_START}")),
        "<%" => Some(format!("{body} ")),
        _ => None,
    }
}

fn script(open: &str, inside: &str) -> Option<String> {
    let is_script = open == "<script" && !inside.starts_with(char::is_alphanumeric);
    let (attributes, body) = inside.split_once('>').filter(|_| is_script)?;
    let is_code = !attributes.contains("type=") || attributes.contains("javascript") || attributes.contains("module");
    (is_code && !body.trim().is_empty())
        .then(|| format!("{}{};", line_ends(attributes), replaced(body, SERVER_SIDE, " null ")))
}
