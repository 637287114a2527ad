//! One text as DDL, as a query and as a statement in code, in each dialect.

#![no_main]

use throughline_core::Cancel;
use throughline_sql::query::{Known, Policy, Query};
use throughline_sql::{Dialect, SecretFilter, ddl, usage};

const SCHEMA: &str = "create table users (id int primary key, name text, password text);
    create table orders (id int, user_id int references users (id), status text);
    create view logins as select name, password as pw from users";

libfuzzer_sys::fuzz_target!(|text: &str| {
    usage::read(text, &|table| (table.name == "users").then(|| vec!["id", "name", "password"]));
    let filter = SecretFilter::new(Default::default(), &[], &[]).expect("no globs");
    for dialect in [Dialect::Sqlite, Dialect::Postgres, Dialect::Mysql] {
        let replay = |text: &str| ddl::from_statements([text.to_owned()], dialect, &Cancel::default());
        drop(replay(text));
        if let Ok(query) = Query::parse(text, dialect) {
            let schema = replay(SCHEMA).expect("a right schema");
            let mut known =
                Known { schema, search_path: vec!["public".into()], routines: vec![], barred_schemas: vec![] };
            drop(query.check(&mut known, &Policy::new(&[], &[]).expect("no globs"), &filter, &Cancel::default()));
        }
    }
});
