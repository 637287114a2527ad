//! Members that a Java type has without their being written.

use super::Java;
use crate::lower::Lowering;
use crate::{DefId, DefKind, ExprId, ExprKind, Flags, Name};

impl Lowering<'_, Java> {
    /// Call this inside `class`, after its written members.
    pub(super) fn imply_members(&mut self, class: DefId) {
        let line = self.unit[class].line;
        match self.unit[class].kind {
            DefKind::Enum => {
                let this = self.reference(class, line);
                let all = self.push(ExprKind::ArrayOf(this), line);
                let values = self.imply_method("values", class, &[], Some(all));
                let text = self.named("String", line);
                let value_of = self.imply_method("valueOf", class, &[(Name::from("name"), Some(text))], Some(this));
                for method in values.into_iter().chain(value_of) {
                    self.flag(method, Flags::STATIC, true);
                }
            }
            DefKind::Record => {
                for field in self.instance_fields(class) {
                    self.imply_method(self.unit[field].name.as_str(), field, &[], self.unit[field].ty);
                }
            }
            _ => {}
        }
        self.imply_lombok_members(class);
    }

    /// A compact constructor takes its record's components.
    pub(super) fn take_components(&mut self, constructor: DefId) {
        for field in self.instance_fields(self.unit[constructor].parent) {
            let def = self.imply_parameter(self.unit[field].name, self.unit[field].ty);
            self.bind(def);
        }
    }

    pub(super) fn children(&self, class: DefId) -> impl Iterator<Item = DefId> {
        (class.index() + 1..self.unit.definitions.len())
            .take_while(|_| self.may_go_on())
            .map(DefId::at)
            .filter(move |def| self.unit[*def].parent == class)
    }

    pub(super) fn instance_fields(&self, class: DefId) -> Vec<DefId> {
        let is_instance_field =
            |def: &DefId| self.unit[*def].kind == DefKind::Field && !self.unit[*def].is(Flags::STATIC);
        self.children(class).filter(is_instance_field).collect()
    }

    /// A definition of the owner, placed at `origin`.
    pub(super) fn imply(&mut self, kind: DefKind, name: &str, origin: DefId) -> DefId {
        let def = self.add(kind, name.into(), self.unit[origin].line);
        self.flag(def, Flags::IMPLIED, true);
        def
    }

    /// False if `class` already has such a method.
    pub(super) fn note_method(&mut self, class: DefId, name: Name, parameters: usize) -> bool {
        self.grammar.methods.insert((class, name, parameters))
    }

    /// None where the owner already has a method of that name and as many parameters.
    pub(super) fn imply_method(
        &mut self,
        name: &str,
        origin: DefId,
        parameters: &[(Name, Option<ExprId>)],
        result: Option<ExprId>,
    ) -> Option<DefId> {
        if !self.note_method(self.owner, name.into(), parameters.len()) || !self.may_go_on() {
            return None;
        }
        let def = self.imply(DefKind::Method, name, origin);
        self.def(def).ty = result;
        if self.unit[origin].kind == DefKind::Field {
            self.shape(def).stands_for = Some(origin);
            self.flag(def, Flags::STATIC, self.unit[origin].is(Flags::STATIC));
        }
        self.inside(def, |java| parameters.iter().for_each(|(name, ty)| _ = java.imply_parameter(*name, *ty)));
        Some(def)
    }

    pub(super) fn imply_parameter(&mut self, name: Name, ty: Option<ExprId>) -> DefId {
        let def = self.imply(DefKind::Parameter, &name, self.owner);
        self.def(def).ty = ty;
        self.shape(self.owner).parameters.push(def);
        def
    }
}
