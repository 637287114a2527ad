//! What an expression is to SQLAlchemy: a model, a row, a query or a session.

use throughline_core::text::among;
use throughline_program::{Nature, Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Unit};

use super::models::{ModelId, Models};
use super::naming::snake_by_words;
use super::relations::Relation;
use super::syntax::{called, positional, receiver};
use crate::Scene;
use crate::code::is_own_object;

/// How many variables and links of a chain are followed back.
const STEP_LIMIT: usize = 64;
const ALIAS_LIMIT: usize = 6;

/// One file in one run of a function.
#[derive(Clone, Copy)]
pub(super) struct Reader<'r> {
    pub models: &'r Models,
    pub scene: &'r Scene<'r>,
    pub unit: &'r Unit,
    pub root: Site,
    /// How many aliases of tables have been followed.
    pub depth: usize,
}

impl<'r> Reader<'r> {
    pub fn site(&self, expr: ExprId) -> Site {
        self.root.file.site(expr)
    }

    fn natures(&self, expr: ExprId) -> Vec<Nature> {
        self.scene.resolver.natures_in(self.site(expr), self.scene.frame)
    }

    /// Many callers of an untyped function make it take every model, which says nothing of this run.
    fn among_classes(&self, classes: impl Iterator<Item = Sym>, is_open: bool) -> Vec<ModelId> {
        let mut found = Vec::from_iter(classes.filter_map(|it| self.models.of(it)));
        found.sort_unstable();
        found.dedup();
        if is_open && found.len() > 1 { Vec::new() } else { found }
    }

    /// The mapped classes or the Core table that `expr` is.
    pub fn sources(&self, expr: ExprId) -> Vec<ModelId> {
        let (resolver, natures) = (self.scene.resolver, self.natures(expr));
        let classes = natures.iter().filter_map(|it| if let Nature::Class(class) = it { Some(*class) } else { None });
        let found = self.among_classes(classes, natures.contains(&Nature::Other));
        if !found.is_empty() || natures.iter().any(|it| matches!(it, Nature::Instance(_))) {
            return found;
        }
        let name = self.unit[self.unit.head(expr)].name().map_or("", |it| it.as_str());
        let inner = Self { depth: self.depth + 1, ..*self };
        match (name, receiver(self.unit, expr)) {
            _ if self.depth > ALIAS_LIMIT => Vec::new(),
            ("__table__", Some(object)) => [inner.sources(object), inner.rows(object)].concat(),
            ("alias", Some(table)) => inner.sources(table),
            _ if self.is_model_attribute(expr) => self.given_to_base().into_iter().collect(),
            _ if self.unit[expr].name().is_none() => Vec::new(),
            _ if let Some(table) = resolver.definition(self.site(expr)).and_then(|it| self.models.of(it)) => {
                vec![table]
            }
            _ => {
                let is_table =
                    |it: &ExprId| self.unit[self.unit.head(*it)].name().is_some_and(|it| among(&it, "alias __table__"));
                self.local_value(expr).filter(is_table).map(|it| inner.sources(it)).unwrap_or_default()
            }
        }
    }

    /// As a repository's `self.model`.
    fn is_model_attribute(&self, expr: ExprId) -> bool {
        let ExprKind::Field { object, name } = self.unit[expr].kind else { return false };
        is_own_object(self.unit, object)
            && among(name.trim_start_matches('_'), "model model_class model_cls entity entity_class")
    }

    /// Whether `expr` is some model, though [`Self::sources`] cannot say which.
    pub fn is_unnamed_model(&self, expr: ExprId) -> bool {
        let is_nameless = |it: &Nature| matches!(it, Nature::Class(class) if self.models.nameless.contains(class));
        let is_so_called = self.unit[expr].name().is_some_and(|it| among(&it, "model cls model_class"));
        self.is_model_attribute(expr) || is_so_called || self.natures(expr).iter().any(is_nameless)
    }

    /// The model that a repository's class names: in `super().__init__(Order)`, or as its base's type argument.
    fn given_to_base(&self) -> Option<ModelId> {
        let (program, resolver) = (self.scene.program, self.scene.resolver);
        let class = resolver.receiver_in(self.scene.frame)?;
        let unit = program.unit(class.file);
        let bases = unit[class.def].shape().supertypes.iter().flat_map(|it| unit.descendants(*it).skip(1));
        let constructor =
            unit.members_named(class.def, "__init__".into()).flat_map(|it| resolver.body(class.file.sym(it)));
        let values = constructor.filter(|it| program[*it].role == throughline_syntax::Role::Value);
        let named = bases.map(|it| class.file.site(it)).chain(values).filter(|it| program[*it].name().is_some());
        named.filter_map(|it| resolver.definition(it)).find_map(|it| self.models.of(it))
    }

