//! A script as statements, the way the engines' own clients and the migration tools divide it.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::Allowance;
use throughline_core::text::among;

use crate::Dialect;
use crate::tokens::{Kind, Lexer, Token};

/// Of a statement that starts with any other word, only that word is kept: dumps are mostly rows.
const KEPT_WHOLE: &str = "create alter drop rename comment use set do copy";
const ROUTINES: &str = "trigger procedure function event";

/// Of one statement. Any more are not kept.
pub(super) const MOST_TOKENS: usize = 500_000;

#[derive(Default)]
pub(super) struct Statement<'a> {
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Token<'a>>,
    pub has_unclosed_quote: bool,
}

pub(super) struct Statements<'a> {
    sql: &'a str,
    dialect: Dialect,
    lexer: Lexer<'a>,
    delimiter: &'a str,
    /// For going back after a quote or a block that never ends. Once it is spent, each semicolon ends a statement.
    rereading: Allowance,
}

/// The text before a migration's own down steps, as goose, dbmate, sql-migrate, Play and MyBatis mark them.
pub(super) fn up_steps(sql: &str) -> &str {
    static DOWN: LazyLock<Regex> = LazyLock::new(|| {
        let marks = r"\+goose\s+down|\+migrate\s+down|migrate:down|!downs|//\s*@undo|down\s+migration\s*$";
        Regex::new(&format!(r"(?im-u)^(?:# )?--+[ \t]*(?:{marks})")).expect("a fixed pattern")
    });
    &sql[..DOWN.find(sql).map_or(sql.len(), |mark| mark.start())]
}

impl<'a> Statements<'a> {
    pub fn new(sql: &'a str, dialect: Dialect) -> Self {
        Self { sql, dialect, lexer: Lexer::new(sql, dialect), delimiter: ";", rereading: Allowance::for_rereading(sql) }
    }

    fn go_to(&mut self, at: usize) {
        if !self.rereading.spend(self.lexer.at.saturating_sub(at)) {
            self.delimiter = ";";
        }
        self.lexer.at = at;
    }

