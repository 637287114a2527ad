//! What each kind of expression gives, and assignments.

use throughline_syntax::{ExprId, ExprKind, Exprs, Family, Flags, Name};

use super::invocation::{Argument, Invocation};
use super::{Run, with_stack};
use crate::flow::domain::{Key, Place, Turn, Value, Variable, What};

impl Run<'_> {
    pub(super) fn eval(&mut self, expr: ExprId) -> Value {
        self.inputs.spend(1);
        if self.is_stopped() { Value::default() } else { with_stack(|| self.evaluate(expr)) }
    }

    fn evaluate(&mut self, expr: ExprId) -> Value {
        let unit = self.unit();
        match unit[expr].kind {
            ExprKind::Null => What::Null.into(),
            ExprKind::Bool(truth) => What::Bool(truth).into(),
            ExprKind::Number(written) => {
                let is_octal = unit[written].len() > 1 && unit[written].starts_with('0');
                unit[written].parse().ok().filter(|_| !is_octal).map_or(What::Any, What::Int).into()
            }
            ExprKind::Char(text) | ExprKind::Str(text) | ExprKind::Regex(text) => Value::text(&unit[text]),
            ExprKind::Template(parts) => unit[parts].iter().fold(Value::text(""), |text, part| {
                let value = self.eval(*part);
                self.concatenated(&text, &value, *part)
            }),
            ExprKind::Name { .. } => self.name(expr),
            ExprKind::This | ExprKind::Super => self.state.get(Variable::RECEIVER).cloned().unwrap_or_default(),
            ExprKind::Field { object, name } => self.field(expr, object, name),
            ExprKind::Index { object, index } => {
                let (whole, index) = (self.eval(object), self.eval(index));
                self.frame.places.remove(&expr);
                let place = self.place_of(object).map(|place| (expr, place.then(&[index.as_key()])));
                self.frame.places.extend(place);
                let item = self.item(&whole, &index, expr);
                self.typed(expr, item)
            }
            ExprKind::Slice { object, bounds } => {
                let whole = self.eval(object);
                self.eval_all(bounds);
                self.piece_of(whole, expr)
            }
            ExprKind::Call { callee, args, .. } => self.call(expr, callee, args),
            ExprKind::New { class, args, body } => self.construct(expr, class, args, body),
            ExprKind::Binary { operator, left, right } => self.binary(expr, operator, left, right),
            ExprKind::Unary { operator, operand } => self.unary(operator, operand),
            ExprKind::Conditional { condition, then, otherwise } => {
                let implied = self.test(condition);
                let arms = self.branch(&implied, |run| run.eval(then), |run| run.eval(otherwise));
                self.either(arms.into_iter().flatten()).unwrap_or_default()
            }
            ExprKind::Assign { target, value } => self.assign(target, value),
            ExprKind::List(items) | ExprKind::Tuple(items) => self.list_of(items),
            ExprKind::Map { entries, .. } => self.map_of(entries, What::Map.into()),
            ExprKind::Comprehension { item, clauses } => self.comprehension(item, clauses),
            ExprKind::Function(def) => self.closure(self.file().sym(def)),
            ExprKind::MethodRef { .. } => match self.resolver.definition(self.site(expr)) {
                Some(method) if self.program[method].kind.is_callable() => self.closure(method),
                _ => Value::default(),
            },
            ExprKind::Class(def) => What::Class(self.file().sym(def)).into(),
            ExprKind::Cast { value, ty } => {
                let value = self.eval(value);
                // A TypeScript or Python cast converts nothing.
                if self.is_dynamic() { value } else { self.of_type(self.site(ty), value) }
            }
            ExprKind::Keyword { value: same, .. }
            | ExprKind::Pair { value: same, .. }
            | ExprKind::Spread(same)
            | ExprKind::Await(same)
            | ExprKind::Enter(same)
            | ExprKind::Generic { base: same, .. } => self.eval(same),
            ExprKind::Element(whole) => {
                let whole = self.eval(whole);
                let item = self.iterated(&whole, expr);
                self.typed(expr, item)
            }
            ExprKind::Key(whole) => {
                let whole = self.eval(whole);
                let keys = self.keys_of(&whole, expr);
                self.typed(expr, keys)
            }
            ExprKind::Part { whole, index } => self.unpacked(expr, whole, index),
            ExprKind::Module(_) => self.resolved(expr).unwrap_or_default(),
            ExprKind::Markup { parts, .. } => self.markup(parts),
            ExprKind::Other(parts) => {
                let function = &unit[self.frame.function.def];
                let is_yield = function.is(Flags::GENERATOR)
                    && unit[parts].first().is_some_and(|it| function.shape().returns.contains(it));
                let parts = self.eval_all(parts);
                self.frame.yielded.extend(parts.first().filter(|_| is_yield).cloned());
                Value::default().tainted(parts.iter().flat_map(Value::all_taints))
            }
            _ => Value::default(),
        }
    }

    fn eval_all(&mut self, exprs: Exprs) -> Vec<Value> {
        self.unit()[exprs].iter().map(|expr| self.eval(*expr)).collect()
    }

    /// What a loop over `whole` gives, which for Python's dict is its keys.
    pub(super) fn iterated(&self, whole: &Value, at: ExprId) -> Value {
        let is_dict = self.family() == Family::Python && whole.what == What::Map;
        if is_dict { self.keys_of(whole, at) } else { self.read(whole, Key::Any) }
    }

    /// The keys of a map that came from outside as a whole came from outside too.
    pub(super) fn keys_of(&self, whole: &Value, at: ExprId) -> Value {
        if matches!(whole.what, What::List(_)) {
            return Value::default();
        }
        let written = whole.part(Key::Keys).into_iter().flat_map(|keys| &keys.taints);
        Value::default().tainted(self.derived(whole.taints.iter().chain(written).copied(), Turn::At(self.site(at))))
    }

    fn unpacked(&mut self, expr: ExprId, whole: ExprId, index: u32) -> Value {
        let unit = self.unit();
        let source =
            if let ExprKind::Name { binding: Some(held), .. } = unit[whole].kind { unit[held].value } else { None };
        let is_lookup =
            self.family() == Family::Go && source.is_some_and(|it| matches!(unit[it].kind, ExprKind::Index { .. }));
        let whole = self.eval(whole);
        let part = match (&whole.what, self.family()) {
            _ if is_lookup && index == 0 => whole,
            _ if is_lookup => whole.implied.as_deref().map_or(Value::default(), |found| self.outcome(found.clone())),
            // A Go call's results are not told apart: the first has its data, and the last says how it went.
            (What::List(_), _) | (_, Family::Script | Family::Python) => self.read(&whole, Key::Position(index)),
            _ if index == 0 => whole,
            _ => whole.part(Key::Position(index)).cloned().unwrap_or_default(),
        };
        self.typed(expr, part)
    }

    fn comprehension(&mut self, item: ExprId, clauses: Exprs) -> Value {
        let (unit, before) = (self.unit(), self.state.clone());
        for clause in unit[clauses].iter().filter(|clause| !matches!(unit[**clause].kind, ExprKind::Element(_))) {
            let implied = self.test(*clause);
            self.state.assume(Some(&implied.if_true.unwrap_or_default()), &self.inputs);
        }
        let what = if matches!(unit[item].kind, ExprKind::Pair { .. }) { What::Map } else { What::List(None) };
        let item = self.eval(item);
        self.state = before;
        Value::from(what).with_part(Key::Any, item, &self.inputs)
    }

    fn markup(&mut self, parts: Exprs) -> Value {
        for part in &self.unit()[parts] {
            let value = self.eval(*part);
            if let ExprKind::Keyword { name, value: written } = self.unit()[*part].kind {
                self.note_write(*part, None, &Value::default(), name, vec![Argument::new(value, Some(written))]);
            }
        }
        Value::default()
    }

    /// Where the object that `expr` gives is kept.
    pub(super) fn place_of(&self, expr: ExprId) -> Option<Place> {
        with_stack(|| match self.unit()[expr].kind {
            ExprKind::Name { .. } => self.named_place(expr),
            ExprKind::This | ExprKind::Super => Some(Variable::RECEIVER.into()),
            ExprKind::Field { object, name } if name == "__dict__" => self.place_of(object),
            ExprKind::Field { object, name } => match self.shared_variable(expr) {
                Some(variable) => Some(Variable::Declared(variable).into()),
                None => Some(self.place_of(object)?.then(&[Key::Name(name)])),
            },
            ExprKind::Element(whole) => Some(self.place_of(whole)?.then(&[Key::Any])),
            ExprKind::Cast { value: same, .. }
            | ExprKind::Await(same)
            | ExprKind::Enter(same)
            | ExprKind::Keyword { value: same, .. }
            | ExprKind::Unary { operand: same, .. } => self.place_of(same),
            _ => self.frame.places.get(&expr).cloned(),
        })
    }

    /// Gives a variable the value of `source`.
    pub(super) fn hold(&mut self, variable: Variable, value: Value, source: ExprId, line: u32) {
        let is_flag = matches!(value.what, What::Bool(_)) || value.implied.is_some();
        let value = if is_flag { self.conditioned(value) } else { value };
        let value = self.passing(value, line);
        self.state.set(variable, value, self.place_of(source));
    }

    /// Changes the object at `place`.
    pub(super) fn change(&mut self, place: &Place, value: &Value) {
        if self.state.get(place.variable).is_none() {
            let whole = match place.variable {
                Variable::Declared(variable) => self.standing(variable),
                Variable::Undeclared(name) => What::Library(name).into(),
                Variable::Argument(_) => Value::default(),
            };
            self.state.set(place.variable, whole, None);
        }
        if let Variable::Argument(index) = self.state.home(place.clone()).variable {
            self.frame.changed.insert(index);
        }
        self.state.write(place, value, &self.inputs);
    }

    fn assign(&mut self, target: ExprId, source: ExprId) -> Value {
        let (unit, value) = (self.unit(), self.eval(source));
        let (line, given) = (unit[target].line, Argument::new(value.clone(), Some(source)));
        let place = match unit[target].kind {
            ExprKind::Field { object, name } => {
                let whole = self.eval(object);
                self.note_write(target, Some(object), &whole, name, vec![given]);
                self.place_of(target)
            }
            ExprKind::Index { object, index } => {
                let (whole, key) = (self.eval(object), self.eval(index));
                let place = self.place_of(object);
                self.note_write(
                    target,
                    Some(object),
                    &whole,
                    "[]".into(),
                    vec![Argument::new(key.clone(), Some(index)), given],
                );
                if let Some(place) = &place {
                    let stored = self.passing(value.clone(), line);
                    let whole = self.with_entry(whole, &key, stored);
                    self.change(place, &whole);
                }
                None
            }
            _ => self.place_of(target),
        };
        match place {
            Some(place) if place.path.is_empty() && !matches!(unit[target].kind, ExprKind::Unary { .. }) => {
                let held = match place.variable {
                    Variable::Declared(variable) => self.declared_as(variable, value.clone()),
                    _ => value.clone(),
                };
                self.hold(place.variable, held, source, line);
            }
            Some(place) => {
                let stored = self.passing(value.clone(), line);
                self.change(&place, &stored);
            }
            None => {}
        }
        value
    }

    /// A write to a library's object can be a sink. Rows name it as a call of `name=`.
    fn note_write(&mut self, at: ExprId, object: Option<ExprId>, whole: &Value, name: Name, args: Vec<Argument>) {
        if self.family() != Family::Java && args.iter().any(|argument| argument.value.has_taint(&|_| true)) {
            let write =
                Invocation { at, name: format!("{name}=").as_str().into(), receiver: whole.clone(), object, args };
            let rows = self.rows_for(&write, false);
            self.reach_sinks(&write, &rows);
        }
    }
}
