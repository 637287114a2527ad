//! Ranking documents' sections and specs' operations against a query, and choosing what to show of each.

mod ranking;
mod words;

use std::sync::Arc;

use anyhow::Result;
use throughline_core::Cancel;
use throughline_core::files::file_stem;
use throughline_core::text::{clip, one_line};
use throughline_openapi::Operation;

use super::Page;
use super::markup::plain;
pub use ranking::{Query, Terms};

/// A changelog has every word of a project, and is seldom what is asked for.
const HISTORY_WEIGHT: f32 = 0.4;
/// In characters.
const EXCERPT_LIMIT: usize = 200;

pub enum Passage {
    Section(Arc<Page>, usize),
    Operation { file: String, line: usize, heading: String, wording: String },
}

/// The passages that match, best first, with their scores. Equals stay in the order given.
pub fn rank(
    query: &mut Query,
    pages: &[Arc<Page>],
    operations: &[Operation],
    cancel: &Cancel,
) -> Result<Vec<(Passage, f32)>> {
    let (mut passages, mut texts, mut of_operations) = (Vec::new(), Vec::new(), Vec::new());
    for page in pages {
        cancel.check()?;
        let weight = if page.is_history() { HISTORY_WEIGHT } else { 1.0 };
        texts.extend(page.terms.get_or_init(|| section_terms(page)));
        passages.extend((0..page.sections.len()).map(|index| (Passage::Section(Arc::clone(page), index), weight)));
    }
    for operation in operations {
        cancel.check()?;
        let (heading, wording) = (one_line(&format!("{} {}", operation.method, operation.path)), operation.wording());
        of_operations.push(Terms::of(
            &format!("{heading} {}", operation.summary.as_deref().unwrap_or_default()),
            &wording,
            "",
        ));
        passages
            .push((Passage::Operation { file: operation.file.clone(), line: operation.line, heading, wording }, 1.0));
    }
    texts.extend(&of_operations);
    let scored =
        passages.into_iter().zip(query.score(&texts)).map(|((passage, weight), score)| (passage, weight * score));
    let mut ranked: Vec<_> = scored.filter(|(_, score)| *score > 0.0).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(ranked)
}

fn section_terms(page: &Page) -> Vec<Terms> {
    let has_words =
        |index: &usize| !page.sections[*index].title.is_empty() || body_lines(page, *index).next().is_some();
    let opening = (0..page.sections.len()).find(has_words);
    let terms = page.sections.iter().enumerate().map(|(index, section)| {
        // The file's name is a word of its opening section, and context for the rest.
        let name = (opening == Some(index)).then(|| file_stem(&page.path).to_owned());
        let body: Vec<_> = body_lines(page, index).map(|(_, line)| line).chain(name).collect();
        let above = page.lineage(section).skip(1).map(|outer| outer.title.as_str());
        Terms::of(
            &section.title,
            &body.join("\n"),
            &above.chain([file_stem(&page.path)]).collect::<Vec<_>>().join("\n"),
        )
    });
    terms.collect()
}

/// The lines of a section that have words, with their numbers.
fn body_lines(page: &Page, section: usize) -> impl Iterator<Item = (usize, String)> {
    let body = page.sections[section].body.clone();
    let lines = (page.line_at(body.start)..).zip(page.text[body].split('\n'));
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    lines
        .filter(move |(_, line)| !is_fence(line))
        .map(|(number, line)| (number, plain(line)))
        .filter(|(_, line)| line.contains(char::is_alphanumeric))
}

impl Passage {
    pub fn file(&self) -> &str {
        match self {
            Self::Section(page, _) => &page.path,
            Self::Operation { file, .. } => file,
        }
    }

    pub fn heading(&self) -> &str {
        match self {
            Self::Section(page, index) => &page.sections[*index].address,
            Self::Operation { heading, .. } => heading,
        }
    }

    /// The masked text that is searched.
    pub fn source(&self) -> &str {
        match self {
            Self::Section(page, index) => &page.text[page.sections[*index].body.clone()],
            Self::Operation { wording, .. } => wording,
        }
    }

    /// The text from the line that has most of the query, and that line's number. Where only the heading matches, the
    /// start of the text and the heading's line. An operation's line is always its first.
    pub fn excerpt(&self, query: &Query) -> (usize, String) {
        let (first_line, lines): (_, Vec<_>) = match self {
            Self::Section(page, index) => (page.sections[*index].lines.start, body_lines(page, *index).collect()),
            Self::Operation { line, wording, .. } => (
                *line,
                wording.lines().filter(|text| !text.trim().is_empty()).map(|text| (*line, plain(text))).collect(),
            ),
        };
        let weighed = lines.iter().enumerate().map(|(index, (_, line))| (index, query.weigh_line(line)));
        let Some((best, (weight, focus))) = weighed.min_by(|a, b| b.1.0.total_cmp(&a.1.0)) else {
            return (first_line, String::new());
        };
        // What a heading announces starts under it, whatever later lines repeat.
        let (best, focus, number) = match query.weigh_line(self.heading()).0 >= weight {
            true => (0, 0, first_line),
            false => (best, focus, lines[best].0),
        };
        let mut excerpt = from_near(&lines[best].1, focus);
        let is_operation = matches!(self, Self::Operation { .. });
        // A field's name means little without the summary, and those after it mean less.
        if is_operation && best > 0 {
            excerpt = format!("{}; {excerpt}", clip(&lines[0].1, EXCERPT_LIMIT / 3));
        }
        for (_, next) in lines[best + 1..].iter().filter(|_| !is_operation) {
            if excerpt.len() >= EXCERPT_LIMIT * 2 / 3 {
                break;
            }
            excerpt.extend([" ", next]);
        }
        (number, clip(&excerpt, EXCERPT_LIMIT).into_owned())
    }
}

/// `line`, without so much of its start that the byte at `focus` would be cut off.
fn from_near(line: &str, focus: usize) -> String {
    let is_long = line.chars().nth(EXCERPT_LIMIT).is_some();
    match line[..focus].char_indices().nth_back(EXCERPT_LIMIT / 3).filter(|_| is_long) {
        Some((start, _)) => {
            format!("…{}", &line[line[start..focus].find(' ').map_or(start, |space| start + space + 1)..])
        }
        None => line.to_owned(),
    }
}
