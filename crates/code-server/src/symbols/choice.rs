//! From a tool's arguments to a file and to definitions, or to an error that says what to pass.

use anyhow::{Result, bail, ensure};
use throughline_core::files::file_name;
use throughline_core::text::printable;
use throughline_core::wording::{did_you_mean, first_few};
use throughline_core::{Cancel, Note, Root};
use throughline_program::{FileId, Program, Query, Resolver, Sym};
use throughline_syntax::{Family, Language, Unit};

use crate::project::locate_file;

const LISTED_CANDIDATES: usize = 25;

/// The file of the model that a `file_path` argument leads to.
pub fn source_file(program: &Program, root: &Root, file_path: &str, cancel: &Cancel) -> Result<FileId> {
    let path = locate_file(root, file_path, cancel)?;
    match (program.file_at(&path), Language::of(&path)) {
        (Some(file), _) => Ok(file),
        (None, None) => bail!(
            "`{path}` is in none of the languages that are parsed: {}. Use search_code",
            Language::names().join(", ")
        ),
        (None, Some(_)) => bail!(
            "`{path}` is left out of the model: it is ignored by git, vendored, build output, binary or too large. \
             get_file_content and search_code still read it"
        ),
    }
}

pub fn error_note(path: &str, unit: &Unit) -> Option<Note> {
    let lines: Vec<_> = unit.error_lines.iter().map(u32::to_string).collect();
    let message =
        || format!("syntax that could not be read, at line {}; code there may be missed", first_few(&lines, 3));
    (!lines.is_empty()).then(|| Note::about(path, "syntax_error", message()))
}

/// Names the Vue files that `matter`, of those whose templates could not be read.
pub fn template_note(program: &Program, matters: impl Fn(FileId) -> bool) -> Option<Note> {
    let is_unread = |unit: &Unit| unit.template.as_ref().is_some_and(|template| template.unread_language.is_some());
    let unread = program.files().filter(|(id, file)| is_unread(&file.unit) && matters(*id));
    let paths: Vec<_> = unread.map(|(_, file)| &file.path).collect();
    Note::naming("template_language", "their templates are not HTML, so what those use is not seen", &paths)
}

/// Such as `method OrderService.cancel at src/OrderService.java:40`.
pub fn describe(program: &Program, sym: Sym) -> String {
    let (unit, definition) = (program.unit(sym.file), &program[sym]);
    let parameters =
        definition.shape().parameters.iter().map(|def| unit[*def].ty.and_then(|ty| unit[unit.head(ty)].name()));
    let has_overloads = unit.language.family == Family::Java
        && definition.kind.is_callable()
        && unit.members_named(definition.parent, definition.name).nth(1).is_some();
    let types = has_overloads.then(|| {
        format!("({})", parameters.map(|ty| ty.map_or("…", |name| name.as_str())).collect::<Vec<_>>().join(", "))
    });
    let name = unit.qualified_name(sym.def) + &types.unwrap_or_default();
    format!(
        "{} {} at {}:{}",
        definition.kind.word(),
        printable(&name),
        printable(&program[sym.file].path),
        definition.line
    )
}

/// The definitions that `name` stands for; with a `file`, those that it declares or else uses. Never empty.
pub fn definitions(resolver: &Resolver, name: &str, file: Option<FileId>) -> Result<Vec<Sym>> {
    let (program, query) = (resolver.program, Query::new(name));
    ensure!(!query.name.is_empty(), "`name` is empty. Pass a name such as cancelOrder or OrderService.cancelOrder");
    let mut found = resolver.symbols(&query, file);
    if let Some(file) = file.filter(|_| found.is_empty()) {
        found = resolver.used_as(query.name, file, None);
    }
    if !found.is_empty() {
        return Ok(found);
    }
    let place = file.map_or("the project's source files".into(), |file| format!("`{}`", program[file].path));
    match resolver.symbols(&Query::new(&query.name), None).as_slice() {
        [] if let Some((_, component)) = program.files().find(|(_, file)| is_component_file(&file.path, name)) => {
            bail!("`{name}` is the Vue component `{}`. Use get_vue_component or get_vue_dependencies", component.path)
        }
        [] => bail!(
            "no definition of `{name}` in {place}.{} For a name from a library, a string or XML, use search_code{}",
            did_you_mean(&query.name, program.symbol_names(file)),
            program.notes().iter().map(|note| format!("\nNote: {}", note.message)).collect::<String>()
        ),
        others => bail!("no definition of `{name}` in {place}. Of that name there are:{}", candidates(program, others)),
    }
}

fn is_component_file(path: &str, name: &str) -> bool {
    path.strip_suffix(".vue").is_some_and(|rest| file_name(rest.trim_end_matches("/index")) == name)
}

/// The one definition that the arguments pick. `line` may be in the definition, or on a use of it.
pub fn choose(resolver: &Resolver, name: &str, file: Option<FileId>, line: Option<u32>) -> Result<Sym> {
    let program = resolver.program;
    let mut found = definitions(resolver, name, file)?;
    match (file, line) {
        (None, Some(_)) => bail!("`line` needs `file_path`"),
        (Some(file), Some(line)) => found = at_line(resolver, &found, file, line)?,
        _ => {}
    }
    let found = resolver.distinct(&found);
    // Where references are by name alone, they are the same for every definition of that name.
    let language = |sym: &Sym| program.unit(sym.file).language;
    let is_by_name = found
        .iter()
        .all(|sym| language(sym).family == Family::Outline && language(sym).name == language(&found[0]).name);
    match found[..] {
        [only, ..] if found.len() == 1 || is_by_name => Ok(only),
        _ => bail!(
            "`{name}` names {} definitions. Pick one with `file_path` and `line`:{}",
            found.len(),
            candidates(program, &found)
        ),
    }
}

fn at_line(resolver: &Resolver, found: &[Sym], file: FileId, line: u32) -> Result<Vec<Sym>> {
    let program = resolver.program;
    let here = || found.iter().copied().filter(|sym| sym.file == file);
    let around = here().filter(|sym| (program[*sym].start_line..=program[*sym].end_line).contains(&line));
    let innermost = around.min_by_key(|sym| program[*sym].end_line - program[*sym].start_line);
    let name = program[found[0]].name;
    let named_there = program
        .defined_as(name)
        .filter(|sym| sym.file == file && program[*sym].line == line && program[*sym].kind.is_variable());
    let choices = [
        here().filter(|sym| program[*sym].line == line).collect(),
        resolver.used_as(name, file, Some(line)),
        named_there.collect(),
        Vec::from_iter(innermost),
        if found.len() == 1 { found.to_vec() } else { Vec::new() },
    ];
    match choices.into_iter().find(|choice| !choice.is_empty()) {
        Some(choice) => Ok(choice),
        None => bail!(
            "line {line} neither defines nor uses `{name}`. Pass the line of one of these:{}",
            candidates(program, found)
        ),
    }
}

fn candidates(program: &Program, found: &[Sym]) -> String {
    let mut list: String =
        found.iter().take(LISTED_CANDIDATES).map(|sym| format!("\n  {}", describe(program, *sym))).collect();
    if found.len() > LISTED_CANDIDATES {
        list +=
            &format!("\n  and {} more; write the name as Type.member to narrow them", found.len() - LISTED_CANDIDATES);
    }
    list
}
