//! Values given to secret-like names, in code, config and prose.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::literals::{Literal, open_quote, opening_literal};
use super::names::{STEMS, Secrecy, secrecy};
use super::values::{looks_random, secret_part};
use super::wrappers::{in_list, unwrapped};
use super::{Spans, Syntax, among, defaults, first_line, pairs, span_of};
use crate::Allowance;

/// How far along a line the context of a name reaches. It bounds the work on minified files.
pub(super) const REACH: usize = 300;

/// Calls whose first argument names the second.
const SETTERS: &str = "put putifabsent set setproperty setdefault setitem setenv setstring setheader setattribute add addheader \
    addproperty append define env getenv get getproperty getordefault fetch config header param of default definemodel";

/// Calls whose argument is what the receiver is compared with.
const COMPARISONS: [&str; 3] = [".equals(", ".equalsIgnoreCase(", ".Equals("];

/// One place where a secret-like name stands.
pub(super) struct Site<'a> {
    pub text: &'a str,
    pub syntax: Syntax,
    /// The line up to the name.
    pub before: &'a str,
    pub name: &'a str,
    /// All the text after the name.
    pub after: &'a str,
    /// The names of the text's YAML anchors, on first need.
    pub anchors: &'a OnceCell<HashSet<String>>,
    allowance: &'a Allowance,
}

pub(super) fn find(text: &str, syntax: Syntax, spans: &mut Spans) {
    // Searching for each usual spelling is several times faster than ignoring case.
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let spellings = STEMS.iter().flat_map(|stem| {
            let (initial, rest) = stem.split_at(stem.ceil_char_boundary(1));
            [stem.to_string(), stem.to_uppercase(), initial.to_uppercase() + rest]
        });
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(spellings).expect("a few short words")
    });
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let mut done = 0;
    let (anchors, allowance) = (&OnceCell::new(), &Allowance::for_rereading(text));
    for stem in FINDER.find_iter(text) {
        if stem.start() < done {
            continue;
        }
        let start = stem.start() - text[done..stem.start()].bytes().rev().take_while(is_name_byte).count();
        done = stem.end() + text[stem.end()..].bytes().take_while(is_name_byte).count();
        if done - start > REACH {
            continue;
        }
        let near = &text[text.ceil_char_boundary(start.saturating_sub(REACH))..start];
        let before = &near[memchr::memrchr(b'\n', near.as_bytes()).map_or(0, |end| end + 1)..];
        let site = Site { text, syntax, before, name: &text[start..done], after: &text[done..], anchors, allowance };
        site.assigned_values(spans);
        pairs::find_named(&site, spans);
        defaults::find(&site, spans);
        if allowance.is_spent() {
            return spans.push(done..text.len());
        }
    }
}

impl<'a> Site<'a> {
    pub fn mask(&self, value: &'a str, is_config: bool, spans: &mut Spans) -> bool {
        let is_something_else = match self.syntax {
            Syntax::Translations => !is_password_like(value) || value.contains(' '),
            Syntax::Shell => {
                value.strip_prefix('$').is_some_and(|name| name.starts_with(char::is_alphabetic))
                    && !self.after.starts_with("='")
            }
            _ => false,
        };
        let secret = secret_part(self.name, value, is_config).filter(|_| !is_something_else);
        spans.extend(secret.map(|secret| span_of(self.text, secret)));
        secret.is_some()
    }

    /// Counts `part`, whose length has no bound, as read.
    pub fn read(&self, part: &'a str) -> &'a str {
        self.allowance.spend(part.len());
        part
    }

    /// The text after the name and its closing quote, where the name is a whole string.
    pub fn after_quoted_name(&self) -> Option<&'a str> {
        let quote = self.before.chars().next_back().filter(|c| "\"'`".contains(*c))?;
        self.after.strip_prefix('\\').unwrap_or(self.after).strip_prefix(quote)
    }

