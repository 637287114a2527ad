//! Measures db-server on a generated schema of 2,000 tables, beside each engine's own schema dump.
//! It starts its own PostgreSQL and MariaDB.

#![expect(clippy::print_stdout, reason = "the benchmark is its output")]

#[cfg(not(unix))]
fn main() {
    println!("This benchmark needs a Unix.");
}

#[cfg(unix)]
fn main() {
    use std::process::Command;

    use serde_json::json;
    use throughline_tests::databases::{Database, PASSWORD};
    use throughline_tests::timing::{medians, run};
    use throughline_tests::{Client, large_schema, programs, server_command};

    const TABLES: usize = 2000;

    println!(
        "| engine | its dump | first page | all pages | one table | lint | a query | the dump as `--ddl` |\n|{}",
        " --- |".repeat(8)
    );
    let mut first_page = String::new();
    for (engine, dumper) in [("PostgreSQL", "pg_dump"), ("MariaDB", "mariadb-dump")] {
        let database =
            if engine == "PostgreSQL" { Database::postgres("SELECT 1") } else { Database::mariadb("SELECT 1") };
        let Some((database, dumper)) = database.zip(programs::find(dumper)) else {
            println!("| {engine} | skipped: not installed |");
            continue;
        };
        // PostgreSQL cannot lock so many tables in one transaction.
        large_schema(TABLES).chunks(100).for_each(|statements| database.run(&statements.concat()));
        let dump = || {
            let mut command = Command::new(&dumper);
            match engine {
                "PostgreSQL" => command.args(["-s", &database.url]),
                _ => command.args([
                    "--no-defaults",
                    "-d",
                    "-h127.0.0.1",
                    &format!("-P{}", database.port),
                    "-utester",
                    &database.name,
                ]),
            };
            command.env("MYSQL_PWD", PASSWORD);
            command
        };
        let file = tempfile::NamedTempFile::with_suffix(".sql").expect("a scratch file");
        std::fs::write(&file, dump().output().expect("the dump runs").stdout).expect("the dump is saved");

        // Each call is a new server's first, so nothing is kept from the round before.
        let start = || Client::start(server_command("db-server").args(["--database", &database.url, "--allow-query"]));
        let all_pages = || {
            let (mut client, mut arguments, mut tables) = (start(), json!({}), 0);
            loop {
                let page = client.text("get_db_schema", arguments);
                tables += page.matches("\n id bigint").count();
                let Some((_, rest)) = page.split_once("cursor=") else { break assert_eq!(tables, TABLES) };
                arguments = json!({"cursor": rest.split(',').next()});
            }
        };
        let [theirs, ours @ ..] = medians([
            &mut || run(&mut dump()),
            &mut || first_page = start().text("get_db_schema", json!({})),
            &mut { all_pages },
            &mut || drop(start().text("describe_table", json!({"table": "crm_entity_0"}))),
            &mut || drop(start().text("lint_db_schema", json!({}))),
            &mut || drop(start().text("db_query", json!({"sql": "SELECT * FROM crm_entity_0"}))),
            &mut || run(server_command("db-server").arg("--ddl").arg(file.path()).args(["call", "get_db_schema"])),
        ]);
        let ratios: String = ours.iter().map(|time| format!(" {:.2}× |", time / theirs)).collect();
        println!("| {engine} | {:.0} ms |{ratios}", theirs * 1000.0);
    }
    println!(
        "\nThe first page has {} bytes, and opens:\n\n{}",
        first_page.len(),
        first_page.split("\n\n").next().unwrap_or_default()
    );
}
