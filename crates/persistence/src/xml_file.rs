//! An XML file whose nodes know their lines.

use throughline_core::xml::{self, Document, Node};
use throughline_syntax::Name;

use crate::Place;

pub(crate) struct XmlFile<'t> {
    pub path: Name,
    pub document: Document<'t>,
    /// Where each line but the first starts.
    line_starts: Vec<usize>,
}

impl<'t> XmlFile<'t> {
    /// Blank lines may come before the declaration. The error is a line.
    pub fn parse(path: &str, whole: &'t str) -> Result<Self, usize> {
        let text = whole.trim_start();
        let blank_lines = whole[..whole.len() - text.len()].matches('\n').count();
        let document = xml::parse(text).map_err(|it| it.pos().row as usize + blank_lines)?;
        let starts = std::iter::repeat_n(0, blank_lines).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Ok(Self { path: path.into(), document, line_starts: starts.collect() })
    }

    pub fn place_of(&self, node: Node) -> Place {
        self.place_at(node.range().start)
    }

    pub fn place_at(&self, byte: usize) -> Place {
        Place { file: self.path, line: 1 + self.line_starts.partition_point(|start| *start <= byte) as u32 }
    }
}
