//! Cutting a log's lines into entries, so that a message stays with its stack trace.

use super::calendar::Calendar;
use super::key_lines::KeyLines;
use super::open_entry::{Open, Stage};
use super::requests::Request;
use super::stamps::Time;
use super::traces::{self, Runtime, Shape};
use super::wrappers::{self, Wrappers};
use super::{Level, fields, header};

/// An entry that grows past this goes on as another.
pub const LONGEST_ENTRY: usize = 256 << 10;

/// An entry with its secrets.
pub struct Raw {
    pub text: String,
    pub form: Form,
    pub line: usize,
    pub last_line: usize,
    pub level: Level,
    pub time: Option<Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Headed,
    Bare,
    /// As [`fields`] lays it out.
    Fields,
}

pub struct Splitter {
    calendar: Calendar,
    wrappers: Wrappers,
    keys: KeyLines,
    open: Option<Open>,
    last_time: Option<Time>,
    /// The last stamp that may have been a supervisor's, and the last line of a trace that had one.
    last_stamp: Option<Time>,
    last_stamped_trace: usize,
    done: Vec<Raw>,
    pub line: usize,
    pub has_long_entries: bool,
}

impl Splitter {
    pub fn new(calendar: Calendar) -> Self {
        let (wrappers, keys, open, last_time, last_stamp, last_stamped_trace, done) = Default::default();
        Self {
            calendar,
            wrappers,
            keys,
            open,
            last_time,
            last_stamp,
            last_stamped_trace,
            done,
            line: 0,
            has_long_entries: false,
        }
    }

    /// The entries that end in `block`. None is the end of the file.
    pub fn split(&mut self, block: Option<&str>) -> Vec<Raw> {
        for line in wrappers::plain(block.unwrap_or_default()).lines() {
            self.line += 1;
            match self.wrappers.unwrap(wrappers::without_service(line)) {
                Some((own, time)) if own.len() == line.len() => self.add(&own, time),
                Some((own, time)) => wrappers::plain(&own).lines().for_each(|line| self.add(line, time)),
                None => {}
            }
        }
        if block.is_none() {
            self.done.extend(self.open.take().map(|open| open.raw));
        }
        std::mem::take(&mut self.done)
    }

    /// `received` is the time that something other than the program gave the line.
    fn add(&mut self, line: &str, received: Option<Time>) {
        let is_in_key = self.keys.is_open();
        let line = self.keys.mask(line);
        let line = line.trim_end();
        if let Some(fields) = fields::read(line) {
            return self.begin(fields.text, Form::Fields, fields.level, fields.time.or(received), Stage::Closed);
        }
        let shape = traces::shape(line);
        // A pattern may pad its level on the left.
        let may_be_header =
            shape == Shape::Plain || shape == Shape::Indented && !line.starts_with(['\t']) && !line.starts_with("   ");

        let header = may_be_header.then(|| header::read(line)).flatten();
        let is_padded = || ["INFO", "WARN"].iter().any(|level| line[1..].starts_with(level));
        let Some(header) = header.filter(|header| header.time.is_some() || shape == Shape::Plain || is_padded()) else {
            return match Request::find(line).filter(|request| request.is_access_line && shape == Shape::Plain) {
                Some(request) => {
                    self.begin(line.into(), Form::Bare, request.status.map(Level::of_status), received, Stage::Closed)
                }
                None if is_in_key && self.open.as_ref().is_some_and(|open| open.stage != Stage::Closed) => {
                    self.extend(line, Shape::Indented)
                }
                None => self.add_bare(line, shape, received),
            };
        };
        // java.util.logging writes the time, class and method on a line above the level.
        if let Some(above) = self.open.take_if(|open| header.time.is_none() && open.is_first_half()) {
            let (start, method) = above.raw.text.rsplit_once(' ').unwrap_or_default();
            return self.begin(
                format!("{start}.{method} {line}"),
                Form::Headed,
                header.level,
                above.raw.time,
                Stage::Message,
            );
        }
        if header.level.is_none_or(|level| level >= Level::Error) && self.adds_stamped_trace(line, header.level) {
            return;
        }
        let message = &line[header.message_at..];
        let status = Request::find(message).filter(|request| request.is_access_line).and_then(|request| request.status);
        let stage = match traces::shape(message) {
            _ if status.is_some() && header.level < Some(Level::Warn) => Stage::Closed,
            shape @ (Shape::Traceback | Shape::Goroutine) => Stage::Message.after(shape),
            _ => Stage::Message,
        };
        self.begin(
            line.into(),
            Form::Headed,
            header.level.or(status.map(Level::of_status)),
            header.time.or(received),
            stage,
        );
    }

