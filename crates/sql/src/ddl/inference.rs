//! Telling which engine a script was written for.

use std::sync::LazyLock;

use regex::bytes::RegexSet;
use throughline_core::text::among;

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flavour {
    Known(Dialect),
    /// An engine whose DDL is not read, by name.
    Other(&'static str),
}

const MYSQL: Flavour = Flavour::Known(Dialect::Mysql);
const POSTGRES: Flavour = Flavour::Known(Dialect::Postgres);
const SQLITE: Flavour = Flavour::Known(Dialect::Sqlite);

struct Sign {
    flavour: Flavour,
    /// 3 where no other engine takes it, 1 where it is only a habit.
    weight: usize,
    pattern: &'static str,
}

const SIGNS: &[Sign] = &[
    Sign {
        flavour: MYSQL,
        weight: 3,
        pattern: r"\bengine\s*=\s*\w|\bdefault (charset|character set)\b|/\*!\d{5}|^delimiter ",
    },
    Sign {
        flavour: MYSQL,
        weight: 3,
        pattern: r"\bauto_increment\b|\bon update current_timestamp|\bforeign_key_checks\b",
    },
    Sign {
        flavour: MYSQL,
        weight: 3,
        pattern: r"\bcomment\s*=?\s*'|\b(modify|change) column\b|\bdrop foreign key\b|\bunique key\b",
    },
    Sign { flavour: MYSQL, weight: 2, pattern: r"\bint(\(\d+\))? unsigned\b|\b(long|medium)text\b|\w\s+enum\s*\('" },
    Sign { flavour: MYSQL, weight: 1, pattern: r"\btable (if not exists )?`|\btinyint\b|\bdatetime\b" },
    Sign {
        flavour: POSTGRES,
        weight: 3,
        pattern: r"\bowner to\b|\bpg_catalog\b|\bsearch_path\b|\bcreate extension\b|\bplpgsql\b|^\\c",
    },
    Sign {
        flavour: POSTGRES,
        weight: 3,
        pattern: r"\b(timestamptz|jsonb|bytea|citext|tsvector|bigserial|int[248])\b|\bas enum\b|'::\w",
    },
    Sign {
        flavour: POSTGRES,
        weight: 2,
        pattern: r"\w\s+serial\b|\bwith(out)? time zone\b|\bcharacter varying\b|\bas identity\b",
    },
    Sign { flavour: POSTGRES, weight: 1, pattern: r#"^comment on\b|_pkey\b|\bpublic"?\.|\balter column\b|\buuid\b"# },
    Sign {
        flavour: SQLITE,
        weight: 3,
        pattern: r"\bautoincrement\b|^\s*pragma\s|\bwithout rowid\b|\bsqlite_\w|\bvirtual table\b|\)\s*strict\s*;",
    },
    Sign { flavour: SQLITE, weight: 2, pattern: r"\bcreate table \[|\(\s*'now'|\bcollate nocase\b|\x22 datetime\b" },
    Sign { flavour: SQLITE, weight: 1, pattern: r"\binteger (not null )?primary key\b" },
    Sign { flavour: SQLITE, weight: 1, pattern: r"\bdatetime\b" },
    Sign { flavour: Flavour::Other("Oracle"), weight: 5, pattern: r"\bn?varchar2\b" },
    Sign {
        flavour: Flavour::Other("SQL Server"),
        weight: 5,
        pattern: r"\[?\bdbo\]?\.|^go\s*$|\bidentity\s*\(\d+,\s*\d+\)",
    },
];

/// Folders and files that are named for an engine whose DDL can pass for another's.
const OTHER_ENGINES: [&str; 9] = ["h2", "hsqldb", "derby", "oracle", "sqlserver", "mssql", "db2", "dm", "clickhouse"];

/// The engine that a path names, as `db/mysql/schema.sql` and `schema-h2.sql` do.
pub(super) fn of_path(path: &str) -> Option<Flavour> {
    path.rsplit(|c: char| !c.is_ascii_alphanumeric()).find_map(|word| {
        let other = OTHER_ENGINES.into_iter().find(|name| among(word, name)).map(Flavour::Other);
        Dialect::named(word).map(Flavour::Known).or(other)
    })
}

/// The engine that the scripts' own syntax speaks for most, with the weight of that evidence.
pub(super) fn of_syntax<'a>(scripts: impl IntoIterator<Item = &'a str>) -> Option<(Flavour, usize)> {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(SIGNS.iter().map(|sign| format!("(?im-u){}", sign.pattern))).expect("fixed patterns")
    });
    let mut is_seen = [false; SIGNS.len()];
    // Rows and remarks can hold any words.
    let is_ddl = |line: &&str| line.len() < 2000 && !line.starts_with(|c: char| c.is_ascii_digit());
    let is_remark_or_row = |line: &str| {
        line.starts_with(['(', '-', '#']) || line.get(..7).is_some_and(|word| word.eq_ignore_ascii_case("insert "))
    };
    for line in
        scripts.into_iter().flat_map(str::lines).filter(is_ddl).filter(|line| !is_remark_or_row(line.trim_start()))
    {
        PATTERNS.matches(line.as_bytes()).iter().for_each(|sign| is_seen[sign] = true);
    }
    let weight = |flavour| {
        SIGNS
            .iter()
            .zip(is_seen)
            .filter(|(sign, is_seen)| *is_seen && sign.flavour == flavour)
            .map(|(sign, _)| sign.weight)
            .sum()
    };
    SIGNS
        .iter()
        .rev()
        .map(|sign| (sign.flavour, weight(sign.flavour)))
        .filter(|(_, weight)| *weight > 0)
        .max_by_key(|(_, weight)| *weight)
}
