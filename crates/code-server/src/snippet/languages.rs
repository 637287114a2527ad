//! The languages that a snippet can be in, and what gives each away.

use std::sync::LazyLock;

use regex::{RegexSet, RegexSetBuilder};
use throughline_core::text::among;

use super::frames::{self, Frame};

pub struct Dialect {
    pub name: &'static str,
    /// As `language` or a Markdown fence may give it.
    words: &'static str,
    /// Its extension chooses the grammar and the rules.
    pub file: &'static str,
    /// Each is a regular expression that code in other languages seldom matches.
    cues: &'static [&'static str],
    /// The ways to make a file of a fragment, in the order in which they are tried.
    pub frames: &'static [Frame],
}

const SCRIPT_CUES: &[&str] = &[
    r"\b(const|let)\s+[\w$\[{][^\n]*=",
    r"\bfunction\b\s*[\w$]*\s*\(",
    r"=>",
    r"\brequire\(|\bmodule\.exports\b|^\s*export\s",
    r#"^\s*import\b.*\bfrom\s+['"]"#,
    r"\b(console|document|window|JSON|res)\.\w|\breq\.(query|params|body|headers|cookies)\b",
    r"[=!]==|`[^`]*\$\{",
    r"^\s*(async\s+)?[\w$]+\([\w$, ]*\)\s*\{|\bthis\.\$",
];

const TYPE_CUES: &[&str] =
    &[r"[\w)?]:\s*(string|number|boolean|any|void|unknown|Promise<)", r"^\s*(export\s+)?type\s+\w+\s*="];

/// Where cues and syntax say no more, the first of these wins.
#[rustfmt::skip]
static DIALECTS: &[Dialect] = &[
    Dialect { name: "JavaScript", words: "javascript js jsx mjs cjs node nodejs", file: "snippet.js", cues: SCRIPT_CUES, frames: frames::SCRIPT },
    Dialect { name: "TypeScript", words: "typescript ts mts", file: "snippet.ts", cues: TYPE_CUES, frames: frames::SCRIPT },
    Dialect { name: "TypeScript", words: "typescript ts tsx", file: "snippet.tsx", cues: TYPE_CUES, frames: frames::SCRIPT },
    Dialect { name: "Python", words: "python py python3", file: "snippet.py", frames: frames::PYTHON, cues: &[
        r"^\s*(async\s+)?def\s+\w+",
        r"^\s*(if|elif|else|for|while|try|except|with|class)\b[^{};\n]*:\s*(#.*)?$",
        r"^\s*from\s+[\w.]+\s+import\b|^\s*import\s+[\w., ]+$",
        r"\bself\.\w|\b(None|True|False)\b",
        r#"\bf["']|["']\s*%\s*[\w(]|["']\.format\("#,
        r"\b(os\.(system|path|popen|environ)|subprocess|pickle|hashlib|yaml\.load|cursor\.execute)\b|\brequest\.(args|form|GET|POST)\b",
        r"^\s*print\(|^\s*#\s|\b[a-z]+_[a-z_]+\(.*\)$",
    ] },
    Dialect { name: "Java", words: "java", file: "Snippet.java", frames: frames::JAVA, cues: &[
        r"^\s*(package|import)\s+(static\s+)?[\w.*]+;",
        r"\b(public|private|protected)\s+((static|final|abstract)\s+)*[\w<>\[\], .?]*[\w>\]]\s+\w+\s*[({=;]",
        r"^\s*(final\s+)?([A-Z][\w.]*(<.*>)?|int|long|byte|boolean|double)(\[\])?\s+\w+\s*[=;]",
        r"[(,]\s*(final\s+)?([A-Z]\w*(<[^()]*>)?|int|long|boolean)(\[\])?\s+\w+\s*[,):=]",
        r"\bthrows\s+[A-Z]|^\s*void\s+\w+\(|@(Override|Autowired|\w+Mapping|Select|Param)\b",
        r"\bSystem\.(out|err)\b|\.(getParameter|getInstance|getRuntime|executeQuery|executeUpdate|printStackTrace|equals|isEmpty)\(",
    ] },
    Dialect { name: "Go", words: "go golang", file: "snippet.go", frames: frames::GO, cues: &[
        r"^\s*package\s+\w+\s*$",
        r"\bfunc\s*(\(|\w+[(\[])",
        r"\w\s*:=",
        r"\bnil\b|^\s*(defer|go)\s+\w|^\s*type\s+\w+\s+(struct|interface)\b",
        r"\b(fmt|http|exec|os|ioutil|gin|db|md5|tls)\.[A-Z]",
    ] },
    Dialect { name: "Vue", words: "vue", file: "Snippet.vue", frames: frames::VUE, cues: &[
        r"^<template[\s>]|^<script\s[^>]*\bsetup\b",
        r"^<script[\s>][\s\S]*\bexport\s+default\b",
        r#"<[\w-]+\s[^<>]*(\bv-[a-z]+|[@:][\w.-]+=")"#,
    ] },
    Dialect { name: "MyBatis XML", words: "mybatis xml", file: "SnippetMapper.xml", frames: frames::MAPPER, cues: &[
        r"<mapper\b|<(insert|update|delete|sql)\s[^>]*\bid=|<select\s[^>]*\b(resultType|resultMap|parameterType)=",
        r"<(if|when)\s+test=|<(where|foreach|trim)\b",
        r"\A\s*<(select|insert|update|delete|sql)\b[^>]*>\s*[^<\s]",
    ] },
];

