//! Spring's properties, and the fields and `${…}` that they fill.

use throughline_core::secrets::{PLACEHOLDER, is_secret_name};
use throughline_core::text::listed;
use throughline_program::Sym;
use throughline_syntax::{ExprKind, Family, Flags};

use super::{Machine, Object, Stored, Value, hole};

/// Keys which show that more properties come from a config server.
const REMOTE_CONFIG: [&str; 5] = [
    "spring.config.import",
    "spring.cloud.nacos.config.server-addr",
    "spring.cloud.nacos.server-addr",
    "spring.cloud.config.uri",
    "apollo.meta",
];

/// A property may name itself twice, and so double at each round.
const LONGEST_PROPERTY: usize = 64 << 10;

impl Machine<'_> {
    /// What Spring's properties give a field, by `@Value` or by the prefix of its `holder`.
    pub(super) fn configured(&mut self, field: Sym, holder: Value) -> Option<Value> {
        let (definition, unit) = (&self.program[field], self.program.unit(field.file));
        if unit.language.family != Family::Java {
            return None;
        }
        let ty = definition.ty.or_else(|| unit[*definition.shape().parameters.first()?].ty)?;
        let is_list = matches!(unit[ty].kind, ExprKind::ArrayOf(_))
            || unit[unit.head(ty)].name().is_some_and(|it| listed(&it, "List Set Collection"));
        let texts = match (self.annotation_text(field, "Value", "value"), holder) {
            // `#{'${a}'.split(',')}` is how a list is written.
            (Some(written), _) => vec![self.with_properties(
                written.strip_prefix("#{'").and_then(|it| it.split("'.split(").next()).unwrap_or(&written),
            )],
            (None, Value::Object(object)) if !definition.is(Flags::STATIC) => {
                let key = format!("{}.{}", self[object].properties?, definition.name);
                if let Value::Class(class) = self.constant(field.file.site(ty)) {
                    if let Some(Value::Object(initial)) =
                        definition.value.map(|value| self.constant(field.file.site(value)))
                    {
                        // Its properties beat what its constructor was given.
                        self[initial].properties = Some(key.as_str().into());
                        for own in self.project.fields_of(self[class].sym) {
                            let name = self.program[own].name;
                            self.configured(own, Value::Object(initial))
                                .filter(|_| self.property(&format!("{key}.{name}")).is_some())
                                .into_iter()
                                .for_each(|value| self.set_field(Value::Object(initial), name, value));
                        }
                        return Some(Value::Object(initial));
                    }
                    let nested = Object {
                        class: Some(class),
                        is_open: true,
                        properties: Some(key.as_str().into()),
                        ..Object::default()
                    };
                    return Some(Value::Object(nested.store(self)));
                }
                let found = self.program.properties(&self.java_modules, &key);
                if found.is_empty() {
                    let has_own_file = unit.annotation(definition.parent, "PropertySource").is_some();
                    if is_list && (has_own_file || self.may_be_set_elsewhere(&key)) {
                        return Some(self.list(vec![Value::Unknown(definition.name)]));
                    }
                    return (is_list && definition.value.is_none()).then(|| self.list(Vec::new()));
                }
                found
                    .iter()
                    .map(|it| {
                        if is_secret_name(&definition.name) && !is_list {
                            PLACEHOLDER.into()
                        } else {
                            self.with_properties(&it.entry.value)
                        }
                    })
                    .collect()
            }
            _ => return None,
        };
        let value = match texts.last() {
            Some(last) if last.is_empty() && unit.annotation(field.def, "Value").is_some() => {
                let empty = if is_list { Value::Null } else { self.string("") };
                let either = self.either([empty, Value::Unknown(definition.name)]);
                if is_list { self.list(vec![either]) } else { either }
            }
            Some(last) if !is_list => self.scalar(last),
            _ => {
                let items = texts.iter().flat_map(|text| text.split(',')).map(str::trim).filter(|it| !it.is_empty());
                let items = items.map(|item| self.string(item)).collect();
                self.list(items)
            }
        };
        Some(value)
    }

    pub fn property(&self, key: &str) -> Option<String> {
        Some(self.with_properties(&self.program.properties(&self.java_modules, key).last()?.entry.value))
    }

    /// Whether a config server, another profile or a file that could not be read may set a key.
    pub fn may_be_set_elsewhere(&self, key: &str) -> bool {
        REMOTE_CONFIG.iter().any(|key| self.property(key).is_some())
            || self.program.may_have_property(&self.java_modules, key)
    }

    /// Fills in each `${key}` and `${key:default}`. What has neither a value nor a default is marked as unknown.
    pub fn with_properties(&self, written: &str) -> String {
        let mut text = written.to_owned();
        // A property may name others, and a cycle must end.
        for round in 0..64 {
            let Some(start) = text.rfind("${").or_else(|| text.rfind("#{")) else { break };
            let mut depth = 0;
            let is_end = |(_, letter): &(usize, char)| {
                depth += i32::from(*letter == '{') - i32::from(*letter == '}');
                *letter == '}' && depth == 0
            };
            let Some((length, _)) = text[start..].char_indices().find(is_end) else { break };
            let inside = &text[start + 2..start + length];
            let (key, default) = inside.split_once(':').map_or((inside, None), |(key, default)| (key, Some(default)));
            let found = self.program.properties(&self.java_modules, key);
            let value = match found
                .last()
                .map(|it| it.entry.value.as_str())
                .or(default)
                .filter(|_| round < 32 && text[start..].starts_with('$'))
            {
                Some(value) if is_secret_name(key) && !value.starts_with('/') => PLACEHOLDER.into(),
                Some(value) if !value.starts_with('@') && text.len() + value.len() <= LONGEST_PROPERTY => {
                    value.to_owned()
                }
                _ => hole(key),
            };
            text.replace_range(start..=start + length, &value);
        }
        text
    }
}
