//! The text form of a table's uses: by layer, and a row for each file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use throughline_core::text::{one_line, printable};
use throughline_core::tool::Page;
use throughline_core::wording::{count, first_few};
use throughline_rules::Reach;

use super::{Summary, Use};
use crate::findings::Places;
use crate::symbols::short_name;

const NAMED_ENDPOINTS: usize = 25;
const NAMED_PAGES: usize = 12;

/// `pages` are all the components that call its endpoints.
pub fn usage_text(page: &Page<Use>, summary: &Summary, pages: &BTreeSet<String>) -> String {
    let shown_pages = if page.is_first { &summary.pages[..summary.pages.len().min(NAMED_PAGES)] } else { &[] };
    let mut places = Places::new(page.items.iter().map(|it| &*it.file).chain(shown_pages.iter().map(String::as_str)));
    let mut out = if page.is_first { heading(summary) } else { String::new() } + &places.legend();
    let (resolved, by_name) = page.items.split_at(page.items.partition_point(|it| it.resolved));
    for layer in resolved.chunk_by(|a, b| a.kind == b.kind) {
        for access in [None, Some("write"), Some("read")] {
            let uses = Vec::from_iter(layer.iter().filter(|it| it.access == access));
            write_group(title(layer[0].kind, access), &uses, &mut places, &mut out);
        }
    }
    if page.is_first {
        out.push('\n');
        write_endpoints("Endpoints that write it", &summary.written_by, summary.total_written_by, &mut out);
        write_endpoints("Endpoints that read it", &summary.read_by, summary.total_read_by, &mut out);
        if summary.total_written_by + summary.total_read_by == 0 {
            out += "No endpoint was found to reach it.\n";
        }
        let named = Vec::from_iter(shown_pages.iter().map(|it| places.name(it)));
        if !named.is_empty() {
            let _ = writeln!(
                out,
                "Pages that call them: {}{}",
                named.join(", "),
                and_more(summary.total_pages - named.len())
            );
        }
    }
    let (on_pages, elsewhere): (Vec<_>, Vec<_>) = by_name.iter().partition(|it| pages.contains(&it.file));
    write_group("By name only, on pages that call those endpoints", &on_pages, &mut places, &mut out);
    write_group("By name only; these may be about something else", &elsewhere, &mut places, &mut out);
    out
}

fn heading(summary: &Summary) -> String {
    let column = summary.column.as_ref().map(|it| format!(".{it}")).unwrap_or_default();
    let name =
        printable(&format!("{}{column}", summary.table)).into_owned() + if summary.secret { " (secret)" } else { "" };
    let mut parts = vec![format!("{name} is used in {}", count(summary.total_files, "file"))];
    parts.extend(
        (summary.total_unresolved > 0)
            .then(|| format!("{} by name only", count(summary.total_unresolved, "more line"))),
    );
    parts.extend(
        (summary.total_implied > 0).then(|| {
            format!("{} through `*` or a whole entity, not listed", count(summary.total_implied, "statement"))
        }),
    );
    parts.join("; ") + ".\n"
}

fn title(kind: &str, access: Option<&str>) -> &'static str {
    match (kind, access) {
        ("ddl", _) => "DDL",
        ("migration", _) => "Migrations",
        ("statement", Some("write")) => "Statements that write it",
        ("statement", _) => "Statements that read it",
        ("result_map", _) => "Result maps",
        ("entity", _) => "Entities",
        ("field", _) => "Fields",
        ("accessor", _) => "Accessors",
        ("setting", _) => "Lists of fields",
        (_, Some("write")) => "Code that sets the field",
        _ => "Code that reads the field",
    }
}

/// A file's lines are given with their symbols, and a line that several share is given once.
fn write_group<'u>(title: &str, uses: &[&'u Use], places: &mut Places<'u>, out: &mut String) {
    if !uses.is_empty() {
        let _ = writeln!(out, "\n{title}:");
    }
    for in_file in uses.chunk_by(|a, b| a.file == b.file) {
        let (first, file) = (in_file[0], places.name(&in_file[0].file));
        if first.kind == "ddl" {
            let rest = Vec::from_iter(in_file[1..].iter().map(|it| format!(":{}", it.line)));
            let rest = if rest.is_empty() { String::new() } else { format!(" (also {})", first_few(&rest, 12)) };
            let _ = writeln!(out, "{file}:{} {}{rest}", first.line, one_line(&first.text));
            continue;
        }
        let mut symbols = BTreeMap::<u32, Vec<_>>::new();
        for it in in_file {
            symbols.entry(it.line).or_default().extend(it.symbol.iter().map(|symbol| short_name(&it.file, symbol)));
        }
        let lines = Vec::from_iter(symbols);
        let runs = lines.chunk_by(|a, b| a.1 == b.1).map(|run| {
            let numbers = Vec::from_iter(run.iter().map(|(line, _)| line.to_string())).join(", ");
            format!("{numbers} {}", first_few(&run[0].1, 3)).trim_end().to_owned()
        });
        let _ = writeln!(out, "{file}:{}", Vec::from_iter(runs).join("; "));
    }
}

fn write_endpoints(title: &str, endpoints: &[Reach], total: usize, out: &mut String) {
    let named = endpoints.iter().take(NAMED_ENDPOINTS).map(|it| {
        let login = super::login_warning(it.auth);
        let app = it.app.as_ref().map(|app| format!(" in {}", printable(app))).unwrap_or_default();
        format!("{} {}{app}{login}", it.method, printable(&it.path))
    });
    let named = Vec::from_iter(named);
    if total > 0 {
        let _ = writeln!(out, "{title}: {}{}", named.join(", "), and_more(total - named.len()));
    }
}

fn and_more(rest: usize) -> String {
    if rest == 0 { String::new() } else { format!(" and {rest} more") }
}
