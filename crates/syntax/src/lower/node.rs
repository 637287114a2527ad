//! Parsing, and short ways to read the tree.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Range, Tree};

use crate::Language;
use crate::deadline::Deadline;

#[derive(Clone, Copy)]
pub(crate) struct Source<'s> {
    pub language: &'static Language,
    pub text: &'s str,
    pub deadline: &'s Deadline<'s>,
}

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

impl Source<'_> {
    /// The tree of one range of the text, or of all of it. Positions are those of the whole. None if the deadline
    /// runs out.
    pub fn tree(&self, grammar: impl Into<tree_sitter::Language>, range: Option<Range>) -> Option<Tree> {
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.into()).expect("the grammars are built for this tree-sitter");
            parser.set_included_ranges(range.as_slice()).expect("one range is in order");
            let mut watch = |_: &ParseState| match self.deadline.permits_more() {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            };
            let mut read = |offset: usize, _| self.text.as_bytes().get(offset..).unwrap_or_default();
            let options = ParseOptions::new().progress_callback(&mut watch);
            let stack = (256 << 10) + self.text.len() * crate::STACK_PER_BROKEN_BYTE;
            stacker::maybe_grow(stack, stack, || {
                let tree = parser.parse_with_options(&mut read, None, Some(options));
                // What a stopped parse leaves behind is freed on this stack too.
                parser.reset();
                tree
            })
        })
    }

    /// The tree's range for `bytes`, which lie inside `node`.
    pub fn range_in(&self, node: Node, bytes: std::ops::Range<usize>) -> Range {
        let point = |offset: usize| {
            let before = &self.text[node.start_byte()..offset];
            let start = node.start_position();
            match before.rfind('\n') {
                Some(last) => {
                    tree_sitter::Point::new(start.row + before.matches('\n').count(), before.len() - last - 1)
                }
                None => tree_sitter::Point::new(start.row, start.column + before.len()),
            }
        };
        Range {
            start_byte: bytes.start,
            end_byte: bytes.end,
            start_point: point(bytes.start),
            end_point: point(bytes.end),
        }
    }
}

pub(crate) trait Syntax<'t>: Sized {
    fn field(self, name: &str) -> Option<Node<'t>>;
    fn fields(self, name: &str) -> Vec<Node<'t>>;
    /// The named children, without comments.
    fn parts(self) -> Vec<Node<'t>>;
    fn has_token(self, token: &str) -> bool;
    fn line(self) -> u32;
    fn last_line(self) -> u32;

    /// The first of the parts that passes `test`.
    fn find(self, test: impl Fn(&Node<'t>) -> bool) -> Option<Node<'t>>;

    fn first(self) -> Option<Node<'t>> {
        self.find(|_| true)
    }

    fn part(self, kind: &str) -> Option<Node<'t>> {
        self.find(|part| part.kind() == kind)
    }
}

/// What the parser skipped counts as an extra too, and often holds whole statements.
fn is_part(child: &Node) -> bool {
    !child.is_extra() || child.is_error()
}

impl<'t> Syntax<'t> for Node<'t> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self.child_by_field_name(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.children_by_field_name(name, &mut self.walk()).filter(Node::is_named).collect()
    }

    fn parts(self) -> Vec<Node<'t>> {
        if self.named_child_count() == 0 {
            return Vec::new();
        }
        self.named_children(&mut self.walk()).filter(is_part).collect()
    }

    fn find(self, test: impl Fn(&Node<'t>) -> bool) -> Option<Node<'t>> {
        if self.named_child_count() == 0 {
            return None;
        }
        self.named_children(&mut self.walk()).filter(is_part).find(test)
    }

    fn has_token(self, token: &str) -> bool {
        self.children(&mut self.walk()).any(|child| !child.is_named() && child.kind() == token)
    }

    fn line(self) -> u32 {
        self.start_position().row as u32 + 1
    }

    fn last_line(self) -> u32 {
        let end = self.end_position();
        (end.row as u32 + u32::from(end.column > 0)).max(self.line())
    }
}

/// An absent node has no children, which spares the lowerings a check at each step.
impl<'t> Syntax<'t> for Option<Node<'t>> {
    fn field(self, name: &str) -> Option<Node<'t>> {
        self?.field(name)
    }

    fn fields(self, name: &str) -> Vec<Node<'t>> {
        self.map(|node| node.fields(name)).unwrap_or_default()
    }

    fn parts(self) -> Vec<Node<'t>> {
        self.map(Syntax::parts).unwrap_or_default()
    }

    fn find(self, test: impl Fn(&Node<'t>) -> bool) -> Option<Node<'t>> {
        self?.find(test)
    }

    fn has_token(self, token: &str) -> bool {
        self.is_some_and(|node| node.has_token(token))
    }

    fn line(self) -> u32 {
        self.map_or(0, Syntax::line)
    }

    fn last_line(self) -> u32 {
        self.map_or(0, Syntax::last_line)
    }
}

/// The line of each innermost place that the parser had to skip or make up.
pub(crate) fn error_lines(root: Node) -> Vec<u32> {
    let mut lines = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop().filter(Node::has_error) {
        let before = pending.len();
        pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
        if pending.len() == before {
            lines.push(node.line());
        }
    }
    lines
}
