//! Specs, DDL, queries and documents at and past their limits.

mod interruptions;

use serde_json::{Value, json};

use crate::support::*;

const SPEC: &str = "openapi: 3.0.0\ninfo: {title: Shop}\n";

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn capped(server: &str, project: &Project, flags: &[&str]) -> Client {
    start_capped(server, &[&["--root", &project.path("")], flags].concat())
}

/// The first page of the schema that a script makes.
fn schema_of(dialect: &str, script: &str) -> Value {
    let project = Project::with(&[("schema.sql", script)]);
    capped("db-server", &project, &["--ddl", "schema.sql", "--dialect", dialect])
        .json("get_db_schema", json!({"limit": 1}))
}

fn endpoints_of(name: &str, content: &str) -> Value {
    capped("doc-server", &Project::with(&[(name, content)]), &[]).json("get_api_endpoints", json!({"limit": 1}))
}

#[track_caller]
fn assert_notes(reply: &Value, parts: &[&str]) {
    assert_has(&reply["notes"].to_string(), parts);
}

/// A file of this size that starts with `text`, and takes no room on the disk.
fn write_padded(project: &Project, path: &str, text: &str, size: u64) {
    project.write(path, format!("{text:9000}"));
    std::fs::File::options().write(true).open(project.path(path)).unwrap().set_len(size).unwrap();
}

#[test]
fn a_file_past_its_size_limit_is_named_and_costs_no_other() {
    let project = Project::with(&[("small.sql", "create table t (a int);"), ("small.md", "# Orders\nGET /orders\n")]);
    write_padded(&project, "large.sql", "create table u (a int);", (64 << 20) + 1);
    write_padded(&project, "large.yaml", SPEC, (64 << 20) + 1);
    write_padded(&project, "large.md", "# Large", (2 << 20) + 1);
    write_padded(&project, "application.yml", "a: b", (2 << 20) + 1);
    write_padded(&project, "large.txt", "text", (256 << 20) + 1);
    project.write("full.md", format!("GET /full\n{}", "\n".repeat((2 << 20) - 10)).replace("\n\n", "  "));
    project.write(".gitignore", "small.*\n".repeat(40_000));

    let schema = capped("db-server", &project, &[]).text("get_db_schema", json!({}));
    assert_has(
        &schema,
        &["1 table", "limit for a DDL file is 64 MB", "limit of 2.0 MB", ".gitignore (its rules are not applied"],
    );
    let mut doc = capped("doc-server", &project, &[]);
    let endpoints = doc.text("get_api_endpoints", json!({"source": "docs"}));
    assert_has(&endpoints, &["GET /orders", "GET /full", "limit for a spec is 64 MB", "documents over 2.0 MB"]);
    assert_has(&doc.error("get_doc", json!({"file_path": "large.md"})), &["limit for a document is 2.0 MB"]);
    let refusal = capped("code-server", &project, &[]).error("get_file_content", json!({"file_path": "large.txt"}));
    assert_has(&refusal, &["limit for one file is 256 MB"]);
}

#[test]
fn deep_and_wide_folders_are_walked() {
    let deep = format!("{}deep.md", "d/".repeat(600));
    let project = Project::with(&[(&deep, "# Refunds")]);
    (0..2000).for_each(|at| project.write(&format!("wide/{at}/a.md"), "# Orders"));
    let hits = capped("doc-server", &project, &[]).text("search_docs", json!({"query": "refunds"}));
    assert_has(&hits, &["1 hit in 2001 documents", &deep]);
}

#[test]
fn a_huge_argument_gets_a_short_error() {
    let project = Project::with(&[("schema.sql", "create table t (a int);"), ("a.md", "# Orders")]);
    let (mut db, mut doc, huge) =
        (capped("db-server", &project, &[]), capped("doc-server", &project, &[]), "x".repeat(20_000));
    let deep = (0..90).fold(json!(1), |inner, _| json!([inner]));
    let errors = [
        (db.error("describe_table", json!({"table": huge})), "get_db_schema with no `table` lists them"),
        (db.error("describe_table", json!({"table": deep})), "must be a string, not an array"),
        (doc.error("get_doc", json!({"file_path": "a.md", "heading": huge})), "It has: `Orders`"),
        (doc.error("get_doc", json!({"file_path": huge})), "limit of 4096 bytes"),
    ];
    for (error, cause) in errors {
        assert!(error.len() < 4100 && error.contains(cause), "{error}");
    }
}

#[test]
fn a_statement_costs_only_the_tables_that_it_touches() {
    const COUNT: usize = 3000;
    let steps = each(COUNT, |at| {
        format!(
            "drop index if exists i{at}; create table t{at} (id int); alter table t{at} owner to x; \
             alter table t{at} rename id to k; alter table t{at} rename to u{at}; \
             create table p{at} partition of whole for values in ({at}); create table x{at} (); drop table x{at} cascade;\n"
        )
    });
    let schema =
        schema_of("postgres", &format!("create table whole (a int primary key) partition by list (a);\n{steps}"));
    assert_eq!((&schema["total"], &schema["notes"]), (&json!(2 * COUNT + 1), &json!([])));
    assert_eq!(schema["items"][0]["primary_key"], json!(["a"]));
}

