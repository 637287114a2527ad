//! JSON or YAML text to a value, mending the small faults that hand-written specs have.

use std::fmt::Display;
use std::sync::LazyLock;

use anyhow::{Error, Result, anyhow, ensure};
use regex::{Captures, Regex};
use serde_json::Value;
use throughline_core::{Cancel, wording};

use crate::lenient::Lenient;

/// Lines mended before a file is given up on. Each costs another parse.
const MOST_MENDS: usize = 20;
/// As deep as serde_json goes.
const DEEPEST: usize = 128;
/// Each takes about a hundred bytes, however short it is written.
const MOST_VALUES: usize = 4_000_000;

/// The value, and what had to be mended. `lines_before` of its file come before `text`.
pub(crate) fn parse(text: &str, lines_before: usize, cancel: &Cancel) -> Result<(Value, Vec<String>)> {
    let separators = text.bytes().filter(|byte| b",[{".contains(byte)).count();
    ensure!(separators <= MOST_VALUES, "it passes the limit of {MOST_VALUES} values");
    let mut faults = Vec::new();
    let Lenient { value, mut repeated } =
        match text.trim_start().starts_with('{').then(|| serde_json::from_str::<Lenient>(text)) {
            Some(Ok(parsed)) => parsed,
            // YAML's flow style is JSON with trailing commas and single quotes allowed.
            Some(Err(error)) => match yaml(text) {
                Ok(value) => {
                    faults.push(format!("not strict JSON ({}), so it was read as YAML", in_file(&error, lines_before)));
                    value
                }
                Err(_) => return Err(failure("JSON", &error, lines_before)),
            },
            None => mended_yaml(text, lines_before, &mut faults, cancel)?,
        };
    repeated.sort();
    repeated.dedup();
    if !repeated.is_empty() {
        faults.push(format!(
            "repeated keys (paths are merged; otherwise the last counts): {}",
            wording::first_few(&repeated, 3)
        ));
    }
    Ok((value, faults))
}

fn failure(format: &str, error: &impl Display, lines_before: usize) -> Error {
    match in_file(error, lines_before) {
        reason if reason.contains("budget breached") || reason.contains("limit exceeded") => {
            anyhow!("it passes a limit on nesting ({DEEPEST} deep), on values or on what aliases add: {reason}")
        }
        reason => anyhow!("it is not valid {format}: {reason}"),
    }
}

/// A parser's message, with its lines counted from the start of the file.
fn in_file(error: &impl Display, lines_before: usize) -> String {
    static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bline ([0-9]{1,9})\b").expect("a fixed pattern"));
    let moved = |found: &Captures| format!("line {}", lines_before + found[1].parse().unwrap_or(0));
    LINE.replace_all(&error.to_string(), moved).into_owned()
}

fn yaml(text: &str) -> Result<Lenient, serde_saphyr::Error> {
    // Aliases may add a bounded amount to what the text itself can hold.
    let most = text.len() + (3 * text.len() + 10_000).min(1_000_000);
    let most_bytes = (64 * text.len() + 100_000).min(128 << 20);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: most,
            max_nodes: most.min(MOST_VALUES),
            max_total_scalar_bytes: most_bytes,
            max_depth: DEEPEST,
            enforce_alias_anchor_ratio: false
        },
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::PassThrough,
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    let documents: Vec<Lenient> = serde_saphyr::from_str_multiple_with_options(text, options)?;
    let has_paths = |document: &Lenient| document.value.get("paths").is_some();
    Ok(documents
        .into_iter()
        .reduce(|first, next| if !has_paths(&first) && has_paths(&next) { next } else { first })
        .unwrap_or_default())
}

/// Quotes a text value that trips the parser, as `summary: Note: slow` and Maven's `@version@` do.
/// Only keys that cannot change an endpoint or its guard are mended.
fn mended_yaml(text: &str, lines_before: usize, faults: &mut Vec<String>, cancel: &Cancel) -> Result<Lenient> {
    static TEXT_FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([\s-]*(?:description|summary|title|version|example|pattern|default): +)([^|>].*)$")
            .expect("a fixed pattern")
    });
    let (mut text, mut mended) = (text.to_owned(), Vec::new());
    loop {
        cancel.check()?;
        let error = match yaml(&text) {
            Ok(value) => {
                let lines: Vec<_> = mended.iter().map(|line| (line + lines_before).to_string()).collect();
                faults.extend((!lines.is_empty()).then(|| {
                    format!("not valid YAML without quotes, and read as text: line {}", wording::first_few(&lines, 5))
                }));
                return Ok(value);
            }
            Err(error) => error,
        };
        let number = error.location().map_or(0, |place| place.line() as usize);
        let mut lines: Vec<&str> = text.split('\n').collect();
        let field = lines.get(number.wrapping_sub(1)).and_then(|line| TEXT_FIELD.captures(line));
        let Some(field) = field.filter(|_| mended.len() < MOST_MENDS && !mended.contains(&number)) else {
            return Err(failure("YAML", &error, lines_before));
        };
        let quoted = format!("{}{}", &field[1], Value::from(field[2].trim()));
        lines[number - 1] = &quoted;
        text = lines.join("\n");
        mended.push(number);
    }
}
