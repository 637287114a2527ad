//! Text: building it, its methods in each language, and what of it may be shown.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::secrets::PLACEHOLDER;
use throughline_program::Site;

use super::{Arg, Arguments, Machine, Stored, Text, Value};

/// What an unknown part of a text starts with.
pub const HOLE: &str = "{?";
/// No path is longer, and a text can double at each step.
const LONGEST: usize = 8 << 10;
const MOST_ORIGINS: usize = 64;

/// The mark of an unknown part that was read under `name`.
pub fn hole(name: &str) -> String {
    let name: String = name.chars().filter(|it| it.is_alphanumeric() || matches!(it, '_' | '.')).take(40).collect();
    format!("{HOLE}{name}}}")
}

impl Machine<'_> {
    pub fn string(&mut self, text: &str) -> Value {
        Value::Text(Text { text: text.into(), ..Text::default() }.store(self))
    }

    pub(super) fn literal(&mut self, text: &str, site: Site) -> Value {
        if text.len() > LONGEST {
            Value::unknown()
        } else {
            Value::Text(Text { text: text.into(), origins: vec![site], ..Text::default() }.store(self))
        }
    }

    pub(super) fn regex(&mut self, pattern: &str) -> Value {
        Value::Regex(Text { text: pattern.into(), ..Text::default() }.store(self))
    }

    /// A text that was made from `parts`.
    pub(super) fn made_of(&mut self, text: &str, parts: &[Value]) -> Value {
        self.charge(text.len() + size_of_val(parts));
        let texts = parts.iter().filter_map(|part| if let Value::Text(text) = part { Some(*text) } else { None });
        let tells = texts.clone().map(|text| self[text].tells).max().unwrap_or_default();
        let origins: Vec<_> = texts.flat_map(|text| self[text].origins.iter().copied()).collect();
        match text.len() > LONGEST || origins.len() > MOST_ORIGINS {
            true => Value::unknown(),
            false => Value::Text(Text { text: text.into(), origins, tells }.store(self)),
        }
    }

    /// A text, perhaps with unknown parts.
    pub fn text(&self, value: Value) -> Option<Rc<str>> {
        let Value::Text(text) = value else { return None };
        self.visit.iter().for_each(|visit| visit.goes_by(self[text].tells));
        Some(Rc::clone(&self[text].text))
    }

    /// The literals that went into a value, without what the request added. For any other value, its name.
    pub fn as_written(&self, value: Value) -> String {
        let Value::Text(text) = value else { return self.label(value).to_string() };
        self[text].origins.iter().filter_map(|site| self.program.unit(site.file).string(site.expr)).collect()
    }

    /// The first literal that went into a text.
    pub fn origin(&self, value: Value) -> Option<Site> {
        if let Value::Text(text) = value { self[text].origins.first().copied() } else { None }
    }

    pub fn exact(&self, value: Value) -> Option<Rc<str>> {
        self.text(value).filter(|text| !text.contains(HOLE))
    }

    /// A value's alternatives. Where some are known texts, the rest are what a setting would put in their place.
    pub fn likely(&self, value: Value) -> Vec<Value> {
        let mut all = self.alternatives(value);
        if self.visit.is_none() && all.iter().any(|it| self.exact(*it).is_some()) {
            all.retain(|it| !it.is_opaque() && self.text(*it).is_none_or(|text| !text.contains(HOLE)));
        }
        all
    }

    /// Any value as a part of a text.
    pub fn spelled(&self, value: Value) -> String {
        match value {
            Value::Text(text) => self[text].text.to_string(),
            Value::Number(number) => number.to_string(),
            Value::Bool(truth) => truth.to_string(),
            Value::Null => String::new(),
            Value::Either(_) if let [only] = self.likely(value)[..] => self.spelled(only),
            _ => self
                .field(value, super::classes::ENUM_NAME)
                .and_then(|name| self.text(name))
                .map_or_else(|| hole(&self.label(value)), |name| name.to_string()),
        }
    }

    /// As [`Self::spelled`], for a reply. A literal that its file's masking hides is hidden here too.
    pub fn shown(&self, value: Value) -> String {
        let ([Value::Text(text)], mut shown) = (&self.likely(value)[..], self.spelled(value)) else {
            return self.spelled(value);
        };
        let text = *text;
        for secret in self[text].origins.iter().filter_map(|origin| self.project.secret_at(*origin)) {
            // A secret that was changed on its way here cannot be cut out.
            shown = if shown.contains(secret) { shown.replace(secret, PLACEHOLDER) } else { PLACEHOLDER.into() };
        }
        shown
    }

    /// Each text that a value, or a list of values, may be.
    pub fn texts(&mut self, value: Value) -> Vec<String> {
        self.possibilities(value).into_iter().map(|value| self.shown(value)).collect()
    }

    pub(super) fn concatenated(&mut self, parts: &[Value]) -> Value {
        self.built(parts, &|machine, parts| {
            let add = |whole: String, part: &Value| {
                if whole.len() > LONGEST { whole } else { whole + &machine.spelled(*part) }
            };
            parts.iter().fold(String::new(), add)
        })
    }

    /// The text that `build` makes of `parts`, for each of their alternatives.
    pub(super) fn built(&mut self, parts: &[Value], build: &dyn Fn(&Self, &[Value]) -> String) -> Value {
        if parts.contains(&Value::Absent) {
            return Value::Absent;
        }
        let mut open = (0..parts.len()).filter(|at| matches!(parts[*at], Value::Either(_)));
        let Some(at) = open.next().filter(|_| open.count() < 2) else {
            return self.made_of(&build(self, parts), parts);
        };
        let each = self
            .likely(parts[at])
            .into_iter()
            .map(|one| self.built(&[&parts[..at], &[one], &parts[at + 1..]].concat(), build));
        let each: Vec<_> = each.collect();
        self.either(each)
    }

    /// `printf` and, with `has_braces`, Python's `format`.
    pub(super) fn formatted(&mut self, template: Value, args: &[Arg], has_braces: bool) -> Value {
        static PERCENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"%(?:\((\w+)\))?[sdv]").expect("a fixed pattern"));
        static BRACES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{(\w*)\}").expect("a fixed pattern"));
        let parts: Vec<_> = [template].into_iter().chain(args.iter().map(|arg| arg.value)).collect();
        self.built(&parts, &|machine, parts| {
            let mut next = 0..;
            let fill = |found: &regex::Captures| {
                let at = match found.get(1).map_or("", |name| name.as_str()) {
                    _ if matches!(&found[0], "{{" | "}}") => return found[0][1..].to_owned(),
                    "" => next.next(),
                    name => {
                        name.parse().ok().or_else(|| args.iter().position(|arg| arg.name.is_some_and(|it| it == name)))
                    }
                };
                at.and_then(|at| parts.get(at + 1)).map_or_else(|| hole(""), |part| machine.spelled(*part))
            };
            if has_braces { &BRACES } else { &PERCENT }.replace_all(&machine.spelled(parts[0]), fill).into_owned()
        })
    }

    /// Whether `pattern` finds something in `text`. `{}` in `frame` stands for the pattern.
    pub fn regex_finds(&self, pattern: Value, frame: &str, text: Value) -> Option<bool> {
        let pattern =
            if let Value::Regex(pattern) = pattern { Rc::clone(&self[pattern].text) } else { self.exact(pattern)? };
        match text {
            Value::Absent => Some(false),
            _ => Some(self.project.regex(&frame.replace("{}", &pattern))?.is_match(&self.exact(text)?)),
        }
    }

    /// A method of a text, by any language's name for it. None where the answer is not known.
    pub(super) fn text_method(&mut self, receiver: Value, method: &str, args: &[Arg]) -> Option<Value> {
        let (text, first) = (self.text(receiver)?, args.at(0));
        let (part, is_exact) = (first.and_then(|it| self.exact(it)), !text.contains(HOLE));
        let letters = |letter: char| part.as_ref().map_or(letter.is_whitespace(), |letters| letters.contains(letter));
        let any = |machine: &mut Self, test: &dyn Fn(&str) -> bool| {
            let parts: Option<Vec<_>> = machine.items(first?).into_iter().map(|it| machine.exact(it)).collect();
            is_exact.then_some(Value::Bool(parts?.iter().any(|part| test(part))))
        };
        let changed = match method.to_lowercase().as_str() {
            "startswith" | "hasprefix" => return any(self, &|part| text.starts_with(part)),
            "endswith" | "hassuffix" => return any(self, &|part| text.ends_with(part)),
            "includes" | "contains" => return any(self, &|part| text.contains(part)),
            "equals" | "equalsignorecase" | "equalfold" if first == Some(Value::Absent) => {
                return Some(Value::Bool(false));
            }
            "equals" => return self.equal(receiver, first?).map(Value::Bool),
            "equalsignorecase" | "equalfold" => {
                return self
                    .equal(receiver, first?)
                    .map(|same| Value::Bool(same || part.is_some_and(|it| it.eq_ignore_ascii_case(&text))));
            }
            "isempty" | "isblank" => return Some(Value::Bool(text.is_empty())),
            "length" | "len" if is_exact => return Some(Value::Number(text.chars().count() as i64)),
            "indexof" | "find" | "index" if is_exact => {
                return Some(Value::Number(text.find(&*part?).map_or(-1, |at| text[..at].chars().count() as i64)));
            }
            "match" => {
                return self
                    .regex_finds(first?, "{}", receiver)
                    .map(|found| if found { Value::Bool(true) } else { Value::Null });
            }
            "matches" => return self.regex_finds(first?, "^(?:{})$", receiver).map(Value::Bool),
            "format" | "formatted" => return Some(self.formatted(receiver, args, method == "format")),
            "concat" => return Some(self.concatenated(&[receiver, first?])),
            "join" => return Some(self.joined(first?, receiver)),
            "split" if is_exact => {
                let pieces =
                    text.split(part.as_deref().unwrap_or(" ")).map(|piece| self.made_of(piece, &[receiver])).collect();
                return Some(self.list(pieces));
            }
            "tostring" | "string" | "name" | "getname" | "valueof" | "encode" | "decode" | "intern" => {
                return Some(receiver);
            }
            "lower" | "tolower" | "tolowercase" | "tolocalelowercase" if is_exact => text.to_lowercase(),
            "upper" | "toupper" | "touppercase" if is_exact => text.to_uppercase(),
            "trim" | "strip" | "trimspace" => text.trim_matches(letters).into(),
            "lstrip" | "trimleft" | "trimstart" => text.trim_start_matches(letters).into(),
            "rstrip" | "trimright" | "trimend" => text.trim_end_matches(letters).into(),
            "removeprefix" | "trimprefix" => text.strip_prefix(&*part?).unwrap_or(&text).into(),
            "removesuffix" | "trimsuffix" => text.strip_suffix(&*part?).unwrap_or(&text).into(),
            "replace" | "replaceall" => {
                let with = self.text(args.at(1)?)?;
                let replaced = match first? {
                    Value::Regex(pattern) => {
                        self.project.regex(&self[pattern].text)?.replace_all(&text, &*with).into_owned()
                    }
                    _ => text.replace(&*part.filter(|part| !part.is_empty())?, &with),
                };
                return Some(self.made_of(&replaced, &[receiver, args.at(1)?]));
            }
            "slice" | "substring" => {
                return self.sliced(receiver, &args.iter().map(|arg| arg.value).collect::<Vec<_>>());
            }
            _ => return None,
        };
        Some(self.made_of(&changed, &[receiver]))
    }

    pub(super) fn joined(&mut self, list: Value, separator: Value) -> Value {
        let mut parts: Vec<_> = self.items(list).into_iter().flat_map(|item| [separator, item]).skip(1).collect();
        parts.extend((list == Value::Absent).then_some(list));
        self.concatenated(&parts)
    }
}
