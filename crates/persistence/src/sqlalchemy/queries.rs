//! What queries touch. Their parts are built in many places, so each part counts where it is written.

use throughline_core::text::among;
use throughline_syntax::{ExprId, ExprKind, Name};

use super::Sent;
use super::models::ModelId;
use super::syntax::{called, chain_after, keys, member_after, positional, receiver};
use super::values::Reader;
use crate::code::is_own_object;
use crate::{Mode, Place, strings};

const LOADERS: &str = "joinedload selectinload subqueryload immediateload contains_eager eagerload joinedload_all";
const NOT_LOADING: &str = "lazyload noload raiseload defaultload";
/// After these, a query gives no whole rows.
const REDUCING: &str = "count exists delete update with_entities with_only_columns subquery scalar_subquery cte values";

impl Reader<'_> {
    pub fn query_call(&self, call: ExprId, sent: &mut Sent) {
        let (unit, name) = (self.unit, called(self.unit, call));
        match name {
            "select" | "query" | "with_entities" | "add_entity" => self.selection(call, sent),
            "select_from" | "join" | "outerjoin" | "join_from" | "exists" => self.joining(call, sent),
            "insert" | "update" | "delete" => self.change(call, sent),
            "with_parent" => self.with_parent(call, sent),
            "filter_by" => self.keywords(call, Mode::Read, sent),
            "values" | "on_conflict_do_update" if !unit.arguments(call).is_empty() => {
                self.keywords(call, Mode::Write, sent)
            }
            "filter" | "where" | "having" | "order_by" | "group_by" => self.fragments(call, sent),
            _ if among(name, LOADERS) => self.loading_by_name(call, sent),
            _ => {}
        }
    }

    fn selection(&self, call: ExprId, sent: &mut Sent) {
        let on = receiver(self.unit, call);
        let tables = on.filter(|_| called(self.unit, call) == "select").into_iter();
        let listed = positional(self.unit, call).flat_map(|it| match self.unit[it].kind {
            ExprKind::List(items) => self.unit[items].to_vec(),
            _ => vec![it],
        });
        let models = Vec::from_iter(listed.chain(tables).flat_map(|it| self.sources(it)));
        if !self.is_library_call(call) {
            return;
        }
        let is_ours = match on {
            Some(on) => self.is_session(on),
            None => self.unit.imports("sqlalchemy") || self.unit.imports("sqlmodel"),
        };
        let is_computed = |it: ExprId| {
            matches!(self.unit[it].kind, ExprKind::Name { .. })
                && self.local_value(it).is_none_or(|it| !self.names_a_column(it))
                || receiver(self.unit, it).is_some_and(|it| is_own_object(self.unit, it))
        };
        sent.is_unknown |= models.is_empty() && is_ours && positional(self.unit, call).next().is_some_and(is_computed);
        models.into_iter().for_each(|model| self.take(model, call, called(self.unit, call), sent));
        // Where only columns are selected, the first has given its name.
        if let (Some((model, _)), true) = (sent.statement.name.split_once('.'), is_ours) {
            sent.statement.name = format!("{model}.{}", called(self.unit, call));
        }
    }

    fn names_a_column(&self, expr: ExprId) -> bool {
        self.unit
            .descendants(expr)
            .any(|it| self.unit[it].name().is_some_and(|it| it == "c") || !self.sources(it).is_empty())
    }

    /// `Order.query`, or the `select(Order)` at `start`.
    pub fn take(&self, model: ModelId, start: ExprId, verb: &'static str, sent: &mut Sent) {
        sent.name_after(&self.models[model], verb);
        match chain_after(self.unit, start).find(|(name, _)| among(name, REDUCING)) {
            Some(("delete" | "update", _)) => {}
            Some(_) => sent.statement.touch(self.models[model].entity.table, Mode::Read),
            None => {
                let first = sent.statement.touches.len();
                self.models.load(model, &mut sent.statement);
                self.leave_out_columns(model, start, first, sent);
            }
        }
    }

    /// Takes what `load_only` and `defer` leave out from the touches that follow `first`.
    fn leave_out_columns(&self, model: ModelId, start: ExprId, first: usize, sent: &mut Sent) {
        let (unit, entity) = (self.unit, &self.models[model].entity);
        let options =
            chain_after(unit, start).filter(|(name, _)| *name == "options").flat_map(|(_, it)| positional(unit, it));
        for option in options.filter(|it| among(called(unit, *it), "load_only defer")) {
            let names =
                positional(unit, option).filter_map(|it| unit.string(it).or(unit[it].name().map(|it| it.as_str())));
            let listed = Vec::from_iter(names.filter_map(|it| entity.field(it)).map(|it| it.column));
            let is_loaded =
                |column: Name| listed.is_empty() || listed.contains(&column) == (called(unit, option) == "load_only");
            let mut is_earlier = (0..).map(|at| at < first);
            sent.statement.touches.retain(|it| {
                is_earlier.next() == Some(true) || it.table != entity.table || it.column.is_none_or(is_loaded)
            });
        }
    }

    fn joining(&self, call: ExprId, sent: &mut Sent) {
        for argument in positional(self.unit, call).chain(receiver(self.unit, call)) {
            for model in self.sources(argument) {
                sent.name_after(&self.models[model], "join");
                sent.statement.touch(self.models[model].entity.table, Mode::Read);
            }
        }
    }

    fn with_parent(&self, call: ExprId, sent: &mut Sent) {
        let children = receiver(self.unit, call).map(|it| self.subjects(it, false)).unwrap_or_default();
        let parents = positional(self.unit, call).take(1).flat_map(|it| self.rows(it));
        let relation = parents.flat_map(|it| &self.models[it].relations).find(|it| children.contains(&it.target));
        relation.into_iter().for_each(|it| self.models.join(it, &mut sent.statement));
    }

    /// `update(Order)`, `orders.insert()` and `query.delete()`.
    fn change(&self, call: ExprId, sent: &mut Sent) {
        let (unit, verb) = (self.unit, called(self.unit, call));
        let on = receiver(unit, call).filter(|it| !self.is_session(*it));
        let first = positional(unit, call).next();
        let mut models = first.map(|it| self.sources(it)).unwrap_or_default();
        // A list of rows has an `insert` too.
        if let (true, Some(on)) =
            (models.is_empty(), on.filter(|_| verb != "insert" || positional(unit, call).count() < 2))
        {
            models = Some(self.sources(on)).filter(|it| !it.is_empty()).unwrap_or_else(|| self.subjects(on, false));
        }
        if !self.is_library_call(call) {
            return;
        }
        let is_constructor = receiver(unit, call).is_none() && (unit.imports("sqlalchemy") || unit.imports("sqlmodel"));
        sent.is_unknown |= models.is_empty() && is_constructor && first.is_some();
        for model in models {
            sent.name_after(&self.models[model], verb);
            self.models.write(model, &mut sent.statement);
            keys(unit, call)
                .into_iter()
                .for_each(|(key, at)| self.name_field(model, key.into(), Mode::Write, at, sent));
        }
    }

    fn keywords(&self, call: ExprId, mode: Mode, sent: &mut Sent) {
        let models = receiver(self.unit, call).map(|it| self.subjects(it, mode == Mode::Read)).unwrap_or_default();
        for model in models {
            sent.name_after(&self.models[model], called(self.unit, call));
            keys(self.unit, call).into_iter().for_each(|(key, at)| self.name_field(model, key.into(), mode, at, sent));
        }
    }

    pub fn name_field(&self, model: ModelId, name: Name, mode: Mode, at: ExprId, sent: &mut Sent) {
        let place = Place::of_site(self.scene.program, self.site(at));
        for field in self.models[model].entity.field(&name).into_iter() {
            if mode == Mode::Write {
                sent.statement.touch(field.table, mode);
            }
            sent.statement.name_column(field.table, field.column, mode, place);
        }
    }

    /// `Order.total`, `orders.c.total` or `Order.lines`, wherever it stands.
    pub fn class_attribute(&self, model: ModelId, field: ExprId, name: Name, sent: &mut Sent) {
        let unit = self.unit;
        if name == "query" {
            return self.take(model, field, "query", sent);
        }
        let parent = unit[field].parent;
        if let Some(relation) = self.models.relation(self.scene.resolver, model, name) {
            let whole = member_after(unit, field)
                .filter(|(name, _)| among(name, "of_type and_"))
                .map_or(field, |(_, link)| link);
            let taker = unit[whole].parent.map_or("", |it| called(unit, it));
            let is_compared = parent.is_some_and(|it| matches!(unit[it].kind, ExprKind::Binary { .. }));
            sent.name_after(&self.models[model], name.as_str());
            match (member_after(unit, field), relation.link) {
                _ if among(taker, NOT_LOADING) || is_compared => {}
                (Some(("contains", _)), super::relations::Link::Secondary(link)) => {
                    sent.statement.touch(self.models[link].entity.table, Mode::Read)
                }
                _ => self.models.join(relation, &mut sent.statement),
            }
            if among(taker, LOADERS) {
                self.models.load(relation.target, &mut sent.statement);
            }
            let tested = member_after(unit, field).filter(|(name, _)| among(name, "any has"));
            for (key, at) in tested.into_iter().flat_map(|(_, call)| keys(unit, call)) {
                self.name_field(relation.target, key.into(), Mode::Read, at, sent);
            }
        } else if self.models[model].entity.field(&name).is_some() {
            let is_key = parent.is_some_and(|it| matches!(unit[it].kind, ExprKind::Pair { key, .. } if key == field));
            let mut around = std::iter::successors(parent, |it| unit[*it].parent).take(3);
            let is_set = is_key && around.any(|it| among(called(unit, it), "update values"));
            sent.name_after(&self.models[model], name.as_str());
            self.name_field(model, name, if is_set { Mode::Write } else { Mode::Read }, field, sent);
        }
    }

    /// Before 2.0, `joinedload("lines.product")`.
    fn loading_by_name(&self, call: ExprId, sent: &mut Sent) {
        let unit = self.unit;
        let options =
            std::iter::successors(Some(call), |it| unit[*it].parent).find(|it| called(unit, *it) == "options");
        let mut models =
            options.and_then(|it| receiver(unit, it)).map(|it| self.subjects(it, false)).unwrap_or_default();
        let mut links = Vec::from_iter(std::iter::successors(Some(call), |it| receiver(unit, *it)));
        links.reverse();
        let paths = links.into_iter().flat_map(|it| positional(unit, it)).filter_map(|it| unit.string(it));
        for name in paths.flat_map(|it| it.split('.')) {
            let Some(relation) = models.pop().and_then(|it| self.models.relation(self.scene.resolver, it, name.into()))
            else {
                return;
            };
            self.models.join(relation, &mut sent.statement);
            self.models.load(relation.target, &mut sent.statement);
            models = vec![relation.target];
        }
    }

    /// `filter(text("total > 0"))` and `order_by("total")`.
    fn fragments(&self, call: ExprId, sent: &mut Sent) {
        let unit = self.unit;
        let fragment = |argument: ExprId| {
            let argument = self.local_value(argument).filter(|it| called(unit, *it) == "text").unwrap_or(argument);
            let mut links = std::iter::successors(Some(argument), |it| receiver(unit, *it));
            let written = links
                .find(|it| among(called(unit, *it), "text literal_column"))
                .and_then(|it| positional(unit, it).next());
            written.or(unit.string(argument).map(|_| argument))
        };
        for written in positional(unit, call).filter_map(fragment) {
            let models = receiver(unit, call).map(|it| self.subjects(it, false)).unwrap_or_default();
            let Some(model) = models.first().map(|it| &self.models[*it]) else { continue };
            let sql = strings::text_of(self.site(written), self.scene)
                .between(&format!("SELECT 1 FROM \"{}\" WHERE ", model.entity.table.name), "");
            sent.name_after(model, called(unit, call));
            sql.add_to(&mut sent.statement, &self.scene.mapping.catalog);
        }
    }
}
