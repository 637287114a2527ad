//! Each test is a small project in one text. `--- path` starts a file, and a comment marks a line:
//! `DEF` the definition, `USE` a resolved use of it, `MAYBE` an unresolved one. No other line may be reported.

mod constants;
mod go;
mod java;
mod model;
mod python;
mod script;
mod vue;

use std::collections::BTreeSet;
use std::sync::Arc;

use throughline_core::files::Texts;
use throughline_core::{Cancel, Progress};
use throughline_program::{Cache, Program, Resolver, Sym, Usage};

fn texts(project: &str) -> Texts {
    let files = project.split("--- ").skip(1).map(|file| {
        let (path, text) = file.split_once('\n').expect("a path, then the text");
        let indent = text.len() - text.trim_start_matches(' ').len();
        (path.to_owned(), text.lines().map(|line| format!("{}\n", line.get(indent..).unwrap_or_default())).collect())
    });
    Texts(files.collect())
}

fn program(project: &str) -> Arc<Program> {
    Cache::default().program(&texts(project), &Progress::default(), &Cancel::default()).expect("texts can be read")
}

fn marked(project: &str, mark: &str) -> BTreeSet<(String, u32)> {
    let files = texts(project).0.into_iter();
    let lines = files.flat_map(|(path, text)| {
        let numbers = (1..).zip(text.lines()).filter(|(_, line)| line.split_whitespace().any(|word| word == mark));
        numbers.map(|(number, _)| (path.clone(), number)).collect::<Vec<_>>()
    });
    lines.collect()
}

fn definition(program: &Program, project: &str, name: &str) -> Sym {
    let lines = marked(project, "DEF");
    let is_marked = |sym: &Sym| lines.contains(&(program[sym.file].path.clone(), program[*sym].line));
    let symbols = program.defined_as(name.into()).filter(|sym| program.unit(sym.file).is_symbol(sym.def));
    symbols.into_iter().find(is_marked).expect("the marked line defines the name")
}

/// Imports and exports are not marked.
#[track_caller]
fn assert_uses(name: &str, project: &str) {
    let (program, cancel) = (program(project), Cancel::default());
    let references = Resolver::new(&program, &cancel).references(definition(&program, project, name));
    let lines = |is_resolved: bool| -> BTreeSet<_> {
        let uses = references
            .iter()
            .filter(|it| it.is_resolved == is_resolved && !matches!(it.usage, Usage::Import | Usage::Export));
        uses.map(|it| (program[it.site.file].path.clone(), program[it.site].line)).collect()
    };
    assert_eq!(lines(true), marked(project, "USE"), "resolved uses of {name}");
    assert_eq!(lines(false), marked(project, "MAYBE"), "unresolved uses of {name}");
}
