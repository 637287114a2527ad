//! All that one query sends to the database.

use throughline_program::{Nature, Sym};
use throughline_syntax::Name;

use super::chain::{Chain, Verb};
use super::entities::table_named;
use super::flow::Flow;
use super::models::Models;
use super::query::Query;
use super::runs::At;
use super::texts::Piece;
use crate::{Mapping, Mention, MentionKind, Mode, Place, SqlText, Statement, Table, Touch};

const LIBRARY: &str = "GORM";
/// Of queries inside queries, and of relations of relations.
const NESTING_LIMIT: usize = 4;
/// How many of those one query may have.
const PART_LIMIT: usize = 200;

pub(super) struct Outcome {
    pub statement: Statement,
    pub hooks: Vec<Sym>,
    pub has_unknown_table: bool,
    pub is_cut_short: bool,
    /// The columns that it leaves out by name, and so does not touch.
    pub omitted: Vec<Mention>,
}

/// A table that a query goes to.
#[derive(Clone)]
pub(super) struct Source {
    /// None for a subquery, or a name that is computed.
    pub table: Option<Table>,
    pub named_at: Option<Place>,
    /// What stands after `FROM`.
    pub text: SqlText,
    /// The struct whose fields and relations the query's strings may name.
    pub class: Option<Sym>,
}

pub(super) struct Sender<'s> {
    pub flow: &'s Flow<'s>,
    pub models: &'s Models<'s>,
    pub mapping: &'s Mapping,
    pub outcome: Outcome,
    depth: usize,
    parts: usize,
}

impl<'s> Sender<'s> {
    pub fn new(models: &'s Models<'s>, mapping: &'s Mapping, call: &At) -> Self {
        let statement = Statement::new(LIBRARY, "", models.flow.place(call));
        let outcome = Outcome {
            statement,
            hooks: Vec::new(),
            has_unknown_table: false,
            is_cut_short: false,
            omitted: Vec::new(),
        };
        Self { flow: &models.flow, models, mapping, outcome, depth: 0, parts: 0 }
    }

    pub fn send(&mut self, query: &Query) {
        if query.is_raw() {
            return;
        }
        let sources = self.sources(query);
        self.outcome.has_unknown_table |= sources.is_empty();
        self.outcome.is_cut_short |= query.chain.is_cut_short;
        if self.depth == 0 {
            let class = sources
                .iter()
                .find_map(|it| self.mapping.entity(it.class?).filter(|entity| Some(entity.table) == it.table));
            let subject = class.map(|it| it.name).or(sources.iter().find_map(|it| Some(it.table?.name)));
            self.outcome.statement.name = format!("{}.{}", subject.as_deref().unwrap_or("DB"), query.method);
        }
        sources.iter().for_each(|source| self.send_to(source, query));
    }

    pub fn send_to(&mut self, source: &Source, query: &Query) {
        match query.verb {
            _ if query.chain.has("Association") => {
                let names = query.chain.arguments("Association").flat_map(|it| self.flow.words(it));
                self.association(source, query, &Vec::from_iter(names.map(|(name, _)| name)));
            }
            Verb::Related => self.related(source, query),
            Verb::Find | Verb::Scan | Verb::Count | Verb::Pluck => self.read(source, query),
            Verb::FindOrCreate => {
                self.read(source, query);
                self.write(source, query);
            }
            Verb::Create | Verb::Save | Verb::Update => self.write(source, query),
            Verb::Delete => self.delete(source, query),
            Verb::Link | Verb::Unlink | Verb::Migrate => {}
        }
    }

    /// Runs `part` one level down, unless the query has grown beyond reason.
    pub fn nested(&mut self, part: impl FnOnce(&mut Self)) {
        self.outcome.is_cut_short |= self.parts >= PART_LIMIT;
        if self.depth < NESTING_LIMIT && self.parts < PART_LIMIT {
            (self.depth, self.parts) = (self.depth + 1, self.parts + 1);
            part(self);
            self.depth -= 1;
        }
    }

    /// `Table` comes before `Model`, and that before the value.
    fn sources(&mut self, query: &Query) -> Vec<Source> {
        let (flow, chain) = (self.flow, &query.chain);
        let mut models = query.models(flow);
        if !chain.has("Model") && chain.generic.is_none() {
            let is_own =
                |class: &Sym| !chain.has("Table") || chain.lacks_model && self.mapping.entity(*class).is_some();
            let mut implied = query.implied_models(flow);
            if chain.is_handed_in && !chain.has("Table") {
                // The value may be a view of the model, which it then embeds.
                let model =
                    |class| flow.resolver.lineage(class).into_iter().find(|it| self.mapping.entity(*it).is_some());
                implied = implied.into_iter().filter_map(model).collect();
            }
            models = implied.into_iter().map(|class| (class, !is_own(&class))).collect();
        }
        let mut sources = Vec::new();
        for link in chain.named("Table") {
            for text in link.arguments.iter().take(1).flat_map(|it| flow.table_texts(it)) {
                let mut text = self.models.naming.filled(&text, &self.mapping.catalog);
                // A subquery is read apart, as one of the link's values.
                for piece in &mut text.0 {
                    if let Piece::Known(known, _) = piece {
                        *known = known.replace("(?)", "(SELECT 1)");
                    }
                }
                let is_computed = text.0.iter().any(|it| matches!(it, Piece::Number(_)));
                let source = self.written_source(flow.sql(&text), models.first().map(|it| it.0));
                if is_computed && source.table.is_some_and(|it| it.name.contains('0')) {
                    self.outcome.has_unknown_table = true;
                } else if text.whole().is_none_or(|it| !it.is_empty()) {
                    sources.push(source);
                }
            }
        }
        for (class, _) in models.iter().filter(|(_, is_elsewhere)| !is_elsewhere) {
            sources.extend(self.sources_of(*class));
        }
        if sources.is_empty() && chain.arguments("Model").chain(query.value()).any(|it| is_casbin_rule(flow, it)) {
            sources.push(self.source_named("casbin_rule", None));
        }
        if is_blurred(chain, query, flow, &sources) { Vec::new() } else { sources }
    }

