//! The FROM clause: what it brings into scope, and what `*` then stands for.

use anyhow::{Result, bail, ensure};
use sqlparser::ast::{
    JoinConstraint, JoinOperator, JsonTableColumn, ObjectName, TableAlias, TableFactor, TableWithJoins,
};

use super::checker::Checker;
use super::scope::{Field, Origin, Relation, Scope, may_be_same};
use super::selects::FOREIGN_SYNTAX;
use super::{TableName, system_tables};
use crate::Dialect;

#[derive(Default)]
pub(super) struct Sources {
    pub relations: Vec<Relation>,
    pub star: Star,
}

/// What `*` stands for.
#[derive(Default)]
pub(super) struct Star {
    /// Places in [`Sources::relations`].
    pub relations: Vec<usize>,
    /// Each column with the table to take it from; none for one that a FULL JOIN merges.
    pub columns: Vec<(Option<String>, Field)>,
    /// True where USING or NATURAL makes it other than its tables' columns in a row.
    pub is_merged: bool,
}

impl Star {
    pub fn of(at: usize, relation: &Relation) -> Self {
        let listed = relation.fields.iter().filter(|field| !field.is_implicit);
        Self {
            relations: vec![at],
            columns: listed.map(|field| (relation.name.clone(), field.clone())).collect(),
            is_merged: false,
        }
    }

    pub fn append(&mut self, other: Self) {
        self.relations.extend(other.relations);
        self.columns.extend(other.columns);
        self.is_merged |= other.is_merged;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    Left,
    Right,
    Both,
}

impl Checker<'_> {
    pub fn sources(&mut self, from: &mut [TableWithJoins], outer: &Scope) -> Result<Sources> {
        let mut sources = Sources::default();
        for joined in from.iter_mut() {
            let star = self.joined(joined, &mut sources.relations, outer)?;
            sources.star.append(star);
        }
        // Only now, since SQLite lets a condition or an argument name a table that comes later.
        from.iter_mut().try_for_each(|joined| self.conditions(joined, &outer.inner(&sources.relations)))?;
        Ok(sources)
    }

