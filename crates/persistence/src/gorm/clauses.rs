//! Conditions, orders, joins and select lists. The pieces of SQL among them are read as one statement, so that aliases hold.

use throughline_program::Nature;
use throughline_sql::usage::Usage;
use throughline_syntax::ExprKind;

use super::chain::Chain;
use super::query::Query;
use super::runs::At;
use super::sending::{Sender, Source};
use crate::{Mode, SqlText, Statement};

#[derive(Default)]
pub(super) struct Clauses {
    pub selected: Vec<SqlText>,
    pub joins: Vec<SqlText>,
    pub conditions: Vec<SqlText>,
    orders: Vec<SqlText>,
}

impl Sender<'_> {
    /// All but the select list.
    pub fn clauses(&mut self, source: &Source, chain: &Chain) -> Clauses {
        let mut clauses = Clauses::default();
        for link in chain.links.iter().rev() {
            let Some((first, rest)) = link.arguments.split_first() else { continue };
            match link.name.as_str() {
                "Where" | "Or" | "Not" | "Having" => self.condition(source, &link.arguments, true, &mut clauses),
                "Order" | "Group" if !self.clause_value(source, first, Mode::Read) => {
                    clauses.orders.extend(self.fragments(first, true));
                }
                "Joins" | "InnerJoins" => self.join(source, link, &mut clauses),
                "Clauses" => link.arguments.iter().for_each(|it| _ = self.clause_value(source, it, Mode::Read)),
                "Table" | "Select" => self.values(source, rest, &mut clauses),
                _ => {}
            }
        }
        clauses
    }

    /// A text with its values, a struct, a map, or a group of conditions. With `is_sql`, a string of which nothing is
    /// known is a splice; without, it is a primary key.
    pub fn condition(&mut self, source: &Source, arguments: &[At], is_sql: bool, clauses: &mut Clauses) {
        let Some((first, rest)) = arguments.split_first() else { return };
        self.values(source, rest, clauses);
        if self.clause_value(source, first, Mode::Read) {
            return;
        }
        let is_string = self.flow.is_string(first);
        if !is_string {
            let group = self.flow.chain(first);
            for link in group.named("Where Or Not") {
                self.nested(|it| it.condition(source, &link.arguments, true, clauses));
            }
            let parts = self.flow.contents(first).parts;
            parts.iter().for_each(|part| _ = self.name(source, &part.name, Mode::Read, part.place));
            if !parts.is_empty() || !group.links.is_empty() || !self.flow.structs(first).is_empty() {
                return;
            }
        }
        clauses.conditions.extend(self.fragments(first, is_sql));
    }

    /// What fills a text's `?`s may be a query or an expression.
    pub fn values(&mut self, source: &Source, values: &[At], clauses: &mut Clauses) {
        for value in values {
            let unit = self.flow.unit(value);
            if unit.dotted(unit.head(value.site.expr)).is_some_and(|it| it == "gorm.Expr") {
                self.nested(|it| it.condition(source, &it.flow.arguments(value), true, clauses));
            } else if let Some(query) = Query::nested(self.flow, value) {
                self.nested(|it| it.send(&query));
            }
        }
    }

    pub fn fragments(&self, value: &At, keeps_unknown: bool) -> Vec<SqlText> {
        let keeps_unknown = keeps_unknown && self.flow.is_string(value);
        let (texts, is_cut_short) = self.flow.bounded_texts(value);
        let texts = texts.into_iter().filter(|it| it.place().is_some() || keeps_unknown);
        let texts = texts.map(|it| self.models.naming.filled_after("", &it, &self.mapping.catalog));
        let mut texts = Vec::from_iter(texts.map(|it| self.flow.sql(&it)).filter(|it| !it.text().trim().is_empty()));
        texts.iter_mut().filter(|_| is_cut_short).for_each(|it| it.cut_short(self.flow.place(value)));
        texts
    }

    /// Names the columns in a value of the `clause` package, such as `clause.OnConflict{…}`. False for any other value.
    pub fn clause_value(&mut self, source: &Source, value: &At, mode: Mode) -> bool {
        let flow = self.flow;
        let is_clause = |it: &Nature| matches!(it, Nature::Foreign(name) if name.contains("gorm/clause."));
        if !flow.resolver.natures_in(value.site, &value.run.frame).iter().any(is_clause) {
            return false;
        }
        for literal in flow.search(value, |_| true) {
            let unit = flow.unit(&literal);
            for part in unit.descendants(literal.site.expr) {
                let keywords = std::iter::successors(Some(part), |it| unit[*it].parent);
                let keywords = Vec::from_iter(keywords.filter_map(|it| match unit[it].kind {
                    ExprKind::Keyword { name, .. } => Some(name.as_str()),
                    _ => None,
                }));
                if let Some(text) =
                    unit.string(part).filter(|_| !keywords.iter().any(|it| it.starts_with("Value") || *it == "Vars"))
                {
                    let mode = if keywords.contains(&"DoUpdates") { Mode::Write } else { mode };
                    self.name(source, text, mode, flow.place(&literal.to(part)));
                }
            }
        }
        true
    }

    /// Adds what the clauses touch, apart from the source's own table.
    pub fn add_clauses(&mut self, source: &Source, clauses: &Clauses) -> Usage {
        let mut sql = SqlText::default();
        let mut list = |start: &str, separator: &str, items: &[SqlText]| {
            for (at, item) in items.iter().enumerate() {
                sql.push_implied(if at == 0 { start } else { separator });
                sql.append(item);
            }
        };
        let mut one = SqlText::default();
        one.push_implied("1");
        list("SELECT ", ", ", if clauses.selected.is_empty() { std::slice::from_ref(&one) } else { &clauses.selected });
        list("\nFROM ", "", std::slice::from_ref(&source.text));
        list("\n", "\n", &clauses.joins);
        list("\nWHERE ", "\nAND ", &clauses.conditions);
        list("\nORDER BY ", "\n, ", &clauses.orders);
        let statement = &mut self.outcome.statement;
        let mut read = Statement::new(statement.library, "", statement.place);
        let usage = sql.add_to(&mut read, &self.mapping.catalog);
        self.outcome.has_unknown_table |= !std::mem::take(&mut read.unknown).is_empty() && !read.is_cut_short;
        self.outcome.is_cut_short |= std::mem::take(&mut read.is_cut_short);
        statement.absorb(read, |it| it.column.is_some() || Some(it.table) != source.table);
        usage
    }
}
