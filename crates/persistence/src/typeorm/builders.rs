//! The statement that a query builder comes to: its aliases, joins, fragments and selection.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::listed;

use super::chains::Chain;
use super::receivers::Receiver;
use super::{Sent, TypeOrm};
use crate::script::{Reading, Term, spelled_table};
use crate::{Catalog, Field, Mode, SqlText, Statement, Table};

/// A quoted value or a `:parameter`, which names nothing, or a dotted name.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"'[^']*'|:[.\w]+|(?i:\bas\s+\S+)|[\w"`]+(?:\.[\w"`]+)*\(?"#).expect("valid"));
const CONDITIONS: &str = "where andWhere orWhere having andHaving orHaving";
const FRAGMENTS: &str = "groupBy addGroupBy orderBy addOrderBy distinctOn returning orUpdate";
const WRITES: &str = "insert update delete softDelete restore";

#[derive(Clone, Copy)]
struct Source {
    table: Table,
    model: Option<usize>,
}

struct Builder<'b> {
    orm: &'b TypeOrm<'b>,
    catalog: &'b Catalog,
    main: Option<Source>,
    aliases: Vec<(String, Source)>,
    /// The aliases whose whole entities are in the result.
    selected: Vec<String>,
    statement: Statement,
}

impl TypeOrm<'_> {
    /// `start` makes the builder, and `later` is a call that is given it back, if that is the one asked about.
    pub(super) fn sent_by_builder(&self, start: &Term, later: Option<&Term>, catalog: &Catalog) -> Sent {
        let (values, mut chain) = (&self.values, Chain::default());
        self.follow_builder(start, false, &mut chain);
        if let Some(later) = later {
            chain.givers.clear();
            self.follow_builder(later, false, &mut chain);
        }
        let mut builder = self.builder(start, catalog);
        builder.statement.place = values.place(later.unwrap_or(start));
        chain.calls.iter().for_each(|(call, is_inner)| builder.add_source(call, *is_inner));
        chain.calls.iter().for_each(|(call, is_inner)| builder.add_clause(call, *is_inner));
        // One that is returned before anything is asked of it is its callers' to explain.
        let is_handed_on = !chain.givers.is_empty();
        builder.finish(&chain, is_handed_on);
        if let Some(main) = builder.main {
            let name = main.model.map_or(main.table.name, |it| self.entities.models[it].entity.name);
            builder.statement.name = format!("{name}.{}", values.name(start));
        }
        let has_table = builder.statement.tables().next().is_some();
        Sent {
            has_unknown_table: builder.main.is_none() && !has_table && !is_handed_on,
            statements: Vec::from_iter(has_table.then_some(builder.statement)),
            is_understood: true,
            ..Sent::default()
        }
    }

    pub(super) fn main_entity(&self, start: &Term) -> Option<usize> {
        self.builder(start, &Catalog::default()).main?.model
    }

    fn builder<'b>(&'b self, start: &Term, catalog: &'b Catalog) -> Builder<'b> {
        let (values, arguments, statement) = (&self.values, self.values.arguments(start), self.statement(None, start));
        let mut builder =
            Builder { orm: self, catalog, main: None, aliases: Vec::new(), selected: Vec::new(), statement };
        match values.receiver(start).map(|it| self.receiver(&it)) {
            Some(Receiver::Repository(models)) => {
                if let Some(model) = models.first() {
                    builder.add_alias(builder.of_model(*model), arguments.first(), true);
                    let closure =
                        self.entities.details[*model].closure.filter(|_| values.name(start) != "createQueryBuilder");
                    closure.inspect(|it| builder.statement.touch(*it, Mode::Read));
                }
            }
            _ => {
                if let Some(source) = arguments.first().and_then(|it| builder.source(it)) {
                    builder.add_alias(source, arguments.get(1), true);
                }
            }
        }
        builder
    }
}

