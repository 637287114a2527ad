//! The functions that an expression may run.

use std::rc::Rc;

use foldhash::HashMap;
use throughline_core::files::is_test_file;
use throughline_core::text::listed;
use throughline_syntax::{DefKind, ExprKind, Family, Flags, Role};

use super::value::THIS;
use super::{Env, Found, Frame, Resolver, Value, Want};
use crate::model::{Site, Sym};

/// How many types may make up one that a frame holds.
const TOLD_SIZE_LIMIT: usize = 50;

/// These take a function, or are asked of one, and do not run it.
const NAMERS: &str = "delete_memoized cache_clear invalidate reverse url_for disconnect removeListener off __name__";

/// Methods, each with the class that it runs on.
pub(super) type Implementations = Rc<[(Sym, Sym)]>;

#[derive(Debug, Default)]
pub struct Callees {
    /// A method with no body is among them, since a library may implement it.
    pub frames: Vec<Frame>,
    /// It is a call, and nothing shows whether of the project's code or of a library's.
    pub is_unknown: bool,
}

impl Resolver<'_> {
    /// What runs for a call, a construction, a read of a computed property, or a function that is handed on.
    pub fn callees(&self, site: Site, frame: &Frame) -> Callees {
        let (unit, expr) = (self.unit(site.file), &self.program[site]);
        let mut callees = Callees::default();
        match expr.kind {
            // Go's literals run no code.
            ExprKind::New { .. } if self.family(site.file) == Family::Go => {}
            ExprKind::Call { callee: head, .. } | ExprKind::New { class: head, .. } => {
                let head = match unit[head].kind {
                    ExprKind::Generic { base, .. } => base,
                    ExprKind::Index { object, .. } if self.family(site.file) == Family::Go => object,
                    _ => head,
                };
                let head = site.file.site(head);
                self.add_callees(&self.binding_in(head, frame), head, Some(site), frame, &mut callees);
            }
            ExprKind::MethodRef { name, .. } if name == "new" => {
                for class in self.own_among(self.binding(site)) {
                    self.add_callees(&self.constructor(class, Want::Call(site)), site, None, frame, &mut callees);
                }
                callees.is_unknown = false;
            }
            ExprKind::Name { .. } | ExprKind::Field { .. } | ExprKind::MethodRef { .. }
                if matches!(expr.role, Role::Value | Role::Write | Role::Annotation)
                    && self.may_name_a_function(site) =>
            {
                let found = self.binding_in(site, frame);
                let runs = |sym: &Sym| {
                    let definition = &self.program[*sym];
                    definition.kind.is_callable() && definition.is(Flags::SETTER) == (expr.role == Role::Write)
                };
                if self.own_among(found.clone()).iter().any(runs) {
                    self.add_callees(&found, site, None, frame, &mut callees);
                }
                callees.is_unknown = false;
            }
            _ => {}
        }
        callees.frames.retain(|it| it.function == frame.function || !self.is_in_body(it.function, frame.function));
        callees.frames.dedup();
        callees
    }

    /// The project's classes that derive from `class`, tests aside.
    pub fn subclasses(&self, class: Sym) -> &[Sym] {
        let all = self.subclasses.get_or_init(|| {
            let mut all = HashMap::<Sym, Vec<Sym>>::default();
            for (id, file) in self.program.files().filter(|(_, file)| !is_test_file(&file.path)) {
                let definitions = file.unit.definitions();
                for (def, _) in definitions.filter(|(_, it)| it.kind.is_class() && !it.shape().supertypes.is_empty()) {
                    let bases = self.lineage(id.sym(def)).into_iter().skip(1);
                    bases.for_each(|base| all.entry(base).or_default().push(id.sym(def)));
                }
            }
            all
        });
        all.get(&class).map_or(&[], Vec::as_slice)
    }

    /// Spares resolving every name in the program.
    fn may_name_a_function(&self, site: Site) -> bool {
        let unit = self.unit(site.file);
        let taker = unit[site.expr].parent.and_then(|it| unit[unit.head(it)].name());
        match unit[site.expr].kind {
            ExprKind::MethodRef { .. } => true,
            _ if self.family(site.file) == Family::Java || taker.is_some_and(|it| listed(&it, NAMERS)) => false,
            ExprKind::Name { binding: Some(def), .. } => {
                unit[def].kind.is_callable() || unit[def].kind == DefKind::Import
            }
            _ => true,
        }
    }

    fn add_callees(&self, found: &Found, head: Site, call: Option<Site>, frame: &Frame, callees: &mut Callees) {
        match found {
            Found::Each(all) | Found::Unsure(all) => {
                all.iter().for_each(|found| self.add_callees(found, head, call, frame, callees));
            }
            Found::Other(Value::Function(..) | Value::Class(_)) | Found::Unknown => {
                self.add_held(None, head, call, frame, callees);
            }
            Found::Other(_) => {}
            Found::Def(sym, env) if self.program[*sym].kind.is_callable() => {
                self.add_function(*sym, env, head, call, frame, callees);
            }
            Found::Def(sym, _) if self.program.is_library(sym.file) => {}
            Found::Def(sym, _) => self.add_held(Some(*sym), head, call, frame, callees),
        }
    }

    /// For a class, or a variable that holds a function.
    fn add_held(&self, holder: Option<Sym>, head: Site, call: Option<Site>, frame: &Frame, callees: &mut Callees) {
        let (mut value, count) = (self.value_in(head, frame), callees.frames.len());
        let is_store = |it: &Sym| {
            matches!(self.program[*it].kind, DefKind::Field | DefKind::Variable) && !self.program[*it].is(Flags::LOCAL)
        };
        if let Some(store) =
            holder.filter(|it| self.family(it.file) == Family::Go && is_store(it) && self.program[*it].ty.is_some())
        {
            let Some(held) = self.go_held_functions(store) else { return callees.is_unknown = true };
            value = Value::union(held.into_iter().chain([value]));
        }
        for held in value.alternatives() {
            let found = match (held, call) {
                (Value::Function(function, env), _) => Found::Def(*function, env.clone()),
                (Value::Class(class), Some(call)) => self.constructor(*class, Want::Call(call)),
                (Value::Instance(..), Some(call)) if self.family(head.file) == Family::Python => {
                    self.member(Family::Python, held, "__call__".into(), Want::Call(call))
                }
                _ => Found::Unknown,
            };
            if let Found::Def(function, env) = found
                && self.program[function].kind.is_callable()
            {
                self.add_function(function, &env, head, call, frame, callees);
            }
        }
        if callees.frames.len() == count && !value.alternatives().iter().any(Value::is_known) {
            // As in `const find = cached(async (id) => …)`.
            let wraps = |it: &Sym| self.body(*it).any(|part| matches!(self.program[part].kind, ExprKind::Function(_)));
            match holder.filter(|it| self.program[*it].kind != DefKind::Parameter) {
                Some(holder) if wraps(&holder) => callees.frames.push(Frame::of(holder)),
                // A callback's code is counted where it is written.
                None if holder.is_some() => {}
                _ => callees.is_unknown = true,
            }
        }
    }

    fn add_function(&self, function: Sym, env: &Env, head: Site, call: Option<Site>, frame: &Frame, to: &mut Callees) {
        let is_super = matches!(self.program[head].kind,
            ExprKind::Field { object, .. } if self.is_super(head.file.site(object)));
        let own = || self.receiver_in(frame).map(|it| frame.env.receiver().cloned().unwrap_or(Value::instance(it)));
        // Java's unwritten `this`, where the method is not looked up on it.
        let is_private = self.family(head.file) == Family::Java
            && self.program[function].is(Flags::PRIVATE)
            && matches!(self.program[head].kind, ExprKind::Name { .. })
            && !self.program[function].is(Flags::STATIC)
            && self.class_of_member(function) == self.class_of_member(frame.function);
        let receiver = if is_super || is_private { own() } else { env.receiver().cloned() };
        let receiver = receiver.unwrap_or(Value::instance(self.holder(function)));
        let is_virtual = self.program[function].kind == DefKind::Method
            && !is_super
            && !self.program[function].is(Flags::STATIC | Flags::PRIVATE);
        let mut targets = vec![(function, receiver.clone())];
        if let (Value::Instance(class, _), true) = (&receiver, is_virtual) {
            let others = self.implementations(*class, function);
            let others = self.narrowed_by_type_arguments(&receiver, &others).unwrap_or(others);
            targets.extend(others.iter().map(|(method, class)| (*method, Value::instance(*class))));
        }
        let (declared, called) = (function, receiver);
        for (function, receiver) in targets.into_iter().filter(|(it, _)| !self.program.is_library(it.file)) {
            let is_nested = function.file == frame.function.file
                && self.unit(function.file).function_around(self.program[function].parent).is_some();
            let env = match self.family(function.file) {
                _ if is_nested => frame.env.clone(),
                Family::Go if let Some(env) = self.go_env(function, &receiver, declared, &called) => env,
                Family::Go => continue,
                _ => self.env_on(function, &receiver),
            };
            let env = env.with(call.map(|call| self.told_by(call, function, &env, frame)).unwrap_or_default());
            to.frames.push(Frame { env, ..Frame::of(function) });
        }
    }

    /// A call on Java's `Service<Order>` runs only on the classes that are one. None where no class is known to be.
    fn narrowed_by_type_arguments(&self, receiver: &Value, all: &[(Sym, Sym)]) -> Option<Implementations> {
        let Value::Instance(base, _) = receiver else { return None };
        let arguments =
            |value: &Value| Vec::from_iter(self.type_arguments(value).iter().map(|it| self.classes_within(it)));
        let wanted = arguments(receiver);
        if all.is_empty() || self.family(base.file) != Family::Java || wanted.iter().all(Vec::is_empty) {
            return None;
        }
        let is_one = |class: &&Sym| {
            let seen = self.as_instance_of(&Value::instance(**class), *base);
            seen.is_some_and(|env| arguments(&Value::Instance(*base, env)) == wanted)
        };
        let nearest = |class: &Sym| {
            let mut holders = self.lineage(*class).into_iter();
            holders
                .find_map(|holder| all.iter().find(|(it, _)| self.holder(*it) == holder))
                .map(|(it, _)| (*it, *class))
        };
        let classes = Vec::from_iter(self.subclasses(*base).iter().filter(is_one));
        let has_instances = classes.iter().any(|it| self.program[**it].kind != DefKind::Interface);
        has_instances.then(|| classes.into_iter().filter_map(nearest).collect())
    }

    /// The parameters and type parameters of `function` that `call` gives one of the project's classes.
    fn told_by(&self, call: Site, function: Sym, env: &Env, frame: &Frame) -> Vec<(Sym, Value)> {
        let given = self.parameters_for(function, call).into_iter().filter_map(|(argument, parameter)| {
            let (parameter, value) = (parameter?, self.value_in(call.file.site(argument), frame));
            let (declared, classes) = (self.declared_type(parameter), self.classes_within(&value));
            let wanted = self.classes_within(&declared);
            // Python's annotations are not checked, and the callee's own is the likelier to be right.
            let fits = |class: &Sym| {
                self.family(function.file) != Family::Python
                    || wanted.is_empty()
                    || wanted.iter().any(|it| self.derives(*class, *it) || self.is_protocol(*it))
            };
            let is_news = classes != wanted && classes.iter().any(fits);
            (is_news && !self.program[parameter].is(Flags::VARIADIC)).then_some((parameter, value))
        });
        let mut told: Vec<_> = given.collect();
        if !self.program[function].shape().type_parameters.is_empty() {
            let inferred = self.call_env(function, env, call, None);
            let inferred = inferred.0.iter().map(|(parameter, value)| (*parameter, self.substitute(value, &frame.env)));
            told.extend(inferred.filter(|(it, value)| *it != THIS && !self.classes_within(value).is_empty()));
        }
        // Recursion can wrap an argument anew at each level.
        told.retain(|(_, value)| value.has_at_most(TOLD_SIZE_LIMIT));
        told
    }

    /// The other methods that a call of `declared` on a `class` may run.
    fn implementations(&self, class: Sym, declared: Sym) -> Implementations {
        self.remember(&self.implementations, (class, declared), || {
            let program = self.program;
            if self.family(declared.file) == Family::Go {
                return self.go_implementations(class, declared);
            }
            let mut found: Vec<(Sym, Sym)> = Vec::new();
            for subclass in self.subclasses(class) {
                let mut members = self.members_of(*subclass, program[declared].name);
                members.retain(|it| {
                    program[*it].kind.is_callable()
                        && (self.is_dynamic(it.file) || *it == declared || self.has_same_parameters(*it, declared))
                });
                let nearest = members.iter().find(|it| program[**it].shape().body.is_some()).or(members.first());
                if let Some(method) = nearest.filter(|it| **it != declared && found.iter().all(|(seen, _)| seen != *it))
                {
                    // What the receiver's own class inherits, it runs as that class.
                    let holder = self.holder(*method);
                    found.push((*method, if self.derives(holder, class) { holder } else { *subclass }));
                }
            }
            found.into()
        })
    }
}
