//! Deciding which table each name in a statement belongs to.

use std::collections::HashSet;

use throughline_core::Allowance;

use super::clauses::{Clauses, Insert, What, dotted, items, statements};
use super::nodes::{Node, is_statement};
use super::words::{RESERVED, SOFT};
use super::{Columns, HOLE, Mode, Named, Output, Usage, Use};
use crate::tokens::{Kind, Token};

pub(super) struct Reader<'c, 'w> {
    pub columns: Columns<'c>,
    pub usage: Usage,
    /// Once it is spent, tables are still found, but no columns.
    pub work: &'w Allowance,
}

/// What a query gives to the one around it.
#[derive(Clone, Default)]
pub(super) struct Rows {
    pub outputs: Vec<Output>,
    pub starred: Vec<Named>,
    /// Of all its results, computed ones too.
    labels: Vec<String>,
}

pub(super) struct Scope<'s> {
    work: &'s Allowance,
    outer: Option<&'s Scope<'s>>,
    sources: Vec<Source>,
    /// Those that `WITH` names.
    queries: Vec<(String, Rows)>,
}

struct Source {
    name: String,
    /// None for a subquery.
    table: Option<Named>,
    rows: Rows,
    is_target: bool,
}

/// A column that a name may mean.
struct Meaning {
    source: usize,
    table: Named,
    column: String,
    is_sure: bool,
}

