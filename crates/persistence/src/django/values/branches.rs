//! The code that one run cannot reach, going by what is known of that run.

use throughline_program::Frame;
use throughline_syntax::{ExprId, ExprKind, Name, Unit};

use super::{At, Thing};
use crate::branches;
use crate::django::models::ModelId;
use crate::django::written::own_class;
use crate::django::{Django, Fact};

impl Django<'_> {
    pub(in crate::django) fn facts_of(&self, frame: &Frame) -> Vec<Fact> {
        self.run_of(frame).map(|it| it.facts.clone()).unwrap_or_default()
    }

    pub(in crate::django) fn is_ruled_out(&self, at: &At) -> bool {
        let function = at.frame.function;
        if at.frame.note == 0 || at.site.file != function.file {
            return false;
        }
        let ranges = self.remembered(&self.memory.ruled_out, &(function, at.frame.note), || {
            let (unit, body) =
                (self.program.unit(function.file), self.program[function].shape().body.unwrap_or_default());
            let statements = branches::statements(unit, body, &|it| self.test(&at.to(it)));
            // Numbers rise in the order of the source, so a range also holds the lambdas among its statements.
            let stretches = statements.chunk_by(|a, b| a.1 == b.1).filter(|stretch| !stretch[0].1);
            let ranges = stretches.filter_map(|stretch| {
                let exprs = || stretch.iter().flat_map(|(root, _)| unit.descendants(*root));
                exprs().min().zip(exprs().max())
            });
            ranges.collect()
        });
        ranges.iter().any(|(first, last)| (*first..=*last).contains(&at.site.expr))
    }

    pub(super) fn truth(&self, at: &At) -> Option<bool> {
        branches::truth(self.program.unit(at.site.file), at.site.expr, &|it| self.test(&at.to(it)))
    }

    fn test(&self, at: &At) -> Option<bool> {
        self.run_of(&at.frame)?;
        self.remembered(&self.memory.truths, at, || self.decide(at))
    }

    fn decide(&self, at: &At) -> Option<bool> {
        let unit = self.program.unit(at.site.file);

        match unit[at.site.expr].kind {
            ExprKind::Binary { operator, left, right } => {
                let is_negated = match operator.split_whitespace().collect::<String>().as_str() {
                    "==" | "===" | "in" => false,
                    "!=" | "!==" | "notin" => true,
                    _ => return None,
                };
                Some(self.is_among(&at.to(left), &at.to(right))? != is_negated)
            }
            ExprKind::Call { callee, args, .. } if unit[callee].name().is_some_and(|it| it == "isinstance") => {
                let [row, classes] = unit[args] else { return None };
                let (model, named) = (self.model_given(&at.to(row))?, self.models_named(&at.to(classes))?);
                Some(self.models.family(model).any(|it| named.contains(&it)))
            }
            _ => self.fact(at).map(|it| !it.is_empty()).or_else(|| self.has_attribute(at)),
        }
    }

    /// For `getattr(self, name, None)`, with which a view looks for a class that suits its action.
    fn has_attribute(&self, at: &At) -> Option<bool> {
        let unit = self.program.unit(at.site.file);
        let call = match unit[at.site.expr].kind {
            ExprKind::Name { binding: Some(def), .. } if unit.assignments_to(def).is_empty() => unit[def].value?,
            _ => at.site.expr,
        };
        unit[unit.head(call)].name().filter(|it| *it == "getattr" && unit.arguments(call).len() == 3)?;
        self.facts_of(&at.frame).iter().find(|it| it.name == "self.action")?;
        let [value] = &self.origins(&at.to(call))[..] else { return None };
        match self.program[value.site].kind {
            ExprKind::Null => Some(false),
            _ => own_class(self.resolver, value.site).map(|_| true),
        }
    }

    /// Whether `one` is `others`, or one of them.
    fn is_among(&self, one: &At, others: &At) -> Option<bool> {
        if let Some(model) = self.model_given(one) {
            return Some(self.models_named(others)?.contains(&model));
        }
        let (known, unit) = (self.fact(one)?, self.program.unit(one.site.file));
        let listed = match unit[others.site.expr].kind {
            ExprKind::Null | ExprKind::Bool(false) => return Some(known.is_empty()),
            ExprKind::Bool(true) => return Some(!known.is_empty()),
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                unit[items].iter().map(|it| unit.string(*it).map(Name::from)).collect::<Option<_>>()?
            }
            _ => self.fact(others)?,
        };
        Some(known.first().is_some_and(|it| listed.contains(it)))
    }

    /// The texts that a literal or a name with a fact stands for.
    pub(super) fn fact(&self, at: &At) -> Option<Vec<Name>> {
        let unit = self.program.unit(at.site.file);
        if let Some(text) = unit.string(at.site.expr) {
            return Some(vec![text.into()]);
        }
        let run = self.run_of(&at.frame)?;
        if let ExprKind::Name { binding: Some(def), .. } = unit[at.site.expr].kind
            && !unit.assignments_to(def).is_empty()
        {
            return None;
        }
        if matches!(run.receiver, Some(Thing::Object(it)) if it.lacks_request)
            && is_request_of_context(unit, at.site.expr)
        {
            return Some(Vec::new());
        }
        let in_keywords =
            |holder: ExprId, key: ExprId| unit.string(key).filter(|_| unit[holder].name() == Some("kwargs".into()));
        let dotted = match (unit[at.site.expr].kind, unit[unit.head(at.site.expr)].kind) {
            (ExprKind::Index { object, index }, _) => in_keywords(object, index)?.to_owned(),
            (ExprKind::Call { args, .. }, ExprKind::Field { object, name }) if name == "get" => {
                in_keywords(object, *unit[args].first()?)?.to_owned()
            }
            _ => unit.dotted(at.site.expr)?,
        };
        let is_meant = |it: &&Fact| match dotted.strip_suffix(it.name.as_str()) {
            Some(start) => start.is_empty() || start.ends_with('.') && !it.name.chars().all(char::is_lowercase),
            None => false,
        };
        run.facts.iter().find(is_meant).map(|it| it.values.clone())
    }

    /// The model of the one row or class that this run was given for a parameter.
    fn model_given(&self, at: &At) -> Option<ModelId> {
        let ExprKind::Name { binding: Some(def), .. } = self.program[at.site].kind else { return None };
        let run = self.run_of(&at.frame).filter(|_| self.program.unit(at.site.file).assignments_to(def).is_empty())?;
        let mut given = run.arguments.iter().filter(|(it, _)| *it == at.site.file.sym(def));
        // Only a signal's arguments are sure to be what they may be.
        let is_sure = run.facts.iter().any(|it| it.name == "signal");
        given.next().filter(|_| is_sure && given.next().is_none())?.1.model()
    }

    fn models_named(&self, at: &At) -> Option<Vec<ModelId>> {
        let (file, unit) = (at.site.file, self.program.unit(at.site.file));
        let named = |expr: &ExprId| self.models.referred_to(self.resolver, file.site(*expr), file);
        match unit[at.site.expr].kind {
            ExprKind::List(items) | ExprKind::Tuple(items) => unit[items].iter().map(named).collect(),
            _ => Some(vec![named(&at.site.expr)?]),
        }
    }
}

/// `self.context.get("request")`, or a variable that holds it.
fn is_request_of_context(unit: &Unit, expr: ExprId) -> bool {
    let call = match unit[expr].kind {
        ExprKind::Name { binding: Some(def), .. } => unit[def].value.unwrap_or(expr),
        _ => expr,
    };
    let [key, default @ ..] = unit.arguments(call) else { return false };
    unit.string(*key) == Some("request")
        && default.iter().all(|it| matches!(unit[*it].kind, ExprKind::Null))
        && unit.dotted(unit.head(call)).is_some_and(|it| it == "self.context.get")
}