    fn assigned_values(&self, spans: &mut Spans) {
        if let Some(argument) = self.after.strip_prefix('(') {
            return self.call_argument(argument, spans);
        }
        if self.before.ends_with("${") && self.after.starts_with(':') {
            let reference = self.first_word(&self.text[span_of(self.text, self.name).start - "${".len()..]);
            self.mask(reference, true, spans);
            return;
        }
        if let Some(value) = in_list(self.before, self.after).filter(|_| self.syntax == Syntax::Code) {
            return self.literal(value, spans);
        }
        let quoted = self.after_quoted_name();
        let rest = match quoted {
            Some(rest) => rest.trim_start_matches([']', ')']),
            None if self.syntax == Syntax::Prose => self.after.trim_start_matches('*'),
            None => self.after,
        };
        // A C# property's value comes after its accessors.
        let rest = [" { get; set; }", " { get; init; }", " { get; }"]
            .iter()
            .find_map(|it| rest.strip_prefix(it))
            .unwrap_or(rest);
        let spaced = rest.trim_start_matches([' ', '\t']);
        let operators =
            ["===", "!==", "==", "!=", ":=", "?=", "=>", "||=", "||", "??", "?:", "or ", "=", "：", ":", ","];
        let Some(operator) = operators.into_iter().find(|operator| spaced.starts_with(operator)) else {
            return self.without_operator(rest, spans);
        };
        let value = &spaced[operator.len()..];
        match operator {
            "," if quoted.is_some() && self.names_next_argument(value) => self.literal(value, spans),
            "," => {}
            ":" if value.starts_with(':') || self.before.trim_end_matches(['"', '\'']).ends_with("? ") => {}
            "=" if self.is_template_binding() => {}
            // What a lexer's `token` is compared with is no secret.
            "==" | "===" | "!=" | "!==" if secrecy(self.name) < Secrecy::Certain => self.random_literal(value, spans),
            "=" | ":" | "：" | ":=" | "?="
                if opening_literal(value.trim_start_matches([' ', '\t']), true).is_none() =>
            {
                let is_tight = rest.starts_with('=') && !value.starts_with([' ', '\t']);
                self.bare_value(value, is_tight, spans);
                self.literal(after_type(value).filter(|_| operator == ":").unwrap_or(value), spans);
            }
            _ => self.literal(value, spans),
        }
    }

    /// `setPassword("x")`, `.secret("x")` and `password.equals("x")`.
    fn call_argument(&self, argument: &'a str, spans: &mut Spans) {
        let Some(literal) = opening_literal(argument, false).filter(|literal| literal.rest.starts_with([')', '.']))
        else {
            return;
        };
        let call = &self.text[span_of(self.text, self.name).start..span_of(self.text, argument).start];
        let method = self.name.rsplit('.').next().unwrap_or(self.name);
        let name = match COMPARISONS.iter().find_map(|comparison| call.strip_suffix(comparison)) {
            Some(receiver) => receiver,
            None if method.starts_with("set") || method.starts_with("Set") || method.starts_with("with") => method,
            None if method.len() < self.name.len() && is_builder_method(method) => method,
            // An enum's constant, where the value is no mere label.
            None if !method.contains(char::is_lowercase) && looks_random(literal.content, 8) => method,
            None => return,
        };
        if secrecy(name) == Secrecy::Certain || looks_random(literal.content, 8) {
            Site { name, ..*self }.mask(literal.content, false, spans);
        }
    }

    /// `var password string = "x"`, `#define PASSWORD "x"`, `--password x` and `requirepass x`.
    fn without_operator(&self, rest: &'a str, spans: &mut Spans) {
        if !rest.starts_with([' ', '\t', '[', '?']) {
            return;
        }
        let value = rest.trim_start_matches([' ', '\t']);
        let is_flag = self.name.starts_with("--") && self.syntax != Syntax::Code && !value.starts_with('-');
        let is_directive = match self.syntax {
            Syntax::Settings => self.before.trim().is_empty() || self.before.contains("login "),
            Syntax::Shell => among(self.before.trim(), "ENV"),
            Syntax::Sql => self.name.eq_ignore_ascii_case("password") && value.starts_with('\''),
            _ => self.before.trim_end().ends_with("#define"),
        };
        if is_flag || is_directive {
            let word = opening_literal(value, false).map(|literal| literal.content);
            let word = word.or((self.syntax != Syntax::Code).then(|| self.first_word(value)));
            if let Some(word) = word.filter(|word| is_directive || self.syntax.is_config() || is_password_like(word)) {
                self.mask(word, true, spans);
            }
        } else if let Some(value) = after_type(rest).filter(|_| self.syntax == Syntax::Code) {
            self.literal(value, spans);
        }
    }

