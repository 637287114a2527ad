//! The requests on one line: `GET /a`, `/a (GET)`, or a curl command.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::{among, listed};

use super::target::{self, Target, URL};
use crate::docs::pattern;

const METHOD: &str = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)";
/// curl's options whose value may look like a URL.
const CURL_VALUES: &str = "-H --header -e --referer -x --proxy -o --output -u --user -b --cookie -c --cookie-jar -A --user-agent \
                           --cacert --cert --key -w --write-out";
const CURL_BODIES: &str = "-d -F --data --data-raw --data-binary --data-urlencode --json --form";

pub struct Request {
    pub methods: Vec<String>,
    pub target: Target,
    /// Where it stands on its line.
    pub span: Range<usize>,
}

fn method_list() -> String {
    format!(r"{METHOD}(?:`?\s*(?:[|/,、&或]|or|and)\s*`?{METHOD})*")
}

/// The methods of a text that is nothing else, such as `get` or `GET, POST`.
pub fn methods(text: &str) -> Option<Vec<String>> {
    static ONLY: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?i)^\W*(?:HTTP )?{}(?:请求|方式)?\W*$", method_list())));
    match text.trim_matches('`') {
        "ANY" | "ALL" => Some(vec!["ANY".into()]),
        _ => ONLY.is_match(text).then(|| methods_in(text)),
    }
}

fn methods_in(text: &str) -> Vec<String> {
    static ONE: LazyLock<Regex> = LazyLock::new(|| pattern(METHOD));
    let mut methods = Vec::new();
    for method in ONE.find_iter(&text.to_uppercase()).map(|method| method.as_str().to_owned()) {
        methods.extend(Some(method).filter(|method| !methods.contains(method)));
    }
    methods
}

/// The target that `text` starts with, where that is known to be a path or a URL.
pub fn leading_target(text: &str) -> Option<Target> {
    static LEADING: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r#"^[\s`"']*({URL})"#)));
    target::parse(&LEADING.captures(&text[..text.floor_char_boundary(target::LONGEST + 100)])?[1], true)
}

/// Methods count only in capitals, so that "get /etc/hosts" is prose.
pub fn find(line: &str) -> Vec<Request> {
    static METHOD_FIRST: LazyLock<Regex> = LazyLock::new(|| {
        let gap = r#"[`\]】)]?(?:\s*[:：|→]\s*|\s+(?:-\s+)?)[`"']?"#;
        pattern(&format!(r"(?-u:\b)(?<methods>{}){gap}(?<url>{URL})", method_list()))
    });
    static PATH_FIRST: LazyLock<Regex> = LazyLock::new(|| {
        let path = r"/[\w/.:{}<>*-]*";
        pattern(&format!(
            r"(?:^`?|Mapped \{{)(?<url>{path})`?[\s,|:(（\[`-]+(?<methods>{})(?:$|[\s`)）\]}}])",
            method_list()
        ))
    });
    if !line.contains('/') {
        return Vec::new();
    }
    let requests = |shape: &Regex| -> Vec<_> {
        let request = |found: regex::Captures| {
            let (url, whole) = (found.name("url")?, found.get(0)?);
            let after = &line[url.end()..];
            // A slash may only part two words, or lead to letters that no pattern here takes for a path.
            let is_lone_slash = url.as_str() == "/"
                && after.strip_prefix(' ').is_some_and(|next| {
                    !next.starts_with("HTTP/") && next.starts_with(|c: char| c.is_alphanumeric() || c == '`')
                });
            if is_lone_slash || url.as_str().ends_with('/') && after.starts_with(char::is_alphabetic) {
                return None;
            }
            let target = target::parse(url.as_str(), false)?;
            Some(Request { methods: methods_in(&found["methods"]), target, span: whole.range() })
        };
        shape.captures_iter(line).filter_map(request).collect()
    };
    Some(requests(&METHOD_FIRST)).filter(|found| !found.is_empty()).unwrap_or_else(|| requests(&PATH_FIRST))
}

/// As [`find`], for a heading or a cell. There, a text that is one request and no more may have any letter case.
pub fn find_in_title(title: &str) -> Vec<Request> {
    match title.split_once(' ').filter(|(method, path)| methods(method).is_some() && !path.trim().contains(' ')) {
        Some((method, path)) => find(&format!("{} {path}", method.to_ascii_uppercase())),
        None => find(title),
    }
}

/// Where a curl command's arguments start on a line.
pub fn curl_start(line: &str) -> Option<usize> {
    static CURL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[\s`(>$])curl(?:\.exe)?[ \t]"));
    CURL.find(line).map(|found| found.end())
}

/// The request that curl makes with the arguments that `text` starts with. They may go on over several lines.
pub fn curl(text: &str) -> Option<Request> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"[\\^`][ \t]*\n|\n|`|(?:'[^']*'|"(?:\\(?s:.)|[^"\\])*"|[^\s'"`\\])+"#));
    static METHOD_FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:-[a-zA-Z]*?X|--request=?)([A-Za-z]*)$"));
    const MOST_WORDS: usize = 200;
    let mut words = (WORD.find_iter(text).take(MOST_WORDS).map(|word| word.as_str()))
        .take_while(|word| !["\n", "`", "|", "&&", ";", "#"].contains(word))
        .filter(|word| !word.ends_with('\n'))
        .map(|word| word.replace(['\'', '"'], ""));
    let (mut named, mut implied, mut url) = (None, "GET", None);
    while let Some(word) = words.next() {
        let option = word.split('=').next().unwrap_or_default();
        if !word.starts_with('-') {
            url = url.or(Some(word).filter(|word| word.contains('/')));
        } else if let Some(flag) = METHOD_FLAG.captures(&word) {
            named = Some(flag[1].to_owned()).filter(|method| !method.is_empty()).or_else(|| words.next());
        } else if listed(&word, "-G --get -I --head") {
            named = named.or(Some(if among(&word, "-G --get") { "GET" } else { "HEAD" }.into()));
        } else if listed(&word, "-T --upload-file") {
            implied = "PUT";
            words.next();
        } else if listed(&word, CURL_BODIES) {
            implied = "POST";
            words.next();
        } else if listed(option, CURL_BODIES) || word.starts_with("-d") || word.starts_with("-F") {
            implied = "POST";
        } else if listed(&word, CURL_VALUES) {
            words.next();
        }
    }
    let target = target::parse(url?.trim_end_matches([')', ';']), false)?;
    Some(Request { methods: methods(named.as_deref().unwrap_or(implied))?, target, span: 0..0 })
}
