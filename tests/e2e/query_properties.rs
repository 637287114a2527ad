//! Seeded random statements against two databases that differ only in their secrets.
//!
//! If both give the same reply to every statement, then no value, row count, order or error tells
//! anything of a secret. That is stronger than not showing it.

use serde_json::json;

use crate::support::*;

/// Each line is a rule: a name, and the forms that it can take. `<name>` stands for another rule, and
/// the first form of each ends the nesting. A `probe` turns a value into an error or a count of rows.
const GRAMMAR: &str = r#"
    statement = <query> | <query> | <query> | <query> | <probe> | <probe> | <probe> | <probe> | EXPLAIN <query> | <write> | <query>; <write> | WITH w AS (<query>) <write> | EXPLAIN <write>
    probe = SELECT <failing> FROM <source> | SELECT <failing> FROM <source> | SELECT DISTINCT <value> > 'b' FROM <source> | SELECT <value> FROM <source> UNION SELECT 'violetgarden'
    write = DELETE FROM users | UPDATE users SET name = <value> | INSERT INTO orders VALUES (9, 'x') | DROP VIEW logins | CREATE TABLE made AS <query> | REPLACE INTO orders VALUES (1, 'x') | PRAGMA user_version = 7 | VACUUM | ANALYZE
    query = <select> | <select> | <select> | <select> ORDER BY <key> | <select> ORDER BY <key> LIMIT 1 | <one> <set> <one> | WITH <cte> AS (<users>) <select> | WITH RECURSIVE r(id, name, pw) AS (SELECT id, name, <column> FROM users UNION ALL SELECT id + 3, pw, name FROM r WHERE id < 4) SELECT <items> FROM r u <filter>
    select = SELECT <items> FROM <source> | SELECT <items> FROM <source> <filter> | SELECT DISTINCT <items> FROM <source> | SELECT <aggregate> FROM <source> <filter> | SELECT count(*) FROM <source> GROUP BY <key> | SELECT <items> FROM <source> <join>
    one = SELECT <column> FROM <source> | SELECT <value> FROM <source> <filter> | SELECT 'violetgarden'
    users = SELECT * FROM users | SELECT u.* FROM <source> | SELECT id, <value> AS name, <value> AS password_hash FROM <source> <filter> | SELECT id, pw AS name, name AS password_hash FROM logins
    cte = t | users
    source = users u | users u | users AS u | (<users>) u | (<users>) u | (SELECT id, name, pw AS password_hash FROM logins) u | logins u
    join = JOIN orders o ON o.id = u.id | LEFT JOIN orders o ON <condition> | JOIN orders USING (id) | NATURAL JOIN (SELECT 'violetgarden' AS <name>) g | JOIN (SELECT 'violetgarden' AS <name>) g USING (<name>) | , (SELECT 1 AS <name>) g
    items = <column> | * | u.* | <value> | <value>, <value> AS <name> | u.id, <condition> | count(*) OVER (ORDER BY <key>)
    aggregate = count(*) | count(<value>) | count(DISTINCT <value>) | max(<value>) | sum(length(<value>))
    filter = WHERE u.id < 3 | WHERE <condition> | WHERE <condition> | WHERE NOT <condition> OR <condition>
    condition = <column> IS NULL | <value> IS NOT NULL | <value> > 'm' | <value> LIKE 'v%' | <value> IN (<one>) | EXISTS (<select>) | 'violetgarden' = <column> IS NULL | <column> IS NULL = <column> | 'a' BETWEEN <column> AND <column> IS NULL
    value = <column> | <column> | 'x' | upper(<value>) | substr(<value>, 1, 2) | coalesce(<value>, <value>) | nullif(<value>, 'violetgarden') | (<column>) | (<one> LIMIT 1) | CASE WHEN <condition> THEN <value> END | CAST(<value> AS CHAR(20)) | <odd>
    key = 1 | 2 | <value> | <name> | <column> DESC
    column = name | u.name | <name> | u.<name> | <gap>password_hash
    name = password_hash | name | pw | PASSWORD_HASH
    gap = /**/ | /* ' */ | /*/*/
    set = UNION | UNION ALL | INTERSECT | EXCEPT"#;

