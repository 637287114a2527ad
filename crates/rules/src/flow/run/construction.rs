//! Making objects: constructors, records and Go's literals.

use throughline_program::{Nature, Sym};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Exprs, Family, Flags, Name};

use super::Run;
use super::invocation::{Argument, Invocation};
use super::types::label;
use crate::flow::domain::{Key, Place, Value, Variable, What};

impl Run<'_> {
    pub(super) fn construct(&mut self, at: ExprId, class: ExprId, args: Exprs, body: Option<DefId>) -> Value {
        let (head, site) = (self.unit().head(class), self.site(at));
        if self.family() == Family::Go {
            return self.literal(at, args);
        }
        let name = self.unit()[head].name().unwrap_or_default();
        let call = Invocation { at, name, receiver: Value::default(), object: None, args: self.arguments(args) };
        if let Some(subclass) = body {
            return self.anonymous(self.file().sym(subclass));
        }
        let made = match (self.family(), self.resolver.natures(site).first()) {
            (Family::Java, Some(Nature::Instance(class))) => What::Class(*class).into(),
            (Family::Java, _) => What::Library(name).into(),
            _ => self.eval(head),
        };
        let result = match made.what {
            What::Function(constructor) => self.instantiate(constructor, call),
            _ => self.call_value(made, call),
        };
        self.typed(at, result)
    }

    /// A Go literal.
    fn literal(&mut self, at: ExprId, args: Exprs) -> Value {
        let unit = self.unit();
        let is_keyed = |entry: &ExprId| matches!(unit[*entry].kind, ExprKind::Keyword { .. } | ExprKind::Pair { .. });
        let what = match self.resolver.natures(self.site(at))[..] {
            [Nature::Instance(class)] => What::Instance(class),
            [Nature::Foreign(name)] => What::Library(label(Family::Go, &name)),
            [Nature::Sequence(_)] => return self.list_of(args),
            _ => What::Map,
        };
        match (unit[args].iter().all(is_keyed), &what) {
            (true, _) => self.map_of(args, what.into()),
            (false, What::Instance(class)) => {
                let values = self.arguments(args);
                self.with_fields(*class, what.clone().into(), &values)
            }
            (false, _) => self.list_of(args),
        }
    }

    pub(super) fn instantiate(&mut self, class: Sym, call: Invocation) -> Value {
        let constructors = match self.program[class].kind.is_callable() {
            true => vec![class],
            false => self.resolver.constructors(class, self.site(call.at)),
        };
        let object = Value::from(What::Instance(class));
        match constructors.first().copied() {
            Some(written) if self.program[written].shape().body.is_some() => {
                let temporary = Variable::Undeclared("<new>".into());
                self.state.set(temporary, object.clone(), None);
                self.call_on(written, &Invocation { receiver: object, ..call }, Some(Place::from(temporary)));
                self.frame.places.clear();
                self.state.get(temporary).cloned().unwrap_or_default()
            }
            Some(implied) => {
                let names = self.program[implied]
                    .shape()
                    .parameters
                    .iter()
                    .map(|def| self.program[implied.file.sym(*def)].name);
                let fields = names.zip(&call.args);
                fields.fold(object, |object, (name, it)| {
                    object.with_part(Key::Name(name), it.value.clone(), &self.inputs)
                })
            }
            None => self.with_fields(class, object, &call.args),
        }
    }

    /// A record, a data class or a model, which takes its fields as arguments.
    fn with_fields(&mut self, class: Sym, mut object: Value, args: &[Argument]) -> Value {
        let unit = self.program.unit(class.file);
        let is_field =
            |def: &DefId| unit[*def].kind == DefKind::Field && !unit[*def].is(Flags::STATIC | Flags::ASSIGNED);
        let is_positional =
            self.resolver.library_bases(class).iter().all(|base| *base == "Object" || base.ends_with("Tuple"));
        let mut fields =
            unit.members(class.def).into_iter().filter(|(_, def)| is_field(def) && is_positional).map(|(name, _)| name);
        for argument in args {
            let name: Option<Name> = argument.keyword.or_else(|| fields.next().filter(|_| !argument.is_spread));
            // What a library's base class takes, as a serializer takes `data`, may come out of any member.
            let name = name.filter(|name| is_positional || !self.resolver.members_of(class, *name).is_empty());
            object = match name {
                Some(name) => object.with_part(Key::Name(name), argument.value.clone(), &self.inputs),
                None => object.tainted(argument.value.all_taints()),
            };
        }
        object
    }
}
