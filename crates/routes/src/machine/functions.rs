//! Running one of the project's functions: its parameters, its body and its result.

use throughline_program::{Site, Sym};
use throughline_syntax::{DefId, Family, Flags, Name};

use super::{Arg, Arguments, Bound, Exit, Flow, FunctionId, Machine, Scope, ScopeId, Stored, Value};
use crate::guards::vocabulary::grants_to_guests;

const DEEPEST: usize = 64;

/// A function may be inside itself this often, as one that mounts a tree of routers is.
const MOST_RECURSIONS: usize = 4;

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
    pub(super) fn invoke(
        &mut self,
        function: FunctionId,
        this: Option<Value>,
        args: Vec<Arg>,
        site: Option<Site>,
    ) -> Flow {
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
}
