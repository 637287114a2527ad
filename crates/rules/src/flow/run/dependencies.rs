//! What a framework works out before it calls a handler: a path's converted parts, and FastAPI's dependencies.

use std::sync::LazyLock;

use regex::Regex;
use throughline_program::Sym;
use throughline_routes::{Endpoint, Framework};
use throughline_syntax::{ExprId, ExprKind, Flags, Name};

use super::Run;
use super::invocation::{Argument, Invocation};
use crate::flow::compiled;
use crate::flow::domain::{Key, Value, What};

static CONVERTED: LazyLock<Regex> = LazyLock::new(|| compiled(r"<(?:int|float|uuid|slug):(\w+)>"));

impl Run<'_> {
    /// The parameters that every route converts, as `<int:id>` does.
    pub(super) fn converted(&self, served: &[&Endpoint]) -> Vec<Name> {
        let of = |endpoint: &&Endpoint| -> Vec<Name> {
            let file = self
                .program
                .file_at(&endpoint.file)
                .filter(|_| matches!(endpoint.framework, Framework::Flask | Framework::Django));
            let Some(unit) = file.map(|file| self.program.unit(file)) else { return Vec::new() };
            let paths =
                unit.strings_holding(":").filter(|(text, _)| (unit[*text].line as usize).abs_diff(endpoint.line) <= 1);
            let names = paths.filter_map(|(text, _)| unit.string(text)).flat_map(|path| CONVERTED.captures_iter(path));
            names.map(|found| Name::from(&found[1])).collect()
        };
        let common = |mut all: Vec<Name>, more: Vec<Name>| {
            all.retain(|name| more.contains(name));
            all
        };
        served.iter().map(of).reduce(common).unwrap_or_default()
    }

    /// What the function or class that `Depends` names for a parameter gives.
    pub(super) fn dependency(&mut self, parameter: Sym) -> Option<Value> {
        let (unit, definition) = (self.program.unit(parameter.file), &self.program[parameter]);
        let is_it = |expr: &ExprId| {
            matches!(unit[*expr].kind, ExprKind::Call { .. })
                && unit[unit.head(*expr)].name().is_some_and(|name| name == "Depends")
        };
        let at = definition
            .value
            .into_iter()
            .chain(definition.ty)
            .flat_map(|written| unit.descendants(written))
            .find(is_it)?;
        let provider =
            match (unit.arguments(at).first(), definition.ty.map(|ty| self.instance_of(parameter.file.site(ty)))) {
                (Some(named), _) => self.resolver.definition(parameter.file.site(*named))?,
                (None, Some(What::Instance(class))) => class,
                _ => return None,
            };
        let is_class = self.program[provider].kind.is_class();
        let function =
            if is_class { *self.resolver.constructors(provider, parameter.file.site(at)).first()? } else { provider };
        if self.program[function].shape().body.is_none()
            || !self.program[function].kind.is_callable()
            || self.stack.contains(&function)
        {
            return None;
        }
        self.stack.push(function);
        let given = |run: &mut Self| {
            let parameters = run.program[function].shape().parameters.iter();
            parameters
                .map(|def| Argument::new(run.parameter_value(function.file.sym(*def), Some(Framework::FastApi)), None))
                .collect()
        };
        let args = self.apart(function, given).0;
        self.stack.pop();
        let call = Invocation { at, name: Name::default(), receiver: Value::default(), object: None, args };
        let callee = if is_class { What::Class(provider) } else { What::Function(provider) };
        let result = self.apart(parameter.file.module(), |run| run.call_value(callee.into(), call));
        result.1.sightings.into_vec().into_iter().for_each(|seen| self.frame.sightings.add(seen));
        let result =
            if self.program[function].is(Flags::GENERATOR) { self.read(&result.0, Key::Any) } else { result.0 };
        Some(result).filter(|value| value.has_taint(&|taint| taint.is_proven()))
    }
}
