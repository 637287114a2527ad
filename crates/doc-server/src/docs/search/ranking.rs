//! BM25, with headings counted several times over.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use throughline_core::text::listed;

use super::words::{Purpose, each_term};

/// BM25's usual constants: how soon repeats stop counting, and how much length counts against a text.
const SATURATION: f32 = 1.2;
const LENGTH_BIAS: f32 = 0.75;

const HEADING_WEIGHT: f32 = 4.0;
/// Under 1, which tells it from a text's own words.
const CONTEXT_WEIGHT: f32 = 0.7;
/// For a longer word that a term begins, as `auth` does `authentication`.
const PREFIX_WEIGHT: f32 = 0.4;
const SHORTEST_PREFIX: usize = 4;
const MOST_TERMS: usize = 64;

/// As stems.
const FILLER_WORDS: &str = "a an and are as at be by can do doe for from how i in is it my of on or that the this to we what \
                            when where which who whi with you 如何 怎么 怎样 什么 的";

/// The weighted counts of one text's terms.
#[derive(Default)]
pub struct Terms {
    counts: BTreeMap<String, f32>,
    length: f32,
}

impl Terms {
    /// `context` is what the text stands under. It adds to a match, and makes none.
    pub fn of(heading: &str, body: &str, context: &str) -> Self {
        let mut terms = Self::default();
        for (text, weight) in [(heading, HEADING_WEIGHT), (body, 1.0)] {
            each_term(text, Purpose::Index, |term, _| {
                *terms.counts.entry(term).or_default() += weight;
                terms.length += 1.0;
            });
        }
        let mut around = BTreeSet::new();
        each_term(context, Purpose::Index, |term, _| around.extend([term]));
        around.into_iter().for_each(|term| *terms.counts.entry(term).or_default() += CONTEXT_WEIGHT);
        terms
    }

    /// The count of a query's term, and whether the text's own words have it.
    fn count(&self, wanted: &str) -> (f32, bool) {
        let from_it = self.counts.range::<str, _>((Bound::Included(wanted), Bound::Unbounded));
        let fitting = from_it.take_while(|(term, _)| fit(wanted, term) > 0.0);
        fitting.fold((0.0, false), |(sum, is_own), (term, count)| {
            (sum + fit(wanted, term) * count, is_own || *count >= 1.0)
        })
    }
}

/// How far a text's `term` stands for the query's, from 0 to 1.
fn fit(wanted: &str, term: &str) -> f32 {
    match term.strip_prefix(wanted) {
        Some("") => 1.0,
        Some(_) if wanted.is_ascii() && wanted.len() >= SHORTEST_PREFIX => PREFIX_WEIGHT,
        _ => 0.0,
    }
}

pub struct Query {
    /// Each with its rarity, once texts have been scored.
    terms: Vec<(String, f32)>,
}

impl Query {
    /// None for a text with no word in it.
    pub fn new(text: &str) -> Option<Self> {
        let mut terms = Vec::new();
        each_term(text, Purpose::Query, |term, _| {
            if terms.len() < MOST_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        });
        if !terms.iter().all(|term| listed(term, FILLER_WORDS)) {
            terms.retain(|term| !listed(term, FILLER_WORDS));
        }
        (!terms.is_empty()).then(|| Self { terms: terms.into_iter().map(|term| (term, 1.0)).collect() })
    }

    /// A score for each text, which is 0 where it does not match.
    pub fn score(&mut self, texts: &[&Terms]) -> Vec<f32> {
        let total = texts.len() as f32;
        let usual_length = (texts.iter().map(|text| text.length).sum::<f32>() / total).max(1.0);
        let (mut scores, mut own_matches) = (vec![0.0; texts.len()], vec![false; texts.len()]);
        let (mut covered, mut coverable) = (vec![0.0; texts.len()], 0.0);
        for (term, rarity) in &mut self.terms {
            let counts: Vec<_> = texts.iter().map(|text| text.count(term)).collect();
            let holders = counts.iter().filter(|(_, is_own)| *is_own).count() as f32;
            *rarity = (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln();
            coverable += *rarity;
            for (index, (count, is_own)) in counts.into_iter().enumerate().filter(|(_, (count, _))| *count > 0.0) {
                let damping = SATURATION * (1.0 - LENGTH_BIAS + LENGTH_BIAS * texts[index].length / usual_length);
                scores[index] += *rarity * count * (SATURATION + 1.0) / (count + damping);
                covered[index] += *rarity;
                own_matches[index] |= is_own;
            }
        }
        // A text with all of the query goes before one that only repeats a part.
        let weighed = |index: usize| if own_matches[index] { scores[index] * covered[index] / coverable } else { 0.0 };
        (0..texts.len()).map(weighed).collect()
    }

    /// How much of the query a line has, and the byte at which its best term is.
    pub fn weigh_line(&self, line: &str) -> (f32, usize) {
        let mut best = vec![(0.0, 0); self.terms.len()];
        each_term(line, Purpose::Index, |term, offset| {
            for ((wanted, rarity), best) in self.terms.iter().zip(&mut best) {
                let weight = fit(wanted, &term) * rarity;
                if weight > best.0 {
                    *best = (weight, offset);
                }
            }
        });
        let focus = best.iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, offset)| *offset);
        (best.iter().map(|(weight, _)| weight).sum(), focus)
    }
}
