//! Decorators, with the project's own taken apart into the library's that they apply.

use throughline_program::{Site, Sym};
use throughline_syntax::Name;

use crate::machine::{Arg, Machine, ScopeId, Value};

/// Bounds on what one decorator is made of, since each level may apply the next twice.
const DEEPEST: usize = 8;
const MOST_PARTS: usize = 2000;

pub struct Decorator {
    /// Nest's name for it.
    pub name: Name,
    pub args: Vec<Arg>,
    /// What was called to make it, which for `Reflector.createDecorator()` is also its key.
    pub maker: Value,
    /// The decorator as it is written on the class or method.
    pub site: Site,
}

impl Decorator {
    pub fn all(machine: &mut Machine, holder: Sym, scope: ScopeId) -> Vec<Self> {
        let unit = machine.program.unit(holder.file);
        let mut found = Vec::new();
        for &written in &unit[unit[holder.def].annotations] {
            let (value, mut room) = (machine.value_at(scope, written), MOST_PARTS);
            Self::take_apart(machine, value, holder.file.site(written), 0, &mut room, &mut found);
        }
        found
    }

    fn take_apart(
        machine: &mut Machine,
        value: Value,
        site: Site,
        depth: usize,
        room: &mut usize,
        found: &mut Vec<Self>,
    ) {
        *room = room.saturating_sub(1);
        if depth >= DEEPEST || *room == 0 {
            return;
        }
        for value in machine.possibilities(value) {
            let inner = match value.term().and_then(|term| Some((machine[term].name, machine.as_call(term)?))) {
                Some((name, call)) if name == "applyDecorators" => call.args.iter().map(|arg| arg.value).collect(),
                Some((name, call)) => {
                    found.push(Self { name, args: call.args.clone(), maker: Value::Term(call.callee), site });
                    Vec::new()
                }
                // One that is written out applies others to its target, or sets metadata on it.
                None if value.is_function() => {
                    machine.calls_made_by(site.file, |machine| machine.apply(value, &[Value::unknown(); 3], site))
                }
                None => Vec::new(),
            };
            inner.into_iter().for_each(|inner| Self::take_apart(machine, inner, site, depth + 1, room, found));
        }
    }

    /// The key and the value of the metadata that it sets.
    pub fn mark(&self) -> Option<(Value, Value)> {
        let at = |position: usize| self.args.get(position).map(|arg| arg.value);
        match self.name.as_str() {
            "SetMetadata" | "defineMetadata" => at(0).zip(at(1)),
            "createDecorator" => Some((self.maker, at(0).unwrap_or(Value::Bool(true)))),
            _ => None,
        }
    }
}
