//! Where a file's comments and strings are. It needs no grammar, so it also reads templates and settings.

use std::collections::BTreeMap;
use std::ops::Range;

use throughline_core::files::file_name;
use throughline_core::text::among;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Comment,
    String,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

/// Where a sign such as `#` opens a comment.
#[derive(Clone, Copy)]
enum Place {
    Anywhere,
    AfterSpace,
    LineStart,
}

struct Style {
    line_comments: &'static [&'static str],
    place: Place,
    has_block_comments: bool,
    /// What opens and closes a string that may span lines, and whether a backslash escapes in it.
    long_strings: &'static [(&'static str, bool)],
    has_regex_literals: bool,
}

const JAVA: Style = Style {
    line_comments: &["//"],
    place: Place::Anywhere,
    has_block_comments: true,
    long_strings: &[("\"\"\"", true)],
    has_regex_literals: false,
};
const GO: Style = Style { long_strings: &[("`", false)], ..JAVA };
const SCRIPT: Style = Style { long_strings: &[("`", true)], has_regex_literals: true, ..JAVA };
const SQL: Style = Style { line_comments: &["--"], long_strings: &[], ..JAVA };
const PYTHON: Style = Style {
    line_comments: &["#"],
    has_block_comments: false,
    long_strings: &[("\"\"\"", true), ("'''", true)],
    ..JAVA
};
const SETTINGS: Style = Style { place: Place::AfterSpace, long_strings: &[], ..PYTHON };
const PROPERTIES: Style = Style { line_comments: &["#", "!", ";"], place: Place::LineStart, ..SETTINGS };
const PUG: Style = Style { line_comments: &["//"], ..PROPERTIES };

const MARKUP: &str = "xml html htm xhtml vue svelte jsp jspx ftl ftlh vm ejs hbs handlebars mustache njk jinja jinja2 j2 \
                      twig tmpl tpl gohtml dust";
const MARKUP_COMMENTS: [(&str, &str); 8] = [
    ("<!--", "-->"),
    ("<%--", "--%>"),
    ("<#--", "-->"),
    ("<%#", "%>"),
    ("{{!", "}}"),
    ("{{/*", "*/}}"),
    ("{# ", "#}"),
    ("#* ", "*#"),
];

/// In order. The file's name tells its syntax.
pub(crate) fn tokens(path: &str, text: &str) -> Vec<Token> {
    let extension = file_name(path).rsplit('.').next().unwrap_or_default();
    let styles = [
        ("js jsx mjs cjs ts tsx mts cts json jsonc json5", &SCRIPT),
        ("java kt kts gradle groovy rs c h cs php", &JAVA),
        ("go", &GO),
        ("py", &PYTHON),
        ("sql", &SQL),
        ("properties ini", &PROPERTIES),
        ("pug jade", &PUG),
    ];
    let mut lexer = Lexer { text, tokens: Vec::new() };
    match styles.into_iter().find(|(extensions, _)| among(extension, extensions)) {
        None if among(extension, MARKUP) => lexer.markup(),
        found => lexer.code(0..text.len(), found.map_or(&SETTINGS, |(_, style)| style)),
    }
    lexer.tokens
}

pub(crate) fn comments(tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    tokens.iter().filter(|token| token.kind == Kind::Comment).map(|token| token.bytes.clone())
}

struct Lexer<'t> {
    text: &'t str,
    tokens: Vec<Token>,
}

