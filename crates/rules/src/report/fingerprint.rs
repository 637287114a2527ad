//! A finding's identity: its rule, file, symbol and statement, and never its line number.

use foldhash::HashMap;
use sha2::{Digest, Sha256};
use throughline_syntax::{Family, Language};

use crate::lexer::{Kind, Lines, Token};

/// A longer statement is a table or a chain, whose other parts change by themselves. The line alone stands for it.
const LONGEST_STATEMENT: usize = 400;

/// What formatters add, drop or swap.
const LAYOUT: &[u8] = b",;\\'\"`(){}";

/// Makes the fingerprints of one file, from its masked text.
pub(super) struct Maker<'t> {
    path: &'t str,
    lines: Lines<'t>,
    code: Code,
    /// How many findings have had each digest.
    seen: HashMap<u64, usize>,
}

/// A file without its comments and layout.
#[derive(Default)]
struct Code {
    text: Vec<u8>,
    /// For each line, where it starts in `text`, and the number of its statement.
    lines: Vec<(usize, usize)>,
}

impl<'t> Maker<'t> {
    pub fn new(path: &'t str, masked: &'t str, tokens: &[Token]) -> Self {
        let code = Code::new(masked, tokens, Language::of(path).map(|language| language.family));
        Self { path, lines: Lines::new(masked), code, seen: HashMap::default() }
    }

    /// Call it in the order of the lines: findings that are otherwise alike are told apart by their turn.
    pub fn next(&mut self, rule: &str, line: usize, symbol: Option<String>) -> String {
        let comment = || self.lines.text(line).bytes().filter(u8::is_ascii_alphanumeric).collect();
        let statement = self.code.statement_at(line).map_or_else(comment, <[u8]>::to_vec);
        let alike = digest(&[rule.as_bytes(), self.path.as_bytes(), symbol.unwrap_or_default().as_bytes(), &statement]);
        let turn = self.seen.entry(alike).and_modify(|turn| *turn += 1).or_default();
        format!("{:016x}", digest(&[&alike.to_be_bytes(), turn.to_string().as_bytes()]))
    }
}

/// Unlike `core::digest`, it is the same in every build, as those who store fingerprints need.
fn digest(parts: &[&[u8]]) -> u64 {
    Sha256::digest(parts.join(&0))[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl Code {
    /// Only in source code (`family`) can a statement span lines.
    fn new(text: &str, tokens: &[Token], family: Option<Family>) -> Self {
        let mut code = Self { lines: vec![(0, 0)], ..Self::default() };
        let mut tokens = tokens.iter().peekable();
        // For each open bracket, whether it holds statements.
        let mut open: Vec<bool> = Vec::new();
        let (mut last, mut statement, mut opens_line) = (b';', 0, true);
        for (at, byte) in text.bytes().enumerate() {
            tokens.next_if(|token| token.bytes.end <= at);
            let inside = tokens.peek().filter(|token| token.bytes.start <= at).map(|token| token.kind);
            if byte == b'\n' {
                code.lines.push((code.text.len(), statement));
                opens_line = true;
            }
            if byte.is_ascii_whitespace() || inside == Some(Kind::Comment) {
                continue;
            }
            if std::mem::take(&mut opens_line) {
                let goes_on = open.last() == Some(&false) || b"=+,.&|?\\".contains(&last) || b"+.&|?:".contains(&byte);
                statement += usize::from(!goes_on || family.is_none());
                code.lines.last_mut().expect("there is a first line").1 = statement;
            }
            match byte {
                _ if inside.is_some() => {}
                b'(' | b'[' => open.push(false),
                b'{' => open.push(family != Some(Family::Python) && !b"(,=:[".contains(&last)),
                b')' | b']' | b'}' => drop(open.pop()),
                _ => {}
            }
            code.text.extend(Some(byte).filter(|byte| !LAYOUT.contains(byte)));
            last = byte;
        }
        code.lines.push((code.text.len(), usize::MAX));
        code
    }

    /// None for a line with no code.
    fn statement_at(&self, line: usize) -> Option<&[u8]> {
        let (&(start, statement), &(end, _)) = (self.lines.get(line.checked_sub(1)?)?, self.lines.get(line)?);
        let start_of = |number| self.lines[self.lines.partition_point(|(_, other)| *other < number)].0;
        let whole = start_of(statement)..start_of(statement + 1);
        (start < end).then(|| &self.text[if whole.len() <= LONGEST_STATEMENT { whole } else { start..end }])
    }
}
