//! What text an expression has, in one run of a function.
//!
//! Parts that are added under conditions are all there at once. Where one text takes the place of another, each pass
//! chooses the next.

use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Name, Unit};

use super::operations::{Operation, added_to, emptied_by};
use super::pieces::{Piece, Pieces, SIZE_LIMIT, formatted, has_text, items, joined, plain, replaced, size};
use crate::code::argument;
use crate::{Place, Splice};

const PASS_LIMIT: usize = 24;
const DEPTH_LIMIT: usize = 40;
const STEP_LIMIT: usize = 20_000;

pub(super) struct Evaluation<'e> {
    pub resolver: &'e Resolver<'e>,
    pass: usize,
    /// The most ways that a choice has had.
    ways: usize,
    /// The parameters of the calls that are being followed, and the variables that are being built.
    held: Vec<(Sym, Pieces)>,
    /// The functions and constants that are being read.
    pub open: Vec<Sym>,
    depth: usize,
    steps: usize,
    is_cut_short: bool,
}

/// Each text that an expression may have.
pub(super) struct Texts {
    pub all: Vec<Pieces>,
    /// A limit has made a hole of a part that the source does spell.
    pub is_cut_short: bool,
}

/// A variable takes a new value, which may hold its old one.
struct Change {
    at: ExprId,
    value: Option<ExprId>,
    /// For one that drops the old value, the end of the code that runs only after it.
    until: Option<ExprId>,
}

/// `call` tells the parameters of `frame`'s function.
pub(super) fn texts(resolver: &Resolver, site: Site, frame: &Frame, call: Option<(Site, &Frame)>) -> Texts {
    let (mut texts, mut ways) = (Texts { all: Vec::new(), is_cut_short: false }, 1);
    while texts.all.len() < ways.min(PASS_LIMIT) {
        let (held, open, depth, steps, is_cut_short) = Default::default();
        let mut evaluation =
            Evaluation { resolver, pass: texts.all.len(), ways, held, open, depth, steps, is_cut_short };
        evaluation.held =
            call.map(|(call, caller)| evaluation.passed(call, caller, frame.function)).unwrap_or_default();
        texts.all.push(evaluation.text(site, frame));
        texts.is_cut_short |= evaluation.is_cut_short;
        ways = evaluation.ways;
    }
    texts
}

