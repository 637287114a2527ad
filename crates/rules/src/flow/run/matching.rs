//! Which rows describe a call.

use std::rc::Rc;

use throughline_syntax::{ExprKind, Family, Name};

use super::Run;
use super::invocation::Invocation;
use crate::flow::domain::{HOLE, Value, Variable, What};
use crate::flow::model::{Condition, Row};

impl<'a> Run<'a> {
    pub(super) fn rows_for(&mut self, call: &Invocation, is_member: bool) -> Vec<&'a Row> {
        let named = self.rows_named(call.name, is_member);
        let owners = if named.iter().all(|row| row.target.of.is_empty()) { Vec::new() } else { self.owners(call) };
        named.iter().copied().filter(|row| self.fits(row, &owners, call)).collect()
    }

    pub(super) fn rows_named(&mut self, name: Name, is_member: bool) -> Rc<[&'a Row]> {
        let (family, rows) = (self.family(), &self.models.rows);
        let names = |row: &'a Row| if is_member { &row.target.member } else { &row.target.call };
        let find = || rows.iter().filter(|row| row.family == family && names(row).has(&name)).collect();
        self.rows.entry((family, name, is_member)).or_insert_with(find).clone()
    }

    pub(super) fn fits(&self, row: &Row, owners: &[Name], call: &Invocation) -> bool {
        let holds = |condition: &Condition| {
            let given = self.operands(call, &condition.argument);
            given.iter().any(|it| condition.is.0.is_match(&described(&it.value)))
                || given.is_empty() && condition.is.0.is_match("<absent>")
        };
        (row.target.of.is_empty() || owners.iter().any(|owner| row.target.of.owns(owner)))
            && row.target.when.iter().all(holds)
            && !row.target.unless.iter().any(holds)
    }

    /// The names that a call's receiver goes by.
    fn owners(&self, call: &Invocation) -> Vec<Name> {
        let mut owners = Vec::from_iter(match call.receiver.what {
            What::Library(label) => Some(label),
            What::Text(_) => Some("String".into()),
            What::List(_) => Some("List".into()),
            What::Map => Some("Map".into()),
            _ => None,
        });
        if let What::Instance(class) | What::Class(class) = call.receiver.what {
            owners
                .extend(self.resolver.library_bases(class).iter().map(|base| super::types::label(self.family(), base)));
        }
        let Some(object) = call.object else { return owners };
        if self.family() != Family::Script || owners.is_empty() {
            owners.extend(self.library_types(object));
        }
        // Where nothing says what a receiver is, its name is the best guess.
        let undeclared =
            self.place_of(object).filter(|place| place.path.is_empty()).and_then(|place| match place.variable {
                Variable::Undeclared(name) => Some(name),
                _ => None,
            });
        // Java's fields are mostly named after their types.
        if let Some(name) =
            undeclared.filter(|name| self.family() == Family::Java && name.is_ascii() && !name.is_empty())
        {
            owners.push([&name[..1].to_uppercase(), &name[1..]].concat().as_str().into());
        }
        if self.is_dynamic() && call.receiver.label().is_none() || owners.is_empty() || undeclared.is_some() {
            if let ExprKind::Call { callee, .. } = self.unit()[object].kind {
                owners.extend(self.unit()[callee].name());
            }
            owners.extend(self.unit()[object].name().map(|name| Name::from(format!("<{name}>").as_str())));
        }
        owners
    }
}

/// A value as a row's `when` and `unless` see it.
fn described(value: &Value) -> String {
    match &value.what {
        What::Text(text) => text.trim_end_matches(HOLE).replace(HOLE, "…"),
        What::Bool(truth) => truth.to_string(),
        What::Int(number) => number.to_string(),
        What::Library(label) => label.to_string(),
        What::Null => "<null>".into(),
        What::Function(_) => "<function>".into(),
        What::List(_) => "<list>".into(),
        What::Map | What::Instance(_) => "<object>".into(),
        What::Class(_) => "<class>".into(),
        What::Any | What::Position => "<unknown>".into(),
    }
}
