//! What a method is called on: a repository, an entity of the active record kind, or a manager.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Name};

use super::TypeOrm;
use crate::script::{Reading, Term, each_once};

const REPOSITORIES: &str =
    "Repository TreeRepository MongoRepository AbstractRepository TypeOrmCrudService TypeOrmQueryService";
const MANAGERS: &str = "EntityManager MongoEntityManager DataSource Connection QueryRunner";
const GIVE_MANAGERS: &str = "getManager getConnection createConnection createQueryRunner DataSource";
const GIVE_REPOSITORIES: &str = "getRepository getTreeRepository getMongoRepository";

#[derive(PartialEq, Eq)]
pub(super) enum Receiver {
    /// Of these entities; of none where that is not known.
    Repository(Vec<usize>),
    /// An instance, which is itself what is saved or removed.
    Record(Vec<usize>),
    /// The entity is among the arguments.
    Manager,
    Other,
}

impl TypeOrm<'_> {
    pub(super) fn receiver(&self, term: &Term) -> Receiver {
        let (values, resolver) = (&self.values, self.values.resolver);
        let types = match values.kind(term) {
            ExprKind::This | ExprKind::Super => {
                values.class_of_this(term).map(|it| resolver.library_types_of(it)).unwrap_or_default()
            }
            _ => resolver.library_types_in(term.site, term.frame()),
        };
        let typed = self.of_repository_types(&types);
        if !typed.is_empty() {
            return Receiver::Repository(typed);
        }
        let reading = values.read(term);
        let mut models = Vec::from_iter(reading.holders.iter().flat_map(|it| self.injected_into(*it)));
        if models.is_empty() {
            models.extend(reading.types.iter().flat_map(|ty| self.of_declared_type(*ty, term)));
            models.extend(reading.ends.iter().flat_map(|end| self.repository_at(end)));
        }
        let is = |names| types.iter().any(|(name, _)| listed(name, names));
        let gives = |names| reading.ends.iter().any(|it| listed(values.name(it), names));
        if !models.is_empty() || is(REPOSITORIES) || gives(GIVE_REPOSITORIES) {
            return Receiver::Repository(each_once(models));
        }
        if is(MANAGERS) || gives(GIVE_MANAGERS) || reading.ends.iter().any(|it| self.is_manager(it)) {
            return Receiver::Manager;
        }
        let records = self.rows_in(term, &reading).into_iter().filter(|it| self.is_active_record(*it));
        Some(Vec::from_iter(records)).filter(|it| !it.is_empty()).map_or(Receiver::Other, Receiver::Record)
    }

    fn of_repository_types(&self, types: &[(Name, Vec<Option<Sym>>)]) -> Vec<usize> {
        let repositories = types.iter().filter(|(name, _)| listed(name, REPOSITORIES));
        each_once(repositories.filter_map(|(_, held)| self.entities.by_class.get(&(*held.first()?)?).copied()))
    }

    /// For a variable that a repository passes through, or a class of repositories.
    fn of_declared_type(&self, ty: Site, at: &Term) -> Vec<usize> {
        let (unit, classes) = (self.values.program.unit(ty.file), self.values.resolver.classes_of_type(ty, at.frame()));
        if unit[unit.head(ty.expr)].name().is_some_and(|it| listed(&it, REPOSITORIES)) {
            return classes.iter().filter_map(|it| self.entities.by_class.get(it).copied()).collect();
        }
        classes.into_iter().flat_map(|class| self.of_repository_class(class)).collect()
    }

    fn of_repository_class(&self, class: Sym) -> Vec<usize> {
        let values = &self.values;
        let marks = values.resolver.lineage(class).into_iter();
        match marks.filter_map(|it| values.decorator(it, "EntityRepository CustomRepository")).next() {
            Some(mark) => self.entities.named_by(&values.options(&mark), values),
            None => self.of_repository_types(&values.resolver.library_types_of(class)),
        }
    }

    fn injected_into(&self, holder: Sym) -> Vec<usize> {
        let values = &self.values;
        let Some(mark) = values.decorator(holder, "InjectRepository") else { return Vec::new() };
        let token = values.read_all(values.arguments(&mark).first());
        let custom = values.classes(&token).into_iter().flat_map(|it| self.of_repository_class(it));
        self.entities.named_by(&token, values).into_iter().chain(custom).collect()
    }

    /// The entities that the repository which `end` makes or names is of.
    fn repository_at(&self, end: &Term) -> Vec<usize> {
        let values = &self.values;
        let first = || values.read_all(values.arguments(end).first());
        let of = |term: Option<Term>| match term.map(|it| self.receiver(&end.to(it.site.expr))) {
            Some(Receiver::Repository(models)) => models,
            _ => Vec::new(),
        };
        match (values.kind(end), values.name(end)) {
            (ExprKind::Call { .. }, name) if listed(name, GIVE_REPOSITORIES) => {
                self.entities.named_by(&first(), values)
            }
            (ExprKind::Call { .. }, "getCustomRepository") => {
                values.classes(&first()).into_iter().flat_map(|it| self.of_repository_class(it)).collect()
            }
            (ExprKind::Call { .. }, "withRepository") => of(values.arguments(end).into_iter().next()),
            (ExprKind::Call { .. }, "extend") => of(values.receiver(end)),
            (ExprKind::This, _) if values.class_of_this(end).is_none() => of(self.extended_at(end)),
            (ExprKind::This | ExprKind::Super, _) => {
                let class = values.class_of_this(end).filter(|it| !self.entities.by_class.contains_key(it));
                let own = class.map(|it| self.of_repository_class(it)).unwrap_or_default();
                if own.is_empty() { self.entity_class_at(end) } else { own }
            }
            // The member that `AbstractRepository` and the CRUD services keep theirs in.
            (ExprKind::Field { object, .. }, "repository" | "repo")
                if matches!(values.unit(end)[object].kind, ExprKind::This) =>
            {
                of(Some(end.to(object)))
            }
            _ => self.entity_class_at(end),
        }
    }

    /// The static methods of an active record are those of its repository.
    fn entity_class_at(&self, end: &Term) -> Vec<usize> {
        let reading = self.values.read(end);
        let classes =
            self.values.classes(&reading).into_iter().filter_map(|it| self.entities.by_class.get(&it).copied());
        classes.filter(|it| self.is_active_record(*it)).collect()
    }

    /// The repository around `this` in `repository.extend({ method() { … } })`.
    fn extended_at(&self, this: &Term) -> Option<Term> {
        let unit = self.values.unit(this);
        let method = unit.ancestors(unit[this.site.expr].owner).find(|it| unit[*it].kind == DefKind::Method)?;
        let call = this.to(unit[unit[unit[method].parent].value?].parent?);
        self.values.receiver(&call).filter(|_| self.values.name(&call) == "extend")
    }

    pub(super) fn is_active_record(&self, model: usize) -> bool {
        let bases = self.entities.models[model].entity.class.map(|it| self.values.resolver.library_bases(it));
        bases.unwrap_or_default().iter().any(|it| it.ends_with("BaseEntity"))
    }

    /// `anything.manager`, or the parameter of a transaction.
    fn is_manager(&self, end: &Term) -> bool {
        let (values, unit) = (&self.values, self.values.unit(end));
        match values.kind(end) {
            ExprKind::Field { name, .. } => listed(&name, "manager entityManager"),
            ExprKind::Name { binding: Some(def), .. } if unit[def].kind == DefKind::Parameter => {
                let call = unit[unit[def].parent].value.and_then(|closure| unit[closure].parent);
                call.is_some_and(|it| values.name(&end.to(it)) == "transaction")
            }
            _ => false,
        }
    }

    pub(super) fn rows(&self, term: &Term) -> Vec<usize> {
        self.rows_in(term, &self.values.read(term))
    }

    /// The entities that a value is an instance of, by what made it or else by its type.
    pub(super) fn rows_in(&self, term: &Term, reading: &Reading) -> Vec<usize> {
        let (values, models) = (&self.values, &self.entities.models);
        let typed = |term: &Term| {
            let classes = values.resolver.classes_in(term.site, term.frame()).into_iter();
            Vec::from_iter(classes.filter_map(|it| self.entities.by_class.get(&it).copied()))
        };
        let made = |end: &Term| match values.kind(end) {
            ExprKind::Call { .. } => self.rows_given_by(end),
            ExprKind::Field { object, name } if models.0.iter().any(|it| it.relation(&name).is_some()) => {
                let owners = self.rows(&end.to(object)).into_iter();
                owners.filter_map(|it| Some(models[it].relation(&name)?.target)).collect()
            }
            _ => Vec::new(),
        };
        let of_end = |end: &Term| Some(made(end)).filter(|it| !it.is_empty()).unwrap_or_else(|| typed(end));
        let found = each_once(reading.ends.iter().flat_map(of_end));
        if found.is_empty() { typed(term) } else { found }
    }
}