impl Evaluation<'_> {
    pub fn choose<T>(&mut self, mut ways: Vec<T>) -> Option<T> {
        self.ways = self.ways.max(ways.len());
        (!ways.is_empty()).then(|| ways.swap_remove(self.pass % ways.len()))
    }

    pub fn text(&mut self, site: Site, frame: &Frame) -> Pieces {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let may_go_on = self.depth < DEPTH_LIMIT && self.steps < STEP_LIMIT;
        let known = may_go_on.then(|| self.known(site, frame)).flatten();
        self.depth -= 1;
        // A text can double at each step, so its size counts as work.
        let length = known.as_deref().map_or(0, size);
        self.steps += length >> 12;
        self.is_cut_short |= !may_go_on || length > SIZE_LIMIT;
        known.filter(|_| length <= SIZE_LIMIT).unwrap_or_else(|| {
            let name = spliced_name(self.resolver.program.unit(site.file), site.expr);
            vec![Piece::Hole(Splice { name, place: Place::of_site(self.resolver.program, site) })]
        })
    }

    fn known(&mut self, site: Site, frame: &Frame) -> Option<Pieces> {
        let program = self.resolver.program;
        let (unit, place) = (program.unit(site.file), Place::of_site(program, site));
        if let Some(operation) = Operation::of_chain(unit, site.expr) {
            let result = self.result(operation, site, frame)?;
            return (has_text(&result) || result.len() < 2).then_some(result);
        }
        match unit[site.expr].kind {
            ExprKind::Str(_) => {
                let lines = unit.string_by_line(site.expr).into_iter();
                Some(lines.map(|(line, text)| Piece::Text(text.into(), Place { line, ..place })).collect())
            }
            ExprKind::Char(text) | ExprKind::Number(text) => Some(vec![Piece::Text(unit[text].into(), place)]),
            ExprKind::Null => Some(Vec::new()),
            ExprKind::Keyword { value, .. } => Some(self.text(site.file.site(value), frame)),
            ExprKind::Name { binding: Some(def), .. } if is_local(unit, site.expr) => {
                self.local(site.file.sym(def), site, frame).filter(|it| has_text(it) || it.is_empty())
            }
            ExprKind::Name { .. } | ExprKind::Field { .. } => self.member(site, frame).filter(|it| has_text(it)),
            ExprKind::Call { .. } => self.returned(site, frame).filter(|it| has_text(it)),
            _ => None,
        }
    }

    fn all(&mut self, parts: &[ExprId], site: Site, frame: &Frame, is_list: bool) -> Pieces {
        let mut whole = Vec::new();
        for part in parts {
            whole.extend((is_list && !whole.is_empty()).then_some(Piece::Gap));
            whole.extend(self.text(site.file.site(*part), frame));
        }
        whole
    }

    fn result(&mut self, operation: Operation, site: Site, frame: &Frame) -> Option<Pieces> {
        let (unit, at) = (self.resolver.program.unit(site.file), |expr| site.file.site(expr));
        Some(match operation {
            Operation::Concat(parts) => self.all(&parts, site, frame, false),
            Operation::List(parts) => self.all(&parts, site, frame, true),
            Operation::Either(ways) => self.choose(ways).map(|it| self.text(at(it), frame))?,
            Operation::Item { of, key } => match key.and_then(|key| self.entry(at(of), at(key), frame)) {
                Some(value) => self.text(value, frame),
                None => {
                    let list = Some(self.text(at(of), frame)).filter(|it| has_text(it))?;
                    self.choose(items(&list).collect())?.to_vec()
                }
            },
            Operation::Join { separator, items } => {
                let list = self.all(&items, site, frame, true);
                joined(&list, &self.text(at(separator), frame))
            }
            Operation::Format { onto, pattern, arguments, has_braces } => {
                let named = arguments.into_iter().map(|it| (argument_name(unit, it), self.text(at(it), frame)));
                let arguments = Vec::from_iter(named);
                let filled = formatted(self.text(at(pattern), frame), &arguments, has_braces);
                [self.all(onto.as_slice(), site, frame, false), filled].concat()
            }
            Operation::Replace { text, old, new } => {
                let (text, old) = (self.text(at(text), frame), plain(&self.text(at(old), frame)));
                replaced(text, &old.unwrap_or_default(), &self.text(at(new), frame))
            }
            Operation::Bound(parts) => parts.into_iter().flat_map(|part| self.bound(at(part), frame)).collect(),
        })
    }

    /// A part of a tagged template: its text, a fragment, or a value that the tag binds.
    fn bound(&mut self, part: Site, frame: &Frame) -> Pieces {
        let (program, unit) = (self.resolver.program, self.resolver.program.unit(part.file));
        if let ExprKind::Call { callee, .. } = unit[part.expr].kind
            && unit[callee].name().is_some_and(|it| ["raw", "unsafe"].contains(&it.as_str()))
        {
            return self.all(unit.arguments(part.expr), part, frame, false);
        }
        let is_fragment = |site: Site| {
            let unit = program.unit(site.file);
            unit.descendants(site.expr).any(|it| unit.is_tagged(it))
        };
        let value = self.resolver.definition(part).and_then(|it| Some(it.file.site(program[it].value?)));
        if unit.string(part.expr).is_some() || is_fragment(part) || value.is_some_and(is_fragment) {
            return self.text(part, frame);
        }
        vec![Piece::Text("?".into(), Place::of_site(program, part))]
    }

    /// What a constant dictionary has under a constant key.
    fn entry(&self, dictionary: Site, key: Site, frame: &Frame) -> Option<Site> {
        let (holder, key) = (*self.resolver.definitions_in(dictionary, frame).first()?, self.resolver.constant(key)?);
        let unit = self.resolver.program.unit(holder.file);
        let is_meant = |entry: &ExprId| argument_name(unit, *entry).is_some_and(|it| it == *key.text);
        unit[unit[holder.def].value?].kind.children(unit).find(is_meant).map(|it| holder.file.site(it))
    }

    fn local(&mut self, variable: Sym, site: Site, frame: &Frame) -> Option<Pieces> {
        let held = self.held.iter().rfind(|(it, _)| *it == variable).map(|(_, pieces)| pieces.clone());
        if self.open.contains(&variable) {
            return held;
        }
        let (program, unit) = (self.resolver.program, self.resolver.program.unit(site.file));
        let (definition, changes) = (&program[variable], changes(unit, variable, site.expr));
        let certain = changes.iter().rposition(|it| it.until.is_some_and(|until| site.expr < until));
        let later = (certain.unwrap_or(0)..changes.len()).filter(|at| changes[*at].until.is_some()).map(Some);
        let start = self.choose(certain.is_none().then_some(None).into_iter().chain(later).collect())?;
        let initial = match (start, definition.value) {
            (Some(_), _) => Vec::new(),
            _ if definition.kind == DefKind::Parameter => held.unwrap_or_else(|| {
                vec![Piece::Hole(Splice { name: definition.name.to_string(), place: Place::of_site(program, site) })]
            }),
            (_, value) => self.all(value.as_slice(), site, frame, false),
        };
        let (slot, mut skipped_until) = (self.held.len(), None);
        self.held.push((variable, initial));
        self.open.push(variable);
        for (at, change) in changes.iter().enumerate().skip(start.unwrap_or(0)) {
            // What follows another value in its own block belongs to that one.
            if change.until.is_some() && Some(at) != start {
                skipped_until = skipped_until.max(change.until);
            } else if skipped_until.is_none_or(|until| until <= change.at) {
                self.held[slot].1 = self.all(change.value.as_slice(), site, frame, false);
            }
        }
        self.open.pop();
        self.held.pop().map(|(_, pieces)| pieces)
    }

    pub fn returned(&mut self, call: Site, frame: &Frame) -> Option<Pieces> {
        let (program, callees) = (self.resolver.program, self.resolver.callees(call, frame).frames);
        let own = callees.iter().filter(|it| !self.open.contains(&it.function));
        let returns =
            own.flat_map(|callee| program[callee.function].shape().returns.iter().map(move |it| (callee, *it)));
        let (callee, value) = self.choose(returns.collect())?;
        let (held, passed) = (self.held.len(), self.passed(call, frame, callee.function));
        self.held.extend(passed);
        self.open.push(callee.function);
        let text = self.text(callee.function.file.site(value), callee);
        self.open.pop();
        self.held.truncate(held);
        Some(text)
    }

    fn passed(&mut self, call: Site, caller: &Frame, function: Sym) -> Vec<(Sym, Pieces)> {
        let parameters = self.resolver.program[function].shape().parameters.iter().map(|it| function.file.sym(*it));
        parameters.filter_map(|it| Some((it, self.text(argument_for(self.resolver, call, it)?, caller)))).collect()
    }
}