    /// A supervisor stamps every line, those of a trace too. False where `line` is none of those.
    fn adds_stamped_trace(&mut self, line: &str, level: Option<Level>) -> bool {
        let Some((time, own)) = header::after_stamp(line) else { return false };
        // A trace is written at once.
        let is_near = self.last_stamp.replace(time).is_some_and(|last| time.clock.abs_diff(last.clock) <= 1000);
        let is_within = is_near && level.is_none() && self.last_stamped_trace + 1 == self.line;
        let shape = traces::shape(own);
        let is_trace = match (shape, self.open.as_ref().map(|open| open.stage)) {
            (Shape::Plain, Some(Stage::Frames(Runtime::Python) | Stage::Thrown)) => is_within,
            (Shape::Plain, Some(Stage::Frames(Runtime::Go))) => is_within && traces::go_function(own).is_some(),
            (Shape::Plain, _) => false,
            (Shape::Indented, _) => is_within,
            _ => true,
        };
        if is_trace {
            self.done.extend(self.open.take_if(|_| !is_near).map(|open| open.raw));
            self.last_stamped_trace = self.line;
            self.add_bare(own, shape, Some(time));
        }
        is_trace
    }

    fn add_bare(&mut self, line: &str, shape: Shape, time: Option<Time>) {
        if self.open.as_ref().is_some_and(|open| open.goes_on_with(line, shape, self.line)) {
            return self.extend(line, shape);
        }
        let level = match shape {
            Shape::Blank => return,
            Shape::Crash if !line.starts_with("Exception") => Some(Level::Fatal),
            Shape::Crash | Shape::Exception | Shape::Traceback | Shape::Cause => Some(Level::Error),
            _ => None,
        };
        self.begin(line.into(), Form::Bare, level, time, Stage::Message.after(shape));
    }

    fn begin(&mut self, text: String, form: Form, level: Option<Level>, time: Option<Time>, stage: Stage) {
        let time = time.map(|time| if time.is_borrowed { time } else { self.calendar.complete(time) });
        let borrowed = self.last_time.map(|time| Time { is_borrowed: true, ..time });
        self.last_time = time.or(self.last_time);
        let raw = Raw {
            text,
            form,
            line: self.line,
            last_line: self.line,
            level: level.unwrap_or(Level::Unknown),
            time: time.or(borrowed),
        };
        let open = Open { raw, stage, since: self.line, has_own_level: level.is_some() };
        self.done.extend(self.open.replace(open).map(|open| open.raw));
    }

    fn extend(&mut self, line: &str, shape: Shape) {
        let Some(open) = &mut self.open else { return };
        let stage = open.stage.after(shape);
        if open.raw.text.len() + line.len() > LONGEST_ENTRY {
            self.has_long_entries = true;
            let level = open.has_own_level.then_some(open.raw.level);
            return self.begin(line.into(), Form::Bare, level, None, stage);
        }
        if stage != open.stage {
            (open.stage, open.since) = (stage, self.line);
        }
        if matches!(shape, Shape::Frame(_)) && !open.has_own_level {
            open.raw.level = Level::Error;
        }
        open.raw.text.extend(["\n", line]);
        open.raw.last_line = self.line;
        // JSON may be printed with indents.
        if line == "}" && open.raw.text.starts_with("{\n") {
            open.stage = Stage::Closed;
            if let Some(fields) = fields::read(&open.raw.text) {
                let time = fields.time.map(|time| self.calendar.complete(time)).or(open.raw.time);
                let level = fields.level.unwrap_or(Level::Unknown);
                open.raw = Raw { text: fields.text, form: Form::Fields, level, time, ..open.raw };
            }
        }
    }
}
