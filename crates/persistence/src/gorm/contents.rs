//! What the code puts into a struct or a map before it hands it to GORM.

use std::rc::Rc;

use foldhash::HashSet;
use throughline_program::Sym;
use throughline_syntax::{DefId, ExprId, ExprKind};

use super::flow::{Flow, STEP_LIMIT};
use super::runs::{At, Run};
use crate::Place;

const USES_PER_STEP: usize = 16;

/// A field or a key that is given a value.
pub(super) struct Part {
    pub name: String,
    pub place: Place,
    pub value: Option<At>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub parts: Vec<Part>,
    /// The calls of libraries that are given it, and so may fill it.
    pub fillers: Vec<At>,
    /// It may hold more than its parts.
    pub is_open: bool,
}

impl Flow<'_> {
    pub fn contents(&self, value: &At) -> Contents {
        let (mut contents, mut uses) = (Contents::default(), Vec::new());
        let ends = self.search(value, |at| {
            if let Some(variable) = self.local(at) {
                uses.extend(self.uses(&at.run, variable).into_iter().filter(|it| it.site.expr < at.site.expr));
            } else if let Some(store) = self.store(at).filter(|it| self.is_private(*it)) {
                uses.extend(self.references(store).iter().map(|it| self.anywhere(*it, at.run.depth + 2)));
            }
            // What other code puts into a field of a model says nothing about this row.
            let is_shared = self.store(at).is_some_and(|it| !self.is_private(it));
            contents.is_open |= is_shared;
            !is_shared
        });
        for end in ends {
            contents.is_open |= !matches!(self.kind(&end), ExprKind::New { .. });
            for entry in self.arguments(&end) {
                match self.kind(&entry) {
                    ExprKind::Keyword { name, value } => self.put(&name, &entry, Some(entry.to(value)), &mut contents),
                    ExprKind::Pair { key, value } => {
                        self.put_under(&entry.to(key), Some(entry.to(value)), &mut contents)
                    }
                    _ => {}
                }
            }
        }
        let mut seen = HashSet::default();
        while let Some(at) = uses.pop().filter(|_| seen.len() < STEP_LIMIT) {
            if seen.insert(at.key()) {
                self.follow_use(at, &mut contents, &mut uses);
            }
        }
        contents
    }

    /// Whether a field is no part of what is stored or sent.
    fn is_private(&self, store: Sym) -> bool {
        !self.program[store].name.starts_with(char::is_uppercase)
    }

    /// Each mention of a local variable or a parameter.
    pub fn uses(&self, run: &Rc<Run>, variable: DefId) -> Vec<At> {
        let (variable, unit) = (run.function.file.sym(variable), self.program.unit(run.function.file));
        let uses = self.project.uses_of(variable);
        let is_in_run = |it: &&ExprId| self.resolver.is_in_body(variable.file.sym(unit[**it].owner), run.function);
        if self.spend(uses.len() / USES_PER_STEP) {
            uses.iter().filter(is_in_run).map(|it| run.at(*it)).collect()
        } else {
            Vec::new()
        }
    }

    fn follow_use(&self, at: At, contents: &mut Contents, uses: &mut Vec<At>) {
        let unit = self.unit(&at);
        let Some(parent) = unit[at.site.expr].parent.map(|it| at.to(it)) else { return };
        let above = unit[parent.site.expr].parent.map(|it| at.to(it));
        let assigned = above.as_ref().and_then(|it| match self.kind(it) {
            ExprKind::Assign { target, value } if target == parent.site.expr => Some(at.to(value)),
            _ => None,
        });
        match (self.kind(&parent), above.as_ref().map(|it| self.kind(it))) {
            (ExprKind::Field { name, .. }, _) if assigned.is_some() => self.put(&name, &parent, assigned, contents),
            (ExprKind::Field { name, .. }, Some(ExprKind::Unary { operator, .. })) if operator == "&" => {
                // As in `Related(&order.Lines)`, and not in `Model(&order.Buyer)`.
                let call = above.and_then(|it| unit[it.site.expr].parent).and_then(|it| self.method(&at.to(it)));
                if call.is_some_and(|(method, _)| matches!(method.as_str(), "Related" | "Find" | "First" | "Take")) {
                    self.put(&name, &parent, None, contents);
                }
            }
            (ExprKind::Field { .. }, Some(ExprKind::Call { callee, .. })) if callee == parent.site.expr => {
                for run in above.iter().flat_map(|call| self.entered(call)) {
                    let shape = self.program[run.function].shape();
                    uses.extend(shape.receiver.iter().flat_map(|it| self.uses(&run, *it)));
                }
            }
            (ExprKind::Index { object, index }, _) if object == at.site.expr => match assigned {
                Some(value) => self.put_under(&at.to(index), Some(value), contents),
                None => uses.push(parent),
            },
            (ExprKind::Unary { .. }, _) => uses.push(parent),
            (ExprKind::Call { args, .. }, _) => {
                let Some(position) = unit[args].iter().position(|it| *it == at.site.expr) else { return };
                let runs = self.entered(&parent);
                for run in &runs {
                    let parameter = self.program[run.function].shape().parameters.get(position);
                    uses.extend(parameter.iter().flat_map(|it| self.uses(run, **it)));
                }
                if runs.is_empty() {
                    contents.is_open = true;
                    contents.fillers.push(parent);
                }
            }
            _ => {}
        }
    }

    fn put(&self, name: &str, at: &At, value: Option<At>, contents: &mut Contents) {
        contents.parts.push(Part { name: name.into(), place: self.place(at), value });
    }

    fn put_under(&self, key: &At, value: Option<At>, contents: &mut Contents) {
        let words = self.words(key);
        contents.is_open |= words.is_empty();
        contents.parts.extend(words.into_iter().map(|(name, place)| Part { name, place, value: value.clone() }));
    }
}
