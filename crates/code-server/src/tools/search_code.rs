//! `search_code`: the lines, and the file names, that match a pattern.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::digest;
use throughline_core::files::PathGlob;
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_core::wording::count;

use crate::project::Project;
use crate::search::{Cluster, Hit, Query, QueryOptions, Scan, Search, busiest_files, busiest_folders};
use crate::symbols::{SymbolMaps, short_name};

pub struct SearchCode(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A keyword, such as a function name (cancelOrder) or part of a file name. It is plain text, so
    /// ${id} needs no escaping.
    pattern: String,
    /// Read `pattern` as a regular expression, such as select.*from|insert into.
    regex: Option<bool>,
    /// Default: case matters only if `pattern` has a capital letter.
    case_sensitive: Option<bool>,
    /// Match whole words only, so that order does not find orderId.
    whole_word: Option<bool>,
    /// A folder or file to search in, such as src/main. Default: the whole project.
    path: Option<String>,
    /// Only files like this, such as *.xml or *.{js,vue}; !*Test.java leaves files out.
    glob: Option<String>,
    /// Lines to show on each side of a hit, such as 2.
    #[schemars(range(max = 20))]
    context: Option<usize>,
}

impl Tool for SearchCode {
    const NAME: &str = "search_code";
    const DESCRIPTION: &str = "Find where something is: searches the content and the names of all the project's files, except those \
        that .gitignore excludes. Returns the matching lines with their numbers, by file and by @ enclosing symbol. A broad search \
        also gives the total and where the hits cluster. To read around a hit, use get_file_content.";
    const NARROW: &str = "narrow it with `path` or `glob`";

    type Args = Args;
    type Output = Hits;

    fn run(&self, args: Args, call: &Call) -> Result<Hits> {
        let (regex, whole_word) = (args.regex.unwrap_or(false), args.whole_word.unwrap_or(false));
        let query =
            Query::new(&args.pattern, &QueryOptions { regex, case_sensitive: args.case_sensitive, whole_word })?;
        let glob = args.glob.as_deref().map(PathGlob::new).transpose()?;
        let root = self.0.root()?;
        let start = root.locate(args.path.as_deref().unwrap_or_default(), &call.cancel)?.path;
        let search = Search { root, start, glob, query, masking: self.0.masking(), context: args.context.unwrap_or(0) };
        let mut scan = search.scan(&call.cancel)?;
        call.notes(search.query.literal_note().filter(|_| scan.files.is_empty()));
        call.notes(scan.notes.drain(..));
        Ok(Hits::new(search, scan, self.0.symbol_maps.clone()))
    }
}

pub struct Hits {
    search: Search,
    scan: Scan,
    symbol_maps: Arc<SymbolMaps>,
    total: usize,
    folders: Vec<Cluster>,
    files: Vec<Cluster>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    /// The number of files with a hit.
    total_files: usize,
    /// Files whose name matches, as many as fit a quarter of the reply.
    matching_paths: Vec<String>,
    total_matching_paths: usize,
    /// The folders with most hits.
    clusters: Vec<Cluster>,
}

impl Hits {
    fn new(search: Search, scan: Scan, symbol_maps: Arc<SymbolMaps>) -> Self {
        let (folders, files) = (busiest_folders(&scan.files, 6), busiest_files(&scan.files, 4));
        Self { total: scan.files.iter().map(|file| file.count).sum(), search, scan, symbol_maps, folders, files }
    }

    fn matching_paths_within(&self, bytes: usize) -> &[String] {
        let mut used = 0;
        let fitting = self.scan.matching_paths.iter().take_while(|path| {
            used += path.len() + 3;
            used <= bytes
        });
        &self.scan.matching_paths[..fitting.count()]
    }