    fn literal(&self, value: &'a str, spans: &mut Spans) {
        let is_config = self.syntax.is_config();
        // In code a long value often starts on the next line. In YAML that line is a nested key.
        let value = if is_config { value.trim_start_matches([' ', '\t']) } else { value.trim_start() };
        let Some(mut literal) = opening_literal(unwrapped(value), is_config) else { return };
        if self.is_gap_between_strings(&literal) || self.syntax == Syntax::Sql && literal.quote != b'\'' {
            return;
        }
        if self.mask(literal.content, is_config, spans) {
            while let Some(next) =
                literal.rest.trim_start().strip_prefix('+').and_then(|rest| opening_literal(rest.trim_start(), false))
            {
                spans.push(span_of(self.text, next.content));
                self.allowance.spend(next.content.len() + "+''".len());
                literal = next;
            }
        }
    }

    fn random_literal(&self, value: &'a str, spans: &mut Spans) {
        if opening_literal(value.trim_start(), false).is_some_and(|literal| looks_random(literal.content, 8)) {
            self.literal(value, spans);
        }
    }

    /// In `"password = '" + input + "'"`, what looks like a literal is the code that an audit is after.
    fn is_gap_between_strings(&self, literal: &Literal) -> bool {
        let Some(outer) = open_quote(self.before).filter(|_| self.after_quoted_name().is_none()) else {
            return literal.content.starts_with(['"', '\'']) && literal.content.contains('+');
        };
        match literal.content.strip_prefix(char::from(outer)) {
            Some(_) => true,
            None => {
                literal.quote == outer
                    && literal.content.starts_with([' ', '\n', '+', '.', ',', ')', ';', '%', '>', '}', ']'])
            }
        }
    }

