//! Go. Pointers are left out of types, as a selector looks through them. Names of the package
//! are left unbound, as any of its files may declare them.

mod declarations;
mod expressions;
mod statements;

use tree_sitter::Node;

use crate::lower::{Grammar, Lowering, Source};
use crate::{DefKind, ExprId, Role, Unit};

struct Go;

impl Grammar for Go {
    const HOISTS: bool = false;
    const ASSIGNS_MEMBERS: bool = false;

    fn expr(lowering: &mut Lowering<Self>, node: Node) -> ExprId {
        lowering.lower_expr(node)
    }

    fn statement(lowering: &mut Lowering<Self>, node: Node) {
        lowering.lower_statement(node);
    }

    /// A parameter's name does not hide a type in the rest of its signature.
    fn can_mean(role: Role, kind: DefKind) -> bool {
        !(matches!(role, Role::Type | Role::Constructed) && kind.is_variable())
    }
}

pub(crate) fn lower(source: Source) -> Option<Unit> {
    let tree = source.tree(tree_sitter_go::LANGUAGE, None)?;
    let mut lowering = Lowering::new(source, Go);
    lowering.program(tree.root_node());
    Some(lowering.finish())
}
