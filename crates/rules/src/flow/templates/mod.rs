//! Server-side templates: where each writes a value without escaping it, and which of its data that value is.

mod forms;
mod reads;

use std::cell::OnceCell;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;
use throughline_core::Cancel;
use throughline_core::files::file_name;
use throughline_core::text::among;

pub use forms::Raw;

use super::compiled;
use super::delimited::{Marks, replaced};
use super::domain::Key;
use super::resources::{Resources, extension};
use forms::{ESCAPED, FORMS, PATTERNS, SCRIPT, UNESCAPED_BLOCK, is_in_directive, is_in_quotes};
use reads::{PATH, as_expressions, is_form_field, is_request, keys, loops_before, loops_in, through_loops};

pub const EXTENSIONS: &str = "html htm ejs hbs handlebars mustache pug jade njk nunjucks twig swig dust jinja jinja2 \
    j2 jsp jspx jspf ftl ftlh vm tmpl gtpl tpl gohtml";

/// How far before an output its tag or its quotes may open.
const LOOK_BACK: usize = 1000;

const COMMENTS: &[Marks] = &[("<%--", "--%>"), ("{#", "#}"), ("<#--", "-->"), ("<%#", "%>"), ("{{!--", "--}}")];
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r#"(?:\b(?:include|extends)\s*(?:\(|file=|page=)?|\{\{>|th[:-](?:replace|insert|include)=)\s*["']?(?:~\{)?([\w./-]+)"#,
    )
});

pub struct Output {
    pub line: u32,
    pub form: &'static str,
    pub raw: Raw,
    /// As JSP's `${param.q}` does.
    pub reads_request: bool,
    /// The ways from the template's data to each value that it reads.
    pub reads: Vec<Vec<Key>>,
}

pub struct Template {
    pub path: String,
    pub outputs: Vec<Output>,
    includes: Vec<String>,
    /// The places among all templates of those that `includes` names.
    included: OnceCell<Vec<usize>>,
}

pub struct Templates {
    pub all: Vec<Template>,
    pub has_thymeleaf: bool,
    /// Places in `all`, by file name with and without its extension.
    by_name: HashMap<String, Vec<usize>>,
}

impl Templates {
    /// `escapes_by_default` is false where the project turns its Jinja-like engine's escaping off.
    pub fn read(resources: &Resources, escapes_by_default: bool, cancel: &Cancel) -> Self {
        let files = resources.with_extension(EXTENSIONS);
        let read = files.iter().take_while(|_| !cancel.is_cancelled());
        let all: Vec<_> = read.map(|(path, text)| Template::read(path, text, escapes_by_default)).collect();
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (at, template) in all.iter().enumerate() {
            for path in template.spellings() {
                by_name.entry(file_name(path).to_owned()).or_default().push(at);
            }
        }
        Self {
            all,
            by_name,
            has_thymeleaf: files.iter().any(|(_, text)| text.contains("thymeleaf.org") || text.contains(" th:text=")),
        }
    }

    /// The template that a view's name means to the code at `from`, and those that it includes.
    pub fn named(&self, name: &str, from: &str) -> Vec<&Template> {
        let mut found = Vec::from_iter(self.nearest(name, from));
        let (mut seen, mut next) = (HashSet::from_iter(found.iter().copied()), 0);
        while let Some(template) = found.get(next).map(|at| &self.all[*at]) {
            next += 1;
            let find = || template.includes.iter().filter_map(|name| self.nearest(name, &template.path)).collect();
            found.extend(template.included.get_or_init(find).iter().filter(|at| seen.insert(**at)));
        }
        found.into_iter().map(|at| &self.all[at]).collect()
    }

    fn nearest(&self, name: &str, from: &str) -> Option<usize> {
        let name = name.trim_start_matches(['.', '/']);
        let is_named = |path: &&str| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        let shared = |path: &str| path.bytes().zip(from.bytes()).take_while(|(one, other)| one == other).count();
        let namesakes = self.by_name.get(file_name(name))?.iter().copied();
        namesakes
            .filter(|at| self.all[*at].spellings().iter().any(is_named))
            .min_by_key(|at| (std::cmp::Reverse(shared(&self.all[*at].path)), self.all[*at].path.len()))
    }
}

impl Template {
    /// Its path, with and without its extension.
    fn spellings(&self) -> [&str; 2] {
        [&self.path, self.path.rsplit_once('.').map_or("", |(stem, _)| stem)]
    }

    fn read(path: &str, written: &str, escapes_by_default: bool) -> Self {
        let text = replaced(written, COMMENTS, "");
        let (extension, mut outputs) = (extension(path), Vec::new());
        let text = if extension.starts_with("jsp") { as_expressions(&text) } else { text };
        let loops = std::cell::LazyCell::new(|| loops_in(&text));
        for (form, pattern) in FORMS.iter().zip(&*PATTERNS).filter(|(form, _)| among(&extension, form.extensions)) {
            let stretches: Vec<_> = match form.raw {
                Raw::WhereEscapingIsOff if escapes_by_default => {
                    UNESCAPED_BLOCK.find_iter(&text).map(|block| block.range()).collect()
                }
                Raw::InScripts => SCRIPT.find_iter(&text).map(|block| block.range()).collect(),
                _ => std::iter::once(0..text.len()).collect(),
            };
            let (mut line, mut counted) = (1, 0);
            for stretch in stretches {
                for expression in pattern.captures_iter(&text[stretch.clone()]).filter_map(|found| found.get(1)) {
                    let at = stretch.start + expression.start();
                    (line, counted) = (line + text[counted..at].matches('\n').count() as u32, at);
                    let before = &text[text.ceil_char_boundary(at.saturating_sub(LOOK_BACK))..at];
                    let is_inert = match form.raw {
                        Raw::Deliberately => false,
                        Raw::InScripts => is_in_quotes(before),
                        _ => is_in_directive(before),
                    };
                    if is_inert || ESCAPED.is_match(expression.as_str()) {
                        continue;
                    }
                    let paths = PATH
                        .captures_iter(if expression.as_str() == "." { "this" } else { expression.as_str() })
                        .filter_map(|found| Some((found.get(1)?.as_str(), found.get(2).is_some())));
                    let reads: Vec<_> = paths
                        .flat_map(|(path, is_call)| through_loops(keys(path, is_call), loops_before(&loops, at)))
                        .filter(|way| !is_form_field(way))
                        .collect();
                    let reads_request = form.name != "<%= %>" && reads.iter().any(|way| is_request(way, &extension));
                    outputs.extend((!reads.is_empty()).then_some(Output {
                        line,
                        form: form.name,
                        raw: form.raw,
                        reads_request,
                        reads,
                    }));
                }
            }
        }
        Self {
            path: path.into(),
            outputs,
            includes: INCLUDE.captures_iter(&text).map(|found| found[1].to_owned()).collect(),
            included: OnceCell::new(),
        }
    }
}
