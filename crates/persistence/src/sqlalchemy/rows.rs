//! What the session sends for the objects that it holds. A row that is made or changed counts as written, wherever the
//! commit is.

use throughline_core::text::among;
use throughline_syntax::{ExprId, ExprKind, Name, Role};

use super::Sent;
use super::models::ModelId;
use super::relations::{Link, Loading, Relation};
use super::syntax::{called, keys, member_after, positional, receiver};
use super::values::Reader;
use crate::Mode;

const SESSION_METHODS: &str = "add add_all merge delete refresh get get_one get_or_404 bulk_save_objects \
    bulk_insert_mappings bulk_update_mappings";
const CHANGING: &str = "append add add_all extend insert remove discard pop clear";

impl Reader<'_> {
    pub fn row_call(&self, call: ExprId, sent: &mut Sent) {
        let (unit, name) = (self.unit, called(self.unit, call));
        let (on, first) = (receiver(unit, call), positional(unit, call).next());
        let changed = match name {
            "setattr" | "populate_obj" | "flag_modified" => first,
            "sqlmodel_update" => on,
            _ => None,
        };
        for model in changed.into_iter().flat_map(|it| self.rows(it)) {
            self.save(model, "update", sent);
            let key = positional(unit, call).nth(1).and_then(|it| Some((unit.string(it)?, it)));
            key.into_iter().chain(keys(unit, call)).for_each(|(key, at)| self.assign(model, key.into(), at, sent));
        }
        let class = if among(name, "model_validate from_orm parse_obj") { on } else { Some(unit.head(call)) };
        for model in
            class.into_iter().flat_map(|it| self.sources(it)).filter(|it| self.models[*it].entity.class.is_some())
        {
            self.save(model, "insert", sent);
            sent.statement.touch_entity(&self.models[model].entity, Mode::Write);
            let passed = unit.keyword(call, "update").into_iter().flat_map(|it| unit.descendants(it));
            let passed = passed.filter_map(|it| {
                if let ExprKind::Pair { key, .. } = unit[it].kind { Some((unit.string(key)?, key)) } else { None }
            });
            keys(unit, call).into_iter().chain(passed).for_each(|(key, at)| self.assign(model, key.into(), at, sent));
        }
        if let (Some(on), Some(first), true) = (on, first, among(name, SESSION_METHODS)) {
            self.session_call(call, on, first, sent);
        }
    }

    fn session_call(&self, call: ExprId, on: ExprId, first: ExprId, sent: &mut Sent) {
        let name = called(self.unit, call);
        let takes_class = name.starts_with("get") || name.ends_with("mappings");
        if takes_class && self.unit.arguments(call).len() < 2 || self.unit.string(first).is_some() {
            return;
        }
        let classes = self.sources(first);
        let is_session = self.is_session(on);
        if !self.is_library_call(call) || !(is_session || takes_class) || !takes_class && !classes.is_empty() {
            return;
        }
        let models = if takes_class { classes } else { self.rows_within(first) };
        sent.is_unknown |= models.is_empty() && is_session && name != "refresh";
        for model in models {
            sent.name_after(&self.models[model], name);
            match name {
                "refresh" => sent.statement.touch_entity(&self.models[model].entity, Mode::Read),
                "delete" => {
                    let deleted = self.models.delete(model, &mut sent.statement).into_iter();
                    sent.calls.extend(deleted.flat_map(|it| self.models.listeners(self.scene.resolver, it, "delete")));
                }
                _ if name.starts_with("get") => self.models.load(model, &mut sent.statement),
                _ => sent.statement.touch_entity(&self.models[model].entity, Mode::Write),
            }
        }
    }

    fn save(&self, model: ModelId, event: &'static str, sent: &mut Sent) {
        sent.name_after(&self.models[model], event);
        self.models.write(model, &mut sent.statement);
        sent.calls.extend(self.models.listeners(self.scene.resolver, model, event));
    }

    fn assign(&self, model: ModelId, name: Name, at: ExprId, sent: &mut Sent) {
        self.name_field(model, name, Mode::Write, at, sent);
        if let Some(relation) = self.models.relation(self.scene.resolver, model, name) {
            sent.statement.touch(self.models.linking_table(model, relation), Mode::Write);
        }
    }

    /// `order.total = 0`, `order.lines` or `order.lines.append(line)`.
    pub fn row_attribute(&self, model: ModelId, field: ExprId, name: Name, sent: &mut Sent) {
        let relation = self.models.relation(self.scene.resolver, model, name);
        if self.unit[field].role == Role::Write {
            if relation.is_some() || self.models[model].entity.field(&name).is_some() {
                sent.name_after(&self.models[model], name.as_str());
                self.assign(model, name, field, sent);
                sent.calls.extend(self.models.listeners(self.scene.resolver, model, "update"));
            }
        } else if let Some(relation) = relation {
            sent.name_after(&self.models[model], name.as_str());
            self.follow(model, relation, field, sent);
        } else if name == "query" {
            self.take(model, field, "query", sent);
        }
    }

    fn follow(&self, model: ModelId, relation: &Relation, field: ExprId, sent: &mut Sent) {
        let next =
            member_after(self.unit, field).filter(|(_, link)| matches!(self.unit[*link].kind, ExprKind::Call { .. }));
        let changes = relation.link != Link::Own
            && next.is_some_and(|(name, link)| among(name, CHANGING) && self.is_library_call(link));
        if changes {
            sent.statement.touch(self.models.linking_table(model, relation), Mode::Write);
        }
        match relation.loading {
            Loading::Query if changes || next.is_some_and(|(name, _)| among(name, "delete update")) => {}
            Loading::Query => {
                self.models.join(relation, &mut sent.statement);
                self.take(relation.target, field, "query", sent);
            }
            _ => {
                self.models.join(relation, &mut sent.statement);
                self.models.load(relation.target, &mut sent.statement);
            }
        }
    }
}