/// Whether a name is that of a variable of the very function, or the very script, that uses it.
fn is_local(unit: &Unit, name: ExprId) -> bool {
    let ExprKind::Name { binding: Some(def), .. } = unit[name].kind else { return false };
    let function = unit.function_around(unit[def].parent);
    matches!(unit[def].kind, DefKind::Variable | DefKind::Constant | DefKind::Parameter)
        && (function.is_some() || unit.function_around(unit[name].owner).is_none())
}

/// Those before `site`, in order.
fn changes(unit: &Unit, variable: Sym, site: ExprId) -> Vec<Change> {
    let is_it =
        |expr: ExprId| matches!(unit[expr].kind, ExprKind::Name { binding, .. } if binding == Some(variable.def));
    let assignments = unit.assignments_to(variable.def).iter().filter(|it| it.at < site);
    let mut changes = Vec::from_iter(assignments.map(|it| Change {
        at: it.at,
        value: Some(it.value),
        until: Some(it.until).filter(|_| !unit.descendants(it.value).any(is_it)),
    }));
    let since_declared = unit.exprs_before(site).take_while(|(_, it)| it.line >= unit[variable.def].start_line);
    for (at, _) in since_declared.filter(|(_, it)| it.parent.is_none()) {
        if added_to(unit, at).is_some_and(is_it) {
            changes.push(Change { at, value: Some(at), until: None });
        } else if emptied_by(unit, at).is_some_and(is_it) {
            changes.push(Change { at, value: None, until: unit.exprs().last().map(|(last, _)| last) });
        }
    }
    changes.sort_by_key(|it| it.at);
    changes
}

pub(super) fn argument_for(resolver: &Resolver, call: Site, parameter: Sym) -> Option<Site> {
    let (program, unit) = (resolver.program, resolver.program.unit(call.file));
    let position = program[program.parent(parameter)].shape().parameters.iter().position(|it| *it == parameter.def)?;
    argument(unit, call.expr, position, &program[parameter].name).map(|it| call.file.site(it))
}

fn argument_name(unit: &Unit, argument: ExprId) -> Option<Name> {
    match unit[argument].kind {
        ExprKind::Keyword { name, .. } => Some(name),
        ExprKind::Pair { key, .. } => unit.string(key).map(Name::from),
        _ => None,
    }
}

fn spliced_name(unit: &Unit, expr: ExprId) -> String {
    let first_name = || unit.descendants(expr).find_map(|it| unit.dotted(it).filter(|it| !it.is_empty()));
    let name = match unit[expr].kind {
        ExprKind::Call { callee, .. } => unit.dotted(callee).map(|it| it + "()"),
        _ => None,
    };
    name.or_else(first_name).unwrap_or_else(|| "…".into())
}
