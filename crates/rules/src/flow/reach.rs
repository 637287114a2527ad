//! Which endpoints run a line, by the calls that were followed.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use throughline_program::Sym;

use crate::Subject;

#[derive(Default)]
pub struct Reach {
    callers: BTreeMap<Sym, Vec<Sym>>,
    /// Places in the list of endpoints, by handler.
    served: BTreeMap<Sym, Vec<usize>>,
    /// Each file's functions that were run, with their first and last lines.
    spans: HashMap<String, Vec<(u32, u32, Sym)>>,
}

impl Reach {
    /// `calls` holds each function with a caller.
    pub fn new(subject: &Subject, calls: &BTreeSet<(Sym, Sym)>) -> Self {
        let mut reach = Self::default();
        for (at, handler) in
            subject.endpoints.iter().enumerate().filter_map(|(at, it)| Some((at, it.handler.as_ref()?)))
        {
            reach.served.entry(handler.sym).or_default().push(at);
        }
        for (function, caller) in calls {
            reach.callers.entry(*function).or_default().push(*caller);
        }
        for function in reach.callers.keys() {
            let (path, definition) = (&subject.program[function.file].path, &subject.program[*function]);
            reach.spans.entry(path.clone()).or_default().push((definition.start_line, definition.end_line, *function));
        }
        // A view class serves through its methods.
        for (function, class) in calls.iter().filter(|(_, caller)| subject.program[*caller].kind.is_class()) {
            let served = reach.served_by(*class).to_vec();
            reach.served.entry(*function).or_default().extend(served);
        }
        reach
    }

    pub fn served_by(&self, handler: Sym) -> &[usize] {
        self.served.get(&handler).map_or(&[], Vec::as_slice)
    }

    pub fn endpoints_running(&self, file: &str, line: usize) -> Vec<usize> {
        let around = self
            .spans
            .get(file)
            .into_iter()
            .flatten()
            .filter(|(start, end, _)| (*start..=*end).contains(&(line as u32)));
        let mut pending =
            Vec::from_iter(around.min_by_key(|(start, end, _)| end - start).map(|(.., function)| *function));
        let (mut seen, mut endpoints) = (BTreeSet::new(), BTreeSet::new());
        while let Some(function) = pending.pop() {
            if seen.insert(function) {
                endpoints.extend(self.served_by(function));
                pending.extend(self.callers.get(&function).into_iter().flatten());
            }
        }
        Vec::from_iter(endpoints)
    }
}
