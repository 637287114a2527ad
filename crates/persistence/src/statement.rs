//! What is sent to the database.

use throughline_program::{Program, Site, Sym};
use throughline_sql::usage::Mode;
use throughline_syntax::Name;

use crate::{Catalog, Distinct, Entity, Table};

/// A line of any file of the project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: Name,
    pub line: u32,
}

/// A statement as it is written, or all that one call of a library sends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    /// Such as `MyBatis`.
    pub library: &'static str,
    /// Such as `OrderMapper.search` or `Order.findMany`. It holds names, and never a literal's value.
    pub name: String,
    pub place: Place,
    pub touches: Distinct<Touch>,
    pub splices: Distinct<Splice>,
    /// Where a table's name is computed, a stored procedure is called, or a limit ended the reading.
    pub unknown: Distinct<Place>,
    /// A limit is among the reasons for `unknown`.
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Touch {
    pub table: Table,
    /// None for the table itself, which is read only where rows are taken from it.
    pub column: Option<Name>,
    pub mode: Mode,
    /// Where the code spells it, or the field that stands for it. None where `*` or a whole entity implies it.
    pub named_at: Option<Place>,
    /// False for a column that may be another table's.
    pub is_sure: bool,
}

/// A value that is written into a statement's text, and not bound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Splice {
    /// Such as `${sort}` or `keyword`. It holds names, and never a literal's value.
    pub name: String,
    pub place: Place,
}

impl Place {
    pub fn new(file: &str, line: usize) -> Self {
        Self { file: file.into(), line: line as u32 }
    }

    pub fn of_site(program: &Program, site: Site) -> Self {
        Self { file: program[site.file].path.as_str().into(), line: program[site].line }
    }

    pub fn of_sym(program: &Program, sym: Sym) -> Self {
        Self { file: program[sym.file].path.as_str().into(), line: program[sym].line }
    }
}

impl Statement {
    pub fn new(library: &'static str, name: impl Into<String>, place: Place) -> Self {
        let (touches, splices, unknown) = Default::default();
        Self { library, name: name.into(), place, touches, splices, unknown, is_cut_short: false }
    }

    pub fn is_empty(&self) -> bool {
        self.touches.is_empty() && self.splices.is_empty() && self.unknown.is_empty()
    }

    pub fn add(&mut self, touch: Touch) {
        self.touches.push(touch);
    }

    /// A limit kept what is written at `place` from being read whole.
    pub fn cut_short(&mut self, place: Place) {
        self.unknown.push(place);
        self.is_cut_short = true;
    }

    /// Takes in a statement that was made of one of its clauses, with the touches for which `is_own` holds.
    pub fn absorb(&mut self, part: Self, is_own: impl Fn(&Touch) -> bool) {
        self.touches.extend(part.touches.into_iter().filter(is_own));
        self.splices.extend(part.splices);
        self.unknown.extend(part.unknown);
        self.is_cut_short |= part.is_cut_short;
    }

    /// The table, through a library that knows its name.
    pub fn touch(&mut self, table: Table, mode: Mode) {
        self.add(Touch { table, column: None, mode, named_at: None, is_sure: true });
    }

    /// A column that the code spells at `place`. Its table needs a touch of its own.
    pub fn name_column(&mut self, table: Table, column: Name, mode: Mode, place: Place) {
        self.add(Touch { table, column: Some(column), mode, named_at: Some(place), is_sure: true });
    }

    pub fn imply_column(&mut self, table: Table, column: Name, mode: Mode) {
        self.add(Touch { table, column: Some(column), mode, named_at: None, is_sure: true });
    }

    /// A whole entity is loaded or saved.
    pub fn touch_entity(&mut self, entity: &Entity, mode: Mode) {
        self.touch(entity.table, mode);
        for field in entity.fields.iter().filter(|it| it.is_loaded || mode == Mode::Write) {
            self.touch(field.table, mode);
            self.imply_column(field.table, field.column, mode);
        }
    }

    /// The secret columns that it loads or saves.
    pub fn secrets(&self, catalog: &Catalog) -> impl Iterator<Item = (Table, Name)> {
        let columns = self.touches.iter().filter_map(|it| Some((it.table, it.column?)));
        columns.filter(|(table, column)| catalog.is_secret(*table, column))
    }

    /// Each table that it touches, with how.
    pub fn tables(&self) -> impl Iterator<Item = (Table, Mode)> {
        self.touches.iter().filter(|it| it.column.is_none()).map(|it| (it.table, it.mode))
    }
}
