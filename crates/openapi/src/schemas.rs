//! JSON Schemas as short type names, with each object type spelled out once beside them.
//!
//! An object is never expanded in place, so a circular schema needs no special care.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::files::file_stem;
use throughline_core::secrets::{PLACEHOLDER, is_secret_name};
use throughline_core::{text, wording};

use crate::Reader;
use crate::node::Node;

/// Schemas looked at for one operation. Unions of unions can multiply without end.
const MOST_STEPS: usize = 20_000;
/// So much text of one schema counts as another step.
const STEP_BYTES: usize = 2000;
/// Arrays and unions nested in one type's name.
const DEEPEST: usize = 12;
/// The parts that `allOf`s merge into one object.
const MOST_PARTS: usize = 144;
const ENUM_VALUES: usize = 12;
const ONE_OF: &str = "(and one of)";

#[derive(Serialize, JsonSchema)]
pub struct ObjectSchema {
    /// The spec's name for it or, for one written in place, where it stands, such as body.address.
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Serialize, JsonSchema)]
pub struct Field {
    pub name: String,
    /// Such as integer(int64), enum(new, paid), Order[] or Card | Cash.
    #[serde(rename = "type")]
    pub data_type: String,
    pub required: bool,
    /// Such as "max 100", "default 20" or "read-only".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

pub(crate) struct Types<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    /// The object types met so far, in that order.
    objects: Vec<(String, Node)>,
    names: HashMap<(String, Vec<String>), String>,
    /// For each name that is taken, the last number that was added to tell a namesake from it.
    taken_names: HashMap<String, usize>,
    steps: usize,
}

impl<'r, 'a> Types<'r, 'a> {
    pub fn new(reader: &'r mut Reader<'a>) -> Self {
        Self { reader, objects: Vec::new(), names: HashMap::new(), taken_names: HashMap::new(), steps: 0 }
    }

    /// Counts a look at `parts`. False once no more may be taken.
    pub fn step(&mut self, parts: impl IntoIterator<Item = Node>) -> bool {
        if self.steps < MOST_STEPS {
            self.steps += 1 + parts.into_iter().map(|part| part.size()).sum::<usize>() / STEP_BYTES;
        }
        self.steps < MOST_STEPS && !self.reader.cancel.is_cancelled()
    }

    /// A schema's type. `place` names an object that has no name of its own.
    pub fn name(&mut self, schema: Node, place: &str) -> String {
        text::clip(&self.name_within(schema, place, DEEPEST), 300).into_owned()
    }

    pub fn field(&mut self, name: &str, schema: Node, required: bool, place: &str) -> Field {
        let resolved = self.reader.follow(schema.clone()).unwrap_or_else(|| schema.clone());
        let limits = [
            ("minimum", "min"),
            ("maximum", "max"),
            ("minLength", "min length"),
            ("maxLength", "max length"),
            ("pattern", "pattern"),
            ("default", "default"),
        ];
        self.steps += limits
            .iter()
            .map(|(key, _)| *key)
            .chain(["description"])
            .map(|key| resolved.get(key).size())
            .sum::<usize>()
            / STEP_BYTES;
        let limits = limits.into_iter().filter_map(|(key, label)| {
            let value = resolved.prose(key, 60)?;
            Some(format!("{label} {}", if key == "default" && is_secret_name(name) { PLACEHOLDER } else { &value }))
        });
        let marks = [
            ("readOnly", "read-only"),
            ("writeOnly", "write-only"),
            ("nullable", "nullable"),
            ("deprecated", "deprecated"),
        ];
        let marks = marks.into_iter().filter(|(key, _)| resolved.flag(key)).map(|(_, label)| label.to_owned());
        let constraints = limits.chain(marks).collect();
        let description = schema
            .prose("description", 160)
            .or_else(|| resolved.prose("description", 160).filter(|_| !is_object(&resolved)));
        let data_type = match self.name(schema, place) {
            listed if listed.contains("enum(") && is_secret_name(name) => format!("enum({PLACEHOLDER})"),
            data_type => data_type,
        };
        Field { name: name.to_owned(), data_type, required, constraints, description }
    }

    /// Spells out the objects named so far, and in turn those that they name. A note is about `file`.
    pub fn into_objects(mut self, file: &str) -> Vec<ObjectSchema> {
        let mut spelled = Vec::new();
        while let Some((name, node)) = self.objects.get(spelled.len()).cloned().filter(|_| self.steps < MOST_STEPS) {
            let mut object = ObjectSchema { name, fields: Vec::new() };
            let mut required = HashSet::new();
            self.add_fields(&node, &mut object, &mut required, &mut HashSet::new());
            keep_last(&mut object.fields, |field| (field.name != ONE_OF).then(|| field.name.clone()));
            object.fields.iter_mut().for_each(|field| field.required |= required.contains(&field.name));
            spelled.push(object);
        }
        if self.steps >= MOST_STEPS {
            self.reader.note(
                file,
                "truncated",
                &format!("parameters and types were read no further than {MOST_STEPS} schemas"),
            );
        }
        spelled
    }

