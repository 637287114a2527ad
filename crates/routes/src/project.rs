//! What one survey of a project works with, and what it could not cover.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};
use throughline_core::files::{Snapshot, is_test_file};
use throughline_core::{Cancel, Document, Note, wording};
use throughline_openapi::Operation;
use throughline_program::{FileId, Program, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family};

use crate::resources::{LARGEST, Resources};

/// Routes, mounts and middleware, each counted as often as it is reached: a router may be mounted in two others at
/// every level, and lists of paths multiply.
const MOST_REGISTRATIONS: usize = 100_000;
const DEEPEST_MOUNT: usize = 12;
/// Code can make regular expressions in a loop. Past the first of these counts they must be small.
const MOST_REGEXES: [usize; 2] = [128, 2000];

pub struct Project<'p> {
    pub program: &'p Program,
    pub resolver: Resolver<'p>,
    pub cancel: &'p Cancel,
    pub resources: &'p Resources,
    /// The operations of the project's specs, from which code may be generated.
    pub operations: &'p [Operation],
    snapshot: &'p dyn Snapshot,
    gaps: RefCell<BTreeMap<Gap, BTreeSet<String>>>,
    /// For each file that was looked at, the lines that masking changes, as it leaves them.
    masked_lines: RefCell<HashMap<FileId, HashMap<u32, String>>>,
    regexes: RefCell<HashMap<String, Option<Rc<Regex>>>>,
    registrations: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Unfinished,
    TooMany,
    TooDeep,
    TooLarge,
    UnknownMount,
    LibraryRoutes,
    NeverRegistered,
    Sockets,
    PrefixHandlers,
    BadDescriptor,
    SyntaxErrors,
}

impl<'p> Project<'p> {
    pub fn new(
        program: &'p Program,
        snapshot: &'p dyn Snapshot,
        resources: &'p Resources,
        operations: &'p [Operation],
        cancel: &'p Cancel,
    ) -> Self {
        let (gaps, masked_lines, regexes) = Default::default();
        Self {
            program,
            resolver: Resolver::new(program, cancel),
            cancel,
            resources,
            operations,
            snapshot,
            gaps,
            masked_lines,
            regexes,
            registrations: Cell::new(0),
        }
    }

    pub fn is_test(&self, file: FileId) -> bool {
        is_test_file(&self.program[file].path)
    }

    /// The files of one language, less the tests.
    pub fn files(&self, family: Family) -> impl Iterator<Item = FileId> {
        self.program
            .files()
            .map(|(file, _)| file)
            .filter(move |file| self.program.family(*file) == family && !self.is_test(*file))
    }

    /// The mentions of `name` in one language, less those in tests.
    pub fn mentions(&self, family: Family, name: &str) -> impl Iterator<Item = Site> + use<'_, 'p> {
        self.program
            .mentions(name.into())
            .filter(move |site| self.program.family(site.file) == family && !self.is_test(site.file))
    }

