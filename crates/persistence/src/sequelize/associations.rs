//! `hasMany`, `belongsTo` and their like, as calls and as decorators, with the keys and tables that they bring.

use throughline_core::text::listed;
use throughline_program::{FileId, Sym};
use throughline_syntax::Name;

use super::Sequelize;
use crate::code::members;
use crate::naming::{capitalised, decapitalised};
use crate::plurals::plural;
use crate::script::{Link, OnDelete, Reading, Relation, Term, spelled_table};
use crate::{Mapping, Mention, MentionKind, Place};

const KINDS: &str = "hasOne hasMany belongsTo belongsToMany";

struct Association {
    kind: String,
    owner: usize,
    target: usize,
    alias: Option<Name>,
    options: Reading,
    /// What a decorator is given after its target, in place of `through` or `foreignKey`.
    second: Option<Term>,
    place: Place,
}

impl Sequelize<'_> {
    pub(super) fn add_associations(&mut self, files: &[FileId], mapping: &mut Mapping) {
        let (values, mut all) = (&self.values, Vec::new());
        for &file in files {
            let sites = values.program.unit(file).exprs().map(|(expr, _)| file.site(expr));
            let calls = sites.filter(|it| values.called_at(*it).is_some_and(|name| listed(&name, KINDS)));
            all.extend(calls.filter_map(|it| values.afresh(|| self.called(&values.term(it)))));
        }
        all.extend((0..self.definitions.len()).flat_map(|model| values.afresh(|| self.decorated(model))));
        for association in all {
            self.values.refuel();
            self.add(association, mapping);
        }
    }

    fn called(&self, call: &Term) -> Option<Association> {
        let (values, arguments) = (&self.values, self.values.arguments(call));
        let (owner, target) =
            (*self.models_of(&values.receiver(call)?).first()?, *self.models_of(arguments.first()?).first()?);
        let options = values.read_all(arguments.get(1));
        let named =
            values.text_of(&options, "as").or_else(|| values.text_of(&values.read_key(&options, "as"), "plural"));
        let (kind, alias) = (values.name(call).into(), named.map(|it| Name::from(&it)));
        Some(Association { kind, owner, target, alias, options, second: None, place: values.place(call) })
    }

    fn decorated(&self, owner: usize) -> Vec<Association> {
        let values = &self.values;
        let association = |(name, field)| {
            let mark = values.decorator(field, "HasOne HasMany BelongsTo BelongsToMany")?;
            let (arguments, kind) = (values.arguments(&mark), decapitalised(values.name(&mark)));
            let target = *self.models_of(values.results_of(arguments.first()?).first()?).first()?;
            let (options, second) = (values.options(&mark), arguments.get(1).cloned());
            Some(Association { kind, owner, target, alias: Some(name), options, second, place: values.place(&mark) })
        };
        self.members(owner).into_iter().filter_map(association).collect()
    }

    fn members(&self, model: usize) -> Vec<(Name, Sym)> {
        let lineage = self.definitions[model].class.map(|it| self.values.resolver.lineage(it)).unwrap_or_default();
        members(self.values.program, lineage).map(|it| (self.values.program[it].name, it)).collect()
    }

    fn add(&mut self, association: Association, mapping: &mut Mapping) {
        let Association { owner, target, alias, place, ref options, ref second, ref kind } = association;
        let values = &self.values;
        let (is_list, target_name) = (kind.ends_with("Many"), self.definitions[target].name);
        let name =
            alias.unwrap_or_else(|| Name::from(&if is_list { plural(&target_name) } else { singular(&target_name) }));
        let own_key = self.given_key(options, "foreignKey").or_else(|| values.texts(second.as_ref()?).pop());
        let on_delete = match values.text_of(options, "onDelete").map(|it| it.to_uppercase()).as_deref() {
            Some("CASCADE") => OnDelete::Cascade,
            Some("SET NULL") => OnDelete::Reset,
            None if kind == "belongsToMany" => OnDelete::Cascade,
            _ => OnDelete::Nothing,
        };
        let link = match kind.as_str() {
            "belongsToMany" => match self.through(&association, mapping) {
                Some(link) => link,
                None => return,
            },
            "belongsTo" => Link::Own(vec![self.key_column(owner, target, alias, own_key, place, mapping)]),
            _ => {
                let columns = vec![self.key_column(target, owner, alias.filter(|_| !is_list), own_key, place, mapping)];
                // The constraint is on the target's table, whether or not the target tells of it.
                let link = Link::Own(columns.clone());
                let (name, is_list) = (Name::default(), false);
                self.models.0[target].relations.push(Relation {
                    name,
                    owner: target,
                    target: owner,
                    link,
                    is_list,
                    on_delete,
                });
                Link::Theirs(columns)
            }
        };
        self.models.0[owner].relations.push(Relation { name, owner, target, link, is_list, on_delete });
    }

    /// A name, or the `name` of an object.
    fn given_key(&self, options: &Reading, key: &str) -> Option<(String, Place)> {
        let (values, given) = (&self.values, self.values.read_key(options, key));
        values.texts_in(&given).pop().or_else(|| values.texts(given.first("name")?).pop())
    }

    fn default_key(&self, referred: usize, alias: Option<Name>) -> String {
        let definition = &self.definitions[referred];
        singular(&alias.unwrap_or(definition.name)) + &capitalised(&definition.key())
    }

    /// The column of `holder` that refers to `referred`, which is added where the model does not declare it.
    fn key_column(
        &mut self,
        holder: usize,
        referred: usize,
        alias: Option<Name>,
        given: Option<(String, Place)>,
        place: Place,
        mapping: &mut Mapping,
    ) -> Name {
        let values = &self.values;
        let refers = |(_, field): &(Name, _)| {
            let targets = values.decorator(*field, "ForeignKey").map(|it| values.arguments(&it)).unwrap_or_default();
            targets.iter().flat_map(|it| values.results_of(it)).any(|it| self.models_of(&it).contains(&referred))
        };
        let marked = || Some(self.members(holder).into_iter().find(refers)?.0);
        let name = given.as_ref().map(|(name, _)| Name::from(name)).or_else(marked);
        let name = name.unwrap_or_else(|| Name::from(&self.default_key(referred, alias)));
        let entity = &self.models[holder].entity;
        let known = entity.field(&name).or_else(|| entity.fields.iter().find(|it| it.column == name)).cloned();
        let field = known
            .unwrap_or_else(|| self.definitions[holder].field(name, place, entity.table, values, &mapping.catalog));
        mapping
            .mentions
            .extend(given.map(|(_, place)| self.models.mention(MentionKind::Setting, holder, &field, place)));
        let (column, fields) = (field.column, &mut self.models.0[holder].entity.fields);
        if fields.iter().all(|it| it.column != column) {
            fields.push(field);
        }
        column
    }

    fn through(&mut self, association: &Association, mapping: &mut Mapping) -> Option<Link> {
        let Association { owner, target, place, ref options, ref second, .. } = *association;
        let (values, given) = (&self.values, self.values.read_key(options, "through"));
        let mut terms = Vec::from_iter(options.first("through").or(second.as_ref()).cloned());
        terms.extend(given.first("model").cloned());
        terms.extend(Vec::from_iter(terms.iter().flat_map(|it| values.results_of(it))));
        let text = terms.iter().find_map(|it| values.text(it));
        let model =
            terms.iter().flat_map(|it| self.models_of(it)).next().or_else(|| self.model_named(text.as_deref()?));
        let keys = [(owner, self.given_key(options, "foreignKey")), (target, self.given_key(options, "otherKey"))];
        if let Some(model) = model {
            let columns = keys.map(|(side, given)| self.key_column(model, side, None, given, place, mapping));
            return Some(Link::Through(self.models.table(model), columns.into()));
        }
        let (table, symbol) = (spelled_table(&mapping.catalog, None, &text?), self.definitions[owner].name.to_string());
        let key = |(side, given): (usize, Option<(String, Place)>)| {
            let name = given.map_or_else(|| self.default_key(side, None), |(name, _)| name);
            Name::from(&self.definitions[owner].underscored(&name, values))
        };
        let columns = keys.map(key);
        for column in columns.map(Some).into_iter().chain([None]) {
            mapping.add_table(Mention { kind: MentionKind::Field, place, symbol: symbol.clone(), table, column });
        }
        Some(Link::Through(table, columns.into()))
    }
}

/// Regular plurals only, since most models are named in the singular already.
fn singular(name: &str) -> String {
    let stems = [name.strip_suffix("ies").map(|it| format!("{it}y")), name.strip_suffix('s').map(str::to_owned)];
    let is_single = ["ss", "us", "is", "news"].iter().any(|end| name.to_lowercase().ends_with(end));
    let stem = stems
        .into_iter()
        .flatten()
        .chain(name.strip_suffix("es").map(str::to_owned))
        .find(|it| plural(it) == name && !it.ends_with("sse"));
    stem.filter(|_| !is_single).unwrap_or_else(|| name.into())
}
