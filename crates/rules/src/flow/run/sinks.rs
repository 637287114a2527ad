//! Data that reaches a call which it must not.

use foldhash::HashMap;
use throughline_core::text::among;
use throughline_program::Sym;
use throughline_syntax::{ExprId, ExprKind, Family, Name};

use super::Run;
use super::invocation::Invocation;
use crate::Level;
use crate::flow::domain::{Classes, HOLE, Key, Origin, Taint, Turn, Value, Variable, What};
use crate::flow::model::{Action, Reading, Row, Sink};

const SHELLS: &str =
    "sh bash zsh dash ksh ash cmd cmd.exe powershell powershell.exe pwsh sudo env ssh python python3 node perl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fault<'a> {
    /// By its place among the models' flaws.
    Flaw(usize),
    /// A rule that a constant argument breaks.
    Setting(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    pub fault: Fault<'a>,
    pub file: Name,
    pub line: u32,
    /// The sink, in words.
    pub sink: Name,
    pub function: Sym,
    pub taint: Taint,
    pub confidence: Level,
    pub is_minor: bool,
    pub fix: Option<&'a str>,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// The query is this argument of the current function, unchanged, so the fault is its caller's.
    Handed(u16),
    /// The place is a call that hands a query on to the sink at this file and line.
    Through(Name, u32),
    /// An output of a script, or of a template whose engine escapes nothing by itself.
    Unescaping,
}

/// The surest sighting of each fault at each line.
#[derive(Default)]
pub struct Sightings<'a> {
    all: Vec<Sighting<'a>>,
    places: HashMap<(Fault<'a>, Name, u32), usize>,
}

impl<'a> Sightings<'a> {
    pub fn add(&mut self, sighting: Sighting<'a>) {
        let at = *self.places.entry((sighting.fault, sighting.file, sighting.line)).or_insert(self.all.len());
        match self.all.get_mut(at) {
            None => self.all.push(sighting),
            Some(known) if (sighting.confidence, !sighting.is_minor) > (known.confidence, !known.is_minor) => {
                *known = sighting
            }
            Some(_) => {}
        }
    }

    pub fn into_vec(self) -> Vec<Sighting<'a>> {
        self.all
    }
}

/// Where a sink is, and how it is called.
pub struct Spot<'s> {
    pub file: &'s str,
    pub line: u32,
    pub sink: &'s str,
    pub manner: Manner,
}

