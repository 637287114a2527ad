//! Making edits to the text of files as replies show it: decoded, with `\n` line ends and masked secrets.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::{LINE_LIMIT, clip};
use throughline_core::tool::Call;
use throughline_core::wording::{first_few, size};
use throughline_core::{Document, Note, Root};
use throughline_syntax::SIZE_LIMIT;

use crate::masking::Masking;
use crate::project::locate_file;

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    /// Such as src/order/OrderService.java.
    file_path: String,
    /// Text that the file has exactly once, without line numbers. Empty to create the file.
    old: String,
    /// What takes its place.
    new: String,
}

pub struct Edited {
    /// None for a new file.
    pub before: Option<String>,
    pub after: String,
}

/// By path. Each edit sees what the earlier ones left.
pub fn apply(edits: &[Edit], root: &Root, masking: &Masking, call: &Call) -> Result<BTreeMap<String, Edited>> {
    ensure!(!edits.is_empty(), "`edits` is empty. Give at least one {{file_path, old, new}}");
    let mut files = BTreeMap::new();
    for (index, edit) in edits.iter().enumerate() {
        call.cancel.check()?;
        apply_one(edit, &mut files, root, masking, call).with_context(|| format!("edits[{index}]"))?;
    }
    let masked = edits.iter().filter(|edit| edit.old.contains(PLACEHOLDER) || edit.new.contains(PLACEHOLDER));
    let masked: Vec<_> = masked.map(|edit| &edit.file_path).collect();
    let warning = format!("an edit holds {PLACEHOLDER}, where the file has a real value; do not write it as it is to");
    call.notes(Note::naming("masked", &warning, &masked));
    Ok(files)
}

fn apply_one(
    edit: &Edit,
    files: &mut BTreeMap<String, Edited>,
    root: &Root,
    masking: &Masking,
    call: &Call,
) -> Result<()> {
    let [old, new] = [&edit.old, &edit.new].map(|text| text.replace("\r\n", "\n"));
    let mut path = root.relative(&edit.file_path)?;
    if !files.contains_key(&path) && (!old.is_empty() || root.resolve(&path)?.is_some()) {
        path = locate_file(root, &edit.file_path, &call.cancel)?;
    }
    if !files.contains_key(&path) {
        let before = root.status(&path).map(|_| shown_text(root, &path, masking, call)).transpose()?;
        files.insert(path.clone(), Edited { after: before.clone().unwrap_or_default(), before });
    }
    let text = &mut files.get_mut(&path).context("it was just added")?.after;
    ensure!(
        !old.is_empty() || text.is_empty(),
        "an empty `old` creates a file, and `{path}` exists. To add to it, give a line of it as `old`, and that line with the \
         addition as `new`"
    );
    let starts = starts_of(&old, text);
    match starts[..] {
        [start] => text.replace_range(start..start + old.len(), &new),
        [] => bail!("`old` is not in `{path}`. {}", why_absent(&old, text)),
        _ => {
            let lines: Vec<_> =
                starts.iter().map(|start| (text[..*start].matches('\n').count() + 1).to_string()).collect();
            bail!(
                "`old` is in `{path}` more than once, at lines {}. Add the lines around the one you mean",
                lines.join(", ")
            )
        }
    }
    ensure!(text.len() as u64 <= SIZE_LIMIT, "`{path}` would be over {}, and could not be checked", size(SIZE_LIMIT));
    Ok(())
}

fn shown_text(root: &Root, path: &str, masking: &Masking, call: &Call) -> Result<String> {
    ensure!(
        root.open_file(path)?.stamp.size <= SIZE_LIMIT,
        "`{path}` is over {}, and cannot be checked",
        size(SIZE_LIMIT)
    );
    let bytes = root.read(path)?;
    let document = Document::decode(path, &bytes).with_context(|| format!("`{path}` is a binary file"))?;
    Ok(masking.of(path, &document, &call.cancel)?.text().to_owned())
}

/// The first few places, those that overlap included.
fn starts_of(part: &str, text: &str) -> Vec<usize> {
    let after = |start: &usize| {
        let from = start + text[*start..].chars().next()?.len_utf8();
        Some(from + text[from..].find(part)?)
    };
    std::iter::successors(text.find(part), after).take(5).collect()
}

/// Finds the place where most lines of `old` fit, and tells of the first that does not.
fn why_absent(old: &str, text: &str) -> String {
    let (wanted, lines): (Vec<_>, Vec<_>) = (old.trim_matches('\n').lines().collect(), text.lines().collect());
    let is_numbered =
        |line: &&str| line.split_once('\t').is_some_and(|(number, _)| number.trim().parse::<u32>().is_ok());
    if !wanted.is_empty() && wanted.iter().all(is_numbered) {
        return "Leave out the line numbers that get_file_content puts in front".into();
    }
    let squeezed = |lines: &[&str]| Vec::from_iter(lines.iter().map(|line| String::from_iter(line.split_whitespace())));
    let (loose_wanted, loose_lines) = (squeezed(&wanted[..wanted.len().min(40)]), squeezed(&lines));
    let fit = |start: &usize| {
        let pairs = loose_wanted.iter().zip(&loose_lines[*start..]);
        pairs.filter(|(part, line)| line.contains(*part)).map(|(part, _)| part.len()).sum::<usize>()
    };
    let best = (0..lines.len()).rev().max_by_key(fit).filter(|start| fit(start) > 3);
    let differs = |start: usize| {
        let is_there = |at: usize, line: &str| match (at == 0, at + 1 == wanted.len()) {
            (true, true) => line.contains(wanted[at]),
            (true, false) => line.ends_with(wanted[at]),
            (false, true) => line.starts_with(wanted[at]),
            (false, false) => line == wanted[at],
        };
        lines.iter().enumerate().skip(start).take(wanted.len()).find(|(at, line)| !is_there(at - start, line))
    };
    let masked = lines.iter().zip(1..).filter(|(line, _)| line.contains(PLACEHOLDER));
    let masked: Vec<_> = masked.map(|(_, number)| format!("line {number}")).collect();
    match best.and_then(differs) {
        Some((at, line)) => format!("It comes closest at line {}, which is: {:?}", at + 1, clip(line, LINE_LIMIT)),
        None if masked.is_empty() => "Copy it from get_file_content, and mind what earlier edits changed".into(),
        None => {
            format!("Copy it from get_file_content, with {PLACEHOLDER} as that shows it ({})", first_few(&masked, 3))
        }
    }
}
