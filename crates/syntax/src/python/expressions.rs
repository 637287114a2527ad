//! Expressions, and annotations, which are expressions too.

use tree_sitter::Node;

use super::Python;
use crate::lower::{Lowering, Syntax};
use crate::{ExprId, ExprKind, Exprs, Role};

impl Lowering<'_, Python> {
    pub(super) fn lower_expr(&mut self, node: Node) -> ExprId {
        let kind = match node.kind() {
            "identifier" => {
                let name = self.name(node);
                return self.in_role(name);
            }
            "none" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "integer" | "float" => ExprKind::Number(self.literal(self.text(node))),
            "string" if self.grammar.is_in_type => return self.quoted_type(node),
            "string" => self.string(node),
            "concatenated_string" => ExprKind::Template(self.exprs(node.parts())),
            "parenthesized_expression" | "type" | "case_pattern" | "if_clause" => return self.expr(node.first()),
            "attribute" | "member_type" | "dotted_name" => {
                let mut parts = node.parts().into_iter();
                let object = self.expr(parts.next());
                let member = parts.fold(object, |object, name| self.member(object, Some(name)));
                return self.in_role(member);
            }
            "subscript" => self.subscript(node.field("value"), node.fields("subscript")),
            "generic_type" => self.subscript(node.first(), node.part("type_parameter").parts()),
            "call" => return self.with_types(false, |python| python.invocation(node)),
            "keyword_argument" => {
                ExprKind::Keyword { name: self.text(node.field("name")).into(), value: self.expr(node.field("value")) }
            }
            "list_splat" | "dictionary_splat" => ExprKind::Spread(self.expr(node.first())),
            "assignment" => return self.assignment(node),
            "augmented_assignment" => {
                let (target, value) = (self.expr(node.field("left")), self.expr(node.field("right")));
                return self.assign(target, self.text(node.field("operator")), value);
            }
            "named_expression" => {
                let value = self.expr(node.field("value"));
                node.field("name").into_iter().for_each(|name| self.give(name, value));
                return self.expr(node.field("name"));
            }
            "union_type" => ExprKind::Union(self.exprs(node.parts())),
            "binary_operator" | "boolean_operator" => self.binary(node, spelled(self.text(node.field("operator")))),
            "comparison_operator" => match node.parts()[..] {
                [left, right] => {
                    let written = self.source.text[left.end_byte()..right.start_byte()].trim();
                    ExprKind::Binary {
                        operator: spelled(written).into(),
                        left: self.expr(left),
                        right: self.expr(right),
                    }
                }
                _ => self.other(node),
            },
            "not_operator" | "unary_operator" => {
                let operator = node.field("operator").map_or("!", |operator| self.text(operator));
                ExprKind::Unary { operator: operator.into(), operand: self.expr(node.field("argument")) }
            }
            "conditional_expression" => {
                let parts = node.parts();
                self.conditional([1, 0, 2].map(|index| parts.get(index).copied()))
            }
            "await" => ExprKind::Await(self.expr(node.first())),
            "yield" => self.yielded(node, node.has_token("from")),
            "list" | "set" => ExprKind::List(self.exprs(node.parts())),
            "tuple" | "expression_list" => ExprKind::Tuple(self.exprs(node.parts())),
            "dictionary" => ExprKind::Map { entries: self.exprs(node.parts()), object: None },
            "pair" => ExprKind::Pair { key: self.expr(node.field("key")), value: self.expr(node.field("value")) },
            "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
                self.scoped(|python| python.comprehension(node))
            }
            "lambda" => self.lambda(node),
            "block" | "function_definition" | "class_definition" => {
                self.statement(node);
                ExprKind::Other(Exprs::default())
            }
            _ => self.other(node),
        };
        self.push(kind, node.line())
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        self.with_types(true, |python| python.expr(node))
    }

    fn with_types<T>(&mut self, is_in_type: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.grammar.is_in_type, is_in_type);
        let result = lower(self);
        self.grammar.is_in_type = outer;
        result
    }

    fn in_role(&mut self, name: ExprId) -> ExprId {
        if self.grammar.is_in_type { self.mark(name, Role::Type) } else { name }
    }

    /// A forward reference, such as `"Order"`.
    fn quoted_type(&mut self, node: Node) -> ExprId {
        let range = node.part("string_content").map(|content| content.range());
        let tree = range.and_then(|range| self.source.tree(tree_sitter_python::LANGUAGE, Some(range)));
        let root = tree.as_ref().map(|tree| tree.root_node()).filter(|root| !root.has_error());
        match root.first().first() {
            Some(written) => self.expr(written),
            None => self.nothing(node.line()),
        }
    }

    fn string(&mut self, node: Node) -> ExprKind {
        let parts = node.parts();
        let (Some(start), Some(end)) = (parts.first(), parts.last()) else { return self.other(node) };
        let holes = parts.iter().filter(|part| part.kind() == "interpolation");
        let holes: Vec<_> = holes.map(|hole| (*hole, hole.field("expression"))).collect();
        let is_raw = self.text(*start).contains(['r', 'R']);
        self.interpolated(start.end_byte()..end.start_byte(), &holes, is_raw, node.line())
    }

    fn subscript(&mut self, value: Option<Node>, indexes: Vec<Node>) -> ExprKind {
        let object = self.expr(value);
        let holds_types = self.grammar.is_in_type && self.unit[object].name().is_none_or(|name| name != "Literal");
        match indexes[..] {
            [slice] if slice.kind() == "slice" => {
                let children: Vec<_> = slice.children(&mut slice.walk()).filter(|child| !child.is_extra()).collect();
                let bounds: Vec<_> =
                    children.split(|child| child.kind() == ":").map(|between| between.first().copied()).collect();
                ExprKind::Slice { object, bounds: self.bounds(&bounds, slice.line()) }
            }
            [index] if !self.grammar.is_in_type => ExprKind::Index { object, index: self.expr(index) },
            _ => ExprKind::Generic { base: object, args: self.with_types(holds_types, |python| python.exprs(indexes)) },
        }
    }

    fn invocation(&mut self, node: Node) -> ExprId {
        let function = node.field("function");
        if self.text(function) == "super" {
            let value = self.push(ExprKind::Super, node.line());
            // `super(Class, self)` starts after the class that it names.
            let ty = node.field("arguments").first().map(|class| self.ty(class));
            return ty.map_or(value, |ty| self.push(ExprKind::Cast { value, ty }, node.line()));
        }
        let arguments = match node.field("arguments") {
            Some(generator) if generator.kind() == "generator_expression" => vec![generator],
            list => list.parts(),
        };
        if let ("cast" | "typing.cast" | "t.cast", [ty, value]) = (self.text(function), &arguments[..]) {
            let cast = ExprKind::Cast { ty: self.ty(*ty), value: self.expr(*value) };
            return self.push(cast, node.line());
        }
        // The grammar reads `*f(x)` in a list as `(*f)(x)`.
        let is_spread = function.is_some_and(|function| function.kind() == "list_splat");
        let callee = self.expr(if is_spread { function.first() } else { function });
        let args = self.exprs(arguments);
        let call = self.call(callee, args, Exprs::default());
        if is_spread { self.push(ExprKind::Spread(call), node.line()) } else { call }
    }

    fn comprehension(&mut self, node: Node) -> ExprKind {
        let clauses = node.parts().into_iter().filter(|part| part.kind().ends_with("_clause")).collect();
        let clauses = self.list_of(clauses, |python, clause| match clause.field("left") {
            Some(target) => {
                let collection = python.expr(clause.field("right"));
                let element = python.push(ExprKind::Element(collection), target.line());
                python.give(target, element);
                element
            }
            None => python.expr(clause),
        });
        ExprKind::Comprehension { item: self.expr(node.field("body")), clauses }
    }
}

fn spelled(operator: &str) -> &str {
    match operator {
        "and" => "&&",
        "or" => "||",
        "is" => "===",
        "is not" => "!==",
        other => other,
    }
}
