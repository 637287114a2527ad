//! Spring's `SimpleJdbcInsert`, which writes its statement from a table's name.

use throughline_program::Site;
use throughline_syntax::{ExprId, ExprKind, Family};

use super::members::values_of;
use crate::code::called_name;

use super::{name_at, text_of};
use crate::{Effects, Place, Scene, SqlText, Statement};

/// A value may be set up in a constructor, named again and finished elsewhere.
const STEP_LIMIT: usize = 32;

pub(super) fn at(site: Site, scene: &Scene, effects: &mut Effects) {
    let (program, unit) = (scene.program, scene.program.unit(site.file));
    let ExprKind::Call { callee, .. } = unit[site.expr].kind else { return };
    let ExprKind::Field { object, name } = unit[callee].kind else { return };
    let runs =
        matches!(name.as_str(), "execute" | "executeAndReturnKey" | "executeAndReturnKeyHolder" | "executeBatch");
    if !runs || unit.language.family != Family::Java || program.files_naming("SimpleJdbcInsert".into()).is_empty() {
        return;
    }
    let settings = settings(site.file.site(object), scene);
    let arguments = |methods: [&str; 2]| {
        let calls = settings.iter().filter(move |it| methods.contains(&called_name(program.unit(it.file), it.expr)));
        Vec::from_iter(
            calls.flat_map(|call| program.unit(call.file).arguments(call.expr).iter().map(|it| call.file.site(*it))),
        )
    };
    let Some(table) = arguments(["withTableName", "setTableName"]).first().copied() else { return };
    let mut sql = SqlText::default();
    sql.push_implied("INSERT INTO ");
    for schema in arguments(["withSchemaName", "setSchemaName"]).into_iter().take(1) {
        sql.append(&text_of(schema, scene));
        sql.push_implied(".");
    }
    sql.append(&text_of(table, scene));
    let columns = arguments(["usingColumns", "setColumnNames"]);
    for (at, column) in columns.iter().enumerate() {
        sql.push_implied(if at == 0 { " (" } else { ", " });
        sql.append(&text_of(*column, scene));
    }
    sql.push_implied(if columns.is_empty() { " VALUES (?)" } else { ") VALUES (?)" });
    let mut statement = Statement::new("SimpleJdbcInsert", name_at(program, site), Place::of_site(program, site));
    sql.add_to(&mut statement, &scene.mapping.catalog);
    let table = statement.tables().next().map(|(table, _)| table);
    let keys = arguments(["usingGeneratedKeyColumns", "setGeneratedKeyName"]).into_iter();
    for key in keys.chain(unit.arguments(site.expr).iter().flat_map(|it| value_keys(site.file.site(*it), scene))) {
        let (Some(table), Some(name)) = (table, program.unit(key.file).string(key.expr)) else { continue };
        let (catalog, place) = (&scene.mapping.catalog, Place::of_site(program, key));
        if catalog.has_column(table, name) || catalog.known(table).is_none() {
            statement.name_column(table, catalog.column(table, name), crate::Mode::Write, place);
        }
    }
    effects.statements.push(statement);
}

/// The calls that have been made on a value, through the variables that hold it.
fn settings(value: Site, scene: &Scene) -> Vec<Site> {
    let (program, mut pending, mut calls) = (scene.program, vec![value], Vec::new());
    for _ in 0..STEP_LIMIT {
        let Some(site) = pending.pop() else { break };
        let unit = program.unit(site.file);
        if let ExprKind::Call { callee, .. } = unit[site.expr].kind {
            calls.push(site);
            pending.extend(unit[callee].kind.children(unit).map(|it| site.file.site(it)));
            for callee in scene.resolver.callees(site, scene.frame).frames {
                pending
                    .extend(program[callee.function].shape().returns.iter().map(|it| callee.function.file.site(*it)));
            }
        } else if let Some(holder) = scene.resolver.definition(site) {
            let unit = program.unit(holder.file);
            pending.extend(values_of(scene.resolver, holder));
            let is_use = |it: &Site| scene.resolver.definition(*it) == Some(holder);
            let uses = unit.exprs().filter(|(_, it)| it.name() == Some(unit[holder.def].name));
            for used in uses.map(|(it, _)| holder.file.site(it)).filter(is_use) {
                let next = |it: &ExprId| unit.call_of(unit[*it].parent?);
                calls.extend(std::iter::successors(next(&used.expr), next).map(|it| holder.file.site(it)));
            }
        }
    }
    calls
}

/// The names under which values are put into a map or a parameter source.
fn value_keys(values: Site, scene: &Scene) -> Vec<Site> {
    let key = |call: Site| {
        let unit = scene.program.unit(call.file);
        let is_put = matches!(called_name(unit, call.expr), "put" | "addValue");
        unit.arguments(call.expr).first().filter(|_| is_put).map(|it| call.file.site(*it))
    };
    settings(values, scene).into_iter().filter_map(key).collect()
}
