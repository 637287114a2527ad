//! `get_doc`: one Markdown document, or one section of it.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::files::Kind;
use throughline_core::text::printable;
use throughline_core::tool::{Call, Record, Tool};
use throughline_core::wording::{count, did_you_mean, first_few};

use crate::api::Api;
use crate::docs::{Page, is_markdown};

/// In bytes. A paragraph is often one line, so the usual limit for a line would cut prose.
const LONGEST_LINE: usize = 4000;

pub struct GetDoc(pub Arc<Api>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A Markdown file, such as docs/orders.md.
    file_path: String,
    /// The section to read, such as "Refunds", or "Orders > Errors" where titles repeat. Default: the whole document.
    heading: Option<String>,
    /// To read on where a reply was cut: the first line to show, such as 240.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Doc {
    file: String,
    /// The Markdown as written. A section includes its heading and its subsections.
    content: String,
    /// Those of the document or section from `start_line` on, shown or not, each as `heading` takes it.
    headings: Vec<String>,
    start_line: usize,
    end_line: usize,
    total_lines: usize,
    /// How many of `headings` are in `content`.
    #[serde(skip)]
    headings_shown: usize,
}

impl Tool for GetDoc {
    const NAME: &str = "get_doc";
    const DESCRIPTION: &str = "Read a Markdown document, or one section of it with its subsections. Returns the text, with secrets shown \
        as [redacted]; of a long one, its start and the headings that follow. search_docs finds the file and heading. For any other \
        kind of file, use code-server's get_file_content.";
    const NARROW: &str = "ask for one `heading`";

    type Args = Args;
    type Output = Doc;

    fn run(&self, args: Args, call: &Call) -> Result<Doc> {
        let page = self.open(&args, call)?;
        let mut lines = match &args.heading {
            Some(heading) => section_lines(&page, heading, call)?,
            None => 1..page.total_lines() + 1,
        };
        if let Some(start) = args.start_line {
            let part = if args.heading.is_some() { "section" } else { "document" };
            ensure!(
                lines.contains(&start),
                "`start_line` is outside the {part}, which has lines {}-{}",
                lines.start,
                lines.end - 1
            );
            lines.start = start;
        }
        let outline = outline(&page, &lines, call);
        let outline_bytes: usize = outline.iter().map(|(_, heading)| heading_cost(heading, call)).sum();
        let (content, end_line) =
            fitting(&page, &lines, call.room().saturating_sub(outline_bytes + page.path.len()), call);
        if end_line + 1 < lines.end {
            let advice = format!(
                "the reply is full; repeat the call with start_line={}, or ask for one `heading`",
                end_line + 1
            );
            call.note(Note::new("truncated", advice));
        }
        Ok(Doc {
            file: page.path.clone(),
            content,
            headings_shown: outline.partition_point(|(line, _)| *line <= end_line),
            headings: outline.into_iter().map(|(_, heading)| heading.to_owned()).collect(),
            start_line: lines.start,
            end_line,
            total_lines: page.total_lines(),
        })
    }
}

impl GetDoc {
    fn open(&self, args: &Args, call: &Call) -> Result<Arc<Page>> {
        let (root, given) = (self.0.root()?, &args.file_path);
        // A spec that was named at launch may lie outside the root.
        let operation =
            args.heading.as_deref().and_then(|heading| heading.split_once(" /")).filter(|_| !is_markdown(given));
        if let Some((method, route)) = operation {
            bail!(
                "`{given}` is not a Markdown document. For this operation, call describe_endpoint with method={method} route=/{route}"
            );
        }
        let found = root.locate(given, &call.cancel)?;
        ensure!(
            found.kind != Kind::Directory,
            "`{given}` is a folder, and `file_path` takes a file. search_docs searches it as `path`"
        );
        ensure!(
            is_markdown(&found.path),
            "`{}` is not a Markdown document (.md, .markdown, .mdx). code-server's get_file_content reads any file, and \
             describe_endpoint an operation of a spec",
            found.path
        );
        self.0.docs.page(&root, &found.path)
    }
}

fn section_lines(page: &Page, heading: &str, call: &Call) -> Result<Range<usize>> {
    let all: Vec<_> =
        page.sections.iter().map(|section| section.address.as_str()).filter(|name| !name.is_empty()).collect();
    let quoted =
        |names: &[&str], most| first_few(&names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>(), most);
    let found = page.sections_named(heading);
    let Some((first, others)) = found.split_first() else {
        ensure!(!all.is_empty(), "`{}` has no headings. Leave out `heading` to read it", page.path);
        let hint = did_you_mean(heading, all.iter().copied());
        bail!("`{}` has no heading `{heading}`.{hint} It has: {}", page.path, quoted(&all, 20));
    };
    if !others.is_empty() {
        let others: Vec<_> = others.iter().map(|section| section.address.as_str()).collect();
        call.note(Note::new(
            "ambiguous",
            format!("this is `{}`; `heading` also fits {}", first.address, quoted(&others, 8)),
        ));
    }
    Ok(first.lines.clone())
}

fn heading_cost(heading: &str, call: &Call) -> usize {
    call.cost(heading) + " | ".len()
}

/// The headings in `lines`, with their line numbers: the outermost that fit in a quarter of the reply.
fn outline<'p>(page: &'p Page, lines: &Range<usize>, call: &Call) -> Vec<(usize, &'p str)> {
    let mut sections: Vec<_> = page
        .sections
        .iter()
        .filter(|section| lines.contains(&section.lines.start) && !section.address.is_empty())
        .collect();
    let (total, share) = (sections.len(), call.room() / 4);
    sections.sort_by_key(|section| section.level);
    let mut used = 0;
    sections.retain(|section| {
        used += heading_cost(&section.address, call);
        used <= share
    });
    sections.sort_by_key(|section| section.lines.start);
    if sections.len() < total {
        let unlisted = count(total - sections.len(), "deeper or later heading");
        call.note(Note::new("more_headings", format!("{unlisted} not listed; search_docs finds them")));
    }
    sections.into_iter().map(|section| (section.lines.start, section.address.as_str())).collect()
}

/// As many of `lines` as fit in `room`, and at least one, with the number of the last.
fn fitting(page: &Page, lines: &Range<usize>, mut room: usize, call: &Call) -> (String, usize) {
    let (mut content, mut end_line, mut cut_lines) = (String::new(), lines.start - 1, Vec::new());
    let longest = LONGEST_LINE.min(room / 2).max(80);
    for number in lines.clone() {
        let line = page.line(number);
        let shown = if line.len() > longest {
            format!("{}…\n", &line[..line.floor_char_boundary(longest)])
        } else {
            line.to_owned()
        };
        if call.cost(&shown) > room && number > lines.start {
            break;
        }
        room = room.saturating_sub(call.cost(&shown));
        cut_lines.extend((line.len() > longest).then(|| number.to_string()));
        content += &shown;
        end_line = number;
    }
    call.notes(Note::naming(
        "long_lines",
        "cut (code-server's get_file_content reads on with start_column), lines",
        &cut_lines,
    ));
    (content, end_line)
}

impl Record for Doc {
    fn text(&self) -> String {
        let Self { start_line, end_line, total_lines, .. } = self;
        let file = printable(&self.file);
        if *total_lines == 0 {
            return format!("{file} is empty.");
        }
        let mut out = format!("{file}, lines {start_line}-{end_line} of {total_lines}\n{}", self.content.trim_end());
        if self.headings_shown < self.headings.len() {
            let _ = write!(out, "\n\nHeadings further on: {}", self.headings[self.headings_shown..].join(" | "));
        }
        out
    }
}
