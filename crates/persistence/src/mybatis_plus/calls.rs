//! The calls that run a statement: on a mapper, a service, an entity, a chain or `Db`.

use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Flags, Name};

use super::Plus;
use super::conditions::add_fragment;
use super::operations::{Operation, is_own_call};
use super::wrappers::{Wrapper, ends_chain};
use crate::code::{name_of, object_of};
use crate::strings::texts_of;
use crate::{Effects, Entity, Mode, Place, Scene, Statement};

const OWN_HOLDERS: &str = "BaseMapper MPJBaseMapper IService ServiceImpl IRepository";
/// A framework on top of the library has bases of its own, whose names end alike.
const HOLDER_ENDINGS: &[&str] = &["Mapper", "Dao", "Service", "ServiceImpl", "Repository", "Model"];

/// A mapper, a service or an active record.
pub(super) struct Holder<'s> {
    pub entity: Option<&'s Entity>,
    class: Option<Sym>,
}

/// A call that goes to the database.
pub(super) struct Run<'s> {
    holder: Holder<'s>,
    method: Name,
    operations: Vec<Operation>,
    pub wrappers: Vec<Wrapper<'s>>,
    /// The project's methods that take the place of the library's.
    overriders: Vec<Frame>,
    /// The method is a base mapper's, which may take a column's name first.
    is_of_base: bool,
}

impl Plus {
    pub(super) fn call(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let Some(run) = self.run_at(site, scene) else {
            let is_call = matches!(scene.program[site].kind, ExprKind::Call { .. });
            let unit = scene.program.unit(site.file);
            let is_condition = is_call && super::conditions::takes(name_of(unit, unit.head(site.expr))).is_some();
            effects.is_understood |= is_condition && self.wrapper(site, scene).is_some();
            return;
        };
        effects.is_understood = true;
        effects.calls.extend(run.overriders.iter().cloned());
        match run.holder.entity {
            _ if run.operations.is_empty() => {}
            Some(entity) => effects.statements.push(self.statement(site, &run, entity, scene)),
            None => effects.has_unknown_table = true,
        }
    }

