//! Elements of lists and maps, and members whose names are computed.

use throughline_program::Site;
use throughline_syntax::Family;

use super::{Arg, Flow, Machine, Value};

impl Machine<'_> {
    pub(super) fn index(&mut self, object: Value, index: Value, site: Site) -> Flow {
        let is_python = self.program.family(site.file) == Family::Python;
        Ok(match (object, index, self.key(index)) {
            (Value::Absent | Value::Guest, ..) | (_, Value::Absent, _) => Value::Absent,
            (Value::Either(all), ..) | (_, Value::Either(all), _) => {
                let pair = |one: Value| if Value::Either(all) == object { (one, index) } else { (object, one) };
                let found: Flow<Vec<_>> = self[all]
                    .clone()
                    .into_iter()
                    .map(pair)
                    .map(|(object, index)| self.index(object, index, site))
                    .collect();
                self.either(found?)
            }
            (Value::List(list), Value::Number(at), _) => {
                let at =
                    if at < 0 { self[list].len().checked_sub(at.unsigned_abs() as usize) } else { Some(at as usize) };
                at.and_then(|at| self[list].get(at)).copied().unwrap_or(Value::Null)
            }
            (Value::Text(_), Value::Number(at), _) => {
                let letter = self.exact(object).and_then(|text| text.chars().nth(usize::try_from(at).ok()?));
                letter.map_or(Value::unknown(), |letter| self.string(&letter.to_string()))
            }
            // `Annotated[User]` and the like.
            (Value::Term(term), Value::Term(_) | Value::Class(_), _) if is_python => {
                Value::Term(self.call_term(term, vec![Arg::from(index)], site, false))
            }
            // Type arguments.
            (Value::Class(_), ..) if is_python => object,
            (Value::Function(_), ..) if self.program.family(site.file) == Family::Go => object,
            (_, _, Some(key)) => self.member(object, key, None)?,
            (Value::Term(term), ..) => self.read_in_visit(term, self.label(index)).unwrap_or(Value::unknown()),
            // A table that is looked up by a setting gives any of its entries.
            (Value::Object(id), ..) if !self[id].is_open && self.visit.is_none() => {
                let entries = self.fields(object).into_iter().map(|(_, value)| value);
                self.either(entries)
            }
            _ => Value::unknown(),
        })
    }

    pub(super) fn set_index(&mut self, object: Value, index: Value, value: Value) {
        match (object, self.key(index)) {
            (Value::List(list), _) => self.insert(list, usize::MAX, vec![value]),
            (_, Some(key)) => self.set_member(object, key, value),
            // Order matters in a table of paths, so an entry with an unknown key keeps its place.
            (Value::Object(id), None) => {
                let key = self.text(index).map_or_else(|| super::hole(&self.label(index)), |text| text.to_string());
                self.set_field(object, key.as_str().into(), value);
                self[id].is_open = true;
            }
            _ => {}
        }
    }

    pub(super) fn copy_members(&mut self, target: Value, source: Value) -> Flow<()> {
        for source in self.alternatives(source) {
            let members =
                if let Value::Module(file) = source { self.module_entries(file)? } else { self.fields(source) };
            self.charge(size_of_val(&members[..]));
            members.into_iter().for_each(|(name, value)| self.set_member(target, name, value));
            if let Value::Object(id) = target {
                self[id].is_open |= source.is_opaque() || matches!(source, Value::Object(from) if self[from].is_open);
            }
        }
        Ok(())
    }
}
