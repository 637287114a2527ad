//! The columns and tables that the calls on a wrapper name.

use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Role};

use super::Plus;
use super::wrappers::{Origin, ends_chain, is_of_type};
use crate::code::{name_of, object_of};
use crate::naming::{is_respelling, property_of_accessor};
use crate::strings::texts_of;
use crate::{Entity, Field, Mode, Place, Scene, SqlText, Statement};

/// What a method takes, after the flag that may switch it off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    /// A column, and so many values. None for any number.
    Column(Option<usize>),
    Columns,
    Results,
    /// A column that is written, and its value.
    Assigned,
    /// A column and a query.
    Subquery,
    /// SQL, which stands between the two texts in a statement.
    Fragment(&'static str, &'static str),
    /// Only the project's own getters and classes tell.
    Getters,
}

const METHODS: &[(&str, Takes)] = &[
    ("eq ne gt ge lt le like notLike likeLeft likeRight notLikeLeft notLikeRight", Takes::Column(Some(1))),
    ("between notBetween", Takes::Column(Some(2))),
    ("isNull isNotNull", Takes::Column(Some(0))),
    ("in notIn", Takes::Column(None)),
    ("groupBy orderBy orderByAsc orderByDesc setOrderByClause", Takes::Columns),
    ("select selectAll selectProperties setSqlSelect", Takes::Results),
    ("set setIncrBy setDecrBy", Takes::Assigned),
    ("inSql notInSql eqSql gtSql geSql ltSql leSql", Takes::Subquery),
    ("apply where addFilter having andCondition orCondition", Takes::Fragment(" WHERE ", "")),
    ("exists notExists", Takes::Fragment(" WHERE EXISTS (", ")")),
    ("last", Takes::Fragment(" WHERE 1 ", "")),
    ("setSql", Takes::Fragment(" SET ", "")),
    ("leftJoin rightJoin innerJoin fullJoin", Takes::Fragment(" JOIN ", "")),
    ("join on union unionAll selectSub selectAs selectSum selectCount selectMax selectMin selectAvg", Takes::Getters),
    ("selectAssociation selectCollection", Takes::Getters),
];

/// One call on a wrapper.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    call: Site,
    takes: Takes,
    pub origin: Origin,
    entity: Option<Sym>,
}

pub(super) fn takes(method: &str) -> Option<Takes> {
    static BY_NAME: LazyLock<HashMap<&str, Takes>> = LazyLock::new(|| {
        METHODS.iter().flat_map(|(names, takes)| names.split(' ').map(|name| (name, *takes))).collect()
    });
    // Projects and extensions add such as `eqIfPresent`.
    let stem = method.split_once("If").map_or(method, |(stem, _)| stem);
    let listed = BY_NAME.get(stem).copied();
    // tk.mybatis has `andEqualTo`, `orLike` and so on.
    let rest = method.strip_prefix("and").or(method.strip_prefix("or"));
    listed.or(rest.filter(|it| it.starts_with(char::is_uppercase)).map(|_| Takes::Column(None)))
}

impl Plus {
    /// Those of the function that `scene` is a run of.
    pub(super) fn conditions(&self, scene: &Scene) -> Rc<[Condition]> {
        if let Some((_, known)) = self.last_conditions.borrow().as_ref().filter(|(frame, _)| frame == scene.frame) {
            return known.clone();
        }
        let unit = scene.program.unit(scene.frame.function.file);
        let condition = |callee: Site| {
            let (object, takes) = (object_of(unit, callee.expr)?, takes(name_of(unit, callee.expr))?);
            let call = unit.call_of(callee.expr).filter(|it| !ends_chain(unit, *it))?;
            let wrapper = self.wrapper(callee.file.site(object), scene)?;
            Some(Condition {
                call: callee.file.site(call),
                takes,
                origin: wrapper.origin,
                entity: wrapper.entity.and_then(|it| it.class),
            })
        };
        let callees = scene.resolver.body(scene.frame.function).filter(|it| unit[it.expr].role == Role::Callee);
        let found = Rc::from_iter(callees.filter_map(condition));
        self.last_conditions.replace(Some((scene.frame.clone(), Rc::clone(&found))));
        found
    }

