//! Reading XML, within bounds that the parser lacks.

use std::collections::HashMap;

use roxmltree::TextPos;
pub use roxmltree::{Document, Error, Node};

use crate::Allowance;

/// The parser recurses for each open element, and a stack overflow cannot be caught.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 16 << 10 } else { 2 << 10 };
const DEEPEST: usize = 20_000;

// The parser's work grows with the square of each of these.
const MOST_ATTRIBUTES: usize = 1_000;
const MOST_NAMESPACES: usize = 100;
const MOST_EXPANSIONS: usize = 10_000;
const MOST_EXPANDED_BYTES: usize = 2 << 20;

/// Mappers and old descriptors name a DTD, which is never fetched.
pub fn parse(text: &str) -> Result<Document<'_>, Error> {
    let survey = Survey::of(text)?;
    if survey.expands_too_far(text) {
        return Err(Error::EntityReferenceLoop(TextPos::new(1, 1)));
    }
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let stack = (256 << 10) + STACK_PER_LEVEL * survey.depth;
    stacker::maybe_grow(stack, stack, || Document::parse_with_options(text, options))
}

/// What a text would cost the parser. Markup ends here where it does there, up to the parser's first error.
#[derive(Default)]
struct Survey<'a> {
    depth: usize,
    /// Every value that a name is declared with.
    entities: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Survey<'a> {
    fn of(text: &'a str) -> Result<Self, Error> {
        const PASSED_OVER: [(&str, &str); 6] = [
            ("!--", "-->"),
            ("![CDATA[", "]]>"),
            ("?", "?>"),
            ("!ELEMENT", ">"),
            ("!ATTLIST", ">"),
            ("!NOTATION", ">"),
        ];
        let (mut survey, mut rest, mut tags_in_entities) = (Self::default(), text, 0);
        // For each open element, the namespaces that it and those around it declare.
        let mut open = Vec::new();
        while let Some((_, markup)) = rest.split_once('<') {
            let passed_over = PASSED_OVER.iter().find_map(|(start, end)| Some((markup.strip_prefix(start)?, end)));
            if let Some((inside, end)) = passed_over {
                rest = inside.split_once(end).map_or("", |(_, after)| after);
                continue;
            }
            let (tag, values) = tag_of(markup);
            rest = &markup[tag.len()..];
            if let Some(declaration) = tag.strip_prefix("!ENTITY") {
                let name = declaration.split_ascii_whitespace().find(|word| *word != "%");
                if let Some((name, value)) = name.zip(values.first()) {
                    survey.entities.entry(name).or_default().push(value);
                    tags_in_entities += value.matches('<').count();
                }
            } else if tag.starts_with('/') {
                open.pop();
            } else if !tag.starts_with('!') {
                let namespaces = open.last().unwrap_or(&0) + tag.matches("xmlns").count();
                if values.len() > MOST_ATTRIBUTES || namespaces > MOST_NAMESPACES {
                    return Err(Error::AttributesLimitReached);
                }
                open.extend((!tag.ends_with('/')).then_some(namespaces));
            }
            survey.depth = survey.depth.max(open.len() + tags_in_entities);
            if survey.depth > DEEPEST {
                return Err(Error::NodesLimitReached);
            }
        }
        Ok(survey)
    }

    fn expands_too_far(&self, text: &'a str) -> bool {
        let (expansions, bytes) = (Allowance::new(MOST_EXPANSIONS), Allowance::new(MOST_EXPANDED_BYTES));
        let mut pending = Vec::from_iter((!self.entities.is_empty()).then_some(text));
        while let Some(part) = pending.pop() {
            for value in part.split('&').skip(1).filter_map(|rest| self.entities.get(rest.split_once(';')?.0)).flatten()
            {
                if !expansions.spend(1) || !bytes.spend(value.len()) {
                    return true;
                }
                pending.push(value);
            }
        }
        false
    }
}

/// What follows a `<`, up to its `>` or a document type's `[`, and the quoted values in that.
fn tag_of(markup: &str) -> (&str, Vec<&str>) {
    let (mut rest, mut values) = (markup, Vec::new());
    loop {
        rest = &rest[rest.find(['>', '[', '"', '\'']).unwrap_or(rest.len())..];
        match rest.chars().next().filter(|sign| "\"'".contains(*sign)).and_then(|quote| rest[1..].split_once(quote)) {
            Some((value, after)) if values.len() <= MOST_ATTRIBUTES => {
                values.push(value);
                rest = after;
            }
            _ => return (&markup[..markup.len() - rest.len()], values),
        }
    }
}
