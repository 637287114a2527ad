//! The lines outside any query that name a field: lists in a `Meta`, an admin, a form or a serializer, and code that
//! uses a row's attribute.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{ExprKind, Family, Name};

use super::models::ModelId;
use super::orm::unsigned;
use super::values::{Kind, Object, Thing, distinct};
use super::written::{argument, attributes, bases, class_value, keyword, made_by, meta, text, within};
use super::{Django, statement};
use crate::code::name_around;
use crate::{Mention, MentionKind, Mode, Place};

/// The attributes whose strings, or whose keys, are fields.
const FIELD_LISTS: &str = "fields exclude read_only_fields readonly_fields extra_kwargs widgets labels help_texts \
    error_messages field_classes localized_fields ordering ordering_fields search_fields filterset_fields filter_fields \
    lookup_field slug_field date_field list_display list_display_links list_filter list_editable list_select_related \
    raw_id_fields autocomplete_fields date_hierarchy radio_fields sortable_by fk_name unique_together index_together \
    get_latest_by order_with_respect_to USERNAME_FIELD EMAIL_FIELD REQUIRED_FIELDS";
/// Those that hold such lists further down.
const NESTED_LISTS: &str = "fieldsets add_fieldsets prepopulated_fields validators";

impl Django<'_> {
    pub(super) fn mentions(&self, classes: &[Sym]) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for &class in classes {
            if let Some(model) = self.models.of_class(class).or_else(|| self.model_of_class(class)) {
                self.add_lists(class, model, &mut mentions);
            }
        }
        let fields = self.models.all.iter().flat_map(|it| &it.fields);
        let mut names = Vec::from_iter(fields.flat_map(|it| [it.name, Name::from(&format!("{}_id", it.name))]));
        names.sort();
        names.dedup();
        let sites = names.into_iter().flat_map(|it| self.program.mentions(it));
        sites
            .filter(|it| self.program.family(it.file) == Family::Python)
            .for_each(|it| self.add_use(it, &mut mentions));
        mentions
    }

    /// The model that a serializer, a form, a filter, an admin or a view is for.
    pub(super) fn model_of_class(&self, class: Sym) -> Option<ModelId> {
        let (resolver, unit) = (self.resolver, self.program.unit(class.file));
        let named = |site: Site| self.models.referred_to(resolver, site, site.file);
        let registered = || {
            let beside = |it: Site| self.program.unit(it.file)[it.expr].parent.map(|call| it.file.site(call));
            let is_register = |it: &Site| {
                self.program.unit(it.file)[self.program.unit(it.file).head(it.expr)].name() == Some("register".into())
            };
            let mut calls =
                self.program.mentions(unit[class.def].name).filter(|it| resolver.definition(*it) == Some(class));
            let call = unit.annotation(class.def, "register").map(|it| class.file.site(it));
            named(argument(resolver, call.or_else(|| calls.find_map(|it| beside(it).filter(is_register)))?, 0, "")?)
        };
        match self.instance_of(class) {
            Thing::Object(view @ Object { kind: Kind::View(_), .. }) => self.model_of_view(view, &[]),
            Thing::Object(Object { model: Some(model), .. }) => Some(model),
            _ if bases(resolver, class).iter().any(|it| it.ends_with("Admin") || it.ends_with("Inline")) => {
                class_value(resolver, class, "model").and_then(named).or_else(registered)
            }
            _ => self.meta_model(class),
        }
    }

    fn add_lists(&self, class: Sym, model: ModelId, mentions: &mut Vec<Mention>) {
        let (program, resolver) = (self.program, self.resolver);
        let options = meta(resolver, class).map(|it| resolver.lineage(it)).unwrap_or_default();
        let own = attributes(resolver, &resolver.lineage(class));
        for (member, value) in own.into_iter().chain(attributes(resolver, &options)) {
            let (name, at) = (program[member].name, self.anywhere(value));
            let mut paths = Vec::new();
            if listed(&name, FIELD_LISTS) {
                paths = self.names_in(&at);
            } else if listed(&name, NESTED_LISTS) {
                let string = |it: Site| Some((program.unit(it.file).string(it.expr)?.to_owned(), it));
                paths.extend(within(resolver, value).filter_map(string));
            } else if self.models.of_class(class).is_none() {
                paths.extend(self.source_of(name, value));
            }
            let mut found = statement("", Place::of_sym(program, member));
            if listed(&name, "indexes constraints ordering") {
                self.add_fields(&at, model, &mut found);
            }
            for (path, site) in paths {
                let place = Some(Place::of_site(program, site));
                self.models.look_up(model, &unsigned(&path).replace('.', "__"), Mode::Read, place, &mut found);
            }
            let symbol = program.unit(member.file).qualified_name(member.def);
            mentions.extend(found.touches.iter().filter_map(|it| {
                Some(Mention {
                    kind: MentionKind::Setting,
                    place: it.named_at?,
                    symbol: symbol.clone(),
                    table: it.table,
                    column: it.column,
                })
            }));
        }
    }

    /// The path that a field of a serializer, a form or a filter stands for.
    fn source_of(&self, name: Name, call: Site) -> Option<(String, Site)> {
        let kinds = made_by(self.resolver, call);
        let is_field = |it: &Name| ["Field", "Serializer", "Filter"].iter().any(|end| it.ends_with(end));
        if !kinds.iter().any(is_field)
            || kinds.contains(&"SerializerMethodField".into())
            || keyword(self.resolver, call, "method").is_some()
        {
            return None;
        }
        let written = ["source", "field_name"].into_iter().find_map(|it| keyword(self.resolver, call, it));
        let path = text(self.resolver, written).unwrap_or(name.to_string());
        Some(match (keyword(self.resolver, call, "slug_field"), written) {
            (Some(slug), _) => (format!("{path}__{}", text(self.resolver, Some(slug))?), slug),
            (None, written) => (path, written.unwrap_or(call)),
        })
    }

    /// `row.field`, or `Model(field=…)`, where only Django's rules tell the model.
    fn add_use(&self, site: Site, mentions: &mut Vec<Mention>) {
        let (expr, at) = (&self.program[site], self.anywhere(site));
        let (name, holders) = match expr.kind {
            ExprKind::Field { object, name } => (name, self.things(&at.to(object))),
            ExprKind::Keyword { name, .. } => {
                (name, expr.parent.map(|it| self.constructed(&at.to(it))).unwrap_or_default())
            }
            _ => return,
        };
        let rows = holders.into_iter().filter(|it| matches!(it, Thing::Row(..) | Thing::Model(_)));
        let fields = rows.filter_map(|it| self.models.field(it.model()?, &name));
        // The resolver's own references say more: whether it is a write, and which endpoints lead there.
        let unseen = fields.filter(|it| it.sym.is_none_or(|it| !self.resolver.definitions(site).contains(&it)));
        for (table, column) in distinct(unseen.map(|it| (it.table, it.column))) {
            let symbol = name_around(self.program, site).unwrap_or_default();
            mentions.push(Mention {
                kind: MentionKind::Code,
                place: Place::of_site(self.program, site),
                symbol,
                table,
                column: Some(column),
            });
        }
    }
}
