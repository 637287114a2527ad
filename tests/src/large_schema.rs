//! A generated schema shaped like a large application's, in SQL that all three engines take.

const MODULES: [&str; 10] = ["crm", "erp", "hr", "mall", "oms", "pay", "pms", "sys", "ums", "wms"];

/// The statements for each table. Every one has 12 columns and an index, and all but each module's
/// first refer to that one.
pub fn large_schema(tables: usize) -> Vec<String> {
    let table = |number: usize| {
        let (module, place) = (MODULES[number % MODULES.len()], number / MODULES.len());
        let (name, last) =
            (format!("{module}_entity_{place}"), if number.is_multiple_of(97) { "api_token" } else { "remark" });
        let key = if place > 0 {
            format!(", FOREIGN KEY (owner_id) REFERENCES {module}_entity_0 (id)")
        } else {
            String::new()
        };
        format!(
            "CREATE TABLE {name} (id bigint PRIMARY KEY, owner_id bigint, code varchar(32) NOT NULL, title varchar(200), \
             status smallint NOT NULL DEFAULT 0, amount decimal(12,2), quantity integer, starts_on date, created_by varchar(64), \
             created_at timestamp NULL, updated_at timestamp NULL, {last} varchar(500){key});\n\
             CREATE INDEX {name}_by_owner ON {name} (owner_id, status);\n"
        )
    };
    (0..tables).map(table).collect()
}