impl Builder<'_> {
    fn of_model(&self, model: usize) -> Source {
        Source { table: self.orm.entities.models.table(model), model: Some(model) }
    }

    /// An entity, or a table by its name.
    fn source(&self, term: &Term) -> Option<Source> {
        let (values, reading) = (&self.orm.values, self.orm.values.read(term));
        if let Some(model) = self.orm.entities.named_by(&reading, values).first() {
            return Some(self.of_model(*model));
        }
        let (text, _) = values.texts_in(&reading).pop()?;
        let (schema, name) = text.split_once('.').map_or((None, &*text), |(schema, name)| (Some(schema), name));
        let is_name = !name.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_.".contains(it));
        is_name.then(|| Source { table: spelled_table(self.catalog, schema, name), model: None })
    }

    fn aliased(&self, alias: &str) -> Option<Source> {
        self.aliases.iter().rev().find(|(own, _)| own == alias).map(|(_, source)| *source)
    }

    fn add_alias(&mut self, source: Source, alias: Option<&Term>, is_main: bool) -> String {
        let entity = source.model.map_or(source.table.name, |it| self.orm.entities.models[it].entity.name);
        let alias = alias.and_then(|it| self.orm.values.text(it)).unwrap_or_else(|| entity.to_string());
        self.aliases.push((alias.clone(), source));
        if is_main {
            // `from` on a builder that has an entity already adds a second table.
            self.selected.extend(self.main.is_none().then(|| alias.clone()));
            self.main = Some(source);
        }
        alias
    }

    fn add_source(&mut self, call: &Term, is_inner: bool) {
        let (values, models) = (&self.orm.values, &self.orm.entities.models);
        let (method, arguments) = (values.name(call), values.arguments(call));
        if listed(method, "from addFrom into update") || method == "relation" && arguments.len() == 2 {
            let Some(source) = arguments.first().and_then(|it| self.source(it)) else { return };
            let is_main = !is_inner && method != "addFrom";
            self.add_alias(source, arguments.get(1).filter(|_| method.ends_with("rom")), is_main);
            if !is_main {
                self.statement.touch(source.table, Mode::Read);
            }
        } else if method.starts_with("leftJoin")
            || method.starts_with("innerJoin")
            || method.starts_with("loadRelation")
        {
            let arguments = arguments.get(usize::from(method.contains("AndMap"))..).unwrap_or_default();
            let Some(joined) = arguments.first() else { return };
            let text = values.text(joined).unwrap_or_default();
            let owner = text.split_once('.').and_then(|(alias, path)| Some((self.aliased(alias)?, path)));
            let source = match owner {
                Some((owner, path)) => owner.model.and_then(|it| models[it].relation(path)).map(|relation| {
                    models.join(relation, &mut self.statement);
                    self.of_model(relation.target)
                }),
                None => self.source(joined),
            };
            let Some(source) = source else {
                let is_subquery =
                    !values.results_of(joined).is_empty() || values.text(joined).is_none_or(|it| it.contains('('));
                return self.statement.unknown.extend((!is_subquery).then(|| values.place(call)));
            };
            self.statement.touch(source.table, Mode::Read);
            let alias = self.add_alias(source, arguments.get(1), false);
            self.selected.extend((method.contains("JoinAnd") && !is_inner).then_some(alias));
        }
    }

    fn add_clause(&mut self, call: &Term, is_inner: bool) {
        let (orm, values) = (self.orm, &self.orm.values);
        let (method, arguments) = (values.name(call), values.arguments(call));
        let (first, model) = (|| values.read_all(arguments.first()), self.main.and_then(|it| it.model));
        match (method, model) {
            ("select" | "addSelect", _) if !arguments.is_empty() => {
                let items = first();
                if method == "select" && !is_inner {
                    self.selected.clear();
                }
                let whole = values.texts_in(&items).into_iter().map(|(text, _)| text.trim_end_matches(".*").to_owned());
                self.selected.extend(whole.filter(|_| !is_inner));
                self.add_fragments(&items);
            }
            ("setFindOptions", Some(model)) => orm.find(model, &first(), true, &mut self.statement),
            _ if listed(method, CONDITIONS) || listed(method, FRAGMENTS) => {
                let given = first();
                self.add_fragments(&given);
                model.inspect(|model| orm.filter(*model, &given, &mut self.statement));
                for entry in given.entries.iter().filter(|it| it.name.contains('.')) {
                    let mut key = SqlText::default();
                    key.push(&entry.name, entry.place);
                    self.add_fragment(&key);
                }
            }
            _ if method.contains("Join") => {
                let condition = arguments.get(2 + usize::from(method.contains("AndMap")));
                self.add_fragments(&values.read_all(condition));
            }
            _ => {}
        }
    }

    fn add_fragments(&mut self, given: &Reading) {
        self.orm.values.fragments(given).iter().for_each(|fragment| self.add_fragment(fragment));
    }

    /// TypeORM rewrites `alias.field` to the column, and leaves the rest as it is.
    fn add_fragment(&mut self, fragment: &SqlText) {
        for word in WORD.find_iter(fragment.text()).filter(|it| !it.as_str().contains(['\'', ':', '(', ' '])) {
            let name = word.as_str().replace(['"', '`'], "");
            let (source, path) = match name.split_once('.') {
                Some((alias, path)) => (self.aliased(alias), path),
                None => (self.main.filter(|_| self.aliased(&name).is_none()), &*name),
            };
            let Some((source, place)) = source.zip(fragment.place_at(word.start())) else { continue };
            let fields = source.model.map_or(&[][..], |it| &self.orm.entities.models[it].entity.fields);
            let is_meant =
                |it: &&Field| it.name == path || path.strip_prefix(&*it.name).is_some_and(|it| it.starts_with('.'));
            let field = fields.iter().find(is_meant).or_else(|| fields.iter().find(|it| it.column == path));
            let is_column = name.contains('.') && self.catalog.has_column(source.table, path);
            let column =
                field.map(|it| it.column).or_else(|| is_column.then(|| self.catalog.column(source.table, path)));
            column.inspect(|it| self.statement.name_column(source.table, *it, Mode::Read, place));
        }
        // What is left to find is the tables of subqueries, and the splices.
        fragment.between("SELECT 1 WHERE ", "").add_to(&mut self.statement, self.catalog);
    }

    fn finish(&mut self, chain: &Chain, is_handed_on: bool) {
        let (orm, values, models) = (self.orm, &self.orm.values, &self.orm.entities.models);
        let outer = || chain.calls.iter().filter(|(_, is_inner)| !is_inner).map(|(call, _)| call);
        let called = |names: &str| outer().find(|it| listed(values.name(it), names));
        let Some(main) = self.main else { return };
        if let Some(call) = called("relation") {
            let name = values.arguments(call).last().and_then(|it| values.text(it)).unwrap_or_default();
            let Some(relation) = main.model.and_then(|it| models[it].relation(&name)) else {
                return self.statement.unknown.push(values.place(call));
            };
            if called("loadOne loadMany").is_some() {
                models.join(relation, &mut self.statement);
                self.statement.touch_entity(&models[relation.target].entity, Mode::Read);
            }
            if called("add set remove addAndRemove").is_some() {
                models.link(relation, Mode::Write, &mut self.statement);
            }
            return;
        }
        match (called(WRITES).map(|it| values.name(it)), main.model) {
            (Some("delete"), Some(model)) => orm.delete(model, &mut self.statement),
            (Some("softDelete" | "restore"), Some(model)) => orm.mark_deleted(model, &mut self.statement),
            (Some(_), model) => {
                let given = outer().filter(|it| listed(values.name(it), "set values update"));
                let rows = Vec::from_iter(given.filter_map(|it| values.arguments(it).pop()));
                let mut row = values.read_all(&rows);
                row.ends.retain(|it| orm.entities.named_by(&values.read(it), values).is_empty());
                self.statement.touch(main.table, Mode::Write);
                model.inspect(|it| orm.set_columns(*it, row, &mut self.statement));
            }
            (None, _) if is_handed_on && outer().next().is_none() => {}
            (None, _) => {
                self.statement.touch(main.table, Mode::Read);
                let gives = |it: &&Term| values.name(it).starts_with("get") && values.name(it) != "getParameters";
                let only_counts = |it: &Term| listed(values.name(it), "getCount getExists getQuery");
                if is_handed_on || outer().any(|it| gives(&it)) && outer().filter(gives).all(only_counts) {
                    return;
                }
                for model in Vec::from_iter(self.selected.iter().filter_map(|it| self.aliased(it)?.model)) {
                    self.statement.touch_entity(&models[model].entity, Mode::Read);
                }
            }
        }
    }
}