impl<'a> Run<'a> {
    /// Gives the flaws that the call is a sink of.
    pub(super) fn reach_sinks(&mut self, call: &Invocation, rows: &[&'a Row]) -> Classes {
        let mut reached = Classes::empty();
        for sink in rows.iter().filter_map(|row| if let Action::Sink(sink) = &row.action { Some(sink) } else { None }) {
            let (operands, name) = (self.operands(call, &sink.argument), call.name.trim_end_matches('='));
            let words = match self.unit()[call.at].kind {
                ExprKind::Call { .. } => format!("{name}()"),
                ExprKind::New { .. } => format!("new {name}()"),
                ExprKind::Index { object, .. } => format!("{}[…]", self.unit()[object].name().unwrap_or_default()),
                _ => name.into(),
            };
            let mut spot = Spot {
                file: &self.program[self.file()].path,
                line: self.unit()[call.at].line,
                sink: &words,
                manner: Manner::Plain,
            };
            if let Some(rule) = &sink.rule {
                // A pattern rule sees a literal.
                if operands.iter().all(|it| it.written.is_none_or(|written| self.unit().string(written).is_none())) {
                    let taint = self.unknown(call.at);
                    self.doubtful
                        .add(Sighting { confidence: Level::High, ..self.sighting(Fault::Setting(rule), &spot, taint) });
                }
                continue;
            }
            let Some(flaw) = sink.flaw.as_deref().and_then(|id| self.models.flaw(id)) else { continue };
            let class = Classes::nth(flaw);
            reached |= class;
            self.sinks_run.insert((spot.file.into(), spot.line, flaw));
            if call.data().any(|it| it.hardened.contains(class))
                || sink.only_if_armed && !call.data().any(|it| it.armed.contains(class))
            {
                continue;
            }
            let values: Vec<_> = operands.into_iter().map(|operand| operand.value).collect();
            if let Some(query) = values.first().filter(|_| self.natures.quoted.contains(class)) {
                spot.manner = self.argument_equal_to(query).map_or(Manner::Plain, Manner::Handed);
            }
            if self.family() == Family::Script && self.models.flaws[flaw].id == "xss" {
                spot.manner = Manner::Unescaping;
            }
            let taints = self.exposed(sink.reading, &values);
            self.sight(flaw, taints, &spot, Some(sink));
        }
        reached
    }

    fn argument_equal_to(&self, value: &Value) -> Option<u16> {
        (1..)
            .map_while(|index| Some((index, self.state.get(Variable::Argument(index))?)))
            .find(|(_, it)| *it == value)
            .map(|(index, _)| index)
    }

    /// Takes over what `callee` saw when it was called at `line` with `values`. A function that only runs the query
    /// that it is given is a sink too.
    pub(super) fn adopt(&mut self, seen: Sighting<'a>, callee: Sym, values: &[Value], line: Option<u32>) {
        let (Manner::Handed(index), Some(line)) = (seen.manner, line) else { return self.frame.sightings.add(seen) };
        let query = &values[usize::from(index)];
        let manner = self.argument_equal_to(query).map_or(Manner::Plain, Manner::Handed);
        self.frame.sightings.add(Sighting { manner, ..seen });
        if manner == Manner::Plain && query.skeleton().is_some() {
            let (file, sink) = (
                self.program[self.file()].path.as_str().into(),
                format!("{}()", self.program[callee].name).as_str().into(),
            );
            let manner = Manner::Through(seen.file, seen.line);
            self.frame.sightings.add(Sighting { file, line, sink, function: self.frame.function, manner, ..seen });
        }
    }

    /// For a sink that is no call of a library.
    pub(super) fn reach(&mut self, flaw: &str, value: &Value, at: ExprId, sink: &str) {
        let spot =
            Spot { file: &self.program[self.file()].path, line: self.unit()[at].line, sink, manner: Manner::Plain };
        if let Some(flaw) = self.models.flaw(flaw) {
            self.sight(flaw, value.all_taints(), &spot, None);
        }
    }

    fn sighting(&self, fault: Fault<'a>, spot: &Spot, taint: Taint) -> Sighting<'a> {
        let (file, line, sink, function) = (spot.file.into(), spot.line, spot.sink.into(), self.frame.function);
        Sighting {
            fault,
            file,
            line,
            sink,
            function,
            taint,
            confidence: Level::Low,
            is_minor: false,
            fix: None,
            manner: spot.manner,
        }
    }

    pub(super) fn sight(&mut self, flaw: usize, taints: Vec<Taint>, spot: &Spot, row: Option<&'a Sink>) {
        let live =
            taints.into_iter().filter(|it| it.origin != Origin::Carrier && !it.cleared.contains(Classes::nth(flaw)));
        let Some(taint) = live.rev().max_by_key(|taint| taint.origin).filter(|_| !self.state.is_dead) else { return };
        let confidence = match taint.origin {
            Origin::Request => Level::High,
            Origin::Shared => Level::Medium,
            // Unquoted, a stored text is mostly a name or a clause that an administrator has configured.
            Origin::Stored
                if self.natures.quoted.contains(Classes::nth(flaw)) && !taint.cleared.contains(Classes::QUOTED) =>
            {
                Level::Low
            }
            // A whole answer that a script puts into its page is markup that the server has rendered.
            Origin::Stored if spot.file.ends_with(".js") && self.inputs.lineage(taint.input).count() == 1 => Level::Low,
            Origin::Stored => row.and_then(|row| row.stored).unwrap_or(self.models.flaws[flaw].stored),
            _ => Level::Low,
        };
        let sighting = Sighting {
            confidence: confidence.min(row.map_or(Level::High, |row| self.confidence_in(row))),
            is_minor: row.is_some_and(|row| row.minor),
            fix: row.and_then(|row| row.fix.as_deref()),
            ..self.sighting(Fault::Flaw(flaw), spot, taint)
        };
        if taint.is_proven() { self.frame.sightings.add(sighting) } else { self.doubtful.add(sighting) }
    }

    fn confidence_in(&self, sink: &Sink) -> Level {
        let is_fixed =
            sink.fixed_in.as_ref().is_some_and(|version| self.resources.builds().any(|text| version.0.is_match(text)));
        // A response can be given its media type after its body.
        match is_fixed || sink.is_response && self.index().names_another_type(self.frame.function.def) {
            true => Level::Low,
            false => sink.confidence.unwrap_or(if sink.minor { Level::Medium } else { Level::High }),
        }
    }

    pub(super) fn exposed(&self, reading: Reading, values: &[Value]) -> Vec<Taint> {
        let is_object = |value: &Value| matches!(value.what, What::Map | What::Instance(_));
        let of = |value: &Value| match reading {
            Reading::Value if is_object(value) => value.taints.clone(),
            Reading::Text if value.skeleton().is_none() => {
                let is_text = |taint: &&Taint| {
                    taint.origin == Origin::Request
                        && !taint.cleared.contains(Classes::COMPUTED)
                        && !self.is_whole(taint)
                };
                // A library's name stays on the text that `os.path.join` or `unquote` gives.
                let may_be_text = matches!(value.what, What::Any | What::Library(_));
                value.taints.iter().filter(|_| may_be_text).filter(is_text).copied().collect()
            }
            _ => value.all_taints(),
        };
        if reading != Reading::CommandLine {
            return values.iter().flat_map(of).collect();
        }
        let program = values.first().map(|first| {
            if matches!(first.what, What::List(_)) { self.read(first, Key::Position(0)) } else { first.clone() }
        });
        let is_fixed = |program: &Value| {
            let name = program
                .skeleton()
                .map(|text| text.trim_end_matches(HOLE))
                .filter(|text| !text.is_empty() && !text.contains([HOLE, ' ']));
            name.is_some_and(|name| !among(name.rsplit(['/', '\\']).next().unwrap_or(name), SHELLS))
                && program.taints.is_empty()
        };
        values.iter().filter(|_| !program.as_ref().is_some_and(is_fixed)).flat_map(of).collect()
    }

    /// A request's whole query or body, which is an object.
    fn is_whole(&self, taint: &Taint) -> bool {
        matches!(self.inputs.source_of(taint.input), Some((_, Turn::Part(Key::Name(name)))) if among(&name, "body query params headers cookies json args form"))
    }
}
