//! An entry once it is masked, and has matched. Nothing past this point sees a secret.

use std::fmt::Write;

use throughline_core::text::{LINE_LIMIT, clip, window};

use super::likeness::Likeness;
use super::requests::Request;
use super::splitter::{Form, Raw};
use super::stamps::Time;
use super::traces::{self, Shape};
use super::{Level, header, masking};
use crate::masking::searchable;
use crate::search::Query;

/// The most that is kept of an entry's text.
const KEPT_BYTES: usize = 48 << 10;

/// Of an entry larger than that, how many indented lines in a row are kept.
const KEPT_RUN: usize = 60;

pub struct Entry {
    pub level: Level,
    pub time: Option<Time>,
    /// The line of its file on which it starts.
    pub line: usize,
    /// Equal for repeats.
    pub key: u64,
    /// What stands before the message.
    pub head: String,
    pub logger: String,
    /// The message, and the lines below it.
    pub body: String,
    /// The named fields that are particular to this entry.
    pub fields: String,
    /// The line that speaks of a request.
    request: String,
    /// The text around the pattern's first match.
    pub hit: Option<String>,
}

impl Entry {
    /// None where it does not match.
    pub fn new(raw: Raw, query: Option<&Query>) -> Option<Self> {
        if query.is_some_and(|query| !query.may_match(&raw.text)) {
            return None;
        }
        let text = masking::mask(raw.text);
        let hit = match query {
            Some(query) => Some(find(query, &text)?),
            None => None,
        };
        let [logger, head, request, fields, body] = parts(&text, raw.form);
        // A row of stars above a message is not the message.
        let banner = body
            .split_inclusive('\n')
            .take_while(|line| line.ends_with('\n') && line.bytes().all(|byte| b"*=-# \n".contains(&byte)));
        let body = body[banner.map(str::len).sum::<usize>()..].trim();
        let body = body.strip_prefix("- ").filter(|_| raw.form == Form::Headed).unwrap_or(body);
        let mut lines = body.lines();
        let message = lines.next().unwrap_or_default();
        // Gin's recovery gives the request below its message.
        let below = lines.next().filter(|line| line.contains(" HTTP/")).unwrap_or_default();
        let request = [request, message, below].into_iter().find_map(|line| Some((line, Request::find(line)?)));

        let mut likeness = Likeness::default();
        likeness.add_line(logger);
        request.iter().for_each(|(_, request)| likeness.add_request(request));
        match request.filter(|(line, _)| *line == message) {
            Some((_, request)) if request.is_access_line => {}
            Some((_, request)) => likeness.add_line(&message.replacen(request.target, "", 1)),
            None => likeness.add_line(message),
        }
        if message.len() < body.len() {
            likeness.add_trace(body);
        }
        let hit = hit.map(|at| {
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let line = text[start..].lines().next().unwrap_or_default();
            // Lines that were printed between two entries have nothing to do with the first one's message.
            if raw.form != Form::Fields && start > 0 && !matches!(traces::shape(line), Shape::Frame(_)) {
                likeness.add_line(line);
            }
            window(line, at - start).trim().to_owned()
        });
        Some(Self {
            level: raw.level,
            time: raw.time,
            line: raw.line,
            key: likeness.key(raw.level),
            head: clip(head, LINE_LIMIT).into(),
            logger: clip(logger.trim(), 100).into(),
            body: shortened(body),
            fields: clip(fields, 4 * LINE_LIMIT).into(),
            request: request.map(|(line, _)| clip(line, 10 * LINE_LIMIT).into()).unwrap_or_default(),
            hit,
        })
    }

    pub fn request(&self) -> Option<Request<'_>> {
        Request::find(&self.request)
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        let texts = [&self.head, &self.logger, &self.body, &self.fields, &self.request];
        texts.into_iter().chain(&self.hit).map(String::capacity).sum::<usize>() + 2 * size_of::<Self>()
    }
}

/// Where `query` first matches masked text. It cannot match a placeholder.
pub fn find(query: &Query, masked: &str) -> Option<usize> {
    query.first_match(&searchable(masked)).map(|at| masked.floor_char_boundary(at))
}

/// The logger, the head, the request, the fields and the body.
fn parts(text: &str, form: Form) -> [&str; 5] {
    if form == Form::Fields {
        let mut lines = text.splitn(5, '\n');
        return std::array::from_fn(|_| lines.next().unwrap_or_default());
    }
    // It is read again, since masking may have moved its parts.
    let header = text.lines().next().filter(|_| form == Form::Headed).and_then(header::read).unwrap_or_default();
    let (head, body) = text.split_at(header.message_at);
    [&text[header.logger], head, "", "", body]
}

/// A trace says most at the start of each exception, and at its very end.
fn shortened(body: &str) -> String {
    if body.len() <= KEPT_BYTES {
        return body.into();
    }
    let (mut kept, mut run) = (String::new(), 0_usize);
    for line in body.lines().chain([""]) {
        if line.starts_with([' ', '\t']) {
            run += 1;
        } else if let dropped @ 1.. = std::mem::take(&mut run).saturating_sub(KEPT_RUN) {
            let _ = writeln!(kept, "\t... {dropped} more");
        }
        if run <= KEPT_RUN {
            kept.extend([&clip(line, 2 * LINE_LIMIT), "\n"]);
        }
    }
    if kept.len() > KEPT_BYTES {
        let line_end = |from: usize| memchr::memchr(b'\n', &kept.as_bytes()[from..]).map_or(kept.len(), |at| from + at);
        let middle = line_end(KEPT_BYTES / 2)..line_end(kept.len() - KEPT_BYTES / 2);
        let dropped = kept[middle.clone()].matches('\n').count();
        kept.replace_range(middle, &format!("\n\t... {dropped} more"));
    }
    kept.trim_end().into()
}
