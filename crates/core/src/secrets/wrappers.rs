//! Code that stands between a secret's name and its literal.

use std::sync::LazyLock;

use regex::Regex;

use super::Spans;
use super::literals::opening_literal;

/// What follows the calls, brackets and fallbacks that leave a literal as it is, or hash it; any other value whole.
pub(super) fn unwrapped(value: &str) -> &str {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        let hashes =
            "password|md5|md5hex|sha1|sha2|sha256|crypt|encode|hash|hashpw|hashsync|make_password|password_hash";
        let holders = "byte|bytes|string|str|from|ref|shallowref|usestate|secretstr|secretbytes|secret|some";
        let forms = [
            &format!(r"(?:new\s+)?(?:\[\])?(?:[\w.:]{{0,200}}[.:])?(?i:{hashes}|{holders})(?:<\w{{1,40}}>)?\("),
            r"\(",
            // Pydantic's fields, FastAPI's parameters and Vue's props.
            r"(?:Field|Query|Header|Cookie|Form|Body)\((?:default\s*=)?",
            r"\{\s*(?:(?:type|required)\s*:\s*\w{1,20}\s*,\s*){0,2}default\s*:",
            r"(?:process\.env|import\.meta\.env)\.\w{1,100}\s*(?:\|\||\?\?)",
            r#"os\.(?:getenv|environ\.get)\(\s*["']\w{1,100}["']\s*(?:,|\)\s*or\b)"#,
        ];
        Regex::new(&format!(r"(?-u)^(?:(?:{})\s*){{1,3}}", forms.join("|"))).expect("a fixed pattern")
    });
    if value.starts_with(['"', '\'']) {
        return value;
    }
    WRAPPER.find(value).map_or(value, |wrapper| &value[wrapper.end()..])
}

/// The value of a name in `user, password = "a", "b"`, given the text on both sides of the name.
pub(super) fn in_list<'t>(before: &str, after: &'t str) -> Option<&'t str> {
    static LATER_NAMES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^(?:, *\w{1,60}){0,8} *:?= *").expect("a fixed pattern"));
    let is_list = before.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_., \t".contains(&byte));
    let position = before.matches(',').count();
    if !is_list || position == 0 && !after.starts_with(',') {
        return None;
    }
    let values = &after[LATER_NAMES.find(after)?.end()..];
    let skip = |values: &'t str, _| Some(opening_literal(values, false)?.rest.strip_prefix(',')?.trim_start());
    (0..position).try_fold(values, skip)
}

/// The key of `jwt.sign(claims, "key")`, which has no name at all.
pub(super) fn find_signing_keys(text: &str, spans: &mut Spans) {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)jwt\.(?:sign|verify|encode|decode)\(\s*(?:[\w.]{1,80}|\{[ -z|~\n]{0,300}\})\s*,\s*")
            .expect("a fixed pattern")
    });
    if memchr::memmem::find(text.as_bytes(), b"jwt.").is_some() {
        let keys = CALL.find_iter(text).filter_map(|call| opening_literal(&text[call.end()..], false));
        spans.extend(keys.filter(|key| !key.content.is_empty()).map(|key| super::span_of(text, key.content)));
    }
}
