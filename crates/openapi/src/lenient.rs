//! A JSON value that takes what strict readers refuse: numbers as keys, and repeated keys.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

#[derive(Default)]
pub(crate) struct Lenient {
    pub value: Value,
    /// Keys that one mapping had twice. A repeated path is merged; otherwise the last counts.
    pub repeated: Vec<String>,
}

impl<'de> Deserialize<'de> for Lenient {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Self, E> {
            Ok(Self { value: value.into(), ..self })
        }
    )*};
}

impl<'de> Visitor<'de> for Lenient {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, visit_bytes: &[u8]);

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_none<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        let mut values = Vec::new();
        while let Some(Self { value, repeated }) = items.next_element()? {
            values.push(value);
            self.repeated.extend(repeated);
        }
        Ok(Self { value: values.into(), ..self })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        let mut map = Map::new();
        while let Some((Self { value: key, .. }, Self { value, repeated })) = entries.next_entry()? {
            let key = match key {
                Value::String(key) => key,
                // Written out, keys inside keys would double their escapes at each level.
                Value::Array(_) | Value::Object(_) => "{…}".to_owned(),
                scalar => scalar.to_string(),
            };
            self.repeated.extend(repeated.into_iter().chain(map.contains_key(&key).then(|| key.clone())));
            match (map.get_mut(&key), value) {
                (Some(Value::Object(earlier)), Value::Object(later)) if key.starts_with('/') || key == "paths" => {
                    earlier.extend(later)
                }
                (_, value) => drop(map.insert(key, value)),
            }
        }
        Ok(Self { value: map.into(), ..self })
    }
}
