//! Languages that get definitions and the names they use, and no bodies. Each is a table.

mod languages;

use foldhash::HashSet;
use tree_sitter::Node;

pub(crate) use languages::{c, c_sharp, kotlin, php, ruby, rust};

use crate::lower::{Grammar, Lowering, Source, Syntax};
use crate::{DefKind, ExprId, Role, Unit};

struct Outline {
    /// What a node defines, if anything, and the node of its name.
    definition: for<'t> fn(Node<'t>) -> Option<(DefKind, Option<Node<'t>>)>,
    /// The kinds of node that call something, each with the field of what it calls. With no field, it is the first child.
    calls: &'static [(&'static str, &'static str)],
    /// The kinds of node that are a name.
    names: &'static [&'static str],
}

struct Walk {
    outline: &'static Outline,
    /// The start of each name that is defined, and of each that is called.
    defined: HashSet<usize>,
    called: HashSet<usize>,
}

impl Grammar for Walk {
    const HOISTS: bool = false;
    const ASSIGNS_MEMBERS: bool = false;

    fn expr(lowering: &mut Lowering<Self>, node: Node) -> ExprId {
        lowering.name(node)
    }

    fn statement(lowering: &mut Lowering<Self>, node: Node) {
        lowering.visit(node);
    }
}

impl Outline {
    fn lower(&'static self, source: Source, grammar: tree_sitter::Language) -> Option<Unit> {
        let tree = source.tree(grammar, None)?;
        let walk = Walk { outline: self, defined: HashSet::default(), called: HashSet::default() };
        let mut lowering = Lowering::new(source, walk);
        lowering.program(tree.root_node());
        Some(lowering.finish())
    }

    /// `c` of `a.b.c<T>`.
    fn last_name<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let inner = |node: &Node<'t>| node.parts().into_iter().rfind(|part| !part.kind().contains("argument"));
        std::iter::successors(Some(node), inner).find(|node| self.names.contains(&node.kind()))
    }
}

impl Lowering<'_, Walk> {
    fn visit(&mut self, node: Node) {
        let outline = self.grammar.outline;
        if let Some((kind, Some(name))) =
            (outline.definition)(node).map(|(kind, name)| (kind, name.and_then(|it| outline.last_name(it))))
        {
            return self.definition(kind, name, node);
        }
        if let Some((_, field)) = outline.calls.iter().find(|(kind, _)| *kind == node.kind()) {
            let callee = if field.is_empty() { node.first() } else { node.field(field) };
            self.grammar
                .called
                .extend(callee.and_then(|callee| outline.last_name(callee)).map(|name| name.start_byte()));
        }
        if !outline.names.contains(&node.kind()) {
            self.statements(node.parts());
        } else if !self.grammar.defined.contains(&node.start_byte()) {
            // A macro's arguments are only tokens, so the bracket after a name is all that shows a call.
            let is_in_macro = || {
                self.source.text[node.end_byte()..].starts_with('(')
                    && node.next_sibling().is_some_and(|next| next.kind() == "token_tree")
            };
            let is_called = self.grammar.called.contains(&node.start_byte()) || is_in_macro();
            let name = self.expr(node);
            self.mark(name, if is_called { Role::Callee } else { Role::Value });
        }
    }

    fn definition(&mut self, kind: DefKind, name: Node, node: Node) {
        let kind = match kind {
            DefKind::Function if self.unit[self.owner].kind.is_class() => DefKind::Method,
            DefKind::Variable if self.unit[self.owner].kind.is_class() => DefKind::Field,
            kind => kind,
        };
        let def = self.define(kind, Some(name), node);
        // An `impl` block is a use of its type's name.
        if kind != DefKind::Impl {
            self.grammar.defined.insert(name.start_byte());
        }
        let is_attribute = |child: &Node| matches!(child.kind(), "attribute_list" | "annotation");
        let leading = node.part("modifiers").into_iter().chain([node]).flat_map(Syntax::parts).filter(is_attribute);
        if let Some(end) = leading.map(|attribute| attribute.end_byte()).filter(|end| *end <= name.start_byte()).max() {
            self.header_starts(def, end);
        }
        let is_rest = |child: &Node| {
            child.start_byte() >= name.end_byte()
                && (matches!(child.kind(), "=" | "end" | "comment" | "accessor_list") || child.kind().ends_with("body"))
        };
        let fields = ["body", "value", "default_value"].map(|field| node.field(field));
        let rest = node
            .children(&mut node.walk())
            .filter(is_rest)
            .chain(fields.into_iter().flatten())
            .min_by_key(Node::start_byte);
        self.header_ends(def, rest);
        self.inside(def, |walk| walk.statements(node.parts()));
    }
}
