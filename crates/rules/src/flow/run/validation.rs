//! Constraints that a framework checks before a handler runs: Bean Validation, Pydantic, NestJS's pipes, Gin's tags.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::among;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Family};

use super::Run;
use crate::flow::compiled;
use crate::flow::domain::{Checks, Classes, Key, Value, What};
use crate::flow::model::Test;

/// What passes one of these is a number, a date, an id or one of a fixed list.
const CLOSED: &str = "ParseIntPipe ParseFloatPipe ParseBoolPipe ParseUUIDPipe ParseEnumPipe IsIn IsEnum IsInt IsNumber \
    IsNumberString IsUUID IsMongoId IsAlpha IsAlphanumeric IsDateString Digits UUID";

const CLOSED_FIELDS: &str = "Integer Float Decimal Boolean Date DateTime Time UUID Slug Choice TypedChoice MultipleChoice \
    ModelChoice ModelMultipleChoice PrimaryKeyRelated GenericIPAddress IPAddress";
static CLOSED_TAG: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"binding:"[^"]*\b(?:oneof=|alpha|numeric|number|uuid)"#));

impl Run<'_> {
    /// Goes on where `value`, which is given as `parameter`, has passed its constraints and those of its fields.
    pub(super) fn assume_valid(&mut self, parameter: Sym, value: Value) -> Value {
        let unit = self.program.unit(parameter.file);
        let mut checks = self.constraints(parameter, &value);
        let is_asked_for = ["Valid", "Validated"].iter().any(|name| unit.annotation(parameter.def, name).is_some());
        let is_checked = match self.family() {
            Family::Java => is_asked_for,
            Family::Script => self.program.mentions("ValidationPipe".into()).next().is_some(),
            _ => true,
        };
        if is_checked {
            checks = checks.and(&self.constraints_of_fields(&value));
        }
        self.state.assume(Some(&checks), &self.inputs);
        value.mapped(&mut |taint| taint.clearing(checks.of(taint.input, &self.inputs)))
    }

    pub(super) fn constraints_of_fields(&mut self, value: &Value) -> Checks {
        let mut checks = Checks::default();
        if let What::Instance(class) = &value.what {
            for class in self.resolver.lineage(*class).iter().copied() {
                let unit = self.program.unit(class.file);
                for (name, def) in
                    unit.members(class.def).into_iter().filter(|(_, def)| unit[*def].kind == DefKind::Field)
                {
                    checks = checks.and(&self.constraints(class.file.sym(def), &self.read(value, Key::Name(name))));
                }
            }
        }
        checks
    }

    /// The data of a Django form or a DRF serializer, less the fields that can only be numbers, dates or choices.
    pub(super) fn validated(&self, form: &Value) -> Value {
        let mut data = Value::from(What::Map).tainted(form.all_taints());
        let What::Instance(class) = form.what else { return data };
        for class in self.resolver.lineage(class) {
            let unit = self.program.unit(class.file);
            for (name, def) in unit.members(class.def) {
                let kind = unit[def].value.and_then(|value| unit[unit.head(value)].name());
                if kind.is_some_and(|kind| among(kind.trim_end_matches("Field"), CLOSED_FIELDS)) {
                    data = data.with_part(Key::Name(name), Value::default(), &self.inputs);
                }
            }
        }
        data
    }

    /// What passes the validator of one of the project's own annotations.
    fn own_constraint(&mut self, annotation: Site, value: &Value) -> Option<Checks> {
        let head = self.program.unit(annotation.file).head(annotation.expr);
        let declared = self.resolver.definition(annotation.file.site(head))?;
        let unit = self.program.unit(declared.file);
        let named = unit.descendants(unit.keyword(unit.annotation(declared.def, "Constraint")?, "validatedBy")?);
        let mut classes = named.filter_map(|it| self.resolver.definition(declared.file.site(it)));
        let class = classes.find(|it| self.program[*it].kind.is_class())?;
        let mut methods = self.resolver.members_of(class, "isValid".into()).into_iter();
        let method = methods.find(|it| self.program[*it].shape().body.is_some() && self.may_run(*it))?;
        let before = self.state.clone();
        let (result, _) =
            self.summarised(method, vec![What::Instance(class).into(), value.clone(), Value::default()], &[], None);
        self.state = before;
        result.stated().if_true
    }

    fn constraints(&mut self, variable: Sym, value: &Value) -> Checks {
        let (unit, definition) = (self.program.unit(variable.file), &self.program[variable]);
        let defaults = definition.value.into_iter().chain(definition.ty).filter(|_| self.family() == Family::Python);
        let written: Vec<ExprId> = unit[definition.annotations].iter().copied().chain(defaults).collect();
        let mut checks = Checks::default();
        for annotation in &unit[definition.annotations] {
            checks = checks.and(&self.own_constraint(variable.file.site(*annotation), value).unwrap_or_default());
        }
        for part in written.into_iter().flat_map(|expr| unit.descendants(expr)) {
            let pattern = match unit[part].kind {
                ExprKind::Name { name, .. } if among(&name, CLOSED) => return self.checked(value, Classes::FLAWS),
                ExprKind::Keyword { name, value } if among(&name, "regexp regex pattern") => value,
                ExprKind::Str(tag) if self.family() == Family::Go && CLOSED_TAG.is_match(&unit[tag]) => {
                    return self.checked(value, Classes::FLAWS);
                }
                ExprKind::Regex(_) => part,
                _ => continue,
            };
            let pattern = match unit[pattern].kind {
                ExprKind::Regex(text) => Value::text(&unit[text]),
                _ => Value::text(&self.resolver.constant(variable.file.site(pattern)).unwrap_or_default().text),
            };
            let test = if self.family() == Family::Java { Test::MatchesWhole } else { Test::MatchesPart };
            checks = checks.and(&self.matching(test, value, &pattern).if_true.unwrap_or_default());
        }
        checks
    }
}
