//! What a framework works out before it calls a handler: a path's converted parts, and FastAPI's dependencies.

use std::sync::LazyLock;

use regex::Regex;
use throughline_program::Sym;
use throughline_routes::{Endpoint, Framework};
use throughline_syntax::{ExprId, ExprKind, Flags, Name, Unit};

use super::Run;
use super::invocation::{Argument, Invocation};
use crate::flow::compiled;
use crate::flow::domain::{Key, Value, What};

/// `<int:id>`, `(?P<id>[0-9]+)` and `{id:[0-9]+}`.
static PATH_PART: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"\(\?P<(?<a>\w+)>(?<x>[^)]*)\)|<(?:(?<y>\w+):)?(?<b>\w+)>|\{(?<c>\w+)(?::(?<z>[^/]*))?\}")
});
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"^(?:int|float|uuid|slug|(?:(?:\\[dw]|\[(?:[\w-]|\\[dw-])+\]|-)(?:[+*]|\{[\d,]+\})?)+)$")
});

/// In steps. Providers that share others are run once for each way to them.
const PROVIDER_COST: usize = 20;

/// A path's line, one of its parameters, and whether that can only be a number or a word.
pub type PathPart = (usize, Name, bool);

fn path_parts(unit: &Unit) -> impl Iterator<Item = PathPart> {
    let texts = unit.exprs().filter_map(|(id, expr)| Some((expr.line as usize, unit.string(id)?)));
    texts.filter(|(_, text)| text.contains(['<', '{'])).flat_map(|(line, text)| {
        PATH_PART.captures_iter(text).map(move |found| {
            let first = |groups: [&str; 3]| groups.iter().find_map(|it| found.name(it)).map_or("", |it| it.as_str());
            (line, first(["a", "b", "c"]).into(), HARMLESS.is_match(first(["x", "y", "z"])))
        })
    })
}

impl Run<'_> {
    /// The parameters that every route confines to numbers or words.
    pub(super) fn converted(&mut self, served: &[&Endpoint]) -> Vec<Name> {
        let common = |mut all: Vec<Name>, more: Vec<Name>| {
            all.retain(|name| more.contains(name));
            all
        };
        served.iter().map(|endpoint| self.converted_by(endpoint)).reduce(common).unwrap_or_default()
    }

    fn converted_by(&mut self, endpoint: &Endpoint) -> Vec<Name> {
        let program = self.program;
        let Some(file) = program.file_at(&endpoint.file).filter(|_| endpoint.path.contains('{')) else {
            return Vec::new();
        };
        let mut parts_of =
            |file| self.path_parts.entry(file).or_insert_with(|| path_parts(program.unit(file)).collect()).clone();
        let mut parts: Vec<_> =
            parts_of(file).iter().filter(|(line, ..)| line.abs_diff(endpoint.line) <= 1).copied().collect();
        if parts.iter().any(|(line, ..)| *line == endpoint.line) {
            parts.retain(|(line, ..)| *line == endpoint.line);
        }
        // The rest of a Django path is where its module is included.
        let is_own = |name: Name, parts: &[PathPart]| parts.iter().any(|(_, own, _)| *own == name);
        let includes =
            program.files_naming("include".into()).iter().filter(|_| endpoint.framework == Framework::Django);
        let outer: Vec<_> =
            includes.flat_map(|file| parts_of(*file).to_vec()).filter(|(_, name, _)| !is_own(*name, &parts)).collect();
        parts.extend(outer);
        let is_confined = |name: &Name| {
            endpoint.path.contains(&format!("{{{name}}}")) && parts.iter().all(|(_, other, is)| other != name || *is)
        };
        parts.iter().map(|(_, name, _)| *name).filter(is_confined).collect()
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
            || self.is_exhausted()
        {
            return None;
        }
        self.inputs.spend(PROVIDER_COST);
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