    fn written_source(&self, text: SqlText, class: Option<Sym>) -> Source {
        let whole = text.between("SELECT 1 FROM ", "");
        let (catalog, usage) = (&self.mapping.catalog, whole.usage(&self.mapping.catalog));
        let first =
            usage.uses.iter().find(|it| it.column.is_none()).filter(|_| !text.text().trim_start().starts_with('('));
        let table = first.map(|it| catalog.table(it.table.schema.as_deref(), &it.table.name));
        Source { table, named_at: first.and_then(|it| whole.place_at(it.at?)), text, class }
    }

    /// A `TableName` method may choose between several.
    pub fn sources_of(&mut self, class: Sym) -> Vec<Source> {
        let names = self.models.naming.tables(self.flow, class, &self.mapping.catalog);
        self.outcome.has_unknown_table |= names.is_empty() || names.contains(&None);
        names.into_iter().flatten().map(|name| self.source_named(&name, Some(class))).collect()
    }

    fn source_named(&self, name: &str, class: Option<Sym>) -> Source {
        let (table, mut text) = (table_named(&self.mapping.catalog, name), SqlText::default());
        text.push_implied(&format!(
            "{}`{}`",
            table.schema.map(|it| format!("`{it}`.")).unwrap_or_default(),
            table.name
        ));
        Source { table: Some(table), named_at: None, text, class }
    }

    pub fn touch(&mut self, source: &Source, mode: Mode) {
        if let Some(table) = source.table {
            self.outcome.statement.add(Touch { table, column: None, mode, named_at: source.named_at, is_sure: true });
        }
    }

    /// The column that a key or a field's name stands for.
    pub fn column(&self, source: &Source, name: &str) -> Option<Name> {
        let (catalog, table) = (&self.mapping.catalog, source.table?);
        let name = name
            .strip_prefix(table.name.as_str())
            .and_then(|it| it.strip_prefix('.'))
            .unwrap_or(name)
            .trim_matches('`');
        let model = source.class.map(|it| self.models.of(it));
        let is_unmapped = catalog.known(table).is_none_or(|it| it.columns.is_empty());
        let is_plain =
            !name.is_empty() && name.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_');
        let own = model.as_ref().and_then(|it| it.column(name)).map(|it| it.name.as_str());
        let found = own.or((catalog.has_column(table, name) || is_unmapped && is_plain).then_some(name))?;
        Some(catalog.column(table, found))
    }

    /// False if `name` is no column.
    pub fn name(&mut self, source: &Source, name: &str, mode: Mode, place: Place) -> bool {
        let found = source.table.zip(self.column(source, name));
        found.inspect(|(table, column)| self.outcome.statement.name_column(*table, *column, mode, place)).is_some()
    }

    /// Gives the column that `name` stands for.
    pub fn omit(&mut self, source: &Source, name: &str, place: Place) -> Option<Name> {
        let (table, column) = (source.table?, self.column(source, name)?);
        let symbol = self.outcome.statement.name.clone();
        self.outcome.omitted.push(Mention { kind: MentionKind::Setting, place, symbol, table, column: Some(column) });
        Some(column)
    }

    pub fn imply(&mut self, source: &Source, name: &str, mode: Mode) {
        if let Some(table) = source.table {
            self.outcome.statement.imply_column(table, self.mapping.catalog.column(table, name), mode);
        }
    }

    pub fn hooks(&mut self, class: Option<Sym>, chain: &Chain, names: &str) {
        if chain.named("Session").any(|it| self.flow.sets(it, "SkipHooks")) {
            return;
        }
        for (class, name) in class.into_iter().flat_map(|class| names.split(' ').map(move |name| (class, name))) {
            let method = self.flow.resolver.members_of(class, name.into()).first().copied();
            let is_new = |it: &Sym| self.flow.program[*it].kind.is_callable() && !self.outcome.hooks.contains(it);
            let method = method.filter(is_new);
            self.outcome.hooks.extend(method);
        }
    }
}

/// The model of Casbin's adapter, which applications query as one of their own.
fn is_casbin_rule(flow: &Flow, value: &At) -> bool {
    let is_rule =
        |it: &Nature| matches!(it, Nature::Foreign(name) if name.contains("casbin") && name.ends_with(".CasbinRule"));
    let natures = flow.resolver.natures_in(value.site, &value.run.frame);
    natures.iter().any(|it| if let Nature::Sequence(items) = it { items.iter().any(is_rule) } else { is_rule(it) })
}

/// Whether several tables came through a field or a captured variable, which holds one of them for each object. Branches
/// of the query's own code are another matter: each of those may run.
fn is_blurred(chain: &Chain, query: &Query, flow: &Flow, sources: &[Source]) -> bool {
    let has_several = sources.iter().any(|it| it.table != sources[0].table);
    let mut subjects = chain.arguments("Model Table").chain(query.value().filter(|_| !query.names_its_table()));
    has_several
        && subjects.any(|value| {
            let mut is_shared = false;
            flow.search(value, |at| {
                let is_constant = || flow.program[at.run.function].kind.is_variable();
                is_shared |= at.run.is_any() && !is_constant();
                !is_shared && flow.structs_among(flow.resolver.classes_in(at.site, &at.run.frame)).is_empty()
            });
            is_shared
        })
}
