//! The elements of a template, and the expressions in them.

use std::ops::Range;

use tree_sitter::{Language, Node};

use crate::lower::{Lowering, Syntax};
use crate::script::Script;
use crate::{Attribute, DefKind, Element, ExprId, ExprKind, Exprs, Name, Stmt, Template};

struct Markup<'m, 's> {
    lowering: &'m mut Lowering<'s, Script>,
    grammar: &'m Language,
    template: &'m mut Template,
}

pub(super) fn lower(lowering: &mut Lowering<Script>, block: Node, grammar: &Language, template: &mut Template) {
    lowering.scoped(|lowering| {
        // Without `<script setup>`, a name in the template is a member of the component.
        if template.setup.is_none() {
            lowering.isolate_scope();
        }
        lowering.body(|lowering| Markup { lowering, grammar, template }.children(block));
    });
}

pub(super) fn value_of(attribute: Node) -> Option<Node> {
    attribute.part("quoted_attribute_value").unwrap_or(attribute).part("attribute_value")
}

impl Markup<'_, '_> {
    fn children(&mut self, node: Node) {
        for child in node.parts() {
            match child.kind() {
                "interpolation" => {
                    let value = child.first().and_then(|code| self.filtered(code, code.byte_range()));
                    value.into_iter().for_each(|value| self.lowering.emit(Stmt::Expr(value)));
                }
                "element" | "template_element" | "ERROR" => {
                    let Self { lowering, grammar, template } = self;
                    lowering.deeper(child, |lowering| {
                        lowering.scoped(|lowering| Markup { lowering, grammar, template }.element(child))
                    });
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, node: Node) {
        let mut is_verbatim = false;
        for tag in node.parts().into_iter().filter(|part| matches!(part.kind(), "start_tag" | "self_closing_tag")) {
            let mut written = tag.parts();
            written.retain(|part| part.kind().ends_with("attribute"));
            // The other attributes can use the loop's variables.
            written.sort_by_key(|attribute| !self.lowering.text(*attribute).starts_with("v-for"));
            let attributes: Vec<_> = written.into_iter().map(|attribute| self.attribute(attribute)).collect();
            is_verbatim = attributes.iter().any(|attribute| attribute.directive.is_some_and(|name| name == "pre"));
            let name = self.lowering.text(tag.part("tag_name")).into();
            self.template.elements.push(Element { tag: name, line: tag.line(), attributes });
        }
        if !is_verbatim {
            self.children(node);
        }
    }

    fn attribute(&mut self, node: Node) -> Attribute {
        let key = self.lowering.text(node).split('=').next().unwrap_or_default().trim();
        let (directive, rest) = match key.split_at_checked(1) {
            Some((":" | ".", rest)) => (Some("bind"), rest),
            Some(("@", rest)) => (Some("on"), rest),
            Some(("#", rest)) => (Some("slot"), rest),
            _ => match key.strip_prefix("v-") {
                Some(long) => {
                    let (directive, rest) = long.split_at(long.find([':', '.']).unwrap_or(long.len()));
                    (Some(directive), rest.strip_prefix(':').unwrap_or(rest))
                }
                None => (None, key),
            },
        };
        let mut words = rest.split(|letter| letter == '.' && directive.is_some()).map(Name::from);
        let name = words.next().unwrap_or_default();
        let code = value_of(node);
        let value = match (directive, code) {
            (Some("for"), Some(code)) => self.repeat(code),
            (Some("slot"), Some(code)) => self.declare(code, code.byte_range(), None),
            (None, Some(code)) if name == "slot-scope" => self.declare(code, code.byte_range(), None),
            (Some("bind"), Some(code)) => self.filtered(code, code.byte_range()),
            (Some(_), Some(code)) => self.expression(code, code.byte_range()),
            // `:title` is short for `:title="title"`.
            (Some("bind"), None) => Some(self.lowering.named(&name, node.line())),
            _ => None,
        };
        value.into_iter().for_each(|value| self.lowering.emit(Stmt::Expr(value)));
        let text = self.lowering.literal(self.lowering.text(code));
        Attribute {
            directive: directive.map(Name::from),
            name,
            modifiers: words.collect(),
            line: node.line(),
            text,
            value,
        }
    }

    /// `(item, index) in items`
    fn repeat(&mut self, code: Node) -> Option<ExprId> {
        let text = self.lowering.text(code);
        let is_gap = |letter: char| letter.is_whitespace() || matches!(letter, ')' | '}' | ']');
        let keywords = text.match_indices("in").chain(text.match_indices("of")).map(|(at, _)| at);
        let at = keywords
            .filter(|at| text[..*at].ends_with(is_gap) && text[at + 2..].starts_with(char::is_whitespace))
            .min()?;
        let collection = self.expression(code, code.start_byte() + at + 2..code.end_byte());
        self.declare(code, code.start_byte()..code.start_byte() + at, collection);
        collection
    }

    /// Declares the names of a pattern. A plain first name takes the elements of `collection`.
    fn declare(&mut self, code: Node, pattern: Range<usize>, collection: Option<ExprId>) -> Option<ExprId> {
        let text = &self.lowering.source.text[pattern];
        let mut collection = collection.filter(|_| !text.contains(['{', '[']));
        for part in text.split([',', '(', ')', '{', '}', '[', ']']) {
            let name = part.split('=').next().and_then(|name| name.rsplit(':').next()).unwrap_or_default().trim();
            if !name.is_empty() {
                let def = self.lowering.add(DefKind::Variable, name.trim_start_matches('.').into(), code.line());
                let element = collection.take().map(|items| self.lowering.push(ExprKind::Element(items), code.line()));
                self.lowering.def(def).value = element;
                self.lowering.bind(def);
            }
        }
        None
    }

    fn expression(&mut self, code: Node, bytes: Range<usize>) -> Option<ExprId> {
        self.parsed(code, bytes, |markup, value| markup.lowering.expr(value))
    }

    /// An expression that Vue 2 lets end in filters.
    fn filtered(&mut self, code: Node, bytes: Range<usize>) -> Option<ExprId> {
        self.parsed(code, bytes, |markup, mut value| {
            let mut filters = Vec::new();
            while markup.lowering.text(value.field("operator")) == "|"
                && let (Some(left), Some(right)) = (value.field("left"), value.field("right"))
                && right.field("function").unwrap_or(right).kind() == "identifier"
            {
                filters.push(right);
                value = left;
            }
            let input = markup.lowering.expr(value);
            filters.into_iter().rev().fold(input, |input, filter| markup.apply(filter, input))
        })
    }

    fn apply(&mut self, filter: Node, input: ExprId) -> ExprId {
        let name = self.lowering.text(filter.field("function").unwrap_or(filter)).into();
        let callee = self.lowering.push(ExprKind::Name { name, binding: None }, filter.line());
        self.template.filters.push(callee);
        let mut args = vec![input];
        args.extend(filter.field("arguments").parts().into_iter().map(|argument| self.lowering.expr(argument)));
        let args = self.lowering.list(&args);
        self.lowering.call(callee, args, Exprs::default())
    }

    /// Lowers the last expression of a piece of code with `lower`, and what comes before it as statements.
    fn parsed(
        &mut self,
        code: Node,
        bytes: Range<usize>,
        lower: impl FnOnce(&mut Self, Node) -> ExprId,
    ) -> Option<ExprId> {
        let source = self.lowering.source;
        let tree = source.tree(self.grammar.clone(), Some(source.range_in(code, bytes)))?;
        let mut statements = tree.root_node().parts();
        let last = statements.pop_if(|last| last.kind() == "expression_statement");
        self.lowering.statements(statements);
        Some(lower(self, last.first()?))
    }
}
