//! Server-side templates: where each writes a value without escaping it, and which of its data that value is.

mod forms;
mod reads;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::text::among;

pub use forms::Raw;

use super::compiled;
use super::domain::Key;
use super::resources::{Resources, extension};
use forms::{ESCAPED, FORMS, PATTERNS, SCRIPT, UNESCAPED_BLOCK, is_in_directive, is_in_quotes};
use reads::{PATH, as_expressions, is_form_field, is_request, keys, loops_before, loops_in, through_loops};

pub const EXTENSIONS: &str = "html htm ejs hbs handlebars mustache pug jade njk nunjucks twig swig dust jinja jinja2 \
    j2 jsp jspx jspf ftl ftlh vm tmpl gtpl tpl gohtml";

/// How far before an output its tag or its quotes may open.
const LOOK_BACK: usize = 1000;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?s)<%--.*?--%>|\{#.*?#\}|<#--.*?-->|<%#.*?%>|\{\{!--.*?--\}\}"));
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
}

pub struct Templates {
    pub all: Vec<Template>,
    pub has_thymeleaf: bool,
}

impl Templates {
    /// `escapes_by_default` is false where the project turns its Jinja-like engine's escaping off.
    pub fn read(resources: &Resources, escapes_by_default: bool) -> Self {
        let files = resources.with_extension(EXTENSIONS);
        Self {
            all: files.iter().map(|(path, text)| Template::read(path, text, escapes_by_default)).collect(),
            has_thymeleaf: files.iter().any(|(_, text)| text.contains("thymeleaf.org") || text.contains(" th:text=")),
        }
    }

    /// The template that a view's name means to the code at `from`, and those that it includes.
    pub fn named(&self, name: &str, from: &str) -> Vec<&Template> {
        let mut found = Vec::from_iter(self.nearest(name, from));
        let mut next = 0;
        while let Some(template) = found.get(next).copied() {
            next += 1;
            for included in template.includes.iter().filter_map(|name| self.nearest(name, &template.path)) {
                if !found.iter().any(|known| std::ptr::eq(*known, included)) {
                    found.push(included);
                }
            }
        }
        found
    }

    fn nearest(&self, name: &str, from: &str) -> Option<&Template> {
        let name = name.trim_start_matches(['.', '/']);
        let is_named = |template: &&Template| {
            let stem = template.path.rsplit_once('.').map_or("", |(stem, _)| stem);
            [&template.path, stem]
                .iter()
                .any(|path| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')))
        };
        let shared = |template: &Template| {
            template.path.bytes().zip(from.bytes()).take_while(|(one, other)| one == other).count()
        };
        self.all
            .iter()
            .filter(is_named)
            .min_by_key(|template| (std::cmp::Reverse(shared(template)), template.path.len()))
    }
}

impl Template {
    fn read(path: &str, written: &str, escapes_by_default: bool) -> Self {
        let text = COMMENT.replace_all(written, |comment: &Captures| "\n".repeat(comment[0].matches('\n').count()));
        let (extension, mut outputs) = (extension(path), Vec::new());
        let text = if extension.starts_with("jsp") { as_expressions(&text).into() } else { text };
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
        }
    }
}