    /// `is_tight` is true for `name=value` with no spaces, the form of URLs and command lines.
    fn bare_value(&self, value: &'a str, is_tight: bool, spans: &mut Spans) {
        let opens_line = || {
            let lead = self.before.trim_start_matches([' ', '\t', '#', ';', '-', '"', '\'']).trim_end();
            lead.is_empty() || among(lead, "export set") || lead.starts_with("//") && lead.ends_with(':')
        };
        let in_comment =
            || ["//", "#", "*", "--", "/*", "<!--"].iter().any(|sign| self.before.trim_start().starts_with(sign));
        match self.syntax {
            Syntax::Yaml if !is_tight && opens_line() && !in_comment() => pairs::yaml_value(self, value, spans),
            Syntax::Settings | Syntax::Yaml
                if opens_line() && open_quote(self.before).is_none() && (is_tight || !in_comment()) =>
            {
                self.mask(self.setting_value(value, self.syntax), true, spans);
            }
            Syntax::Code | Syntax::Sql if is_tight && self.is_in_connection_string() => {
                self.mask(self.first_word(value), true, spans);
            }
            Syntax::Code | Syntax::Sql if !in_comment() => {}
            Syntax::Json if !is_tight => {
                let number = self.first_word(value.trim_start());
                if number.len() >= 4
                    && number.bytes().all(|byte| byte.is_ascii_digit())
                    && secrecy(self.name) == Secrecy::Certain
                {
                    self.mask(number, true, spans);
                }
            }
            syntax => {
                let value = value.trim_start_matches([' ', '\t', '*']);
                let word = self.first_word(value);
                let ends_line =
                    || value[word.len()..].trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| c == '\n');
                let is_data = syntax.is_config()
                    && (is_tight || syntax != Syntax::Shell && open_quote(self.before).is_none() && !in_comment());
                let is_plain_word =
                    || !is_expression(word) && (is_tight || syntax != Syntax::Code && opens_line() && ends_line());
                if !value[word.len()..].starts_with('(') && (is_data || is_password_like(word) || is_plain_word()) {
                    self.mask(word, is_data, spans);
                }
            }
        }
    }

    /// The rest of a line of settings, less a trailing comment, with any lines that a `\` joins to it.
    pub fn setting_value(&self, value: &'a str, syntax: Syntax) -> &'a str {
        let mut end = first_line(value).len();
        while value[..end].ends_with('\\') && end < value.len() {
            end += 1 + first_line(&value[end + 1..]).len();
        }
        let value = self.read(&value[..end]);
        // In a .properties file a `#` is part of the value, so there it must stand apart.
        let signs: &[&str] = if syntax == Syntax::Yaml { &[" #", "\t#"] } else { &[" # ", "\t#", "  #"] };
        let comment = signs.iter().filter_map(|sign| value.find(sign)).min();
        value[..comment.unwrap_or(end)].trim()
    }

    fn first_word(&self, text: &'a str) -> &'a str {
        let wrapper = [("${", "}"), ("#{", "}"), ("{{", "}}"), ("{", "}"), ("$(", ")"), ("<", ">"), ("[", "]")];
        let near = first_line(&text[..text.floor_char_boundary(REACH)]);
        if let Some(end) = wrapper
            .iter()
            .find_map(|(open, close)| near.starts_with(open).then(|| Some(near.find(close)? + close.len()))?)
        {
            return &text[..end];
        }
        let is_end = |c: char| c.is_whitespace() || !c.is_ascii() || "\"'`&;,<>(){}[]\\|".contains(c);
        self.read(&text[..text.find(is_end).unwrap_or(text.len())])
    }

    fn is_in_connection_string(&self) -> bool {
        let in_string_or_markup = || open_quote(self.before).is_some() || self.before.contains("://");
        let follows_pair = || {
            self.before.ends_with(' ')
                && self.before.split_whitespace().next_back().is_some_and(|pair| pair.contains('='))
        };
        let is_keyword_dsn =
            || follows_pair() && ["host=", "user=", "dbname="].iter().any(|key| self.before.contains(key));
        (self.before.ends_with(['?', '&', ';']) || self.name.starts_with('-') || is_keyword_dsn())
            && in_string_or_markup()
    }

    /// `put("password", "x")`; in any other call, only where the value has the look of a password.
    fn names_next_argument(&self, value: &str) -> bool {
        let call = self.before.trim_end_matches(['"', '\'', '`']).trim_end().strip_suffix('(');
        let callee = call.and_then(|call| call.rsplit(|c: char| !c.is_ascii_alphabetic()).next());
        let is_in_call = || self.before.rfind(['(', '[', '{']).is_some_and(|open| self.before[open..].starts_with('('));
        let has_the_look =
            |value: &str| looks_random(value, 8) || value.len() >= 6 && value.bytes().all(|byte| byte.is_ascii_digit());
        callee.is_some_and(|callee| among(callee, SETTERS))
            || opening_literal(value.trim_start(), false).is_some_and(|next| {
                has_the_look(next.content) && is_in_call() && secrecy(self.name) == Secrecy::Certain
            })
    }

    /// `:password="form.password"` and `@change-password="save"` hold code.
    fn is_template_binding(&self) -> bool {
        self.syntax == Syntax::Code && (self.before.ends_with([':', '@', '#']) || self.name.starts_with("v-"))
    }
}

/// A method named for the secret alone, as `password` and `clientSecret` are and `getPassword` is not.
fn is_builder_method(method: &str) -> bool {
    let words = super::names::words(method);
    words.len() == 1 || words.len() == 2 && among(&words[0], "client app api access secret private signing auth")
}

/// What follows the `=` in ` string = "x"`, `[] = "x"` or `: &'static str = "x"`.
fn after_type(rest: &str) -> Option<&str> {
    let is_type_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b" \t_&'[]<>?|.:".contains(byte);
    let (annotation, value) = rest.split_at(rest.bytes().take(40).take_while(is_type_byte).count());
    let names_text = super::names::words(annotation).iter().any(|word| among(word, "str string bytes final"));
    // An unclosed `<` opens a tag, whose attribute the `=` belongs to.
    let is_text_type = (names_text || annotation.trim_start().starts_with(['[', '?']))
        && annotation.matches('<').count() == annotation.matches('>').count();
    value.strip_prefix('=').filter(|value| is_text_type && !value.starts_with('='))
}

/// Has a digit, as no word of a sentence does, and is no expression or small number.
fn is_password_like(word: &str) -> bool {
    word.len() >= 4 && word.contains(|c: char| c.is_ascii_digit()) && !is_expression(word)
}

/// `form.password`, `new_password` or `String`, in code that a document quotes.
fn is_expression(word: &str) -> bool {
    let is_path = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
    is_path && (word.contains('.') || secrecy(word) > Secrecy::No)
}
