//! `list_directory`: what a folder holds.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::Range;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::files::{Kind, PathGlob, below, file_name, folder_of};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_core::{digest, wording};
use throughline_syntax::Language;

use crate::project::Project;

pub struct ListDirectory(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The folder, such as src/main. Default: the project's root.
    path: Option<String>,
    /// How many levels to list, such as 3. Default: 1, or all of them with `glob`.
    #[schemars(range(min = 1))]
    depth: Option<usize>,
    /// List only files like this, such as *Mapper.xml or *.{js,vue}.
    glob: Option<String>,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Item {
    path: String,
    kind: Kind,
    /// A file's size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    /// The files on all pages, counted by their language, where it is one that is parsed.
    languages: BTreeMap<&'static str, usize>,
}

pub struct Contents {
    start: String,
    items: Vec<Item>,
    /// For a folder that holds nothing but one folder, and so on: the last of that chain.
    shortcuts: HashMap<String, String>,
}

impl Tool for ListDirectory {
    const NAME: &str = "list_directory";
    const DESCRIPTION: &str = "See how the project is laid out, or find files by a glob. Returns the files and folders under a path, \
        with sizes, leaving out what .gitignore excludes. To find a file by its content, use search_code.";
    const NARROW: &str = "narrow it with `path`, `depth` or `glob`";

    type Args = Args;
    type Output = Contents;

    fn run(&self, args: Args, call: &Call) -> Result<Contents> {
        let root = self.0.root()?;
        let start = root.locate(args.path.as_deref().unwrap_or_default(), &call.cancel)?.path;
        let glob = args.glob.as_deref().map(PathGlob::new).transpose()?;
        let depth = args.depth.unwrap_or(if glob.is_some() { usize::MAX } else { 1 });
        let walked = root.walk(&start, &call.cancel).max_depth(depth).try_run(|entry| {
            if glob.as_ref().is_some_and(|glob| entry.kind() == Kind::Directory || !glob.matches(entry.path(), &start))
            {
                return Ok(None);
            }
            let size = (entry.kind() == Kind::File).then(|| entry.stamp()).transpose()?.map(|stamp| stamp.size);
            Ok(Some(Item { path: entry.path().to_owned(), kind: entry.kind(), size }))
        })?;
        call.notes(walked.gaps().chain(walked.ignored_note()));
        // Java's src/main/java/com/... would otherwise take a call a level.
        let is_at_edge =
            |item: &&Item| below(&item.path, &start).is_some_and(|inside| inside.split('/').count() == depth);
        let edge_folders = walked.items.iter().filter(|item| item.kind == Kind::Directory).filter(is_at_edge);
        let shortcuts = edge_folders.filter_map(|folder| {
            let chain = std::iter::successors(root.only_subfolder(&folder.path), |folder| root.only_subfolder(folder));
            Some((folder.path.clone(), chain.last()?))
        });
        Ok(Contents { shortcuts: shortcuts.collect(), items: walked.items, start })
    }
}

impl Listing for Contents {
    type Item = Item;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.items.len()
    }

    fn summary(&self, _: &Call) -> Summary {
        let mut summary = Summary::default();
        let files = self.items.iter().filter(|item| item.kind == Kind::File);
        for language in files.filter_map(|item| Language::of(&item.path)) {
            *summary.languages.entry(language.name).or_default() += 1;
        }
        summary
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Item>> {
        Ok(self.items[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.items.iter().map(|item| &item.path).collect::<Vec<_>>())
    }

    /// A tree in which each name is written once. Folders that the list skips, or that hold only
    /// one folder, are joined on one line.
    fn text(&self, page: &Page<Item>) -> String {
        if self.items.is_empty() {
            return format!("Nothing to list in {}.", if self.start.is_empty() { "the root" } else { &self.start });
        }
        let mut out = String::new();
        let mut open: Vec<&str> = Vec::new();
        let has_heading = !self.start.is_empty() && self.items[0].path != self.start;
        if has_heading {
            let _ = writeln!(out, "{}/", printable(&self.start));
            open.push(&self.start);
        }
        for (index, item) in page.items.iter().enumerate() {
            if holds_only_a_folder(item, &page.items[index + 1..]) {
                continue;
            }
            let folder = if item.kind == Kind::Directory { &item.path } else { folder_of(&item.path) };
            open.retain(|outer| below(folder, outer).is_some());
            let shown = self.shortcuts.get(folder).map_or(folder, String::as_str);
            if let Some(name) = below(shown, open.last().unwrap_or(&"")).filter(|name| !name.is_empty()) {
                let _ = writeln!(out, "{}{}/", " ".repeat(open.len()), printable(name));
                open.push(folder);
            }
            let detail = match item.kind {
                Kind::Directory => continue,
                Kind::File => wording::size(item.size.unwrap_or_default()),
                Kind::Symlink => "(link)".into(),
                Kind::Special => "(special file)".into(),
            };
            let _ = writeln!(out, "{}{} {detail}", " ".repeat(open.len()), printable(file_name(&item.path)));
        }
        out
    }
}

fn holds_only_a_folder(item: &Item, later: &[Item]) -> bool {
    let mut inside = later.iter().take_while(|later| below(&later.path, &item.path).is_some());
    inside.next().is_some_and(|first| {
        first.kind == Kind::Directory && inside.all(|other| below(&other.path, &first.path).is_some())
    })
}
