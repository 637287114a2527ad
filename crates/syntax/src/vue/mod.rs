//! Vue's single-file components. The scripts and the template's expressions go into one unit, at
//! the lines that they have in the file.

mod markup;

use tree_sitter::Node;

use crate::lower::{Lowering, Source, Syntax};
use crate::script::{self, Script};
use crate::{DefKind, Span, Template, Unit};

pub(crate) fn lower(source: Source) -> Option<Unit> {
    let tree = source.tree(tree_sitter_vue_next::LANGUAGE, None)?;
    let mut lowering = Lowering::new(source, Script::default());
    let mut template = Template::default();
    let mut grammar: tree_sitter::Language = tree_sitter_javascript::LANGUAGE.into();
    // One stray tag can put the blocks after it inside an error, or inside the template.
    let blocks = blocks(tree.root_node());
    for &script in blocks.iter().filter(|block| block.kind() == "script_element") {
        grammar = match option(&lowering, script, "lang") {
            Some("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Some("tsx") => tree_sitter_typescript::LANGUAGE_TSX.into(),
            _ => grammar,
        };
        template.script_language = option(&lowering, script, "lang").map(Into::into).or(template.script_language);
        if option(&lowering, script, "setup").is_some() {
            template.setup = Some(script.line()..=script.last_line());
        }
        if let Some(path) = option(&lowering, script, "src") {
            lowering.export_default_of(path, script);
        }
        if let Some(code) = script.part("raw_text") {
            template.scripts.push(Span::new(code.byte_range()));
            lowering.program(script::tree(source, grammar.clone(), Some(code.range()))?.root_node());
        }
    }
    if let Some(&block) = blocks.iter().find(|block| block.kind() == "template_element") {
        let def = lowering.define(DefKind::Template, None, block);
        lowering.def(def).name = "<template>".into();
        lowering.header_ends(def, Some(block));
        template.is_functional = option(&lowering, block, "functional").is_some();
        template.unread_language = option(&lowering, block, "lang").filter(|lang| *lang != "html").map(Into::into);
        if template.unread_language.is_none() {
            lowering.inside(def, |lowering| markup::lower(lowering, block, &grammar, &mut template));
        }
    }
    lowering.note_errors(tree.root_node());
    lowering.unit.template = Some(Box::new(template));
    Some(lowering.finish())
}

fn blocks(root: Node) -> Vec<Node> {
    let (mut blocks, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        if matches!(node.kind(), "script_element" | "template_element") {
            blocks.push(node);
        }
        if node == root || node.has_error() {
            pending.extend(node.parts().into_iter().rev());
        }
    }
    blocks
}

/// An attribute of a block's start tag. It is empty where it has no value.
fn option<'s>(lowering: &Lowering<'s, Script>, block: Node, name: &str) -> Option<&'s str> {
    let attribute = block.first().parts().into_iter().find(|attribute| lowering.text(attribute.first()) == name)?;
    Some(lowering.text(markup::value_of(attribute)))
}
