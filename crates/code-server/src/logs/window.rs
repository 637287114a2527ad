//! The span of time that `since` and `until` ask for.

use std::cmp::Ordering;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::stamps::{self, DAY, Known, Time};
use crate::times::parse_time;

pub struct Window {
    since: Option<Time>,
    until: Option<Time>,
    /// True where a bound counts back from now, so that the log's time zone matters.
    pub is_relative: bool,
}

impl Window {
    pub fn new(since: Option<&str>, until: Option<&str>) -> Result<Self> {
        let mut is_relative = false;
        let mut bound = |name: &str, text: Option<&str>| {
            let Some(text) = text.map(str::trim) else { return Ok(None) };
            let found = written(text).or_else(|| relative(text).inspect(|_| is_relative = true));
            found.map(Some).with_context(|| {
                format!(
                    "`{name}` must be a date (2024-05-17), a time (2024-05-17 09:30, or 09:30) or an age (2 hours ago)"
                )
            })
        };
        let since = bound("since", since)?.map(|(start, _)| start);
        let until = bound("until", until)?.map(|(start, length)| Time { clock: start.clock + length - 1, ..start });
        if let Some((since, until)) = since.zip(until).filter(|(since, until)| since.known == until.known) {
            ensure!(compare(&since, &until).is_le(), "`until` is before `since`");
        }
        Ok(Self { since, until, is_relative })
    }

    pub fn is_open(&self) -> bool {
        self.since.is_none() && self.until.is_none()
    }

    pub fn has_dates(&self) -> bool {
        self.since.iter().chain(&self.until).any(|bound| bound.known == Known::Date)
    }

    pub fn holds(&self, time: &Time) -> bool {
        self.since.is_none_or(|since| compare(time, &since).is_ge())
            && self.until.is_none_or(|until| compare(time, &until).is_le())
    }
}

/// Unless both have an offset, a bound means the log's own clock.
fn compare(time: &Time, bound: &Time) -> Ordering {
    match (bound.known, time.offset.and(bound.offset)) {
        (Known::TimeOfDay, _) => time.clock.rem_euclid(DAY).cmp(&bound.clock),
        (_, Some(_)) => time.instant().cmp(&bound.instant()),
        (_, None) => time.clock.cmp(&bound.clock),
    }
}

/// The start of what `text` names, and how many milliseconds that lasts.
fn written(text: &str) -> Option<(Time, i64)> {
    let whole = |text: &str| stamps::read(text).filter(|(_, length)| *length == text.len()).map(|(time, _)| time);
    // A date such as 05/06/2024 is read as a bare time, which is not what was asked.
    let is_sure = |time: &Time| time.known == Known::Date || time.known == Known::TimeOfDay && !text.contains(' ');
    let moment = whole(text).or_else(|| whole(&format!("{text}:00"))).filter(is_sure);
    let day = || whole(&format!("{text} 00:00:00")).filter(|time| time.known == Known::Date);
    moment.map(|time| (time, if time.clock % 1000 == 0 { 1000 } else { 1 })).or_else(|| Some((day()?, DAY)))
}

fn relative(text: &str) -> Option<(Time, i64)> {
    let now = Timestamp::now();
    let today = Time { clock: Time::local(now).clock / DAY * DAY, ..Time::local(now) };
    Some(match text.to_lowercase().as_str() {
        "now" => (Time::local(now), 1),
        "today" => (today, DAY),
        "yesterday" => (Time { clock: today.clock - DAY, ..today }, DAY),
        _ => (Time::local(Timestamp::from_second(parse_time(text, now).ok()?).ok()?), 1000),
    })
}
