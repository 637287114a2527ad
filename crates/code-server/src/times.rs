//! The dates, times and ages that a `since` argument takes.

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

/// Seconds since 1970. A time with no offset is in UTC.
pub fn parse_time(text: &str, now: Timestamp) -> Result<i64> {
    let text = text.trim();
    let absolute = || {
        text.parse()
            .ok()
            .or_else(|| Some(text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp()))
    };
    let relative = || {
        let span: Span = text.to_lowercase().replace('.', " ").replace("yesterday", "1 day").parse().ok()?;
        Some(now.to_zoned_datetime(TimeZone::UTC).checked_sub(span.abs()).ok()?.timestamp())
    };
    let time = absolute().or_else(relative);
    Ok(time
        .context("`since` must be a date (2024-05-17), a time (2024-05-17T09:30:00+08:00) or an age (2 weeks ago)")?
        .as_second())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_as_people_write_them() {
        let now: Timestamp = "2024-05-31T00:00:00Z".parse().unwrap();
        for text in ["2024-05-17", "2024-05-17 00:00", "2024-05-17T08:00:00+08:00", "2 weeks ago", "2.weeks.ago", "14d"]
        {
            assert_eq!(parse_time(text, now).unwrap(), now.as_second() - 14 * 86_400, "{text}");
        }
        assert!(parse_time("05/06/2024", now).unwrap_err().to_string().contains("`since` must be"));
    }
}
