//! Mapper files.

use std::collections::{BTreeMap, BTreeSet};

use throughline_core::Note;
use throughline_core::xml::Node;

use super::result_maps::ResultMap;
use super::walk::{Fragments, Walk};
use super::{Fragment, Mappers, Signature, Statement};
use crate::xml_file::XmlFile;

/// What includes may add to all statements together, in the nodes that a [`Walk`] counts. Each four bytes of the mappers
/// allow one more.
const SHARED_NODES: usize = 500_000;
const BYTES_PER_NODE: usize = 4;

pub(super) type Mapper<'t> = XmlFile<'t>;

pub(super) fn read(files: &[(&str, &str)], fixed: &BTreeMap<String, String>) -> Mappers {
    let (mut mappers, mut read) = (Vec::new(), Mappers::default());
    for (path, text) in files.iter().filter(|(_, text)| text.contains("<mapper") && text.contains("namespace")) {
        match Mapper::parse(path, text) {
            Ok(mapper) => mappers.extend(Some(mapper).filter(|it| it.document.root_element().has_tag_name("mapper"))),
            Err(line) => read.notes.push(Note::about(
                *path,
                "bad_mapper",
                format!("not valid XML at line {line}, so its statements were not checked"),
            )),
        }
    }
    let mut fragments = Fragments::default();
    for mapper in &mappers {
        for (id, node) in mapper.elements(&["sql"]) {
            fragments.entry(format!("{}.{id}", mapper.namespace())).or_default().push((mapper, node));
        }
    }
    let bytes: usize = mappers.iter().map(|it| it.document.input_text().len()).sum();
    let (mut nodes_left, mut included) = (SHARED_NODES + bytes / BYTES_PER_NODE, BTreeSet::new());
    // Once the shared nodes are spent, a statement that includes nothing is still read.
    let mut walk = |mapper: &Mapper, node: Node, fixed| {
        let limit = nodes_left.max(node.range().len() / BYTES_PER_NODE);
        let walked = Walk::in_mapper(&fragments, mapper.namespace(), fixed, limit).through(mapper, node);
        nodes_left = nodes_left.saturating_sub(walked.nodes_read);
        walked
    };
    for mapper in &mappers {
        read.result_maps.extend(mapper.elements(&["resultMap"]).map(|(id, node)| ResultMap::of_xml(mapper, node, id)));
        for (id, node) in mapper.elements(&["select", "insert", "update", "delete"]) {
            let walked = walk(mapper, node, Some(fixed));
            included.extend(walked.included);
            read.statements.push(Statement {
                namespace: mapper.namespace().into(),
                id: id.into(),
                file: mapper.path.to_string(),
                line: mapper.place_of(node).line as usize,
                splices: walked.splices,
                script: walked.script,
                signature: signature(node),
            });
        }
    }
    for mapper in &mappers {
        for (id, node) in mapper.elements(&["sql"]).filter(|(_, it)| !included.contains(&mapper.place_of(*it))) {
            let (namespace, place) = (mapper.namespace().into(), mapper.place_of(node));
            read.idle.push(Fragment { namespace, id: id.into(), place, script: walk(mapper, node, None).script });
        }
    }

    read
}

fn signature(statement: Node) -> Signature {
    let attribute = |name: &str| statement.attribute(name).map(|it| it.trim().to_owned());
    let maps = statement.attribute("resultMap").into_iter().flat_map(|names| names.split(','));
    Signature {
        is_query: statement.has_tag_name("select"),
        parameter_type: attribute("parameterType"),
        result_type: attribute("resultType"),
        result_maps: maps.map(|it| it.trim().to_owned()).collect(),
    }
}

impl<'t> Mapper<'t> {
    pub fn namespace(&self) -> &str {
        self.document.root_element().attribute("namespace").unwrap_or_default().trim()
    }

    fn elements(&self, tags: &[&str]) -> impl Iterator<Item = (&str, Node<'_, 't>)> {
        let tagged = self.document.root_element().children().filter(|node| tags.contains(&node.tag_name().name()));
        tagged.filter_map(|node| Some((node.attribute("id")?.trim(), node)))
    }
}
