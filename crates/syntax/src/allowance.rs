//! What one file may cost. The grammars, and some steps of a lowering, take the square of a text that is made for it.

use std::cell::Cell;
use std::time::{Duration, Instant};

use throughline_core::Cancel;

/// Real code of the largest size takes a tenth of this. A build that is not optimised is ten times slower.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(if cfg!(debug_assertions) { 150 } else { 15 });
const STEPS_BETWEEN_LOOKS_AT_THE_CLOCK: u32 = 64;
const OPEN_ANGLES_LIMIT: usize = 1000;

pub(crate) struct Allowance<'c> {
    cancel: &'c Cancel,
    deadline: Instant,
    steps: Cell<u32>,
    is_spent: Cell<bool>,
}

impl<'c> Allowance<'c> {
    pub fn new(time: Duration, cancel: &'c Cancel) -> Self {
        Self { cancel, deadline: Instant::now() + time, steps: Cell::new(0), is_spent: Cell::new(false) }
    }

    /// Counts a small step, and says whether work may go on.
    pub fn permits_step(&self) -> bool {
        let steps = self.steps.replace(self.steps.get().wrapping_add(1));
        if steps.is_multiple_of(STEPS_BETWEEN_LOOKS_AT_THE_CLOCK) { self.permits_more() } else { !self.is_spent() }
    }

    pub fn permits_more(&self) -> bool {
        if self.cancel.is_cancelled() || Instant::now() >= self.deadline {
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

/// Whether `text` leaves a long run such as `a<a<a<…` open. Each `<` may compare or start a type, and where the text
/// ends inside them the parser builds every reading in one step that cannot be stopped: 60 KB take over a gigabyte.
pub(crate) fn piles_up_angles(text: &str) -> bool {
    text.split([';', '{', '}', '=']).filter(|statement| statement.len() > OPEN_ANGLES_LIMIT).any(|statement| {
        let count = |open: usize, pair: &[u8]| match pair {
            [before, b'<'] if *before != b'<' => open + 1,
            [_, b'>'] => open.saturating_sub(1),
            _ => open,
        };
        statement.as_bytes().windows(2).fold(0, count) > OPEN_ANGLES_LIMIT
    })
}
