//! Where the lines of an edited file have gone. Lines count from 1.

use std::ops::Range;

use anyhow::Result;

use crate::git;

#[derive(Default)]
pub struct LineMap(Vec<git::Edit>);

impl LineMap {
    pub fn between(before: &str, after: &str) -> Result<Self> {
        let mut stand_ins = git::StandIns::default();
        let [before, after] = [before, after].map(|text| stand_ins.text(text.into()));
        Ok(Self(git::edits(&before, &after)?))
    }

    /// The one line that an old one is now, or all those that took the place of its run of changed lines.
    pub fn onward(&self, old_line: usize) -> Range<usize> {
        let index = old_line.saturating_sub(1);
        match self.0[..self.0.partition_point(|edit| edit.old.start <= index)].last() {
            Some(edit) if edit.old.contains(&index) => edit.new.start + 1..edit.new.end + 1,
            Some(edit) => {
                let line = old_line - edit.old.end + edit.new.end;
                line..line + 1
            }
            None => old_line..old_line + 1,
        }
    }

    /// The run of changed lines that a new line is in.
    pub fn change_at(&self, new_line: usize) -> Option<Range<usize>> {
        let edit = self.0.get(self.0.partition_point(|edit| edit.new.end < new_line))?;
        Some(edit.new.start + 1..edit.new.end + 1).filter(|lines| lines.contains(&new_line))
    }
}
