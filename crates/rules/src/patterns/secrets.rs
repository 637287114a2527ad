//! Which of the values that `core` masks are worth a finding. Masking errs towards hiding, and a finding must not.

use std::ops::Range;

use throughline_core::files::file_name;
use throughline_core::secrets::{is_secret_name, name_words, scrub};
use throughline_core::text::among;

use super::{Match, Source};
use crate::Level;
use crate::lexer::{self, Lines};

const SETTINGS: &str =
    "yml yaml properties env toml ini cfg conf json xml tf tfvars sh pem key npmrc pypirc netrc pgpass";
/// Words of a path that mark what is there to be copied or read, and is not deployed.
const SAMPLES: &str = "example examples sample samples template dist doc docs mock mocks demo openapi swagger postman ci \
                       workflows test testing seed seeds seeder seeders fake devcontainer";
/// Folders of texts for people, where `"password": "Passwort"` is a label.
const TRANSLATIONS: &str = "locale locales i18n l10n lang langs language languages translations messages";
/// Words that ask for the real value.
const STAND_INS: &str = "your you my test change changeme changethis replace replaceme placeholder example sample dummy fake todo \
                         here redacted insert enter";

/// Whether a file that is not source code may hold credentials.
pub(super) fn is_settings(path: &str) -> bool {
    let name = file_name(path);
    let is_lock = name.contains("-lock.") || name.contains(".lock.");
    !is_lock && among(name.rsplit('.').next().unwrap_or(name), SETTINGS)
        || name.starts_with(".env")
        || name.starts_with("Dockerfile")
}

pub(super) fn find(source: &Source) -> Vec<Match> {
    let (text, secrets) = (source.document.raw(), source.document.secrets());
    let is_translation =
        source.path.split("/java/").next().unwrap_or_default().split('/').any(|it| among(it, TRANSLATIONS));
    if secrets.is_empty() {
        return Vec::new();
    }
    let (lines, tokens) = (Lines::new(text), lexer::tokens(source.path, text));
    let comments: Vec<_> = lexer::comments(&tokens).collect();
    let is_sample =
        name_words(source.path.split("/java/").next().unwrap_or_default()).iter().any(|word| among(word, SAMPLES));
    let judge = |(at, secret): (usize, &Range<usize>)| {
        // A key of many lines, or a literal in several pieces, is one secret.
        let gap = at.checked_sub(1).map(|previous| &text[secrets[previous].end..secret.start]);
        if gap.is_some_and(|gap| gap.split("\\n").all(|part| !part.contains(char::is_alphanumeric))) {
            return None;
        }
        let value = Value::at(secret, text, &lines);
        let (what, confidence) = value.judge(source.unit.is_some())?;
        if is_translation && confidence < Level::High {
            return None;
        }
        let comment = comments.get(comments.partition_point(|comment| comment.end <= secret.start));
        let is_unused = is_sample || value.is_example() || comment.is_some_and(|comment| comment.start <= secret.start);
        // A real key is as exposed in a comment as in code.
        let confidence = match confidence {
            Level::High if is_unused => Level::Medium,
            _ if is_unused => Level::Low,
            confidence => confidence,
        };
        let message = format!("{what} is written in the file.");
        Some(Match { line: lines.number_at(secret.start), message, confidence: Some(confidence) })
    };
    secrets.iter().enumerate().filter_map(judge).collect()
}

struct Value<'t> {
    text: &'t str,
    /// The end of its line before it, and the end of the file before it.
    lead: &'t str,
    above: &'t str,
    /// The name that it is given to, which is never a part of a secret.
    name: Option<&'t str>,
}

impl<'t> Value<'t> {
    fn at(secret: &Range<usize>, text: &'t str, lines: &Lines<'t>) -> Self {
        let above = &text[text.ceil_char_boundary(secret.start.saturating_sub(120))..secret.start];
        let lead = &above[above.len().saturating_sub(lines.before(secret.start).len())..];
        let last = above.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).find(|word| word.len() > 1);
        Self { text: text[secret.clone()].trim(), lead, above, name: last.filter(|name| is_secret_name(name)) }
    }

    /// What to call it, and how sure it is to be a credential. None for what stands in for one.
    fn judge(&self, is_in_code: bool) -> Option<(&'static str, Level)> {
        if self.is_stand_in() {
            return None;
        }
        let is_hash =
            self.text.starts_with('$') && self.text.matches('$').count() > 2 || self.text.starts_with("pbkdf2_");
        let is_key = self.above.contains("PRIVATE KEY") || self.text.starts_with("MII");
        Some(match () {
            _ if is_hash => ("A password's hash", Level::Low),
            _ if is_key => ("A private key", Level::High),
            // Most have expired.
            _ if self.text.starts_with("eyJ") => ("A JSON Web Token", Level::Low),
            _ if scrub(self.text) != self.text => ("A service's access token", Level::High),
            _ if self.is_reference() => return None,
            _ if is_in_code && self.is_label() => ("What may be a password or key", Level::Low),
            _ => ("A password or key", Level::Medium),
        })
    }

    fn is_stand_in(&self) -> bool {
        let lower = self.text.to_lowercase();
        let is_wording = self.text.len() < 80 && self.text.bytes().filter(u8::is_ascii_digit).count() < 4;
        let words = name_words(self.text);
        let asks = words.iter().any(|word| word.len() > 2 && among(word, STAND_INS)) || lower.starts_with("your");
        is_wording && asks
            || ["xxxx", "****", "example", "..."].iter().any(|filler| lower.contains(filler)) && self.text.len() < 80
            || lower.chars().all(|c| c == 'x')
            || among(&lower, "utf-8 utf8 ascii hex base64 private public ''")
            || lower.ends_with(['_', '-']) && self.text.len() < 12
            || [".md", ".html", ".pem", ".key", ".json"].iter().any(|file| lower.ends_with(file))
            || self.text.starts_with("ENC(")
            || self.text.starts_with("{cipher}")
            || !self.text.is_ascii() && !self.text.contains(|c: char| c.is_ascii_digit())
    }

    /// As in `@Schema(example = "…")`, or under a spec's `example:`.
    fn is_example(&self) -> bool {
        self.lead.trim_end_matches([' ', '"', '\'', '=', ':']).ends_with("example")
    }

    /// `${PASSWORD:fallback}`, or a value that is built from one.
    fn is_reference(&self) -> bool {
        self.lead.rsplit_once("${").is_some_and(|(_, inside)| !inside.contains('}'))
            || ["${", "{{", "#{", "$("].iter().any(|sign| self.text.contains(sign))
    }

    /// In code, a word beside a secret-like name is mostly the name of a field, a header or a cache entry.
    fn is_label(&self) -> bool {
        let is_name = self.text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-.:/ ".contains(&byte));
        let words = name_words(self.text);
        let last_of_name = self.name.and_then(|name| name_words(name).pop()).unwrap_or_default();
        let is_surely_named = among(&last_of_name, "password passwd pwd pass passphrase secret key");
        let speaks_of_itself =
            words.len() > 1 && words.iter().any(|word| among(word, "password pwd token key credentials"));
        is_name && (self.name.is_some() && !is_surely_named || speaks_of_itself && !words.contains(&"secret".into()))
    }
}
