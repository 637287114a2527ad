//! Masking an entry. In a log every value is data, so more is masked than in a document, which may quote code.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::secrets::{PLACEHOLDER, is_secret_name, mask_prose, name_words};
use throughline_core::text::among;

use super::traces;

/// What every name that [`secrecy`] knows holds.
static STEMS: LazyLock<Regex> = LazyLock::new(|| {
    let stems = "(?i-u:pass|pwd|pswd|secret|token|key|credential|salt|auth|otp|cvv|cvc|cookie|sess|sid|sig|jwt|code|ticket|srf)";
    Regex::new(&format!("{stems}|密码|口令|密钥|秘钥|私钥")).expect("a fixed pattern")
});

/// Values that say something about a secret, and the words with which a reason opens after a colon.
const NO_VALUES: &str = "null nil none undefined true false yes no empty [protected] [filtered] [masked] [hidden]";
const REASONS: &str = "a an the is was not must cannot can could invalid incorrect wrong bad missing expired required failed error \
    user unable unknown too connection token password signature jwt this";

#[derive(Clone, Copy, PartialEq)]
enum Secrecy {
    Password,
    /// A token, key or session, which is never a word of a sentence.
    Token,
    Authorization,
    Cookies,
}

pub fn mask(text: String) -> String {
    // This comes first, since it needs the lines around a private key as they are.
    let text = match mask_prose(&text) {
        Cow::Owned(masked) => masked,
        Cow::Borrowed(_) => text,
    };
    let (mut masked, mut copied, mut from, mut line_end) = (String::new(), 0, 0, 0);
    while let Some(stem) = STEMS.find_at(&text, from) {
        let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let start = stem.start() - text[from..stem.start()].bytes().rev().take_while(is_name_byte).count();
        from = stem.end() + text[stem.end()..].bytes().take_while(is_name_byte).count();
        if from > line_end {
            line_end = text[from..].find('\n').map_or(text.len(), |length| from + length);
        }
        if let Some(value) = secret_after(&text[..line_end], start..from) {
            masked.extend([&text[copied..value.start], PLACEHOLDER]);
            (copied, from) = (value.end, value.end);
        }
    }
    if copied == 0 { text } else { masked + &text[copied..] }
}

/// Whether all that a field of this name holds is secret.
pub fn is_guarded(name: &str) -> bool {
    STEMS.is_match(name) && secrecy(name, false).is_some()
}

fn secrecy(name: &str, is_in_query: bool) -> Option<Secrecy> {
    let words = name_words(name);
    let last = words.last().map_or("", String::as_str);
    let is_session = last == "id" && words.iter().rev().nth(1).is_some_and(|word| word == "session");
    match last {
        "authorization" => Some(Secrecy::Authorization),
        "cookie" | "cookies" => Some(Secrecy::Cookies),
        _ if is_session || among(last, "jsessionid phpsessid sessionid sid jwt csrf xsrf") => Some(Secrecy::Token),
        _ if is_in_query && words.len() == 1 && among(last, "code key ticket auth session") => Some(Secrecy::Token),
        _ if is_in_query && among(last, "sig signature sign") => Some(Secrecy::Token),
        _ if !is_secret_name(name) || traces::is_exception_name(name) => None,
        _ if !name.is_ascii() || words.iter().any(|word| word.contains("pass") || word.contains("pwd")) => {
            Some(Secrecy::Password)
        }
        _ => Some(Secrecy::Token),
    }
}

