//! Building expressions.

use tree_sitter::Node;

use super::{DEPTH_LIMIT, Grammar, Lowering, Syntax, Write};
use crate::{DefId, Expr, ExprId, ExprKind, Exprs, Name, Role};

/// A level of the source may be two of the IR. Some chains are flat in the source: `a[][]…`, or Vue's filters.
const HEIGHT_LIMIT: u16 = 2 * DEPTH_LIMIT as u16;
/// What an expression counts as that holds another twice, and so doubles every walk over it. Seven fit in each other.
const HEIGHT_OF_DOUBLING: u16 = HEIGHT_LIMIT / 8;

impl<G: Grammar> Lowering<'_, G> {
    pub fn push(&mut self, kind: ExprKind, line: u32) -> ExprId {
        let height = self.height_of(kind);
        if height > HEIGHT_LIMIT {
            self.unit.error_lines.push(line.max(1));
            return self.nothing(line);
        }
        self.heights.push(height);
        let id = ExprId::at(self.unit.exprs.len());
        let (single, lists) = kind.operands();
        let listed = lists.iter().flat_map(|list| &self.unit.lists[list.range()]);
        for child in single.iter().flatten().chain(listed) {
            self.unit.exprs[child.index()].parent = Some(id);
        }
        if let ExprKind::Function(def) | ExprKind::Map { object: Some(def), .. } = kind {
            self.def(def).value = Some(id);
        }
        self.unit.exprs.push(Expr { kind, role: Role::Value, line, owner: self.owner, parent: None });
        id
    }

    fn height_of(&self, kind: ExprKind) -> u16 {
        let repeated = match (kind, kind.operands().0) {
            (ExprKind::Assign { target, value }, _) => Some(target).filter(|it| self.unit[*it].parent == Some(value)),
            (_, [first, second, _]) => first.filter(|_| first == second),
        };
        let step = |child| if Some(child) == repeated { HEIGHT_OF_DOUBLING } else { 1 };
        kind.children(&self.unit).map(|child| self.heights[child.index()] + step(child)).max().unwrap_or(0)
    }

    /// A node that is missing from broken code gives an empty `Other`.
    pub fn expr<'t>(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        let node = node.into();
        let lowered = node.and_then(|node| self.deeper(node, |lowering| G::expr(lowering, node)));
        lowered.unwrap_or_else(|| self.nothing(node.line()))
    }

    pub fn optional(&mut self, node: Option<Node>) -> Option<ExprId> {
        node.map(|node| self.expr(node))
    }

    pub fn exprs(&mut self, nodes: Vec<Node>) -> Exprs {
        self.list_of(nodes, |lowering, node| lowering.expr(node))
    }

    pub fn bounds(&mut self, nodes: &[Option<Node>], line: u32) -> Exprs {
        let bounds: Vec<_> =
            nodes.iter().map(|node| self.optional(*node).unwrap_or_else(|| self.push(ExprKind::Null, line))).collect();
        self.list(&bounds)
    }

    pub fn list_of<'t>(&mut self, nodes: Vec<Node<'t>>, mut lower: impl FnMut(&mut Self, Node<'t>) -> ExprId) -> Exprs {
        let items: Vec<_> = nodes.into_iter().map(|node| lower(self, node)).collect();
        self.list(&items)
    }

    pub fn list(&mut self, items: &[ExprId]) -> Exprs {
        self.unit.lists.extend(items);
        Exprs::new(self.unit.lists.len() - items.len()..self.unit.lists.len())
    }

    pub fn nothing(&mut self, line: u32) -> ExprId {
        self.push(ExprKind::Other(Exprs::default()), line)
    }

    /// For a node with no form of its own, so that what is inside it is still seen.
    pub fn other(&mut self, node: Node) -> ExprKind {
        ExprKind::Other(self.exprs(node.parts()))
    }

    pub fn mark(&mut self, expr: ExprId, role: Role) -> ExprId {
        if let ExprKind::Generic { base, .. } = self.unit[expr].kind {
            self.unit.exprs[base.index()].role = role;
        }
        self.unit.exprs[expr.index()].role = role;
        expr
    }

    /// A use of a name, which is bound once all scopes are known.
    pub fn named(&mut self, name: &str, line: u32) -> ExprId {
        let expr = self.push(ExprKind::Name { name: name.into(), binding: None }, line);
        self.scopes.note_use(expr);
        expr
    }

    pub fn name(&mut self, node: Node) -> ExprId {
        self.named(self.text(node), node.line())
    }

    /// A use of a definition that has no name, or whose name is not written here.
    pub fn reference(&mut self, def: DefId, line: u32) -> ExprId {
        self.push(ExprKind::Name { name: Name::default(), binding: Some(def) }, line)
    }

    pub fn module(&mut self, path: &str, line: u32) -> ExprId {
        let path = self.literal(path);
        self.push(ExprKind::Module(path), line)
    }

    pub fn member(&mut self, object: ExprId, name: Option<Node>) -> ExprId {
        let line = name.map_or(self.unit[object].line, Syntax::line);
        self.push(ExprKind::Field { object, name: self.text(name).into() }, line)
    }

    pub fn call(&mut self, callee: ExprId, args: Exprs, type_args: Exprs) -> ExprId {
        self.mark(callee, Role::Callee);
        self.push(ExprKind::Call { callee, args, type_args }, self.unit[callee].line)
    }

    pub fn binary(&mut self, node: Node, operator: &str) -> ExprKind {
        let (left, right) = (self.expr(node.field("left")), self.expr(node.field("right")));
        ExprKind::Binary { operator: operator.into(), left, right }
    }

    pub fn conditional(&mut self, [condition, then, otherwise]: [Option<Node>; 3]) -> ExprKind {
        ExprKind::Conditional {
            condition: self.expr(condition),
            then: self.expr(then),
            otherwise: self.expr(otherwise),
        }
    }

    /// `operator` is `=` or a compound such as `+=`.
    pub fn assign(&mut self, target: ExprId, operator: &str, mut value: ExprId) -> ExprId {
        let line = self.unit[target].line;
        if let Some(operator) = operator.strip_suffix('=').filter(|operator| !operator.is_empty()) {
            value = self.push(ExprKind::Binary { operator: operator.into(), left: target, right: value }, line);
        }
        self.mark(target, Role::Write);
        let assignment = self.push(ExprKind::Assign { target, value }, line);
        self.writes.push(Write { at: assignment, since: assignment, until: None });
        assignment
    }

    /// With `is_each`, the elements of the operand are yielded, and not the operand itself.
    pub fn yielded(&mut self, node: Node, is_each: bool) -> ExprKind {
        let operand = self.optional(node.first());
        let value = operand.map(|it| if is_each { self.push(ExprKind::Element(it), node.line()) } else { it });
        self.note_yield(value);
        ExprKind::Other(self.list(value.as_slice()))
    }

    /// One that is called is an ordinary call.
    pub fn decorator(&mut self, node: Node) -> ExprId {
        let expr = self.expr(node.first());
        if self.unit[expr].name().is_some() { self.mark(expr, Role::Annotation) } else { expr }
    }

    /// `x++` and `x--`.
    pub fn step(&mut self, target: Option<Node>, node: Node) -> ExprId {
        let (target, one) = (self.expr(target), self.literal("1"));
        let one = self.push(ExprKind::Number(one), node.line());
        self.assign(target, if node.has_token("++") { "+=" } else { "-=" }, one)
    }
}
