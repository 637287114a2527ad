//! The time that one file may take. The grammars, and some steps of a lowering, take the square of a text that is made for it.

use std::cell::Cell;
use std::time::{Duration, Instant};

use throughline_core::Cancel;

/// Real code of the largest size takes a tenth of this. A build that is not optimised is ten times slower.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(if cfg!(debug_assertions) { 150 } else { 15 });
const STEPS_BETWEEN_LOOKS_AT_THE_CLOCK: u32 = 64;

pub(crate) struct Deadline<'c> {
    cancel: &'c Cancel,
    at: Instant,
    steps: Cell<u32>,
    is_spent: Cell<bool>,
}

impl<'c> Deadline<'c> {
    pub fn new(time: Duration, cancel: &'c Cancel) -> Self {
        Self { cancel, at: Instant::now() + time, steps: Cell::new(0), is_spent: Cell::new(false) }
    }

    /// Counts a small step, and says whether work may go on.
    pub fn permits_step(&self) -> bool {
        let steps = self.steps.replace(self.steps.get().wrapping_add(1));
        if steps.is_multiple_of(STEPS_BETWEEN_LOOKS_AT_THE_CLOCK) { self.permits_more() } else { !self.is_spent() }
    }

    pub fn permits_more(&self) -> bool {
        if self.cancel.is_cancelled() || Instant::now() >= self.at {
            self.give_up();
        }
        !self.is_spent()
    }

    pub fn give_up(&self) {
        self.is_spent.set(true);
    }

    pub fn is_spent(&self) -> bool {
        self.is_spent.get()
    }
}
