//! Seeded damage to real statements, which no reader may panic on.

use fastrand::Rng;
use throughline_core::Cancel;
use throughline_sql::{Dialect, ddl, usage};

const STATEMENTS: &str = "create table s.a ( id serial primary key , b int references a ( id ) on delete set null , c text default 'x' check ( c <> '' ) , unique ( b , c ) ) partition by list ( b ) ;
create table p partition of s.a for values in ( 1 ) ;
create table q ( like p including all ) inherits ( p ) ;
create table a ( id int auto_increment , k enum ( 'a' , '订' ) comment 'x' , key i ( k ( 4 ) desc ) ) partition by range ( id ) ( partition p0 values less than ( 5 ) ) ;
alter table a add column d int first , change k m text after d , drop index i , rename to q ;
alter table s.a attach partition q default , detach partition p , rename column c to \"d d\" ;
alter table p inherit q , alter b type text , drop column b cascade , set schema s ;
create unique index i on a using gin ( lower ( k ) , id ) where id > 0 ;
alter index i rename to j ;
create view v ( x ) as with w as ( select * from a ) select w . * , 1 :: int from w join p using ( id ) ;
create trigger g after insert on a begin update a set id = ? ; end ;
create type e as enum ( 'a' ) ; alter type e add value 'b' before 'a' ; alter type e rename to f ;
create virtual table f using fts5 ( b , content = a ) ;
do $$ begin alter table a add z int ; end $$ ;
comment on column a . id is E'x' ; alter schema s rename to public ; rename table a to p , p to a ;
drop table a , p cascade ; drop schema s ; drop index i on a ; use s ; /*!50001 drop view v */ ;
insert into a ( id , k ) select %(x)s , :y from q union select 1 , 2 on conflict do update set k = excluded . k ;";

const STRAYS: [&str; 14] = ["(", ")", ",", ";", "'", "\"", "`", "[", ".", "--", "/*", "$$", "\ndelimiter 订\n", "\\"];

fn damaged_script(random: &mut Rng) -> String {
    let (statements, all): (Vec<_>, Vec<_>) = (STATEMENTS.lines().collect(), STATEMENTS.split(' ').collect());
    let mut script = statements[..4].join("\n");
    for _ in 0..6 {
        let mut words: Vec<_> = random.choice(&statements).unwrap().split(' ').collect();
        for _ in 0..random.usize(..3).min(words.len() - 1) {
            let at = random.usize(..words.len());
            match random.u8(..4) {
                0 => words[at] = "",
                1 => words[at] = random.choice(STRAYS).unwrap(),
                2 => words.insert(at, random.choice(&all).unwrap()),
                _ => words.truncate(at + 1),
            }
        }
        script += &format!("\n{}", words.join(" "));
    }
    script
}

#[test]
fn damaged_statements_cost_no_earlier_table_and_name_only_real_places() {
    for seed in 0..1200 {
        let random = &mut Rng::with_seed(seed);
        let script = format!("create table kept (id int);\n{}", damaged_script(random));
        let dialect = random.choice([Dialect::Sqlite, Dialect::Postgres, Dialect::Mysql]).unwrap();
        let schema = ddl::from_statements([script.clone()], dialect, &Cancel::default()).unwrap();
        let drops_a_schema = script.contains("schema");
        assert!(drops_a_schema || schema.tables.iter().any(|table| table.name == "kept"), "{script}");

        let uses = usage::read(&script, &|_| None).uses;
        assert!(uses.iter().filter_map(|it| it.at).all(|at| script.is_char_boundary(at)), "{script}");
        if seed % 10 == 0 {
            assert!(
                ddl::lines_naming("a.sql", &script, "a", Some("id")).iter().all(|line| *line <= script.lines().count())
            );
        }
    }
}

#[test]
fn a_statement_that_multiplies_its_columns_still_gives_its_table() {
    let numbered = |count: usize, piece: fn(usize) -> String| (0..count).map(piece).collect::<String>();
    let statements = [
        format!("select {}* from t{}", "*, *, *, * from (select ".repeat(30), ") x".repeat(30)),
        format!(
            "with a0 as (select * from t){} select * from a40",
            numbered(40, |at| format!(", a{} as (select * from a{at}, a{at})", at + 1))
        ),
        format!(
            "select a{} from t{}",
            numbered(3000, |at| format!(", c{at}")),
            numbered(3000, |at| format!(", u{at}"))
        ),
    ];
    for sql in statements {
        let usage = usage::read(&sql, &|_| None);
        assert!(usage.uses.iter().any(|it| it.table.name == "t" && it.column.is_none()));
        assert_eq!(usage.unknown_at, [0]);
    }
    for unclosed in ["%(", "[", "("] {
        let usage = usage::read(&format!("select a from t where {}", unclosed.repeat(50_000)), &|_| None);
        assert!(usage.uses.iter().any(|it| it.column.as_deref() == Some("a")), "{unclosed}");
    }
}
