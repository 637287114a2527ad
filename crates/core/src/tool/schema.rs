//! JSON Schemas from Rust types, in the plain form that every MCP client accepts.
//!
//! Some clients reject `$ref`, `oneOf`, type arrays, `format: "uint"` or a bare `true`, and drop all
//! of a server's tools for one of them.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::text;

/// The schema that input of type `T` must fit.
pub fn portable<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::default().for_deserialize())
}

pub(super) fn of_result<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::default().for_serialize())
}

/// An object schema's fields, in the order of their declaration.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name))
}

/// The words that an enum's schema allows; none for any other schema.
pub fn choices(schema: &Value) -> Vec<&str> {
    schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let generator = settings.with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    if let Some(top) = schema.as_object_mut() {
        top.shift_remove("description");
        top.entry("properties").or_insert(json!({}));
    }
    schema
}

fn simplify(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else {
        *schema = json!({});
        return;
    };
    // `Option<T>` is T or null. An optional field is simply one that is not required.
    if let Some(Value::Array(mut forms)) = fields.shift_remove("anyOf") {
        forms.retain(|form| form["type"] != "null");
        match forms.as_slice() {
            [Value::Object(only)] => only.iter().for_each(|(key, value)| {
                fields.entry(key).or_insert(value.clone());
            }),
            _ => drop(fields.insert("anyOf".into(), forms.into())),
        }
    }
    if let Some(Value::Array(types)) = fields.get("type") {
        let plain = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        fields.insert("type".into(), plain);
    }
    // An enum with doc comments is one constant a variant.
    if let Some(Value::Array(variants)) = fields.shift_remove("oneOf") {
        let words = variants.iter().flat_map(|variant| variant["const"].as_str().into_iter().chain(choices(variant)));
        fields.insert("type".into(), "string".into());
        fields.insert("enum".into(), words.collect());
    }
    fields.retain(|key, _| !["$schema", "title", "format", "default"].contains(&key.as_str()));
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("description", Value::String(words)) => *words = text::one_line(words),
            ("enum", Value::Array(words)) => words.retain(|word| !word.is_null()),
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(simplify),
            ("anyOf", Value::Array(forms)) => forms.iter_mut().for_each(simplify),
            ("items" | "additionalProperties", inner) => simplify(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_enums_and_unsigned_numbers_come_out_plain() {
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        enum Side {
            /// Documented.
            Left,
            Right,
        }
        #[derive(JsonSchema)]
        #[expect(dead_code)]
        struct Args {
            /// Two
            /// lines.
            side: Option<Side>,
            count: Option<u32>,
            values: Vec<Value>,
        }
        let expected = json!({"type": "object", "required": ["values"], "properties": {
            "side": {"description": "Two lines.", "type": "string", "enum": ["Right", "Left"]},
            "count": {"type": "integer", "minimum": 0},
            "values": {"type": "array", "items": {}},
        }});
        assert_eq!(portable::<Args>(), expected);
    }
}
