//! Operators: constants are folded, and comparisons become checks.

use throughline_program::Nature;
use throughline_syntax::{ExprId, ExprKind, Family, Name};

use super::Run;
use crate::flow::domain::{Classes, Implied, Key, Origin, Value, What};

impl Run<'_> {
    pub(super) fn test(&mut self, condition: ExprId) -> Implied {
        let value = self.eval(condition);
        self.truth(&value)
    }

    /// A value that is false is empty, and so holds nothing from outside.
    pub(super) fn truth(&self, value: &Value) -> Implied {
        let mut implied = value.stated();
        if value.implied.is_none()
            && let Some(if_false) = &mut implied.if_false
        {
            *if_false = self.checked(value, Classes::FLAWS);
        }
        implied
    }

    pub(super) fn outcome(&self, implied: Implied) -> Value {
        let value = Value::from(implied.truth().map_or(What::Any, What::Bool));
        if implied.tells() { value.implying(implied) } else { value }
    }

    pub(super) fn unary(&mut self, operator: Name, operand: ExprId) -> Value {
        let value = self.eval(operand);
        match (operator.as_str(), &value.what) {
            ("!", _) => self.outcome(self.truth(&value).negated()),
            ("-", What::Int(number)) => What::Int(number.wrapping_neg()).into(),
            ("~", What::Position) => value,
            ("&" | "*" | "import", _) => value,
            // What `typeof` gives says whether its operand can be an object.
            ("typeof", _) => Value::default().with_part(
                type_key(),
                value.flattened().being(What::Function(self.frame.function)),
                &self.inputs,
            ),
            _ => Value::default(),
        }
    }

    pub(super) fn binary(&mut self, expr: ExprId, operator: Name, left: ExprId, right: ExprId) -> Value {
        if matches!(operator.as_str(), "&&" | "||" | "??") {
            return self.logical(operator, left, right);
        }
        let one = self.eval(left);
        if operator == "instanceof" {
            return self.instance_test(&one, right);
        }
        let other = self.eval(right);
        if let (What::Int(one), What::Int(other)) = (&one.what, &other.what) {
            return self.folded(&operator, *one, *other).into();
        }
        let is_list = |value: &Value| matches!(value.what, What::List(_));
        let has_data = one.has_taint(&|_| true) || other.has_taint(&|_| true);
        match operator.as_str() {
            "==" | "===" => self.outcome(self.equality(&one, &other)),
            "!=" | "!==" => self.outcome(self.equality(&one, &other).negated()),
            // As in `c >= 'a' && c <= 'z'`.
            ">=" | "<"
                if is_character(&one) && other.constant().is_some_and(|it| it.starts_with(char::is_alphanumeric)) =>
            {
                let is_within = Implied::when_true(self.checked(&one, Classes::FLAWS));
                self.outcome(if operator == "<" { is_within.negated() } else { is_within })
            }
            "<" | "<=" | ">" | ">=" => self.outcome(bounded(&one, &operator, &other).unwrap_or(Implied::given(None))),
            "in" => self.outcome(self.containment(&other, &one)),
            "not in" => self.outcome(self.containment(&other, &one).negated()),
            "+" if one.what == What::Position && other.what == What::Int(1) => one.implying(Implied::given(None)),
            "+" if is_list(&one) && is_list(&other) => self.extended(one, &other),
            "+" if has_data || one.skeleton().is_some() || other.skeleton().is_some() => {
                let is_literal = matches!(self.unit()[right].kind, ExprKind::Str(_));
                self.concatenated(&one, &other, if is_literal { left } else { right })
            }
            "%" if self.family() == Family::Python && (one.skeleton().is_some() || !one.taints.is_empty()) => {
                let items = match other.what {
                    What::List(Some(length)) => (0..length).map(|at| self.read(&other, Key::Position(at))).collect(),
                    _ => vec![other.clone()],
                };
                self.formatted(&one, &items, &other, expr)
            }
            // Python joins paths with `/`, and maps with `|`.
            "/" | "|" if self.family() == Family::Python => {
                let what = if one.label().is_some() || one.what == What::Map { one.what.clone() } else { What::Any };
                Value::from(what).tainted(one.all_taints().into_iter().chain(other.all_taints()))
            }
            _ => Value::default(),
        }
    }

    fn folded(&self, operator: &str, one: i64, other: i64) -> What {
        let number = match operator {
            "+" => one.checked_add(other),
            "-" => one.checked_sub(other),
            "*" => one.checked_mul(other),
            "/" if !self.is_dynamic() => one.checked_div(other),
            "%" | "//" if one >= 0 && other > 0 => Some(if operator == "%" { one % other } else { one / other }),
            "==" | "===" => return What::Bool(one == other),
            "!=" | "!==" => return What::Bool(one != other),
            "<" => return What::Bool(one < other),
            "<=" => return What::Bool(one <= other),
            ">" => return What::Bool(one > other),
            ">=" => return What::Bool(one >= other),
            _ => None,
        };
        // Past 32 bits, the languages differ.
        number.filter(|number| i32::try_from(*number).is_ok()).map_or(What::Any, What::Int)
    }

    fn logical(&mut self, operator: Name, left: ExprId, right: ExprId) -> Value {
        let one = self.eval(left);
        let is_and = operator == "&&";
        // `goes_on` is true where the right side is reached.
        let goes_on = match operator.as_str() {
            "??" => self.equality(&one, &What::Null.into()),
            "&&" => self.truth(&one),
            _ => self.truth(&one).negated(),
        };
        let reach = |run: &mut Self| {
            let value = run.eval(right);
            Some((run.truth(&value), value))
        };
        let [Some(Some((truth, other))), _] = self.branch(&goes_on, reach, |_| None) else { return one };
        let passed = goes_on.if_true.clone().unwrap_or_default();
        let stopped = Implied { if_true: None, if_false: goes_on.if_false.clone() };
        let stopped = if is_and { stopped } else { stopped.negated() };
        let implied = truth.mapped(|checks| passed.clone().and(checks)).or(&stopped, &self.inputs);
        if !self.is_dynamic() {
            return self.outcome(implied);
        }
        let mut value = match (goes_on.if_false.is_some(), is_and) {
            (false, _) => other,
            (true, true) => other.uncertain(),
            (true, false) => one.or(&other, &self.inputs).uncertain(),
        };
        // A value with data of its own is tested by that data, wherever it goes.
        let is_condition = self.unit()[left].parent.is_some_and(|whole| self.is_condition(whole));
        value.edit().implied = ((is_condition || value.taints.is_empty()) && operator != "??").then(|| implied.into());
        value
    }

    fn is_condition(&self, expr: ExprId) -> bool {
        let unit = self.unit();
        let is_logical = |it: &ExprId| matches!(unit[*it].kind, ExprKind::Binary { operator, .. } if operator == "&&" || operator == "||");
        let expr = std::iter::successors(Some(expr), |it| unit[*it].parent.filter(is_logical)).last().unwrap_or(expr);
        match unit[expr].parent.map(|parent| unit[parent].kind) {
            None => {
                unit[unit[expr].owner].value != Some(expr)
                    && !unit[self.frame.function.def].shape().returns.contains(&expr)
            }
            Some(ExprKind::Unary { .. }) => true,
            Some(ExprKind::Conditional { condition, .. }) => condition == expr,

            _ => false,
        }
    }

    pub(super) fn equality(&self, one: &Value, other: &Value) -> Implied {
        if let (Some(one), Some(other)) = (one.constant(), other.constant()) {
            return Implied::given(Some(one == other));
        }
        let is_plain = |value: &Value| {
            matches!(value.what, What::Null | What::Bool(_) | What::Int(_)) || value.constant().is_some()
        };
        let (tested, fixed) =
            if is_plain(one) && !is_plain(other) || other.has_taint(&|it| it.origin == Origin::Request) {
                (other, one)
            } else {
                (one, other)
            };
        if let (Some(operand), Some(kind)) = (tested.part(type_key()), fixed.constant()) {
            let cleared = if kind == "string" { self.natures.object } else { Classes::FLAWS };
            let checks = self.checked(&operand.clone().being(What::Any), cleared);
            return if kind == "object" { Implied::given(None) } else { Implied::when_true(checks) };
        }
        match (&tested.what, &fixed.what) {
            (What::Null, What::Null) => Implied::given(Some(true)),
            (What::Bool(one), What::Bool(other)) => Implied::given(Some(one == other)),
            (What::Int(one), What::Int(other)) => Implied::given(Some(one == other)),
            // What cannot be true can still be other than null.
            (_, What::Null) if tested.implied.is_some() && self.family() != Family::Go => {
                let Implied { if_true, if_false } = tested.stated();
                Implied { if_true: Some(if_false.unwrap_or_default()), if_false: Some(if_true.unwrap_or_default()) }
            }
            (_, What::Null | What::Bool(false)) if tested.implied.is_some() => tested.stated().negated(),
            (_, What::Text(text)) if text.is_empty() && tested.implied.is_some() => Implied {
                if_true: Some(self.checked(tested, Classes::FLAWS)),
                if_false: Some(tested.stated().if_true.unwrap_or_default()),
            },
            (_, What::Bool(true)) if tested.implied.is_some() => tested.stated(),
            (_, What::Int(_)) if let Some(implied) = bounded(tested, "==", fixed) => implied,
            (_, What::Text(character)) if is_character(tested) => {
                let lacking = self.checked(tested, self.stopped_by(|stopper| stopper == &**character, false));
                Implied { if_true: Some(self.checked(tested, Classes::FLAWS)), if_false: Some(lacking) }
            }
            _ if fixed.has_taint(&|it| it.origin == Origin::Request) => Implied::given(None),
            _ => Implied::when_true(self.checked(tested, Classes::FLAWS)),
        }
    }

    fn instance_test(&mut self, value: &Value, ty: ExprId) -> Value {
        let natures = self.resolver.type_natures(self.site(ty));
        match (&value.what, &natures[..]) {
            (What::Instance(class), [Nature::Instance(base)]) if self.resolver.lineage(*class).contains(base) => {
                What::Bool(true).into()
            }
            _ if self.are_harmless(&natures) => self.outcome(Implied::when_true(self.checked(value, Classes::FLAWS))),
            _ => Value::default(),
        }
    }
}

fn is_character(value: &Value) -> bool {
    value.taints.iter().any(|taint| taint.cleared.contains(Classes::CHARACTER))
}

fn type_key() -> Key {
    Key::Name("<type of>".into())
}

/// A position compared with -1 says whether something was found, and a length compared with 0 whether there is any.
fn bounded(value: &Value, operator: &str, bound: &Value) -> Option<Implied> {
    let (What::Int(bound), Some(implied)) = (&bound.what, value.implied.as_deref()) else { return None };
    let none = if value.what == What::Position { -1 } else { 0 };
    let some = implied.clone();
    match (operator, bound - none) {
        (">", 0) | (">=", 1) => Some(some),
        ("==" | "<=", 0) | ("<", 1) => Some(some.negated()),
        _ => None,
    }
}