/// Languages that are not reviewed. Read as another, their code would get a score that means nothing.
const OTHER_CUES: &[&str] = &[
    r"<\?php|^\s*\$\w+\s*=.*\$_(GET|POST|REQUEST)\b",
    r"^\s*#include\s*[<\x22]",
    r"^\s*using\s+System\b",
    r"^\s*(pub\s+)?fn\s+\w+.*\{|^\s*((private|override)\s+)?fun\s+\w+\(.*[{=]",
];

fn compiled(cues: &[&str]) -> RegexSet {
    RegexSetBuilder::new(cues).multi_line(true).unicode(true).build().expect("fixed patterns")
}

impl Dialect {
    pub fn names() -> Vec<&'static str> {
        let mut words: Vec<_> = DIALECTS.iter().filter_map(|dialect| dialect.words.split(' ').next()).collect();
        words.dedup();
        words
    }

    pub fn called(word: &str) -> Vec<&'static Self> {
        let word = word.trim().trim_start_matches('.');
        let is_meant = |dialect: &&Self| among(word, dialect.words) || dialect.name.eq_ignore_ascii_case(word);
        DIALECTS.iter().filter(is_meant).collect()
    }

    /// Each language with the number of its cues that `code` has. None for code that is plainly in another.
    pub fn weighed(code: &str) -> Option<Vec<(&'static Self, usize)>> {
        static CUES: LazyLock<Vec<RegexSet>> = LazyLock::new(|| DIALECTS.iter().map(|it| compiled(it.cues)).collect());
        static OTHERS: LazyLock<RegexSet> = LazyLock::new(|| compiled(OTHER_CUES));
        let counts: Vec<_> = CUES.iter().map(|cues| cues.matches(code).iter().count()).collect();
        let is_markup = code.trim_start().starts_with('<');
        let weighed = DIALECTS.iter().zip(&counts).map(|(dialect, &own)| match dialect.name {
            // What tells of JavaScript tells of these too.
            "TypeScript" => (dialect, own + counts[0]),
            "Vue" if own > 0 && is_markup => (dialect, own + counts[0] + counts[1]),
            _ => (dialect, own),
        });
        // Nearly any text is valid markup.
        let weighed = weighed
            .filter(|(dialect, cues)| !among(dialect.file, "Snippet.vue SnippetMapper.xml") || is_markup && *cues > 0);
        (!OTHERS.is_match(code)).then(|| weighed.collect())
    }
}
