//! Calls: of the project's functions, which are run, and of libraries', which are recorded.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefId, ExprId, ExprKind, Exprs, Family, Flags, Name};

use super::{Arg, Arguments, Bound, Exit, Flow, FunctionId, Machine, Scope, ScopeId, Stored, TermId, Value, deeper};

use crate::guards::vocabulary::grants_to_guests;

const DEEPEST: usize = 64;
/// A function may be inside itself this often, as one that mounts a tree of routers is.
const MOST_RECURSIONS: usize = 4;
/// Libraries' methods that run their callback during set-up.
const RUN_AT_ONCE: &str =
    "Do once on connect ready listen whenReady setImmediate nextTick waterfall series parallel configure";
/// The roots of Java chains whose lambdas always run.
const BUILDERS: &str = "HttpSecurity WebSecurity ServerHttpSecurity";

pub(super) struct Frame {
    pub function: Sym,
    pub called_at: Option<Site>,
    /// What it returns under conditions that are not known.
    pub returned: Vec<Value>,
    /// How many such conditions it is inside of now.
    pub forks: u32,
}

impl Frame {
    pub fn new(function: Sym) -> Self {
        Self { function, called_at: None, returned: Vec::new(), forks: 0 }
    }
}

impl Machine<'_> {
    pub(super) fn call_expr(&mut self, scope: ScopeId, call: ExprId, callee: ExprId, args: Exprs) -> Flow {
        let (unit, file) = (self.unit(scope), self[scope].file);
        let site = file.site(call);
        match unit[callee].kind {
            ExprKind::Super => {
                let args = self.arguments(scope, args)?;
                self.construct_base(scope, args, site)
            }
            ExprKind::Field { object, name }
                if matches!(unit[unit.without_casts(object)].kind, ExprKind::Super) && name == "__init__" =>
            {
                let args = self.arguments(scope, args)?;
                self.construct_base(scope, args, site)
            }
            ExprKind::Field { object, name }
                if self.family(scope) == Family::Script && listed(&name, "then catch finally") =>
            {
                let outcome = self.eval(scope, object);
                let args = self.arguments(scope, args)?;
                self.continue_promise(outcome, name, &args, site)
            }
            ExprKind::Field { object, name } if !matches!(unit[unit.without_casts(object)].kind, ExprKind::Super) => {
                let (receiver, args) = (self.holder(scope, object)?, self.arguments(scope, args)?);
                self.call_member(receiver, name, args, site)
            }
            // Go's `new` and `make` take a type.
            ExprKind::Name { name, binding: None } if self.family(scope) == Family::Go && listed(&name, "new make") => {
                unit[args]
                    .first()
                    .map_or(Ok(Value::unknown()), |ty| self.value_of_type(file.site(*ty), Name::default()))
            }
            _ => {
                let (callee, args) = (self.eval(scope, callee)?, self.arguments(scope, args)?);
                self.call(callee, None, args, site)
            }
        }
    }

    pub fn call_member(&mut self, receiver: Value, name: Name, args: Vec<Arg>, site: Site) -> Flow {
        let receiver = self.chosen(receiver);
        if let Value::Either(all) = receiver {
            let mut all = self[all].clone();
            all.retain(|it| *it != Value::Null);
            return self
                .with_each(&all, &mut |machine, receiver| machine.call_member(receiver, name, args.clone(), site));
        }
        if let Some(result) = self.built_in_method(receiver, name, &args, site)? {
            return Ok(result);
        }
        let unit = self.program.unit(site.file);
        let written = Some(site.file.site(unit.head(site.expr))).filter(|it| self.program[*it].name() == Some(name));
        let callee = match receiver {
            // A method of the request is no credential, whatever it is called.
            Value::Term(term) if self.visit.is_some() && self.field(receiver, &name).is_none() => {
                Value::Term(self.member_term(term, name))
            }
            _ => self.member(receiver, name, written)?,
        };
        self.call(callee, Some(receiver), args, site)
    }

    fn with_each(&mut self, all: &[Value], run: &mut dyn FnMut(&mut Self, Value) -> Flow) -> Flow {
        match all {
            [] => Ok(Value::unknown()),
            [only] => run(self, *only),
            [first, rest @ ..] => self.branch_on(Value::unknown(), |machine, is_first| {
                if is_first { run(machine, *first) } else { machine.with_each(rest, run) }
            }),
        }
    }

    pub fn call(&mut self, callee: Value, this: Option<Value>, args: Vec<Arg>, site: Site) -> Flow {
        self.step()?;
        if self.visit.as_ref().is_some_and(|visit| visit.leads_to(callee)) {
            return Err(Exit::Passed);
        }
        deeper(|| self.dispatch(callee, this, args, site))
    }

    fn dispatch(&mut self, callee: Value, this: Option<Value>, args: Vec<Arg>, site: Site) -> Flow {
        match callee {
            Value::Function(function) => self.invoke(function, this, args, Some(site)),
            Value::Bound(bound) => match self[bound].clone() {
                Bound { callee, method: Some(method), .. } => self.call_member(callee, method, args, site),
                Bound { callee, this: fixed, arguments, .. } => {
                    self.call(callee, fixed.or(this), [arguments, args].concat(), site)
                }
            },
            Value::Class(class) => self.construct(class, args, site),
            Value::Term(term) => {
                // A library's function that was made a method of one of the project's acts on that.
                let receiver = this.filter(|it| it.is_function()).map(|value| Arg {
                    name: Some("this".into()),
                    value,
                    site: None,
                });
                self.call_library(term, args.into_iter().chain(receiver).collect(), site, false)
            }
            Value::Either(all) => self
                .with_each(&self[all].clone(), &mut |machine, callee| machine.call(callee, this, args.clone(), site)),
            Value::Object(object) if self[object].class.is_some() => {
                self.call_member(callee, "__call__".into(), args, site)
            }
            Value::Next => match args.at(0).filter(|_| self.program.family(site.file) == Family::Script) {
                // An error that may be there is taken not to be.
                Some(error) if self.truth(error) == Some(true) && self.text(error).is_none_or(|it| &*it != "route") => {
                    self.answer()
                }
                _ => Err(Exit::Passed),
            },
            Value::Settle { promise, fulfils } => {
                if self.fields(Value::Object(promise)).is_empty() {
                    self.set_field(
                        Value::Object(promise),
                        if fulfils { "value" } else { "error" }.into(),
                        args.at(0).unwrap_or(Value::Null),
                    );
                }
                Ok(Value::Null)
            }
            Value::Absent | Value::Guest => Ok(Value::Absent),
            _ => self.call_unknown(self.label(callee), &args, site),
        }
    }

    /// Calls `callee` with plain values.
    pub fn apply(&mut self, callee: Value, args: &[Value], site: Site) -> Flow {
        self.call(callee, None, args.iter().copied().map(Arg::from).collect(), site)
    }

    fn call_unknown(&mut self, name: Name, args: &[Arg], site: Site) -> Flow {
        if self.visit.is_some() {
            return self.call_unseen(name, args, site);
        }
        self.note_escape(name, args, site);
        Ok(Value::Unknown(name))
    }

    pub(super) fn call_library(&mut self, callee: TermId, args: Vec<Arg>, site: Site, is_new: bool) -> Flow {
        if let Some(result) = self.standard_function(callee, &args, site)? {
            return Ok(result);
        }
        if self.visit.is_some()
            && !is_new
            && let Some(result) = self.call_in_visit(callee, &args, site)?
        {
            return Ok(result);
        }
        // What a library's decorator or wrapper gives is taken to call what it was given.
        if let Some(inner) = self.wrapped(Value::Term(callee)) {
            return self.call(inner, None, args, site);
        }
        let callbacks: Vec<_> = args.positional().map(|arg| arg.value).filter(|it| it.is_function()).collect();
        let result = Value::Term(self.call_term(callee, args, site, is_new));
        for callback in callbacks.into_iter().filter(|_| self.visit.is_none()).collect::<Vec<_>>() {
            match self.program.family(site.file) {
                Family::Java if self.is_from(callee, BUILDERS) => self.apply(callback, &[result], site)?,
                Family::Java if !is_new => {
                    self.perhaps(|machine| machine.apply(callback, &[Value::unknown(); 2], site))?
                }
                _ if self.is_named(callee, RUN_AT_ONCE) => {
                    self.apply(callback, &[Value::Null, Value::unknown()], site)?
                }
                _ => Value::Null,
            };
        }
        Ok(result)
    }

    /// A promise is its value here, and a rejection is a throw.
    fn continue_promise(&mut self, outcome: Flow, method: Name, args: &[Arg], site: Site) -> Flow {
        match (outcome, method.as_str(), args.at(0), args.at(1)) {
            (Ok(value), "then", Some(handler), _) => self.apply(handler, &[value], site),
            (Err(Exit::Throw(error)), "then", _, Some(handler))
            | (Err(Exit::Throw(error)), "catch", Some(handler), _) => self.apply(handler, &[error], site),
            (Ok(_) | Err(Exit::Throw(_)), "finally", Some(handler), _) => self.apply(handler, &[], site).and(outcome),
            _ => outcome,
        }
    }

    fn invoke(&mut self, function: FunctionId, this: Option<Value>, args: Vec<Arg>, site: Option<Site>) -> Flow {
        let (sym, outer) = (self.overload(self[function].sym, &args), self[function].scope);

        let (unit, definition) = (self.program.unit(sym.file), &self.program[sym]);
        let Some(body) = definition.shape().body else { return self.call_bodiless(sym, this, args) };
        if self.frames.len() > DEEPEST
            || self.frames.iter().filter(|frame| frame.function == sym).count() >= MOST_RECURSIONS
        {
            return Ok(Value::unknown());
        }
        let is_method = unit[definition.parent].kind.is_class();
        let this = this.filter(|_| !definition.is(Flags::ARROW) || is_method);
        let scope = Scope { file: sym.file, owner: sym.def, parent: Some(outer), this }.store(self);
        if self.visit.is_none() {
            self.entered.insert(sym);
        }
        let lookups = self.visit.as_ref().map(|visit| visit.lookups);
        let (branch, first_function) = (self.branch, self.function(sym, scope));
        self.frames.push(Frame { called_at: site, ..Frame::new(sym) });
        let result = self.on_budget_for(sym, &args, |machine| {
            machine.bind_parameters(scope, sym.def, &args)?;
            machine.run(scope, body)
        });
        let mut returned = self.frames.pop().map(|frame| frame.returned).unwrap_or_default();
        self.branch = branch;
        match result {
            Err(Exit::Return(value)) => returned.push(value),
            // Go's named results, and a generator's values.
            Ok(_) if definition.is(Flags::GENERATOR) || definition.ty.is_some() && self.family(scope) == Family::Go => {
                returned.push(Value::unknown())
            }
            Ok(_) | Err(Exit::Break | Exit::Continue) => returned.push(Value::Null),
            Err(Exit::Throw(_)) if self.visit.is_none() => {}
            Err(Exit::Spent) if self.visit.is_none() => returned.push(Value::unknown()),
            Err(exit) => return Err(exit),
        }
        let result = self.either(returned);
        let has_looked_up = self.visit.as_ref().is_some_and(|visit| Some(visit.lookups) > lookups);
        let result = if has_looked_up && grants_to_guests(&definition.name) { Value::unknown() } else { result };
        let result = if result == Value::Null { self.named_results(scope, sym).unwrap_or(result) } else { result };
        // A wrapper may be inside a library's in its turn.
        let innermost = std::iter::successors(Some(result), |it| self.wrapped(*it)).last().unwrap_or(result);
        if let (Value::Function(made), Value::Function(first)) = (innermost, first_function)
            && made > first
        {
            (self[made].made_by, self[made].maker, self[made].made_at) =
                (Some((sym, args.into())), Some(function), site);
        }
        Ok(result)
    }

    /// What a bare `return` gives in Go.
    fn named_results(&mut self, scope: ScopeId, function: Sym) -> Option<Value> {
        let (unit, definition) = (self.unit(scope), &self.program[function]);
        definition.ty.filter(|_| self.family(scope) == Family::Go && definition.shape().returns.is_empty())?;
        let header = definition.header.range();
        let is_result = |it: &throughline_syntax::Definition| {
            it.parent == function.def
                && it.kind == throughline_syntax::DefKind::Variable
                && header.contains(&it.header.range().start)
        };
        let results: Vec<_> =
            unit.definitions().skip(function.def.index()).take(64).filter(|(_, it)| is_result(it)).collect();
        let values: Vec<_> = results
            .into_iter()
            .map(|(def, _)| self.load(super::heap::Place::Variable(scope, def)).unwrap_or(Value::Null))
            .collect();
        Some(if let [only] = values[..] { only } else { self.list(values) })
    }

    /// The namesake of a Java method that takes these arguments.
    fn overload(&self, method: Sym, args: &[Arg]) -> Sym {
        let (unit, definition) = (self.program.unit(method.file), &self.program[method]);
        let fits = |def: &DefId| unit[*def].kind.is_callable() && unit[*def].shape().parameters.len() == args.len();
        if unit.language.family != Family::Java || fits(&method.def) {
            return method;
        }
        unit.members_named(definition.parent, definition.name).find(fits).map_or(method, |def| method.file.sym(def))
    }

    fn bind_parameters(&mut self, scope: ScopeId, function: DefId, args: &[Arg]) -> Flow<()> {
        let (unit, family) = (self.unit(scope), self.family(scope));
        let shape = unit[function].shape();
        let mut positional = args.positional().map(|arg| arg.value);
        for &parameter in shape.receiver.iter().filter(|_| family != Family::Script).chain(&shape.parameters) {
            let definition = &unit[parameter];
            let value = if definition.is(Flags::VARIADIC) {
                let rest: Vec<_> = positional.by_ref().collect();
                // Java passes an array as the whole list.
                if let ([whole @ Value::List(_)], Family::Java) = (&rest[..], family) {
                    *whole
                } else {
                    self.list(rest)
                }
            } else if definition.is(Flags::KEYWORDS) {
                let is_taken = |name: Name| shape.parameters.iter().any(|it| unit[*it].name == name);
                self.object(args.iter().filter_map(|arg| Some((arg.name.filter(|name| !is_taken(*name))?, arg.value))))
            } else {
                let given = args
                    .iter()
                    .find(|arg| arg.name == Some(definition.name))
                    .map(|arg| arg.value)
                    .or_else(|| positional.next());
                match (given.filter(|it| *it != Value::Null || family != Family::Script), definition.value) {
                    (None, Some(default)) => self.eval(scope, default)?,
                    (given, _) => given.unwrap_or(Value::Null),
                }
            };
            self.set_variable(scope, parameter, value);
            if Some(parameter) == shape.receiver {
                self[scope].this = Some(value);
            }
        }
        Ok(())
    }

    /// A Lombok accessor, or an interface's method that has one implementation.
    fn call_bodiless(&mut self, method: Sym, this: Option<Value>, args: Vec<Arg>) -> Flow {
        let definition = &self.program[method];
        if let (Some(field), Some(this)) = (definition.shape().stands_for, this) {
            let name = self.program[method.file.sym(field)].name;
            let Some(value) = args.at(0) else { return self.member(this, name, None) };
            self.set_field(this, name, value);
            return Ok(this);
        }
        if let (Some(Value::Class(class)), "values") = (this, definition.name.as_str()) {
            let members = self.enum_members(class)?;
            return Ok(self.list(members.into_iter().map(|(_, member)| member).collect()));
        }
        let mut bodies = self.project.resolver.overriders(method);
        bodies.retain(|it| self.program[*it].shape().body.is_some() && !self.project.is_test(it.file));
        if let [only] = bodies[..]
            && let Some(Value::Bound(bound)) = self.method_of_bean(only)
            && let Bound { callee: Value::Function(function), this, arguments, .. } = self[bound].clone()
        {
            return self.invoke(function, this, [arguments, args].concat(), None);
        }
        Ok(if args.iter().any(|arg| arg.value == Value::Absent) {
            Value::Absent
        } else {
            Value::Unknown(definition.name)
        })
    }

    pub fn bound(&mut self, callee: Value, this: Option<Value>, arguments: Vec<Arg>) -> Value {
        Value::Bound(Bound { callee, method: None, this, arguments }.store(self))
    }
}
