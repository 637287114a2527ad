//! The walk through a statement's tags and the fragments that it includes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use throughline_core::text::among;
use throughline_core::xml::Node;

use super::Splice;
use super::script::{Piece, Property, Script};
use super::splices::{Scope, Turn};
use super::xml::Mapper;
use crate::Place;

/// Fragments can include each other in a cycle, or double at each step. So can properties.
const DEPTH_LIMIT: usize = 64;
/// A tag, a line and a placeholder each count as a node, and so does a stretch of text.
const NODE_LIMIT: usize = 50_000;
const BYTES_PER_NODE: usize = 256;
const VALUE_LIMIT: usize = 4096;

/// One name may have a fragment for each kind of database.
pub(super) type Fragments<'m, 't> = HashMap<String, Vec<(&'m Mapper<'t>, Node<'m, 't>)>>;

#[derive(Default)]
pub(super) struct Walk<'m, 't> {
    fragments: Option<&'m Fragments<'m, 't>>,
    namespace: &'m str,
    /// Where each line really is, for text that was put together from Java's strings.
    origins: &'m [Place],
    fixed: Option<&'m BTreeMap<String, String>>,
    node_limit: usize,
    scope: Scope,
    /// Those of the includes that the walk is in.
    properties: Vec<(String, String)>,
    walked: Walked,
}

#[derive(Default)]
pub(super) struct Walked {
    pub script: Script,
    pub splices: Vec<Splice>,
    /// Where the fragments are that it has been through.
    pub included: Vec<Place>,
    pub nodes_read: usize,
}

impl<'m, 't> Walk<'m, 't> {
    pub fn in_mapper(
        fragments: &'m Fragments<'m, 't>,
        namespace: &'m str,
        fixed: Option<&'m BTreeMap<String, String>>,
        node_limit: usize,
    ) -> Self {
        Self { fragments: Some(fragments), namespace, fixed, node_limit: node_limit.min(NODE_LIMIT), ..Self::default() }
    }

    pub fn in_code(origins: &'m [Place]) -> Self {
        Self { origins, node_limit: NODE_LIMIT, ..Self::default() }
    }

    pub fn through(mut self, mapper: &Mapper, statement: Node) -> Walked {
        let pieces = self.contents(mapper, statement, 0);
        self.finish(pieces)
    }

    /// For a statement that has no tags.
    pub fn through_text(mut self, text: &str, path: &str) -> Walked {
        let pieces = self.text(text, Place::new(path, 1));
        self.finish(pieces)
    }

    fn finish(mut self, pieces: Vec<Piece>) -> Walked {
        self.walked.script.pieces = pieces;
        Walked { nodes_read: self.nodes_read(), ..self.walked }
    }

    fn nodes_read(&self) -> usize {
        self.walked.nodes_read + self.scope.work.get() / BYTES_PER_NODE
    }

    /// Counts `nodes` more, and says whether the walk may go on.
    fn affords(&mut self, nodes: usize) -> bool {
        self.walked.nodes_read += nodes;
        self.walked.script.is_unfinished |= self.nodes_read() > self.node_limit;
        !self.walked.script.is_unfinished
    }

    fn contents(&mut self, mapper: &Mapper, parent: Node, depth: usize) -> Vec<Piece> {
        let (mut pieces, outer) = (Vec::new(), self.scope.mark());
        // Conditions in a row, where a table's name is due, exclude each other.
        let mut tables = Vec::new();
        for node in parent.children() {
            self.walked.script.is_unfinished |= depth >= DEPTH_LIMIT;
            let attributes: usize = node.attributes().map(|it| it.range().len()).sum();
            if !self.affords(1 + attributes / BYTES_PER_NODE) {
                break;
            }
            let own = if node.is_text() {
                self.text(node.text().unwrap_or_default(), mapper.place_of(node))
            } else {
                self.element(mapper, node, depth)
            };
            if node.has_tag_name("if") && awaits_table(&pieces) {
                tables.push(own);
            } else if tables.is_empty() || !own.iter().all(is_blank) {
                pieces.extend((!tables.is_empty()).then(|| Piece::Choice(std::mem::take(&mut tables))));
                pieces.extend(own);
            }
        }
        pieces.extend((!tables.is_empty()).then_some(Piece::Choice(tables)));
        self.scope.restore(outer);
        pieces
    }

