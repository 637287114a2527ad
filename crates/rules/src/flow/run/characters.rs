//! What a regular expression lets through, and which flaws that rules out.

use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::Run;
use super::strings::fixes_host;
use crate::flow::compiled;
use crate::flow::domain::Classes;

/// It only narrows a match, so a pattern lets through no less without it.
static LOOKAROUND: LazyLock<Regex> = LazyLock::new(|| compiled(r"\(\?<?[=!][^()]*\)"));

pub struct Expression {
    parsed: Hir,
    compiled: Regex,
    /// Its literal start, as a URL would have it.
    start: String,
}

impl Expression {
    fn new(written: &str) -> Option<Self> {
        let spellings = [
            (r"\Z", r"\z"),
            (r"\w-", r"\w\-"),
            (r"\d-", r"\d\-"),
            (r"\p{Alnum}", "[[:alnum:]]"),
            (r"\<", "<"),
            (r"\>", ">"),
        ];
        let plain = LOOKAROUND.replace_all(written, "").into_owned();
        let plain = spellings.iter().fold(plain, |plain, (theirs, ours)| plain.replace(theirs, ours));
        let literal = plain.trim_start_matches('^').replace("https?", "https").replace(r"\.", "-").replace(r"\/", "/");
        Some(Self {
            parsed: regex_syntax::parse(&plain).ok()?,
            compiled: RegexBuilder::new(&plain).size_limit(1 << 22).build().ok()?,
            start: literal.split(|it| "\\.[(*+?|".contains(it)).next().unwrap_or_default().replace('$', "/"),
        })
    }

    /// Whether it matches somewhere in any text that holds `part`.
    pub fn finds(&self, part: &str) -> bool {
        self.compiled.is_match(part) && self.compiled.is_match(&format!("a{part}a")) && !self.compiled.is_match("aa")
    }

    pub fn is_anchored_at_start(&self) -> bool {
        let looks = self.parsed.properties().look_set_prefix();
        looks.contains(Look::Start) || looks.contains(Look::StartLF)
    }

    pub fn is_anchored_at_end(&self) -> bool {
        self.parsed.properties().look_set_suffix().contains(Look::End)
    }

    pub fn fixes_host(&self) -> bool {
        fixes_host(&self.start)
    }

    pub fn allows(&self, character: char) -> bool {
        allows(&self.parsed, character)
    }
}

fn allows(pattern: &Hir, character: char) -> bool {
    match pattern.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&character))
        }
        HirKind::Class(Class::Bytes(_)) => true,
        // What a pattern spells out is its author's choice, not the sender's.
        HirKind::Literal(literal) => literal.0.len() == 1 && char::from(literal.0[0]) == character && character != '.',
        other => other.subs().iter().any(|part| allows(part, character)),
    }
}

impl Run<'_> {
    pub(super) fn expression(&mut self, written: &str) -> Option<Rc<Expression>> {
        self.expressions.entry(written.into()).or_insert_with(|| Expression::new(written).map(Rc::new)).clone()
    }

    /// The flaws that cannot be caused by text whose only characters are those that `may_hold`.
    pub(super) fn lacking(&self, may_hold: impl Fn(char) -> bool) -> Classes {
        let flaws =
            self.models.classes_where(|flaw| !flaw.characters.is_empty() && !flaw.characters.chars().any(&may_hold));
        flaws | if may_hold('\'') { Classes::empty() } else { Classes::QUOTELESS }
    }

    /// The flaws that cannot be caused by text without the parts that `is_gone`. Where they are removed and not
    /// refused, a longer part can form again from what is left around it.
    pub(super) fn stopped_by(&self, is_gone: impl Fn(&str) -> bool, is_removed: bool) -> Classes {
        let stays_gone = |part: &String| is_gone(part) && (!is_removed || part.chars().all(|it| part.starts_with(it)));
        let flaws = self.models.classes_where(|flaw| flaw.stopped_by.iter().any(stays_gone));
        flaws | if is_gone("'") { Classes::QUOTELESS } else { Classes::empty() }
    }
}
