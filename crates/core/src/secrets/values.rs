//! Whether the value beside a secret-like name is the secret, or a label, reference or placeholder.

use super::names::{Secrecy, secrecy, words};
use super::{PLACEHOLDER, among};

const KEYWORDS: &str = "true false null nil none undefined yes no on off required optional include omit same-origin inherit read write \
    string str text bearer basic identifier operator constant variable function whitespace punctuation";

/// The part of `value` to mask, if any. In config (`is_config`), fewer kinds of value are let through.
pub(super) fn secret_part<'a>(name: &str, value: &'a str, is_config: bool) -> Option<&'a str> {
    let secrecy = secrecy(name);
    if secrecy == Secrecy::No {
        return None;
    }
    let value = fallback_of_reference(value).unwrap_or(value);
    let bare = value.trim();
    if is_placeholder(bare) || among(bare, KEYWORDS) || is_location(bare) {
        return None;
    }
    let is_secret = match secrecy {
        Secrecy::Certain if is_config => !is_version_range(bare),
        Secrecy::Certain => {
            bare.len() > 1
                && !is_prose(bare)
                && !repeats_name(name, bare)
                && (!is_template(bare) || looks_random(bare, 8))
        }
        Secrecy::Likely if is_config => bare.len() >= 4 && !is_prose(bare) && !is_version(bare),
        Secrecy::Likely => looks_random(bare, 8) || is_opaque_word(name, bare),
        _ => looks_random(bare, 16),
    };
    is_secret.then_some(value)
}

/// In `${DB_PASSWORD:hunter2}` and `${DB_PASSWORD:-hunter2}`, the part after the colon.
fn fallback_of_reference(value: &str) -> Option<&str> {
    let (variable, fallback) = value.strip_prefix("${")?.strip_suffix('}')?.split_once(':')?;
    let is_plain = variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    (is_plain && !fallback.starts_with('?')).then(|| fallback.strip_prefix(['-', '=']).unwrap_or(fallback))
}

/// True for what only stands for a value: `${X}`, `{{ x }}`, `$X`, `%s`, `<password>`, `****`.
pub(super) fn is_placeholder(value: &str) -> bool {
    const WRAPPERS: [(&str, &str); 9] = [
        ("${", "}"),
        ("#{", "}"),
        ("%{", "}"),
        ("{", "}"),
        ("$(", ")"),
        ("%(", ")s"),
        ("<", ">"),
        ("[[", "]]"),
        ("`", "`"),
    ];
    let is_name = |name: &str| {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-:".contains(&byte));
        let has_digit = name.contains(|c: char| c.is_ascii_digit());
        let is_capitals = !name.contains(char::is_lowercase) && (!has_digit || name.contains('_'));
        is_plain && (name.len() <= 2 || is_capitals || secrecy(name) > Secrecy::No && !looks_random(name, 0))
    };
    let wraps_name = |(open, close): &(&str, &str)| {
        let inside = value.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| open.len() > 1 || !looks_random(inside, 8))
    };
    value == PLACEHOLDER
        || value.chars().all(|c| "*?.…-_~ \\[]{}=:;,&|>".contains(c))
        || value.starts_with("$(") && value.contains(' ')
        || WRAPPERS.iter().any(wraps_name)
        || value.strip_prefix(['$', '%', '@', ':']).is_some_and(|name| is_name(name.trim_end_matches(['%', '@'])))
}

fn is_template(value: &str) -> bool {
    ["${", "#{", "{{", "{}", "%s", "<%", "<?"].iter().any(|sign| value.contains(sign))
}

/// A file or URL says where a secret is. A password inside a URL is found by its shape.
fn is_location(value: &str) -> bool {
    let starts = ["/", "./", "../", "~/", "classpath:", "file:", "http://", "https://"];
    let is_mixed = value.contains(|c: char| c.is_ascii_uppercase()) && value.contains(|c: char| c.is_ascii_digit());
    starts.iter().any(|start| value.starts_with(start)) && !is_mixed && !value.contains('+')
}

fn is_version(value: &str) -> bool {
    let number = value.trim_start_matches(['^', '~']);
    number.contains('.') && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn is_version_range(value: &str) -> bool {
    value.starts_with(['^', '~']) && is_version(value)
}

/// A label or message. A passphrase of plain lower-case words is not one.
fn is_prose(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    if value.contains(|c: char| !c.is_ascii() && c.is_alphabetic())
        && (!has_digit || value.chars().filter(|c| !c.is_ascii()).count() > 3)
    {
        return true;
    }
    let is_sentence =
        value.starts_with(char::is_uppercase) || value.ends_with(['.', ':', '?']) || value.contains(['|', '(']);
    let speaks_of_passwords =
        || value.split_whitespace().any(|word| among(word, "password token required must invalid enter"));
    value.contains(' ') && (is_sentence && !has_digit || speaks_of_passwords())
}

/// `PASSWORD = "password"` and `resetPassword: 'RESET_PASSWORD'` name a field or an action.
fn repeats_name(name: &str, value: &str) -> bool {
    let own_name = name.rsplit('.').next().unwrap_or(name);
    let (name_words, value_words) = (words(own_name), words(value));
    let is_identifier = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.:/ ".contains(&byte));
    let could_be_lazy_password = name_words.len() == 1 && own_name == value && value.starts_with(char::is_lowercase);
    is_identifier && !could_be_lazy_password && value_words.ends_with(&name_words)
}

/// A long word that is not plainly a name, as `Admin-Token` and `empty_line` are.
fn is_opaque_word(name: &str, value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_a_name =
        || lower.contains('_') || words(name).iter().any(|word| word.len() > 2 && lower.contains(word.as_str()));
    value.len() >= 8
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_!@#$+=".contains(&byte))
        && (value.contains(|c: char| c.is_ascii_digit()) || !is_a_name())
}

/// One unbroken run in which letters and digits keep alternating, as they do not in names.
pub(super) fn looks_random(value: &str, least: usize) -> bool {
    let bytes = value.as_bytes();
    let is_switch = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    };
    bytes.len() >= least
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-!@#$%^&*".contains(byte))
        && (bytes.windows(2).filter(is_switch).count() >= 3 || value.ends_with("=="))
}
