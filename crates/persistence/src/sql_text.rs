//! SQL that is put together from pieces, each of which knows its line.

use throughline_sql::usage::{self, HOLE, Named, Usage};

use crate::{Catalog, Place, Splice, Statement, Touch};

#[derive(Clone, Debug, Default)]
pub struct SqlText {
    text: String,
    /// From which byte on the text is at which place. None for text that a library adds.
    places: Vec<(usize, Option<Place>)>,
    splices: Vec<Splice>,
    /// Where a limit left out text that the source does spell.
    cut_at: Option<Place>,
}

impl SqlText {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cut_short(&mut self, place: Place) {
        self.cut_at.get_or_insert(place);
    }

    /// Text that stands on one line of the source, whatever line breaks it holds.
    pub fn push(&mut self, text: &str, place: Place) {
        self.places.push((self.text.len(), Some(place)));
        self.text += text;
    }

    /// Text that starts at `place`, and whose line breaks are the source's.
    pub fn push_lines(&mut self, text: &str, place: Place) {
        for (line, text) in (place.line..).zip(text.split_inclusive('\n')) {
            self.push(text, Place { line, ..place });
        }
    }

    /// Text that is not in the source, such as the `SELECT 1 FROM t WHERE` before a condition.
    pub fn push_implied(&mut self, text: &str) {
        self.places.push((self.text.len(), None));
        self.text += text;
    }

    /// Text that is not known.
    pub fn push_splice(&mut self, splice: Splice) {
        self.push(HOLE.encode_utf8(&mut [0; 4]), splice.place);
        self.splices.push(splice);
    }

    pub fn append(&mut self, other: &Self) {
        self.places.extend(other.places.iter().map(|(at, place)| (self.text.len() + at, *place)));
        self.text += &other.text;
        self.splices.extend(other.splices.iter().cloned());
        self.cut_at = self.cut_at.or(other.cut_at);
    }

    /// A fragment, with the text that makes a statement of it.
    pub fn between(&self, before: &str, after: &str) -> Self {
        let mut whole = Self::default();
        whole.push_implied(before);
        whole.append(self);
        whole.push_implied(after);
        whole
    }

    pub fn place_at(&self, byte: usize) -> Option<Place> {
        self.places[..self.places.partition_point(|(start, _)| *start <= byte)].last()?.1
    }

    pub fn usage(&self, catalog: &Catalog) -> Usage {
        usage::read(&self.text, &|table: &Named| {
            let known = catalog.find(table.schema.as_deref(), &table.name).filter(|it| !it.columns.is_empty())?;
            Some(known.columns.iter().map(|(name, _)| name.as_str()).collect())
        })
    }

    /// Adds all that it touches and splices to `statement`.
    pub fn add_to(&self, statement: &mut Statement, catalog: &Catalog) -> Usage {
        let usage = self.usage(catalog);
        for found in &usage.uses {
            let table = catalog.table(found.table.schema.as_deref(), &found.table.name);
            let column = found.column.as_ref().map(|name| catalog.column(table, name));
            let named_at = found.at.and_then(|at| self.place_at(at));
            statement.add(Touch { table, column, mode: found.mode, named_at, is_sure: found.is_sure });
        }
        statement.unknown.extend(usage.unknown_at.iter().filter_map(|at| self.place_at(*at)));
        self.add_holes_to(statement);
        usage
    }

    /// Its splices, and what a limit left out.
    pub fn add_holes_to(&self, statement: &mut Statement) {
        statement.splices.extend(self.splices.iter().cloned());
        self.cut_at.into_iter().for_each(|place| statement.cut_short(place));
    }
}