    /// The models that `expr` is an instance of.
    pub fn rows(&self, expr: ExprId) -> Vec<ModelId> {
        let natures = self.natures(expr);
        let classes =
            natures.iter().filter_map(|it| if let Nature::Instance(class) = it { Some(*class) } else { None });
        let is_untold = natures.iter().all(|it| matches!(it, Nature::Other | Nature::Library(_)));
        let found = self.among_classes(classes, natures.contains(&Nature::Other));
        if !found.is_empty() {
            return found;
        }
        let made = self.local_value(expr).unwrap_or(expr);
        match self.unit[made].kind {
            ExprKind::Call { callee, .. } if let made @ [_] = &self.sources(callee)[..] => made.to_vec(),
            _ if is_untold => self.row_by_name(expr, &natures).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Nothing types it, and it is called after a model, as `order` or `db_order` is.
    fn row_by_name(&self, expr: ExprId, natures: &[Nature]) -> Option<ModelId> {
        let name = self.unit[expr].name()?;
        if name == "current_user" {
            return self.scene.resolver.login_class().and_then(|it| self.models.of(it));
        }
        let is_variable =
            matches!(self.unit[expr].kind, ExprKind::Name { binding: Some(def), .. } if self.unit[def].ty.is_none());
        let name = ["db_", "existing_", "new_"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(&name);
        let is_namesake =
            |it: &super::models::Model| it.entity.class.is_some() && snake_by_words(&it.entity.name) == name;
        (is_variable && natures.iter().all(|it| *it == Nature::Other))
            .then(|| self.models.all.iter().position(is_namesake))?
    }

    /// As [`Self::rows`], also for a list of them.
    pub fn rows_within(&self, expr: ExprId) -> Vec<ModelId> {
        if let ExprKind::List(items) | ExprKind::Tuple(items) = self.unit[expr].kind {
            return self.unit[items].iter().flat_map(|it| self.rows(*it)).collect();
        }
        let classes = self.scene.resolver.classes_in(self.site(expr), self.scene.frame);
        let is_open = self.natures(expr).contains(&Nature::Other);
        Some(self.rows(expr))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| self.among_classes(classes.into_iter(), is_open))
    }

    /// The relation that `expr` names, on a class or on a row, with the model that has it.
    pub fn relation(&self, expr: ExprId) -> Option<(ModelId, &'r Relation)> {
        let ExprKind::Field { object, name } = self.unit[expr].kind else { return None };
        let has_it = |model: ModelId| Some((model, self.models.relation(self.scene.resolver, model, name)?));
        self.sources(object).into_iter().find_map(has_it).or_else(|| self.rows(object).into_iter().find_map(has_it))
    }

    /// The models whose rows a query is about. With `follows_joins`, those that it joined last.
    pub fn subjects(&self, query: ExprId, follows_joins: bool) -> Vec<ModelId> {
        let (unit, mut expr) = (self.unit, query);
        for _ in 0..STEP_LIMIT {
            let name = called(unit, expr);
            let first = positional(unit, expr).next();
            if let Some(first) = first.filter(|_| {
                among(name, "select query insert update delete select_from") || follows_joins && name.ends_with("join")
            }) {
                let joined = self.relation(first).map(|(_, relation)| vec![relation.target]);
                let named = || unit.descendants(first).map(|it| self.sources(it)).find(|it| !it.is_empty());
                if let Some(found) = joined.or_else(named) {
                    return found;
                }
            }
            if among(name, "first one get get_or_404 first_or_404 one_or_none scalar all") {
                return Vec::new();
            }
            let before = match (unit[expr].kind, receiver(unit, expr)) {
                (ExprKind::Call { .. }, Some(table))
                    if let tables @ [_] = &self.sources(table)[..]
                        && self.is_library_call(expr) =>
                {
                    return tables.to_vec();
                }
                (ExprKind::Field { name, .. }, Some(object)) if name == "query" => {
                    return [self.sources(object), self.rows(object)].concat();
                }
                (ExprKind::Field { .. }, _) if let Some((_, relation)) = self.relation(expr) => {
                    return vec![relation.target];
                }
                (ExprKind::Call { .. }, before) if self.is_library_call(expr) => before,
                _ => self.local_value(expr),
            };
            let Some(before) = before else { break };
            expr = before;
        }
        let types = self.scene.resolver.library_types_in(self.site(query), self.scene.frame).into_iter();
        let queried = types.filter(|(name, _)| among(name, "Query Select")).filter_map(|(_, of)| *of.first()?);
        self.among_classes(queried, true)
    }

    /// What a local variable was last given before `name`.
    pub fn local_value(&self, name: ExprId) -> Option<ExprId> {
        let ExprKind::Name { binding: Some(def), .. } = self.unit[name].kind else { return None };
        let assigned = self.unit.assignments_to(def).iter().rfind(|it| it.at < name).map(|it| it.value);
        assigned.or(self.unit[def].value.filter(|it| self.unit[def].kind == DefKind::Variable && *it < name))
    }

    pub fn is_library_call(&self, call: ExprId) -> bool {
        let own = self.scene.resolver.definitions_in(self.site(self.unit.head(call)), self.scene.frame);
        !own.iter().any(|it| self.scene.program[*it].kind.is_callable() || self.scene.program[*it].kind.is_class())
    }

    /// A session, a connection, or Flask-SQLAlchemy's `db`.
    pub fn is_session(&self, expr: ExprId) -> bool {
        let (natures, name) =
            (self.natures(expr), self.unit[self.unit.head(expr)].name().unwrap_or_default().to_lowercase());
        let is_typed = |it: &Nature| match it {
            Nature::Foreign(ty) => {
                among(ty, "Session AsyncSession SQLAlchemy") || ty.starts_with("sql") && ty.ends_with("Session")
            }
            _ => false,
        };
        let is_other = |it: &Nature| match it {
            Nature::Foreign(name) | Nature::Library(name) => !name.starts_with("sql") && !name.starts_with("flask_sql"),
            Nature::Instance(_) | Nature::Sequence(_) => true,
            _ => false,
        };
        natures.iter().any(is_typed)
            || (name.ends_with("session") || name.starts_with("session") || among(&name, "db _db sess s dbs"))
                && !natures.iter().all(is_other)
    }
}
