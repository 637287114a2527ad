//! Queries that are declared under a name: on an entity, or in `orm.xml` and Hibernate's XML.

use throughline_core::Note;
use throughline_core::text::listed;
use throughline_program::FileId;

use super::annotation::Annotation;
use super::code::text_at;
use super::model::Model;
use crate::xml_file::XmlFile;
use crate::{Place, Project, SqlText};

pub(super) struct NamedQuery {
    pub name: String,
    pub place: Place,
    pub text: SqlText,
    /// Where its entities' names are looked up from.
    pub file: FileId,
    pub is_native: bool,
}

pub(super) fn read(project: &Project, model: &Model) -> Vec<NamedQuery> {
    let (resolver, mut queries) = (project.resolver, Vec::new());
    for (kind, is_native) in [("NamedQuery", false), ("NamedNativeQuery", true)] {
        for annotation in model.classes.iter().flat_map(|it| Annotation::all_on(resolver, it.sym, kind)) {
            let Some(((name, place), site)) = annotation.given_name().zip(annotation.argument("query")) else {
                continue;
            };
            queries.push(NamedQuery { name, place, text: text_at(resolver, site), file: site.file, is_native });
        }
    }
    let files = if model.classes.is_empty() { Vec::new() } else { project.texts("xml") };
    for (path, text) in
        files.iter().filter(|(_, it)| it.contains("<entity-mappings") || it.contains("<hibernate-mapping"))
    {
        let Ok(file) = XmlFile::parse(path, text) else { continue };
        for node in file.document.descendants() {
            let tag = node.tag_name().name();
            let name = node.attribute("name").filter(|_| listed(tag, "named-query named-native-query query sql-query"));
            let Some(name) = name else { continue };
            let mut text = SqlText::default();
            let inner = node.children().flat_map(|child| [child].into_iter().chain(child.children()));
            for part in inner.filter(|it| it.is_text()) {
                text.push_lines(part.text().unwrap_or_default(), file.place_of(part));
            }
            let (place, is_native) = (file.place_of(node), listed(tag, "named-native-query sql-query"));
            queries.push(NamedQuery { name: name.into(), place, text, file: FileId::FIRST, is_native });
        }
    }
    queries
}

pub(super) fn unread_mappings(project: &Project) -> Option<Note> {
    let paths = Vec::from_iter(project.resources.iter().map(|it| &it.path).filter(|it| it.ends_with(".hbm.xml")));
    Note::naming("xml_entities", "entities that only XML maps are not read, so their tables are missed", &paths)
}
