//! `get_file_content`: some lines of one file, now or at a revision.

use std::fmt::Write;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::text::{self, LINE_LIMIT};
use throughline_core::tool::{Call, Format, Record, Tool};
use throughline_core::{Document, Note, wording};

use crate::project::{Project, line_range, locate_file};

pub struct GetFileContent(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The file, such as src/main/java/shop/OrderService.java.
    file_path: String,
    /// The first line to show, such as 40. Default: 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line to show, such as 80. Default: as many as fit.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
    /// A commit, branch or tag, such as HEAD~3. Default: the file as it is on disk.
    revision: Option<String>,
    /// To read on in a line that was cut: the first character to show, such as 401.
    #[schemars(range(min = 1))]
    start_column: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Content {
    /// The file's path, with any link followed.
    file: String,
    /// The lines, each ending in a line feed where the file's does, with no numbers.
    content: String,
    start_line: usize,
    end_line: usize,
    total_lines: usize,
    /// As saved, such as UTF-8, UTF-16LE or GBK; or `binary`, for which there is no content.
    encoding: &'static str,
}

const BINARY: &str = "binary";

impl Tool for GetFileContent {
    const NAME: &str = "get_file_content";
    const DESCRIPTION: &str = "Read a file, or a range of its lines, as it is now or at a git revision. Returns numbered lines, in \
        whatever encoding the file was saved, with secrets shown as [redacted]. Ask for a range when you know where to look; use \
        search_code to find out.";
    const NARROW: &str = "ask for fewer lines";

    type Args = Args;
    type Output = Content;

    fn run(&self, args: Args, call: &Call) -> Result<Content> {
        let (file, bytes, size) = self.read(&args, call)?;
        let Some(document) = Document::decode(&file, &bytes) else {
            call.note(Note::new(
                "binary",
                format!("a binary file of {}, so its content is not shown", wording::size(size)),
            ));
            return Ok(Content {
                file,
                content: String::new(),
                start_line: 1,
                end_line: 0,
                total_lines: 0,
                encoding: BINARY,
            });
        };
        let masked = self.0.masking().of(&file, &document, &call.cancel)?;
        let total_lines = masked.text().split_inclusive('\n').count();
        let wanted = line_range(args.start_line, args.end_line, total_lines)?;
        let skipped_columns = args.start_column.unwrap_or(1) - 1;
        let number_bytes = if call.format == Format::Text { wanted.end.to_string().len() + 1 } else { 0 };
        let (mut room, mut content, mut cut_lines) =
            (call.room().saturating_sub(file.len()), String::new(), Vec::new());
        let mut end_line = wanted.start;
        for line in masked.text().split_inclusive('\n').take(wanted.end).skip(wanted.start) {
            let (body, line_end) = line.split_at(line.trim_end_matches('\n').len());
            let body = body.char_indices().nth(skipped_columns).map_or("", |(start, _)| &body[start..]);
            let shown = text::clip(body, LINE_LIMIT);
            let cost = call.cost(&shown) + call.cost(line_end) + number_bytes;
            if cost > room && end_line > wanted.start {
                break;
            }
            room = room.saturating_sub(cost);
            end_line += 1;
            content.extend([&shown, line_end]);
            cut_lines.extend((shown != body).then(|| end_line.to_string()));
        }
        let read_on = format!(
            "cut at {LINE_LIMIT} characters (start_column={} reads on), lines",
            skipped_columns + LINE_LIMIT + 1
        );
        call.notes(Note::naming("long_lines", &read_on, &cut_lines));
        if end_line < wanted.end {
            call.note(Note::new("truncated", format!("the reply is full; continue with start_line={}", end_line + 1)));
        }
        if content.contains(char::REPLACEMENT_CHARACTER) {
            call.note(Note::new("encoding", format!("� marks bytes that are not valid {}", document.encoding())));
        }
        let encoding = document.encoding();
        Ok(Content { file, content, start_line: wanted.start + 1, end_line, total_lines, encoding })
    }
}

impl GetFileContent {
    /// The file's path, its bytes (of a binary file, perhaps only the first) and its size.
    fn read(&self, args: &Args, call: &Call) -> Result<(String, Vec<u8>, u64)> {
        if let Some(revision) = &args.revision {
            let repo = self.0.repo(&args.file_path, &call.cancel)?;
            let file = repo.file_at(repo.commit_named(revision)?, &args.file_path)?;
            let bytes = repo.content(&file)?;
            let size = bytes.len() as u64;
            return Ok((repo.shown_path(&file.path), bytes, size));
        }
        let root = self.0.root()?;
        let path = locate_file(&root, &args.file_path, &call.cancel)?;
        let (mut file, mut bytes) = (root.open_file(&path)?, Vec::new());
        file.read_unless_binary(&mut bytes).with_context(|| format!("`{path}` cannot be read"))?;
        Ok((path, bytes, file.stamp.size))
    }
}

impl Record for Content {
    fn text(&self) -> String {
        let Self { start_line, end_line, total_lines, encoding, .. } = self;
        let mut out = text::printable(&self.file).into_owned();
        let _ = match (*encoding, total_lines) {
            (BINARY, _) => Ok(()),
            (_, 0) => write!(out, " is empty."),
            ("UTF-8", _) => write!(out, ", lines {start_line}-{end_line} of {total_lines}"),
            _ => write!(out, ", lines {start_line}-{end_line} of {total_lines} ({encoding})"),
        };
        for (number, line) in (*start_line..).zip(self.content.lines()) {
            let _ = write!(out, "\n{number}\t{line}");
        }
        out
    }
}
