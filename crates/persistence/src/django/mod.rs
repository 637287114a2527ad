//! Django's ORM, and the parts of Django and REST framework that use it on a project's behalf.

mod computed;
mod mentions;
mod migrations;
mod models;
mod orm;
mod values;
mod view;
mod web;
mod written;

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use throughline_program::{Frame, Program, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family, Flags, Name, Role};

use models::Models;
use values::{At, Kind, Memory, Object, Receiver, Rows, Thing};
pub use view::{Code, Fact, View};

use crate::{Effects, Library, Mapping, Place, Project, Scene, Statement};

struct Django<'p> {
    program: &'p Program,
    resolver: &'p Resolver<'p>,
    models: Models,
    signals: orm::Signals,
    /// For each of the project's managers and query sets, the rows that it serves.
    managed: HashMap<Sym, Vec<Rows>>,
    views: RefCell<Vec<web::Served>>,
    templates: web::Templates,
    memory: Memory,
    /// Set while a class's attribute is evaluated, which may lead back to its own class.
    is_in_attribute: Cell<bool>,
}

/// A call of one of the library's methods, by the project's code or by the library's own.
#[derive(Clone, Copy)]
struct Call<'c> {
    /// None where the library makes it.
    written: Option<&'c At>,
    place: Place,
    facts: &'c [Fact],
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    let Project { program, resolver, .. } = *project;
    if !project.imports(Family::Python, "django") && !project.imports(Family::Python, "rest_framework") {
        return None;
    }
    let classes = project
        .definitions(Family::Python)
        .filter(|(_, it)| it.kind == DefKind::Class && !it.shape().supertypes.is_empty());
    let classes = Vec::from_iter(classes.map(|(class, _)| class));
    let models = Models::read(project, &classes, mapping);
    let (managed, templates) = (managed(resolver, &models), web::Templates::read(project));
    let (signals, views, memory, is_in_attribute) = Default::default();
    let mut django = Django { program, resolver, models, signals, managed, views, templates, memory, is_in_attribute };
    django.signals = django.read_signals(project);
    // What was worked out so far did not know who sends the signals.
    django.memory = Memory::default();
    mapping.mentions.extend(django.mentions(&classes));
    mapping.mentions.extend(django.migrations(project));
    Some(Box::new(django))
}

fn managed(resolver: &Resolver, models: &Models) -> HashMap<Sym, Vec<Rows>> {
    let mut managed = HashMap::<Sym, Vec<Rows>>::default();
    for (id, model) in models.all.iter().enumerate() {
        for (at, manager) in model.managers.iter().enumerate() {
            let rows = Rows { manager: at, ..Rows::of(id) };
            for (class, rows) in [(manager.class, rows), (manager.queries, rows.queried())] {
                let lineage = class.into_iter().flat_map(|it| resolver.lineage(it));
                lineage.for_each(|it| managed.entry(it).or_default().push(rows));
            }
        }
    }
    managed
}

impl Library for Django<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        if self.program.family(site.file) == Family::Python {
            let at = At { site, frame: scene.frame.clone() };
            if self.is_ruled_out(&at) {
                effects.replaces_callees = true;
            } else {
                self.evaluating(&at, effects);
                self.add_fragments(&at, &scene.mapping.catalog, effects);
            }
        }
    }

    fn serve(&self, view: &View, effects: &mut Effects) {
        self.serving(view, effects);
    }
}

