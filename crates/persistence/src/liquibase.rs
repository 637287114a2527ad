//! The lines of Liquibase's XML changelogs that name a table or a column.

use throughline_core::Note;
use throughline_core::xml::Node;

use crate::xml_file::XmlFile;
use crate::{Mapping, Mention, MentionKind, Project};

/// The attribute that names a table, with those that list its columns.
const ATTRIBUTES: [(&str, &[&str]); 3] = [
    ("tableName", &["columnName", "columnNames", "oldColumnName", "newColumnName"]),
    ("baseTableName", &["baseColumnNames"]),
    ("referencedTableName", &["referencedColumnNames"]),
];

pub(crate) fn add_mentions(project: &Project, mapping: &mut Mapping) {
    for (path, text) in project.texts("xml").iter().filter(|(_, text)| text.contains("<databaseChangeLog")) {
        let Ok(file) = XmlFile::parse(path, text) else {
            project.note([Note::about(*path, "bad_changelog", "not valid XML, so it was not read")]);
            continue;
        };
        for change in file.document.descendants().filter(Node::is_element) {
            for (table, column, byte) in named_by(change) {
                let table = mapping.catalog.table(change.attribute("schemaName"), table);
                mapping.mentions.push(Mention {
                    kind: MentionKind::Migration,
                    place: file.place_at(byte),
                    symbol: change.tag_name().name().into(),
                    table,
                    column: column.map(|name| mapping.catalog.column(table, name.trim())),
                });
            }
        }
    }
}

/// Each table and column, with the byte of the element that names it.
fn named_by<'d>(change: Node<'d, '_>) -> Vec<(&'d str, Option<&'d str>, usize)> {
    let mut named = Vec::new();
    for (at, (table, lists)) in ATTRIBUTES.into_iter().enumerate() {
        let Some(table) = change.attribute(table) else { continue };
        let listed = lists.iter().filter_map(|list| change.attribute(*list)).flat_map(|list| list.split(','));
        named.extend(listed.map(Some).chain([None]).map(|column| (table, column, change.range().start)));
        let columns = change.children().filter(|it| at == 0 && it.tag_name().name() == "column");
        named.extend(columns.filter_map(|it| Some((table, Some(it.attribute("name")?), it.range().start))));
    }
    named
}
