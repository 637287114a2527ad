//! Secrets that their own form gives away, whatever they are called.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::Regex;

use super::values::is_placeholder;
use super::{Spans, span_of};

struct Shape {
    /// Fixed text that every match opens with. It is what the scan looks for, so the rarer the faster.
    starts: &'static [&'static str],
    /// What follows that. A group marks the secret; without one, the whole match is the secret.
    rest: &'static str,
}

const SHAPES: &[Shape] = &[
    // Cloud access keys: AWS, Alibaba, Tencent, Google.
    Shape { starts: &["AKIA", "ASIA"], rest: r"[A-Z0-9]{16}\b" },
    Shape { starts: &["LTAI"], rest: r"[A-Za-z0-9]{12,20}\b" },
    Shape { starts: &["AKID"], rest: r"[A-Za-z0-9]{32}\b" },
    Shape { starts: &["AIza", "GOCSPX-", "ya29."], rest: r"[\w-]{28,}" },
    // Code hosts, registries and model hubs.
    Shape { starts: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "hf_"], rest: r"[A-Za-z0-9]{30,}" },
    Shape { starts: &["github_pat_", "glpat-", "pypi-AgE", "dckr_pat_"], rest: r"[\w-]{20,}" },
    // Payment, chat, mail and model services.
    Shape { starts: &["sk_live_", "sk_test_", "rk_live_", "whsec_", "shpat_"], rest: r"[A-Za-z0-9]{16,}" },
    Shape { starts: &["sk-"], rest: r"(?:(?:proj|ant|svcacct|or)-[\w-]{20,}|[A-Za-z0-9]{20,})" },
    Shape { starts: &["xox"], rest: r"[abeprs]-[0-9][\w-]{9,}" },
    Shape { starts: &["SG."], rest: r"[\w-]{20,}\.[\w-]{20,}" },
    Shape { starts: &["hooks.slack.com/services/", "/open-apis/bot/v2/hook/"], rest: r"([\w/-]{20,})" },
    // A JSON Web Token, and HTTP credentials.
    Shape { starts: &["eyJ"], rest: r"[\w-]{8,}\.[\w-]{8,}\.[\w-]*" },
    Shape { starts: &["Bearer "], rest: r"([\w.~+/-]{4,}[0-9][\w.~+/-]{8,}=*)" },
    Shape {
        starts: &[": Basic ", "\"Basic ", "'Basic "],
        rest: r"([A-Za-z0-9+/]{11,}=+|[A-Za-z0-9+/]{2,}[0-9][A-Za-z0-9+/]{5,})",
    },
    // Password hashes: bcrypt, Argon2, crypt(3), Django's.
    Shape { starts: &["$2a$", "$2b$", "$2y$"], rest: r"[0-9]{2}\$[./A-Za-z0-9]{40,}" },
    Shape { starts: &["$argon2", "$apr1$", "$6$", "$5$", "pbkdf2_sha"], rest: r"[\w$=,./+]*\$[\w./+]{20,}=*" },
    // A private key in base64 with no PEM lines: PKCS #8 and PKCS #1 open with version 0.
    Shape { starts: &["MII"], rest: r"[A-Za-z0-9+/]{3}IBA[AD][A-Za-z0-9+/]{40,}=*" },
    // Passwords in connection strings and commands.
    Shape { starts: &["jdbc:oracle:"], rest: r#"\w+:\w+/([^\s@"']+)@"# },
    Shape { starts: &["mysql ", "mysqldump ", "mysqladmin ", "mariadb "], rest: r#"(?:[^\n|;]*? )?-p["']?([^\s"']+)"# },
    Shape { starts: &["curl "], rest: r#"(?:[^\n|;]*? )?(?:-u|--user) ["']?[\w.@-]+:([^\s"']+)"# },
    Shape { starts: &["PASSWORD FOR ", "password for "], rest: r"[^\s=]+@[^\s=]+ *= *(?i:password\()?'([^'\n]+)'" },
    Shape { starts: &["IDENTIFIED ", "identified "], rest: r"(?i:with \w+ )?(?i:by) (?i:password )?'([^'\n]+)'" },
];

const URL: &str = "://";
const GO_DSN: &str = "@tcp(";

struct Scanner {
    starts: AhoCorasick,
    /// For each start, in order, its row of [`SHAPES`]; None for `URL` and `GO_DSN`.
    rows: Vec<Option<usize>>,
}

impl Scanner {
    fn of_starts(is_chosen: fn(&str) -> bool) -> Self {
        let of_shapes = SHAPES
            .iter()
            .enumerate()
            .flat_map(|(row, shape)| shape.starts.iter().map(move |start| (Some(row), *start)));
        let all = of_shapes.chain([(None, URL), (None, GO_DSN)]);
        let (rows, starts): (_, Vec<_>) = all.filter(|(_, start)| is_chosen(start)).unzip();
        let starts = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(starts);
        Self { starts: starts.expect("a few short words"), rows }
    }
}

pub(super) fn find(text: &str, spans: &mut Spans) {
    // A scan sifts by only as many bytes as its shortest start has, so two are four times as fast as one.
    static SCANNERS: LazyLock<[Scanner; 2]> =
        LazyLock::new(|| [Scanner::of_starts(|start| start.len() < 4), Scanner::of_starts(|start| start.len() >= 4)]);
    let mut is_tried = [false; SHAPES.len()];
    for scanner in &*SCANNERS {
        for start in scanner.starts.find_iter(text) {
            let password = match scanner.rows[start.pattern().as_usize()] {
                Some(row) if !std::mem::replace(&mut is_tried[row], true) => {
                    find_shape(text, row, spans);
                    None
                }
                Some(_) => None,
                None if &text[start.range()] == URL => url_password(&text[start.end()..]),
                None => dsn_password(&text[..start.start()]),
            };
            spans.extend(password.filter(|password| !is_placeholder(password)).map(|password| span_of(text, password)));
        }
    }
}

/// One pass over the whole text, since trying each start by itself is quadratic on a line full of them.
fn find_shape(text: &str, row: usize, spans: &mut Spans) {
    // Compiled on first need, since most files need none.
    static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let pattern = PATTERNS[row].get_or_init(|| {
        let starts: Vec<_> = SHAPES[row].starts.iter().map(|start| regex::escape(start)).collect();
        Regex::new(&format!("(?-u)(?:{}){}", starts.join("|"), SHAPES[row].rest)).expect("a fixed pattern")
    });
    for found in pattern.captures_iter(text.as_bytes()) {
        let before = &text.as_bytes()[..found.get_match().start()];
        let follows_escape = before.len() > 1 && before[before.len() - 2] == b'\\';
        let inside_word = before.last().is_some_and(u8::is_ascii_alphanumeric) && !follows_escape;
        let secret = match found.get(1) {
            Some(group) => group.range(),
            None if inside_word => continue,
            None => found.get_match().range(),
        };
        if text.get(secret.clone()).is_some_and(|secret| !is_placeholder(secret) && !secret.starts_with('"')) {
            spans.push(secret);
        }
    }
}

/// The password in what follows `://`. People leave `@`, `/` and `#` in it unescaped.
fn url_password(rest: &str) -> Option<&str> {
    let rest = rest[..rest.floor_char_boundary(1024)].split(URL).next()?;
    let url = &rest[..rest.find(|c: char| c.is_whitespace() || "\"'`<>".contains(c)).unwrap_or(rest.len())];

    // The colon in `${USER:root}` does not end the user's name.
    let user_end = if url.starts_with("${") { url.find('}')? } else { 0 };
    let (user, rest) = url[user_end..].split_once(':')?;
    if user.contains(['/', '?', '[']) {
        return None;
    }
    let authority = rest.split('/').next()?;
    let is_port = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()) || text.starts_with(['$', '{', '%']);
    match authority.rfind('@') {
        Some(_) if authority.split_once('?').is_some_and(|(port, query)| is_port(port) && query.contains('=')) => None,
        Some(end)
            if rest[authority.len()..].split('?').next()?.contains('@') && !authority[end..].contains(['.', ':']) =>
        {
            Some(&rest[..rest.rfind('@')?])
        }
        Some(end) => Some(&rest[..end]),
        None if is_port(authority.split([',', ';', '?']).next()?) => None,
        None => Some(&rest[..rest.rfind('@')?]),
    }
}

/// The password in what precedes `@tcp(`, as Go's MySQL driver writes a connection.
fn dsn_password(before: &str) -> Option<&str> {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(256))..];
    let login = near.rsplit(|c: char| c.is_whitespace() || "\"'`".contains(c)).next()?;
    Some(login.rsplit(URL).next()?.split_once(':')?.1)
}
