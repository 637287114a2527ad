//! A bound on work or memory that an input could otherwise multiply.

use std::cell::Cell;

#[derive(Debug)]
pub struct Allowance {
    /// None once more was asked for than there was.
    left: Cell<Option<usize>>,
}

impl Allowance {
    pub fn new(amount: usize) -> Self {
        Self { left: Cell::new(Some(amount)) }
    }

    /// For a reader that may go over parts of `text` again. No real text comes near it.
    pub fn for_rereading(text: &str) -> Self {
        Self::new(16 * text.len() + (1 << 20))
    }

    /// False where less than `amount` is left, and from then on.
    pub fn spend(&self, amount: usize) -> bool {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(amount)));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }
}