    fn joined(&mut self, joined: &mut TableWithJoins, relations: &mut Vec<Relation>, outer: &Scope) -> Result<Star> {
        let mut star = self.factor(&mut joined.relation, relations, outer)?;
        for join in &mut joined.joins {
            let right = self.factor(&mut join.relation, relations, outer)?;
            let (kept, constraint) = parts_of(&mut join.join_operator)?;
            let shared: Vec<_> = match &*constraint {
                JoinConstraint::On(_) | JoinConstraint::None => Vec::new(),
                JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                    names.iter().map(|name| Ok(self.split(name)?.1)).collect::<Result<_>>()?
                }
                JoinConstraint::Natural => self.natural_names(&star, &right, relations)?,
            };
            for name in &shared {
                self.ensure_open(
                    &Scope::default().inner(relations).column(None, name, self.dialect).origin.unwrap_or_default(),
                    "JOIN",
                )?;
            }
            if let JoinConstraint::UsingAlias(_, alias) = constraint {
                let fields = shared.iter().map(|name| Field::new(Some(name.clone()), Origin::Open));
                relations.push(Relation {
                    name: Some(self.name(alias)),
                    fields: fields.collect(),
                    ..Relation::default()
                });
            }
            star = self.merge(star, right, &shared, kept);
        }
        Ok(star)
    }

    /// The names that a NATURAL JOIN compares. Any table so far counts as its left side, as on SQLite.
    fn natural_names(&self, left: &Star, right: &Star, relations: &[Relation]) -> Result<Vec<String>> {
        // The engine could find a shared name among columns that are not known here.
        if relations.iter().any(Relation::may_have_any_name) {
            relations.iter().try_for_each(|relation| self.ensure_open(&relation.origin(), "NATURAL JOIN"))?;
        }
        let is_in_right = |name: &&String| {
            right
                .columns
                .iter()
                .filter_map(|(_, field)| field.name.as_ref())
                .any(|other| may_be_same(name, other, self.dialect))
        };
        let earlier = relations
            .iter()
            .take(right.relations.first().copied().unwrap_or_default())
            .flat_map(|relation| &relation.fields);
        let secret = earlier.filter(|field| !field.is_implicit && !field.origin.is_open());
        let fields = left.columns.iter().map(|(_, field)| field).chain(secret);
        Ok(fields.filter_map(|field| field.name.as_ref()).filter(is_in_right).cloned().collect())
    }

    /// A shared column comes once: first of all, or on SQLite where the left side has it.
    fn merge(&self, mut left: Star, mut right: Star, shared: &[String], kept: Kept) -> Star {
        let mut first = Vec::new();
        for name in shared {
            let place = |star: &Star| {
                star.columns
                    .iter()
                    .position(|(_, field)| field.name.as_deref().is_some_and(|own| self.dialect.is_same(own, name)))
            };
            let Some((own, other)) = place(&left).zip(place(&right)) else { continue };
            let (other_table, _) = right.columns.remove(other);
            match kept {
                Kept::Left => {}
                Kept::Right => left.columns[own].0 = other_table,
                Kept::Both => left.columns[own].0 = None,
            }
            if self.dialect != Dialect::Sqlite {
                first.push(left.columns.remove(own));
            }
        }
        let mut star = Star { relations: Vec::new(), columns: first, is_merged: !shared.is_empty() };
        let is_swapped = self.dialect == Dialect::Mysql && kept == Kept::Right && star.is_merged;
        (if is_swapped { [right, left] } else { [left, right] }).into_iter().for_each(|side| star.append(side));
        star
    }

    fn factor(&mut self, factor: &mut TableFactor, relations: &mut Vec<Relation>, outer: &Scope) -> Result<Star> {
        let of_function = |name: &str| Relation { name: Some(name.to_owned()), has_more: true, ..Relation::default() };
        let (mut relation, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                json_path,
                index_directives,
                partitions,
                ..
            } => {
                ensure!(with_hints.is_empty() && version.is_none() && json_path.is_none(), FOREIGN_SYNTAX);
                let (schema, bare) = self.split(name)?;
                let relation = if args.is_some() && !system_tables::is_pragma(&bare, self.dialect) {
                    self.function_name(name)?;
                    of_function(&bare)
                } else {
                    self.named_relation(TableName { schema, name: bare }, name, alias)?
                };
                if !index_directives.is_empty() || !partitions.is_empty() {
                    ensure!(
                        relation.origin().is_open(),
                        "an index hint or PARTITION could sort or filter {name} by a secret column. Remove it"
                    );
                }
                (relation, alias)
            }
            TableFactor::Function { name, alias, .. } => {
                self.function_name(name)?;
                (of_function(&self.split(name)?.1), alias)
            }
            TableFactor::UNNEST { alias, with_offset: false, .. } => {
                self.function_name(&mut ObjectName::from(vec!["unnest".into()]))?;
                (of_function("unnest"), alias)
            }
            TableFactor::JsonTable { columns, alias, .. } => {
                (Relation { fields: self.json_fields(columns), ..Relation::default() }, alias)
            }
            TableFactor::Derived { lateral, subquery, alias, .. } => {
                let scope = outer.inner(if *lateral { relations } else { &[] });
                let outputs = self.query(subquery, &scope)?.outputs;
                // It needs a name for `*` to be written out.
                alias.get_or_insert_with(|| self.alias(&format!("subquery~{}", relations.len())));
                (outputs, alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let inside = self.joined(table_with_joins, relations, outer)?;
                if alias.is_none() {
                    return Ok(inside);
                }
                let parts = || inside.relations.iter().map(|at| &relations[*at]);
                let implicit = parts().flat_map(|part| &part.fields).filter(|field| field.is_implicit).cloned();
                let relation = Relation {
                    name: None,
                    fields: inside.columns.iter().map(|(_, field)| field.clone()).chain(implicit).collect(),
                    has_more: parts().any(|part| part.has_more),
                    is_stored: parts().any(|part| part.is_stored),
                };
                (relation, alias)
            }
            _ => bail!(FOREIGN_SYNTAX),
        };
        if let Some(alias) = alias {
            let name = self.name(&alias.name);
            (alias.explicit, alias.name) = (true, self.ident(&name));
            relation.name = Some(name);
            self.rename_fields(&mut relation, alias)?;
        }
        self.count_columns(relation.fields.iter().map(|field| (&relation.name, field)))?;
        relations.push(relation);
        Ok(Star::of(relations.len() - 1, &relations[relations.len() - 1]))
    }

    /// A WITH query, a table or a view. `written` is replaced by a name that can mean nothing else.
    fn named_relation(
        &mut self,
        wanted: TableName,
        written: &mut ObjectName,
        alias: &mut Option<TableAlias>,
    ) -> Result<Relation> {
        let cte =
            self.ctes.iter().rfind(|cte| wanted.schema.is_none() && self.dialect.is_same(&cte.name, &wanted.name));
        if let Some(cte) = cte {
            *written = vec![self.ident(&cte.sent_as)].into();
            alias.get_or_insert_with(|| self.alias(&wanted.name));
            return Ok(cte.relation.clone());
        }
        let Some(table) = self.find_table(&wanted) else {
            if self.dialect == Dialect::Mysql && written.to_string().eq_ignore_ascii_case("dual") {
                return Ok(Relation::default());
            }
            return Err(self.no_such_table(&wanted));
        };
        *written = vec![self.ident(table.schema.as_deref().unwrap_or("main")), self.ident(&table.name)].into();
        self.stored(table)
    }

    fn alias(&self, name: &str) -> TableAlias {
        TableAlias { explicit: true, name: self.ident(name), columns: Vec::new(), at: None }
    }

    /// For the list in `AS t (a, b)`.
    pub fn rename_fields(&self, relation: &mut Relation, alias: &TableAlias) -> Result<()> {
        ensure!(alias.at.is_none(), FOREIGN_SYNTAX);
        let mut names = alias.columns.iter().map(|column| Some(self.name(&column.name)));
        if relation.has_more && !alias.columns.is_empty() {
            ensure!(
                relation.origin().is_open(),
                "{} renames a secret column beside a `*` over a function. Name the function's columns",
                alias.name
            );
            relation.fields.clear();
        }
        relation
            .fields
            .iter_mut()
            .filter(|field| !field.is_implicit)
            .zip(&mut names)
            .for_each(|(field, name)| field.name = name);
        relation.fields.extend(names.map(|name| Field::new(name, Origin::Open)));
        Ok(())
    }

    fn json_fields(&self, columns: &[JsonTableColumn]) -> Vec<Field> {
        let fields = |column: &JsonTableColumn| match column {
            JsonTableColumn::Named(named) => vec![Field::new(Some(self.name(&named.name)), Origin::Open)],
            JsonTableColumn::ForOrdinality(name) => vec![Field::new(Some(self.name(name)), Origin::Open)],
            JsonTableColumn::Nested(nested) => self.json_fields(&nested.columns),
        };
        columns.iter().flat_map(fields).collect()
    }

    fn conditions(&mut self, joined: &mut TableWithJoins, scope: &Scope) -> Result<()> {
        const ARGUMENT: &str = "a function in FROM";
        for factor in joined.joins.iter_mut().map(|join| &mut join.relation).chain([&mut joined.relation]) {
            match factor {
                TableFactor::Table { args, sample, .. } => {
                    if let Some(call) = args {
                        ensure!(call.settings.is_none(), FOREIGN_SYNTAX);
                        let origin = self.arguments(&mut call.args, scope)?;
                        self.ensure_open(&origin, ARGUMENT)?;
                    }
                    self.open(sample, scope, "TABLESAMPLE")?;
                }
                TableFactor::Function { args, .. } => {
                    let origin = self.arguments(args, scope)?;
                    self.ensure_open(&origin, ARGUMENT)?;
                }
                TableFactor::UNNEST { array_exprs, .. } => self.open(array_exprs, scope, ARGUMENT)?,
                TableFactor::JsonTable { json_expr, .. } => self.open(json_expr, scope, ARGUMENT)?,
                TableFactor::Derived { sample, .. } => self.open(sample, scope, "TABLESAMPLE")?,
                TableFactor::NestedJoin { table_with_joins, .. } => self.conditions(table_with_joins, scope)?,
                _ => bail!(FOREIGN_SYNTAX),
            }
        }
        joined.joins.iter_mut().try_for_each(|join| self.open(&mut join.join_operator, scope, "JOIN"))
    }
}

fn parts_of(operator: &mut JoinOperator) -> Result<(Kept, &mut JoinConstraint)> {
    use JoinOperator::{CrossJoin, FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter, StraightJoin};
    match operator {
        Join(on) | Inner(on) | Left(on) | LeftOuter(on) | CrossJoin(on) | StraightJoin(on) => Ok((Kept::Left, on)),
        Right(on) | RightOuter(on) => Ok((Kept::Right, on)),
        FullOuter(on) => Ok((Kept::Both, on)),
        _ => bail!(FOREIGN_SYNTAX),
    }
}
