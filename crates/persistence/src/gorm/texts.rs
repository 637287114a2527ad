//! The texts that a Go expression may be, with holes for what is not known.

use std::sync::LazyLock;

use regex::Regex;
use throughline_program::{Nature, Site};
use throughline_syntax::{DefId, DefKind, ExprKind};

use super::flow::{Flow, STEP_LIMIT};
use super::runs::At;
use crate::{Place, Splice, SqlText};

const CHOICE_LIMIT: usize = 40;
const PIECE_LIMIT: usize = 400;
const NESTING_LIMIT: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Known(String, Place),
    Unknown(Site),
    /// A number that is not known, which cannot change a statement.
    Number(Place),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Text(pub Vec<Piece>);

impl Text {
    /// None if it has a hole.
    pub fn whole(&self) -> Option<String> {
        self.0.iter().map(|it| if let Piece::Known(text, _) = it { Some(text.as_str()) } else { None }).collect()
    }

    /// Where it starts, if anything of it is known.
    pub fn place(&self) -> Option<Place> {
        self.0.iter().find_map(|it| if let Piece::Known(_, place) = it { Some(*place) } else { None })
    }
}

struct Reader<'r> {
    flow: &'r Flow<'r>,
    /// A table's name may be kept in a field. A field that goes into a condition holds data.
    follows_fields: bool,
    steps: usize,
    is_too_deep: bool,
    open: Vec<(Site, Option<Site>)>,
}

impl Flow<'_> {
    /// One for each way in which it is built, and for each item of a list.
    pub fn texts(&self, at: &At) -> Vec<Text> {
        self.bounded_texts(at).0
    }

    /// Also says whether a limit has made a hole of a part that the source does spell.
    pub fn bounded_texts(&self, at: &At) -> (Vec<Text>, bool) {
        let mut reader = Reader::new(self, false);
        let texts = reader.texts(at);
        let is_too_long = texts.iter().any(|it| it.0.len() >= PIECE_LIMIT);
        (texts, is_too_long || reader.is_too_deep || reader.steps > STEP_LIMIT)
    }

    pub fn table_texts(&self, at: &At) -> Vec<Text> {
        Reader::new(self, true).texts(at)
    }

    /// The texts that have no hole.
    pub fn words(&self, at: &At) -> Vec<(String, Place)> {
        self.texts(at).iter().filter_map(|text| text.whole().zip(text.place())).collect()
    }

    pub fn is_string(&self, at: &At) -> bool {
        self.resolver.natures_in(at.site, &at.run.frame).contains(&Nature::Foreign("string".into()))
    }

    pub fn sql(&self, text: &Text) -> SqlText {
        let mut sql = SqlText::default();
        for piece in &text.0 {
            match piece {
                Piece::Known(text, place) => sql.push_lines(text, *place),
                Piece::Number(place) => sql.push("0", *place),
                Piece::Unknown(site) => {
                    let unit = self.program.unit(site.file);
                    let head = unit.head(site.expr);
                    let name = unit.dotted(head).or_else(|| unit[head].name().map(|it| it.to_string()));
                    let name = name.filter(|it| !it.is_empty()).unwrap_or_else(|| "…".into());
                    sql.push_splice(Splice { name, place: Place::of_site(self.program, *site) });
                }
            }
        }
        sql
    }
}

impl<'r> Reader<'r> {
    fn new(flow: &'r Flow<'r>, follows_fields: bool) -> Self {
        Self { flow, follows_fields, steps: 0, is_too_deep: false, open: Vec::new() }
    }

    fn texts(&mut self, at: &At) -> Vec<Text> {
        self.steps += 1;
        self.is_too_deep |= self.open.len() > NESTING_LIMIT;
        if self.steps > STEP_LIMIT || self.open.len() > NESTING_LIMIT || self.open.contains(&at.key()) {
            return vec![Text(vec![Piece::Unknown(at.site)])];
        }
        self.open.push(at.key());
        let texts = self.built(at);
        self.open.pop();
        let is_blank = |it: &Text| matches!(it.0[..], [Piece::Unknown(_)]);
        // The name that the query's own code uses says more than where the value came from, but for a setting.
        let is_named = self.flow.program[at.site].name().is_some() && !self.follows_fields;
        if texts.is_empty() || is_named && texts.iter().all(is_blank) {
            vec![Text(vec![Piece::Unknown(at.site)])]
        } else {
            texts
        }
    }

