//! Building text. What stands before a piece of data decides what it can do: after a fixed host it cannot pick
//! another, and inside quotes that it cannot close it is only a literal.

use std::sync::LazyLock;

use regex::Regex;
use throughline_syntax::{ExprId, ExprKind, Family};

use super::Run;
use super::invocation::Invocation;
use crate::flow::compiled;
use crate::flow::domain::{Classes, HOLE, Key, Taint, Turn, Value, What};
use crate::flow::model::{Effect, Pick, Summary};

/// `%s`, `%(name)s`, `%1$s`, `%[1]v`, `{}`, `{0}`, `{name.field:>4}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let printf = r"%(?:\((?<key>\w+)\)|(?<nth>\d+)\$|\[(?<bracketed>\d+)\])?[-+#0-9.]*(?<verb>[a-zA-Z%])";
    compiled(&format!(r"{printf}|\{{(?<name>\w*)(?:[.\[:!,][^{{}}]*)?\}}"))
});

fn written(value: &Value) -> String {
    match &value.what {
        What::Text(text) => text.to_string(),
        What::Int(number) => number.to_string(),
        _ => HOLE.into(),
    }
}

/// Whether what follows `start` in a URL is past its host.
pub fn fixes_host(start: &str) -> bool {
    let start = start.trim_start_matches("redirect:");
    match start.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '?', '#'])) {
        Some((_, rest)) => rest.contains(['/', '?', '#']),
        None => start.chars().count() > 1 && start.contains('/') || start.contains(['?', '#']),
    }
}