fn same(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

impl Reader<'_, '_> {
    /// The result is that of all the parts of a union.
    pub fn statements(&mut self, nodes: &[Node], outer: &Scope) -> Rows {
        let (mut scope, mut rows) = (outer.inner(), Rows::default());
        for statement in statements(nodes) {
            let own = match statement {
                [Node::Group(inner), ..] => self.statements(inner, &scope),
                [with, queries @ ..] if with.is("with") => {
                    items(queries).for_each(|query| self.name_query(query, &mut scope));
                    continue;
                }
                _ => self.statement(&Clauses::of(statement), &scope),
            };
            rows.append(own);
        }
        rows
    }

    fn name_query(&mut self, item: &[Node], scope: &mut Scope) {
        let name = item.iter().filter(|it| !it.is("recursive")).find_map(Node::name);
        let (Some(name), Some(query)) = (name, item.iter().filter_map(Node::group).find(|it| is_statement(it))) else {
            return;
        };
        // It may name itself.
        scope.queries.push((name.unquoted(), Rows::default()));
        let rows = self.statements(query, scope);
        scope.queries.last_mut().into_iter().zip([rows]).for_each(|(named, rows)| named.1 = rows);
    }

    fn statement(&mut self, clauses: &Clauses, outer: &Scope) -> Rows {
        self.usage.unknown_at.extend(clauses.procedure_at);
        let mut scope = outer.inner();
        for source in &clauses.sources {
            let (name, table, rows) = match &source.what {
                What::Table(table, _) if let Some(rows) = outer.query(table) => {
                    (&*table.name, None, rows.copy(self.work))
                }
                What::Table(table, at) if table.name.contains(HOLE) => {
                    self.usage.unknown_at.push(*at);
                    (&*table.name, None, Rows::default())
                }
                What::Table(table, _) => (&*table.name, Some(table.clone()), self.rows_of(table)),
                What::Query(query) => ("", None, self.statements(query, &scope)),
                What::Opaque => ("", None, Rows::default()),
            };
            let name = source.alias.clone().unwrap_or_else(|| name.into());
            let is_target = source.is_target || clauses.deleted.iter().any(|it| same(&it.unquoted(), &name));
            scope.sources.push(Source { name, table, rows, is_target });
        }
        let assigned: HashSet<_> = clauses.assignments.iter().flat_map(|item| self.assignment(item, &scope)).collect();
        for (at, (source, written)) in scope.sources.iter().zip(&clauses.sources).enumerate() {
            if let (Some(table), What::Table(_, named_at)) = (&source.table, &written.what) {
                let is_written = if assigned.is_empty() { source.is_target } else { assigned.contains(&at) };
                self.record(table, None, if is_written { Mode::Write } else { Mode::Read }, Some(*named_at));
                clauses.defined.iter().for_each(|(columns, are_all)| self.define(table, *named_at, columns, *are_all));
            }
        }
        clauses.insert.iter().for_each(|insert| self.insert(insert, &scope, outer));
        let mut rows = Rows::default();
        clauses.results.iter().for_each(|item| self.result(item, &scope, &mut rows));
        clauses.expressions.iter().for_each(|nodes| self.expression(nodes, &scope, None));
        let own_names = rows.outputs.iter().filter(|it| same(&it.column, &it.label));
        let own_names: HashSet<_> = own_names.map(|it| &it.label).collect();
        let aliases = rows.labels.iter().filter(|label| !own_names.contains(label));
        let aliases: HashSet<_> = aliases.map(|label| label.to_ascii_lowercase()).collect();
        clauses.late_expressions.iter().for_each(|nodes| self.expression(nodes, &scope, Some(&aliases)));
        rows
    }

    fn rows_of(&self, table: &Named) -> Rows {
        if self.work.is_spent() {
            return Rows::default();
        }
        let Some(columns) = (self.columns)(table) else {
            return Rows { starred: vec![table.clone()], ..Rows::default() };
        };
        let output = |column: &&str| Output { label: (*column).into(), table: table.clone(), column: (*column).into() };
        let rows = Rows { outputs: columns.iter().map(output).collect(), ..Rows::default() };
        self.work.spend(rows.size());
        rows
    }

    fn record(&mut self, table: &Named, column: Option<&str>, mode: Mode, at: Option<usize>) {
        let (table, column) = (table.clone(), column.map(str::to_owned));
        self.usage.uses.push(Use { table, column, mode, at, is_sure: true, value_at: None });
    }

    fn define(&mut self, table: &Named, at: usize, columns: &[&Token], is_sure: bool) {
        let named = [(None, at)].into_iter().chain(columns.iter().map(|it| (Some(it.unquoted()), it.start)));
        let definition = |(column, at)| Use {
            table: table.clone(),
            column,
            mode: Mode::Write,
            at: Some(at),
            is_sure,
            value_at: None,
        };
        self.usage.definitions.extend(named.map(definition));
    }

    fn record_meanings(&mut self, meanings: &[Meaning], mode: Mode, name: &Token, value_at: Option<usize>) {
        self.work.spend(meanings.iter().map(|it| size_of::<Use>() + it.table.name.len() + it.column.len()).sum());
        let uses = meanings.iter().filter(|it| same(&it.column, &name.unquoted())).map(|it| {
            let (table, column) = (it.table.clone(), Some(it.column.clone()));
            Use { table, column, mode, at: Some(name.start), is_sure: it.is_sure, value_at }
        });
        self.usage.uses.extend(uses);
    }

    /// The places among the sources of those that it writes.
    fn assignment(&mut self, item: &[Node], scope: &Scope) -> Vec<usize> {
        let (path, rest) = dotted(item);
        self.expression(rest, scope, None);
        let (Some(name), true) = (path.last(), rest.first().is_some_and(|it| it.is("="))) else { return Vec::new() };
        let mut meanings = scope.meanings(&path);
        if path.len() == 1 && meanings.first().is_none_or(|it| !it.is_sure || it.source == 0) {
            meanings = scope.in_target(name);
        }
        self.record_meanings(&meanings, Mode::Write, name, placeholder(rest));
        meanings.iter().map(|it| it.source).collect()
    }

    fn insert(&mut self, insert: &Insert, scope: &Scope, outer: &Scope) {
        insert.query.iter().for_each(|query| _ = self.statements(query, outer));
        let Some(columns) = insert.columns else {
            let all = scope.sources.iter().take(1).flat_map(|target| &target.rows.outputs);
            return all.for_each(|it| self.record(&it.table, Some(&it.column), Mode::Write, None));
        };
        let (columns, values) =
            (Vec::from_iter(items(columns)), Vec::from_iter(items(insert.first_row.unwrap_or(&[]))));
        for (at, column) in columns.iter().enumerate() {
            let value = values.get(at).filter(|_| values.len() == columns.len()).and_then(|it| placeholder(it));
            for name in dotted(column).0.last().into_iter() {
                self.record_meanings(&scope.in_target(name), Mode::Write, name, value);
            }
        }
    }

    fn result(&mut self, item: &[Node], scope: &Scope, rows: &mut Rows) {
        let (value, label) = match item {
            [value @ .., word, Node::Token(label)] if word.is("as") => (value, Some(label)),
            [.., before, last] if last.name().is_some() && !last.is(RESERVED) && ends_a_value(before) => {
                (&item[..item.len() - 1], last.name())
            }
            _ => (item, None),
        };
        match dotted(value) {
            (path, []) if path.last().is_some_and(|it| it.is("*")) => {
                let is_meant = |it: &&Source| path.len() == 1 || same(&it.name, &path[path.len() - 2].unquoted());
                for source in scope.searched_sources().iter().filter(is_meant) {
                    let all = source.rows.copy(self.work);
                    all.outputs.iter().for_each(|it| self.record(&it.table, Some(&it.column), Mode::Read, None));
                    rows.append(all);
                }
            }
            (path, []) if let Some(&name) = path.last() => {
                let (meanings, label) = (scope.meanings(&path), label.unwrap_or(name).unquoted());
                self.record_meanings(&meanings, Mode::Read, name, None);
                let sure = meanings.into_iter().filter(|it| it.is_sure);
                rows.outputs.extend(sure.map(|it| Output { label: label.clone(), table: it.table, column: it.column }));
                rows.labels.push(label);
            }
            _ => {
                self.expression(value, scope, None);
                rows.labels.extend(label.map(Token::unquoted));
            }
        }
    }

    /// `aliases` are names, in lower case, that mean no column here.
    fn expression(&mut self, mut nodes: &[Node], scope: &Scope, aliases: Option<&HashSet<String>>) {
        // Whether the last name was the `a` of `a = b`.
        let mut follows_name = false;
        while let [node, after @ ..] = nodes {
            nodes = match node {
                Node::Group(query) if is_statement(query) => {
                    self.statements(query, scope);
                    after
                }
                Node::Group(inner) => {
                    self.expression(inner, scope, aliases);
                    after
                }
                _ if node.is("as collate") => after.get(1..).unwrap_or_default(),
                _ if node.name().is_none() || node.is(RESERVED) => after,
                _ => {
                    let (path, rest) = dotted(nodes);
                    let is_alias = path.len() == 1
                        && aliases.is_some_and(|it| it.contains(&path[0].unquoted().to_ascii_lowercase()));
                    let is_called = rest.first().is_some_and(|it| it.group().is_some());
                    if let (Some(name), false) = (path.last(), is_alias || is_called) {
                        let compared = rest.iter().take_while(|it| it.is("= < > ! not like ilike in")).count();
                        let value_at =
                            (compared > 0).then(|| placeholder(&rest[compared..rest.len().min(compared + 2)]));
                        let is_first = matches!(rest, [sign, other, after @ ..]
                            if sign.is("=") && other.name().is_some() && !other.is(RESERVED) && !other.is(SOFT) && !after.first().is_some_and(|it| it.is(".") || it.group().is_some()));
                        let is_paired =
                            std::mem::replace(&mut follows_name, is_first && path.len() == 1) || follows_name;
                        let meanings =
                            if is_paired && path.len() == 1 { scope.correlated(&path) } else { scope.meanings(&path) };
                        self.record_meanings(&meanings, Mode::Read, name, value_at.flatten());
                    }
                    rest
                }
            };
        }
    }
}

fn ends_a_value(node: &Node) -> bool {
    match node {
        Node::Token(token) => token.kind != Kind::Sign && (!node.is(RESERVED) || node.is("end null true false")),
        _ => true,
    }
}

fn placeholder(nodes: &[Node]) -> Option<usize> {
    nodes.iter().find_map(|node| match node {
        Node::Parameter(at) => Some(*at),
        Node::Group(inner) if !is_statement(inner) => placeholder(inner),
        _ => None,
    })
}

impl<'s> Scope<'s> {
    pub fn outermost(work: &'s Allowance) -> Self {
        Self { work, outer: None, sources: Vec::new(), queries: Vec::new() }
    }

    fn inner(&'s self) -> Self {
        Self { outer: Some(self), ..Self::outermost(self.work) }
    }

    /// The sources, or none where looking through their columns once more is too much work.
    fn searched_sources(&self) -> &[Source] {
        let width =
            |source: &Source| 1 + source.rows.outputs.len() + source.rows.starred.len() + source.rows.labels.len();
        if !self.work.is_spent() && self.work.spend(self.sources.iter().map(width).sum()) { &self.sources } else { &[] }
    }

    fn query(&self, table: &Named) -> Option<&Rows> {
        let own = self.queries.iter().rfind(|(name, _)| table.schema.is_none() && same(name, &table.name));
        own.map(|(_, rows)| rows).or_else(|| self.outer?.query(table))
    }

    /// A column that is written is its table's, even where the DDL lacks it.
    fn in_target(&self, name: &Token) -> Vec<Meaning> {
        let targets =
            self.searched_sources().iter().enumerate().filter(|(_, it)| it.is_target && !name.text.contains(HOLE));
        targets.take(1).flat_map(|(at, target)| target.qualified(at, &name.unquoted())).collect()
    }

    /// In a subquery's `a = b`, either may be the outer query's, and only DDL tells which.
    fn correlated(&self, path: &[&Token]) -> Vec<Meaning> {
        let mut meanings = self.meanings(path);
        let outside = self.outer.map(|outer| outer.meanings(path)).unwrap_or_default();
        if !outside.is_empty() && self.sources.iter().any(|it| !it.rows.starred.is_empty()) {
            meanings.extend(outside);
            meanings.iter_mut().for_each(|it| it.is_sure = false);
        }
        meanings
    }

    fn meanings(&self, path: &[&Token]) -> Vec<Meaning> {
        let Some((token, qualifiers)) = path.split_last().filter(|(it, _)| !it.is("*") && !it.text.contains(HOLE))
        else {
            return Vec::new();
        };
        let searched = self.searched_sources();
        let (name, sources) = (token.unquoted(), || searched.iter().enumerate());
        let outside = || self.outer.map(|outer| outer.meanings(path)).unwrap_or_default();
        if let Some(qualifier) = qualifiers.last().map(|it| it.unquoted()) {
            let is_meant = |it: &Source| same(&it.name, &qualifier) || it.is_target && same(&qualifier, "excluded");
            return sources().find(|(_, it)| is_meant(it)).map_or_else(outside, |(at, it)| it.qualified(at, &name));
        }
        let known: Vec<_> = sources().flat_map(|(at, source)| source.known(at, &name)).collect();
        if !known.is_empty() || token.is_among(RESERVED) || sources().any(|(_, it)| it.rows.has_label(&name)) {
            return known;
        }
        let open = sources().flat_map(|(at, source)| source.rows.starred.iter().map(move |table| (at, table)));
        let open: Vec<_> = open.filter(|_| !token.is_among(SOFT)).collect();
        let is_sure = open.iter().all(|(_, table)| *table == open[0].1);
        let meaning = |(source, table): &(usize, &Named)| Meaning {
            source: *source,
            table: (*table).clone(),
            column: name.clone(),
            is_sure,
        };
        if open.is_empty() { outside() } else { open.iter().map(meaning).collect() }
    }
}

impl Rows {
    fn size(&self) -> usize {
        let outputs = self.outputs.iter().map(|it| size_of::<Output>() + it.label.len() + it.table.name.len());
        let names = self.starred.iter().map(|it| &it.name).chain(&self.labels);
        outputs.chain(names.map(|name| size_of::<Named>() + name.len())).sum()
    }

    /// Empty where that is too much work.
    fn copy(&self, work: &Allowance) -> Self {
        if !work.is_spent() && work.spend(self.size()) { self.clone() } else { Self::default() }
    }

    fn append(&mut self, other: Self) {
        self.outputs.extend(other.outputs);
        self.starred.extend(other.starred);
        self.labels.extend(other.labels);
    }

    fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| same(label, name))
    }
}

impl Source {
    fn known(&self, source: usize, name: &str) -> Vec<Meaning> {
        let outputs = self.rows.outputs.iter().filter(|it| same(&it.label, name));
        outputs
            .map(|it| Meaning { source, table: it.table.clone(), column: it.column.clone(), is_sure: true })
            .collect()
    }

    fn qualified(&self, source: usize, name: &str) -> Vec<Meaning> {
        let known = self.known(source, name);
        if !known.is_empty() || self.rows.has_label(name) {
            return known;
        }
        let tables = if self.table.is_some() { self.table.as_slice() } else { &self.rows.starred };
        let is_sure = tables.len() == 1;
        tables.iter().map(|table| Meaning { source, table: table.clone(), column: name.into(), is_sure }).collect()
    }
}
