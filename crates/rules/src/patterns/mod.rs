//! Rules that look at one file at a time.

use anyhow::Result;
use serde_json::Value;
use throughline_core::{Cancel, Progress};

use crate::finding::Hit;
use crate::{Rule, Subject};

pub(crate) const EMBEDDED: &[(&str, &str)] = &[];

#[derive(Default)]
pub(crate) struct Patterns {}

impl Patterns {
    pub fn add(&mut self, _: Value, _: &mut [Rule]) -> Result<()> {
        Ok(())
    }

    pub fn run(&self, _: &Subject, _: &Progress, _: &Cancel) -> Result<Vec<Hit>> {
        Ok(Vec::new())
    }
}
