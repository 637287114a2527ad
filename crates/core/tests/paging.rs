//! Seeded random lists, limits and reply sizes.

use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use throughline_core::tool::{Call, Limits, Listing, NoSummary, Offered, Page, Tool};
use throughline_core::{Cancel, Note, digest};

/// Lists what it is made with, and gives each of its texts as a note.
#[derive(Clone)]
struct Words {
    items: Vec<String>,
    notes: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct NoArgs {}

impl Tool for Words {
    const NAME: &str = "words";
    const DESCRIPTION: &str = "Lists words.";
    const NARROW: &str = "ask for less";
    type Args = NoArgs;
    type Output = Self;

    fn run(&self, _: NoArgs, call: &Call) -> Result<Self> {
        call.notes(self.notes.iter().map(|text| Note::about(text, "ignored", text)));
        Ok(self.clone())
    }
}

impl Listing for Words {
    type Item = String;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.items.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<String>> {
        Ok(self.items[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.items)
    }

    fn text(&self, page: &Page<String>) -> String {
        page.items.iter().map(|item| format!("* {item}\n")).collect()
    }
}

fn call(tool: &Offered, arguments: Value, reply_bytes: usize) -> Result<String> {
    let limits = Limits { reply_bytes, ..Limits::default() };
    Ok(tool.call(serde_json::from_value(arguments)?, limits, Cancel::default())?.text)
}

fn word(random: &mut Rng, longest: usize) -> String {
    (0..random.usize(..longest)).map(|_| random.choice(['a', '订', '"', '\\', '😀']).unwrap()).collect()
}

/// A page's items, and its cursor.
fn read(page: &str, format: &str) -> (Vec<String>, Option<String>) {
    if format == "json" {
        let mut page: Value = serde_json::from_str(page).unwrap();
        return serde_json::from_value(json!([page["items"].take(), page["next_cursor"]])).unwrap();
    }
    let items = page.lines().filter_map(|line| line.strip_prefix("* ")).map(str::to_owned).collect();
    (items, page.split_once("cursor=").and_then(|(_, rest)| Some(rest.split_once(',')?.0.to_owned())))
}

#[test]
fn pages_join_to_the_whole_list_and_each_keeps_to_its_size() {
    for seed in 0..50 {
        let random = &mut Rng::with_seed(seed);
        let longest = random.choice([4, 30, 2000]).unwrap();
        let items: Vec<_> = (0..random.usize(..80)).map(|at| format!("{at}:{}", word(random, longest))).collect();
        let notes = (0..random.usize(..4)).map(|_| word(random, 900)).collect();
        let tool = Offered::listing(Words { items: items.clone(), notes });
        let format = random.choice(["text", "json"]).unwrap();

        let (mut seen, mut cursor) = (Vec::new(), None);
        loop {
            let (limit, size) = (random.bool().then(|| random.usize(1..60)), random.usize(1024..6000));
            let page = call(&tool, json!({"limit": limit, "cursor": cursor, "format": format}), size).unwrap();
            assert!(page.len() <= size, "seed {seed}: {} bytes for {size}", page.len());
            let (own, next) = read(&page, format);
            assert!(own.len() <= limit.unwrap_or(usize::MAX), "seed {seed}");
            for item in own {
                let whole = &items[seen.len()];
                let is_cut = page.contains("cut to the limit") && whole.starts_with(item.trim_end_matches('…'));
                assert!(item == *whole || is_cut, "seed {seed}: {page}");
                seen.push(item);
            }
            cursor = next;
            if cursor.is_none() {
                break;
            }
        }
        assert_eq!(seen.len(), items.len(), "seed {seed}");
    }
}

#[test]
fn any_damaged_cursor_is_a_clear_error() {
    let tool = Offered::listing(Words { items: (0..500).map(|at| at.to_string()).collect(), notes: Vec::new() });
    let random = &mut Rng::with_seed(9);
    for _ in 0..500 {
        let page = call(&tool, json!({"limit": random.usize(1..200)}), 16_000).unwrap();
        let cursor = read(&page, "text").1.unwrap();
        let (mut damaged, at) = (cursor.clone(), random.usize(..cursor.len()));
        let sign = random.choice(["", "0", "1", "9", "f", "F", "-", "+", "订", "99999999999999999999"]).unwrap();
        damaged.replace_range(at..random.choice([at, at + 1, cursor.len()]).unwrap(), sign);
        if damaged != cursor && !damaged.is_empty() {
            let error = call(&tool, json!({"cursor": damaged}), 16_000).expect_err(&damaged).to_string();
            assert!(error.contains("`cursor` must be the one that the last page gave"), "{damaged}: {error}");
        }
    }
}
