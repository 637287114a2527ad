//! `get_vue_dependencies`: what a component uses, and what uses it.

use std::fmt::Write;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::text::printable;
use throughline_core::tool::{Call, Format, Record, Tool};
use throughline_core::wording::first_few;
use throughline_program::Resolver;
use throughline_program::vue::{self, Link};
use throughline_syntax::Family;

use crate::project::Project;
use crate::symbols::{self, error_note};

pub struct GetVueDependencies(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A .vue file, or a script beside it, such as src/components/Pagination/index.vue.
    file_path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Dependencies {
    file: String,
    /// The project's files that it renders or imports.
    uses: Vec<Dependency>,
    /// The components whose templates render it, and the scripts that route to, register or import it.
    used_by: Vec<Dependency>,
    /// Components that import it and have no tag for it: they use it in script or through `<component :is>`, or not at all.
    imported_by: Vec<Dependency>,
    /// Tags that lead to no file of the project, such as those of a UI library.
    outside_tags: Vec<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Dependency {
    file: String,
    /// For a tag: local, global or auto_import. Otherwise route, registers, lazy, import, or computed_import, which only may lead here.
    via: &'static str,
    /// In the file that uses the other.
    line: u32,
    /// The tag, the route's own path, or the fixed start of a computed import.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

impl Tool for GetVueDependencies {
    const NAME: &str = "get_vue_dependencies";
    const DESCRIPTION: &str = "What a Vue component uses and what uses it, through imports, local and global registration and lazy \
        routes. Returns the files both ways, each with the line and the tag or route. Call it before changing a component's props or \
        events.";
    const NARROW: &str = "find its tag with search_code and `path`";

    type Args = Args;
    type Output = Dependencies;

    fn run(&self, args: Args, call: &Call) -> Result<Dependencies> {
        let root = self.0.root()?;
        let program = self.0.program(&root, call)?;
        let file = symbols::source_file(&program, &root, &args.file_path, &call.cancel)?;
        let (path, unit) = (&program[file].path, program.unit(file));
        ensure!(
            unit.language.family == Family::Script,
            "`{path}` is {}, and no Vue file or script. Use find_references",
            unit.language.name
        );
        let resolver = Resolver::new(&program, &call.cancel);
        let is_only_imported = |user: &vue::Dependency| {
            unit.template.is_some()
                && program.unit(user.file).template.is_some()
                && !user.link.is_rendered()
                && user.link != Link::Route
        };
        let (imported_by, used_by) = resolver.used_by(file).into_iter().partition(is_only_imported);
        let uses = resolver.uses(file);
        call.cancel.check()?;

        call.notes(error_note(path, unit));
        call.notes(symbols::template_note(&program, |other| other == file || unit.template.is_some()));
        let outside_tags = resolver.outside_tags(file);
        let mut room =
            call.room().saturating_sub(path.len() + outside_tags.iter().map(|tag| tag.len() + 3).sum::<usize>());
        let overhead = if call.format == Format::Json { 60 } else { 30 };
        let mut shown = |title: &str, all: Vec<vue::Dependency>, share: usize| {
            let (total, mut left) = (all.len(), room / share);
            let listed = all.into_iter().map(|it| Dependency {
                file: program[it.file].path.clone(),
                via: it.link.word(),
                line: it.line,
                name: it.name,
            });
            let fitting = listed.take_while(|it| {
                let cost = it.file.len() + it.name.as_ref().map_or(0, String::len) + overhead;
                let fits = cost <= left;
                (left, room) = (left.saturating_sub(cost), room.saturating_sub(cost));
                fits
            });
            let fitting: Vec<_> = fitting.collect();
            if fitting.len() < total {
                call.note(Note::new(
                    "truncated",
                    format!("`{title}` shows {} of {total}; {}", fitting.len(), Self::NARROW),
                ));
            }
            fitting
        };
        let (imported_by, uses) = (shown("imported_by", imported_by, 5), shown("uses", uses, 3));
        Ok(Dependencies { file: path.clone(), used_by: shown("used_by", used_by, 1), uses, imported_by, outside_tags })
    }
}

impl Record for Dependencies {
    fn text(&self) -> String {
        let mut out = format!("{}\n", printable(&self.file));
        let sections = [
            ("Used by", "No file renders, routes to or imports it.", &self.used_by),
            ("Imported, with no tag for it, by", "", &self.imported_by),
            ("Uses", "It uses no file of the project.", &self.uses),
        ];
        for (title, if_none, list) in sections {
            let _ = match list.len() {
                0 if if_none.is_empty() || !self.imported_by.is_empty() => Ok(()),
                0 => writeln!(out, "{if_none}"),
                _ => writeln!(out, "{title}:"),
            };
            for dependency in list {
                let Dependency { file, via, line, .. } = dependency;
                let name = dependency.name.iter().map(|name| format!(" {name}")).collect::<String>();
                let place = if title == "Uses" { format!("{file} (line {line},") } else { format!("{file}:{line} (") };
                let _ = writeln!(
                    out,
                    "  {}",
                    printable(&format!("{place}{}{via}{name})", if title == "Uses" { " " } else { "" }))
                );
            }
        }
        if !self.outside_tags.is_empty() {
            let _ = writeln!(out, "Tags from outside the project: {}", printable(&first_few(&self.outside_tags, 30)));
        }
        out
    }
}
