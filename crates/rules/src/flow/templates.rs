//! Server-side templates: where each writes a value without escaping it, and which of its data that value is.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::text::among;

use super::domain::Key;
use super::resources::{Resources, extension};

pub const EXTENSIONS: &str = "html htm ejs hbs handlebars mustache pug jade njk nunjucks twig swig dust jinja jinja2 j2 jsp jspx jspf ftl ftlh vm tmpl gtpl tpl gohtml";

/// One way to write a value. Each pattern's first group is the expression.
struct Form {
    extensions: &'static str,
    name: &'static str,
    pattern: &'static str,
    /// The author asked for raw output, where the engine would have escaped it.
    is_deliberate: bool,
}

const JINJA: &str = "html htm njk nunjucks twig swig jinja jinja2 j2";

#[rustfmt::skip]
const FORMS: &[Form] = &[
    Form { extensions: "ejs html", name: "<%- %>", pattern: r"(?s)<%-(.*?)%>", is_deliberate: true },
    Form { extensions: "hbs handlebars mustache html", name: "{{{ }}}", pattern: r"\{\{[{&]([^{}]*)\}\}", is_deliberate: true },
    Form { extensions: "pug jade", name: "!{ }", pattern: r"!\{([^}]*)\}", is_deliberate: true },
    Form { extensions: "pug jade", name: "!=", pattern: r"(?m)^\s*(?:[\w.#-]+(?:\([^)]*\))?)?!=(.*)$", is_deliberate: true },
    Form { extensions: JINJA, name: "the safe filter", pattern: r"\{\{([^{}]*?)\|\s*(?:safe|raw)\b[^{}]*\}\}", is_deliberate: true },
    Form { extensions: "dust", name: "the s filter", pattern: r"\{([\w.\[\]]+)\|s\}", is_deliberate: true },
    Form { extensions: "html htm", name: "th:utext", pattern: r#"th[:-]utext\s*=\s*"([^"]*)""#, is_deliberate: true },
    Form { extensions: "html htm", name: "[( )]", pattern: r"\[\(([$*]\{[^}]*\})\)\]", is_deliberate: true },
    Form { extensions: "jsp jspx jspf", name: "escapeXml=\"false\"", pattern: r#"<c:out\s+value="([^"]*)"[^>]*escapeXml="false""#, is_deliberate: true },
    Form { extensions: "ftlh", name: "?no_esc", pattern: r"\$\{([^}]*)\?no_esc\}", is_deliberate: true },
    Form { extensions: "jsp jspx jspf ftl", name: "${ }", pattern: r"\$\{([^}]*)\}", is_deliberate: false },
    Form { extensions: "html tmpl gtpl tpl gohtml", name: "{{ }} of text/template", pattern: r"\{\{-? *(\.[\w.]*) *-?\}\}", is_deliberate: false },
    Form { extensions: "jsp jspx jspf", name: "<%= %>", pattern: r"(?s)<%=(.*?)%>", is_deliberate: false },
    Form { extensions: "vm", name: "a reference", pattern: r"\$!?\{?([a-zA-Z][\w.]*)", is_deliberate: false },
];
const AUTOESCAPE_OFF: Form =
    Form { extensions: JINJA, name: "{{ }} with autoescape off", pattern: r"\{\{([^{}]*)\}\}", is_deliberate: false };

pub fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| FORMS.iter().chain([&AUTOESCAPE_OFF]).map(|form| compiled(form.pattern)).collect());
static UNESCAPED_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?si)\{%-?\s*autoescape\s+(?:off|false).*?endautoescape"));
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?s)<%--.*?--%>|\{#.*?#\}|<#--.*?-->|<%#.*?%>|\{\{!--.*?--\}\}"));
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?i)escape|sanitiz|purify|encode|\?html|\?c\b|\|\s*(?:e|int|length|tojson|date|bleach)\b|^\s*include\b")
});
static PATH: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"'[^']*'|"[^"]*"|\|\s*\w+|\?\w+|([A-Za-z_]\w*(?:\??\.\w+|\[[^\]]*\])*)(\()?"#));
/// Loops, each with its `item` and its `list`. Where it is `same`, the item is only another name for the list.
static LOOPS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"\b(?:for|each)\s*\(?\s*(?:const |let |var )?(?:\w+\s*,\s*)??(?<item>\w+)(?:\s*,\s*\w+)?\s+(?:in|of)\s+(?<list>[\w.]+)",
        r"(?<list>[\w.]+)\.(?:forEach|map)\(\s*(?:function\s*)?\(?\s*(?<item>\w+)",
        r#"th[:-]each\s*=\s*"\s*(?<item>\w+)[^:"]*:\s*\$\{(?<list>[\w.]+)"#,
        r#"items="\$\{(?<list>[\w.]+)\}"[^>]*var="(?<item>\w+)""#,
        r#"var="(?<item>\w+)"[^>]*items="\$\{(?<list>[\w.]+)\}""#,
        r"\bfor\s*\([\w.<> ]+\s(?<item>\w+)\s*:\s*(?<list>[\w.]+)",
        r"\s(?<item>\w+)\s*=\s*(?<same>)(?<list>requestScope\.\w+)",
        r"<#list\s+(?<list>[\w.]+)\s+as\s+(?<item>\w+)",
        r"#foreach\s*\(\s*\$(?<item>\w+)\s+in\s+\$(?<list>[\w.]+)",
        r"\{\{-?\s*range\s+\.(?<list>[\w.]+)(?<item>)",
        r"\{\{#(?:each\s+)?(?<list>[\w.]+)(?<item>)\s*\}\}",
    ];
    patterns.into_iter().map(compiled).collect()
});
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r#"(?:\b(?:include|extends)\s*(?:\(|file=|page=)?|\{\{>|th[:-](?:replace|insert|include)=)\s*["']?(?:~\{)?([\w./-]+)"#,
    )
});