    /// What a function adds to the wrappers that other code runs. Getters alone are left out, as they are known for
    /// uses of their fields.
    pub(super) fn conditions_handed_on(&self, scene: &Scene) -> Option<Statement> {
        let (function, mut conditions) = (scene.frame.function, self.conditions(scene).to_vec());
        if !conditions.is_empty() {
            let runs = scene.resolver.body(function).filter_map(|it| self.run_at(it, scene));
            let run = Vec::<Origin>::from_iter(runs.flat_map(|it| it.wrappers).map(|it| it.origin));
            conditions.retain(|it| !run.contains(&it.origin));
        }
        let name = scene.program.unit(function.file).qualified_name(function.def);
        let mut statement = Statement::new(self.name, name, Place::of_site(scene.program, conditions.first()?.call));
        let mut has_sql = false;
        for condition in &conditions {
            let entity = condition.entity.and_then(|it| scene.mapping.entity(it));
            has_sql |= self.add_condition(condition, entity, scene, &mut statement).has_sql;
        }
        let is_news = has_sql || statement.touches.iter().any(|it| it.column.is_none() || it.mode == Mode::Write);
        (is_news && !statement.is_empty()).then_some(statement)
    }

    pub(super) fn add_condition(
        &self,
        condition: &Condition,
        entity: Option<&Entity>,
        scene: &Scene,
        to: &mut Statement,
    ) -> Added {
        let (Condition { call, takes, .. }, mut added) = (*condition, Added::default());
        let (unit, mode) =
            (scene.program.unit(call.file), if takes == Takes::Assigned { Mode::Write } else { Mode::Read });
        let all = unit.arguments(call.expr);
        let skipped = match takes {
            Takes::Column(Some(values)) if all.len() == values + 2 && !is_text(call.file.site(all[0]), scene) => 1,
            _ => all.iter().take_while(|it| is_flag(call.file.site(**it), scene)).count(),
        };
        let arguments = Vec::from_iter(all[skipped..].iter().map(|it| call.file.site(*it)));
        for (at, argument) in arguments.iter().enumerate() {
            if let ExprKind::ClassOf(_) = unit[argument.expr].kind {
                let Some(other) = self.entity_at(*argument, scene) else { continue };
                if takes == Takes::Results {
                    added.is_selective = true;
                    load_unless_named(other, &arguments, scene, to);
                } else if at == 0 || takes != Takes::Getters {
                    to.touch(other.table, Mode::Read);
                }
            } else if let Some(field) = self.field_named(*argument, entity, scene) {
                added.is_selective |= takes == Takes::Results;
                let mode = if at == 0 { mode } else { Mode::Read };
                to.name_column(field.table, field.column, mode, Place::of_site(scene.program, *argument));
            } else if let Some((before, after)) = surroundings(takes, at).filter(|_| is_text(*argument, scene)) {
                (added.has_sql, added.is_selective) = (true, added.is_selective || takes == Takes::Results);
                for text in texts_of(*argument, scene.resolver, scene.frame) {
                    add_fragment(&text, (before, after), entity, scene, to);
                }
            }
        }
        added
    }

    /// The field of `User::getName`.
    pub(super) fn field_named<'s>(
        &self,
        site: Site,
        entity: Option<&'s Entity>,
        scene: &Scene<'s>,
    ) -> Option<&'s Field> {
        let ExprKind::MethodRef { object, name } = scene.program[site].kind else { return None };
        let property = property_of_accessor(&name).unwrap_or(name.to_string());
        let owner = self.entity_at(site.file.site(object), scene).or(entity)?;
        owner.field(&property).or_else(|| owner.fields.iter().find(|it| is_respelling(&it.name, &property)))
    }
}

#[derive(Default)]
pub(super) struct Added {
    /// It says which columns are loaded.
    pub is_selective: bool,
    has_sql: bool,
}

/// What stands around the argument at a position to make it a part of a statement. None for a value.
fn surroundings(takes: Takes, at: usize) -> Option<(&'static str, &'static str)> {
    match (takes, at) {
        (Takes::Column(_) | Takes::Subquery, 0) => Some((" WHERE ", "")),
        (Takes::Columns, _) => Some((" ORDER BY ", "")),
        (Takes::Results, _) => Some(("", "")),
        (Takes::Assigned, 0) => Some((" SET ", " = ?")),
        (Takes::Subquery, 1) => Some((" WHERE 1 IN (", ")")),
        (Takes::Fragment(before, after), 0) => Some((before, after)),
        _ => None,
    }
}