    /// Each import of a file, with its path as written.
    pub fn imports(&self, file: FileId) -> impl Iterator<Item = (Site, &'p str)> + use<'p> {
        let unit = self.program.unit(file);
        unit.exprs().filter_map(move |(expr, it)| {
            if let ExprKind::Module(path) = it.kind { Some((file.site(expr), &unit[path])) } else { None }
        })
    }

    pub fn fields_of(&self, class: Sym) -> Vec<Sym> {
        let unit = self.program.unit(class.file);
        let members = unit.members(class.def).into_iter().map(|(_, def)| def);
        members
            .filter(|def| matches!(unit[*def].kind, DefKind::Field | DefKind::EnumMember))
            .map(|def| class.file.sym(def))
            .collect()
    }

    /// An expression at the start of a definition, to stand for it where a place is needed.
    pub fn site_in(&self, sym: Sym) -> Option<Site> {
        let (unit, definition) = (self.program.unit(sym.file), &self.program[sym]);
        let own =
            unit[definition.annotations].first().or(definition.shape().supertypes.first()).copied().or(definition.ty);
        let nearest = || unit.exprs().min_by_key(|(_, it)| it.line.abs_diff(definition.line)).map(|(expr, _)| expr);
        own.or_else(nearest).map(|expr| sym.file.site(expr))
    }

    pub fn regex(&self, pattern: &str) -> Option<Rc<Regex>> {
        let mut regexes = self.regexes.borrow_mut();
        if let Some(known) = regexes.get(pattern) {
            return known.clone();
        }
        let size = [1 << 20, 64 << 10].get(MOST_REGEXES.partition_point(|most| *most <= regexes.len()))?;
        let compiled = RegexBuilder::new(&pattern.replace("\\/", "/")).size_limit(*size).build().ok().map(Rc::new);
        regexes.entry(pattern.into()).or_insert(compiled).clone()
    }

    /// Counts `count` registrations at `site`. False, with a note, once there are too many.
    pub fn has_room(&self, count: usize, site: Site) -> bool {
        let before = self.registrations.replace(self.registrations.get() + count);
        let fits = before + count <= MOST_REGISTRATIONS;
        if !fits && before <= MOST_REGISTRATIONS {
            self.gap_at(Gap::TooMany, site);
        }
        fits && !self.cancel.is_cancelled()
    }

    /// Whether what `site` mounts is followed, inside `depth` other mounts. If not, a note says so.
    pub fn follows_mount(&self, depth: usize, site: Site) -> bool {
        if depth > DEEPEST_MOUNT {
            self.gap_at(Gap::TooDeep, site);
        }
        depth <= DEEPEST_MOUNT && self.has_room(1, site)
    }

    /// The text of a literal, if its file's masking hides it. One that starts as a path does is no secret.
    pub fn secret_at(&self, literal: Site) -> Option<&'p str> {
        let text = self
            .program
            .unit(literal.file)
            .string(literal.expr)
            .filter(|text| !text.is_empty() && !text.starts_with('/'))?;
        let mut files = self.masked_lines.borrow_mut();
        let lines = files.entry(literal.file).or_insert_with(|| {
            let path = &self.program[literal.file].path;
            let bytes = self.snapshot.read(path).unwrap_or_default();
            let Some(document) = Document::decode(path, &bytes) else { return HashMap::default() };
            let lines = (1..).zip(document.raw().lines().zip(document.masked().lines()));
            lines
                .filter(|(_, (raw, masked))| raw != masked)
                .map(|(line, (_, masked))| (line, masked.to_owned()))
                .collect()
        });
        let is_quoted_in =
            |line: &String| ['"', '\'', '`'].iter().any(|quote| line.contains(&format!("{quote}{text}")));
        lines.get(&self.program[literal].line).filter(|line| !is_quoted_in(line)).map(|_| text)
    }

    pub fn gap(&self, gap: Gap, what: impl Into<String>) {
        self.gaps.borrow_mut().entry(gap).or_default().insert(what.into());
    }

    pub fn has_gap(&self, gap: Gap) -> bool {
        self.gaps.borrow().contains_key(&gap)
    }

    pub fn gap_at(&self, gap: Gap, site: Site) {
        self.gap(gap, format!("{}:{}", self.program[site.file].path, self.program[site].line));
    }

    pub fn notes(&self) -> Vec<Note> {
        let note = |(gap, places): (&Gap, &BTreeSet<String>)| {
            let (code, what) = match gap {
                Gap::TooMany => (
                    "setup_unfinished",
                    &*format!(
                        "over {MOST_REGISTRATIONS} routes, mounts and middleware, so the rest are missing, from here on"
                    ),
                ),
                Gap::TooDeep => (
                    "setup_unfinished",
                    &*format!("mounted over {DEEPEST_MOUNT} deep, so the routes there are missing"),
                ),
                Gap::TooLarge => (
                    "too_large",
                    &*format!(
                        "not read, being over {}, so what it maps and guards is not known",
                        wording::size(LARGEST)
                    ),
                ),
                Gap::Unfinished => {
                    ("setup_unfinished", "set-up code that was too long to follow to its end, so routes may be missing")
                }
                Gap::UnknownMount => {
                    ("unknown_mount", "what is mounted here could not be worked out, so routes may be missing")
                }
                Gap::LibraryRoutes => ("library_routes", "routes that a library adds are not listed"),
                Gap::NeverRegistered => ("never_registered", "left out, since no application registers these routes"),
                Gap::BadDescriptor => ("bad_config", "not valid XML, so what it maps and guards is not known"),
                Gap::SyntaxErrors => {
                    ("syntax_error", "could not be parsed in full, so routes or guards may be missing")
                }
                Gap::PrefixHandlers => {
                    ("library_routes", "handlers that answer everything under a path are not listed")
                }
                Gap::Sockets => ("websockets", "WebSocket endpoints are not listed"),
            };
            Note::naming(code, what, &Vec::from_iter(places))
        };
        self.gaps.borrow().iter().filter_map(note).collect()
    }
}
