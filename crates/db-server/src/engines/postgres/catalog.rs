//! The schema, from `pg_catalog`, which shows every table to any login.

use std::collections::HashMap;

use anyhow::Result;
use sqlx::postgres::PgRow;
use throughline_core::digest;
use throughline_core::tool::Call;
use throughline_sql::{Check, Column, Dialect, ForeignKey, Index, Partition, Schema, Table, TableKind, Trigger};

use super::Session;
use crate::engines::rows::CatalogRow;
use crate::engines::{Catalog, Stamp, TableKey, Tables, short_version};
use crate::target::Address;

/// Each query below reads from this, as `t`, with a condition added.
const CHOSEN_TABLES: &str = "
    WITH t AS (
        SELECT c.oid, c.relkind, c.relispartition, c.relpartbound, c.reltuples, n.nspname AS table_schema, c.relname AS table_name
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND";

const IS_USERS: &str = "n.nspname !~ '^(pg_|information_schema$)'";

/// Any change to a schema writes a new row in one of these.
const CATALOGS: &str =
    "pg_class pg_attribute pg_attrdef pg_constraint pg_description pg_trigger pg_rewrite pg_enum pg_namespace";

const SCHEMAS: &str =
    "SELECT nspname AS name FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' ORDER BY 1";

const TABLES: &str = "
    SELECT table_schema, table_name, relkind, relispartition, reltuples::bigint AS row_estimate, d.description,
        CASE WHEN relkind = 'p' THEN pg_get_partkeydef(t.oid) END AS partitioned_by,
        CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(t.oid, true) END AS definition
    FROM t LEFT JOIN pg_description d ON d.objoid = t.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0";

const PARENTS: &str = "
    SELECT t.table_schema, t.table_name, parent.table_schema AS parent_schema, parent.table_name AS parent_name,
        pg_get_expr(t.relpartbound, t.oid) AS bound
    FROM pg_inherits i JOIN t ON t.oid = i.inhrelid JOIN t parent ON parent.oid = i.inhparent
    ORDER BY t.table_name, i.inhseqno";

const COLUMNS: &str = "
    SELECT table_schema, table_name, a.attname, format_type(a.atttypid, a.atttypmod) AS data_type,
        CASE WHEN y.typtype = 'd' THEN format_type(y.typbasetype, y.typtypmod) END AS base_type,
        a.attnotnull OR y.typnotnull AS not_null, a.attidentity, a.attgenerated,
        pg_get_expr(e.adbin, e.adrelid, true) AS expression, d.description, labels.list AS labels
    FROM t JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type y ON y.oid = a.atttypid
    LEFT JOIN pg_attrdef e ON e.adrelid = t.oid AND e.adnum = a.attnum
    LEFT JOIN pg_description d ON d.objoid = t.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
    LEFT JOIN (SELECT enumtypid, json_agg(enumlabel ORDER BY enumsortorder) AS list FROM pg_enum GROUP BY 1) labels
        ON labels.enumtypid = CASE WHEN y.typtype = 'd' THEN y.typbasetype WHEN y.typcategory = 'A' THEN y.typelem ELSE y.oid END
    ORDER BY a.attnum";

/// A key to a partitioned table is repeated for each partition; those copies are left out.
const CONSTRAINTS: &str = "
    SELECT t.table_schema, t.table_name, k.conname, k.contype, k.confdeltype, k.confupdtype,
        n.nspname AS ref_schema, target.relname AS ref_table,
        (SELECT json_agg(attname ORDER BY array_position(k.conkey, attnum)) FROM pg_attribute
            WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)) AS columns,
        (SELECT json_agg(attname ORDER BY array_position(k.confkey, attnum)) FROM pg_attribute
            WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey)) AS ref_columns,
        CASE k.contype WHEN 'c' THEN pg_get_expr(k.conbin, k.conrelid, true) WHEN 'x' THEN pg_get_constraintdef(k.oid, true) END AS expression
    FROM t JOIN pg_constraint k ON k.conrelid = t.oid 
    LEFT JOIN pg_class target ON target.oid = k.confrelid LEFT JOIN pg_namespace n ON n.oid = target.relnamespace
    WHERE k.contype IN ('p', 'f', 'c', 'x')
        AND NOT EXISTS (SELECT FROM pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid = k.conrelid)
    ORDER BY k.conname";