    fn name_within(&mut self, schema: Node, place: &str, depth: usize) -> String {
        let reference = schema.word("$ref");
        let Some(schema) = self.reader.follow(schema) else {
            self.steps += 1;
            return "unknown".into();
        };
        let own_name = reference.map(|_| name_of(&schema));
        let place = own_name.as_deref().unwrap_or(place);
        let own_parts = ["enum", "const", "type", "format", "oneOf", "anyOf", "allOf"].map(|key| schema.get(key));
        if !self.step(own_parts) || depth == 0 {
            return own_name.unwrap_or_else(|| "…".into());
        }
        let (parts, choices) = (schema.get("allOf").items(), choices(&schema));
        match parts.as_slice() {
            // `allOf` with one part is how a `$ref` is given a description.
            [only] if !schema.get("properties").exists() && own_name.is_none() => {
                self.name_within(only.clone(), place, depth - 1)
            }
            _ if is_object(&schema) => self.register(place, schema),
            _ if !choices.is_empty() => self.union(choices, place, depth),
            _ if schema.get("items").exists() => match self.name_within(schema.get("items"), place, depth - 1) {
                union if union.contains(" | ") => format!("({union})[]"),
                item => format!("{item}[]"),
            },
            _ if schema.get("additionalProperties").value().is_object() => {
                format!("map<{}>", self.name_within(schema.get("additionalProperties"), place, depth - 1))
            }
            _ => scalar(&schema),
        }
    }

    fn union(&mut self, choices: Vec<Node>, place: &str, depth: usize) -> String {
        let mut names = Vec::new();
        for choice in choices {
            names.push(self.name_within(choice, place, depth - 1));
            if self.steps >= MOST_STEPS {
                break;
            }
        }
        names.dedup();
        names.join(" | ")
    }

    fn register(&mut self, wanted: &str, schema: Node) -> String {
        if let Some(name) = self.names.get(&schema.identity()) {
            return name.clone();
        }
        let wanted = text::clip(wanted, 200);
        let mut name = wanted.to_string();
        while self.taken_names.contains_key(&name) {
            let number = self.taken_names.entry(wanted.to_string()).or_default();
            *number += 1;
            name = format!("{wanted}~{number}");
        }
        self.taken_names.insert(name.clone(), 1);
        self.names.insert(schema.identity(), name.clone());
        self.objects.push((name.clone(), schema));
        name
    }

    fn add_fields(
        &mut self,
        schema: &Node,
        object: &mut ObjectSchema,
        required: &mut HashSet<String>,
        merged: &mut HashSet<(String, Vec<String>)>,
    ) {
        if !self.step([schema.get("required")]) || !merged.insert(schema.identity()) {
            return;
        }
        if merged.len() > MOST_PARTS {
            let message = format!("only the first {MOST_PARTS} parts of {} were merged", object.name);
            return self.reader.note(&schema.file.shown, "truncated", &message);
        }
        required.extend(schema.words("required"));
        for part in schema.get("allOf").items() {
            if let Some(part) = self.reader.follow(part) {
                self.add_fields(&part, object, required, merged);
            }
        }
        for (name, property) in schema.get("properties").entries() {
            let field =
                self.field(name, property.clone(), property.flag("required"), &format!("{}.{name}", object.name));
            object.fields.push(field);
            if self.steps >= MOST_STEPS {
                return;
            }
        }
        let choices = choices(schema);
        if !choices.is_empty() {
            let data_type = text::clip(&self.union(choices, &object.name, DEEPEST), 300).into_owned();
            object.fields.push(Field {
                name: ONE_OF.into(),
                data_type,
                required: true,
                constraints: Vec::new(),
                description: None,
            });
        }
    }
}

/// Of the items that have one identity, keeps the last.
pub(crate) fn keep_last<T, I: Eq + Hash>(items: &mut Vec<T>, identity: impl Fn(&T) -> Option<I>) {
    let mut seen = HashSet::new();
    items.reverse();
    items.retain(|item| identity(item).is_none_or(|identity| seen.insert(identity)));
    items.reverse();
}

fn is_object(schema: &Node) -> bool {
    schema.get("properties").entries().next().is_some() || schema.get("allOf").exists()
}

fn choices(schema: &Node) -> Vec<Node> {
    ["oneOf", "anyOf"].iter().flat_map(|key| schema.get(key).items()).collect()
}

/// The last key that leads to a schema, or the name of the file that is all of it.
fn name_of(schema: &Node) -> String {
    let stem = || file_stem(&schema.file.path).to_owned();
    schema.keys.last().map_or_else(stem, |key| text::clip(key, 200).into_owned())
}

fn scalar(schema: &Node) -> String {
    let values = [schema.words("enum"), schema.words("const")].concat();
    match (schema.words("type").join(" | "), schema.word("format")) {
        _ if !values.is_empty() => format!("enum({})", text::one_line(&wording::first_few(&values, ENUM_VALUES))),
        (types, _) if types.is_empty() => "any".into(),
        (types, Some(format)) => format!("{types}({format})"),
        (types, None) => types,
    }
}
