//! MyBatis: the statements of XML mappers and of annotations, and the methods that run them.

mod analysis;
mod annotations;
mod builder;
pub(crate) mod classes;
mod examples;
mod fixed;
mod library;
mod links;
mod parameters;
mod result_maps;
mod results;
mod script;
mod sessions;
mod splices;
mod walk;
mod xml;

use foldhash::HashMap;
use throughline_core::Note;
use throughline_program::{Resolver, Sym};
use throughline_syntax::{DefKind, Family};

pub(crate) use library::open;
use result_maps::ResultMap;
use script::Script;

use crate::naming::last_word;
pub use splices::{Splice, Turn};

const LIBRARY: &str = "MyBatis";

#[derive(Clone, Debug)]
pub struct Statement {
    pub namespace: String,
    pub id: String,
    pub file: String,
    pub line: usize,
    /// Those of the fragments that it includes too.
    pub splices: Vec<Splice>,
    script: Script,
    signature: Signature,
}

/// What a statement says that it takes and gives, as that is written.
#[derive(Clone, Debug, Default)]
struct Signature {
    is_query: bool,
    parameter_type: Option<String>,
    result_type: Option<String>,
    result_maps: Vec<String>,
}

#[derive(Default)]
pub struct Mappers {
    pub statements: Vec<Statement>,
    pub notes: Vec<Note>,
    /// Places in `statements`. One method may have a statement for each kind of database.
    by_method: HashMap<Sym, Vec<usize>>,
    by_id: HashMap<String, Vec<usize>>,
    /// The first method that runs each statement.
    methods: HashMap<usize, Sym>,
    result_maps: Vec<ResultMap>,
    idle: Vec<Fragment>,
}

/// An `<sql>` that no statement includes.
struct Fragment {
    namespace: String,
    id: String,
    place: crate::Place,
    script: Script,
}

impl Mappers {
    /// `files` holds the path and text of each XML file that may be a mapper.
    pub fn read(resolver: &Resolver, files: &[(&str, &str)]) -> Self {
        let mut mappers = xml::read(files, &fixed::values(resolver, files));
        for (at, statement) in mappers.statements.iter().enumerate() {
            for method in methods_running(resolver, statement) {
                mappers.by_method.entry(method).or_default().push(at);
                mappers.methods.entry(at).and_modify(|first| *first = method.min(*first)).or_insert(method);
            }
        }
        for (method, mut statement) in annotations::read(resolver) {
            let own_map = ResultMap::of_annotations(resolver, method, &statement.namespace);
            statement.signature.result_maps.extend(own_map.iter().map(|it| it.id.clone()));
            mappers.result_maps.extend(own_map);
            if !statement.script.pieces.is_empty() {
                mappers.by_method.entry(method).or_default().push(mappers.statements.len());
                mappers.methods.insert(mappers.statements.len(), method);
            }
            mappers.statements.push(statement);
        }
        for (at, statement) in mappers.statements.iter().enumerate() {
            mappers.by_id.entry(statement.id.clone()).or_default().push(at);
        }
        let unfinished = mappers.statements.iter().filter(|it| it.script.is_unfinished);
        let unfinished = Vec::from_iter(unfinished.map(|it| format!("{}:{}", it.file, it.line)));
        mappers.notes.extend(Note::naming(
            "bad_mapper",
            "checked only in part, for its size, nesting or includes",
            &unfinished,
        ));
        mappers
    }

    /// The places in `statements` of those that a mapper's method runs.
    pub fn run_by(&self, method: Sym) -> &[usize] {
        self.by_method.get(&method).map_or(&[], Vec::as_slice)
    }

    pub fn method_running(&self, statement: usize) -> Option<Sym> {
        self.methods.get(&statement).copied()
    }

    /// As [`Self::run_by`], for the name that a session is given: `namespace.id`, or the id alone.
    pub fn named(&self, name: &str) -> Vec<usize> {
        let (namespace, id) = name.rsplit_once('.').map_or((None, name), |(namespace, id)| (Some(namespace), id));
        let is_meant = |at: &usize| namespace.is_none_or(|namespace| self.statements[*at].namespace == namespace);
        self.by_id.get(id).into_iter().flatten().copied().filter(is_meant).collect()
    }
}

fn methods_running(resolver: &Resolver, statement: &Statement) -> Vec<Sym> {
    let mappers = interfaces(resolver, &statement.namespace).into_iter();
    mappers.flat_map(|mapper| resolver.members_of(mapper, statement.id.as_str().into())).collect()
}

/// Several modules may each have the one that a namespace names.
fn interfaces(resolver: &Resolver, namespace: &str) -> Vec<Sym> {
    let (program, namespace) = (resolver.program, namespace.replace('$', "."));
    let is_the_mapper = |class: &Sym| {
        program.family(class.file) == Family::Java
            && program[*class].kind == DefKind::Interface
            && classes::full_name(program, *class) == namespace
    };
    program.defined_as(last_word(&namespace).into()).filter(is_the_mapper).collect()
}