    fn built(&mut self, at: &At) -> Vec<Text> {
        let (flow, unit) = (self.flow, self.flow.unit(at));
        let known = |text: &str| vec![Text(vec![Piece::Known(text.into(), flow.place(at))])];
        let (arguments, called) = (flow.arguments(at), unit.dotted(unit.head(at.site.expr)).unwrap_or_default());
        let sources = match (flow.kind(at), called.as_str(), &arguments[..]) {
            (ExprKind::Str(text) | ExprKind::Number(text), ..) => return known(&unit[text]),
            (ExprKind::Binary { operator, left, right }, ..) if operator == "+" => {
                return joined(&self.texts(&at.to(left)), &self.texts(&at.to(right)));
            }
            (_, "fmt.Sprintf", [format, values @ ..]) => {
                return self.texts(format).iter().take(4).flat_map(|format| self.formatted(format, values)).collect();
            }
            (_, "strings.Join", [list, separator]) => {
                let (items, separator) = (self.texts(list), self.texts(separator).swap_remove(0));
                let pieces = items.iter().flat_map(|item| [&separator.0, &item.0]).skip(1).flatten();
                return vec![Text(pieces.take(PIECE_LIMIT).cloned().collect())];
            }
            (_, "strconv.Itoa" | "strconv.FormatInt" | "strconv.FormatUint", _) => {
                return vec![Text(vec![Piece::Number(flow.place(at))])];
            }
            (_, "gorm.Expr" | "strings.TrimSpace" | "strings.TrimSuffix" | "strings.TrimRight", [text, ..]) => {
                vec![text.clone()]
            }
            (ExprKind::Call { .. }, "make", _) => return vec![Text::default()],
            _ if flow.local(at).is_some_and(|it| self.starts_empty(at, it)) && flow.sources(at).is_empty() => {
                return vec![Text::default()];
            }
            (ExprKind::Key(map), ..) => self.entries(&at.to(map), |key, _| key),
            (ExprKind::New { class, .. }, ..) if matches!(unit[class].kind, ExprKind::MapOf { .. }) => {
                self.entries(at, |_, value| value)
            }
            _ if flow.store(at).is_some_and(|it| {
                let store = &flow.program[it];
                // A field with a tag is filled from a request or a settings file.
                store.kind == DefKind::Field && !(self.follows_fields && store.annotations.is_empty())
            }) =>
            {
                Vec::new()
            }
            _ => flow.sources(at),
        };
        let mut texts = Vec::new();
        for source in sources {
            if texts.len() < CHOICE_LIMIT {
                self.texts(&source).into_iter().for_each(|it| texts.extend((!texts.contains(&it)).then_some(it)));
            }
        }
        texts
    }

    /// As after `var text string`, unless something is given its address.
    fn starts_empty(&self, at: &At, variable: DefId) -> bool {
        let unit = self.flow.unit(at);
        let is_lent =
            |it: &At| unit[it.site.expr].parent.is_some_and(|it| matches!(unit[it].kind, ExprKind::Unary { .. }));
        unit[variable].kind == DefKind::Variable
            && unit[variable].value.is_none()
            && !self.flow.uses(&at.run, variable).iter().any(is_lent)
    }

    fn entries(&self, map: &At, choose: fn(At, At) -> At) -> Vec<At> {
        let entries = self.flow.search(map, |_| true).into_iter().flat_map(|it| self.flow.arguments(&it));
        let chosen = entries.filter_map(|it| match self.flow.kind(&it) {
            ExprKind::Pair { key, value } => Some(choose(it.to(key), it.to(value))),
            _ => None,
        });
        chosen.collect()
    }

    fn formatted(&mut self, format: &Text, values: &[At]) -> Vec<Text> {
        static VERB: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"%[-+#0-9.]*(?:\[([0-9]+)\])?([a-zA-Z%])").expect("a fixed pattern"));
        let (mut texts, mut next) = (vec![Text::default()], 0);
        for piece in &format.0 {
            let Piece::Known(format, place) = piece else {
                texts = joined(&texts, &[Text(vec![piece.clone()])]);
                continue;
            };
            let known = |from: usize, to: usize| {
                let line = place.line + format[..from].matches('\n').count() as u32;
                [Text(vec![Piece::Known(format[from..to].into(), Place { line, ..*place })])]
            };
            let mut done = 0;
            for verb in VERB.captures_iter(format).filter(|it| &it[2] != "%").take(PIECE_LIMIT) {
                next = verb.get(1).and_then(|it| it.as_str().parse::<usize>().ok()?.checked_sub(1)).unwrap_or(next);
                let value = match (values.get(next), &verb[2]) {
                    (Some(value), "s" | "v") => self.texts(value),
                    _ => vec![Text(vec![Piece::Number(*place)])],
                };
                texts = joined(&joined(&texts, &known(done, verb.get_match().start())), &value);
                (done, next) = (verb.get_match().end(), next.saturating_add(1));
            }
            texts = joined(&texts, &known(done, format.len()));
        }
        texts
    }
}

fn joined(firsts: &[Text], seconds: &[Text]) -> Vec<Text> {
    let join = |first: &Text, second: &Text| {
        let pieces =
            first.0.iter().chain(&second.0).filter(|it| !matches!(it, Piece::Known(text, _) if text.is_empty()));
        Text(pieces.take(PIECE_LIMIT).cloned().collect())
    };
    firsts.iter().flat_map(|first| seconds.iter().map(move |second| join(first, second))).take(CHOICE_LIMIT).collect()
}