pub struct Output {
    pub line: u32,
    pub form: &'static str,
    pub is_deliberate: bool,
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
        let loops =
            std::cell::LazyCell::new(|| LOOPS.iter().flat_map(|it| it.captures_iter(&text)).collect::<Vec<_>>());
        for (form, pattern) in
            FORMS.iter().chain([&AUTOESCAPE_OFF]).zip(&*PATTERNS).filter(|(form, _)| among(&extension, form.extensions))
        {
            let stretches: Vec<_> = match form.name == AUTOESCAPE_OFF.name && escapes_by_default {
                true => UNESCAPED_BLOCK.find_iter(&text).map(|block| block.range()).collect(),
                false => std::iter::once(0..text.len()).collect(),
            };
            let (mut line, mut counted) = (1, 0);
            for stretch in stretches {
                for expression in pattern.captures_iter(&text[stretch.clone()]).filter_map(|found| found.get(1)) {
                    let at = stretch.start + expression.start();
                    (line, counted) = (line + text[counted..at].matches('\n').count() as u32, at);
                    if ESCAPED.is_match(expression.as_str()) || !form.is_deliberate && is_in_directive(&text[..at]) {
                        continue;
                    }
                    let paths = PATH
                        .captures_iter(if expression.as_str() == "." { "this" } else { expression.as_str() })
                        .filter_map(|found| Some((found.get(1)?.as_str(), found.get(2).is_some())));
                    let reads: Vec<_> = paths
                        .flat_map(|(path, is_call)| through_loops(keys(path, is_call), &loops, at))
                        .filter(|way| !is_form_field(way))
                        .collect();
                    let reads_request = form.name != "<%= %>" && reads.iter().any(|way| is_request(way, &extension));
                    outputs.extend((!reads.is_empty()).then_some(Output {
                        line,
                        form: form.name,
                        is_deliberate: form.is_deliberate,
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

/// A JSP's Java as its expression language would have it: `request.getAttribute("a").getB()` is `requestScope.a.b`.
fn as_expressions(page: &str) -> String {
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| compiled(r#"(?:\([\w.<>, ]+\) *)?\brequest\.getAttribute\("(\w+)"\)"#));
    static GETTER: LazyLock<Regex> = LazyLock::new(|| compiled(r"\.get(?:([A-Z])(\w*)\(\)|\(\w+\))"));
    let property = |found: &Captures| match found.get(1) {
        Some(initial) => format!(".{}{}", initial.as_str().to_lowercase(), &found[2]),
        None => "[i]".into(),
    };
    GETTER.replace_all(&ATTRIBUTE.replace_all(page, "requestScope.$1"), property).into()
}

/// Whether the text ends inside a tag that the engine runs, as `<c:if test="`, or on a line of Velocity's own.
fn is_in_directive(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let open = before
        .rsplit_once('<')
        .map(|(_, tag)| tag)
        .filter(|tag| !tag.contains('>') && !tag.starts_with('%'))
        .unwrap_or_default();
    open.starts_with(['#', '@'])
        || open.split_whitespace().next().is_some_and(|name| name.contains(':'))
        || ["#if", "#set", "#foreach", "#elseif"].iter().any(|it| line.starts_with(it))
}

fn keys(path: &str, is_call: bool) -> Vec<Key> {
    let key = |word: &str| match word.strip_suffix(']') {
        Some(index) if index.starts_with(['\'', '"']) => Key::Name(index.trim_matches(['\'', '"']).into()),
        Some(_) => Key::Any,
        None => Key::Name(word.trim_end_matches('?').into()),
    };
    let mut keys: Vec<_> = path.split(['.', '[']).map(key).collect();
    if is_call
        && let Some(Key::Name(method)) = keys.pop()
        && let Some(property) = method.strip_prefix("get").filter(|it| !it.is_empty())
    {
        keys.push(Key::Name([&property[..1].to_lowercase(), &property[1..]].concat().as_str().into()));
    }
    let is_scope = matches!(keys.first(), Some(Key::Name(name)) if among(name, "locals requestScope this"));
    keys.split_off(usize::from(is_scope))
}

/// The ways that a name can be meant at `at`, where a loop before it may have bound its first word.
fn through_loops(way: Vec<Key>, loops: &[Captures], at: usize) -> Vec<Vec<Key>> {
    let first = way.first().copied();
    let binds = |found: &&Captures| found["item"].is_empty() || first == Some(Key::Name(found["item"].into()));
    let earlier = loops.iter().filter(|found| found.get_match().end() <= at);
    let Some(found) = earlier.filter(binds).max_by_key(|found| found.get_match().start()) else {
        return Vec::from_iter(first.map(|_| way));
    };
    // In Handlebars a loop's item has no name, and what it lacks is looked up around it.
    let rest = if found["item"].is_empty() { &way[..] } else { &way[1..] };
    let lists = through_loops(
        keys(&found["list"], false),
        loops,
        if rest.len() < way.len() { found.get_match().start() } else { 0 },
    );
    let items = lists
        .into_iter()
        .map(|list| [&list[..], Some(Key::Any).filter(|_| found.name("same").is_none()).as_slice(), rest].concat());
    items.chain(Some(way.clone()).filter(|way| found["item"].is_empty() && !way.is_empty())).collect()
}

/// Django's and WTForms' fields write themselves as widgets, with their values escaped.
fn is_form_field(way: &[Key]) -> bool {
    matches!(way, [Key::Name(form)] | [Key::Name(form), _] if *form == "form" || form.ends_with("_form"))
}

fn is_request(way: &[Key], extension: &str) -> bool {
    match way {
        [Key::Name(scope), Key::Name(part), ..] if *scope == "request" => {
            among(part, "args form values GET POST META COOKIES headers cookies query_params")
        }
        [Key::Name(scope), _, ..] => {
            among(scope, "param paramValues RequestParameters")
                || extension.starts_with("jsp") && among(scope, "header cookie")
        }
        _ => false,
    }
}
