//! Which argument each parameter takes.

use throughline_program::Sym;
use throughline_syntax::{Family, Flags};

use super::Run;
use super::invocation::Invocation;
use crate::flow::domain::{Key, Place, Value, What};

impl Run<'_> {
    /// The value of the receiver and of each parameter, and where the caller keeps it.
    pub(super) fn bound(&mut self, function: Sym, call: &Invocation) -> (Vec<Value>, Vec<Option<Place>>) {
        let unit = self.program.unit(function.file);
        let (mut values, mut places) = (vec![call.receiver.clone()], vec![None]);
        let mut positional = call.positional().filter(|argument| !argument.is_spread);
        // In `Base.method(self, …)` the receiver comes first.
        let is_unbound = matches!(call.receiver.what, What::Class(_)) && unit[function.def].shape().receiver.is_some();
        if is_unbound
            && !unit[function.def].is(Flags::STATIC)
            && let Some(first) = positional.next()
        {
            values[0] = first.value.clone();
        }
        let spread: Vec<_> =
            call.args.iter().filter(|argument| argument.is_spread).map(|argument| &argument.value).collect();
        let parameters = &unit[function.def].shape().parameters;
        for def in parameters {
            let (parameter, mut written) = (&unit[*def], None);
            let value = if parameter.is(Flags::KEYWORDS) {
                let is_taken = |name| parameters.iter().any(|def| unit[*def].name == name);
                let named =
                    call.args.iter().filter_map(|it| Some((it.keyword.filter(|name| !is_taken(*name))?, &it.value)));
                let start = spread
                    .last()
                    .filter(|last| !matches!(last.what, What::List(_)))
                    .map_or(What::Map.into(), |last| (*last).clone());
                named.fold(start, |map, (name, value)| map.with_part(Key::Name(name), value.clone(), &self.inputs))
            } else if parameter.is(Flags::VARIADIC) {
                let rest: Vec<_> = positional.by_ref().map(|argument| argument.value.clone()).collect();
                match &rest[..] {
                    [list] if self.family() == Family::Java && matches!(list.what, What::List(_)) => list.clone(),
                    _ => spread
                        .iter()
                        .take(1)
                        .fold(Value::list(rest, &self.inputs), |list, more| self.extended(list, more)),
                }
            } else if let Some(given) =
                call.args.iter().find(|it| it.keyword == Some(parameter.name)).or_else(|| positional.next())
            {
                written = given.written;
                given.value.clone()
            } else {
                let key = |whole: &Value| if whole.what == What::Map { Key::Name(parameter.name) } else { Key::Any };
                self.either(spread.iter().map(|whole| self.read(whole, key(whole)))).unwrap_or(What::Null.into())
            };
            values.push(self.declared_as(function.file.sym(*def), value));
            places.push(written.and_then(|written| self.place_of(written)));
        }
        (values, places)
    }
}
