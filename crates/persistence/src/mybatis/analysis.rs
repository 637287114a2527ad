//! What a mapper's parts come to against the project's tables and classes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use throughline_core::text::among;
use throughline_program::{Resolver, Sym};
use throughline_sql::usage::HOLE;

use super::annotations::{provider_annotation, providers};
use super::classes::{Classes, held_class};
use super::links::Links;
use super::parameters::{Pairing, Parameters};
use super::result_maps::ResultMap;
use super::results::{Loading, Results, Rows};
use super::{Fragment, LIBRARY, Mappers, builder, examples, interfaces};
use crate::naming::last_word;
use crate::{Mapping, Mention, MentionKind, Mode, Statement, Table};

pub(super) struct Analysis<'a> {
    resolver: &'a Resolver<'a>,
    mapping: &'a Mapping,
    classes: &'a Classes<'a>,
    mappers: &'a Mappers,
    results: Results<'a>,
    links: Links,
    /// The table of each `Example` class.
    examples: HashMap<Sym, Table>,
    /// For each namespace, how many of its statements start from each table.
    leads: HashMap<&'a str, BTreeMap<Table, usize>>,
}

impl<'a> Analysis<'a> {
    pub fn new(resolver: &'a Resolver, mapping: &'a Mapping, classes: &'a Classes, mappers: &'a Mappers) -> Self {
        let results = Results::new(resolver, &mapping.catalog, classes, &mappers.result_maps);
        let (links, examples, leads) = Default::default();
        Self { resolver, mapping, classes, mappers, results, links, examples, leads }
    }

    /// Fills in `statement`, and gives the nested selects that its result maps name. `method` comes with its mapper.
    pub fn statement(
        &mut self,
        written: &'a super::Statement,
        method: Option<(Sym, Sym)>,
        statement: &mut Statement,
    ) -> Vec<(&'a ResultMap, &'a str)> {
        let (resolver, signature) = (self.resolver, &written.signature);
        let taken = signature.parameter_type.as_ref().and_then(|it| self.classes.find(it, &written.file, &[]));
        let parameters = Parameters::new(resolver, method, taken);
        let rows = self.read_text(written, method.map(|(_, it)| it), &parameters, statement);
        if let Some((table, _)) = statement.tables().next() {
            *self.leads.entry(&written.namespace).or_default().entry(table).or_default() += 1;
            let is_example =
                |it: &Sym| ["Example", "Criteria"].iter().any(|end| resolver.program[*it].name.ends_with(end));
            parameters.classes().filter(is_example).for_each(|class| _ = self.examples.entry(class).or_insert(table));
        }

        let mut loading = Loading::default();
        let given = method.filter(|_| signature.is_query).and_then(|(mapper, it)| held_class(resolver, it, mapper));
        for name in &signature.result_maps {
            let map = self.results.find(name, &written.namespace, &written.file);
            map.into_iter().for_each(|map| self.results.load_map(map, given, &rows, &mut loading));
        }
        let class =
            signature.result_type.as_ref().map_or(given, |it| self.classes.find(it, &written.file, given.as_slice()));
        if let Some(class) = class.filter(|_| signature.result_maps.is_empty()) {
            self.results.load_class(class, &rows, &mut loading);
        }
        if loading.is_cut_short {
            statement.cut_short(statement.place);
        }
        loading.implied.iter().for_each(|(table, column)| statement.imply_column(*table, *column, Mode::Read));
        loading.selects
    }

    fn read_text(
        &mut self,
        written: &super::Statement,
        method: Option<Sym>,
        parameters: &Parameters,
        statement: &mut Statement,
    ) -> Rows {
        let (resolver, catalog, mut rows) = (self.resolver, &self.mapping.catalog, Rows::default());
        let provided = method
            .and_then(|it| Some(providers(resolver, it, provider_annotation(resolver.program.unit(it.file), it)?)));
        let built = Vec::from_iter(provided.iter().flatten().filter_map(|(_, it)| builder::built_by(resolver, *it)));
        for script in built.iter().chain([&written.script]) {
            let pairing = Pairing { resolver, catalog, parameters, tested: &script.tested };
            for reading in script.readings() {
                let usage = reading.sql.add_to(statement, catalog);
                pairing.pair(&reading, &usage, statement, &mut self.links);
                if !reading.is_aside {
                    rows.add(&usage, catalog);
                }
                // One that is nothing but a splice may touch any table.
                let is_all_spliced = usage.uses.is_empty() && reading.sql.text().trim_start().starts_with(HOLE);
                statement.unknown.extend(is_all_spliced.then_some(statement.place));
            }
        }
        if written.script.is_unfinished {
            statement.cut_short(statement.place);
        }
        rows
    }

    /// Generators leave a result map and a list of columns in each mapper, used or not. A rename touches them too.
    pub fn finish(mut self) -> Links {
        for map in &self.mappers.result_maps {
            if self.results.is_idle(map) {
                let class = map.class.as_ref().and_then(|it| self.classes.find(it, &map.place.file, &[]));
                let own = class.and_then(|it| self.mapping.entity(it)).map(|it| it.table);
                own.or_else(|| self.table_of(&map.namespace))
                    .into_iter()
                    .for_each(|it| self.results.load_idle(map, it));
            }
        }
        self.mappers.idle.iter().for_each(|fragment| self.add_idle(fragment));
        self.results.add_to(&mut self.links);
        self.links.mentions.extend(examples::mentions(self.resolver, &self.mapping.catalog, &self.examples));
        self.links
    }

    /// The table that a mapper is for.
    fn table_of(&self, namespace: &str) -> Option<Table> {
        let bases = interfaces(self.resolver, namespace).into_iter().flat_map(|it| self.resolver.library_types_of(it));
        let entity = bases.flat_map(|(_, arguments)| arguments).find_map(|it| self.mapping.entity(it?));
        let most_used = || Some(*self.leads.get(namespace)?.iter().max_by_key(|(_, count)| **count)?.0);
        entity.map(|it| it.table).or_else(most_used)
    }

    fn add_idle(&mut self, fragment: &Fragment) {
        let table = self.table_of(&fragment.namespace).map_or("dual", |it| it.name.as_str());
        for reading in fragment.script.readings() {
            let text = reading.sql.text();
            let first = text.split_whitespace().next().unwrap_or_default();
            let (opening, closing) = match () {
                _ if among(first, "select insert update delete") => (String::new(), String::new()),
                _ if among(first, "set") => (format!("UPDATE `{table}` "), String::new()),
                _ if among(first, "where and or order group") => {
                    (format!("SELECT 1 FROM `{table}` WHERE 1 "), String::new())
                }
                _ => ("SELECT ".into(), format!(" FROM `{table}`")),
            };
            let mut whole = Statement::new(LIBRARY, "", fragment.place);
            reading.sql.between(&opening, &closing).add_to(&mut whole, &self.mapping.catalog);
            self.links.mentions.extend(whole.touches.iter().filter(|it| it.is_sure).filter_map(|it| {
                let symbol = format!("{}.{}", last_word(&fragment.namespace), fragment.id);
                Some(Mention {
                    kind: MentionKind::Setting,
                    place: it.named_at?,
                    symbol,
                    table: it.table,
                    column: it.column,
                })
            }));
        }
    }
}
