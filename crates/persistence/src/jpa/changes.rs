//! The changes that code makes to entities. They tell which relations a `save` writes, and what a transaction
//! writes with no `save` at all.

use std::rc::Rc;

use foldhash::HashSet;
use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Flags};

use super::Jpa;
use super::annotation::Annotation;
use super::code::{Call, field_of_getter, local, values};
use super::mappers::Filling;
use super::methods::is_saving;
use super::model::ClassId;
use crate::memo::{Depth, Memo};
use crate::{Place, Statement};

const ADDING: &str = "add addAll put putAll putIfAbsent set addFirst addLast";
const REMOVING: &str = "remove removeAll removeIf retainAll clear";
const DEPTH_LIMIT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Change {
    /// None in an embedded object's or a base's code, until a caller tells.
    pub class: Option<ClassId>,
    /// None where any may be changed.
    pub field: Option<Sym>,
    pub how: How,
    object: Object,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum How {
    Set,
    Added,
    /// It is given an entity that has its row already.
    Linked,
    Removed,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    /// The receiver of the function, or a part of it.
    This,
    Loaded,
    /// It was loaded, and a statement already stands for the change.
    Written,
    Other,
}

#[derive(Default)]
pub(super) struct Changes {
    known: Memo<Frame, Rc<[Change]>>,
    depth: Depth<DEPTH_LIMIT>,
}

impl Change {
    pub fn is_loaded(&self) -> bool {
        matches!(self.object, Object::Loaded | Object::Written)
    }
}

impl Jpa<'_> {
    pub(super) fn add_saving(&self, statement: &mut Statement, class: ClassId, call: Call, frame: &Frame) {
        let argument = call.argument(0).or_else(|| self.supplier(call));
        let classes = argument.map(|it| self.resolver.classes_in(it, frame)).unwrap_or_default();
        let class =
            self.model.among(&classes).filter(|it| self.model.family(class).any(|own| own == *it)).unwrap_or(class);
        let origin = argument.map(|it| self.origin(it));
        // Spring Data JDBC writes a whole aggregate every time.
        let origin = origin.filter(|it| !it.is_filled && !it.is_unknown && !self.model.classes[class].is_relational);
        let changes = origin.map(|origin| {
            let frames = origin.callers.into_iter().map(Frame::of).chain([frame.clone()]);
            Vec::from_iter(frames.flat_map(|it| self.changes(&it).to_vec()))
        });
        self.model.save(statement, class, changes.as_deref());
    }

    /// What is written as a transaction ends.
    pub(super) fn flush_statement(&self, frame: &Frame) -> Option<Statement> {
        let (function, program) = (frame.function, self.resolver.program);
        let changes = self.is_transactional(function).then(|| self.changes(frame))?;
        let name = format!("{} (on commit)", program.unit(function.file).qualified_name(function.def));
        let mut statement = Statement::new("JPA", name, Place::of_sym(program, function));
        for Change { class, field, how, .. } in changes.iter().filter(|it| it.object == Object::Loaded) {
            let holders = field.and_then(|it| self.model.holders.get(&it)).map_or(&[][..], Vec::as_slice);
            let shares = |first: &&ClassId| holders.iter().all(|it| self.model.family(**first).any(|own| own == *it));
            match (class.or(holders.first().filter(shares).copied()), field) {
                (Some(class), _) if self.model.classes[class].is_relational => {}
                (Some(class), Some(field)) => self.model.change(&mut statement, class, *field, *how),
                (Some(class), None) => self.model.save(&mut statement, class, Some(&[])),
                (None, _) => {}
            }
        }
        Some(statement).filter(|it| !it.touches.is_empty())
    }

    fn is_transactional(&self, function: Sym) -> bool {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let on = |sym| Annotation::on(resolver, sym, "Transactional");
        let Some(class) = resolver.class_of_member(function).filter(|_| program[function].kind == DefKind::Method)
        else {
            return false;
        };
        let of_method = resolver
            .members_of(class, program[function].name)
            .into_iter()
            .filter(|it| *it == function || program.parent(*it) != class)
            .find_map(on);
        let annotation = of_method.or_else(|| resolver.lineage(class).into_iter().find_map(on));
        annotation.filter(|_| !program[function].is(Flags::PRIVATE | Flags::STATIC)).is_some_and(|it| {
            let has_none = |kind| it.says("propagation", kind) || it.says("value", kind);
            it.flag("readOnly") != Some(true) && !["NOT_SUPPORTED", "NEVER", "SUPPORTS"].into_iter().any(has_none)
        })
    }

    /// Those of a function and of all that it calls.
    fn changes(&self, frame: &Frame) -> Rc<[Change]> {
        let Changes { known, depth } = &self.changes;
        depth.remember(known, frame, || self.find_changes(frame)).unwrap_or_default()
    }

    fn find_changes(&self, frame: &Frame) -> Rc<[Change]> {
        let (mut changes, mut saved, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for site in self.resolver.body(frame.function) {
            self.add_changes(site, frame, &mut changes);
            let saving = Call::at(self.resolver, site).filter(|it| is_saving(it.name));
            saved.extend(
                saving
                    .into_iter()
                    .flat_map(|it| self.repositories_at(it, frame))
                    .filter_map(|it| self.model.id(it.domain?)),
            );
        }
        for change in changes.iter_mut().filter(|it| it.object == Object::Loaded) {
            if change.class.is_some_and(|it| saved.contains(&it)) {
                change.object = Object::Written;
            }
        }
        changes.retain(|it| seen.insert(*it));

        changes.into()
    }

    fn add_changes(&self, site: Site, frame: &Frame, changes: &mut Vec<Change>) {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let own = |field, how| Change { class: None, field, how, object: Object::This };
        let call = Call::at(resolver, site);
        let giving = |how, field: Sym, value: Option<Site>| {
            let is_linked = how != How::Removed
                && self.model.cascades_save(field)
                && value.is_some_and(|it| self.origin(it).is_stored());
            own(Some(field), if is_linked { How::Linked } else { how })
        };
        match program[site].kind {
            ExprKind::Assign { target, value } => {
                let how =
                    if matches!(program[site.file.site(value)].kind, ExprKind::Null) { How::Removed } else { How::Set };
                let field = self
                    .field_at(site.file.site(target), frame)
                    .filter(|_| local(resolver, site.file.site(target)).is_none());
                return changes.extend(field.map(|(field, object)| {
                    self.made_on(object, giving(how, field, Some(site.file.site(value))), frame)
                }));
            }
            ExprKind::Call { .. } | ExprKind::MethodRef { .. } | ExprKind::New { .. } => {}
            _ => return,
        }
        let callees = resolver.callees(site, frame).frames;
        if let Some(Filling { class, object, fields }) = call.and_then(|it| self.filling(it, frame, &callees)) {
            let is_loaded = object.is_some_and(|it| self.origin(it).is_loaded);
            let object = if is_loaded { Object::Loaded } else { Object::Other };
            let fields = fields.map_or(vec![None], |all| all.into_iter().map(Some).collect());
            return changes.extend(fields.into_iter().map(|field| Change {
                class: Some(class),
                field,
                how: How::Set,
                object,
            }));
        }
        if let Some(call) = call.filter(|_| callees.is_empty()) {
            let how =
                listed(call.name, ADDING).then_some(How::Added).or(listed(call.name, REMOVING).then_some(How::Removed));
            if let Some((how, (field, object))) = how.and_then(|how| Some((how, self.field_at(call.receiver?, frame)?)))
            {
                changes.push(self.made_on(object, giving(how, field, call.arguments().last()), frame));
            }
        }
        for callee in callees {
            let (function, definition) = (callee.function, &program[callee.function]);
            let (parameters, is_implied) = (&definition.shape().parameters, definition.is(Flags::IMPLIED));
            let made = match definition.shape().stands_for.map(|it| function.file.sym(it)) {
                _ if is_implied && parameters.is_empty() => Vec::new(),
                Some(field) => Vec::from_iter(
                    self.model
                        .holders
                        .contains_key(&field)
                        .then(|| giving(How::Set, field, call.and_then(|it| it.argument(0)))),
                ),
                None if is_implied => {
                    let class = self.model.id(program.parent(function));
                    Vec::from_iter(class.map(|_| Change { class, ..own(None, How::Set) }))
                }
                None => self.changes(&callee).to_vec(),
            };
            let is_flushed = made.iter().any(|it| it.object == Object::Loaded) && self.is_transactional(function);
            changes.extend(made.into_iter().map(|change| match (change.object, call) {
                (Object::This, Some(call))
                    if call.is_reference()
                        && !matches!(call.receiver.map(|it| program[it].kind), Some(ExprKind::This)) =>
                {
                    let object = if self.receiver_origin(call).is_loaded { Object::Loaded } else { Object::Other };
                    Change { object, ..self.made_on(call.receiver, change, frame) }
                }
                (Object::This, Some(call)) => self.made_on(call.receiver, change, frame),
                // As in `super(…)`.
                (Object::This, None) if matches!(program[site].kind, ExprKind::Call { .. }) => change,
                (Object::This, None) => Change { object: Object::Other, ..self.made_on(Some(site), change, frame) },
                (Object::Loaded, _) if is_flushed => Change { object: Object::Written, ..change },
                _ => change,
            }));
        }
    }

    /// The stored field whose value `site` is, and the object that has it: None for an unwritten `this`.
    pub(super) fn field_at(&self, site: Site, frame: &Frame) -> Option<(Sym, Option<Site>)> {
        let (resolver, unit) = (self.resolver, self.resolver.program.unit(site.file));
        let site = local(resolver, site).map_or(Some(site), |it| values(unit, it).next())?;
        let (field, object) = match unit[site.expr].kind {
            ExprKind::Name { .. } => (resolver.definition(site)?, None),
            ExprKind::Field { object, .. } => (resolver.definition(site)?, Some(site.file.site(object))),
            _ => {
                let call = Call::at(resolver, site)?;
                (field_of_getter(resolver, *resolver.definitions_in(call.head, frame).first()?)?, call.receiver)
            }
        };
        self.model.holders.contains_key(&field).then_some((field, object))
    }

    /// A change to `this`, as the code that has the object at `object` sees it.
    fn made_on(&self, mut object: Option<Site>, mut change: Change, frame: &Frame) -> Change {
        let is_this = |it: &Site| matches!(self.resolver.program[*it].kind, ExprKind::This | ExprKind::Super);
        let first = object;
        for _ in 0..DEPTH_LIMIT {
            let classes = object
                .map_or(Vec::from_iter(self.resolver.receiver_in(frame)), |it| self.resolver.classes_in(it, frame));
            let holders = change.field.and_then(|it| self.model.holders.get(&it));
            let class = self.model.among(&classes).filter(|it| holders.is_none_or(|holders| holders.contains(it)));
            change.class = change.class.or(class);
            let Some(site) = object.filter(|it| !is_this(it)) else { return change };
            // A part of an entity is loaded if the entity is.
            let Some((_, outer)) = self.field_at(site, frame).filter(|_| change.field.is_some()) else { break };
            object = outer;
        }
        let is_loaded = first.is_some_and(|it| self.origin(it).is_loaded);
        Change { object: if is_loaded { Object::Loaded } else { Object::Other }, ..change }
    }
}
