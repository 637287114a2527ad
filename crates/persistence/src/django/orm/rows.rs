//! What is done to one row: saving it, deleting it with all that depends on it, and following its relations.

use foldhash::HashSet;
use throughline_syntax::{ExprKind, Name, Role};

use crate::django::models::{LinkId, ModelId, OnDelete, Route};
use crate::django::values::{Age, At, Thing};
use crate::django::written::keyword;
use crate::django::{Call, Django, send, statement};
use crate::{Effects, Mode, Place, Statement};

impl Django<'_> {
    pub(in crate::django) fn row_method(
        &self,
        model: ModelId,
        age: Age,
        name: &str,
        call: Call,
        effects: &mut Effects,
    ) {
        let models = &self.models;
        let mut statement = statement(format!("{}.{name}", models[model].name), call.place);
        match name {
            "save" | "save_base" => {
                let chosen =
                    call.written.and_then(|at| Some(at.with(keyword(self.resolver, at.site, "update_fields")?)));
                for (field, site) in chosen.map(|it| self.texts(&it)).unwrap_or_default() {
                    models.look_up(
                        model,
                        &field,
                        Mode::Write,
                        Some(Place::of_site(self.program, site)),
                        &mut statement,
                    );
                }
                if statement.touches.is_empty() {
                    models.touch_rows(model, Mode::Write, &mut statement);
                }
                self.signal_saving(model, age, effects);
            }
            "asave" | "adelete" => match self.hook(Thing::Row(model, age), &name[1..], &[], &[]) {
                Some(own) => effects.calls.push(own),
                None => self.row_method(model, age, &name[1..], call, effects),
            },
            "delete" => self.deleting(model, &mut statement, effects),
            "full_clean" | "validate_unique" => {
                effects
                    .calls
                    .extend(self.hook(Thing::Row(model, age), "clean", &[], &[]).filter(|_| name == "full_clean"));
                for field in models.family(model).flat_map(|it| &models[it].unique) {
                    models.look_up(model, field, Mode::Read, None, &mut statement);
                }
            }
            _ if name.ends_with("refresh_from_db")
                || name.starts_with("get_next_by_")
                || name.starts_with("get_previous_by_") =>
            {
                models.touch_rows(model, Mode::Read, &mut statement);
            }
            _ => {}
        }
        send(statement, effects);
    }

    /// A relation's attribute is loaded when it is first read.
    pub(in crate::django) fn follow_attribute(&self, model: ModelId, name: Name, at: &At, effects: &mut Effects) {
        let Some(id) = self.models.accessor(model, &name) else { return };
        let (link, place) = (self.models.links[id], Place::of_site(self.program, at.site));
        if link.is_many || self.program[at.site].role != Role::Value || self.is_just_assigned(at) {
            return;
        }
        let mut statement = statement(format!("{}.{name}", self.models[model].name), place);
        self.models.cross(id, &mut statement);
        if let Route::Key(table, column) = link.route {
            statement.name_column(table, column, Mode::Read, place);
        }
        send(statement, effects);
    }

    /// Whether the function has already given the attribute a row, which then needs no loading.
    fn is_just_assigned(&self, at: &At) -> bool {
        let (unit, expr) = (self.program.unit(at.site.file), &self.program[at.site]);
        let first_line = unit.function_around(expr.owner).map_or(expr.line, |it| unit[it].line);
        let mut earlier = unit.exprs_before(at.site.expr).take_while(|(_, it)| it.line >= first_line).take(2000);
        earlier.any(|(id, it)| {
            let is_write =
                it.role == Role::Write && matches!(it.kind, ExprKind::Field { .. }) && it.name() == expr.name();
            is_write && unit.dotted(id).is_some() && unit.dotted(id) == unit.dotted(at.site.expr)
        })
    }

    pub(in crate::django) fn relating(&self, link: LinkId, statement: &mut Statement, effects: &mut Effects) {
        self.models.relate(link, statement);
        if let Route::Through(through) = self.models.links[link].route {
            self.signal("m2m_changed", through, None, effects);
        }
    }

    /// Django itself finds the rows that depend on these, and sends the signals for each. It calls no `delete` of theirs.
    pub(super) fn deleting(&self, model: ModelId, statement: &mut Statement, effects: &mut Effects) {
        let models = &self.models;
        let (mut pending, mut seen) = (vec![model], HashSet::default());
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            statement.touch(models[next].table, Mode::Write);
            for signal in ["pre_delete", "post_delete"] {
                self.signal(signal, next, Some(Age::Stored), effects);
            }
            pending.extend(&models[next].parents);
            for dependent in &models[next].dependents {
                let table = models[dependent.model].table;
                // A row of one subclass has none in the table of another.
                let is_sibling =
                    models[dependent.model].parents.contains(&next) && models[model].parents.contains(&next);
                match dependent.on_delete {
                    OnDelete::Cascade
                        if is_sibling
                            && models.key(dependent.model).is_some_and(|it| it.column == dependent.column) => {}
                    OnDelete::Cascade => pending.push(dependent.model),
                    OnDelete::Set => {
                        statement.touch(table, Mode::Write);
                        statement.imply_column(table, dependent.column, Mode::Write);
                    }
                    OnDelete::Protect => statement.touch(table, Mode::Read),
                    OnDelete::Nothing => {}
                }
            }
        }
    }
}