    fn element(&mut self, mapper: &Mapper, node: Node, depth: usize) -> Vec<Piece> {
        let attribute = |name: &str| node.attribute(name).unwrap_or_default();
        let (outer, tag) = (self.scope.mark(), node.tag_name().name());
        for test in node.attributes().filter(|it| it.name() == "test" || tag == "bind" && it.name() == "value") {
            let place = self.origin(mapper.place_at(test.range().start));
            self.walked
                .script
                .tested
                .extend(self.scope.reads(test.value()).into_iter().map(|way| Property { way, place }));
        }
        match tag {
            "bind" => self.scope.bind(attribute("name"), attribute("value"), None),
            "if" | "when" => self.scope.assume(attribute("test")),
            "foreach" => {
                self.scope.bind(attribute("index"), attribute("collection"), Some(Turn::Key));
                self.scope.bind(attribute("item"), attribute("collection"), Some(Turn::Item));
            }
            "include" => return self.include(mapper, node, depth),
            _ => {}
        }
        let body = self.contents(mapper, node, depth + 1);
        // Only a binding outlasts its tag.
        if tag != "bind" {
            self.scope.restore(outer);
        }
        let opening = match tag {
            "selectKey" => {
                self.walked.script.asides.push(body);
                return Vec::new();
            }
            "when" | "otherwise" => return vec![Piece::Choice(vec![body])],
            "choose" => {
                let branches =
                    body.into_iter().filter_map(|it| if let Piece::Choice(it) = it { Some(it) } else { None });
                let spaced = branches.flatten().map(|it| [Piece::Implied(" ")].into_iter().chain(it).collect());
                return vec![Piece::Choice(spaced.collect()), Piece::Implied(" ")];
            }
            "where" => " WHERE ",
            "set" => " SET ",
            _ => " ",
        };
        let mut affix = |names: [&str; 2]| {
            let mut pieces = Vec::new();
            for written in node.attributes().filter(|it| names.contains(&it.name())) {
                self.line(written.value(), mapper.place_at(written.range().start), &mut pieces);
            }
            pieces
        };
        let space = || vec![Piece::Implied(" ")];
        let (prefix, suffix) = (affix(["prefix", "open"]), affix(["suffix", "close"]));
        [vec![Piece::Implied(opening)], prefix, space(), body, space(), suffix, space()].into_iter().flatten().collect()
    }

    fn include(&mut self, mapper: &Mapper, include: Node, depth: usize) -> Vec<Piece> {
        let id = self.filled(include.attribute("refid").unwrap_or_default().trim());
        let (outer, outer_scope, mut own) = (self.properties.len(), self.scope.mark(), Vec::new());
        // A property is filled in when the mapper is loaded. Only a splice in its own value is left.
        for property in include.children().filter(Node::is_element) {
            if !self.affords(1 + property.range().len() / BYTES_PER_NODE) {
                break;
            }
            let [name, value] = ["name", "value"].map(|it| property.attribute(it).unwrap_or_default());
            let spliced: Vec<_> = value.split("${").skip(1).filter_map(|rest| rest.split('}').next()).collect();
            self.scope.bind(name, &spliced.join(" + "), None);
            own.push((name.to_owned(), self.filled(value)));
        }
        self.properties.extend(own);
        let names = [id.clone(), format!("{}.{id}", self.namespace), format!("{}.{id}", mapper.namespace())];
        let found = self.fragments.and_then(|all| names.iter().find_map(|name| all.get(name)));
        let found = found.filter(|all| self.affords(all.len())).map_or(&[][..], Vec::as_slice);
        // Copies of one mapper, as for several databases, each have their own.
        let has_own = found.iter().any(|(holder, _)| holder.path == mapper.path);
        let meant = found.iter().filter(|(holder, _)| !has_own || holder.path == mapper.path);
        self.walked.included.extend(found.iter().map(|(holder, fragment)| holder.place_of(*fragment)));
        let mut branches: Vec<_> =
            meant.map(|(holder, fragment)| self.contents(holder, *fragment, depth + 1)).collect();
        self.properties.truncate(outer);
        self.scope.restore(outer_scope);
        match branches.len() {
            0 => {
                let place = self.origin(mapper.place_of(include));
                vec![Piece::Text(format!(" {} ", throughline_sql::usage::HOLE), place)]
            }
            1 => branches.remove(0),
            _ => vec![Piece::Choice(branches)],
        }
    }