impl Run<'_> {
    /// `at` is where `right` is written.
    pub(super) fn concatenated(&mut self, left: &Value, right: &Value, at: ExprId) -> Value {
        let start = written(left);
        let mut cleared = self.natures.object;
        if right.has_taint(&|_| true) {
            cleared |= if fixes_host(&start) { self.natures.url } else { Classes::empty() };
            cleared |= if start == "/" { Classes::ROOTED } else { Classes::empty() };
            let target = start.strip_prefix("redirect:").filter(|_| self.family() == Family::Java);
            // Such a name is no template's, however it then gets to the handler's result.
            if target.is_some() || start.starts_with("forward:") {
                cleared.extend(self.models.flaw("template-injection").map(Classes::nth));
            }
            if target.is_some_and(|target| target.is_empty() || target.ends_with("//")) {
                self.reach("open-redirect", right, at, "a redirect: view name");
            }
        }
        let is_quoted = start.matches('\'').count() % 2 == 1;
        let placed = |taint: Taint| {
            let is_literal = is_quoted && taint.cleared.contains(Classes::QUOTELESS);
            let quoted = if is_literal { self.natures.quoted } else { Classes::QUOTED };
            taint.clearing(cleared | if is_quoted { quoted } else { Classes::empty() })
        };
        let added = Value::default().tainted(right.all_taints().into_iter().map(placed).collect::<Vec<_>>());
        let added = self.passing(added, self.unit()[at].line);
        let kept = left.all_taints().into_iter().map(|taint| taint.clearing(self.natures.object));
        let taints = kept.chain(added.taints.iter().copied());
        let end = written(right);
        let text = if start.ends_with(HOLE) { [&start, end.trim_start_matches(HOLE)].concat() } else { start + &end };
        Value::text(&text).tainted(
            taints
                .map(|it| Taint { cleared: it.cleared - Classes::COMPUTED - Classes::HOST - Classes::CHARACTER, ..it }),
        )
    }

    /// `named` holds the values of placeholders that have names.
    pub(super) fn formatted(&mut self, pattern: &Value, items: &[Value], named: &Value, at: ExprId) -> Value {
        let Some(text) = pattern.skeleton().filter(|text| !text.contains(HOLE) || PLACEHOLDER.is_match(text)) else {
            return items.iter().chain([named]).fold(pattern.clone(), |text, item| self.concatenated(&text, item, at));
        };
        let (mut result, mut done, mut next) = (Value::text("").tainted(pattern.all_taints()), 0, 0..);
        for found in PLACEHOLDER.captures_iter(text) {
            let (whole, group) =
                (found.get_match(), |name| found.name(name).map(|it| it.as_str()).filter(|it| !it.is_empty()));
            result = self.concatenated(&result, &Value::text(&text[done..whole.start()]), at);
            done = whole.end();
            let numbered =
                group("nth").or(group("bracketed")).and_then(|nth| nth.parse::<usize>().ok()?.checked_sub(1));
            let item = match (group("verb"), group("key").or(group("name"))) {
                (Some("%" | "n"), _) => continue,
                (_, Some(name)) => match name.parse::<usize>() {
                    Ok(position) => items.get(position).cloned(),
                    Err(_) => Some(self.read(named, Key::Name(name.into()))),
                },
                // A list that is spread gives the rest.
                _ => items.get(numbered.or(next.next()).unwrap_or_default()).or(items.last()).cloned(),
            };
            let is_number = group("verb").is_some_and(|verb| "dixXofeg".contains(verb));
            let item = item.filter(|_| !is_number).unwrap_or_default();
            let item = if group("verb") == Some("q") { item.clearing(Classes::QUOTELESS) } else { item };
            result = self.concatenated(&result, &item, at);
        }
        result = self.concatenated(&result, &Value::text(&text[done..]), at);
        // Which item goes where is not known past a hole.
        match text.contains(HOLE) {
            true => result.tainted(items.iter().skip(next.start).flat_map(Value::all_taints)),
            false => result,
        }
    }

    pub(super) fn text_effect(&mut self, row: &Summary, call: &Invocation) -> Value {
        let all = [Pick::Receiver, Pick::From(0)];
        match row.does {
            Effect::Text => match &self.values(call, &row.from, &[Pick::Position(0)])[..] {
                [] => Value::text(""),
                [given, ..] if given.skeleton().is_some() => given.clone(),
                [given, ..] => Value::text(&written(given)).tainted(given.clearing(self.natures.object).all_taints()),
            },
            Effect::Append => {
                let added = self.values(call, &row.from, &[Pick::From(0)]);
                let target = self.value(call, &row.into, Pick::Receiver);
                let text = added.iter().fold(target.clone(), |text, more| self.concatenated(&text, more, call.at));
                // A writer stays what it is, so that it is still known as a sink.
                let text = if target.label().is_some_and(|it| !it.contains("Buffer") && !it.contains("Builder")) {
                    target.tainted(text.all_taints())
                } else {
                    text
                };
                self.change_operands(call, &row.into, |_, _| text.clone())
            }
            Effect::Join => {
                let separator = self.value(call, &row.with, Pick::Receiver);
                let given = self.values(call, &row.from, &[Pick::From(0)]);
                let items = given.iter().flat_map(|list| match list.what {
                    What::List(Some(_)) => list.parts.iter().map(|(_, item)| item.clone()).collect(),
                    What::Map => vec![self.iterated(list, call.at)],
                    _ => vec![
                        Value::default()
                            .tainted(list.all_taints())
                            .being(self.read(list, Key::Any).uncertain().what.clone()),
                    ],
                });
                let items: Vec<_> = items.collect();
                let pieces = items.iter().flat_map(|item| [&separator, item]).skip(1);
                pieces.fold(Value::text(""), |text, piece| self.concatenated(&text, piece, call.at))
            }
            Effect::Format => {
                let pattern = self.value(call, &row.pattern, Pick::Position(0));
                let items = self.values(call, &row.from, &[Pick::From(1)]);
                let items = match &items[..] {
                    [list] if matches!(list.what, What::List(Some(_))) => {
                        list.parts.iter().map(|(_, it)| it.clone()).collect()
                    }
                    _ => items,
                };
                let text = self.formatted(&pattern, &items, &self.keywords(call), call.at);
                if row.into.0.is_empty() {
                    return text;
                }
                self.change_operands(call, &row.into, |_, target| target.uncertain().tainted(text.all_taints()))
            }
            Effect::Replace | Effect::ReplaceMatches => self.replaced(row, call),
            Effect::Split | Effect::SplitLast | Effect::Tail => self.cut(row, call),
            Effect::CharAt => self.item(&call.receiver, &self.value(call, &row.from, Pick::Position(0)), call.at),
            _ => {
                let given = self.values(call, &row.from, &all);
                self.same_data(row.does, &given, call)
            }
        }
    }

    /// The same text in another form, so that a check of one counts for the other.
    fn same_data(&mut self, effect: Effect, given: &[Value], call: &Invocation) -> Value {
        let changed = |taint: Taint| match effect {
            Effect::Decode => Taint { cleared: taint.cleared & self.natures.url, ..taint },
            Effect::Normalise if call.name == "Clean" && taint.cleared.contains(Classes::ROOTED) => {
                taint.clearing(self.natures.path)
            }
            Effect::Normalise => taint.clearing(Classes::NORMALISED),
            Effect::Host => {
                Taint { input: self.inputs.derive(taint.input, Turn::Host), ..taint.clearing(Classes::HOST) }
            }
            _ => taint,
        };
        let taints = given.iter().flat_map(Value::all_taints).map(changed).map(|it| it.clearing(self.natures.object));
        let texts: Vec<_> = given.iter().filter_map(Value::skeleton).collect();
        let result = match texts[..] {
            [text] if effect != Effect::Host && !call.name.starts_with(char::is_uppercase) => {
                Value::text(text).uncertain()
            }
            _ => self.library_result(call),
        };
        result.tainted(taints.collect::<Vec<_>>())
    }

    fn replaced(&mut self, row: &Summary, call: &Invocation) -> Value {
        let subject = self.value(call, &row.from, Pick::Receiver);
        let (pattern, with) =
            (self.value(call, &row.pattern, Pick::Position(0)), self.value(call, &row.with, Pick::Position(1)));
        let literal = call.args.first().and_then(|first| first.written).map(|written| self.unit()[written].kind);
        let is_script_text = self.family() == Family::Script && matches!(literal, Some(ExprKind::Str(_)));
        let removed = match pattern.constant() {
            // JavaScript replaces only the first match of a text.
            Some(_) if is_script_text && call.name == "replace" => Classes::empty(),
            Some(text) if row.does == Effect::Replace || is_script_text => {
                self.stopped_by(|stopper| stopper == text, true)
            }
            Some(text) => self.expression(text).map_or(Classes::empty(), |it| {
                self.stopped_by(|stopper| it.finds(stopper), true)
                    | self.lacking(|character| !it.finds(&character.to_string()))
            }),
            None => Classes::empty(),
        };
        let kept = self.derived(subject.all_taints().into_iter(), Turn::At(self.site(call.at)));
        let text = subject.skeleton().map_or(Value::default(), |text| Value::text(text).uncertain());
        let text = text.tainted(kept).clearing(removed | self.natures.object).tainted(with.all_taints());
        let returned = self.call_back(call, &text).unwrap_or_default();
        self.passing(text.tainted(returned.all_taints()), self.unit()[call.at].line)
    }
}