const INDEXES: &str = "
    SELECT table_schema, table_name, c.relname, i.indisunique, i.indisprimary, nullif(m.amname, 'btree') AS method,
        pg_get_expr(i.indpred, t.oid, true) AS predicate,
        i.indexrelid IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x')) AS is_constraint,
        i.indnatts > i.indnkeyatts OR 0 <> ANY (i.indoption) OR i.indclass::oid[] && ARRAY(SELECT oid FROM pg_opclass WHERE NOT opcdefault)
            OR NOT i.indcollation::oid[] <@ ARRAY(SELECT 0 UNION SELECT oid FROM pg_collation WHERE collname = 'default') AS is_tuned,
        (SELECT json_agg(coalesce((SELECT attname::text FROM pg_attribute WHERE attrelid = t.oid AND attnum = i.indkey[n - 1]),
            pg_get_indexdef(i.indexrelid, n, true)) ORDER BY n) FROM generate_series(1, i.indnkeyatts) n) AS columns
    FROM t JOIN pg_index i ON i.indrelid = t.oid JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
    ORDER BY c.relname";

const TRIGGERS: &str = "
    SELECT table_schema, table_name, g.tgname, p.proname, g.tgtype
    FROM t JOIN pg_trigger g ON g.tgrelid = t.oid AND NOT g.tgisinternal JOIN pg_proc p ON p.oid = g.tgfoid
    ORDER BY g.tgname";

type Add = fn(&PgRow, &Schema, &mut Table);

pub async fn read(address: &Address, call: &Call) -> Result<Catalog> {
    let mut session = Session::open(address, call.limits.time).await?;
    let schema_names = session.fetch(SCHEMAS.into()).await?.iter().map(|row| row.text("name")).collect();
    let (tables, row_estimates) = session.tables(IS_USERS, true).await?;
    let catalog = Catalog {
        unreadable: Default::default(),
        engine: format!("PostgreSQL {}", short_version(&session.version)),
        schema: Schema { tables, ..session.empty_schema() },
        stamp: Some(Stamp { schema: session.catalog_digest().await?, writes: session.writes_digest().await? }),
        schema_names,
        row_estimates,
    };
    session.close().await?;
    Ok(catalog)
}

pub async fn has_stamp(address: &Address, stamp: Stamp, call: &Call) -> Result<bool> {
    let mut session = Session::open(address, call.limits.time).await?;
    let is_same = session.writes_digest().await? == stamp.writes || session.catalog_digest().await? == stamp.schema;
    session.close().await?;
    Ok(is_same)
}

impl Session {
    pub(super) fn empty_schema(&self) -> Schema {
        Schema { dialect: Dialect::Postgres, default_schema: self.search_path.first().cloned(), tables: Vec::new() }
    }

    async fn writes_digest(&mut self) -> Result<u64> {
        let rows = self.fetch("SELECT txid_current_snapshot() AS snapshot".into()).await?;
        Ok(digest(&rows.first().map(|row| row.text("snapshot"))))
    }

    async fn catalog_digest(&mut self) -> Result<u64> {
        let sums: Vec<_> =
            CATALOGS.split(' ').map(|name| format!("(SELECT sum(xmin::text::bigint) FROM {name})")).collect();
        let rows = self.fetch(format!("SELECT concat_ws(' ', {}) AS sums", sums.join(", "))).await?;
        Ok(digest(&(rows.first().map(|row| row.text("sums")), &self.search_path)))
    }

    /// The tables that meet `condition`, and their row estimates. Indexes and triggers come only `in_full`.
    pub(super) async fn tables(
        &mut self,
        condition: &str,
        in_full: bool,
    ) -> Result<(Vec<Table>, HashMap<TableKey, u64>)> {
        let schema = self.empty_schema();
        let mut about_tables = async |query: &str| self.fetch(format!("{CHOSEN_TABLES} {condition}){query}")).await;
        let (mut tables, mut row_estimates) = (Tables::new(), HashMap::new());
        for row in about_tables(TABLES).await? {
            // A table that was never analysed has -1, and a view has nothing to count.
            let estimate = row.text("row_estimate").parse().ok().filter(|_| row.text("relkind") != "v");
            row_estimates.extend(estimate.map(|rows| (row.table(), rows)));
            tables.insert(row.table(), table(&row));
        }
        about_tables(PARENTS).await?.iter().for_each(|row| link_to_parent(row, &schema, &mut tables));
        let parts: [(_, Add); 4] =
            [(COLUMNS, add_column), (CONSTRAINTS, add_constraint), (INDEXES, add_index), (TRIGGERS, add_trigger)];
        for (query, add) in parts.into_iter().take(if in_full { 4 } else { 2 }) {
            for row in about_tables(query).await? {
                tables.entry(row.table()).and_modify(|table| add(&row, &schema, table));
            }
        }
        Ok((tables.into_values().collect(), row_estimates))
    }
}

