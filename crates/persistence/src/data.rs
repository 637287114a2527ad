//! All the data libraries that a project uses, as one.

use throughline_program::{Frame, Program, Resolver, Site};

use crate::{Catalog, Mapping, Project, SqlText, Statement};
use crate::{
    django, gorm, jpa, liquibase, mybatis, mybatis_plus, prisma, script, sequelize, sqlalchemy, strings, typeorm,
    unread,
};

/// Gives nothing where the project does not use the library.
type Opener = for<'p> fn(&'p Project<'p>, &mut Mapping) -> Option<Box<dyn Library + 'p>>;

/// Those with entities come first, since SQL is resolved against the tables that they tell of.
const OPENERS: &[Opener] = &[
    jpa::open,
    mybatis_plus::open,
    prisma::open,
    typeorm::open,
    sequelize::open,
    script::wiring::open,
    sqlalchemy::open,
    django::open,
    gorm::open,
    mybatis::open,
    strings::open,
];

pub trait Library {
    /// What evaluating one expression does, leaving aside the expressions inside it. It is asked of every
    /// expression in the program, so it looks at the kind and the name before it resolves anything.
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects);

    /// What the library does in place of a function's body, or beside it.
    fn entering(&self, _scene: &Scene, _effects: &mut Effects) {}

    /// Takes a string that looks like SQL and is in the library's own language.
    fn adopt(&self, _text: &SqlText, _site: Site, _scene: &Scene) -> Option<Statement> {
        None
    }

    /// What the library does for a view whose code is its own.
    fn serve(&self, _view: &django::View, _effects: &mut Effects) {}

    /// The statements that are declared apart from the code, whether or not it runs them.
    fn declared(&self, _catalog: &Catalog, _each: &mut dyn FnMut(Statement)) {}
}

/// One run of one function.
#[derive(Clone, Copy)]
pub struct Scene<'s> {
    pub program: &'s Program,
    pub resolver: &'s Resolver<'s>,
    pub frame: &'s Frame,
    pub mapping: &'s Mapping,
    pub libraries: &'s [Box<dyn Library + 's>],
}

#[derive(Default)]
pub struct Effects {
    pub statements: Vec<Statement>,
    /// The project's code that the library runs: hooks, signals, a serializer's methods.
    pub calls: Vec<Frame>,
    /// The expression is the library's, so it is no call that could not be followed.
    pub is_understood: bool,
    /// `calls` are all that it runs, in place of what the resolver would say.
    pub replaces_callees: bool,
    /// It goes to the database, and nothing shows to which table.
    pub has_unknown_table: bool,
    /// A limit ended the reading, so it may touch more than `statements` say.
    pub is_cut_short: bool,
}

pub struct Data<'p> {
    project: &'p Project<'p>,
    pub mapping: Mapping,
    libraries: Vec<Box<dyn Library + 'p>>,
}

impl<'p> Data<'p> {
    pub fn read(project: &'p Project<'p>, catalog: Catalog) -> Self {
        let mut mapping = Mapping::new(catalog);
        let libraries = OPENERS.iter().filter_map(|open| open(project, &mut mapping)).collect();
        liquibase::add_mentions(project, &mut mapping);
        project.note(unread::note(project));
        Self { project, mapping, libraries }
    }

    pub fn resolver(&self) -> &'p Resolver<'p> {
        self.project.resolver
    }

    pub fn scene<'s>(&'s self, frame: &'s Frame) -> Scene<'s> {
        let Project { program, resolver, .. } = self.project;
        Scene { program, resolver, frame, mapping: &self.mapping, libraries: &self.libraries }
    }

    pub fn effects_of_serving(&self, view: &django::View) -> Effects {
        let mut effects = Effects::default();
        self.libraries.iter().for_each(|library| library.serve(view, &mut effects));
        effects
    }

    pub fn declared(&self, each: &mut dyn FnMut(Statement)) {
        self.libraries.iter().for_each(|library| library.declared(&self.mapping.catalog, each));
    }
}

impl Scene<'_> {
    pub fn effects_at(&self, site: Site) -> Effects {
        let mut effects = Effects::default();
        self.libraries.iter().for_each(|library| library.at(site, self, &mut effects));
        effects
    }

    pub fn effects_of_entering(&self) -> Effects {
        let mut effects = Effects::default();
        self.libraries.iter().for_each(|library| library.entering(self, &mut effects));
        effects
    }
}
