//! The ways in which each template engine writes a value without escaping it.

use std::sync::LazyLock;

use regex::Regex;

use crate::flow::compiled;

/// One way to write a value. Each pattern's first group is the expression.
pub struct Form {
    pub extensions: &'static str,
    pub name: &'static str,
    pattern: &'static str,
    pub raw: Raw,
}

/// Why or where a form of output is not made harmless.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Raw {
    /// The author asked for it, where the engine would have escaped.
    Deliberately,
    Always,
    WhereEscapingIsOff,
    /// Go's two engines share a syntax, and only `html/template` escapes.
    InTextTemplates,
    /// Escaping for HTML does nothing for what stands as code in a script.
    InScripts,
}

const JINJA: &str = "html htm njk nunjucks twig swig jinja jinja2 j2";
const GO: &str = "html tmpl gtpl tpl gohtml";
const UNESCAPING: &str = "a function that turns escaping off";

#[rustfmt::skip]
pub const FORMS: &[Form] = &[
    Form { extensions: "ejs html", name: "<%- %>", pattern: r"(?s)<%-(.*?)%>", raw: Raw::Deliberately },
    Form { extensions: "hbs handlebars mustache html", name: "{{{ }}}", pattern: r"\{\{[{&]([^{}]*)\}\}", raw: Raw::Deliberately },
    Form { extensions: "pug jade", name: "!{ }", pattern: r"!\{([^}]*)\}", raw: Raw::Deliberately },
    Form { extensions: "pug jade", name: "!=", pattern: r"(?m)^\s*(?:[\w.#-]+(?:\([^)]*\))?)?!=(.*)$", raw: Raw::Deliberately },
    Form { extensions: JINJA, name: "the safe filter", pattern: r"\{\{([^{}]*?)\|\s*(?:safe|raw)\b[^{}]*\}\}", raw: Raw::Deliberately },
    Form { extensions: "dust", name: "the s filter", pattern: r"\{([\w.\[\]]+)\|s\}", raw: Raw::Deliberately },
    Form { extensions: "html htm", name: "th:utext", pattern: r#"th[:-]utext\s*=\s*"([^"]*)""#, raw: Raw::Deliberately },
    Form { extensions: "html htm", name: "[( )]", pattern: r"\[\(([$*]\{[^}]*\})\)\]", raw: Raw::Deliberately },
    Form { extensions: "jsp jspx jspf", name: "escapeXml=\"false\"", pattern: r#"<c:out\s+value="([^"]*)"[^>]*escapeXml="false""#, raw: Raw::Deliberately },
    Form { extensions: "ftlh ftl html", name: "?no_esc", pattern: r"\$\{([^}]*)\?no_esc\}", raw: Raw::Deliberately },
    Form { extensions: "jsp jspx jspf ftl", name: "${ }", pattern: r"\$\{([^}]*)\}", raw: Raw::Always },
    Form { extensions: GO, name: "{{ }} of text/template", pattern: r"\{\{-? *(\.[\w.]*) *-?\}\}", raw: Raw::InTextTemplates },
    Form { extensions: GO, name: UNESCAPING, pattern: r"\{\{-? *(?i:(?:no|un)escape\w*|safe\w*|str2html) +(\.[\w.]*)", raw: Raw::Deliberately },
    Form { extensions: GO, name: UNESCAPING, pattern: r"\{\{-? *(\.[\w.]*) *\| *(?i:(?:no|un)escape|safe|str2html)", raw: Raw::Deliberately },
    Form { extensions: "jsp jspx jspf", name: "<%= %>", pattern: r"(?s)<%=(.*?)%>", raw: Raw::Always },
    Form { extensions: "vm", name: "a reference", pattern: r"\$!?\{?([a-zA-Z][\w.]*)", raw: Raw::Always },
    Form { extensions: JINJA, name: "{{ }} with autoescape off", pattern: r"\{\{([^{}]*)\}\}", raw: Raw::WhereEscapingIsOff },
    Form { extensions: JINJA, name: "{{ }} as code in a script", pattern: r"\{\{([^{}]*)\}\}", raw: Raw::InScripts },
    Form { extensions: "ejs", name: "<%= %> as code in a script", pattern: r"(?s)<%=(.*?)%>", raw: Raw::InScripts },
];

pub static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| FORMS.iter().map(|form| compiled(form.pattern)).collect());
pub static UNESCAPED_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"(?si)\{%-?\s*autoescape\s+(?:off|false).*?endautoescape"));
pub static SCRIPT: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"(?si)<script(?:\s+type="text/javascript")?\s*>.*?</script"#));
pub static ESCAPED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?i)escape|sanitiz|purify|encode|\?html|\?c\b|\|\s*(?:e|int|length|tojson|date|bleach)\b|^\s*include\b")
});

pub fn is_in_quotes(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    ['"', '\'', '`'].iter().any(|quote| line.matches(*quote).count() % 2 == 1)
}

/// Whether the text ends inside a tag that the engine runs, as `<c:if test="`, or on a line of Velocity's own.
pub fn is_in_directive(before: &str) -> bool {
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