fn table(row: &PgRow) -> Table {
    let (schema, name) = row.table();
    let kind = match row.text("relkind").as_str() {
        "v" => TableKind::View,
        "m" => TableKind::MaterializedView,
        _ if row.flag("relispartition") => TableKind::Partition,
        _ => TableKind::Table,
    };
    let (comment, partitioned_by, definition) =
        (row.given("description"), row.given("partitioned_by"), row.given("definition"));
    Table { name, schema, kind, comment, partitioned_by, definition, ..Table::default() }
}

fn link_to_parent(row: &PgRow, schema: &Schema, tables: &mut Tables) {
    let parent = (row.nullable("parent_schema"), row.text("parent_name"));
    let parent_name = schema.qualified(parent.0.as_deref(), &parent.1);
    let Some(child) = tables.get_mut(&row.table()) else { return };
    if child.kind != TableKind::Partition {
        return child.inherits.push(parent_name);
    }
    child.partition_of = Some(parent_name);
    let partition = Partition { name: schema.name_of(child), bound: row.given("bound") };
    tables.entry(parent).and_modify(|parent| parent.partitions.push(partition));
}

fn add_column(row: &PgRow, schema: &Schema, table: &mut Table) {
    let own_prefix = format!("{}.", schema.default_schema.as_deref().unwrap_or_default());
    let unqualified = |name: String| name.strip_prefix(&own_prefix).map_or(name.clone(), str::to_owned);
    let data_type = match (unqualified(row.text("data_type")), row.given("base_type")) {
        (domain, Some(base)) => format!("{} (domain {domain})", unqualified(base)),
        (data_type, None) => data_type,
    };
    let (default, generated) = match (row.given("attgenerated"), row.text("attidentity").as_str()) {
        (Some(_), _) => (None, row.given("expression").map(|expression| format!("as ({expression})"))),
        (None, "a" | "d") => (None, Some("identity".into())),
        (None, _) => (row.given("expression").filter(|default| !default.starts_with("NULL::")), None),
    };
    table.columns.push(Column {
        name: row.text("attname"),
        data_type,
        nullable: !row.flag("not_null"),
        default,
        comment: row.given("description"),
        generated,
        values: row.list("labels"),
        ..Column::default()
    });
}

fn add_constraint(row: &PgRow, _: &Schema, table: &mut Table) {
    let action = |column| {
        ForeignKey::action(match row.text(column).as_str() {
            "c" => "cascade",
            "n" => "set null",
            "d" => "set default",
            _ => "no action",
        })
    };
    match row.text("contype").as_str() {
        "p" => table.primary_key = row.list("columns"),
        "f" => table.foreign_keys.push(ForeignKey {
            name: row.given("conname"),
            columns: row.list("columns"),
            ref_schema: row.given("ref_schema"),
            ref_table: row.text("ref_table"),
            ref_columns: row.list("ref_columns"),
            on_delete: action("confdeltype"),
            on_update: action("confupdtype"),
        }),
        _ => table.checks.push(Check { name: row.given("conname"), expression: row.text("expression") }),
    }
}

fn add_index(row: &PgRow, _: &Schema, table: &mut Table) {
    table.indexes.push(Index {
        name: row.text("relname"),
        columns: row.list("columns"),
        unique: row.flag("indisunique"),
        primary: row.flag("indisprimary"),
        method: row.given("method"),
        predicate: row.given("predicate"),
        is_tuned: row.flag("is_tuned"),
        is_constraint: row.flag("is_constraint"),
    });
}

fn add_trigger(row: &PgRow, _: &Schema, table: &mut Table) {
    // The bits of pg_trigger.tgtype.
    const TIMINGS: [(u32, &str); 2] = [(2, "BEFORE"), (64, "INSTEAD OF")];
    const EVENTS: [(u32, &str); 4] = [(4, "INSERT"), (16, "UPDATE"), (8, "DELETE"), (32, "TRUNCATE")];
    let bits: u32 = row.text("tgtype").parse().unwrap_or_default();
    let set = |(bit, word): (u32, &'static str)| (bits & bit != 0).then_some(word);
    let timing = TIMINGS.into_iter().find_map(set).unwrap_or("AFTER");
    let when = format!("{timing} {}", EVENTS.into_iter().filter_map(set).collect::<Vec<_>>().join(" OR "));
    table.triggers.push(Trigger { name: row.text("tgname"), when, function: row.given("proname") });
}
