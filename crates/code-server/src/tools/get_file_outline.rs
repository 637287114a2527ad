//! `get_file_outline`: what one file defines. It needs no other file.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::{Document, digest, wording};
use throughline_syntax::{DefId, DefKind, Flags, Language, SIZE_LIMIT, Unit, parse};

use crate::project::{Project, locate_file};
use crate::symbols::{error_note, signature, unless_masked};

pub struct GetFileOutline(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The source file, such as src/main/java/shop/OrderService.java.
    file_path: String,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Entry {
    name: String,
    /// Such as class, interface, function, method, constructor, field, constant or type.
    kind: &'static str,
    /// The first line, annotations and decorators included.
    start_line: u32,
    end_line: u32,
    /// The declaration without its body or value.
    signature: String,
    /// 0 at the top of the file, 1 inside such an entry, and so on.
    depth: usize,
}

pub struct Outline {
    heading: String,
    entries: Vec<Entry>,
}

impl Tool for GetFileOutline {
    const NAME: &str = "get_file_outline";
    const DESCRIPTION: &str = "See what a source file defines without reading it: classes, functions and fields, each with its \
        signature and lines. For Java, JavaScript, TypeScript, Vue, Python, Go, Rust, C, C#, PHP, Ruby and Kotlin. Then read one with \
        get_symbol.";
    const NARROW: &str = "look for one name with get_symbol";

    type Args = Args;
    type Output = Outline;

    fn run(&self, args: Args, call: &Call) -> Result<Outline> {
        let root = self.0.root()?;
        let path = locate_file(&root, &args.file_path, &call.cancel)?;
        let language = Language::of(&path).with_context(|| {
            format!(
                "`{path}` is in none of the languages that are parsed: {}. Read it with get_file_content",
                Language::names().join(", ")
            )
        })?;
        let size = root.open_file(&path)?.stamp.size;
        ensure!(
            size <= SIZE_LIMIT,
            "`{path}` is {}, and files over {} are not parsed. Use search_code",
            wording::size(size),
            wording::size(SIZE_LIMIT)
        );
        let bytes = root.read(&path)?;
        let document = Document::decode(&path, &bytes).with_context(|| format!("`{path}` is a binary file"))?;
        let unit = parse(language, document.raw(), &call.cancel)?;
        ensure!(!unit.is_unread, "`{path}` takes too much time or memory to parse. Use search_code");
        call.notes(error_note(&path, &unit));
        let lines = wording::count(document.raw().lines().count(), "line");
        Ok(Outline { heading: format!("{}, {lines}", printable(&path)), entries: entries(&unit, &document) })
    }
}

fn entries(unit: &Unit, document: &Document) -> Vec<Entry> {
    let written = unit
        .definitions()
        .filter(|(def, it)| unit.is_symbol(*def) && !it.is(Flags::IMPLIED) && it.kind != DefKind::Property);
    // An object's key is worth a line where it holds functions, as `methods` does.
    let is_shown = |def: &DefId| unit.is_symbol(*def) || unit[*def].kind == DefKind::Property;
    let shown: HashSet<_> = written.flat_map(|(def, _)| unit.ancestors(def).filter(is_shown)).collect();
    let lines: Vec<_> = document.masked().lines().collect();
    let entries = unit.definitions().filter(|(def, _)| shown.contains(def)).map(|(def, definition)| {
        let line = lines.get(definition.line as usize - 1).unwrap_or(&"");
        let is_around = |outer: &DefId| {
            shown.contains(outer) && (unit[*outer].start_line..=unit[*outer].end_line).contains(&definition.line)
        };
        let name = unless_masked(&definition.name, line);
        Entry {
            name: name.into(),
            kind: definition.kind.word(),
            start_line: definition.start_line,
            end_line: definition.end_line,
            signature: Some(signature(document, definition)).filter(|it| !it.is_empty()).unwrap_or(name.into()),
            depth: unit.ancestors(def).skip(1).filter(is_around).count(),
        }
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|entry| (entry.start_line, entry.depth));
    entries
}

impl Listing for Outline {
    type Item = Entry;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.entries.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Entry>> {
        Ok(self.entries[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.entries)
    }

    fn text(&self, page: &Page<Entry>) -> String {
        let mut out = format!("{}{}\n", self.heading, if self.entries.is_empty() { ", defines nothing." } else { "" });
        for entry in page.items {
            let end = if entry.end_line > entry.start_line { format!("-{}", entry.end_line) } else { String::new() };
            let _ = writeln!(
                out,
                "{}{}{end} {}",
                "  ".repeat(entry.depth.min(8)),
                entry.start_line,
                printable(&entry.signature)
            );
        }
        out
    }
}
