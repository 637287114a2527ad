//! One masked document, split into sections by its headings.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use throughline_core::text::clip;

use super::markup::{plain, unbulleted};
use super::mentions::{self, Mention};
use super::outline::{self, Block, BlockKind};
use super::pattern;
use super::search::Terms;

const TITLE_LIMIT: usize = 200;
const TRAIL: &str = " > ";

pub struct Page {
    pub path: String,
    /// Masked.
    pub text: String,
    /// The first is what comes before any heading. It has level 0 and the front matter's title, if any.
    pub sections: Vec<Section>,
    pub(super) blocks: Vec<Block>,
    line_starts: Vec<usize>,
    mentions: OnceLock<Vec<Mention>>,
    /// One for each section.
    pub(super) terms: OnceLock<Vec<Terms>>,
}

pub struct Section {
    pub level: usize,
    pub title: String,
    /// The title, with as much more as tells it from its namesakes in the document.
    pub address: String,
    pub parent: Option<usize>,
    /// From the heading to the end of the last subsection. Lines count from 1.
    pub lines: Range<usize>,
    /// The bytes between the heading and the next one of any level.
    pub(super) body: Range<usize>,
}

impl Page {
    pub fn new(path: &str, text: &str) -> Self {
        let after_breaks = text.match_indices('\n').map(|(index, _)| index + 1);
        let mut page = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            sections: Vec::new(),
            blocks: outline::blocks(text),
            line_starts: [0].into_iter().chain(after_breaks).filter(|start| *start < text.len()).collect(),
            mentions: OnceLock::new(),
            terms: OnceLock::new(),
        };
        page.sections = page.split();
        page.give_addresses();
        page
    }

    pub fn total_lines(&self) -> usize {
        self.line_starts.len()
    }

    /// With its line feed.
    pub fn line(&self, number: usize) -> &str {
        &self.text[self.line_starts[number - 1]..self.line_starts.get(number).copied().unwrap_or(self.text.len())]
    }

    /// The number of the line that holds a byte.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset).max(1)
    }

    pub fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| mentions::of(self))
    }

    /// A section, and then each that holds it.
    pub fn lineage<'a>(&'a self, section: &'a Section) -> impl Iterator<Item = &'a Section> {
        std::iter::successors(Some(section), |section| section.parent.map(|parent| &self.sections[parent]))
    }

    /// The sections that `heading` names, by the strictest reading that names any: an address, a title or a
    /// trail of titles, the same without case and punctuation (as an anchor has it), or part of a title.
    pub fn sections_named(&self, heading: &str) -> Vec<&Section> {
        let letters =
            |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
        let given = plain(heading.trim().trim_start_matches('#'));
        let (loose, trail) = (letters(&given), given.rsplit(TRAIL).map(letters).collect::<Vec<_>>());
        let ends_trail = |section: &Section| {
            let mut above = self.lineage(section).skip(1);
            letters(&section.title) == trail[0]
                && trail[1..].iter().all(|wanted| above.any(|outer| letters(&outer.title) == *wanted))
        };
        let readings: [&dyn Fn(&Section) -> bool; 5] = [
            &|section| section.address == heading.trim(),
            &|section| section.title == given,
            &|section| !loose.is_empty() && ends_trail(section),
            &|section| !loose.is_empty() && letters(unbulleted(&section.title)) == loose,
            &|section| !loose.is_empty() && letters(&section.title).contains(&loose),
        ];
        let titled = || self.sections.iter().filter(|section| !section.title.is_empty());
        let mut found = readings.iter().map(|fits| titled().filter(|section| fits(section)).collect::<Vec<_>>());
        found.find(|sections| !sections.is_empty()).unwrap_or_default()
    }

    /// True for a changelog or the like, which tells of the past.
    pub fn is_history(&self) -> bool {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            let anywhere = r"change[-_ ]?logs?|\.changeset|release[-_ ]?notes?|(?:更新|变更|升级)(?:日志|记录)";
            // In an API's folder, these are as likely the names of resources.
            let by_custom = r"(?:^|/)(?-i:CHANGES|HISTORY|History|NEWS|RELEASES|UPGRADING)\.|^(?:docs?/)?(?:changes|history|releases)[./]";
            pattern(&format!("(?i){anywhere}|{by_custom}"))
        });
        NAME.is_match(&self.path)
    }

    fn split(&self) -> Vec<Section> {
        let (end, last_line) = (self.text.len(), self.total_lines());
        let section = |level, title: &str, parent, line, body_start| Section {
            level,
            title: clip(title, TITLE_LIMIT).into(),
            address: String::new(),
            parent,
            lines: line..last_line + 1,
            body: body_start..end,
        };
        let (mut sections, mut open) = (vec![section(0, "", None, 1, 0)], vec![0]);
        for Block { span, kind } in &self.blocks {
            match kind {
                BlockKind::FrontMatter { title: Some(title) } => sections[0] = section(0, title, None, 1, 0),
                BlockKind::Heading { level, title } => {
                    let (line, previous) = (self.line_at(span.start), sections.len() - 1);
                    sections[previous].body.end = span.start;
                    while let Some(closed) = open.pop_if(|outer| sections[*outer].level >= *level) {
                        sections[closed].lines.end = line.max(sections[closed].lines.start + 1);
                    }
                    sections.push(section(*level, title, open.last().copied(), line, span.end));
                    open.push(previous + 1);
                }
                _ => {}
            }
        }
        if sections.get(1).is_some_and(|first| first.title == sections[0].title) {
            sections[0].title.clear();
        }
        sections
    }

    fn give_addresses(&mut self) {
        let forms = |section: &Section| {
            let parent = section.parent.map(|parent| &self.sections[parent].title).filter(|title| !title.is_empty());
            let under_parent = parent.map(|parent| format!("{parent}{TRAIL}{}", section.title));
            [section.title.clone()].into_iter().chain(under_parent).collect::<Vec<_>>()
        };
        let all: Vec<_> = self.sections.iter().map(forms).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        all.iter().flatten().for_each(|form| *uses.entry(form).or_default() += 1);
        for (section, forms) in self.sections.iter_mut().zip(&all).filter(|(section, _)| !section.title.is_empty()) {
            let unique = forms.iter().find(|form| uses[form.as_str()] == 1).cloned();
            section.address = unique.unwrap_or_else(|| format!("{} (line {})", section.title, section.lines.start));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_heading_opens_a_section() {
        let text = "---\ntitle: 'Guide'\n---\nOrders\n======\n```sh\n# no heading\n```\n## `GET` /a/{id} {#get} ##\n\n\
                    ---\nnote: kept\n\n---\n<h2 align=\"center\">Pay</h2>\n\n### Errors\n### Errors\n#\u{a0}Users\n##Errors\n";
        let page = Page::new("a.md", text);
        let sections: Vec<_> =
            page.sections.iter().map(|section| (section.address.as_str(), section.lines.clone())).collect();
        let expected = [
            ("Guide", 1..21),
            ("Orders", 4..19),
            ("GET /a/{id}", 9..15),
            ("Pay", 15..19),
            ("Errors (line 17)", 17..18),
            ("Errors (line 18)", 18..19),
            ("Users", 19..21),
            ("Users > Errors", 20..21),
        ];
        assert_eq!(sections, expected);
    }
}
