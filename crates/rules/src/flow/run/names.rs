//! What names and members are worth, inside the current function and outside it.

use throughline_core::text::among;
use throughline_program::{Nature, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Flags, Name, Role};

use super::Run;
use super::invocation::Invocation;
use super::types::label;
use crate::flow::domain::{HOLE, Key, Origin, Place, Taint, Turn, Value, Variable, What};

/// A variable that is assigned in more places than this holds something unknown.
const ASSIGNMENT_LIMIT: usize = 8;

/// What code may use undeclared, and no caller gives it.
const AMBIENT: &str =
    "undefined process document window location navigator os sys settings config self req request str int float bool";

impl Run<'_> {
    pub(super) fn named_place(&self, expr: ExprId) -> Option<Place> {
        let ExprKind::Name { name, binding } = self.unit()[expr].kind else { return None };
        let bound = binding.map(|def| self.file().sym(def)).filter(|sym| self.program[*sym].kind.is_variable());
        let Some(sym) = bound.or_else(|| self.resolver.definition(self.site(expr))) else {
            return binding.is_none().then(|| Variable::Undeclared(name).into());
        };
        let definition = &self.program[sym];
        match definition.kind {
            DefKind::Field if self.family() == Family::Java && !self.is_shared(sym) => {
                Some(Place::from(Variable::RECEIVER).then(&[Key::Name(name)]))
            }
            kind => kind.is_variable().then(|| Variable::Declared(sym).into()),
        }
    }

    /// A static field, or a variable of a module.
    fn is_shared(&self, variable: Sym) -> bool {
        let (definition, holder) = (&self.program[variable], &self.program[self.program.parent(variable)]);
        let is_in_java_interface =
            holder.kind == DefKind::Interface && self.program.family(variable.file) == Family::Java;
        definition.kind.is_variable()
            && (definition.is(Flags::STATIC) || holder.kind == DefKind::Module || is_in_java_interface)
    }

    pub(super) fn shared_variable(&self, member: ExprId) -> Option<Sym> {
        self.resolver.definition(self.site(member)).filter(|sym| self.is_shared(*sym))
    }

    pub(super) fn name(&mut self, expr: ExprId) -> Value {
        let place = self.named_place(expr);
        if let Some(place) = &place
            && let Some(held) = self.state.get(place.variable).cloned()
        {
            return match place.path[..] {
                [Key::Name(field)] => self.member(expr, None, held, field),
                _ => held,
            };
        }
        if let Some(Place { variable: Variable::Declared(sym), .. }) = place
            // In `[it for it in it.parts]`, the source means the outer `it`.
            && let Some(element) = self.comprehended(sym).filter(|element| *element < expr)
        {
            return self.eval(element);
        }
        match (self.resolved(expr), place.map(|place| place.variable)) {
            (known, Some(Variable::Undeclared(name))) if known.as_ref().is_none_or(|it| it.label().is_some()) => {
                self.undeclared(expr, name, known.and_then(|it| it.label()).unwrap_or(name))
            }
            (known, _) => known.unwrap_or_default(),
        }
    }

    /// The variable of a comprehension is declared before the statement, and so may have been passed over.
    fn comprehended(&self, variable: Sym) -> Option<ExprId> {
        let unit = self.unit();
        let is_own =
            variable.file == self.file() && unit.function_around(variable.def) == Some(self.frame.function.def);
        self.program[variable].value.filter(|value| is_own && matches!(unit[*value].kind, ExprKind::Element(_)))
    }

    /// A browser's or a runtime's global, or a variable from code that is not seen. In a snippet, that is untrusted.
    fn undeclared(&mut self, expr: ExprId, name: Name, label: Name) -> Value {
        let unit = self.unit();
        let is_member = |expr: &ExprId| matches!(unit[*expr].kind, ExprKind::Field { .. });
        let chain = std::iter::successors(Some(expr), |expr| unit[*expr].parent.filter(is_member));
        let last = &unit[chain.last().unwrap_or(expr)];
        let is_text_method = |name: Name| {
            name.starts_with("get") && self.family() == Family::Java
                || among(&name, "trim strip toString lower toLowerCase replace")
        };
        let is_data = last.role != Role::Callee || last.name().is_some_and(|last| last != name && is_text_method(last));
        let is_bare = std::ptr::eq(last, &unit[expr]);
        let is_given = !name.starts_with(char::is_uppercase) && !name.starts_with("__") && !among(&name, AMBIENT);
        let origin = if self.is_snippet { Origin::Request } else { Origin::Unknown };
        let has_data = is_data && is_given && (self.is_snippet || is_bare);
        let taint = has_data.then(|| self.fresh(origin, Turn::Part(Key::Name(name)), unit[expr].line));
        Value::from(if is_bare && has_data && self.is_snippet { What::Any } else { What::Library(label) })
            .tainted(taint)
    }

    /// What the program's own names say of `expr`, whatever has run so far.
    pub(super) fn resolved(&mut self, expr: ExprId) -> Option<Value> {
        let site = self.site(expr);
        if let Some(sym) = self.resolver.definition(site) {
            return Some(match self.program[sym].kind {
                kind if kind.is_callable() => self.closure(sym),
                kind if kind.is_class() => What::Class(sym).into(),
                _ => self.state.get(Variable::Declared(sym)).cloned().unwrap_or_else(|| {
                    let value = self.standing(sym);
                    value.mapped(&mut |taint| taint.clearing(self.state.checks.of(taint.input, &self.inputs)))
                }),
            });
        }
        self.resolver.natures(site).into_iter().find_map(|nature| match nature {
            Nature::Library(name) => Some(What::Library(label(self.family(), &name)).into()),
            Nature::Class(class) => Some(What::Class(class).into()),
            Nature::Function(function) => Some(What::Function(function).into()),
            _ => None,
        })
    }

    pub(super) fn field(&mut self, expr: ExprId, object: ExprId, name: Name) -> Value {
        // A qualified name, whose first words are no values.
        let root = std::iter::successors(Some(object), |expr| match self.unit()[*expr].kind {
            ExprKind::Field { object, .. } => Some(object),
            _ => None,
        });
        let is_qualified =
            |root| matches!(self.named_place(root), Some(Place { variable: Variable::Undeclared(_), .. }));
        if self.family() == Family::Java
            && root.last().is_some_and(is_qualified)
            && let Some(value) = self.resolved(expr)
        {
            return value;
        }
        let whole = self.eval(object);
        if name == "__dict__" {
            return whole.being(What::Map);
        }
        self.member(expr, Some(object), whole, name)
    }

    fn member(&mut self, expr: ExprId, object: Option<ExprId>, whole: Value, name: Name) -> Value {
        let key = Key::Name(name);
        if let Some(written) = whole.part(key).cloned() {
            if written.mark().is_none() {
                return written;
            }
            // `req.body.owner = me` leaves the rest of the body as the request gave it.
            let mut bare = whole;
            bare.edit().parts.clear();
            let given = self.member(expr, object, bare, name);
            return self.overlaid(given, &written);
        }
        let reading = Invocation { at: expr, name, receiver: whole, object, args: Vec::new() };
        if let Some(value) = self.library_member(&reading) {
            return value;
        }
        let whole = reading.receiver;
        let declared = self.resolver.definition(self.site(expr));
        if let Some(getter) =
            declared.filter(|sym| self.program[*sym].is(Flags::GETTER) && self.program[*sym].shape().body.is_some())
        {
            return self.call_function(getter, &Invocation { receiver: whole, ..reading });
        }
        let inherited = self.read(&whole, key);
        let value = match (whole.label(), declared) {
            _ if inherited.has_taint(&Taint::is_proven) || whole.part(Key::Any).is_some() => inherited,
            (_, Some(sym)) if self.program[sym].kind.is_callable() => {
                self.closure(sym).with_part(super::closures::receiver_key(), whole, &self.inputs)
            }
            (Some(owner), None) => inherited.being(What::Library(super::types::extended(owner, name))),
            (None, None) if !whole.taints.is_empty() => inherited,
            _ => self.resolved(expr).unwrap_or_else(|| match whole.what {
                What::Map | What::List(_) | What::Text(_) => inherited,
                _ => inherited.tainted([self.unknown(expr)]),
            }),
        };
        let value = self.typed(expr, value);
        declared
            .filter(|it| self.program[*it].kind == DefKind::Field)
            .map_or(value.clone(), |field| self.declared_as(field, value))
    }

    fn overlaid(&self, given: Value, written: &Value) -> Value {
        let Some(mark) = written.mark() else { return written.clone() };
        let parts = written.parts.iter().map(|(key, part)| {
            (*key, self.overlaid(given.read_as_given(*key, &self.state.checks, &self.inputs), part))
        });
        let whole = given
            .clearing(mark.cleared)
            .tainted(written.taints.iter().copied().filter(|it| it.origin != Origin::Carrier));
        parts.fold(whole, |whole, (key, part)| whole.with_part(key, part, &self.inputs))
    }

    /// What a field or an outer variable holds, going by all that is ever assigned to it.
    pub(super) fn standing(&mut self, variable: Sym) -> Value {
        if let Some(known) = self.standing.get(&variable) {
            return known.clone();
        }
        self.standing.insert(variable, Value::default());
        let (value, _) = self.apart(variable.file.module(), |run| {
            let value = run.assigned(variable);
            run.declared_as(variable, value)
        });
        self.standing.insert(variable, value.clone());
        value
    }

    /// What its own file assigns to a variable after its declaration.
    fn values_given(&self, variable: Sym) -> Vec<ExprId> {
        let (unit, definition) = (self.unit(), &self.program[variable]);
        let is_component_data = definition.kind == DefKind::Property && unit.template.is_some();
        if !is_component_data && (self.family() != Family::Java || definition.kind != DefKind::Field) {
            return unit.assignments_to(variable.def).iter().map(|it| it.value).collect();
        }
        let index = self.index();
        let namesakes = index.assignments_named(definition.name).iter();
        let given = namesakes.filter(|(target, _)| self.resolver.definition(self.site(*target)) == Some(variable));
        given.map(|(_, value)| *value).take(ASSIGNMENT_LIMIT).collect()
    }

    fn assigned(&mut self, variable: Sym) -> Value {
        let (unit, definition) = (self.unit(), &self.program[variable]);
        match definition.kind {
            DefKind::Parameter => return self.parameter_value(variable, None),
            kind if !kind.is_variable() && !matches!(kind, DefKind::Export | DefKind::Import) => {
                return Value::default();
            }
            DefKind::EnumMember => return Value::default(),
            // A setting can be overridden where the program runs, so it decides no branch.
            _ if unit.annotation(variable.def, "Value").is_some() => {
                return Value::text(&format!("{}{HOLE}", self.resolver.constant_of(variable).unwrap_or_default().text));
            }
            _ => {}
        }
        let assignments = self.values_given(variable);
        let sources = definition.value.into_iter().chain(assignments.iter().copied().take(ASSIGNMENT_LIMIT));
        let values: Vec<_> = sources.map(|source| self.eval(source)).collect();
        self.state = Default::default();
        let Some(mut value) = self.either(values).filter(|value| value.what != What::Null) else {
            return Value::default().tainted([self.fresh(Origin::Unknown, Turn::Declared(variable), definition.line)]);
        };
        value.edit().implied = None;
        let is_named_constant = !definition.name.contains(char::is_lowercase);
        let is_fixed = assignments.is_empty()
            && (definition.is(Flags::FINAL) || definition.kind == DefKind::Constant || is_named_constant);
        // Any code may have added to a collection, or changed an object's fields.
        let mut value = if is_fixed { value } else { value.uncertain() }.unordered(&self.inputs);
        if !value.parts.is_empty() && !is_named_constant {
            value.edit().parts.iter_mut().for_each(|(_, part)| *part = part.clone().uncertain());
        }
        // Neither the order of its writes nor the checks before them are known here.
        value.mapped(&mut |taint| Taint { origin: taint.origin.min(Origin::Shared), ..taint })
    }
}
