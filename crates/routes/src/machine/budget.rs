//! How long code may run. Most of what an application does at start-up has nothing to do with routes, so what is
//! limited is the steps since the framework was last called.

use throughline_program::{FileId, Sym};

use super::{Arg, Exit, Flow, Machine, TermId};
use crate::project::Gap;

/// For a module, an entry function, or a function that is given a router.
const ENTRY_STEPS: u64 = 100_000;
/// For a function of a file that does not lead to the framework, such as one that opens the database.
const ASIDE_STEPS: u64 = 4_000;
/// For all set-up together, and for all trials of guards together.
const ALL_STEPS: u64 = 20_000_000;
/// Of values, which are never freed: for set-up, and again for trials.
const ALL_BYTES: usize = 256 << 20;
/// A step that makes or copies a long list or text counts as many.
const BYTES_PER_STEP: usize = 256;
/// Later calls of the framework earn no more steps, so that a loop around one ends.
const MOST_FRAMEWORK_CALLS: u64 = 100_000;

pub(super) struct Budget {
    idle: u64,
    limit: u64,
    framework_calls: u64,
    /// The steps of set-up, and those of trials.
    spent: [u64; 2],
    /// The same for bytes.
    held: [usize; 2],
}

impl Default for Budget {
    fn default() -> Self {
        Self { idle: 0, limit: u64::MAX, framework_calls: 0, spent: [0; 2], held: [0; 2] }
    }
}

impl Budget {
    fn is_used_up(&self, phase: usize) -> bool {
        self.spent[phase] > ALL_STEPS || self.held[phase] > ALL_BYTES
    }
}

impl Machine<'_> {
    fn phase(&self) -> usize {
        usize::from(self.visit.is_some())
    }

    /// Counts the work of making or copying `bytes`.
    pub(super) fn charge(&mut self, bytes: usize) {
        let (phase, steps) = (self.phase(), (bytes / BYTES_PER_STEP) as u64);
        self.budget.spent[phase] += steps;
        self.budget.idle += steps;
    }

    /// Counts a value that is kept. A trial makes so many small ones that only its steps bound those.
    pub(super) fn hold(&mut self, bytes: usize) {
        let phase = self.phase();
        if self.visit.is_none() || bytes >= BYTES_PER_STEP {
            self.budget.held[phase] += bytes;
        }
        self.charge(bytes);
    }

    pub fn step(&mut self) -> Flow<()> {
        self.charge(BYTES_PER_STEP);
        let is_over = self.budget.idle > self.budget.limit || self.budget.is_used_up(self.phase());
        if is_over || self.project.cancel.is_cancelled() { Err(Exit::Spent) } else { Ok(()) }
    }

    pub fn trial_steps(&self) -> u64 {
        self.budget.spent[1]
    }

    pub(super) fn count_call(&mut self, callee: TermId) {
        if self.visit.is_none() && self.is_from(callee, self.packages) {
            self.budget.framework_calls += 1;
            if self.budget.framework_calls <= MOST_FRAMEWORK_CALLS {
                self.budget.idle = 0;
            }
        }
    }

    /// Runs `work` for at most `steps`, and no longer than the work around it may run.
    pub fn within<T>(&mut self, steps: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.budget.limit;
        self.budget.limit = outer.min(self.budget.idle.saturating_add(steps));
        let result = work(self);
        self.budget.limit = outer;
        result
    }

    /// Runs `work` on a budget of its own. If that cuts set-up of routes short, a note names `file`.
    pub(super) fn afresh(&mut self, file: FileId, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let Budget { idle, limit, framework_calls, .. } = self.budget;
        (self.budget.idle, self.budget.limit) = (0, ENTRY_STEPS);
        let result = work(self);
        (self.budget.idle, self.budget.limit) = (idle, limit);
        let matters = self.budget.framework_calls > framework_calls && self.users.contains(&file)
            || self.budget.is_used_up(0)
            || self.users.is_empty();
        if matches!(result, Err(Exit::Spent)) && matters {
            self.project.gap(Gap::Unfinished, &self.program[file].path);
        }
        result
    }

    /// Runs a function's body. In set-up, one call gets only a share, so that the calls after it run too.
    pub(super) fn on_budget_for(&mut self, function: Sym, args: &[Arg], body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let has_router =
            args.iter().filter_map(|arg| self.library_part(arg.value)).any(|term| self.is_from(term, self.packages));
        if self.visit.is_some() {
            return body(self);
        }
        if has_router || self.users.contains(&function.file) {
            return self.afresh(function.file, body);
        }
        let (idle, share) = (self.budget.idle, self.budget.limit.saturating_sub(self.budget.idle) / 3);
        let result = self
            .within(if self.relevant.contains(&function.file) { share.max(ASIDE_STEPS) } else { ASIDE_STEPS }, body);
        // Code that uses the framework is hardly charged for what it does on the side.
        if self.frames.iter().nth_back(1).is_some_and(|caller| self.users.contains(&caller.function.file)) {
            self.budget.idle = self.budget.idle.min(idle + ASIDE_STEPS / 4);
        }
        result
    }
}
