//! Mapper files.

use foldhash::HashMap;
use throughline_core::Note;
use throughline_core::xml::{self, Document, Node};

use super::splices::{Scope, Turn};
use super::{Splice, Statement};

/// Fragments can include each other in a cycle, or double at each step.
const DEPTH_LIMIT: usize = 64;
const NODE_LIMIT: usize = 20_000;

struct Mapper<'t> {
    path: &'t str,
    document: Document<'t>,
    /// Where each line but the first starts.
    line_starts: Vec<usize>,
}

type Fragments<'m, 't> = HashMap<String, (&'m Mapper<'t>, Node<'m, 't>)>;

struct Reading<'m, 't> {
    fragments: &'m Fragments<'m, 't>,
    namespace: &'m str,
    splices: Vec<Splice>,
    nodes_read: usize,
}

pub(super) fn read(files: &[(&str, &str)]) -> (Vec<Statement>, Vec<Note>) {
    let (mut mappers, mut notes) = (Vec::new(), Vec::new());
    for (path, text) in files.iter().filter(|(_, text)| text.contains("<mapper") && text.contains("namespace")) {
        match Mapper::parse(path, text) {
            Ok(mapper) => mappers.extend(Some(mapper).filter(|it| it.document.root_element().has_tag_name("mapper"))),
            Err(line) => notes.push(Note::about(
                *path,
                "bad_mapper",
                format!("not valid XML at line {line}, so its statements were not checked"),
            )),
        }
    }
    let mut fragments = Fragments::default();
    for mapper in &mappers {
        fragments.extend(
            mapper.elements(&["sql"]).map(|(id, node)| (format!("{}.{id}", mapper.namespace()), (mapper, node))),
        );
    }
    let (mut statements, mut unfinished) = (Vec::new(), Vec::new());
    for mapper in &mappers {
        for (id, node) in mapper.elements(&["select", "insert", "update", "delete"]) {
            let namespace = mapper.namespace();
            let mut reading = Reading { fragments: &fragments, namespace, splices: Vec::new(), nodes_read: 0 };
            reading.contents(mapper, node, Scope::default(), 0);
            let (file, line) = (mapper.path.into(), mapper.line_of(node));
            unfinished.extend((reading.nodes_read > NODE_LIMIT).then(|| format!("{}:{line}", mapper.path)));
            statements.push(Statement {
                namespace: namespace.into(),
                id: id.into(),
                file,
                line,
                splices: reading.splices,
            });
        }
    }
    notes.extend(Note::naming("bad_mapper", "checked only in part, for nesting or includes without end", &unfinished));
    (statements, notes)
}

/// The splices of an annotation's `<script>`, with lines counted from 1. None where it is not valid XML.
pub(super) fn script_splices(path: &str, script: &str) -> Option<Vec<Splice>> {
    let (mapper, fragments) = (Mapper::parse(path, script).ok()?, Fragments::default());
    let mut reading = Reading { fragments: &fragments, namespace: "", splices: Vec::new(), nodes_read: 0 };
    reading.contents(&mapper, mapper.document.root_element(), Scope::default(), 0);
    Some(reading.splices)
}

impl<'t> Mapper<'t> {
    /// The error is a line.
    fn parse(path: &'t str, whole: &'t str) -> Result<Self, usize> {
        let text = whole.trim_start();
        let blank_lines = whole[..whole.len() - text.len()].matches('\n').count();
        let document = xml::parse(text).map_err(|it| it.pos().row as usize + blank_lines)?;
        let starts = std::iter::repeat_n(0, blank_lines).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Ok(Self { path, document, line_starts: starts.collect() })
    }

    fn namespace(&self) -> &str {
        self.document.root_element().attribute("namespace").unwrap_or_default().trim()
    }

    fn elements(&self, tags: &[&str]) -> impl Iterator<Item = (&str, Node<'_, 't>)> {
        let tagged = self.document.root_element().children().filter(|node| tags.contains(&node.tag_name().name()));
        tagged.filter_map(|node| Some((node.attribute("id")?, node)))
    }

    fn line_of(&self, node: Node) -> usize {
        1 + self.line_starts.partition_point(|start| *start <= node.range().start)
    }
}

impl<'m, 't> Reading<'m, 't> {
    fn contents(&mut self, mapper: &Mapper, parent: Node, mut scope: Scope, depth: usize) {
        for node in parent.children() {
            self.nodes_read += if depth < DEPTH_LIMIT { 1 } else { NODE_LIMIT };
            if self.nodes_read > NODE_LIMIT {
                return;
            }
            if node.is_text() {
                self.splices.extend(scope.splices(node.text().unwrap_or_default(), mapper.path, mapper.line_of(node)));
                continue;
            }
            let attribute = |name: &str| node.attribute(name).unwrap_or_default();
            let mut inner = scope.clone();
            match node.tag_name().name() {
                "bind" => scope.bind(attribute("name"), attribute("value"), None),
                "if" | "when" => inner.assume(attribute("test")),
                "foreach" => {
                    inner.bind(attribute("index"), attribute("collection"), Some(Turn::Key));
                    inner.bind(attribute("item"), attribute("collection"), Some(Turn::Item));
                }
                "include" => self.include(mapper, node, inner.clone(), depth),
                _ => {}
            }
            self.contents(mapper, node, inner, depth + 1);
        }
    }

    fn include(&mut self, mapper: &Mapper, include: Node, mut scope: Scope, depth: usize) {
        // A property is filled in when the mapper is loaded. Only a splice in its own value is left.
        for property in include.children().filter(|node| node.has_tag_name("property")) {
            let value = property.attribute("value").unwrap_or_default();
            let spliced: Vec<_> = value.split("${").skip(1).filter_map(|rest| rest.split('}').next()).collect();
            scope.bind(property.attribute("name").unwrap_or_default(), &spliced.join(" + "), None);
        }
        let id = include.attribute("refid").unwrap_or_default();
        let names = [id.to_owned(), format!("{}.{id}", self.namespace), format!("{}.{id}", mapper.namespace())];
        if let Some((holder, fragment)) = names.iter().find_map(|name| self.fragments.get(name)) {
            self.contents(holder, *fragment, scope, depth + 1);
        }
    }
}
