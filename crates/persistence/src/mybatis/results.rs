//! Which column of which table fills which field, through a statement's aliases and its result maps.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use throughline_program::{Resolver, Sym};
use throughline_sql::usage::{Named, Usage};
use throughline_syntax::Name;

use super::classes::{Classes, field_at, fields, held_class, is_named_after};
use super::links::Links;
use super::result_maps::{Entry, Filling, ResultMap};
use crate::naming::{is_respelling, last_word, snake_at_each_capital};
use crate::{Binding, Catalog, Distinct, Mention, MentionKind, Place, Table};

/// Maps can hold each other in a cycle, with a longer prefix at each turn.
const MAP_LIMIT: usize = 200;
const DEPTH_LIMIT: usize = 8;
/// For all statements together, since any number of them may use one large map.
const SLOT_LIMIT: usize = 1_000_000;

/// The result of a statement.
#[derive(Default)]
pub(super) struct Rows {
    /// A label, and the column that it stands for.
    outputs: Distinct<(String, Table, Name)>,
    starred: Distinct<Table>,
}

/// What loading a result involves beyond the statement's own text.
#[derive(Default)]
pub(super) struct Loading<'a> {
    /// The statements of nested selects, each with the map that names it.
    pub selects: Vec<(&'a ResultMap, &'a str)>,
    /// What a `*` stands for, where only the map or the class tells.
    pub implied: Vec<(Table, Name)>,
    pub is_cut_short: bool,
    maps_read: usize,
}

/// A property, and the columns that it may be filled from.
struct Slot<'a> {
    field: Option<(Sym, Sym)>,
    /// None where it is mapped by its name alone.
    written: Option<(&'a ResultMap, &'a Entry)>,
    sources: Vec<(Table, Name)>,
}

/// One map, laid over one statement's result.
struct Laid<'a> {
    class: Option<Sym>,
    /// It is the map of the whole row, and not of an association.
    is_outermost: bool,
    place: Place,
    slots: Vec<Slot<'a>>,
}

pub(super) struct Results<'a> {
    resolver: &'a Resolver<'a>,
    catalog: &'a Catalog,
    classes: &'a Classes<'a>,
    maps: HashMap<String, Vec<&'a ResultMap>>,
    laid: Vec<Laid<'a>>,
    slot_count: usize,
    /// The maps that a statement is known to give a column.
    filled: HashSet<Place>,
}

impl Rows {
    pub fn add(&mut self, usage: &Usage, catalog: &Catalog) {
        let table = |named: &Named| catalog.table(named.schema.as_deref(), &named.name);
        for output in &usage.outputs {
            let output =
                (output.label.clone(), table(&output.table), catalog.column(table(&output.table), &output.column));
            self.outputs.push(output);
        }
        self.starred.extend(usage.starred.iter().map(table));
    }
}

impl<'a> Results<'a> {
    pub fn new(resolver: &'a Resolver, catalog: &'a Catalog, classes: &'a Classes, all: &'a [ResultMap]) -> Self {
        let mut maps = HashMap::<String, Vec<&ResultMap>>::default();
        all.iter().for_each(|map| maps.entry(format!("{}.{}", map.namespace, map.id)).or_default().push(map));
        Self { resolver, catalog, classes, maps, laid: Vec::new(), slot_count: 0, filled: HashSet::default() }
    }

