//! The engines' own tables. Those that describe the schema can be read, less their free text. All
//! others are closed: they hold logins, samples of every column, other sessions' SQL and settings.

use anyhow::{Error, anyhow};
use throughline_core::text::among;

use crate::Dialect;

const INFORMATION_SCHEMA: &str = "schemata tables columns views statistics partitions triggers routines parameters sequences \
    table_constraints key_column_usage referential_constraints constraint_column_usage constraint_table_usage check_constraints \
    view_table_usage view_column_usage table_privileges column_privileges schema_privileges user_privileges role_table_grants \
    role_column_grants applicable_roles enabled_roles character_sets collations engines";

const PG_CATALOG: &str = "pg_class pg_namespace pg_attribute pg_type pg_index pg_constraint pg_inherits pg_am pg_extension \
    pg_database pg_tables pg_views pg_matviews pg_indexes pg_policies pg_roles pg_auth_members pg_timezone_names \
    pg_stat_user_tables pg_stat_all_tables pg_stat_user_indexes pg_stat_all_indexes pg_statio_user_tables pg_statio_user_indexes";

const SQLITE_TABLES: &str = "sqlite_schema sqlite_master";

const SQLITE_PRAGMAS: &str = "pragma_table_list pragma_table_info pragma_table_xinfo pragma_index_list pragma_index_info \
    pragma_index_xinfo pragma_foreign_key_list";

/// The endings of the names of columns that hold SQL text, comments, settings or values.
const FREE_TEXT: &str = "sql default dflt_value definition def comment description clause expression statement condition column_type \
    qual with_check bin exprs pred bound missingval options config password";

pub(super) fn is_engines(schema: Option<&str>, name: &str, dialect: Dialect) -> bool {
    let starts = |text: &str, start: &str| text.to_ascii_lowercase().starts_with(start);
    match (dialect, schema) {
        (Dialect::Sqlite, _) => starts(name, "sqlite_") || starts(name, "pragma_") || among(name, "dbstat bytecode"),
        (Dialect::Postgres, Some(schema)) => {
            schema.starts_with("pg_") || schema == "information_schema" || name.starts_with("pg_stat_")
        }
        (Dialect::Mysql, Some(schema)) => among(schema, "information_schema mysql performance_schema sys"),
        (_, None) => false,
    }
}

pub(super) fn is_pragma(name: &str, dialect: Dialect) -> bool {
    dialect == Dialect::Sqlite && among(name, SQLITE_PRAGMAS)
}

pub(super) fn is_readable(schema: Option<&str>, name: &str) -> bool {
    match schema {
        None => among(name, SQLITE_TABLES) || among(name, SQLITE_PRAGMAS),
        Some("pg_catalog") => among(name, PG_CATALOG),
        Some(schema) => schema.eq_ignore_ascii_case("information_schema") && among(name, INFORMATION_SCHEMA),
    }
}

pub(super) fn holds_free_text(column: &str) -> bool {
    let column = column.to_ascii_lowercase();
    FREE_TEXT.split_ascii_whitespace().any(|ending| column.ends_with(ending)) && !among(&column, "atthasdef is_default")
}

pub(super) fn closed(table: &str) -> Error {
    anyhow!(
        "{table} is the engine's own, and can hold logins, sampled values or SQL text. get_db_schema and describe_table give the schema"
    )
}
