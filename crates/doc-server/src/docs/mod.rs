//! The project's Markdown documents: finding and keeping them, the endpoints that they mention, and search.

mod markup;
mod mentions;
mod outline;
mod page;
pub mod search;

use std::io;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use throughline_core::files::{Kind, OpenFile, file_name, is_vendored};
use throughline_core::text::among;
use throughline_core::{Cancel, Document, Note, Root, wording};
use throughline_openapi::ByStamp;

pub use mentions::Mention;
pub use page::Page;

const EXTENSIONS: &str = "md markdown mdx";
const PAGE_LIMIT: u64 = 2 << 20;

#[derive(Default)]
pub struct Docs {
    pages: ByStamp<Arc<Page>>,
}

/// The documents under one folder, in path order.
pub struct Shelf {
    pub pages: Vec<Arc<Page>>,
    /// On documents that could not be read.
    pub gaps: Vec<Note>,
    /// On folders that were left out on purpose.
    pub left_out: Vec<Note>,
}

enum Met {
    Page(Arc<Page>),
    TooLarge(String),
    Vendored(String),
}

pub fn is_markdown(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(_, extension)| among(extension, EXTENSIONS))
}

impl Docs {
    /// The endpoints that the documents name, in the order of files and lines.
    pub fn mentions(&self, root: &Root, cancel: &Cancel) -> Result<(Vec<Mention>, Vec<Note>)> {
        let Shelf { pages, gaps, .. } = self.shelf(root, "", cancel)?;
        let mut mentions = Vec::new();
        for page in &pages {
            cancel.check()?;
            mentions.extend_from_slice(page.mentions());
        }
        Ok((mentions, gaps))
    }

    /// Dependencies' documents are left out, unless `start` lies among them.
    pub fn shelf(&self, root: &Root, start: &str, cancel: &Cancel) -> Result<Shelf> {
        let holds_dependencies = |folder: &str| is_vendored(&format!("{}/", file_name(folder)));
        let walked = root.walk(start, cancel).not_entering(&holds_dependencies).try_run(|entry| {
            let path = entry.path();
            Ok(match entry.kind() {
                Kind::Directory if holds_dependencies(path) => Some(Met::Vendored(format!("{path}/"))),
                Kind::File if is_markdown(path) => Some(match entry.open()? {
                    file if file.stamp.size > PAGE_LIMIT => Met::TooLarge(path.to_owned()),
                    file => Met::Page(self.read(root, path, file)?),
                }),
                _ => None,
            })
        })?;
        let (mut gaps, ignored): (Vec<_>, _) = (walked.gaps().collect(), walked.ignored_note());
        let (mut pages, mut too_large, mut vendored) = (Vec::new(), Vec::new(), Vec::new());
        for met in walked.items {
            match met {
                Met::Page(page) => pages.push(page),
                Met::TooLarge(path) => too_large.push(path),
                Met::Vendored(folder) => vendored.push(folder),
            }
        }
        let over = format!("documents over {}, not read (code-server's tools read them)", wording::size(PAGE_LIMIT));
        gaps.extend(Note::naming("too_large", &over, &too_large));
        let vendored =
            Note::naming("vendored", "dependencies, left out (name one as `path` to look inside)", &vendored);
        Ok(Shelf { pages, gaps, left_out: vendored.into_iter().chain(ignored).collect() })
    }

    /// One document, by the path that [`Root::resolve`] gave.
    pub fn page(&self, root: &Root, path: &str) -> Result<Arc<Page>> {
        let file = root.open_file(path)?;
        let (size, limit) = (wording::size(file.stamp.size), wording::size(PAGE_LIMIT));
        anyhow::ensure!(
            file.stamp.size <= PAGE_LIMIT,
            "`{path}` has {size}, and the limit for a document is {limit}. code-server's get_file_content reads it by lines"
        );
        self.read(root, path, file).map_err(|error| anyhow!("`{path}` cannot be read: {error}"))
    }

    fn read(&self, root: &Root, path: &str, mut file: OpenFile) -> io::Result<Arc<Page>> {
        self.pages.get_or_make(root.path().join(path), file.stamp, || {
            let mut bytes = Vec::new();
            file.read_all(&mut bytes)?;
            let document = Document::decode(path, &bytes)
                .ok_or_else(|| io::Error::other("it is binary, or UTF-16 with no byte order mark"))?;
            Ok(Arc::new(Page::new(path, document.masked())))
        })
    }
}

/// Compiles one of the patterns that are written in this module's source.
fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a fixed pattern")
}