    pub(super) fn run_at<'s>(&self, site: Site, scene: &Scene<'s>) -> Option<Run<'s>> {
        let (program, unit) = (scene.program, scene.program.unit(site.file));
        let callee = match unit[site.expr].kind {
            ExprKind::Call { callee, .. } => site.file.site(callee),
            ExprKind::MethodRef { .. } => site,
            _ => return None,
        };
        let (method, object) = (program[callee].name()?, object_of(unit, callee.expr).map(|it| site.file.site(it)));
        let is_of_simple_query = object.is_some_and(|it| name_of(unit, it.expr) == "SimpleQuery");
        let operation = Operation::named(&method).or(is_of_simple_query.then_some(Operation::Load));
        if operation.is_none()
            && !self.base_mappers.iter().any(|it| program.unit(it.file).members_named(it.def, method).next().is_some())
        {
            return None;
        }
        let arguments = Vec::from_iter(unit.arguments(site.expr).iter().map(|it| site.file.site(*it)));
        let given = || Vec::from_iter(arguments.iter().filter_map(|it| self.wrapper(*it, scene)));
        let run = |holder, wrappers, operations| Run {
            holder,
            method,
            operations,
            wrappers,
            overriders: Vec::new(),
            is_of_base: false,
        };

        // A base mapper's methods count where they are called, which is where the entity and the conditions are.
        if self.base_mappers.contains(&program.parent(scene.frame.function)) && is_own_call(scene.resolver, callee) {
            return Some(run(Holder { entity: None, class: None }, given(), Vec::new()));
        }
        if let Some(chain) = object.and_then(|it| self.wrapper(it, scene)) {
            let entity = chain.entity.or_else(|| self.entity_of_getters(site, scene));
            return ends_chain(unit, site.expr)
                .then(|| run(Holder { entity, class: None }, vec![chain], Vec::from_iter(operation)));
        }
        if self.wrapper(site, scene).is_some() {
            return None;
        }
        let is_db = object.is_some_and(|it| name_of(unit, it.expr) == "Db");
        if (is_db || is_of_simple_query) && unit.imports("com.baomidou.mybatisplus.extension.toolkit") {
            let wrappers = given();
            let entity = wrappers.iter().find_map(|it| it.entity);
            let entity = entity.or_else(|| arguments.iter().find_map(|it| self.entity_at(*it, scene)));
            let entity = entity.or_else(|| self.entity_of_getters(site, scene));
            return Some(run(Holder { entity, class: None }, wrappers, vec![operation?]));
        }

        let mut run = run(self.holder(callee, scene)?, given(), Vec::from_iter(operation));
        // A raw `IService` that is given a row shows its table all the same.
        let of_arguments = || arguments.iter().find_map(|it| self.entity_at(*it, scene));
        run.holder.entity = run.holder.entity.or_else(of_arguments);
        let mut own = scene.resolver.definitions_in(callee, scene.frame);
        own.retain(|it| may_take(*it, !run.wrappers.is_empty(), scene));
        let is_of_base = |it: Sym| self.base_mappers.contains(&program.parent(it));
        let has_statement = |method: Sym| {
            let frame = scene.resolver.frame_on(method, run.holder.class.unwrap_or(program.parent(method)));
            !Scene { frame: &frame, ..*scene }.effects_of_entering().statements.is_empty()
        };
        let is_abstract = |it: &Sym| program[*it].shape().body.is_none();
        if let Some(base) = own.iter().find(|it| is_of_base(**it) && !(is_abstract(it) && has_statement(**it))) {
            (run.operations, run.is_of_base) = (Operation::of_base_method(scene.resolver, *base, is_of_base), true);
        } else if own.is_empty() {
            self.find_overriders(&mut run, site, object, scene);
        } else if !own.iter().all(|it| {
            is_abstract(it)
                && Operation::is_of_every_mapper(&method)
                && !has_statement(*it)
                && self.is_unimplemented(*it, scene)
        }) {
            return None;
        }
        Some(run)
    }

    fn is_unimplemented(&self, method: Sym, scene: &Scene) -> bool {
        scene.resolver.overriders(method).iter().all(|it| scene.program[*it].shape().body.is_none())
    }

    /// What the method that `callee` names is called on.
    pub(super) fn holder<'s>(&self, callee: Site, scene: &Scene<'s>) -> Option<Holder<'s>> {
        let Scene { program, resolver, frame, .. } = *scene;
        let object = object_of(program.unit(callee.file), callee.expr).map(|it| callee.file.site(it));
        let (types, class) = match object.filter(|it| !matches!(program[*it].kind, ExprKind::Super)) {
            Some(object) => {
                (resolver.library_types_in(object, frame), resolver.classes_in(object, frame).first().copied())
            }
            None => resolver.receiver_in(frame).map(|it| (resolver.library_types_of(it), Some(it)))?,
        };
        let fitting = types.iter().filter(|(name, _)| HOLDER_ENDINGS.iter().any(|it| name.ends_with(it)));
        let arguments = Vec::from_iter(fitting.clone().flat_map(|(_, arguments)| arguments.iter().flatten().copied()));
        let is_record = fitting.clone().any(|(name, _)| *name == "Model");
        let of_mappers =
            arguments.iter().flat_map(|it| resolver.library_types_of(*it)).flat_map(|(_, it)| it).flatten();
        let classes = class.filter(|_| is_record).into_iter().chain(arguments.iter().copied()).chain(of_mappers);
        let entity = self.entity_among(classes, scene);
        let is_spring_data = fitting.clone().any(|(name, _)| {
            listed(name, "JpaRepository PagingAndSortingRepository MongoRepository ElasticsearchRepository")
        });
        let is_surely_one = types.iter().any(|(name, _)| listed(name, OWN_HOLDERS))
            || class.is_some_and(|it| self.base_mappers.contains(&it));
        (entity.is_some() && !is_spring_data || is_surely_one).then_some(Holder { entity, class })
    }

    /// The resolver does not know the library's signatures well enough to find what overrides them.
    fn find_overriders(&self, run: &mut Run, call: Site, object: Option<Site>, scene: &Scene) {
        let Scene { program, resolver, .. } = *scene;
        let is_super = object.is_some_and(|it| matches!(program[it].kind, ExprKind::Super));
        let Some(class) = run.holder.class.filter(|it| !is_super && !self.entities.contains_key(it)) else { return };
        let is_of_entity = |it: &&Sym| {
            let arguments = resolver.library_types_of(**it).into_iter().flat_map(|(_, it)| it).flatten();
            let is_concrete = program[**it].kind == DefKind::Class && !program[**it].is(Flags::ABSTRACT);
            is_concrete
                && self.entity_among(arguments, scene).map(|it| it.class) == run.holder.entity.map(|it| it.class)
        };
        let count = program.unit(call.file).arguments(call.expr).len();
        let is_reference = matches!(program[call].kind, ExprKind::MethodRef { .. });
        let overrider = |class: &Sym| {
            let found = resolver.members_of(*class, run.method).into_iter().find(|it| {
                let shape = program[*it].shape();
                let is_declared = |it: &Sym| {
                    program[*it].shape().body.is_none() && resolver.lineage(*class).contains(&program.parent(*it))
                };
                let is_new = !resolver.overridden(*it).iter().any(is_declared);
                let is_marked = program.unit(it.file).annotation(it.def, "Override").is_some();
                shape.body.is_some()
                    && (is_reference || shape.parameters.len() == count)
                    && is_new
                    && is_marked
                    && may_take(*it, !run.wrappers.is_empty(), scene)
                    && *it != scene.frame.function
            });
            found.map(|it| resolver.frame_on(it, *class))
        };
        let found = Vec::from_iter(resolver.subclasses(class).iter().filter(is_of_entity).map(overrider));
        if !found.is_empty() && found.iter().all(Option::is_some) {
            run.operations.clear();
        }
        run.overriders = found.into_iter().flatten().collect();
    }

    /// Where Java infers a wrapper's entity from the getters that it is given.
    fn entity_of_getters<'s>(&self, call: Site, scene: &Scene<'s>) -> Option<&'s Entity> {
        let unit = scene.program.unit(call.file);
        unit.descendants(call.expr).find_map(|it| match unit[it].kind {
            ExprKind::MethodRef { object, .. } => self.entity_at(call.file.site(object), scene),
            _ => None,
        })
    }

    fn statement(&self, call: Site, run: &Run, entity: &Entity, scene: &Scene) -> Statement {
        let (program, unit) = (scene.program, scene.program.unit(call.file));
        let name = format!("{}.{}", run.holder.class.map_or(entity.name, |it| program[it].name), run.method);
        let mut statement = Statement::new(self.name, name, Place::of_site(program, call));
        let arguments = Vec::from_iter(unit.arguments(call.expr).iter().map(|it| call.file.site(*it)));
        let mut is_selective = false;
        for condition in self.conditions(scene).iter() {
            if run.wrappers.iter().any(|it| it.origin == condition.origin) {
                is_selective |= self.add_condition(condition, Some(entity), scene, &mut statement).is_selective;
            }
        }
        for argument in arguments.iter().filter(|_| run.is_of_base) {
            if let Some(field) = self.field_named(*argument, Some(entity), scene) {
                statement.name_column(field.table, field.column, Mode::Read, Place::of_site(program, *argument));
            }
        }
        if let (true, [first, _, ..]) =
            (run.is_of_base && unit.string(arguments.first().map_or(call.expr, |it| it.expr)).is_some(), &arguments[..])
        {
            let texts = texts_of(*first, scene.resolver, scene.frame);
            texts.iter().for_each(|text| add_fragment(text, (" WHERE ", ""), Some(entity), scene, &mut statement));
        }
        let takes_entity = || {
            let plain = arguments.iter().filter(|it| self.wrapper(**it, scene).is_none());
            run.wrappers.is_empty() || plain.into_iter().any(|it| !matches!(program[*it].kind, ExprKind::Null))
        };
        let logic_column = entity.class.and_then(|it| *self.entities.get(&it)?);
        for operation in &run.operations {
            match operation {
                Operation::Load if !is_selective => statement.touch_entity(entity, Mode::Read),
                Operation::Load | Operation::Count => statement.touch(entity.table, Mode::Read),
                Operation::Update if !takes_entity() => statement.touch(entity.table, Mode::Write),
                Operation::Insert | Operation::Update => statement.touch_entity(entity, Mode::Write),
                Operation::Save => {
                    statement.touch(entity.table, Mode::Read);
                    statement.touch_entity(entity, Mode::Write);
                }
                Operation::Delete => {
                    statement.touch(entity.table, Mode::Write);
                    logic_column.iter().for_each(|it| statement.imply_column(entity.table, *it, Mode::Write));
                }
            }
        }
        statement
    }
}

/// An overload of the project's that takes no wrapper is not the one that is given a wrapper.
fn may_take(method: Sym, is_given_wrapper: bool, scene: &Scene) -> bool {
    let unit = scene.program.unit(method.file);
    let mut types = unit[method.def].shape().parameters.iter().filter_map(|it| unit[*it].ty);
    let is_wrapper = |name: &str| name.contains("Wrapper") || listed(name, "MPJBaseJoin Example Condition Object");
    !is_given_wrapper || types.any(|it| is_wrapper(name_of(unit, unit.head(it))))
}
