//! What the lowerings of all languages share: building a unit while walking a tree.

mod exprs;
mod literals;
mod members;
mod node;
mod scopes;

use tree_sitter::Node;

pub(crate) use node::{Source, Syntax};
use scopes::Scopes;

use crate::{Block, DefId, DefKind, Definition, ExprId, Flags, Name, Role, Shape, Span, Stmt, Unit};

/// Code that is nested deeper than this is machine output, and is reported as unread.
const DEPTH_LIMIT: u32 = 4000;
/// The same for definitions inside each other, where many questions cost the square of the depth.
const OWNER_DEPTH_LIMIT: u32 = 200;
/// A unit may have this many parts, and one more for each byte. A type or an annotation that several names share is
/// lowered for each, which doubles at every level.
const SPARE_PARTS: usize = 50_000;

/// One language's part in a lowering.
pub(crate) trait Grammar: Sized {
    /// Whether a local name can be used before its declaration.
    const HOISTS: bool;
    /// Whether assigning to a member of `this` or of a module's object creates that member.
    const ASSIGNS_MEMBERS: bool;

    fn expr(lowering: &mut Lowering<Self>, node: Node) -> ExprId;

    fn statement(lowering: &mut Lowering<Self>, node: Node);

    /// Whether a name in this role can mean a definition of this kind.
    fn can_mean(_: Role, _: DefKind) -> bool {
        true
    }
}

/// An assignment, as [`crate::Assignment`] will have it. The end of its block is not known at first.
struct Write {
    at: ExprId,
    since: ExprId,
    until: Option<ExprId>,
}

pub(crate) struct Lowering<'s, G> {
    pub source: Source<'s>,
    pub unit: Unit,
    pub grammar: G,
    pub owner: DefId,
    scopes: Scopes,
    /// The statements of the blocks that are still open.
    pending: Vec<Stmt>,
    writes: Vec<Write>,
    /// The first expression of the block that was closed last.
    last_block: ExprId,
    depth: u32,
    owner_depth: u32,
    /// For each expression, how far below it the IR goes.
    heights: Vec<u16>,
}

impl<'s, G: Grammar> Lowering<'s, G> {
    pub fn new(source: Source<'s>, grammar: G) -> Self {
        Self {
            source,
            unit: Unit::empty(source.language, source.text),
            grammar,
            owner: DefId::MODULE,
            scopes: Scopes::new(),
            pending: Vec::new(),
            writes: Vec::new(),
            last_block: ExprId::at(0),
            depth: 0,
            owner_depth: 0,
            heights: Vec::new(),
        }
    }

    /// Lowers the top-level statements of a tree.
    pub fn program(&mut self, root: Node) {
        self.note_errors(root);
        self.statements(root.parts());
    }

    pub fn note_errors(&mut self, root: Node) {
        self.unit.error_lines.extend(node::error_lines(root));
    }

    pub fn finish(mut self) -> Unit {
        self.shape(DefId::MODULE).body = Some(self.close_block(0, 0));
        self.scopes.bind_names::<G>(&mut self.unit, self.source.deadline);
        let mut unit = self.unit;
        members::index(&mut unit, &self.writes, G::ASSIGNS_MEMBERS);
        keep_lines_in_file(&mut unit);
        unit.labels.sort_unstable();
        unit.error_lines.sort_unstable();
        unit.error_lines.dedup();
        unit.definitions.shrink_to_fit();
        unit.exprs.shrink_to_fit();
        unit.lists.shrink_to_fit();
        unit.statements.shrink_to_fit();
        unit.texts.shrink_to_fit();
        unit
    }

