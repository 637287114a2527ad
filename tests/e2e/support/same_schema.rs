//! Judging a schema that was read from files by the engine itself.

use serde_json::{Value, json};

use super::{Client, Engine, Live, field};

impl Live {
    /// Compares a schema from files with this database's own catalog, in all but how expressions are spelt.
    #[track_caller]
    pub fn assert_is_described_by(&self, files: &mut Client) {
        let shape = |db: &mut Client, table: &Value| {
            let name = match (self.engine, table["schema"].as_str()) {
                (Engine::Postgres, Some(schema)) => format!("{schema}.{}", table["name"].as_str().unwrap()),
                _ => table["name"].as_str().unwrap().to_owned(),
            };
            let full = db.json("describe_table", json!({"table": name}));
            // Of a field that ends in `?`, only its presence counts.
            let each = |part: &str, fields: &[&str]| -> Vec<Value> {
                let fields = |item: &Value| {
                    fields
                        .iter()
                        .map(|name| {
                            name.strip_suffix('?').map_or(item[*name].clone(), |name| item[name].is_null().into())
                        })
                        .collect()
                };
                full[part].as_array().unwrap().iter().map(fields).collect()
            };
            let sorted = |mut items: Vec<Value>| {
                items.sort_by_key(Value::to_string);
                items
            };
            let column_fields: &[_] = if full["kind"] == "view" {
                &["name"]
            } else {
                &["name", "type", "nullable", "default?", "comment", "values"]
            };
            let mut indexes = each("indexes", &["name", "columns", "unique", "method", "predicate?"]);
            indexes
                .iter_mut()
                .flat_map(|index| index[1].as_array_mut().unwrap())
                .filter(|part| part.to_string().contains('('))
                .for_each(|part| drop(part.take()));
            json!({
                "table": [&name, &full["kind"], &full["comment"], &full["primary_key"], &full["partition_of"], &full["inherits"]],
                "columns": each("columns", column_fields),
                "keys": sorted(each("foreign_keys", &["name", "columns", "ref_table", "ref_columns", "on_delete", "on_update"])),
                "indexes": sorted(indexes),
                "checks": sorted(each("checks", &["name"])),
                "triggers": each("triggers", &["name", "when", "function"]),
            })
        };
        let mut live = self.serve();
        let (tables, read) = (live.items("get_db_schema", json!({})), files.json("get_db_schema", json!({})));
        assert_eq!(field(read["items"].as_array().unwrap(), "name"), field(&tables, "name"), "{}", read["notes"]);
        assert_eq!(read["notes"], json!([]));
        for table in &tables {
            assert_eq!(shape(files, table).to_string(), shape(&mut live, table).to_string(), "{:?}", self.engine);
        }
    }
}
