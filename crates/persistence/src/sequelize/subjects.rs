//! Which model a value is, or is a row of. Models are often loaded from a folder into one object, so a member that
//! nothing explains goes by its name.

use throughline_core::text::listed;
use throughline_syntax::{ExprKind, Name};

use super::Sequelize;
use crate::plurals::plural;
use crate::script::{Relation, Term, each_once};

const GIVE_THEIR_MODEL: &str = "scope unscoped schema withScope withoutScope";
const GIVE_ROWS: &str =
    "findAll findOne findByPk findById find findOrCreate findOrBuild create bulkCreate build upsert";
const GIVE_THEIR_ROW: &str = "save update reload set get toJSON";
const VERBS: [&str; 7] = ["get", "set", "add", "remove", "has", "count", "create"];

impl Sequelize<'_> {
    pub(super) fn model_named(&self, name: &str) -> Option<usize> {
        let class = |it: &super::Definition| it.class.map(|class| self.values.program[class].name);
        let exact = self.definitions.iter().position(|it| it.name == name || class(it).is_some_and(|it| it == name));
        exact.or_else(|| self.definitions.iter().position(|it| it.name.eq_ignore_ascii_case(name)))
    }

    pub(super) fn models_of(&self, term: &Term) -> Vec<usize> {
        each_once(self.values.read(term).ends.iter().flat_map(|end| self.model_at(end)))
    }

    fn model_at(&self, end: &Term) -> Option<usize> {
        let values = &self.values;
        let of_class = |class| self.definitions.iter().position(|it| it.class == Some(class));
        let defined = self.definitions.iter().position(|it| it.site == end.site);
        let typed = || values.classes(&values.read(end)).into_iter().find_map(of_class);
        defined.or_else(typed).or_else(|| match (values.kind(end), values.name(end)) {
            (ExprKind::Call { .. }, name) if listed(name, GIVE_THEIR_MODEL) => {
                self.models_of(&end.to(values.receiver(end)?.site.expr)).pop()
            }
            (ExprKind::Call { .. }, "model") => self.model_named(&values.text(values.arguments(end).first()?)?),
            (ExprKind::Field { object, name }, _) => {
                let is_registry = listed(values.name(&end.to(object)), "db models model orm");
                let is_capitalised = name.starts_with(char::is_uppercase);
                self.model_named(&name).filter(|_| (is_registry || is_capitalised) && !self.is_of_other_class(end))
            }
            (ExprKind::Name { name, .. }, _) if name.starts_with(char::is_uppercase) => {
                self.model_named(&name).filter(|_| !self.is_of_other_class(end))
            }
            _ => None,
        })
    }

    fn is_of_other_class(&self, term: &Term) -> bool {
        !self.values.resolver.classes_in(term.site, term.frame()).is_empty()
    }

    pub(super) fn rows(&self, term: &Term) -> Vec<usize> {
        each_once(self.values.read(term).ends.iter().flat_map(|end| self.rows_at(end)))
    }

    fn rows_at(&self, end: &Term) -> Vec<usize> {
        let (values, name) = (&self.values, self.values.name(end));
        let receiver = values.receiver(end).map(|it| end.to(it.site.expr));
        let found = match (values.kind(end), &receiver) {
            (ExprKind::New { class, .. }, _) => self.models_of(&end.to(class)),
            (_, Some(model)) if listed(name, GIVE_ROWS) => self.models_of(model),
            (_, Some(row)) if listed(name, GIVE_THEIR_ROW) => self.rows(row),
            (_, Some(_)) => self.accessors(end).into_iter().map(|(_, relation)| relation.target).collect(),
            (ExprKind::Field { object, .. }, _) if name == "dataValues" => self.rows(&end.to(object)),
            (ExprKind::Field { object, .. }, _) if name == "rows" => {
                let pages = values.read(&end.to(object)).ends;
                let counted = pages.iter().filter(|it| values.name(it) == "findAndCountAll");
                counted.filter_map(|it| values.receiver(it)).flat_map(|it| self.models_of(&it)).collect()
            }
            (ExprKind::Field { object, .. }, _) if self.models.0.iter().any(|it| it.relation(name).is_some()) => {
                let owners = self.rows(&end.to(object)).into_iter();
                owners.filter_map(|it| Some(self.models[it].relation(name)?.target)).collect()
            }
            _ => Vec::new(),
        };
        if !found.is_empty() || !values.classes(&values.read(end)).is_empty() {
            return found;
        }
        let classes = values.resolver.classes_in(end.site, end.frame());
        (0..self.definitions.len())
            .filter(|it| self.definitions[*it].class.is_some_and(|it| classes.contains(&it)))
            .collect()
    }

    /// The verb and the association of a call such as `post.addTags(…)` or `post.$add('tags', …)`.
    pub(super) fn accessors(&self, call: &Term) -> Vec<(&'static str, &Relation)> {
        let (values, method) = (&self.values, self.values.name(call));
        let Some((verb, rest)) =
            VERBS.iter().find_map(|it| Some((*it, method.trim_start_matches('$').strip_prefix(it)?)))
        else {
            return Vec::new();
        };
        let named = || values.text(values.arguments(call).first()?);
        let subject = if method.starts_with('$') { named().unwrap_or_default() } else { rest.to_owned() };
        let is_meant = |it: &&Relation| {
            let is_one_of_them = it.is_list
                && !listed(verb, "get set count")
                && plural(&subject).eq_ignore_ascii_case(&plural(&it.name));
            it.name != Name::default() && (it.name.eq_ignore_ascii_case(&subject) || is_one_of_them)
        };
        let mut all = Vec::from_iter(self.models.0.iter().flat_map(|it| &it.relations).filter(is_meant));
        let Some(receiver) = values.receiver(call).filter(|_| !all.is_empty() && !values.is_own_code(call)) else {
            return Vec::new();
        };
        let owners = self.rows(&call.to(receiver.site.expr));
        // On a row of unknown origin, a name that only one association has still tells.
        let is_telling =
            owners.is_empty() && all.len() == 1 && values.resolver.callees(call.site, call.frame()).is_unknown;
        let is_named = |it: &Relation| {
            values.name(&receiver).to_lowercase().ends_with(&self.definitions[it.owner].name.to_lowercase())
        };
        all.retain(|it| owners.contains(&it.owner) || is_telling && (is_named(it) || !listed(verb, "get set create")));
        all.into_iter().map(|relation| (verb, relation)).collect()
    }
}
