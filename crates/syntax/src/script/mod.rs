//! JavaScript and TypeScript, whose grammars share most of their nodes.

mod classes;
mod expressions;
mod functions;
mod modules;
mod statements;
mod types;
mod variables;

use foldhash::HashSet;
use tree_sitter::{Node, Range, Tree};

use crate::lower::{Grammar, Lowering, Source};
use crate::{DefKind, ExprId, Name, Role, Unit};

#[derive(Default)]
pub(crate) struct Script {
    /// The variables of the module that hold its exports, as after `const api = module.exports`.
    export_holders: HashSet<Name>,
}

impl Grammar for Script {
    const HOISTS: bool = true;
    const ASSIGNS_MEMBERS: bool = true;

    fn expr(lowering: &mut Lowering<Self>, node: Node) -> ExprId {
        lowering.lower_expr(node)
    }

    fn statement(lowering: &mut Lowering<Self>, node: Node) {
        lowering.lower_statement(node);
    }

    /// TypeScript lets a type and a value have one name.
    fn can_mean(role: Role, kind: DefKind) -> bool {
        let is_type_only = matches!(kind, DefKind::Interface | DefKind::TypeAlias | DefKind::TypeParameter);
        match role {
            Role::Type => kind.is_type() || matches!(kind, DefKind::Import | DefKind::Namespace),
            Role::Export | Role::Supertype => true,
            Role::Callee | Role::Constructed => !is_type_only && kind != DefKind::Namespace,
            _ => !is_type_only,
        }
    }
}

/// The JavaScript grammar rejects Flow's types, and JSX attributes such as `class`. That of TSX reads both.
pub(crate) fn tree(source: Source, grammar: tree_sitter::Language, range: Option<Range>) -> Option<Tree> {
    let is_javascript = grammar == tree_sitter_javascript::LANGUAGE.into();
    let tree = source.tree(grammar, range)?;
    if !is_javascript || !tree.root_node().has_error() {
        return Some(tree);
    }
    let typed = source.tree(tree_sitter_typescript::LANGUAGE_TSX, range)?;
    Some(if typed.root_node().has_error() { tree } else { typed })
}

fn lower(source: Source, grammar: tree_sitter::Language) -> Option<Unit> {
    let tree = tree(source, grammar, None)?;
    let mut lowering = Lowering::new(source, Script::default());
    lowering.program(tree.root_node());
    Some(lowering.finish())
}

pub(crate) fn javascript(source: Source) -> Option<Unit> {
    lower(source, tree_sitter_javascript::LANGUAGE.into())
}

pub(crate) fn typescript(source: Source) -> Option<Unit> {
    lower(source, tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())
}

pub(crate) fn tsx(source: Source) -> Option<Unit> {
    lower(source, tree_sitter_typescript::LANGUAGE_TSX.into())
}
