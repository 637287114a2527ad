//! One value of a result, in a form that loses nothing on its way through JSON.

use std::borrow::Cow;

use serde_json::{Number, Value};
use throughline_core::secrets::{self, PLACEHOLDER};
use throughline_core::text;
use throughline_core::wording::count;

/// Past this, a reader that keeps numbers as doubles would round.
const EXACT_IN_JSON: u64 = 1 << 53;
const BYTES_SHOWN: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Null,
    Bool(bool),
    Number(Number),
    /// Also any type that JSON has no exact form for, as the engine writes it.
    Text(String),
    Bytes(Vec<u8>),
}

impl Cell {
    pub fn integer(digits: &str) -> Self {
        match digits.parse::<i64>() {
            Ok(number) if number.unsigned_abs() <= EXACT_IN_JSON => Self::Number(number.into()),
            _ => Self::Text(digits.to_owned()),
        }
    }

    pub fn float(written: &str) -> Self {
        written.parse().map_or_else(|_| Self::Text(written.to_owned()), Self::real)
    }

    pub fn real(number: f64) -> Self {
        Number::from_f64(number).map_or_else(|| Self::Text(number.to_string().replace("inf", "Infinity")), Self::Number)
    }

    pub fn redacted() -> Self {
        Self::Text(PLACEHOLDER.into())
    }

    /// Masks what looks like a secret, in the whole value, and only then drops what no reply could hold.
    pub fn into_shown(self, most_characters: usize) -> Self {
        match self {
            Self::Text(text) => Self::Text(text::clip(&secrets::mask_prose(&text), most_characters).into_owned()),
            Self::Bytes(bytes) if matches!(secrets::mask_prose(&String::from_utf8_lossy(&bytes)), Cow::Owned(_)) => {
                Self::redacted()
            }
            Self::Bytes(bytes) => {
                let preview =
                    bytes.iter().take(BYTES_SHOWN).fold("0x".to_owned(), |hex, byte| format!("{hex}{byte:02x}"));
                Self::Text(if bytes.len() > BYTES_SHOWN {
                    format!("{preview}… ({})", count(bytes.len(), "byte"))
                } else {
                    preview
                })
            }
            other => other,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Text is cut to `most_characters`.
    pub fn to_json(&self, most_characters: usize) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Number(number) => number.clone().into(),
            Self::Text(text) => text::clip(text, most_characters).into(),
            Self::Bytes(_) => self.clone().into_shown(most_characters).to_json(most_characters),
        }
    }
}
