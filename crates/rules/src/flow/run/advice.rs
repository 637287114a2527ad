//! Spring's aspects that run before an annotated method, and may change or refuse its arguments.

use foldhash::HashMap;
use throughline_program::{Resolver, Sym};
use throughline_syntax::{Family, Name, Role};

use super::Run;
use super::invocation::Invocation;
use super::types::last_name;
use crate::flow::domain::{Key, Place, Taint, Value, Variable, What};

/// The `@Before` methods, by the annotation that their pointcut names.
#[derive(Default)]
pub struct Advice(HashMap<Name, Vec<Sym>>);

impl Advice {
    pub fn find(resolver: &Resolver) -> Self {
        let (program, mut advice) = (resolver.program, Self::default());
        let uses = program.mentions("Before".into());
        for name in
            uses.filter(|site| program.family(site.file) == Family::Java && program[*site].role == Role::Annotation)
        {
            let unit = program.unit(name.file);
            let pointcut = |def, annotation| {
                let call = unit.annotation(def, annotation)?;
                unit.string(unit.keyword(call, "value").or(unit.arguments(call).first().copied())?)
            };
            let annotated = || {
                let call = unit.call_of(name.expr)?;
                let (method, definition) = unit.definitions().find(|(_, it)| unit[it.annotations].contains(&call))?;
                let written = pointcut(method, "Before")?;
                let named = unit.members_named(definition.parent, written.trim_end_matches("()").into()).next();
                let written = named.and_then(|def| pointcut(def, "Pointcut")).unwrap_or(written);
                let annotation = written.trim().strip_prefix("@annotation(")?.strip_suffix(')')?;
                let parameter = definition.shape().parameters.iter().find(|def| unit[**def].name == annotation);
                let ty = parameter.and_then(|def| unit[unit[*def].ty?].name());
                Some((ty.unwrap_or_else(|| last_name(annotation).into()), name.file.sym(method)))
            };
            if let Some((annotation, method)) = annotated() {
                advice.0.entry(annotation).or_default().push(method);
            }
        }
        advice
    }
}

impl Run<'_> {
    /// `values` are the receiver and the parameters of `method`.
    pub(super) fn advise(&mut self, method: Sym, call: &Invocation, values: &mut [Value]) {
        let unit = self.program.unit(method.file);
        // A call from inside the same object passes no proxy.
        if self.advice.0.is_empty() || call.object.is_none() {
            return;
        }
        let names =
            unit[unit[method.def].annotations].iter().filter_map(|annotation| unit[unit.head(*annotation)].name());
        let aspects: Vec<_> = names.filter_map(|name| self.advice.0.get(&name)).flatten().copied().collect();
        let (held, arguments) = (Variable::Undeclared("<join point>".into()), Key::Name("getArgs".into()));
        for aspect in aspects {
            let point = Value::from(What::Library("JoinPoint".into()));
            let point = point.with_part(arguments, Value::list(values[1..].to_vec(), &self.inputs), &self.inputs);
            self.state.set(held, point.clone(), None);
            let mut given = vec![Value::default(); self.program[aspect].shape().parameters.len() + 1];
            given.iter_mut().skip(1).take(1).for_each(|first| *first = point.clone());
            self.calls.insert((aspect, method));
            self.summarised(aspect, given, &[None, Some(Place::from(held))], None);
            let Some(after) = self.state.get(held).and_then(|point| point.part(arguments)).cloned() else { continue };
            for (position, value) in (0..).zip(&mut values[1..]) {
                // The aspect runs inside the call, so it is no step before it.
                let given = value.all_taints();
                let trail = |input| {
                    given.iter().find(|it| self.inputs.lineage(input).any(|from| from == it.input)).map(|it| it.trail)
                };
                *value = self
                    .read(&after, Key::Position(position))
                    .mapped(&mut |taint| Taint { trail: trail(taint.input).unwrap_or(taint.trail), ..taint });
            }
        }
    }
}
