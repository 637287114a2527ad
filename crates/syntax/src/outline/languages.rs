//! Which nodes define and call things, in each outline language.

use tree_sitter::Node;

use super::Outline;
use crate::DefKind::*;
use crate::Unit;
use crate::lower::{Source, Syntax};

pub(crate) fn rust(source: Source) -> Option<Unit> {
    static RUST: Outline = Outline {
        definition: |node| {
            let kind = match node.kind() {
                "impl_item" => return Some((Impl, node.field("type"))),
                "function_item" | "function_signature_item" => Function,
                "struct_item" | "union_item" => Struct,
                "enum_item" => Enum,
                "enum_variant" => EnumMember,
                "trait_item" => Trait,
                "mod_item" => Namespace,
                "type_item" | "associated_type" => TypeAlias,
                "const_item" => Constant,
                "static_item" => Variable,
                "field_declaration" => Field,
                "macro_definition" => Macro,
                _ => return None,
            };
            Some((kind, node.field("name")))
        },
        calls: &[("call_expression", "function"), ("macro_invocation", "macro")],
        names: &["identifier", "field_identifier", "type_identifier", "shorthand_field_identifier"],
    };
    RUST.lower(source, tree_sitter_rust::LANGUAGE.into())
}

pub(crate) fn c(source: Source) -> Option<Unit> {
    /// From the outermost declarator to the name.
    fn declarators(node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(node.field("declarator"), |outer| {
            outer.field("declarator").or_else(|| outer.first().filter(|_| outer.kind() == "parenthesized_declarator"))
        })
    }
    static C: Outline = Outline {
        definition: |node| {
            let kind = match node.kind() {
                "function_definition" => Function,
                "field_declaration" => Field,
                "type_definition" => TypeAlias,
                "declaration" if declarators(node).any(|it| it.kind() == "function_declarator") => Function,
                "declaration" => Variable,
                "struct_specifier" | "union_specifier" if node.field("body").is_some() => Struct,
                "enum_specifier" if node.field("body").is_some() => Enum,
                "enumerator" => EnumMember,
                "preproc_def" | "preproc_function_def" => Macro,
                _ => return None,
            };
            Some((kind, node.field("name").or_else(|| declarators(node).last())))
        },
        calls: &[("call_expression", "function")],
        names: &["identifier", "field_identifier", "type_identifier"],
    };
    C.lower(source, tree_sitter_c::LANGUAGE.into())
}

pub(crate) fn c_sharp(source: Source) -> Option<Unit> {
    static C_SHARP: Outline = Outline {
        definition: |node| {
            let kind = match node.kind() {
                "field_declaration" | "event_field_declaration" => {
                    return Some((Field, node.part("variable_declaration").part("variable_declarator").field("name")));
                }
                "namespace_declaration" => Namespace,
                "class_declaration" => Class,
                "interface_declaration" => Interface,
                "struct_declaration" => Struct,
                "record_declaration" => Record,
                "enum_declaration" => Enum,
                "enum_member_declaration" => EnumMember,
                "delegate_declaration" => TypeAlias,
                "method_declaration" | "local_function_statement" => Function,
                "constructor_declaration" => Constructor,
                "property_declaration" | "event_declaration" => Field,
                _ => return None,
            };
            Some((kind, node.field("name")))
        },
        calls: &[("invocation_expression", "function"), ("object_creation_expression", "type")],
        names: &["identifier"],
    };
    C_SHARP.lower(source, tree_sitter_c_sharp::LANGUAGE.into())
}

pub(crate) fn php(source: Source) -> Option<Unit> {
    static PHP: Outline = Outline {
        definition: |node| {
            let kind = match node.kind() {
                "const_element" => return Some((Constant, node.first())),
                "class_declaration" => Class,
                "interface_declaration" => Interface,
                "trait_declaration" => Trait,
                "enum_declaration" => Enum,
                "enum_case" => EnumMember,
                "function_definition" | "method_declaration" => Function,
                "property_element" => Field,
                _ => return None,
            };
            Some((kind, node.field("name")))
        },
        calls: &[
            ("function_call_expression", "function"),
            ("member_call_expression", "name"),
            ("nullsafe_member_call_expression", "name"),
            ("scoped_call_expression", "name"),
            ("object_creation_expression", ""),
        ],
        names: &["name"],
    };
    PHP.lower(source, tree_sitter_php::LANGUAGE_PHP.into())
}

pub(crate) fn ruby(source: Source) -> Option<Unit> {
    static RUBY: Outline = Outline {
        definition: |node| {
            let kind = match node.kind() {
                "assignment" => return Some((Constant, node.field("left").filter(|left| left.kind() == "constant"))),
                "class" => Class,
                "module" => Namespace,
                "method" | "singleton_method" => Function,
                _ => return None,
            };
            Some((kind, node.field("name")))
        },
        calls: &[("call", "method")],
        names: &["identifier", "constant"],
    };
    RUBY.lower(source, tree_sitter_ruby::LANGUAGE.into())
}

pub(crate) fn kotlin(source: Source) -> Option<Unit> {
    static KOTLIN: Outline = Outline {
        definition: |node| {
            let kind = match node.kind() {
                "property_declaration" => return Some((Variable, node.part("variable_declaration").first())),
                "class_parameter" if node.part("binding_pattern_kind").is_some() => Field,
                "class_declaration" if node.has_token("interface") => Interface,
                "class_declaration" if node.part("enum_class_body").is_some() => Enum,
                "class_declaration" | "object_declaration" => Class,
                "type_alias" => TypeAlias,
                "function_declaration" => Function,
                "enum_entry" => EnumMember,
                _ => return None,
            };
            Some((kind, node.parts().into_iter().find(|part| part.kind().ends_with("_identifier"))))
        },
        calls: &[("call_expression", ""), ("constructor_invocation", "")],
        names: &["simple_identifier", "type_identifier"],
    };
    KOTLIN.lower(source, tree_sitter_kotlin_sg::LANGUAGE.into())
}
