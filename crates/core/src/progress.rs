//! How far a long call has come.

use std::sync::{Arc, Mutex, PoisonError};

/// The work sets it, and whoever waits for the call looks now and then. So a step costs no message.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Mutex<Option<Step>>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Such as "reading source files".
    pub doing: &'static str,
    pub done: usize,
    pub total: usize,
}

impl Progress {
    pub fn start(&self, doing: &'static str, total: usize) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Step { doing, done: 0, total });
    }

    pub fn advance(&self) {
        if let Some(step) = self.0.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
            step.done += 1;
        }
    }

    pub fn now(&self) -> Option<Step> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
