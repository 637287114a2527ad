//! The SQL of fixes, in each dialect. Every name is quoted, so none can be read as SQL.

use throughline_sql::{Column, Dialect, ForeignKey, Index};

use super::{Subject, sqlite_fixes};

/// The shortest limit on a name, which is PostgreSQL's.
const NAME_LIMIT: usize = 63;

/// What a column is to become.
pub(super) struct Change<'a> {
    pub data_type: &'a str,
    pub keeps_default: bool,
    /// A REFERENCES clause, on SQLite.
    pub reference: &'a str,
    /// On SQLite, the new value, with `{}` for the old.
    pub conversion: &'a str,
}

impl<'a> Change<'a> {
    pub fn to_type(data_type: &'a str) -> Self {
        Self { data_type, keeps_default: true, reference: "", conversion: "{}" }
    }
}

impl Subject<'_> {
    pub(super) fn quote(&self, name: &str) -> String {
        self.schema.dialect.quote(name)
    }

    pub(super) fn list(&self, names: &[String]) -> String {
        names.iter().map(|name| self.quote(name)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn qualified(&self, schema: &Option<String>, name: &str) -> String {
        let schema = schema.as_ref().filter(|_| *schema != self.schema.default_schema);
        schema.map(|schema| self.quote(schema) + ".").unwrap_or_default() + &self.quote(name)
    }

    pub(super) fn own(&self) -> String {
        self.qualified(&self.table.schema, &self.table.name)
    }

    pub(super) fn alter(&self, action: &str) -> String {
        format!("ALTER TABLE {} {action};", self.own())
    }

    pub(super) fn foreign_key(&self, key: &ForeignKey) -> String {
        let target = self.qualified(&key.ref_schema, &key.ref_table);
        let rules = [("DELETE", &key.on_delete), ("UPDATE", &key.on_update)];
        let rules: String = rules
            .into_iter()
            .filter_map(|(event, rule)| Some(format!(" ON {event} {}", rule.as_ref()?.to_uppercase())))
            .collect();
        format!(
            "FOREIGN KEY ({}) REFERENCES {target} ({}){rules}",
            self.list(&key.columns),
            self.list(&key.ref_columns)
        )
    }

    pub(super) fn create_index(&self, columns: &[String]) -> String {
        let suffix = "_idx";
        let stem = format!("{}_{}", self.table.name, columns.join("_"));
        let name = match self.schema.dialect {
            // It picks a name that is free.
            Dialect::Postgres => String::new(),
            _ => self.quote(&format!("{}{suffix}", &stem[..stem.floor_char_boundary(NAME_LIMIT - suffix.len())])) + " ",
        };
        format!("CREATE INDEX {name}ON {} ({});", self.own(), self.list(columns))
    }

    pub(super) fn drop_index(&self, index: &Index) -> String {
        match self.schema.dialect {
            Dialect::Mysql => self.alter(&format!("DROP INDEX {}", self.quote(&index.name))),
            Dialect::Postgres if index.is_constraint => {
                self.alter(&format!("DROP CONSTRAINT {}", self.quote(&index.name)))
            }
            _ => format!("DROP INDEX {};", self.qualified(&self.table.schema, &index.name)),
        }
    }

    pub(super) fn change_column(&self, column: &Column, change: &Change) -> String {
        let name = self.quote(&column.name);
        match self.schema.dialect {
            Dialect::Sqlite => sqlite_fixes::change_column(self, column, change),
            _ if !change.keeps_default => self.alter(&format!("ALTER COLUMN {name} DROP DEFAULT")),
            Dialect::Postgres => self.alter(&format!("ALTER COLUMN {name} TYPE {}", change.data_type)),
            // MODIFY forgets whatever it is not told again.
            Dialect::Mysql => {
                let parts = [
                    (!column.nullable).then(|| "NOT NULL".into()),
                    column.default.as_ref().map(|default| format!("DEFAULT {default}")),
                    column.generated.clone().filter(|generated| generated == "auto_increment"),
                    column.comment.as_ref().map(|text| {
                        format!("COMMENT '{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('\n', "\\n"))
                    }),
                ];
                self.alter(
                    &parts
                        .into_iter()
                        .flatten()
                        .fold(format!("MODIFY {name} {}", change.data_type), |sql, part: String| sql + " " + &part),
                )
            }
        }
    }
}
