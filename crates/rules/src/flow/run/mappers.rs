//! MyBatis statements as sinks: each `${…}` takes the value of the parameter and property that it names.

use throughline_persistence::mybatis::{Splice, Turn};
use throughline_program::{Nature, Sym};
use throughline_syntax::{DefId, DefKind, ExprId, Name};

use super::Run;
use super::invocation::{Argument, Invocation};
use super::sinks::{Manner, Spot};
use crate::flow::domain::{self, Classes, Input, Key, Origin, Taint, Value, What};

/// A value that a splice reads, with what its declared type may be.
#[derive(Clone, Default)]
struct Bound {
    value: Value,
    natures: Vec<Nature>,
}

#[derive(Default)]
struct Parameter {
    /// What `@Param` calls it.
    alias: Option<Name>,
    name: Name,
    bound: Bound,
}

impl Run<'_> {
    /// None where `declared` is no method of a mapper.
    pub(super) fn call_mapper(&mut self, declared: &[Sym], call: &Invocation) -> Option<Value> {
        if let Some((method, provider)) = declared.iter().find_map(|method| Some((*method, self.provider_of(*method)?)))
        {
            self.run_provider(method, provider, call);
            return Some(self.stored(call));
        }
        let mappers = self.mappers.clone();
        let method = *declared.iter().find(|method| !mappers.run_by(**method).is_empty())?;
        let parameters = self.parameters_of(method, call.args.iter().map(|argument| argument.value.clone()));
        for statement in mappers.run_by(method) {
            self.splice_into(*statement, &parameters, Some(call));
        }
        Some(self.stored(call))
    }

    /// The method that `@SelectProvider` or one of its kin names.
    fn provider_of(&self, method: Sym) -> Option<Sym> {
        let unit = self.program.unit(method.file);
        let is_it =
            |annotation: &&ExprId| unit[unit.head(**annotation)].name().is_some_and(|name| name.ends_with("Provider"));
        let annotation = *unit[unit[method.def].annotations].iter().find(is_it)?;
        let written = unit
            .keyword(annotation, "type")
            .or(unit.keyword(annotation, "value"))
            .or(unit.arguments(annotation).first().copied())?;
        let class = unit
            .descendants(written)
            .filter_map(|it| self.resolver.definition(method.file.site(it)))
            .find(|it| self.program[*it].kind.is_class())?;
        let name =
            unit.keyword(annotation, "method").and_then(|it| unit.string(it)).map_or(unit[method.def].name, Name::from);
        self.resolver.members_of(class, name).into_iter().find(|it| self.program[*it].shape().body.is_some())
    }

    fn run_provider(&mut self, method: Sym, provider: Sym, call: &Invocation) {
        let parameters = self.parameters_of(method, call.args.iter().map(|argument| argument.value.clone()));
        let (unit, taken) = (self.program.unit(provider.file), &self.program[provider].shape().parameters);
        let is_map =
            |def: &DefId| unit[*def].ty.and_then(|ty| unit[unit.head(ty)].name()).is_some_and(|name| name == "Map");
        let mut call = Invocation { receiver: Value::default(), object: None, ..call.clone() };
        if taken.iter().all(is_map) && (parameters.len() > 1 || parameters.iter().any(|it| it.alias.is_some())) {
            let named = parameters.into_iter().fold(Value::from(What::Map), |map, it| {
                map.with_part(Key::Name(it.alias.unwrap_or(it.name)), it.bound.value, &self.inputs)
            });
            call.args = vec![Argument::new(named, None)];
        }
        self.providers.insert(provider);
        self.call_on(provider, &call, None);
    }

    /// As `session.selectList("orders.find", filter)`.
    pub(super) fn call_statement(&mut self, call: &Invocation) -> Option<Value> {
        let statements = Some(self.mappers.named(call.argument(0)?.constant()?)).filter(|found| !found.is_empty())?;
        let given = call.args.get(1).map(|argument| {
            let natures = argument.written.map(|it| self.resolver.natures(self.site(it))).unwrap_or_default();
            Parameter { bound: Bound { value: argument.value.clone(), natures }, ..Parameter::default() }
        });
        for statement in statements {
            self.splice_into(statement, given.as_slice(), Some(call));
        }
        Some(self.stored(call))
    }

    /// The statements that nothing was seen to run. In a snippet, their parameters are untrusted.
    pub(super) fn splice_into_idle_statements(&mut self) {
        let origin = if self.is_snippet { Origin::Request } else { Origin::Unknown };
        let input = self.inputs.derive(Input::OUTSIDE, domain::Turn::Part(Key::Any));
        let value =
            Value::default().tainted([Taint { input, origin, cleared: Default::default(), trail: Default::default() }]);
        for statement in 0..self.mappers.statements.len() {
            if self.mappers.statements[statement].splices.is_empty() || self.statements_run.contains(&statement) {
                continue;
            }
            let parameters = match self.mappers.method_running(statement) {
                Some(method) => self.parameters_of(method, std::iter::repeat(value.clone())),
                None => vec![Parameter {
                    bound: Bound { value: value.clone(), ..Bound::default() },
                    ..Parameter::default()
                }],
            };
            self.splice_into(statement, &parameters, None);
        }
    }

    fn parameters_of(&self, method: Sym, values: impl Iterator<Item = Value>) -> Vec<Parameter> {
        let (file, unit) = (method.file, self.program.unit(method.file));
        let parameters = unit[method.def].shape().parameters.iter().zip(values).map(|(def, value)| {
            let natures = unit[*def].ty.map(|ty| self.resolver.type_natures(file.site(ty))).unwrap_or_default();
            let written = unit.annotation(*def, "Param").and_then(|annotation| unit.arguments(annotation).first());
            let alias = written.and_then(|it| self.resolver.constant(file.site(*it))).map(|it| it.text.as_str().into());
            Parameter { alias, name: unit[*def].name, bound: Bound { value, natures } }
        });
        let is_paging = |nature: &Nature| matches!(nature, Nature::Foreign(name) if name.ends_with("RowBounds"));
        parameters.filter(|parameter| !parameter.bound.natures.iter().any(is_paging)).collect()
    }

    fn splice_into(&mut self, statement: usize, parameters: &[Parameter], call: Option<&Invocation>) {
        self.statements_run.insert(statement);
        for splice in &self.mappers.clone().statements[statement].splices {
            let read = splice.reads.iter().filter_map(|way| self.spliced_value(way, parameters));
            let mut value = Value::default().tainted(read.flat_map(|value| value.all_taints()).collect::<Vec<_>>());
            if let Some(call) = call {
                value = self.passing(value, self.unit()[call.at].line);
            }
            self.sight_splice(splice, &value);
        }
    }

    fn sight_splice(&mut self, splice: &Splice, value: &Value) {
        let name: String = splice.written.chars().take_while(|it| it.is_alphanumeric() || "_.".contains(*it)).collect();
        let spot =
            Spot { file: &splice.file, line: splice.line as u32, sink: &format!("${{{name}}}"), manner: Manner::Plain };
        if let Some(flaw) = self.models.flaw("sql-injection") {
            self.sight(flaw, value.clearing(Classes::QUOTED).taints.clone(), &spot, self.models.sink_named("${}"));
        }
    }

    fn spliced_value(&self, way: &[Turn], parameters: &[Parameter]) -> Option<Value> {
        let [Turn::Property(first), rest @ ..] = way else { return None };
        // MyBatis-Plus writes placeholders into these, and binds the values.
        if rest
            .last()
            .is_some_and(|last| matches!(last, Turn::Property(name) if name.ends_with("qlSegment") || name == "sqlSet"))
        {
            return None;
        }
        let number = |prefix: &str| first.strip_prefix(prefix)?.parse::<usize>().ok();
        let position = number("param").and_then(|nth| nth.checked_sub(1)).or(number("arg"));
        let (start, turns) = match parameters {
            [Parameter { alias: None, bound: only, .. }] => {
                let is_text = only.natures.iter().any(|it| matches!(it, Nature::Foreign(name) if *name == "String"));
                let is_itself = is_text || first == "_parameter" || matches!(only.natures[..], [Nature::Sequence(_)]);
                (only, if is_itself { rest } else { way })
            }
            _ => {
                let named = parameters.iter().find(|it| it.alias.unwrap_or(it.name) == first.as_str());
                (&named.or_else(|| parameters.get(position?))?.bound, rest)
            }
        };
        let end = turns.iter().fold(start.clone(), |whole, turn| self.turned(&whole, turn));
        (!self.are_harmless(&end.natures)).then_some(end.value)
    }

    fn turned(&self, whole: &Bound, turn: &Turn) -> Bound {
        match (turn, &whole.natures[..]) {
            (Turn::Key, _)
                if matches!(whole.value.what, What::List(_)) || matches!(whole.natures[..], [Nature::Sequence(_)]) =>
            {
                Bound::default()
            }
            (Turn::Key, _) => {
                Bound { value: Value::default().tainted(whole.value.taints.iter().copied()), natures: Vec::new() }
            }
            (Turn::Item, natures) => {
                let items = if let [Nature::Sequence(items)] = natures { items.clone() } else { Vec::new() };
                Bound { value: self.read(&whole.value, Key::Any), natures: items }
            }
            (Turn::Property(name), natures) => {
                let classes =
                    natures.iter().filter_map(|it| if let Nature::Instance(class) = it { Some(*class) } else { None });
                let mut fields = classes.flat_map(|class| self.resolver.members_of(class, name.as_str().into()));
                let field = fields.find(|field| self.program[*field].kind == DefKind::Field);
                let natures =
                    field.and_then(|field| Some(self.resolver.type_natures(field.file.site(self.program[field].ty?))));
                let value = self.read(&whole.value, Key::Name(name.as_str().into()));
                Bound {
                    value: field.map_or(value.clone(), |field| self.declared_as(field, value)),
                    natures: natures.unwrap_or_default(),
                }
            }
        }
    }
}
