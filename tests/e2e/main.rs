//! End-to-end tests: each drives the real binaries, over MCP or on the command line.

#![cfg(unix)]

mod support;

mod command_line;
mod database_urls;
mod files;
mod git_diff;
mod git_history;
mod git_layouts;
mod mariadb;
mod paging;
mod postgres;
mod protocol;
mod search;
mod secret_columns;
mod secrets;
mod settings;
mod shop;
mod spec_faults;
mod specs;
mod sqlite;
