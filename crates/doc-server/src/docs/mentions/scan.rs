//! One pass over a document: what each heading, line of prose, table and code block holds.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::listed;
use throughline_openapi::Auth;

use super::context::{Context, trimmed};
use super::labels::{self, Label};
use super::tables::Columns;
use super::{Mention, Standing, logins, requests, target};
use crate::docs::markup::{plain, unbulleted, undecorated};
use crate::docs::outline::{Block, BlockKind};
use crate::docs::{Page, pattern};

/// Code blocks that hold requests or output. In a program, a request counts only at the start of a line.
const OUTPUT_LANGUAGES: &str =
    "text txt plain plaintext http https rest bash sh shell zsh console curl log powershell cmd";
/// A line of prose this long was most likely wrapped, so the next one starts nothing.
const WRAPPED_LINE: usize = 60;

/// How many bytes after a request's line may hold its `Host`.
const HEADERS_REACH: usize = 4000;

/// How many bytes after a request in a code block may describe it.
const DESCRIPTION_REACH: usize = 600;

struct Scan<'a> {
    page: &'a Page,
    context: Context<'a>,
}

pub(super) fn page(page: &Page) -> Vec<(Mention, Standing)> {
    let mut scan = Scan { page, context: Context::new(page) };
    let mut done = 0;
    for Block { span, kind } in &page.blocks {
        scan.prose(done..span.start.max(done));
        done = span.end;
        match kind {
            BlockKind::Heading { level, title } => scan.heading(*level, title, page.line_at(span.start)),
            BlockKind::Table(rows) => scan.table(rows),
            BlockKind::Code { language } => scan.code(span.clone(), language),
            BlockKind::FrontMatter { .. } | BlockKind::Comment => {}
        }
    }
    scan.prose(done..page.text.len());
    scan.context.found
}

