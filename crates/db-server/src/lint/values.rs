//! Columns whose type or default is wrong for what their name says that they hold.

use throughline_core::secrets::name_words;
use throughline_core::text::among;
use throughline_sql::{Column, Dialect};

use super::fixes::Change;
use super::keys::base_type;
use super::{Finding, Severity, Subject};

const MONEY: &str = "price prices amount amt cost costs fee fees balance salary wage money revenue subtotal total tax discount \
    payment refund budget deposit freight income profit debit commission jine";
const CHINESE_MONEY: [&str; 7] = ["金额", "价格", "单价", "余额", "费用", "运费", "总价"];
/// Words that make a sum something other than money, or a ratio of it.
const NOT_MONEY: &str = "rate ratio percent percentage pct factor score weight time duration seconds ms hours distance count \
    quantity qty index size area volume length points rating";

/// bcrypt's. Argon2's and PBKDF2's usual forms take about 100.
const SHORTEST_HASH: usize = 60;

pub(super) fn float_money(subject: &Subject) -> Vec<Finding> {
    let is_float =
        |column: &&Column| among(base_type(column).split(['(', ' ']).next().unwrap_or_default(), "float double real");
    let is_money = |column: &&Column| {
        let words = name_words(&column.name);
        let has = |list: &str| words.iter().any(|word| among(word, list));
        // A total of something else, as in `total_calories`, names that thing last.
        let is_other_total =
            words.len() > 1 && words[0] == "total" && !words[1..].iter().any(|word| among(word, MONEY));
        let prose = format!("{} {}", column.name, column.comment.as_deref().unwrap_or_default());
        !has(NOT_MONEY)
            && (has(MONEY) && !is_other_total
                || CHINESE_MONEY.iter().any(|word| prose.contains(word)) && !prose.contains('率'))
    };
    let finding = |column: &Column| {
        let (change, advice) = match subject.schema.dialect {
            Dialect::Sqlite => (
                Change { conversion: "round({} * 100)", ..Change::to_type("INTEGER") },
                ". SQLite has no exact decimal, so the fix stores hundredths",
            ),
            Dialect::Postgres => (Change::to_type("numeric(19,4)"), ""),
            Dialect::Mysql => (Change::to_type("decimal(19,4)"), ""),
        };
        let message =
            format!("money in {} is rounded in binary, so sums and comparisons drift{advice}", column.data_type);
        subject.finding(
            "float_money",
            Severity::Medium,
            Some(&column.name),
            message,
            subject.change_column(column, &change),
        )
    };
    subject.own_columns().filter(is_float).filter(is_money).map(finding).collect()
}

pub(super) fn short_password(subject: &Subject) -> Vec<Finding> {
    let is_password = |column: &&Column| {
        let words = name_words(&column.name);
        let says_so = words.iter().any(|word| {
            ["password", "passwd", "pwd"].iter().any(|stem| word.ends_with(stem)) || among(word, "pass mima")
        });
        column.secret
            && (says_so || column.name.ends_with("密码"))
            && !words.iter().any(|word| among(word, "salt token code key"))
    };
    let finding = |column: &Column| {
        let (kind, size) = base_type(column).split_once('(')?;
        let length: usize =
            size.split(')').next()?.trim().parse().ok().filter(|_| kind.to_lowercase().contains("char"))?;
        let (severity, unenforced) = match subject.schema.dialect {
            Dialect::Sqlite => (Severity::Medium, " (SQLite does not enforce the length, but another engine would)"),
            _ => (Severity::High, ""),
        };
        let message = format!(
            "{length} characters cannot hold a bcrypt hash ({SHORTEST_HASH}) or an Argon2 one (about 100){unenforced}, so it likely holds MD5, SHA-1 or plain text"
        );
        let fix = || subject.change_column(column, &Change::to_type("varchar(255)"));
        (length < SHORTEST_HASH)
            .then(|| subject.finding("short_password_column", severity, Some(&column.name), message, fix()))
    };
    subject.own_columns().filter(is_password).filter_map(finding).collect()
}

pub(super) fn secret_default(subject: &Subject) -> Vec<Finding> {
    let finding = |column: &Column| {
        let message = "its default is a secret, which every new row shares and anyone who reads the schema knows. Change it in the rows that have it too";
        let fix = subject.change_column(column, &Change { keeps_default: false, ..Change::to_type(&column.data_type) });
        subject.finding("secret_default", Severity::High, Some(&column.name), message.into(), fix)
    };
    subject.own_columns().filter(|column| column.has_secret_default).map(finding).collect()
}
