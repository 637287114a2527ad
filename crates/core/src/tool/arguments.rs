//! Checking arguments against their schema, forgiving what has one clear meaning.

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use super::schema::{choices, is_required, properties};
use crate::{secrets, text, wording};

/// `value` in the types and the field order of `schema`. It takes `"5"` for 5, `"true"` for true, a
/// number for a string, one item for a list, and null or `""` for an optional field left out.
/// Errors call a field by `noun`.
pub fn conform(value: Value, schema: &Value, noun: &str) -> Result<Value> {
    Checker { noun }.value(value, schema, "")
}

struct Checker<'a> {
    noun: &'a str,
}

impl Checker<'_> {
    fn value(&self, value: Value, schema: &Value, name: &str) -> Result<Value> {
        let Some(kind) = schema["type"].as_str() else { return Ok(value) };
        let found = describe(&value);
        let conformed = match (kind, value) {
            ("object", Value::Object(fields)) => return self.object(fields, schema, name),
            ("array", value) => {
                let items = match value {
                    Value::Array(items) => items,
                    Value::String(text) => serde_json::from_str(&text).unwrap_or_else(|_| vec![text.into()]),
                    other => vec![other],
                };
                let item = |(index, item)| self.value(item, &schema["items"], &format!("{name}[{index}]"));
                return items.into_iter().enumerate().map(item).collect();
            }
            (_, Value::String(text)) => scalar(kind, text, schema),
            (_, value @ (Value::Number(_) | Value::Bool(_))) => scalar(kind, value.to_string(), schema),
            _ => None,
        };
        match conformed {
            Some(value) => Ok(value),
            None if name.is_empty() => bail!("expected an object of {}s, not {found}", self.noun),
            None => bail!("`{name}` must be {}, not {found}.{}", expectation(schema), explanation(schema)),
        }
    }

    fn object(&self, mut given: Map<String, Value>, schema: &Value, path: &str) -> Result<Value> {
        let qualified = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        if let Some(any_field) = schema.get("additionalProperties") {
            let field =
                |(name, value): (String, Value)| Ok((name.clone(), self.value(value, any_field, &qualified(&name))?));
            return given.into_iter().map(field).collect();
        }
        let known: Vec<&str> = properties(schema).map(|(name, _)| name.as_str()).collect();
        if let Some(unknown) = given.keys().find(|name| !known.contains(&name.as_str())) {
            let lacking = known.iter().find(|name| is_required(schema, name) && !given.contains_key(**name));
            let meant = wording::nearest(unknown, known.iter().copied()).or(lacking.copied());
            let hint = meant.map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default();
            let (noun, unknown) = (self.noun, qualified(&text::clip(unknown, 60)));
            bail!("unknown {noun} `{unknown}`.{hint} The {noun}s are: {}", known.join(", "));
        }
        let mut conformed = Map::new();
        for (name, property) in properties(schema) {
            let required = is_required(schema, name);
            match given.remove(name).filter(|value| !value.is_null() && (required || value != "")) {
                Some(value) => drop(conformed.insert(name.clone(), self.value(value, property, &qualified(name))?)),
                None if required => {
                    bail!("`{}` is required: {}.{}", qualified(name), expectation(property), explanation(property))
                }
                None => {}
            }
        }
        Ok(conformed.into())
    }
}

fn scalar(kind: &str, text: String, schema: &Value) -> Option<Value> {
    let word = text.trim();
    match kind {
        "string" if choices(schema).is_empty() => Some(text.into()),
        "string" => choices(schema).into_iter().find(|choice| choice.eq_ignore_ascii_case(word)).map(Value::from),
        "boolean" => word.to_ascii_lowercase().parse::<bool>().ok().map(Value::from),
        "integer" => {
            let number: i64 = word.strip_suffix(".0").unwrap_or(word).parse().ok()?;
            let bounds =
                schema["minimum"].as_i64().unwrap_or(i64::MIN)..=schema["maximum"].as_i64().unwrap_or(i64::MAX);
            bounds.contains(&number).then(|| number.into())
        }
        "number" => word.parse().ok().and_then(serde_json::Number::from_f64).map(Value::from),
        _ => None,
    }
}

fn expectation(schema: &Value) -> String {
    match (schema["type"].as_str(), schema["minimum"].as_i64(), schema["maximum"].as_i64()) {
        _ if !choices(schema).is_empty() => format!("one of {}", choices(schema).join(", ")),
        (Some("integer"), Some(least), Some(most)) => format!("an integer from {least} to {most}"),
        (Some("integer"), Some(least), None) => format!("an integer of at least {least}"),
        (Some("boolean"), ..) => "true or false".into(),
        (Some(kind @ ("integer" | "array" | "object")), ..) => format!("an {kind}"),
        (kind, ..) => format!("a {}", kind.unwrap_or("value")),
    }
}

fn explanation(schema: &Value) -> String {
    schema["description"].as_str().map(|description| format!(" {description}")).unwrap_or_default()
}

/// Only a short value is quoted: a long one in the wrong place may be a URL with its password.
fn describe(value: &Value) -> String {
    match value {
        Value::Array(_) => "an array".into(),
        Value::Object(_) => "an object".into(),
        Value::String(text) if text.len() > 20 || secrets::may_be_login(text) => "that string".into(),
        short => short.to_string(),
    }
}