    /// The map that `name` means in a mapper.
    pub fn find(&self, name: &str, namespace: &str, file: &str) -> Option<&'a ResultMap> {
        let found = self.maps.get(&format!("{namespace}.{name}")).or_else(|| self.maps.get(name))?;
        found.iter().find(|it| it.place.file == file).or(found.first()).copied()
    }

    /// A result that is mapped to a class by its labels. One such as `customer.name` fills a field of a field.
    pub fn load_class(&mut self, class: Sym, rows: &Rows, loading: &mut Loading) {
        let (place, mut inner) = (Place::of_sym(self.resolver.program, class), BTreeMap::<Sym, Vec<Slot>>::new());
        for (label, table, column) in rows.outputs.iter().filter(|(label, ..)| label.contains('.')) {
            if let Some(field) = field_at(self.resolver, class, &Vec::from_iter(label.split('.'))) {
                let slot = Slot { field: Some(field), written: None, sources: vec![(*table, *column)] };
                inner.entry(field.0).or_default().push(slot);
            }
        }
        for (class, slots) in inner {
            let place = Place::of_sym(self.resolver.program, class);
            self.laid.push(Laid { class: Some(class), is_outermost: false, place, slots });
        }
        let slots = self.unwritten_slots(class, "", &[], rows, loading);
        self.laid.push(Laid { class: Some(class), is_outermost: true, place, slots });
    }

    /// `class` is what the mapper's method gives.
    pub fn load_map(&mut self, map: &'a ResultMap, class: Option<Sym>, rows: &Rows, loading: &mut Loading<'a>) {
        self.lay(map, class, ("", 0), rows, loading);
    }

    pub fn is_idle(&self, map: &ResultMap) -> bool {
        !self.filled.contains(&map.place)
    }

    /// As if all of `table` were selected, if that has most of the map's columns.
    pub fn load_idle(&mut self, map: &'a ResultMap, table: Table) {
        let labels = Vec::from_iter(map.entries.iter().flat_map(|it| &it.columns));
        let has_columns = self.catalog.known(table).is_some_and(|it| !it.columns.is_empty());
        let found = labels.iter().filter(|it| !has_columns || self.catalog.has_column(table, it));
        let outputs = Vec::from_iter(found.map(|it| (it.to_string(), table, self.catalog.column(table, it))));
        if outputs.len() * 2 > labels.len() {
            let (rows, first) = (Rows { outputs: outputs.into_iter().collect(), ..Rows::default() }, self.laid.len());
            self.lay(map, None, ("", 0), &rows, &mut Loading::default());
            // The maps inside it are of other tables.
            let inner = first..self.laid.len().saturating_sub(1).max(first);
            self.laid.drain(inner);
        }
    }

    fn lay(
        &mut self,
        map: &'a ResultMap,
        held: Option<Sym>,
        at: (&str, usize),
        rows: &Rows,
        loading: &mut Loading<'a>,
    ) {
        let (prefix, depth) = at;
        loading.maps_read += 1;
        loading.is_cut_short |= self.slot_count > SLOT_LIMIT;
        if loading.is_cut_short || loading.maps_read > MAP_LIMIT || depth > DEPTH_LIMIT {
            return;
        }
        let base = |it: &&'a ResultMap| self.find(it.extends.as_ref()?, &it.namespace, &it.place.file);
        let mut seen = HashSet::default();
        let lineage = std::iter::successors(Some(map), base).take_while(|it| seen.insert(std::ptr::from_ref(*it)));
        let lineage = Vec::from_iter(lineage.take(DEPTH_LIMIT));
        let written = lineage.iter().find_map(|it| Some((it.class.as_ref()?, it.place.file)));
        let class = written.map_or(held, |(name, file)| self.classes.find(name, &file, held.as_slice()));
        let mut filled = HashSet::default();
        let entries = lineage.iter().flat_map(|it| it.entries.iter().map(move |entry| (*it, entry)));
        let entries = Vec::from_iter(entries.filter(|(_, it)| it.property.as_ref().is_none_or(|it| filled.insert(it))));
        let mut slots = Vec::new();
        for (holder, entry) in entries.iter().copied() {
            let path = Vec::from_iter(entry.property.iter().flat_map(|it| it.split('.')));
            let field = class.and_then(|class| field_at(self.resolver, class, &path));
            for column in &entry.columns {
                let label = format!("{prefix}{column}");
                let field = field.filter(|_| matches!(entry.filling, Filling::Column));
                let sources = self.sources(&label, class, rows, loading);
                slots.push(Slot { field, written: Some((holder, entry)), sources });
            }
            match &entry.filling {
                Filling::Column => {}
                Filling::Select(statement) => loading.selects.push((holder, statement)),
                Filling::Map(inner) => {
                    let held = field.and_then(|(class, field)| held_class(self.resolver, field, class));
                    let held = if entry.property.is_some() { held } else { class };
                    self.lay(inner, held, (&format!("{prefix}{}", entry.prefix), depth + 1), rows, loading);
                }
            }
        }
        // By default, other columns are mapped by name only where no map is nested.
        let is_flat = depth == 0 && !entries.iter().any(|(_, it)| matches!(it.filling, Filling::Map(_)));
        if let Some(class) = class.filter(|_| lineage.iter().find_map(|it| it.auto_mapping).unwrap_or(is_flat)) {
            slots.extend(self.unwritten_slots(class, prefix, &slots, rows, loading));
        }
        if slots.iter().any(|it| !it.sources.is_empty()) {
            self.filled.extend(lineage.iter().map(|it| it.place));
        }
        self.slot_count += slots.len().max(entries.len());
        let place = lineage.iter().find(|it| !it.entries.is_empty()).map_or(map.place, |it| it.place);
        self.laid.push(Laid { class, is_outermost: depth == 0, place, slots });
    }

    fn sources(&self, label: &str, class: Option<Sym>, rows: &Rows, loading: &mut Loading) -> Vec<(Table, Name)> {
        let labelled = rows.outputs.iter().filter(|(own, ..)| own.eq_ignore_ascii_case(label));
        let mut sources = Vec::from_iter(labelled.map(|(_, table, column)| (*table, *column)));
        if let Some(table) = self.starred_for(class, rows).filter(|_| sources.is_empty()) {
            sources.push((table, self.catalog.column(table, label)));
            loading.implied.extend(&sources);
        }
        sources
    }

    fn starred_for(&self, class: Option<Sym>, rows: &Rows) -> Option<Table> {
        let named = rows.starred.iter().find(|table| self.is_named_after(class, **table));
        named.or(rows.starred.first().filter(|_| rows.starred.len() == 1)).copied()
    }

    fn is_named_after(&self, class: Option<Sym>, table: Table) -> bool {
        class.is_some_and(|it| is_named_after(&self.resolver.program[it].name, &table.name))
    }

    fn unwritten_slots(
        &self,
        class: Sym,
        prefix: &str,
        taken: &[Slot],
        rows: &Rows,
        loading: &mut Loading,
    ) -> Vec<Slot<'a>> {
        let free = fields(self.resolver, class).into_iter().filter(|field| {
            taken.iter().all(|it| it.field != Some((class, *field)))
                && held_class(self.resolver, *field, class).is_none()
        });
        let slot = |field: Sym| {
            let name = format!("{prefix}{}", snake_at_each_capital(&self.resolver.program[field].name));
            let output = rows.outputs.iter().find(|(label, ..)| is_respelling(label, &name));
            // Where a map lists the columns, a field that it leaves out is seldom one.
            let label = output.map(|(label, ..)| label.clone()).or(taken.is_empty().then_some(name))?;
            let sources = self.sources(&label, Some(class), rows, loading);
            (!sources.is_empty()).then_some(Slot { field: Some((class, field)), written: None, sources })
        };
        free.filter_map(slot).collect()
    }

    /// The tables that give most of a map's columns in one statement, with how many.
    fn leading(&self, laid: &Laid) -> Vec<(Table, usize)> {
        let mut counts = BTreeMap::<Table, usize>::new();
        laid.slots.iter().flat_map(|it| &it.sources).for_each(|(table, _)| *counts.entry(*table).or_default() += 1);
        let rank = |(table, count): &(Table, usize)| (self.is_named_after(laid.class, *table), *count);
        let best = counts.iter().map(|(table, count)| rank(&(*table, *count))).max();
        counts.into_iter().filter(|it| Some(rank(it)) == best).collect()
    }

    pub fn add_to(self, links: &mut Links) {
        // A map's main table is the one that leads in the statement that fills it best.
        let mut main = HashMap::<Place, (Table, usize)>::default();
        let leading = Vec::from_iter(self.laid.iter().map(|it| self.leading(it)));
        for (laid, leading) in self.laid.iter().zip(&leading) {
            let rank = |(table, count): (Table, usize)| (self.is_named_after(laid.class, table), count);
            for leader in leading {
                let known = main.entry(laid.place).or_insert(*leader);
                *known = if rank(*leader) > rank(*known) { *leader } else { *known };
            }
        }
        for (laid, leading) in self.laid.iter().zip(&leading) {
            let Some((main, most)) = main.get(&laid.place).copied() else { continue };
            // As an archive is, that has the main table's columns.
            let is_like_main =
                |(table, count): &(Table, usize)| *table == main || laid.is_outermost && count * 4 >= most * 3;
            let own =
                Vec::from_iter(leading.iter().filter(|it| is_like_main(it)).map(|(table, _)| *table).chain([main]));
            laid.slots.iter().for_each(|slot| self.link(slot, &own, links));
        }
    }

    /// The last of the map's `own` tables is its main one.
    fn link(&self, slot: &Slot, own: &[Table], links: &mut Links) {
        let mut sources = slot.sources.clone();
        if sources.iter().any(|(table, _)| own.contains(table)) {
            sources.retain(|(table, _)| own.contains(table));
        } else if let (Some(main), Some((_, entry))) = (own.last(), slot.written.filter(|_| sources.is_empty())) {
            let listed = entry.columns.iter().filter(|it| self.catalog.has_column(*main, it));
            sources.extend(listed.map(|it| (*main, self.catalog.column(*main, it))));
        }
        for (table, column) in sources {
            let is_plain =
                slot.written.is_some_and(|(_, it)| it.columns.iter().any(|it| it.eq_ignore_ascii_case(&column)));
            // An alias shields a field of another name from the column, unless the class is the table's own.
            let field = slot.field.filter(|(class, field)| {
                is_plain
                    || is_respelling(&self.resolver.program[*field].name, &column)
                    || self.is_named_after(Some(*class), table)
                    || self.catalog.is_secret(table, &column)
            });
            let bindings = if own.contains(&table) { &mut links.firm } else { &mut links.loose };
            bindings.extend(field.map(|(class, field)| Binding { class, field, table, column }));
            if let Some((map, entry)) = slot.written.filter(|_| is_plain || field.is_some()) {
                let symbol = format!("{}.{}", last_word(&map.namespace), map.id);
                links.mentions.push(Mention {
                    kind: MentionKind::ResultMap,
                    place: entry.place,
                    symbol,
                    table,
                    column: Some(column),
                });
            }
        }
    }
}
