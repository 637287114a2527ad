//! What the libraries read.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use foldhash::HashMap;
use throughline_core::files::{Listed, Snapshot, holds_no_own_resources, is_test_file, is_vendored};
use throughline_core::text::{among, decode};
use throughline_core::{Cancel, Note, wording};
use throughline_program::{FileId, Program, Resolver, Site, Sym};
use throughline_syntax::{DefId, Definition, ExprId, ExprKind, Family, Language, SIZE_LIMIT};

use crate::Place;

pub struct Project<'p> {
    pub program: &'p Program,
    pub resolver: &'p Resolver<'p>,
    pub snapshot: &'p dyn Snapshot,
    pub cancel: &'p Cancel,
    /// The project's own files that are no source code, in the order of their paths.
    pub resources: Vec<Listed>,
    notes: RefCell<Vec<Note>>,
    cut_short: RefCell<BTreeSet<Place>>,
    /// For each file that was asked about, the names that mean each of its variables.
    uses: RefCell<HashMap<FileId, Uses>>,
}

type Uses = HashMap<DefId, Rc<[ExprId]>>;

impl<'p> Project<'p> {
    pub fn new(resolver: &'p Resolver<'p>, snapshot: &'p dyn Snapshot, cancel: &'p Cancel) -> Result<Self> {
        let is_wanted = |path: &str| Language::of(path).is_none() && !is_vendored(path);
        let mut resources = snapshot.list(&is_wanted, &holds_no_own_resources, cancel)?.items;
        resources.retain(|file| !file.is_folder);
        resources.sort_by(|a, b| a.path.cmp(&b.path));
        let (notes, cut_short, uses) = Default::default();
        Ok(Self { program: resolver.program, resolver, snapshot, cancel, resources, notes, cut_short, uses })
    }

    /// The path and the text of each resource, tests aside, that has one of `extensions`.
    pub fn texts(&self, extensions: &str) -> Vec<(&str, String)> {
        let is_wanted = |it: &&Listed| {
            it.path.rsplit_once('.').is_some_and(|(_, end)| among(end, extensions)) && !is_test_file(&it.path)
        };
        let (fitting, large): (Vec<_>, Vec<_>) =
            self.resources.iter().filter(is_wanted).partition(|file| file.size <= SIZE_LIMIT);
        let large = Vec::from_iter(large.iter().map(|file| &file.path));
        self.note(Note::naming("too_large", &format!("not read, being over {}", wording::size(SIZE_LIMIT)), &large));
        let read = |file: &'_ Listed| Some(decode(&self.snapshot.read(&file.path).ok()?).0.into_owned());
        fitting
            .into_iter()
            .take_while(|_| !self.cancel.is_cancelled())
            .filter_map(|file| Some((file.path.as_str(), read(file)?)))
            .collect()
    }

    /// The source files of one family, tests aside. They end early if the call is cancelled.
    pub fn files(&self, family: Family) -> impl Iterator<Item = FileId> {
        let own =
            self.program.files().filter(move |(_, it)| it.unit.language.family == family && !is_test_file(&it.path));
        own.map(|(file, _)| file).take_while(|_| !self.cancel.is_cancelled())
    }

    /// All that [`Self::files`] declare.
    pub(crate) fn definitions(&self, family: Family) -> impl Iterator<Item = (Sym, &Definition)> {
        self.files(family)
            .flat_map(|file| self.program.unit(file).definitions().map(move |(def, it)| (file.sym(def), it)))
    }

    /// Whether a file of `family` imports `package`, or something inside it.
    pub fn imports(&self, family: Family, package: &str) -> bool {
        self.files(family).any(|file| self.program.unit(file).imports(package))
    }

    /// The names in its own file that mean `variable`, in the order of evaluation.
    pub(crate) fn uses_of(&self, variable: Sym) -> Rc<[ExprId]> {
        let index = || {
            let mut uses = HashMap::<DefId, Vec<ExprId>>::default();
            for (id, expr) in self.program.unit(variable.file).exprs() {
                if let ExprKind::Name { binding: Some(def), .. } = expr.kind {
                    uses.entry(def).or_default().push(id);
                }
            }
            uses.into_iter().map(|(def, uses)| (def, uses.into())).collect()
        };
        self.uses
            .borrow_mut()
            .entry(variable.file)
            .or_insert_with(index)
            .get(&variable.def)
            .cloned()
            .unwrap_or_default()
    }

    /// The uses of a definition that are sure, tests aside, in the order of the files and their lines.
    pub(crate) fn references(&self, sym: Sym) -> Vec<Site> {
        let sure = self.resolver.references_in_code(sym).into_iter().filter(|it| it.is_resolved).map(|it| it.site);
        let mut sites = Vec::from_iter(sure.filter(|it| !is_test_file(&self.program[it.file].path)));
        sites.sort_by_key(|it| (it.file, self.program[*it].line, it.expr));
        sites
    }

    /// A limit kept the statement or the entity at `place` from being read whole.
    pub fn note_cut_short(&self, place: Place) {
        self.cut_short.borrow_mut().insert(place);
    }

    /// Adds to what replies say that they did not cover.
    pub fn note(&self, notes: impl IntoIterator<Item = Note>) {
        let mut known = self.notes.borrow_mut();
        for note in notes {
            if !known.contains(&note) {
                known.push(note);
            }
        }
    }

    pub fn notes(&self) -> Vec<Note> {
        let places = Vec::from_iter(self.cut_short.borrow().iter().map(|it| format!("{}:{}", it.file, it.line)));
        let cut_short =
            Note::naming("partly_read", "too large or too deep to read whole, so tables may be missed", &places);
        self.notes.borrow().iter().cloned().chain(cut_short).collect()
    }
}
