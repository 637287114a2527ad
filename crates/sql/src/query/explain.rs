//! EXPLAIN, whose plan can quote a view's text, a column's default and on MySQL a row's values.

use anyhow::{Result, ensure};
use sqlparser::ast::{DescribeAlias, Statement, UtilityOption};

use super::checker::Checker;
use crate::Dialect;

/// Whether the statement is an EXPLAIN. One whose plan could show a secret is changed or refused.
pub(super) fn limit_explain(statement: &mut Statement, checker: &Checker) -> Result<bool> {
    let Statement::Explain { describe_alias, analyze, format, options, query_plan, .. } = statement else {
        return Ok(false);
    };
    ensure!(
        !checker.computes_on_secrets,
        "its plan could quote what a view or a generated column computes from a secret column. Run the query itself"
    );
    let options = options.iter().flatten();
    let is_plain = |option: &UtilityOption| {
        let word = option.arg.as_ref().map(ToString::to_string).unwrap_or_default();
        !option.name.value.eq_ignore_ascii_case("settings") && word.chars().all(char::is_alphanumeric)
    };
    ensure!(options.into_iter().all(is_plain), "one of its EXPLAIN options is not passed on. Leave out SETTINGS");
    *describe_alias = DescribeAlias::Explain;
    // SQLite's plain EXPLAIN lists bytecode, which holds the columns' defaults.
    *query_plan |= checker.dialect == Dialect::Sqlite;
    ensure!(
        !(checker.may_quote_rows_in_plan() && (*analyze || format.is_some())),
        "that form of plan can quote a secret column's values. Use a plain EXPLAIN, or leave the column out"
    );
    Ok(true)
}