#[test]
fn ddl_that_multiplies_itself_stops_at_a_limit() {
    let long = "x".repeat(1 << 20);
    let cases = [
        (each(40, |at| format!("create table t{} (like t{at}, like t{at});", at + 1)), "4096 columns"),
        (each(40, |at| format!("create table t{} () inherits (t{at}, t{at});", at + 1)), "1000 indexes, keys, checks"),
        (format!("alter table t0 rename a to {long};"), "a name is longer"),
        (
            format!("create table w (a varchar('{long}'));")
                + &each(2000, |at| format!("create table w{at} (like w including all);")),
            "192 MB",
        ),
        (
            format!("create type e as enum ('{long}');") + &each(2000, |at| format!("create table w{at} (a e);")),
            "192 MB",
        ),
        (
            format!(
                "create table w ({} z int); create view v as select 1 from w{};",
                each(500, |at| format!("c{at} int,")),
                ", w".repeat(5000)
            ),
            "too many columns",
        ),
    ];
    for (script, limit) in cases {
        let project = Project::with(&[("schema.sql", &format!("create table t0 (a int check (a > 0));\n{script}"))]);
        let mut db = capped("db-server", &project, &["--ddl", "schema.sql", "--dialect", "postgres"]);
        assert_has(&db.text("get_db_schema", json!({"table": "t0"})), &["a integer", limit]);
    }
}

#[test]
fn deep_long_and_unfinished_statements_cost_only_themselves() {
    let (open, close) = ("(".repeat(20_000), ")".repeat(20_000));
    let cases = [
        (format!("create table u (a int default {open}1{close} check {open}a{close});"), 2, "[]"),
        (format!("create view v as select {}1{};", "(".repeat(5000), ")".repeat(5000)), 2, "does not parse"),
        (format!("create table u (a int check (1{}));", "+1".repeat(250_000)), 1, "500000 words and signs"),
        ("create trigger g after insert on t begin x;\n".repeat(2000), 1, "has been created before it"),
        ("x;".repeat(5000), 1, "only the first 1000 faults"),
        (";".repeat(100_000), 1, "[]"),
    ];
    for (script, tables, note) in cases {
        let schema = schema_of("sqlite", &format!("{script}\ncreate table t (a int);"));
        assert_eq!(schema["total"], tables, "{note}");
        assert_notes(&schema, &[note]);
    }
}

#[test]
fn lint_takes_thousands_of_namesakes_and_faults() {
    let shards =
        each(3000, |at| format!("create table order_{at} (id integer primary key, order_id int, user_id int);\n"));
    let prices = each(1000, |at| format!(", price{at} real not null"));
    let script = format!("{shards}create table users (id integer primary key{prices});");
    let project = Project::with(&[("schema.sql", &script)]);
    let mut db = capped("db-server", &project, &["--dialect", "sqlite"]);
    assert_has(&db.text("lint_db_schema", json!({"limit": 1})), &["1000 float_money, 1 no_foreign_keys"]);
}

#[test]
fn thousands_of_settings_and_profiles_are_read() {
    let url = "url: jdbc:mysql://db/shop\n";
    let settings = format!("{}{url}{}", each(10_000, |at| format!("k{at}: v\n")), "---\na: b\n".repeat(5000));
    let project = Project::with(&[("application.yml", &settings)]);
    assert_has(
        &capped("db-server", &project, &[]).text("get_db_schema", json!({})),
        &["application.yml:10001 jdbc:mysql://db/shop"],
    );
}

#[test]
fn a_query_that_multiplies_itself_is_refused() {
    let chain = each(40, |at| format!("create view v{} as select a from v{at};", at + 1));
    let deep = each(20, |at| {
        format!("create view d{} as {}select a from d{at}{};", at + 1, "select a from (".repeat(12), ")".repeat(12))
    });
    let project = sqlite_database(&format!(
        "create table t (a, password); insert into t values (1, 2); create view v0 as select a from t; {chain} \
         create view d0 as select a from t; {deep}"
    ));
    let mut db = capped("db-server", &project, &["--allow-query"]);
    let stars = format!("select {}* from t{}", "*, *, *, * from (select ".repeat(30), ") x".repeat(30));
    let joins = each(40, |at| format!(", a{} as (select * from a{at} x, a{at} y)", at + 1));
    assert_has(&db.refusal(&stars), &["too many columns"]);
    assert_has(&db.refusal(&format!("with a0 as (select * from t){joins} select * from a40")), &["too many columns"]);
    assert_has(&db.refusal("select * from v40"), &["nested more than 32 deep"]);
    assert_has(&db.refusal(&format!("select '{}'", "x".repeat(1 << 20))), &["the limit is 1 MB"]);
    assert_eq!(db.rows("select * from d20"), json!([[1]]));
}

