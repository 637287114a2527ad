//! What an operation says in words, for a search to match.

use serde_json::Value;
use throughline_core::secrets;

use crate::Operation;

impl Operation {
    /// Its summary and description, then its id and tags, then the names and descriptions of the parameters,
    /// fields and responses that are written in it. Masked, and a line each. A `$ref` gives only its name.
    pub fn wording(&self) -> String {
        let mut lines = ["summary", "description", "operationId"].map(|key| self.node.words(key)).concat();
        lines.push(self.node.words("tags").join(", "));
        let of_path = self.path_items.iter().map(|item| item.get("parameters"));
        for part in of_path.chain(["parameters", "requestBody", "responses"].map(|key| self.node.get(key))) {
            add_wording(part.value(), &mut lines);
        }
        // Each is masked alone, or one line would be taken for the value of a name in the last.
        lines.iter().map(|line| secrets::mask_prose(line.trim())).collect::<Vec<_>>().join("\n")
    }
}

fn add_wording(value: &Value, lines: &mut Vec<String>) {
    value.as_array().into_iter().flatten().for_each(|item| add_wording(item, lines));
    for (key, inner) in value.as_object().into_iter().flatten() {
        match (key.as_str(), inner) {
            ("name" | "description", Value::String(text)) => lines.push(text.clone()),
            ("$ref", Value::String(target)) => lines.extend(target.rsplit('/').next().map(str::to_owned)),
            ("properties", Value::Object(fields)) => {
                for (name, field) in fields {
                    lines.push(name.clone());
                    add_wording(field, lines);
                }
            }
            // Sample values are data, and may be secrets.
            ("example" | "examples" | "enum" | "const", _) => {}
            _ => add_wording(inner, lines),
        }
    }
}
