//! Calls: what each kind of value does when it is called. A library's function is only recorded.

use throughline_core::text::listed;
use throughline_program::Site;
use throughline_syntax::{ExprId, ExprKind, Exprs, Family, Name};

use super::{Arg, Arguments, Bound, Exit, Flow, Machine, ScopeId, Stored, TermId, Value, deeper};

/// Libraries' methods that run their callback during set-up.
const RUN_AT_ONCE: &str =
    "Do once on connect ready listen whenReady setImmediate nextTick waterfall series parallel configure";
/// The roots of Java chains whose lambdas always run.
const BUILDERS: &str = "HttpSecurity WebSecurity ServerHttpSecurity";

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

    pub fn bound(&mut self, callee: Value, this: Option<Value>, arguments: Vec<Arg>) -> Value {
        Value::Bound(Bound { callee, method: None, this, arguments }.store(self))
    }
}
