//! What a parameter holds where a framework or a library is the caller.

use throughline_program::{Nature, Sym};
use throughline_routes::Framework;
use throughline_syntax::{ExprKind, Family, Flags, Name};

use super::Run;
use super::library::given_label;
use super::types::label;
use crate::flow::domain::{Key, Turn, Value, What};
use crate::flow::model::{Parameter, Provenance, Words};

impl<'a> Run<'a> {
    /// What a parameter holds where no caller is known.
    pub(super) fn parameter_value(&mut self, parameter: Sym, framework: Option<Framework>) -> Value {
        if framework == Some(Framework::FastApi)
            && let Some(provided) = self.dependency(parameter)
        {
            return provided;
        }
        let (definition, usual) =
            (&self.program[parameter], if self.is_snippet { Provenance::Request } else { Provenance::Unknown });
        let value = match self.row_of(parameter, framework) {
            Some(row) => self.given_by(row, parameter),
            None => self.sourced(usual, &Words::default(), Turn::Declared(parameter), definition.line),
        };
        let what = definition.ty.map_or(What::Any, |ty| self.instance_of(parameter.file.site(ty)));
        let value = if value.label().is_some() { value } else { value.being(what) };
        let value = self.declared_as(parameter, value);
        match definition.is(Flags::VARIADIC) && self.family() != Family::Java {
            true => Value::from(What::List(None)).with_part(Key::Any, value, &self.inputs),
            false => value,
        }
    }

    /// A request or a response that a library passes to a callback, going by the parameter's name or type.
    pub(super) fn conventional(&mut self, parameter: Sym) -> Option<Value> {
        let row = self.row_of(parameter, None).filter(|row| row.gives.is_some())?;
        Some(self.apart(parameter.file.module(), |run| run.given_by(row, parameter)).0)
    }

    fn given_by(&mut self, row: &Parameter, parameter: Sym) -> Value {
        let value = self.sourced(row.is, &row.harmless_for, Turn::Declared(parameter), self.program[parameter].line);
        given_label(value, row.gives.as_deref())
    }

    fn row_of(&self, parameter: Sym, framework: Option<Framework>) -> Option<&'a Parameter> {
        let (unit, family) = (self.program.unit(parameter.file), self.program.family(parameter.file));
        let (definition, function) = (&unit[parameter.def], &unit[unit[parameter.def].parent]);
        let head = |expr: &throughline_syntax::ExprId| unit[unit.head(*expr)].name();
        let types = || -> Vec<Name> {
            let natures =
                definition.ty.map(|ty| self.resolver.type_natures(parameter.file.site(ty))).unwrap_or_default();
            let names = natures
                .iter()
                .filter_map(|nature| if let Nature::Foreign(name) = nature { Some(label(family, name)) } else { None });
            names.chain(definition.ty.as_ref().and_then(head)).collect()
        };
        let marks = || {
            // FastAPI's `x = Depends(…)` and `x: Annotated[…, Depends(…)]`, also behind an alias.
            let alias = definition
                .ty
                .and_then(|ty| self.resolver.definition(parameter.file.site(ty)))
                .filter(|it| self.program[*it].kind.is_variable());
            let written = definition.value.into_iter().chain(definition.ty).map(|expr| parameter.file.site(expr));
            let written = written
                .chain(alias.and_then(|alias| Some(alias.file.site(self.program[alias].value?))))
                .filter(|_| family == Family::Python);
            let calls = written.flat_map(|site| {
                let unit = self.program.unit(site.file);
                unit.descendants(site.expr)
                    .filter(|it| matches!(unit[*it].kind, ExprKind::Call { .. }))
                    .filter_map(|it| unit[unit.head(it)].name())
            });
            unit[definition.annotations].iter().filter_map(head).chain(calls).collect::<Vec<_>>()
        };
        let position = function.shape().parameters.iter().position(|def| *def == parameter.def);
        let fits = |row: &&Parameter| {
            (row.handler_of.is_empty() || framework.is_some_and(|framework| row.handler_of.has(framework.name())))
                && row.position.is_none_or(|wanted| Some(wanted) == position)
                && (row.in_function_named.is_empty() || row.in_function_named.has(&function.name))
                && (row.after.is_empty()
                    || function
                        .shape()
                        .parameters
                        .iter()
                        .take(position.unwrap_or(0))
                        .any(|def| row.after.has(&unit[*def].name)))
                && (row.named.is_empty() || row.named.has(&definition.name))
                && (row.in_function_annotated.is_empty()
                    || unit[function.annotations].iter().filter_map(head).any(|it| row.in_function_annotated.has(&it)))
                && (row.typed.is_empty() || types().iter().any(|name| row.typed.owns(name)))
                && (row.annotated.is_empty() || marks().iter().any(|name| row.annotated.has(name)))
        };
        self.models.parameters.iter().filter(|(known, _)| *known == family).map(|(_, row)| row).find(fits)
    }
}
