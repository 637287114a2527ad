//! A result's rows as they stream in, up to the row limit or as many as a reply could hold.

use throughline_core::secrets::is_secret_name;
use throughline_core::text::LINE_LIMIT;
use throughline_sql::query::{Checked, Mask};

use super::Cell;

pub struct Rows {
    pub columns: Vec<String>,
    pub cells: Vec<Vec<Cell>>,
    /// True where the engine had more.
    pub is_truncated: bool,
    limit: usize,
    room: usize,
    /// The least that the rows so far take in a reply.
    used: usize,
}

impl Rows {
    pub fn new(limit: usize, room: usize) -> Self {
        Self { columns: Vec::new(), cells: Vec::new(), is_truncated: false, limit, room, used: 0 }
    }

    /// How many to ask the engine for: one more tells whether there are more.
    pub fn wanted(&self) -> usize {
        self.limit.min(self.room) + 1
    }

    /// True where the engine was asked for rows that were not taken.
    pub fn is_cut_short(&self) -> bool {
        self.is_truncated && self.cells.len() < self.limit
    }

    /// False once no more are wanted. Each cell is cut before the next is taken.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) -> bool {
        self.is_truncated = self.cells.len() + 1 >= self.wanted() || self.used > self.room;
        if !self.is_truncated {
            let row: Vec<_> = row.into_iter().map(|cell| cell.into_shown(self.room)).collect();
            self.used +=
                row.iter().map(|cell| 1 + cell.as_str().map_or(1, |text| text.len().min(LINE_LIMIT))).sum::<usize>();
            self.cells.push(row);
        }
        !self.is_truncated
    }

    pub(super) fn mask(&mut self, checked: &Checked) {
        let masks = checked.masks(&self.columns);
        let named = |endings: &[&str]| -> Vec<_> {
            let has_ending = |name: &str| endings.iter().any(|ending| name.to_lowercase().ends_with(ending));
            self.columns.iter().enumerate().filter(|(_, name)| has_ending(name)).map(|(at, _)| at).collect()
        };
        let (keys, values) = (named(&["key", "name", "code"]), named(&["value", "val"]));
        for row in &mut self.cells {
            // In a table of settings, one column says what another holds.
            let is_secret_setting =
                keys.iter().any(|at| row[*at].as_str().is_some_and(|key| !key.contains(' ') && is_secret_name(key)));
            for (at, (cell, mask)) in row.iter_mut().zip(&masks).enumerate() {
                let is_secret = *mask == Mask::UnlessNull || is_secret_setting && values.contains(&at);
                if *mask == Mask::Always || is_secret && *cell != Cell::Null {
                    *cell = Cell::redacted();
                }
            }
        }
    }
}