    /// Skips to the end of the line, and gives what was skipped.
    fn rest_of_line(&mut self) -> &'a str {
        let rest = &self.sql[self.lexer.at..];
        let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
        self.lexer.at += line.len();
        line
    }

    /// Each client has its own word for it. The statement is given as MySQL's `source`.
    fn includes_a_file(&self, token: &Token) -> bool {
        let near = &self.sql[token.start..self.sql.floor_char_boundary(token.start + 16)];
        let mut first_word = near.split(char::is_whitespace);
        (token.kind == Kind::Sign || token.is("source"))
            && among(first_word.next().unwrap_or_default(), r"source \. \i \ir \include .read")
    }

    /// Whether `token` opens a line that is meant for the client, which is then skipped.
    fn skip_client_line(&mut self, token: &Token) -> bool {
        let opens = |start: &str| self.sql[token.start..].starts_with(start);
        if token.is("delimiter") && self.dialect == Dialect::Mysql {
            self.delimiter = self.rest_of_line().split_whitespace().next().unwrap_or(";");
        } else if token.kind == Kind::Sign && (opens("\\") || opens("--") || opens("#") || opens(".")) {
            self.rest_of_line();
        } else {
            return false;
        }
        true
    }

    /// Where to go on, if `token` is a quote that lacks its end and so has run into the next statements.
    fn end_of_broken_quote(&self, token: &Token, is_rows: bool) -> Option<usize> {
        static NEXT_STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i);[ \t]*\n(?:\s*--.*\n)*\s*(?:create|alter|drop|insert)\s").expect("a fixed pattern")
        });
        let is_suspect = match token.kind {
            Kind::Unclosed => true,
            // A row can hold any text, but a string in it is followed by a sign.
            Kind::Text if is_rows => self.sql[token.end()..].starts_with(char::is_alphanumeric),
            Kind::Text | Kind::Quoted => !token.text.starts_with('$'),
            _ => false,
        };
        let next = (is_suspect && !self.rereading.is_spent())
            .then(|| NEXT_STATEMENT.find(token.text))
            .flatten()
            .map(|next| token.start + next.start() + 1);
        next.or((token.kind == Kind::Unclosed).then_some(self.sql.len()))
    }

    /// True where the statement before `token` lacks its semicolon.
    fn opens_a_statement(&self, token: &Token, before: &[Token]) -> bool {
        let next_is_table =
            || self.sql[token.end()..].trim_start().get(..6).is_some_and(|word| word.eq_ignore_ascii_case("table "));
        self.sql[..token.start].ends_with('\n')
            && (token.is("create") || token.is_among("alter drop") && next_is_table())
            && !before[0].is_among("grant revoke show")
    }

    fn skip_copied_rows(&mut self) {
        let rest = &self.sql[self.lexer.at..];
        self.lexer.at += rest.find("\n\\.").map_or(rest.len(), |end| end + "\n\\.".len());
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        let (mut statement, mut blocks) = (Statement::default(), Blocks::default());
        while let Some(mut token) = self.lexer.next() {
            let tokens = &mut statement.tokens;
            if token.kind == Kind::Comment {
                match token.text.strip_prefix("/*!").filter(|_| self.dialect == Dialect::Mysql) {
                    // mysqldump wraps views and triggers in comments that the engine runs.
                    Some(inside) => {
                        let mut lexer = Lexer::new(&self.sql[..token.end() - 2], self.dialect);
                        lexer.at = token.end() - inside.trim_start_matches(|c: char| c.is_ascii_digit()).len();
                        tokens.extend(
                            lexer
                                .filter(|token| token.kind != Kind::Comment)
                                .take(MOST_TOKENS.saturating_sub(tokens.len())),
                        );
                    }
                    None => statement
                        .comments
                        .extend((!tokens.is_empty() && statement.comments.len() < MOST_TOKENS).then_some(token)),
                }
                continue;
            }
            if tokens.is_empty() && self.includes_a_file(&token) {
                self.rest_of_line();
                tokens.push(Token { text: "source", ..token });
                break;
            }
            if tokens.is_empty() && self.skip_client_line(&token) {
                continue;
            }
            let is_rows = tokens.first().is_some_and(|first| !first.is_among(KEPT_WHOLE));
            if let Some(next) =
                self.end_of_broken_quote(&token, is_rows).filter(|_| !blocks.is_routine || token.kind == Kind::Unclosed)
            {
                tokens.push(token);
                self.go_to(next);
                statement.has_unclosed_quote = true;
                break;
            }
            if token.kind == Kind::Sign || token.kind == Kind::Word {
                // `END$$` is one word to the lexer.
                let cut = token
                    .text
                    .find(self.delimiter)
                    .or(self.sql[token.start..].starts_with(self.delimiter).then_some(0));
                match cut {
                    Some(0) if self.delimiter == ";" && blocks.depth > 0 && !self.rereading.is_spent() => {
                        blocks.first_semicolon = blocks.first_semicolon.or(Some(token.end()))
                    }
                    Some(0) => {
                        self.go_to(token.start + self.delimiter.len());
                        match tokens.as_slice() {
                            [] => continue,
                            [copy, rest @ ..] if copy.is("copy") && rest.iter().any(|token| token.is("stdin")) => {
                                self.skip_copied_rows()
                            }
                            _ => {}
                        }
                        return Some(statement);
                    }
                    Some(length) => {
                        token.text = &token.text[..length];
                        self.go_to(token.end());
                    }
                    None => {}
                }
            }
            if token.kind == Kind::Word
                && !tokens.is_empty()
                && !blocks.is_routine
                && self.opens_a_statement(&token, tokens)
            {
                self.lexer.at = token.start;
                break;
            }
            if !is_rows {
                blocks.follow(&token, tokens);
                tokens.extend((tokens.len() < MOST_TOKENS).then_some(token));
            }
        }
        // A block that never ends was none, and must not take the rest of the file with it.
        if let Some(end) = blocks.first_semicolon.filter(|_| blocks.depth > 0) {
            statement.tokens.retain(|token| token.end() < end);
            self.go_to(end);
        }
        (!statement.tokens.is_empty()).then_some(statement)
    }
}

/// BEGIN and END in a routine's body, inside which a semicolon ends nothing.
#[derive(Default)]
struct Blocks {
    is_routine: bool,
    depth: usize,
    first_semicolon: Option<usize>,
}

impl Blocks {
    fn follow(&mut self, token: &Token, before: &[Token]) {
        let (Some(first), Some(previous)) = (before.first(), before.last()) else { return };
        if !self.is_routine {
            let is_head = || first.is("create") && !before.iter().any(|token| token.is_among("table view index type"));
            self.is_routine = before.len() < 16 && token.is_among(ROUTINES) && is_head();
        } else if token.is_among(if previous.is("end") { "if loop while repeat" } else { "begin case" })
            && !previous.is(".")
        {
            // END IF and its like close no block, so they undo what their END did.
            self.depth += 1;
        } else if token.is("end") && !previous.is(".") {
            self.depth = self.depth.saturating_sub(1);
        }
    }
}
