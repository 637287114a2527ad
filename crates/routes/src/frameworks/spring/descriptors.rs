//! XML descriptors: web.xml, and Spring's bean files. Namespaces are disregarded.

use foldhash::HashMap;
use throughline_core::xml::{Node, parse};

use super::applications::Application;
use crate::endpoint::{Effect, Guard};
use crate::project::{Gap, Project};

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub file: &'a str,
    node: Node<'a, 'a>,
    /// Where each line of the file ends.
    line_ends: &'a [usize],
}

/// What `collect` finds under the top element. Nothing where the text is no XML.
pub fn read<T>(file: &str, text: &str, collect: impl FnOnce(Element) -> Vec<T>) -> Vec<T> {
    let line_ends = &Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
    parse(text).map_or(Vec::new(), |document| collect(Element { file, node: document.root_element(), line_ends }))
}

/// Notes the application's descriptors that are no XML, and gives the first.
pub fn unreadable<'a>(project: &'a Project, application: &'a Application) -> Option<&'a str> {
    let xml = application.resources(project).filter(|(path, _)| path.ends_with(".xml") && !path.ends_with("pom.xml"));
    let broken = xml.filter_map(|(path, text)| Some((path, parse(text).err()?.pos().row)));
    broken.inspect(|(path, line)| project.gap(Gap::BadDescriptor, format!("{path}:{line}"))).min().map(|(path, _)| path)
}

impl<'a> Element<'a> {
    /// The elements of this name, at any depth.
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        let this = *self;
        self.node
            .descendants()
            .filter(move |node| node.tag_name().name() == name)
            .map(move |node| Element { node, ..this })
    }

    pub fn texts(&self, name: &'static str) -> Vec<String> {
        self.all(name).map(|it| it.node.text().unwrap_or_default().trim().to_owned()).collect()
    }

    /// The texts of `value` in the elements called `holder`, by the text of `key` there.
    pub fn table(&self, holder: &'static str, key: &'static str, value: &'static str) -> HashMap<String, Vec<String>> {
        let mut table = HashMap::<_, Vec<_>>::default();
        for element in self.all(holder) {
            if let Some(name) = element.texts(key).pop() {
                table.entry(name).or_default().extend(element.texts(value));
            }
        }
        table
    }

    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        self.node.attribute(name)
    }

    pub fn parent_name(&self) -> &'a str {
        self.node.parent_element().map_or("", |parent| parent.tag_name().name())
    }

    pub fn line(&self) -> usize {
        self.line_ends.partition_point(|end| *end < self.node.range().start) + 1
    }

    /// The lines of all text inside it, each with its number.
    pub fn lines(&self) -> Vec<(usize, String)> {
        let texts = self
            .node
            .descendants()
            .filter(Node::is_text)
            .map(|node| (Element { node, ..*self }.line(), node.text().unwrap_or_default()));
        texts.flat_map(|(first, text)| (first..).zip(text.lines().map(String::from))).collect()
    }

    pub fn guard(&self, name: &str, effect: Effect, roles: Vec<String>) -> Guard {
        Guard { name: name.into(), file: self.file.into(), line: self.line(), roles, effect }
    }
}