    fn write_overview(&self, page: &Page<Hit>, out: &mut String) {
        let _ = match self.total {
            0 => writeln!(out, "No line matches in {}.", count(self.scan.files_searched, "file")),
            total => writeln!(out, "{} in {}.", count(total, "line"), count(self.scan.files.len(), "file")),
        };
        if !page.is_whole && self.scan.files.len() > 1 && page.reply_bytes >= 4096 {
            for (title, clusters) in [("By folder", &self.folders), ("Most in", &self.files)] {
                let clusters: Vec<_> = clusters
                    .iter()
                    .map(|cluster| format!("{} ({})", printable(&cluster.path), cluster.lines))
                    .collect();
                let _ = writeln!(out, "{title}: {}", clusters.join(", "));
            }
            let generated: usize = self.scan.files.iter().filter(|file| file.generated).map(|file| file.count).sum();
            if generated > 0 {
                let _ = writeln!(out, "Last come {} in generated or minified files.", count(generated, "line"));
            }
        }
        let named = self.matching_paths_within(page.reply_bytes / if self.total == 0 { 2 } else { 10 });
        match self.scan.matching_paths.len() {
            0 => {}
            all if all == named.len() => *out += "Files whose name matches:\n",
            all => out.push_str(&format!(
                "Files whose name matches ({} of {all}; list_directory with `glob` gives all):\n",
                named.len()
            )),
        }
        named.iter().for_each(|path| out.push_str(&format!("  {}\n", printable(path))));
    }
}

impl Listing for Hits {
    type Item = Hit;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.total
    }

    fn summary(&self, call: &Call) -> Summary {
        Summary {
            total_files: self.scan.files.len(),
            matching_paths: self.matching_paths_within(call.limits.reply_bytes / 4).to_vec(),
            total_matching_paths: self.scan.matching_paths.len(),
            clusters: self.folders.iter().take(call.limits.reply_bytes / 1024).cloned().collect(),
        }
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<Hit>> {
        let (mut hits, mut first_of_file) = (Vec::new(), 0);
        for file in &self.scan.files {
            let (start, end) = (range.start.max(first_of_file), range.end.min(first_of_file + file.count));
            if start < end {
                hits.extend(self.search.hits(file, start - first_of_file, end - start, &call.cancel)?);
            }
            first_of_file += file.count;
        }
        hits.par_chunk_by_mut(|a, b| a.file == b.file).filter(|hits| !hits[0].generated).for_each(|hits| {
            let symbols = self.symbol_maps.of(&self.search.root, &hits[0].file, &call.cancel);
            hits.iter_mut().for_each(|hit| hit.symbol = symbols.at(hit.line as u32).map(str::to_owned));
        });
        Ok(hits)
    }

    fn version(&self) -> u64 {
        digest(&self.scan.files.iter().map(|file| (&file.path, file.version)).collect::<Vec<_>>())
    }

    fn is_current(&self, call: &Call) -> bool {
        self.search.stamp(&call.cancel).is_ok_and(|stamp| stamp == self.scan.stamp)
    }

    fn text(&self, page: &Page<Hit>) -> String {
        let mut out = String::new();
        if page.is_first {
            self.write_overview(page, &mut out);
        }
        for hits in page.items.chunk_by(|a, b| a.file == b.file) {
            let _ =
                writeln!(out, "\n{}{}", printable(&hits[0].file), if hits[0].generated { " (generated)" } else { "" });
            let context = hits.iter().flat_map(|hit| {
                (hit.line - hit.before.len()..).zip(&hit.before).chain((hit.line + 1..).zip(&hit.after))
            });
            let mut lines: BTreeMap<_, _> = context.map(|(number, text)| (number, ('-', text))).collect();
            lines.extend(hits.iter().map(|hit| (hit.line, (':', &hit.text))));
            let mut current = None;
            for (number, (mark, text)) in lines {
                let next_hit = hits.get(hits.partition_point(|hit| hit.line < number));
                if let Some(hit) =
                    next_hit.filter(|hit| hit.line - hit.before.len() <= number && hit.symbol.as_ref() != current)
                {
                    current = hit.symbol.as_ref();
                    let _ = writeln!(
                        out,
                        "@ {}",
                        current.map_or("(top level)".into(), |symbol| short_name(&hit.file, symbol))
                    );
                }
                // Indentation means something only beside other lines.
                let _ = writeln!(
                    out,
                    "{number}{mark} {}",
                    if self.search.context == 0 { text.trim() } else { text.trim_end() }
                );
            }
        }
        out
    }
}