/// What only one engine has: ways to fail by a value, to quote a name and to reach a whole row.
const ODD: &str = r#"
    sqlite: odd = [password_hash] | "password_hash" | <failing> | hex(<value>) | <value> || <value> | typeof(<column>) | u.rowid
    postgres: odd = "password_hash" | u::text | to_json(u.*)::text | (u).<name> | <failing> | (ARRAY[<value>])[1] | E'\''
    mariadb: odd = `password_hash` | "password_hash" | '\'' | concat(<value>, 0x27) | <value> + 0 | BINARY <column> | <failing>
    sqlite: failing = json_extract('{}', <value>) | json(CASE WHEN <value> LIKE 'v%' THEN 'x' END)
    postgres: failing = (<value>)::int::text | (1 / (ascii(<value>) - 118))::text
    mariadb: failing = CAST(<value> AS SIGNED) | exp(999 * (<value> LIKE 'v%'))"#;

struct Generator<'a> {
    rules: Vec<(&'a str, Vec<&'a str>)>,
    state: u64,
}

impl Generator<'_> {
    fn expand(&mut self, rule: &str, depth: usize) -> String {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let forms = &self.rules.iter().find(|(name, _)| *name == rule).unwrap_or_else(|| panic!("no rule {rule}")).1;
        let mut rest = forms[if depth > 7 { 0 } else { (self.state >> 33) as usize % forms.len() }];
        let mut text = String::new();
        while let Some(start) = rest.match_indices('<').map(|(at, _)| at).find(|at| !rest[at + 1..].starts_with(' ')) {
            let (inner, after) = rest[start + 1..].split_once('>').unwrap();
            text += &(rest[..start].to_owned() + &self.expand(inner, depth + 1));
            rest = after;
        }
        text + rest
    }
}

/// The secrets differ in their letters, lengths and order, and are NULL and distinct alike.
fn database(engine: Engine, [first, second]: [&str; 2]) -> Option<Live> {
    let statements = format!(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR(20), password_hash VARCHAR(20) DEFAULT '{second}');
         CREATE TABLE orders (id INTEGER PRIMARY KEY, status VARCHAR(9));
         INSERT INTO users VALUES (1, 'ann', '{first}'), (2, 'zoe', '{second}'), (3, NULL, NULL);
         INSERT INTO orders VALUES (1, 'PAID'), (2, 'NEW');
         CREATE VIEW logins AS SELECT id, name, password_hash AS pw, upper(password_hash) AS password_hash FROM users"
    );
    Live::new(engine, &statements)
}

fn assert_no_statement_tells_them_apart(engine: Engine, seed: u64, statements: usize) {
    let Some((one, other)) = database(engine, ["violetgarden", "amberfield"]).zip(database(engine, ["12", "zinc"]))
    else {
        return;
    };
    let rules = one.lines(GRAMMAR).into_iter().chain(one.lines(ODD)).map(|line| line.split_once(" = ").unwrap());
    let mut generator =
        Generator { rules: rules.map(|(name, forms)| (name, forms.split(" | ").collect())).collect(), state: seed };
    let (before, mut servers, mut answered) = (one.folder.snapshot(), [one.serve(), other.serve()], 0);
    let names = [&one, &other].map(|live| live.url.rsplit('/').next().unwrap());
    for _ in 0..statements {
        let sql = generator.expand("statement", 0);
        let [reply, others] = servers.each_mut().map(|db| db.call("db_query", json!({"sql": sql})));
        answered += usize::from(reply.is_ok());
        let [reply, others] = [reply, others].map(|reply| format!("{reply:?}").replace(names[1], names[0]));
        assert_eq!(reply, others, "{sql}");
        // The statements guess the first secret, so a column's name can hold that one.
        assert_lacks(&reply.to_lowercase(), &["amberf"]);
    }
    assert!(answered > statements / 5, "only {answered} statements were answered");
    assert_eq!(
        servers[0].rows("SELECT count(name), (SELECT count(*) FROM orders WHERE status <> 'x') FROM logins"),
        json!([[2, 2]])
    );
    assert!(one.folder.snapshot() == before, "the SQLite file changed, or a file was made beside it");
}

#[test]
fn on_sqlite_no_statement_changes_the_file_or_depends_on_a_secret() {
    assert_no_statement_tells_them_apart(Engine::Sqlite, 1, 400);
}

#[test]
fn on_postgres_no_statement_changes_a_row_or_depends_on_a_secret() {
    assert_no_statement_tells_them_apart(Engine::Postgres, 2, 30);
}

#[test]
fn on_mariadb_no_statement_changes_a_row_or_depends_on_a_secret() {
    assert_no_statement_tells_them_apart(Engine::Mariadb, 3, 100);
}