impl Scan<'_> {
    fn heading(&mut self, level: usize, title: &str, line: usize) {
        let title = unbulleted(title);
        if self.context.open_section(level, title, line) {
            return;
        }
        let requests = requests::find_in_title(title);
        let Some(first) = requests.first() else { return };
        let around = [title.get(..first.span.start), title.get(first.span.end..)]
            .map(|words| trimmed(words.unwrap_or_default()));
        let is_sentence =
            requests.len() > 1 || around.iter().all(|words| words.contains(' ')) || title.ends_with(['?', '？']);
        if is_sentence {
            self.context.add(requests, line, Standing::InPassing);
        } else {
            self.context.declare(requests, line, logins::statement(title), around.join(" ").trim());
            self.context.awaited = Some(Label::Summary);
        }
    }

    fn prose(&mut self, span: Range<usize>) {
        static STRUCK: LazyLock<Regex> = LazyLock::new(|| pattern("~~.*?~~"));
        static CONTENTS_ENTRY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[.*\]\(#[^()]*\)\s*$"));
        let (page, mut is_mid_sentence) = (self.page, false);
        for (number, raw) in (page.line_at(span.start)..).zip(page.text[span].split('\n')) {
            let line = undecorated(&STRUCK.replace_all(raw, ""));
            let (text, is_item) = (unbulleted(&line), unbulleted(&line).len() < line.len());
            let goes_on = std::mem::take(&mut is_mid_sentence) && !is_item;
            if text.is_empty() || CONTENTS_ENTRY.is_match(unbulleted(raw)) || self.context.fills_form(text, number) {
                continue;
            }
            if let Some(start) = requests::curl_start(text) {
                self.context.add(requests::curl(&text[start..]), number, Standing::Example);
                continue;
            }
            let requests = requests::find(text);
            let description = match requests.as_slice() {
                [only] if !goes_on => description(text, &only.span),
                _ => None,
            };
            match description {
                Some(words) => {
                    self.context.declare(requests, number, logins::statement(text), words);
                    self.context.awaited = (!is_item && words.is_empty()).then_some(Label::Summary);
                    continue;
                }
                None if requests.is_empty() => self.context.remark(text, raw.trim()),
                None => self.context.add(requests, number, Standing::InPassing),
            }
            is_mid_sentence = raw.len() > WRAPPED_LINE && raw.ends_with(|c: char| c.is_ascii_lowercase() || c == ',');
        }
    }

    fn table(&mut self, rows: &[Vec<Range<usize>>]) {
        let page = self.page;
        let cells = |row: &[Range<usize>]| -> Vec<_> {
            let unless_struck = |text: String| if text.starts_with("~~") { "-".into() } else { text };
            row.iter().map(|cell| unless_struck(plain(&page.text[cell.clone()]))).collect()
        };
        let mut columns = Columns::of(&rows.first().map(|header| cells(header)).unwrap_or_default());
        self.context.awaited = None;
        for row in rows.iter().filter(|row| !row.is_empty()) {
            let (cells, line) = (cells(row), page.line_at(row[0].start));
            // In a table of parameters, a row named `token` or `description` says nothing of the endpoint.
            let is_in_form = |label: &Label| {
                matches!(label, Label::Path | Label::Method) || cells[0].chars().any(|c| !c.is_ascii_lowercase())
            };
            if let [name, value] = cells.as_slice()
                && let Some(label) = labels::named(name).filter(is_in_form)
                && labels::named(value).is_none()
                && self.context.labelled(label, value, line)
            {
                continue;
            }
            match columns.read(&cells) {
                Some(row) => {
                    self.context.declare(row.requests, line, row.auth, &row.summary);
                    self.context.drop_subject();
                }
                None => self.context.add(cells.iter().flat_map(|cell| requests::find(cell)), line, Standing::InPassing),
            }
        }
    }

    fn code(&mut self, span: Range<usize>, language: &str) {
        static SAMPLE_TAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^"?\s+(?:HTTP/|[1-5][0-9][0-9]\b)"#));
        static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\A.*\n(?:.*:.*\n){0,20}?[\s>]*host: *(\S+)"));
        let (block, is_output) =
            (&self.page.text[span.clone()], language.is_empty() || listed(language, OUTPUT_LANGUAGES));
        let mut offset = 0;
        self.context.awaited = self.context.awaited.filter(|label| *label != Label::Summary);
        for (number, raw) in (self.page.line_at(span.start)..).zip(block.split_inclusive('\n')) {
            let (from_here, text) = (&block[offset..], raw.trim());
            offset += raw.len();
            let is_counterexample = text.contains('❌');
            if text.is_empty() || text.starts_with("```") || text.starts_with("~~~") || is_counterexample {
                continue;
            }
            if let Some(start) = requests::curl_start(raw) {
                self.context.add(requests::curl(&from_here[start..]), number, Standing::Example);
                continue;
            }
            // `path:` and `method:` in a program or its settings are not the project's own.
            if (self.context.awaited.is_some() || is_output && !text.is_ascii())
                && self.context.fills_form(text, number)
            {
                continue;
            }
            let mut requests = requests::find(text);
            requests.retain(|request| is_output || request.span.start == 0);
            let near = &from_here[..from_here.floor_char_boundary(raw.len() + HEADERS_REACH)];
            if requests.is_empty() || HOST.captures(near).is_some_and(|host| !target::is_own_host(&host[1])) {
                continue;
            }
            for request in requests {
                let rest = &text[request.span.end..text.floor_char_boundary(request.span.end + DESCRIPTION_REACH)];
                match SAMPLE_TAIL.is_match(rest) || request.target.has_host {
                    true => self.context.add([request], number, Standing::Example),
                    // A router's own listing goes on with the handler.
                    false if rest.trim_start().starts_with("-->") => {
                        self.context.declare([request], number, Auth::Unknown, "")
                    }
                    false => self.context.declare([request], number, logins::statement(rest), rest),
                }
            }
        }
    }
}

/// What a line says of its request, where it has the form "GET /orders - list orders" or "List orders: GET /orders".
fn description<'a>(line: &'a str, request: &Range<usize>) -> Option<&'a str> {
    let (before, after) = (&line[..request.start], trimmed(&line[request.end..]));
    if !before.contains(char::is_alphanumeric) {
        let is_sentence = after.split(' ').next().is_some_and(|verb| listed(verb, "is are was and or"));
        return (!is_sentence).then_some(after);
    }
    (after.is_empty() && before.trim_end_matches(['`', ' ']).ends_with([':', '：', '-'])).then_some(before)
}