    fn text(&mut self, whole: &str, start: Place) -> Vec<Piece> {
        let room = self.node_limit.saturating_sub(self.nodes_read()) * BYTES_PER_NODE;
        let text = &whole[..whole.floor_char_boundary(room)];
        for splice in self.scope.splices(text, &start.file, start.line as usize) {
            self.walked.splices.push(splice);
            if self.nodes_read() > self.node_limit {
                break;
            }
        }
        let (mut pieces, mut rest, mut place) = (Vec::new(), text, start);
        while !rest.is_empty() && self.affords(1) {
            let mut end = rest.find('\n').map_or(rest.len(), |at| at + 1);
            // A placeholder's options may go on in the next line.
            if rest[..end].rfind("#{").is_some_and(|at| !rest[at..end].contains('}')) {
                end += rest[end..].find('}').map_or(rest.len() - end, |at| at + 1);
            }
            let is_comment = rest[..end].trim_start().strip_prefix('#').is_some_and(|it| !it.starts_with('{'));
            if is_comment {
                self.walked.nodes_read += end / BYTES_PER_NODE;
            }
            self.line(if is_comment { "\n" } else { &rest[..end] }, place, &mut pieces);
            place.line += rest[..end].matches('\n').count() as u32;
            rest = &rest[end..];
        }
        self.walked.script.is_unfinished |= text.len() < whole.len();
        pieces
    }

    fn line(&mut self, text: &str, place: Place, pieces: &mut Vec<Piece>) {
        let (filled, place) = (self.filled(text), self.origin(place));
        self.walked.nodes_read += text.len().max(filled.len()) / BYTES_PER_NODE;
        let mut rest = filled.as_str();
        while let Some(at) = rest.match_indices('{').map(|it| it.0).find(|at| rest[..*at].ends_with(['#', '$']))
            && let Some((inside, after)) = rest[at + 1..].split_once('}')
        {
            if !self.affords(1) {
                return;
            }
            pieces.push(Piece::Text(rest[..at - 1].into(), place));
            let name: String =
                inside.trim().chars().take_while(|it| it.is_alphanumeric() || "_.".contains(*it)).collect();
            pieces.push(if rest[..at].ends_with('$') {
                Piece::Spliced(crate::Splice { name: format!("${{{name}}}"), place })
            } else {
                let path = inside.split([',', ':']).next().unwrap_or_default();
                Piece::Bound(Property { way: self.scope.reads(path).into_iter().next().unwrap_or_default(), place })
            });
            rest = after;
        }
        pieces.push(Piece::Text(rest.into(), place));
    }

    /// With the properties of the includes around it, and the fixed values, filled in.
    fn filled(&self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = part.split_once('}').filter(|_| filled.len() < VALUE_LIMIT).and_then(|(name, rest)| {
                let property = self.properties.iter().rfind(|(own, _)| own == name.trim()).map(|(_, value)| value);
                Some([property.or_else(|| self.fixed?.get(name.trim()))?.as_str(), rest])
            });
            filled.extend(known.filter(|[value, _]| value.len() < VALUE_LIMIT).unwrap_or(["${", part]));
        }
        filled
    }

    fn origin(&self, place: Place) -> Place {
        self.origins.get(place.line as usize - 1).copied().unwrap_or(place)
    }
}

fn is_blank(piece: &Piece) -> bool {
    matches!(piece, Piece::Implied(" ")) || matches!(piece, Piece::Text(text, _) if text.trim().is_empty())
}

fn awaits_table(pieces: &[Piece]) -> bool {
    let Some(Piece::Text(text, _)) = pieces.iter().rfind(|it| !is_blank(it)) else { return false };
    let mut words = text.split_whitespace().rev();
    words.next().is_some_and(|word| among(word, "from join into update"))
        && !words.next().is_some_and(|word| among(word, "key"))
}
