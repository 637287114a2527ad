//! MyBatis Generator's `Example` classes, whose methods each add a condition on one column.

use std::collections::BTreeMap;

use foldhash::HashMap;
use throughline_program::{Frame, Program, Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Name, Role};

use crate::code::name_around;
use crate::{Binding, Catalog, Mention, MentionKind, Place, Table};

/// `tables` has the table of each class that a statement takes.
pub(super) fn mentions(resolver: &Resolver, catalog: &Catalog, tables: &HashMap<Sym, Table>) -> Vec<Mention> {
    let (program, mut mentions) = (resolver.program, Vec::new());
    let mut mention = |site, table, column| mentions.push(mention_at(program, site, table, column));
    let calls_of = |name: &str| program.mentions(name.into()).filter(|it| program[*it].role == Role::Callee);
    let first_string = |callee: Site| {
        let unit = program.unit(callee.file);
        unit.string(*unit.arguments(unit.call_of(callee.expr)?).first()?)
    };
    let mut conditions = BTreeMap::<Name, HashMap<Sym, (Table, Name)>>::new();
    for site in ["addCriterion", "addCriterionForJDBCDate", "addCriterionForJDBCTime"].into_iter().flat_map(calls_of) {
        let (unit, owner) = (program.unit(site.file), program[site].owner);
        let table = unit.ancestors(owner).find_map(|it| tables.get(&site.file.sym(it)));
        let (Some(table), Some(method)) = (table, unit.function_around(owner)) else { continue };
        let Some(column) = first_string(site).and_then(first_name) else { continue };
        let column = catalog.column(*table, column);
        mention(site, *table, column);
        conditions.entry(unit[method].name).or_default().insert(site.file.sym(method), (*table, column));
    }
    for (name, methods) in &conditions {
        for site in calls_of(name) {
            let meant = resolver.definition(site).and_then(|it| methods.get(&it));
            meant.into_iter().for_each(|(table, column)| mention(site, *table, *column));
        }
    }
    for site in ["setOrderByClause", "orderBy"].into_iter().flat_map(calls_of) {
        let (ExprKind::Field { object, .. }, Some(clause)) = (program[site].kind, first_string(site)) else { continue };
        let classes = resolver.classes_in(site.file.site(object), &Frame::of(site.file.sym(program[site].owner)));
        for table in classes.iter().filter_map(|it| tables.get(it)) {
            clause.split(',').filter_map(first_name).for_each(|it| mention(site, *table, catalog.column(*table, it)));
        }
    }
    mentions
}

/// A plugin of the generator gives each class an enum `Column`, with a constant for each field.
pub(super) fn column_constants(resolver: &Resolver, bindings: &[Binding]) -> Vec<Mention> {
    let (program, mut mentions) = (resolver.program, Vec::new());
    for Binding { field, table, column, .. } in bindings.iter().filter(|it| program.parent(it.field) == it.class) {
        let unit = program.unit(field.file);
        let enums = unit.members_named(program[*field].parent, "Column".into());
        for constant in enums.flat_map(|it| unit.members_named(it, program[*field].name)).map(|it| field.file.sym(it)) {
            let (place, symbol) = (Place::of_sym(program, constant), unit.qualified_name(constant.def));
            mentions.push(Mention { kind: MentionKind::Setting, place, symbol, table: *table, column: Some(*column) });
            let is_use = |it: &Site| {
                matches!(program[*it].kind, ExprKind::Field { .. }) && resolver.definition(*it) == Some(constant)
            };
            let uses = program.mentions(program[constant].name).filter(is_use);
            mentions.extend(uses.map(|site| mention_at(program, site, *table, *column)));
        }
    }
    mentions
}

fn mention_at(program: &Program, site: Site, table: Table, column: Name) -> Mention {
    let symbol = name_around(program, site).unwrap_or_default();
    Mention { kind: MentionKind::Setting, place: Place::of_site(program, site), symbol, table, column: Some(column) }
}

/// The column in `name like`, `u.name desc` or `upper(name) like`.
fn first_name(condition: &str) -> Option<&str> {
    let operand = condition.split_whitespace().next()?.rsplit(['(', '.']).next()?;
    operand.split(|c: char| !c.is_alphanumeric() && c != '_').find(|it| !it.is_empty())
}