#[test]
fn huge_results_are_cut_or_refused() {
    let project = sqlite_database("create table t (a)");
    let mut db = capped("db-server", &project, &["--allow-query"]);
    assert_has(&db.refusal("select zeroblob(900000000)"), &["limit of 64 MB"]);
    let endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n";
    let reply = db.text("db_query", json!({"sql": endless, "limit": 1_000_000_000}));
    assert!(reply.len() <= 16 << 10 && reply.contains("the limit of a reply's size"), "{reply}");
    let reply = db.text("db_query", json!({"sql": "select printf('%.*c', 2000000, 'x')"}));
    assert!(reply.len() <= 16 << 10 && reply.contains("values are cut"), "{reply}");
}

#[test]
fn a_spec_that_multiplies_itself_stops_at_a_limit() {
    let long = "x".repeat(200_000);
    let refused = [
        (format!("x:\n{}a", "- ".repeat(100_000)), "limit on nesting"),
        (format!("a: &a {long}\nb: [{}]", "*a,".repeat(10_000)), "what aliases add"),
        (format!("x: [{}]", "1,".repeat(4_000_000)), "4000000 values"),
    ];
    for (body, limit) in refused {
        assert_notes(&endpoints_of("api.yaml", &format!("{SPEC}{body}")), &["not read", limit]);
    }

    let paths = each(2000, |at| format!("  /a{at}: {{$ref: '#/x'}}\n"));
    let repeated = endpoints_of("api.yaml", &format!("{SPEC}x: {{get: {{x-a: {long}}}}}\npaths:\n{paths}"));
    assert_notes(&repeated, &["operations reached their limit"]);

    let variables = each(40, |at| format!("v{at}: {{default: '{{v{0}}}{{v{0}}}'}},", at + 1));
    let keys = format!("{}a{}", "{? ".repeat(40), ": 1}".repeat(40));
    let doubling = format!(
        "{SPEC}x: {keys}\nservers: [{{url: '/{{v0}}', variables: {{{variables}}}}}]\npaths: {{/a: {{get: {{}}}}}}"
    );
    assert_eq!(endpoints_of("api.yaml", &doubling)["items"][0]["path"], "/a");
}

#[test]
fn types_that_never_end_are_described_in_part() {
    let operation =
        |name: &str| format!("  /{name}: {{get: {{responses: {{200: {{schema: {{$ref: '{name}.yaml'}}}}}}}}}}\n");
    let project = Project::with(&[
        ("api.yaml", &format!("{SPEC}paths:\n{}", ["wide", "union", "ring"].map(operation).concat())),
        ("wide.yaml", &format!("properties: {{{}}}", each(25_000, |at| format!("p{at}: 1,")))),
        ("union.yaml", &format!("oneOf: [{}]", "{$ref: '#'},".repeat(500))),
        ("ring.yaml", "allOf: [{$ref: other.yaml}]\nproperties: {a: {type: string}}"),
        ("other.yaml", "allOf: [{$ref: ring.yaml}]\nproperties: {b: {$ref: ring.yaml}}"),
    ]);
    let mut doc = capped("doc-server", &project, &[]);
    let mut describe = |route: &str| doc.text("describe_endpoint", json!({"method": "GET", "route": route}));
    assert_has(&describe("/wide"), &["p0: any", "no further than 20000 schemas"]);
    assert_has(&describe("/union"), &["no further than 20000 schemas"]);
    assert_has(&describe("/ring"), &["\n b: ring\n a: string"]);
}

#[test]
fn thousands_of_endpoints_in_specs_comments_and_headings_are_joined() {
    const COUNT: usize = 3000;
    let project = Project::with(&[
        ("api.yaml", &format!("{SPEC}paths:\n{}", each(COUNT, |at| format!("  /a{at}/{{id}}: {{get: {{}}}}\n")))),
        ("api.js", &each(COUNT, |at| format!("/**\n * @swagger\n * /a{at}/:id:\n *   get: {{}}\n */\n"))),
        ("api.md", &each(COUNT, |at| format!("## GET /a{at}/42\n"))),
    ]);
    let all =
        capped("doc-server", &project, &[]).json("get_api_endpoints", json!({"source": "docs", "route": "/a2999/"}));
    assert_eq!(all["total"], 1);
    assert_eq!(field(all["items"][0]["sources"].as_array().unwrap(), "line"), ["3003", "14999", "3000"]);
}

#[test]
fn markdown_that_is_deep_or_one_line_is_read() {
    let cases = [
        (format!("{} GET /a", ">".repeat(50_000)), 1),
        (format!("{}GET /a", "- ".repeat(20_000)), 1),
        (format!("{}GET /a", "GET,".repeat(20_000)), 1),
        (format!("```\n{}\n```", "GET /a ".repeat(2000)), 1),
        (format!("|Path|Method\n|-|-\n|/{}|GET\n{}", "a".repeat(100_000), "||GET\n".repeat(500)), 0),
    ];
    for (text, total) in cases {
        assert_eq!(endpoints_of("api.md", &text)["total"], total, "{}", &text[..20]);
    }
}