impl Lexer<'_> {
    fn code(&mut self, range: Range<usize>, style: &Style) {
        let text = &self.text[..range.end];
        let (mut at, mut unclosed) = (range.start, Unclosed::default());
        while let Some(skipped) = text.as_bytes()[at..].iter().position(|byte| b"/#!;-\"'`".contains(byte)) {
            at += skipped;
            at = style
                .token(&text[..at], &text[at..], &mut unclosed)
                .map_or(at + 1, |(kind, length)| self.push(kind, at, length));
        }
    }

    fn markup(&mut self) {
        let text = self.text;
        let (mut at, mut open_tag) = (0, None);
        while let Some(skipped) = text.as_bytes()[at..].iter().position(|byte| b"<>{#\"'".contains(byte)) {
            at += skipped;
            let rest = &text[at..];
            let comment = MARKUP_COMMENTS.iter().find(|(open, _)| rest.starts_with(open));
            at = match (comment, rest.as_bytes()[0], open_tag) {
                (Some((_, close)), ..) => self.push(Kind::Comment, at, through(rest, close)),
                (_, b'"' | b'\'', Some(_)) => self.push(Kind::String, at, 1 + through(&rest[1..], &rest[..1])),
                (_, b'<', _) if rest.starts_with("<![CDATA[") => at + through(rest, "]]>"),
                (_, b'<', _) => {
                    open_tag = Some(&rest[1..]).filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()));
                    at + 1
                }
                (_, b'>', Some(tag)) => {
                    open_tag = None;
                    let has_script = tag.starts_with("script") && !text[..at].ends_with('/');
                    let end = at + if has_script { rest.find("</script").unwrap_or(rest.len()) } else { 1 };
                    self.code(at + 1..end, &SCRIPT);
                    end
                }
                _ => at + 1,
            };
        }
    }

    /// Gives the token's end.
    fn push(&mut self, kind: Kind, start: usize, length: usize) -> usize {
        self.tokens.push(Token { kind, bytes: start..start + length });
        start + length
    }
}

impl Style {
    /// The kind and length of the token that `rest` opens with.
    fn token<'t>(&self, before: &str, rest: &'t str, unclosed: &mut Unclosed<'t>) -> Option<(Kind, usize)> {
        let is_in_place = || match self.place {
            Place::Anywhere => true,
            Place::AfterSpace => before.chars().next_back().is_none_or(char::is_whitespace),
            Place::LineStart => before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n'),
        };
        if self.line_comments.iter().any(|sign| rest.starts_with(sign)) && is_in_place() {
            return Some((Kind::Comment, rest.find('\n').unwrap_or(rest.len())));
        }
        if self.has_block_comments && rest.starts_with("/*") {
            return Some((Kind::Comment, 2 + through(&rest[2..], "*/")));
        }
        let expects_value = || {
            let before = before.trim_end();
            before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', ';']) || before.ends_with("return")
        };
        let length = match self.long_strings.iter().find(|(quote, _)| rest.starts_with(quote)) {
            Some((quote, has_escapes)) => unclosed.quoted(rest, quote, *has_escapes, true),
            None if rest.starts_with(['"', '\'']) => unclosed.quoted(rest, &rest[..1], true, false),
            None if self.has_regex_literals && rest.starts_with('/') && expects_value() => {
                unclosed.quoted(rest, "/", true, false)
            }
            None => None,
        };
        Some((Kind::String, length?))
    }
}

/// The length of `text` up to the end of `close`, or all of it.
fn through(text: &str, close: &str) -> usize {
    text.find(close).map_or(text.len(), |at| at + close.len())
}

/// The quotes that were opened and never closed, each with how much of the text was left where the search gave up.
/// The same quote before that place is not closed either, and to search again for each would take the square of the time.
#[derive(Default)]
struct Unclosed<'t>(BTreeMap<&'t str, usize>);

impl<'t> Unclosed<'t> {
    /// The length of the string that `text` opens with. None for a quote that is never closed, such as an apostrophe.
    fn quoted(&mut self, text: &str, quote: &'t str, has_escapes: bool, spans_lines: bool) -> Option<usize> {
        if self.0.get(quote).is_some_and(|left| text.len() > *left) {
            return None;
        }
        let (bytes, mut at) = (text.as_bytes(), quote.len());
        while let Some(byte) = bytes.get(at).filter(|byte| spans_lines || **byte != b'\n') {
            match byte {
                b'\\' if has_escapes => at += 2,
                _ if bytes[at..].starts_with(quote.as_bytes()) => return Some(at + quote.len()),
                _ => at += 1,
            }
        }
        self.0.insert(quote, text.len().saturating_sub(at));
        None
    }
}

/// Turns offsets into line numbers and back.
pub(crate) struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect() }
    }

    pub fn number_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    /// The line up to `offset`.
    pub fn before(&self, offset: usize) -> &'t str {
        &self.text[self.starts[self.number_at(offset) - 1]..offset]
    }

    /// Empty for a line that the text does not have.
    pub fn text(&self, number: usize) -> &'t str {
        let start = number.checked_sub(1).and_then(|index| self.starts.get(index));
        let end = || self.starts.get(number).map_or(self.text.len(), |next| next - 1);
        start.map_or("", |start| &self.text[*start..end()])
    }
}