    pub fn text<'t>(&self, node: impl Into<Option<Node<'t>>>) -> &'s str {
        node.into().and_then(|node| self.source.text.get(node.byte_range())).unwrap_or_default()
    }

    /// A qualified name, without the white space that may stand in it.
    pub fn dotted(&self, node: Option<Node>) -> String {
        self.text(node).split_whitespace().collect()
    }

    pub fn def(&mut self, def: DefId) -> &mut Definition {
        &mut self.unit.definitions[def.index()]
    }

    pub fn shape(&mut self, def: DefId) -> &mut Shape {
        self.def(def).shape.get_or_insert_default()
    }

    pub fn flag(&mut self, def: DefId, flags: Flags, is_set: bool) {
        if is_set {
            self.def(def).flags |= flags;
        }
    }

    /// A definition that has no text of its own.
    pub fn add(&mut self, kind: DefKind, name: Name, line: u32) -> DefId {
        let is_member = self.unit[self.owner].kind.holds_members() && self.scopes.is_top_of(self.owner);
        let flags = if is_member { Flags::empty() } else { Flags::LOCAL };
        self.unit.definitions.push(Definition { flags, ..Definition::new(kind, name, self.owner, line) });
        DefId::at(self.unit.definitions.len() - 1)
    }

    /// A definition that spans `node`.
    pub fn define(&mut self, kind: DefKind, name: Option<Node>, node: Node) -> DefId {
        let def = self.add(kind, self.text(name).into(), name.unwrap_or(node).line());
        let definition = self.def(def);
        (definition.start_line, definition.end_line) = (node.line(), node.last_line());
        definition.header = Span::new(node.byte_range());
        def
    }

    /// Ends the header where the body or the value starts.
    pub fn header_ends(&mut self, def: DefId, rest: Option<Node>) {
        if let Some(rest) = rest {
            let header = &mut self.def(def).header;
            *header = Span::new(header.range().start..rest.start_byte());
        }
    }

    pub fn header_starts(&mut self, def: DefId, start: usize) {
        let header = &mut self.def(def).header;
        *header = Span::new(start..header.range().end);
    }

    /// Lets a definition start with a node in front of it: a decorator, or a keyword that it shares.
    pub fn starts_with(&mut self, def: DefId, node: Node) {
        let definition = self.def(def);
        definition.start_line = definition.start_line.min(node.line());
    }

    /// Runs `lower` with `def` as the owner, and in its scope if it opens one.
    pub fn inside<T>(&mut self, def: DefId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let kind = self.unit[def].kind;
        let outer_scope = self.scopes.current;
        if kind.is_callable() || kind.holds_members() || kind == DefKind::TypeAlias {
            self.scopes.open(Some(def));
        }
        let result = self.owned_by(def, lower);
        self.scopes.current = outer_scope;
        result
    }

    /// Runs `lower` with `def` as the owner, in the scope around it.
    pub fn owned_by<T>(&mut self, def: DefId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.owner, def);
        self.owner_depth += 1;
        let result = lower(self);
        self.owner_depth -= 1;
        self.owner = outer;
        result
    }

    /// Lowers the initial value of a variable.
    pub fn initialise(&mut self, def: DefId, lower: impl FnOnce(&mut Self) -> Option<ExprId>) {
        self.def(def).value = self.inside(def, lower);
    }

    /// False once the file has cost too much. What is lowered is then thrown away.
    pub fn may_go_on(&self) -> bool {
        let Unit { definitions, exprs, lists, .. } = &self.unit;
        if definitions.len() + exprs.len().max(lists.len()) > SPARE_PARTS + self.source.text.len() {
            self.source.deadline.give_up();
        }
        self.source.deadline.permits_step()
    }

    /// Guards a step into nested code.
    pub fn deeper<T>(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEPTH_LIMIT || self.owner_depth >= OWNER_DEPTH_LIMIT || !self.may_go_on() {
            self.unit.error_lines.push(node.line());
            return None;
        }
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 4 << 20, || lower(self));
        self.depth -= 1;
        Some(result)
    }

    pub fn statement(&mut self, node: Node) {
        self.deeper(node, |lowering| G::statement(lowering, node));
    }

    pub fn statements<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        nodes.into_iter().for_each(|node| self.statement(node));
    }

    pub fn emit(&mut self, statement: Stmt) {
        if matches!(statement, Stmt::Loop { .. }) {
            let start = self.last_block;
            self.writes.iter_mut().rev().take_while(|write| write.at >= start).for_each(|write| write.since = start);
        }
        if let Stmt::Switch { subject: Some(subject), cases } = statement {
            let Unit { statements, lists, labels, .. } = &mut self.unit;
            for case in &statements[cases.range()] {
                let Stmt::Case { labels: own, .. } = case else { continue };
                labels.extend(lists[own.range()].iter().map(|label| (*label, subject)));
            }
        }
        self.pending.push(statement);
    }

    pub fn evaluate(&mut self, node: Node) {
        let expr = self.expr(node);
        self.emit(Stmt::Expr(expr));
    }

    pub fn emit_return(&mut self, value: Option<ExprId>) {
        if let (Some(function), Some(value)) = (self.unit.function_around(self.owner), value)
            && !self.unit[function].is(Flags::GENERATOR)
        {
            self.shape(function).returns.push(value);
        }
        self.emit(Stmt::Return(value));
    }

    fn note_yield(&mut self, value: Option<ExprId>) {
        let Some(function) = self.unit.function_around(self.owner) else { return };
        if !self.unit[function].is(Flags::GENERATOR) {
            self.flag(function, Flags::GENERATOR, true);
            self.shape(function).returns.clear();
        }
        self.shape(function).returns.extend(value);
    }

    /// The statements that `lower` emits.
    pub fn block(&mut self, lower: impl FnOnce(&mut Self)) -> Block {
        let (statements, writes) = (self.pending.len(), self.writes.len());
        let start = ExprId::at(self.unit.exprs.len());
        lower(self);
        self.last_block = start;
        self.close_block(statements, writes)
    }

    pub fn block_of(&mut self, node: Option<Node>) -> Block {
        self.block(|lowering| lowering.statements(node))
    }

    fn close_block(&mut self, first_statement: usize, first_write: usize) -> Block {
        let end = ExprId::at(self.unit.exprs.len());
        for write in &mut self.writes[first_write..] {
            write.until.get_or_insert(end);
        }
        let start = self.unit.statements.len();
        self.unit.statements.extend(self.pending.drain(first_statement..));
        Block::new(start..self.unit.statements.len())
    }

    /// Lowers the body of the function that is the owner.
    pub fn body(&mut self, lower: impl FnOnce(&mut Self)) {
        let body = self.block(lower);
        self.shape(self.owner).body = Some(body);
    }

    /// Adds a parameter to the function that is the owner.
    pub fn parameter(&mut self, name: Option<Node>, node: Node) -> DefId {
        let def = self.define(DefKind::Parameter, name, node);
        self.shape(self.owner).parameters.push(def);
        self.bind(def);
        def
    }

    pub fn type_parameter(&mut self, name: Option<Node>, node: Node) -> DefId {
        let def = self.define(DefKind::TypeParameter, name, node);
        self.flag(def, Flags::LOCAL, true);
        self.shape(self.owner).type_parameters.push(def);
        self.bind(def);
        def
    }

    /// Declares a variable with a value that is already lowered.
    pub fn variable(&mut self, name: Node, value: Option<ExprId>) -> DefId {
        let def = self.define(DefKind::Variable, Some(name), name);
        self.def(def).value = value;
        self.bind(def);
        self.emit(Stmt::Declare(def));
        def
    }

    /// A nameless variable, for a value that is taken apart or is given in several places.
    pub fn temporary(&mut self, value: Option<ExprId>, line: u32) -> DefId {
        let def = self.add(DefKind::Variable, Name::default(), line);
        self.flag(def, Flags::LOCAL, true);
        self.def(def).value = value;
        self.emit(Stmt::Declare(def));
        def
    }
}

/// What is missing from broken code has no line, or the one after the last.
fn keep_lines_in_file(unit: &mut Unit) {
    let last = unit[DefId::MODULE].end_line;
    for definition in &mut unit.definitions {
        definition.start_line = definition.start_line.clamp(1, last);
        definition.end_line = definition.end_line.clamp(definition.start_line, last);
        definition.line = definition.line.clamp(definition.start_line, definition.end_line);
    }
    for expr in &mut unit.exprs {
        expr.line = if expr.line == 0 { unit.definitions[expr.owner.index()].line } else { expr.line.min(last) };
    }
    unit.error_lines.iter_mut().for_each(|line| *line = last.min(*line));
}