impl Django<'_> {
    fn evaluating(&self, at: &At, effects: &mut Effects) {
        let expr = &self.program[at.site];
        match expr.kind {
            ExprKind::Call { .. } => self.calling(at, effects),
            ExprKind::Field { object, name } if matches!(expr.role, Role::Value | Role::Callee) => {
                self.things(&at.to(object)).into_iter().for_each(|of| self.reading(of, name, at, effects));
            }
            _ => {}
        }
    }

    /// Counts the queries of a class's attribute where it is used, since a query set waits until then.
    fn evaluating_whole(&self, at: &At, effects: &mut Effects) {
        if self.is_in_attribute.replace(true) {
            return;
        }
        for site in written::within(self.resolver, at.site).filter(|it| written::callee(self.resolver, *it).is_some()) {
            let mut own = Effects::default();
            self.calling(&at.with(site), &mut own);
            effects.statements.extend(own.statements);
            effects.calls.extend(own.calls);
        }
        self.is_in_attribute.set(false);
    }

    fn calling(&self, at: &At, effects: &mut Effects) {
        if let Some(frames) = self.known_better(at) {
            effects.calls.extend(frames);
            (effects.replaces_callees, effects.is_understood) = (true, true);
        }
        let facts = self.facts_of(&at.frame);
        let call = Call { written: Some(at), place: Place::of_site(self.program, at.site), facts: &facts };
        let (name, receivers) = self.receivers(at).unwrap_or_default();
        for receiver in receivers.iter().filter(|it| self.own_method(**it, name).is_none()) {
            self.inherited(receiver.thing, &name, call, effects);
        }
        for made in self.constructed(at) {
            if let Thing::Object(form @ Object { kind: Kind::Form(_), .. }) = made {
                self.form_method(form, "__init__", call, effects);
            }
        }
        if receivers.iter().all(|it| it.thing.is_plain()) {
            self.function(at, call, effects);
        }
    }

    fn reading(&self, of: Thing, name: Name, at: &At, effects: &mut Effects) {
        let facts = self.facts_of(&at.frame);
        let call = Call { written: None, place: Place::of_site(self.program, at.site), facts: &facts };
        let property = self.own_method(of.into(), name).filter(|(it, _)| self.program[*it].is(Flags::GETTER));
        match (of, property) {
            (Thing::Model(_) | Thing::Class(_), _) => {}
            (_, Some((method, class))) if !of.is_plain() => {
                effects.calls.push(self.run_on(method, class, of, &[], &facts));
                effects.replaces_callees = true;
            }
            (Thing::Request, _) if name == "user" && self.program[at.site].role == Role::Value => {
                self.load_user("request.user", call.place, effects);
            }
            (Thing::Row(model, _), _) => self.follow_attribute(model, name, at, effects),
            (Thing::Object(object @ Object { kind: Kind::Serializer, .. }), _) if name == "data" => {
                self.invoke(Thing::Object(object), "to_representation", &[object.rows()], call, effects);
            }
            (Thing::Object(_), _) => {
                let is_shared =
                    |it: &At| self.program.unit(it.site.file).function_around(self.program[it.site].owner).is_none();
                let is_query = |it: &At| self.things(it).iter().any(|it| matches!(it, Thing::Rows(_)));
                let shared = self.attribute(of, name, &facts).into_iter().filter(|it| is_shared(it) && is_query(it));
                shared.for_each(|it| self.evaluating_whole(&it, effects));
            }
            _ => {}
        }
    }

    /// The library calls a method: the project's, where it has one, or else its own.
    fn invoke(&self, on: Thing, name: &str, given: &[Vec<Thing>], call: Call, effects: &mut Effects) {
        match self.hook(on, name, given, call.facts) {
            Some(frame) => effects.calls.push(frame),
            None => self.inherited(on, name, Call { written: None, ..call }, effects),
        }
    }

    fn hook(&self, on: Thing, name: &str, given: &[Vec<Thing>], facts: &[Fact]) -> Option<Frame> {
        let (method, class) = self.own_method(Receiver::from(on), name.into())?;
        Some(self.run_on(method, class, on, given, facts))
    }

    fn inherited(&self, on: Thing, name: &str, call: Call, effects: &mut Effects) {
        match on {
            Thing::Rows(rows) => self.rows_method(rows, name, call, effects),
            Thing::Row(model, age) => self.row_method(model, age, name, call, effects),
            Thing::Object(object) => match object.kind {
                Kind::View(_) => self.view_method(object, name, call, effects),
                Kind::Serializer => self.serializer_method(object, name, call, effects),
                Kind::Form(_) => self.form_method(object, name, call, effects),
                Kind::Plain => {}
            },
            _ => {}
        }
    }
}

fn statement(name: impl Into<String>, place: Place) -> Statement {
    Statement::new("Django", name, place)
}

/// A table whose name is computed has an empty one.
fn send(mut statement: Statement, effects: &mut Effects) {
    if statement.touches.iter().any(|it| it.table.name.is_empty()) {
        statement.touches.retain(|it| !it.table.name.is_empty());
        statement.unknown.push(statement.place);
    }
    effects.is_understood = true;
    if statement.tables().next().is_some() || !statement.unknown.is_empty() {
        effects.statements.push(statement);
    }
}