/// Where the secret is that the `name` in `text` is given, if it is given one. `text` ends with the name's line.
fn secret_after(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, name, after) = (&text[..name.start], &text[name.clone()], &text[name.end..]);
    let closed = after.trim_start_matches(['\\', '"', '\'', ']']).trim_start_matches("%22");
    let spaced = closed.trim_start_matches(' ');
    let Some(operator) = ["=>", "=", ":", "：", "%3D", "%3d", "%3A"].into_iter().find(|sign| spaced.starts_with(sign))
    else {
        return in_sentence(name, after).map(|secret| span_of(text, secret));
    };
    let rest = &spaced[operator.len()..];
    let is_in_query = before.ends_with(['?', '&', '#']) && operator == "=";
    let secrecy = secrecy(name, is_in_query)?;

    let is_tight = operator != ":" && spaced.len() == closed.len() && operator != "=>" && operator != "：";
    let value = if is_tight { rest } else { rest.trim_start_matches([' ', '\t']) };
    // Spring quotes what failed validation.
    let value = value.strip_prefix("rejected value ").unwrap_or(value);
    // `PasswordCheck.java:42` is a place, and `c.s.PasswordCheck : text` a logger.
    let is_source = name.rsplit_once('.').is_some_and(|(_, last)| {
        among(last, "java kt py go js ts")
            || last.starts_with(char::is_uppercase) && !last.contains('-') && last.contains(char::is_lowercase)
    });
    if operator == ":" && closed.len() == after.len() && is_source {
        return None;
    }

    let secret = enclosed(value).unwrap_or_else(|| match secrecy {
        Secrecy::Cookies => cookies(value),
        Secrecy::Authorization => credentials(value),
        _ if is_in_query => &value[..value.find([' ', '\t', '"', '&']).unwrap_or(value.len())],
        _ if is_tight && (before.ends_with(['(', '{', '[']) || before.ends_with(", ")) => member(value),
        _ => word(value),
    });
    let is_bare = secret.as_ptr() == value.as_ptr();
    let is_reason = || {
        let goes_on =
            value[secret.len()..].strip_prefix(' ').is_some_and(|next| word(next).chars().all(char::is_alphabetic));
        let is_word = secret.chars().all(char::is_alphabetic) && secret.len() < 16;
        among(secret, REASONS) || is_word && goes_on && secrecy != Secrecy::Password
    };
    // A parser's `unexpected token: <` is no secret.
    let is_sign = secrecy == Secrecy::Token && secret.len() < 3;
    let says_nothing = is_sign || secret.chars().all(|c| "*?".contains(c)) || among(secret, NO_VALUES);
    (!(says_nothing || is_bare && !is_tight && is_reason())).then(|| span_of(text, secret))
}

/// `with password 'violet'` and `the token is a1b2c3`, but not `password for ann`.
fn in_sentence<'a>(name: &str, after: &'a str) -> Option<&'a str> {
    let value = after.strip_prefix(" is ").or_else(|| after.strip_prefix(' '))?;

    let is_opaque =
        |word: &&str| word.len() >= 6 && word.contains(|c: char| c.is_ascii_digit()) && !word.contains(['=', '/']);
    let quoted = value.starts_with(['\'', '"']).then(|| enclosed(value)).flatten();
    let secret = quoted.or(Some(word(value)).filter(is_opaque))?;
    let is_plain_name = name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    match secrecy(is_plain_name.then_some(name)?, false)? {
        Secrecy::Password => Some(secret).filter(|secret| !secret.is_empty()),
        _ => Some(secret).filter(is_opaque),
    }
}

fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// What lies between the quotes or brackets that `value` opens with, or all the rest where they never close.
fn enclosed(value: &str) -> Option<&str> {
    let value = value.strip_prefix(['b', 'u']).filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(value);
    let escapes = value.bytes().take_while(|byte| *byte == b'\\').count();
    let open = *value.as_bytes().get(escapes).filter(|open| b"\"'[{".contains(open))?;
    let inside = &value[escapes + 1..];
    let end = match open {
        b'[' if value.starts_with(PLACEHOLDER) || among(word(value), NO_VALUES) => return None,
        b'[' | b'{' => {
            let (mut depth, mut is_quoted, mut previous) = (1, false, 0);
            inside.bytes().position(|byte| {
                is_quoted ^= byte == b'"' && std::mem::replace(&mut previous, byte) != b'\\';
                previous = byte;
                depth += if is_quoted { 0 } else { i32::from(byte == open) - i32::from(byte == open + 2) };
                depth == 0
            })
        }
        // A quote inside the value has more backslashes before it than the one that opened it.
        _ => memchr::memchr_iter(open, inside.as_bytes())
            .find(|at| {
                inside[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % (2 * escapes + 2) == escapes
            })
            .map(|at| at - escapes),
    };
    Some(&inside[..end.unwrap_or(inside.len())])
}

/// Up to the next space or quote, less the punctuation of what surrounds it.
fn word(value: &str) -> &str {
    let is_end = |(at, sign): &(usize, &str)| {
        *sign != "\"" || value[..*at].ends_with(',') || !value[at + 1..].starts_with(char::is_alphanumeric)
    };
    let word =
        &value[..value.match_indices([' ', '\t', '"', '，', '。']).find(is_end).map_or(value.len(), |(at, _)| at)];
    let kept = if word.starts_with('[') { word.find(']').map_or(0, |end| end + 1) } else { 0 };
    &word[..word.trim_end_matches([',', ';', ')', ']', '}', '\'', '\\']).len().max(kept)]
}

/// A value in an object's own text, such as `User(password=two words, age=7)`.
fn member(value: &str) -> &str {
    static NEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u), [\w. -]+=|[)}\]]+(?:[ ,;]|$)").expect("a fixed pattern"));
    let from = if value.starts_with('[') { word(value).len() } else { 0 };
    NEXT.find_at(&value[..value.floor_char_boundary(from + 1024)], from)
        .map_or(word(value), |next| &value[..next.start()])
}

/// `a=1; b=2`.
fn cookies(value: &str) -> &str {
    let mut end = 0;
    for piece in value.split_inclusive(' ') {
        end += piece.len();
        if !piece.trim_end().ends_with(';') {
            break;
        }
    }
    value[..end].trim_end().trim_end_matches([',', '"', '\''])
}

/// What follows the scheme of an `Authorization` header.
fn credentials(value: &str) -> &str {
    match value.split_once(' ') {
        Some((scheme, rest)) if among(scheme, "digest oauth signature hawk aws4-hmac-sha256") => rest,
        Some((scheme, rest)) if among(scheme, "bearer basic token jwt apikey api-key negotiate ntlm bot key") => {
            word(rest.trim_start())
        }
        _ => word(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is between « and » must be masked, and nothing else.
    const LINES: &str = r#"GET /login?user=ann&password=«a,b(c)»&next=/ HTTP/1.1
GET /callback?code=«abc»&state=1&access_token=«abc» 302
GET /file?X-Amz-Signature=«abcdef»&next=%2Fa%3Ftoken%3D«abc»
GET /cart;jsessionid=«ABCDEF» 200
login with password: «violet» for ann
User(name=ann, password=«two words», age=7) saved
LoginBody{username='ann', password='«it is Mine.»'}
body {"password":"«Say \"hi\"»","token":«12345»,"code":"E42"}
params "{\"oldPassword\":\"«violet»\",\"name\":\"ann\"}"
form {'password': [«'violet'»], 'name': ['ann']}
cut short {"secret":"«viol»
Authorization: Token «violet» from 10.0.0.1
headers [authorization:"«Basic YTpi»", accept:"*/*"]
Cookie: «theme=dark; SESSION=violet» from 10.0.0.1
用户 ann 密码：«紫罗兰»，登录失败
jdbc:mysql://shop:«violet»@db/shop
Access denied for user 'shop' (using password: YES)
Failed to refresh token: connection refused
Invalid token: expired
unrecognized token: "'" after Failed password for ann
tried password '«violet»' and the token is «a1b2c3d4»
error on field 'password': rejected value [«violet»]; codes [Size]
c.s.PasswordCheck : Checking ann, password=null, exit code=3, key=orders
at c.s.PasswordCheck.run(PasswordCheck.java:42)
c.s.PasswordException: stored hash differs"#;

    #[test]
    fn secrets_go_and_reasons_stay() {
        let marked = Regex::new("«.*?»").unwrap();
        for line in LINES.lines() {
            assert_eq!(mask(line.replace(['«', '»'], "")), marked.replace_all(line, PLACEHOLDER));
        }
    }
}
