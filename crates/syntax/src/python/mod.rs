//! Python. A variable is declared by its first assignment in a function, class or module.

mod declarations;
mod expressions;
mod statements;
mod targets;

use foldhash::HashSet;
use tree_sitter::{Node, Tree};

use crate::lower::{Grammar, Lowering, Source};
use crate::{DefId, ExprId, Name, Unit};

#[derive(Default)]
struct Python {
    /// The names that each function has declared `global` or `nonlocal`.
    outer_names: HashSet<(DefId, Name)>,
    /// Set inside an annotation, where a string holds a type.
    is_in_type: bool,
}

impl Grammar for Python {
    const HOISTS: bool = true;
    const ASSIGNS_MEMBERS: bool = true;

    fn expr(lowering: &mut Lowering<Self>, node: Node) -> ExprId {
        lowering.lower_expr(node)
    }

    fn statement(lowering: &mut Lowering<Self>, node: Node) {
        lowering.lower_statement(node);
    }
}

/// The grammar loses a decorator where a comment with less indent follows it, as when another is commented out. So
/// text with errors is tried again, with the lines that are comments blanked.
fn tree(source: Source) -> Option<Tree> {
    let tree = source.tree(tree_sitter_python::LANGUAGE, None)?;
    if !tree.root_node().has_error() {
        return Some(tree);
    }
    let blanked = |line: &str| if line.trim_start().starts_with('#') { " ".repeat(line.len()) } else { line.into() };
    let text = Vec::from_iter(source.text.split('\n').map(blanked)).join("\n");
    let plain = Source { text: &text, ..source }.tree(tree_sitter_python::LANGUAGE, None)?;
    Some(if plain.root_node().has_error() { tree } else { plain })
}

pub(crate) fn lower(source: Source) -> Option<Unit> {
    let tree = tree(source)?;
    let mut lowering = Lowering::new(source, Python::default());
    lowering.program(tree.root_node());
    Some(lowering.finish())
}
