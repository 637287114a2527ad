//! The tests that are code, since no pattern can count lines or tell a secret. None of them parses.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use throughline_syntax::{Block, DefId, Definition, ExprKind, Family, Flags, Stmt, Unit};

use super::{Match, Source, secrets};
use crate::lexer::{self, Lines};

const MOST_LINES: u32 = 50;
const MOST_COMPLEXITY: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Check {
    Secrets,
    Todos,
    Length,
    Complexity,
    ReturnAnnotation,
    Syntax,
}

impl Check {
    pub fn run(self, source: &Source) -> Vec<Match> {
        match (self, source.unit) {
            (Self::Secrets, _) => secrets::find(source),
            (_, None) => Vec::new(),
            (Self::Todos, _) => todos(source),
            (Self::Length, Some(unit)) => long_functions(unit),
            (Self::Complexity, Some(unit)) => complex_functions(unit),
            (Self::ReturnAnnotation, Some(unit)) => unannotated_functions(unit),
            // Later errors are mostly echoes of the first.
            (Self::Syntax, Some(unit)) => {
                let error =
                    |line: &u32| Match::new(*line as usize, format!("This is not valid {}.", unit.language.name));
                unit.error_lines.first().map(error).into_iter().collect()
            }
        }
    }
}

fn todos(source: &Source) -> Vec<Match> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:TODO|FIXME|HACK)\b|(?:[/#*@]|--) ?(?:todo|fixme)\b").expect("a fixed pattern")
    });
    let text = source.document.raw();
    if !MARK.is_match(text) {
        return Vec::new();
    }
    let (lines, tokens) = (Lines::new(text), lexer::tokens(source.path, text));
    let marks = lexer::comments(&tokens).flat_map(|comment| {
        MARK.find_iter(&text[comment.clone()]).map(move |mark| (comment.start + mark.start(), mark.as_str()))
    });
    let todo = |(at, mark): (usize, &str)| {
        let word = mark.trim_start_matches(|c: char| !c.is_alphabetic()).to_uppercase();
        Match::new(lines.number_at(at), format!("A {word} comment marks unfinished work."))
    };
    marks.map(todo).collect()
}

fn functions(unit: &Unit) -> impl Iterator<Item = (DefId, &Definition)> {
    unit.definitions().filter(|(_, it)| it.kind.is_callable() && !it.is(Flags::IMPLIED) && it.shape().body.is_some())
}

fn about(unit: &Unit, function: DefId, fault: &str) -> Match {
    let name = unit[function].name;
    let subject = if name.is_empty() { "An anonymous function".into() } else { format!("`{name}`") };
    Match::new(unit[function].line as usize, format!("{subject} {fault}."))
}

fn long_functions(unit: &Unit) -> Vec<Match> {
    let length = |function: &Definition| (function.end_line + 1).saturating_sub(function.line);
    let mut nested = vec![0; unit.definitions().count()];
    for (_, function) in functions(unit) {
        if let Some(outer) = unit.function_around(function.parent) {
            nested[outer.index()] += length(function);
        }
    }
    let too_long = |(def, function): (DefId, &Definition)| {
        // An anonymous function often only wraps a module or a suite of tests.
        let lines = length(function).saturating_sub(if function.name.is_empty() { nested[def.index()] } else { 0 });
        (lines > MOST_LINES).then(|| about(unit, def, &format!("has {lines} lines, over the limit of {MOST_LINES}")))
    };
    functions(unit).filter_map(too_long).collect()
}

/// McCabe's measure: one, and one more for each place where control can go two ways.
fn complex_functions(unit: &Unit) -> Vec<Match> {
    let mut in_expressions = vec![0; unit.definitions().count()];
    for (_, expr) in unit.exprs() {
        let forks = match expr.kind {
            ExprKind::Conditional { .. } => 1,
            ExprKind::Binary { operator, .. } if operator == "&&" || operator == "||" => 1,
            ExprKind::Comprehension { clauses, .. } => unit[clauses].len(),
            _ => continue,
        };
        if let Some(function) = unit.function_around(expr.owner) {
            in_expressions[function.index()] += forks;
        }
    }
    let too_complex = |(def, function): (DefId, &Definition)| {
        let complexity = 1 + in_expressions[def.index()] + forks_in(unit, function.shape().body?);
        let fault = || format!("has a complexity of {complexity}, over the limit of {MOST_COMPLEXITY}");
        (complexity > MOST_COMPLEXITY).then(|| about(unit, def, &fault()))
    };
    functions(unit).filter_map(too_complex).collect()
}

fn forks_in(unit: &Unit, body: Block) -> usize {
    let (mut forks, mut pending) = (0, vec![body]);
    while let Some(block) = pending.pop() {
        for statement in &unit[block] {
            let (is_fork, inner): (_, &[Block]) = match *statement {
                Stmt::If { then, otherwise, .. } => (true, &[then, otherwise]),
                Stmt::Loop { body, .. } | Stmt::Catch { body, .. } => (true, &[body]),
                Stmt::Case { labels, body, .. } => (!labels.is_empty(), &[body]),
                Stmt::Switch { cases, .. } => (false, &[cases]),
                Stmt::Try { body, catches, finally } => (false, &[body, catches, finally]),
                _ => continue,
            };
            forks += usize::from(is_fork);
            pending.extend(inner);
        }
    }
    forks
}

/// Python's public functions. Other languages demand a return type or infer it.
fn unannotated_functions(unit: &Unit) -> Vec<Match> {
    let is_public = |it: &Definition| !it.name.is_empty() && !it.name.starts_with('_') && !it.is(Flags::LOCAL);
    let bare =
        functions(unit).filter(|(_, it)| unit.language.family == Family::Python && is_public(it) && it.ty.is_none());
    bare.map(|(def, _)| about(unit, def, "has no return annotation")).collect()
}
