//! Measures db-server on a generated schema, beside each engine's own schema dump. It starts its own PostgreSQL and MariaDB.

use std::process::Command;

use serde_json::json;
use throughline_tests::databases::{Database, PASSWORD};
use throughline_tests::{Client, large_schema, programs, server_command};

use crate::timing::{medians, memory_bytes, run};

pub fn measure() {
    println!(
        "| engine | tables | its dump | first page | all pages | one table | lint | a query | the dump as `--ddl` | peak memory |"
    );
    println!("|{}", " --- |".repeat(10));
    for (engine, dumper) in [("PostgreSQL", "pg_dump"), ("MariaDB", "mariadb-dump")] {
        for tables in [200, 2000] {
            let is_postgres = engine == "PostgreSQL";
            let database = if is_postgres { Database::postgres("SELECT 1") } else { Database::mariadb("SELECT 1") };
            let Some((database, dumper)) = database.zip(programs::find(dumper)) else {
                println!("| {engine} | skipped: not installed |");
                break;
            };
            // PostgreSQL cannot lock so many tables in one transaction.
            large_schema(tables).chunks(100).for_each(|statements| database.run(&statements.concat()));
            let mut dump = Command::new(dumper);
            if is_postgres {
                dump.args(["-s", &database.url]);
            } else {
                dump.args(["--no-defaults", "-d", "-h127.0.0.1", &format!("-P{}", database.port), "-utester"]);
                dump.arg(&database.name).env("MYSQL_PWD", PASSWORD);
            }
            println!("| {engine} | {tables} | {} |", cells(&database, tables, &mut dump));
        }
    }
}

fn cells(database: &Database, tables: usize, dump: &mut Command) -> String {
    let file = tempfile::NamedTempFile::with_suffix(".sql").expect("a scratch file");
    std::fs::write(&file, dump.output().expect("the dump runs").stdout).expect("the dump is saved");
    // Each call is a new server's first, so nothing is kept from the round before.
    let start = || Client::start(server_command("db-server").args(["--database", &database.url, "--allow-query"]));
    let mut peak = None;
    let mut all_pages = || {
        let (mut client, mut arguments, mut seen) = (start(), json!({}), 0);
        loop {
            let page = client.text("get_db_schema", arguments);
            seen += page.matches("\n id bigint").count();
            let Some((_, rest)) = page.split_once("cursor=") else { break assert_eq!(seen, tables) };
            arguments = json!({"cursor": rest.split(',').next()});
        }
        peak = memory_bytes(client.process_id(), "VmHWM");
    };
    let [theirs, ours @ ..] = medians([
        &mut || run(dump),
        &mut || drop(start().text("get_db_schema", json!({}))),
        &mut all_pages,
        &mut || drop(start().text("describe_table", json!({"table": "crm_entity_0"}))),
        &mut || drop(start().text("lint_db_schema", json!({}))),
        &mut || drop(start().text("db_query", json!({"sql": "SELECT * FROM crm_entity_0"}))),
        &mut || run(server_command("db-server").arg("--ddl").arg(file.path()).args(["call", "get_db_schema"])),
    ]);
    let ratios: String = ours.iter().map(|time| format!(" {:.2}× |", time / theirs)).collect();
    format!("{theirs:.2} s |{ratios} {:.0} MB", peak.unwrap_or(f64::NAN) / 1e6)
}
