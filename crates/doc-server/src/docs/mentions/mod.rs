//! The endpoints that a Markdown document names.
//!
//! A false one would be reported as documented and not implemented, so each shape is matched narrowly.

mod context;
mod labels;
mod logins;
mod requests;
mod scan;
mod tables;
mod target;

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::wording::OWN_MARKDOWN;
use throughline_openapi::Auth;

use super::{Page, pattern};

#[derive(Clone, Debug)]
pub struct Mention {
    /// In upper case.
    pub method: String,
    /// With parameters as {name}, and no host or query.
    pub path: String,
    pub file: String,
    pub line: usize,
    pub auth: Auth,
    pub summary: Option<String>,
    /// True for a sample request, such as a curl line, whose path may hold values in place of parameters.
    pub is_example: bool,
}

/// How firmly a place names an endpoint, the firmest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// A heading, a row or a line is about it.
    Declared,
    InPassing,
    Example,
}

/// Each endpoint once, at its firmest place. Places that disagree about a login all stay.
pub(super) fn of(page: &Page) -> Vec<Mention> {
    // A style guide's paths are illustrations, and a test's are a mock's.
    static ILLUSTRATIVE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)style[-_ ]?guide|(?:^|/)(?:tests?|__tests__|testdata|fixtures|ISSUE_TEMPLATE)/")
    });
    if page.is_history() || page.text.starts_with(OWN_MARKDOWN) || ILLUSTRATIVE.is_match(&page.path) {
        return Vec::new();
    }
    let mut found = scan::page(page);
    found.iter_mut().for_each(|(mention, _)| put_under_heading(page, mention));
    found.sort_by_key(|(mention, standing)| {
        (mention.is_example, *standing, mention.auth == Auth::Unknown, mention.summary.is_none())
    });
    let mut said: HashMap<_, Vec<Auth>> = HashMap::new();
    let mut mentions: Vec<_> = found.into_iter().map(|(mention, _)| mention).collect();
    mentions.retain(|mention| {
        let earlier = said.entry((mention.method.clone(), mention.path.clone())).or_default();
        let is_news = earlier.is_empty() || mention.auth != Auth::Unknown && !earlier.contains(&mention.auth);
        earlier.extend(is_news.then_some(mention.auth));
        is_news
    });
    mentions.sort_by_key(|mention| mention.line);
    mentions
}

/// Under a heading such as "Users (`/api/users`)", paths go on from the heading's.
fn put_under_heading(page: &Page, mention: &mut Mention) {
    static BASE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[(（]\s*`?(/[a-z][\w/-]*?)/?`?\s*[)）]\s*$"));
    let above = &page.sections[..page.sections.partition_point(|section| section.lines.start < mention.line)];
    let mut around = above
        .last()
        .into_iter()
        .flat_map(|nearest| page.lineage(nearest))
        .filter(|section| section.lines.contains(&mention.line));
    let Some(base) = around.find_map(|section| Some(BASE.captures(&section.title)?.get(1)?.as_str())) else { return };
    let first = base.split('/').nth(1);
    if !mention.is_example && !mention.path.contains(base) && mention.path.split('/').nth(1) != first {
        mention.path = format!("{base}{}", mention.path.trim_end_matches('/'));
    }
}

#[cfg(test)]
mod tests;