/// With nothing before it, the text is a list of results.
pub(super) fn add_fragment(
    text: &SqlText,
    around: (&str, &str),
    entity: Option<&Entity>,
    scene: &Scene,
    to: &mut Statement,
) {
    let (before, after) = around;
    let mode = if before == " SET " { Mode::Write } else { Mode::Read };
    // tk.mybatis takes a field's name.
    if let Some((field, place)) = entity.and_then(|it| it.field(text.text())).zip(text.place_at(0)) {
        return to.name_column(field.table, field.column, mode, place);
    }
    let table = entity.map_or("dual".into(), |it| {
        let schema = it.table.schema.map(|it| format!("`{it}`.")).unwrap_or_default();
        format!("{schema}`{}` {}", it.table.name, alias_in(text.text(), &it.table.name).unwrap_or_default())
    });
    let (opening, closing) = match (before, mode) {
        ("", _) => ("SELECT ".into(), format!(" FROM {table}")),
        (_, Mode::Write) => (format!("UPDATE {table}{before}"), after.into()),
        (_, Mode::Read) => (format!("SELECT 1 FROM {table}{before}"), after.into()),
    };
    let mut whole = Statement::new(to.library, "", to.place);
    text.between(&opening, &closing).add_to(&mut whole, &scene.mapping.catalog);
    to.absorb(whole, |it| it.column.is_some() || it.named_at.is_some());
}

/// The alias that a mapper's own statement is likely to give `table`: its initials, or those of its last word. The
/// join extension calls it `t`.
fn alias_in<'t>(text: &'t str, table: &str) -> Option<&'t str> {
    let words = Vec::from_iter(table.split('_'));
    let initials = String::from_iter(words.iter().filter_map(|it| it.chars().next()));
    let qualifiers =
        text.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).filter_map(|it| it.split_once('.'));
    qualifiers
        .map(|(it, _)| it)
        .find(|it| *it == "t" || !it.is_empty() && initials.ends_with(it) || words.last() == Some(it))
}

/// For `select(User.class, info -> !info.getColumn().equals("password"))`, where a name is one that is left out.
fn load_unless_named(entity: &Entity, arguments: &[Site], scene: &Scene, to: &mut Statement) {
    let closures = arguments.iter().filter_map(|it| match scene.program[*it].kind {
        ExprKind::Function(def) => Some(it.file.sym(def)),
        _ => None,
    });
    let parts = closures.flat_map(|it| scene.resolver.body(it));
    let named = Vec::from_iter(parts.filter_map(|it| scene.program.unit(it.file).string(it.expr)));
    let is_loaded =
        |field: &&Field| field.is_loaded && !named.iter().any(|it| field.name == *it || field.column == *it);
    entity.fields.iter().filter(is_loaded).for_each(|it| to.imply_column(it.table, it.column, Mode::Read));
}

fn is_text(site: Site, scene: &Scene) -> bool {
    let unit = scene.program.unit(site.file);
    let is_literal = |it: ExprId| unit.string(it).is_some();
    match unit[site.expr].kind {
        ExprKind::Str(_) => true,
        ExprKind::Binary { operator, .. } => operator == "+" && unit.descendants(site.expr).any(is_literal),
        ExprKind::Call { callee, .. } if listed(name_of(unit, callee), "format toString join") => true,
        _ => is_of_type(site, "String", scene),
    }
}

fn is_flag(site: Site, scene: &Scene) -> bool {
    let unit = scene.program.unit(site.file);
    match unit[site.expr].kind {
        ExprKind::Bool(_) | ExprKind::Unary { .. } => true,
        ExprKind::Binary { operator, .. } => operator != "+",
        ExprKind::Call { callee, .. }
            if ["is", "has", "non", "not", "equal", "contains"]
                .iter()
                .any(|it| name_of(unit, callee).starts_with(it)) =>
        {
            true
        }
        _ => is_of_type(site, "boolean Boolean", scene),
    }
}
