//! Java. Scopes bind only locals, parameters and local types: a member may be inherited, which
//! takes other files to know.

mod declarations;
mod expressions;
mod implied;
mod lombok;
mod statements;

use foldhash::HashSet;
use tree_sitter::Node;

use crate::lower::{Grammar, Lowering, Source};
use crate::{DefId, DefKind, ExprId, Name, Role, Unit};

#[derive(Default)]
struct Java {
    /// The variable that takes the value of the switch expression being lowered.
    switch_result: Option<DefId>,
    /// The class, name and number of parameters of each method.
    methods: HashSet<(DefId, Name, usize)>,
}

impl Grammar for Java {
    const HOISTS: bool = false;
    const ASSIGNS_MEMBERS: bool = false;

    fn expr(lowering: &mut Lowering<Self>, node: Node) -> ExprId {
        lowering.lower_expr(node)
    }

    fn statement(lowering: &mut Lowering<Self>, node: Node) {
        lowering.lower_statement(node);
    }

    fn can_mean(role: Role, kind: DefKind) -> bool {
        match role {
            Role::Callee => false,
            Role::Type | Role::Supertype | Role::Constructed | Role::Annotation => kind.is_type(),
            _ => true,
        }
    }
}

pub(crate) fn lower(source: Source) -> Option<Unit> {
    let tree = source.tree(tree_sitter_java::LANGUAGE, None)?;
    let mut lowering = Lowering::new(source, Java::default());
    lowering.program(tree.root_node());
    Some(lowering.finish())
}
