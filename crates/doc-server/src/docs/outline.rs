//! The blocks of a Markdown text that are not plain prose: front matter, headings, tables and code.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use regex::Regex;

use super::markup::plain;
use super::pattern;

pub struct Block {
    /// In bytes.
    pub span: Range<usize>,
    pub kind: BlockKind,
}

pub enum BlockKind {
    FrontMatter {
        title: Option<String>,
    },
    Heading {
        level: usize,
        title: String,
    },
    /// The spans of the cells, with the header as the first row.
    Table(Vec<Vec<Range<usize>>>),
    /// The language is in lower case, and empty where none is named.
    Code {
        language: String,
    },
    Comment,
}

/// In order, and none inside another.
pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::from_iter(front_matter(text));
    let start = blocks.first().map_or(0, |block| block.span.end);
    for (event, span) in Parser::new_ext(&text[start..], Options::ENABLE_TABLES).into_offset_iter() {
        let span = span.start + start..span.end + start;
        let kind = match (event, blocks.last_mut().map(|block| &mut block.kind)) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                BlockKind::Heading { level: level as usize, title: title(&text[span.clone()]) }
            }
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                BlockKind::Code { language: info.split([' ', ',', '{']).next().unwrap_or_default().to_lowercase() }
            }
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)), _) => BlockKind::Code { language: String::new() },
            (Event::Start(Tag::HtmlBlock), _) => {
                blocks.extend(html_blocks(text, span));
                continue;
            }
            (Event::Start(Tag::Paragraph), _) => {
                blocks.extend(loose_headings(text, span));
                continue;
            }
            (Event::Start(Tag::Table(_)), _) => BlockKind::Table(Vec::new()),
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(BlockKind::Table(rows))) => {
                rows.push(Vec::new());
                continue;
            }
            (Event::Start(Tag::TableCell), Some(BlockKind::Table(rows))) => {
                rows.last_mut().into_iter().for_each(|row| row.push(span.clone()));
                continue;
            }
            _ => continue,
        };
        blocks.push(Block { span, kind });
    }
    blocks
}

/// The parser's own option would take any two rules in a text for front matter.
fn front_matter(text: &str) -> Option<Block> {
    static MATTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)\A\s*(?:---|\+\+\+) *\n(?:#[^\n]*\n)*[\w-]+ *[:=].*?\n(?:---|\+\+\+|\.\.\.) *(?:\n|\z)")
    });
    static TITLE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^title *[:=] *["']?([^|>\n].*?)["']? *$"#));
    let matter = MATTER.find(text)?;
    let title = TITLE.captures(matter.as_str()).map(|found| plain(&found[1]));
    Some(Block { span: matter.range(), kind: BlockKind::FrontMatter { title } })
}

fn html_blocks(text: &str, html: Range<usize>) -> impl Iterator<Item = Block> {
    static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->|<h([1-6])(?:\s[^>]*)?>(.*?)</h[1-6]>"));
    PART.captures_iter(&text[html.clone()]).filter_map(move |found| {
        let kind = match found.get(1) {
            Some(level) => BlockKind::Heading { level: level.as_str().parse().ok()?, title: plain(&found[2]) },
            None => BlockKind::Comment,
        };
        let span = found.get(0)?.range();
        Some(Block { span: html.start + span.start..html.start + span.end, kind })
    })
}

/// Headings with a pasted wide space after their marks, or none. CommonMark takes them for prose, and writers do not.
fn loose_headings(text: &str, paragraph: Range<usize>) -> impl Iterator<Item = Block> {
    static LOOSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(#[\u{a0}\u{3000}]|#{2,6})([^#\n].*)$"));
    LOOSE.captures_iter(&text[paragraph.clone()]).filter_map(move |found| {
        let (span, level) = (found.get(0)?.range(), found[1].matches('#').count());
        let kind = BlockKind::Heading { level, title: title(found[2].trim_end_matches('#')) };
        Some(Block { span: paragraph.start + span.start..paragraph.start + span.end, kind })
    })
}

/// A heading's words. The parser's option for `{#anchor}` would also drop the `{id}` that ends a path.
fn title(source: &str) -> String {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#+(?:\s|$)|\s#+$|\n[\s>]*(?:=+|-+)$|\{:? *#[^{}]*\}"));
    plain(&FRAME.replace_all(source.trim(), ""))
}
