//! Variable declarations, and patterns that take a value apart.

use tree_sitter::Node;

use super::Script;
use super::functions::is_function;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Flags, Role, Stmt};

/// What a pattern does with each of its names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binder {
    Constant,
    Block,
    Function,
    /// It declares nothing.
    Assignment,
}

impl Binder {
    pub fn of(keyword: &str) -> Self {
        match keyword {
            "const" | "using" => Self::Constant,
            "let" => Self::Block,
            "var" => Self::Function,
            _ => Self::Assignment,
        }
    }
}

impl Lowering<'_, Script> {
    pub(super) fn variables(&mut self, node: Node) {
        let binder = node.field("kind").map_or(Binder::Function, |keyword| Binder::of(self.text(keyword)));
        let declarators = node.parts();
        for &declarator in &declarators {
            let whole = if declarators.len() == 1 { node } else { declarator };
            match declarator.field("name") {
                Some(name) if name.kind() == "identifier" => self.declarator(name, declarator, whole, binder),
                Some(pattern) => {
                    let value = self.optional(declarator.field("value"));
                    let source = self.temporary(value, pattern.line());
                    self.def(source).ty = self.annotated(declarator.field("type"));
                    self.take_apart(Some(pattern), source, binder);
                }
                None => self.statement(declarator),
            }
        }
    }

    fn declarator(&mut self, name: Node, declarator: Node, whole: Node, binder: Binder) {
        let value = declarator.field("value");
        let kind = match value {
            Some(value) if is_function(value) => DefKind::Function,
            Some(value) if value.kind() == "class" => DefKind::Class,
            _ => DefKind::Variable,
        };
        let def = self.declare(kind, name, whole, binder);
        let ty = self.inside(def, |script| script.annotated(declarator.field("type")));
        match (kind, value) {
            (DefKind::Function, Some(value)) => {
                self.shape(def).conforms_to = ty;
                self.function(def, value);
            }
            (DefKind::Class, Some(value)) => self.class(def, value),
            _ => {
                self.header_ends(def, value);
                self.def(def).ty = ty;
                self.initialise(def, |script| script.optional(value));
                self.export_through(def);
                self.note_required(def);
            }
        }
        self.emit(Stmt::Declare(def));
    }

    fn declare(&mut self, kind: DefKind, name: Node, whole: Node, binder: Binder) -> DefId {
        let is_constant = binder == Binder::Constant && kind == DefKind::Variable;
        let def = self.define(if is_constant { DefKind::Constant } else { kind }, Some(name), whole);
        self.flag(def, Flags::FINAL, binder == Binder::Constant);
        match binder {
            Binder::Function => self.bind_hoisted(def),
            _ => self.bind(def),
        }
        def
    }

    /// A variable that holds a required module, or a part of one, is an import.
    fn note_required(&mut self, def: DefId) {
        let Some(value) = self.unit[def].value else { return };
        let source = |expr: &ExprId| match self.unit[*expr].kind {
            ExprKind::Field { object, .. } => Some(object),
            ExprKind::Name { binding: Some(whole), .. } if self.unit[whole].name.is_empty() => self.unit[whole].value,
            _ => None,
        };
        let root = std::iter::successors(Some(value), source).last().unwrap_or(value);
        if !matches!(self.unit[root].kind, ExprKind::Module(path) if !path.is_empty()) {
            return;
        }
        self.def(def).kind = DefKind::Import;
        self.mark(value, Role::Import);
    }

    /// Gives the names of an object or array pattern their parts of `source`.
    pub(super) fn take_apart(&mut self, pattern: Option<Node>, source: DefId, binder: Binder) {
        let is_array = pattern.is_some_and(|pattern| pattern.kind() == "array_pattern");
        let Some(pattern) = pattern else { return };
        let mut index = 0;
        for part in pattern.children(&mut pattern.walk()) {
            index += u32::from(part.kind() == ",");
            if !part.is_named() || part.is_extra() {
                continue;
            }
            let (whole, line) = (self.reference(source, part.line()), part.line());
            let (key, target) = match part.kind() {
                "rest_pattern" => {
                    self.give(part.first(), whole, binder);
                    continue;
                }
                "pair_pattern" => (part.field("key"), part.field("value")),
                "object_assignment_pattern" => (part.field("left"), Some(part)),
                _ => (Some(part), Some(part)),
            };
            let value = match key {
                _ if is_array => ExprKind::Part { whole, index },
                Some(key) if key.kind() == "computed_property_name" => {
                    ExprKind::Index { object: whole, index: self.expr(key.first()) }
                }
                _ => ExprKind::Field { object: whole, name: self.word(key).into() },
            };
            let value = self.push(value, line);
            self.deeper(part, |script| script.give(target, value, binder));
        }
    }

    /// Gives `value` to a name or a pattern.
    pub(super) fn give(&mut self, target: Option<Node>, value: ExprId, binder: Binder) {
        let Some(target) = target else { return };
        match target.kind() {
            "assignment_pattern" | "object_assignment_pattern" => {
                let right = self.expr(target.field("right"));
                let or_default =
                    self.push(ExprKind::Binary { operator: "??".into(), left: value, right }, target.line());
                self.give(target.field("left"), or_default, binder);
            }
            "object_pattern" | "array_pattern" => {
                let source = self.temporary(Some(value), target.line());
                self.take_apart(Some(target), source, binder);
            }
            "identifier" | "shorthand_property_identifier_pattern" if binder != Binder::Assignment => {
                let def = self.declare(DefKind::Variable, target, target, binder);
                self.def(def).value = Some(value);
                self.unit.exprs[value.index()].owner = def;
                self.note_required(def);
                self.emit(Stmt::Declare(def));
            }
            _ => {
                let target = self.expr(target);
                let assignment = self.assign(target, "=", value);
                self.emit(Stmt::Expr(assignment));
            }
        }
    }
}
