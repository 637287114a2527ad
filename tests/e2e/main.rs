//! End-to-end tests: each drives the real binaries, over MCP or on the command line.

#![cfg(unix)]

mod support;

mod command_line;
mod connection_settings;
mod database_urls;
mod ddl_dumps;
mod ddl_migrations;
mod discovery;
mod documents;
mod drift;
mod files;
mod git_diff;
mod git_history;
mod git_layouts;
mod mariadb;
mod paging;
mod postgres;
mod protocol;
mod query_access;
mod query_policy;
mod query_properties;
mod query_secrets;
mod query_values;
mod routes;
mod schema_lint;
mod schema_views;
mod search;
mod secret_columns;
mod secrets;
mod settings;
mod shop;
mod spec_comments;
mod spec_faults;
mod specs;
mod sqlite;
mod symbols;
mod vue;
