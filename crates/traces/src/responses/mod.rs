//! Responses that can hold a secret column.
//!
//! Only an endpoint that reads or saves such a column is looked at. [`contents`] tells what its answer is made of, and
//! [`fields`] which fields of a class are sent.

mod contents;
mod edits;
mod fields;

use foldhash::{HashMap, HashSet};
use throughline_core::Cancel;
use throughline_persistence::naming::{is_respelling, letters};
use throughline_persistence::{Data, Place, Statement, Table};
use throughline_program::{Frame, Sym};
use throughline_routes::Endpoint;
use throughline_syntax::{Family, Name};

use crate::{Tie, Traces};
use contents::{Content, Contents};
use edits::Edits;

/// Objects inside objects are looked into this deep.
const NESTING_LIMIT: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exposure {
    pub endpoint: usize,
    pub table: Table,
    pub column: Name,
    /// Where the column is read or saved.
    pub statement: Place,
    /// The field that holds it, if the answer is no plain row.
    pub field: Option<Sym>,
    pub answer: Place,
    /// False where only its name ties the field to the column.
    pub is_mapped: bool,
}

#[derive(Clone, Copy)]
struct Secret<'s> {
    table: Table,
    column: Name,
    statement: &'s Statement,
}

/// What is worked out once for all endpoints, since they share most of their code.
struct Responses<'r> {
    traces: &'r Traces,
    data: &'r Data<'r>,
    /// Those of each statement.
    secrets: Vec<Vec<Secret<'r>>>,
    /// The classes whose fields hold columns, and each such field with its column.
    bound_classes: HashSet<Sym>,
    bound_fields: HashSet<(Sym, Table, Name)>,
    edits: HashMap<Sym, Edits>,
}

pub(crate) fn exposures(traces: &Traces, data: &Data, endpoints: &[Endpoint], cancel: &Cancel) -> Vec<Exposure> {
    let secrets = traces.statements.iter().map(|statement| {
        statement.secrets(&data.mapping.catalog).map(|(table, column)| Secret { table, column, statement }).collect()
    });
    let mut responses = Responses {
        traces,
        data,
        secrets: secrets.collect(),
        bound_classes: data.mapping.bindings.iter().map(|it| it.class).collect(),
        bound_fields: data.mapping.bindings.iter().map(|it| (it.field, it.table, it.column)).collect(),
        edits: HashMap::default(),
    };
    let endpoints = endpoints.iter().enumerate().take_while(|_| !cancel.is_cancelled());
    endpoints.flat_map(|(at, endpoint)| responses.of(at, endpoint)).collect()
}

impl<'r> Responses<'r> {
    fn of(&mut self, at: usize, endpoint: &Endpoint) -> Vec<Exposure> {
        let (traces, data, resolver) = (self.traces, self.data, self.data.resolver());
        let reached = traces.reached(&traces.entries[at], |tie| tie != Tie::Around);
        let mut secrets = Vec::from_iter(reached.statements.iter().flat_map(|at| &self.secrets[*at]).copied());
        let Some(handler) = endpoint.handler.as_ref().filter(|_| !secrets.is_empty()) else { return Vec::new() };
        let frame = handler.class.map_or(Frame::of(handler.sym), |class| resolver.frame_on(handler.sym, class));
        let contents = Contents::new(data, endpoint.framework).of_handler(&frame);
        if contents.is_empty() {
            return Vec::new();
        }
        let (mut cleared, mut filled) = (HashSet::default(), HashSet::default());
        for function in reached.nodes.iter().map(|node| traces.nodes[*node].function) {
            let edits = self.edits.entry(function).or_insert_with(|| Edits::of(resolver, function));
            cleared.extend(edits.cleared.iter().cloned());
            filled.extend(edits.filled.iter().copied());
        }
        let is_cleared = |name: &str| !cleared.is_empty() && cleared.contains(&letters(name));
        secrets.retain(|secret| !is_cleared(&secret.column));

        let mut found = Vec::<Exposure>::new();
        for (answer, content) in contents {
            let held = match content {
                Content::Column(table, column) => {
                    let read = secrets.iter().find(|it| (it.table, it.column) == (table, column));
                    Vec::from_iter(read.map(|secret| (*secret, None, true)))
                }
                Content::Class(class) => self.in_class(class, &secrets, &filled),
            };
            for (Secret { table, column, statement }, field, is_mapped) in held {
                let is_known = found.iter().any(|it| (it.table, it.column) == (table, column));
                if !is_known && !field.is_some_and(|it| is_cleared(&resolver.program[it].name)) {
                    found.push(Exposure {
                        endpoint: at,
                        table,
                        column,
                        statement: statement.place,
                        field,
                        answer,
                        is_mapped,
                    });
                }
            }
        }
        found
    }

    /// The secrets that an instance of `class` sends, each with its field and whether a mapping fills that.
    fn in_class(
        &self,
        class: Sym,
        secrets: &[Secret<'r>],
        filled: &HashSet<Name>,
    ) -> Vec<(Secret<'r>, Option<Sym>, bool)> {
        let (data, resolver, mut held) = (self.data, self.data.resolver(), Vec::new());
        let (mut level, mut seen) = (vec![(class, Vec::new(), secrets.to_vec())], HashSet::from_iter([class]));
        for _ in 0..NESTING_LIMIT {
            for (class, ignored, secrets) in std::mem::take(&mut level) {
                let is_entity = self.bound_classes.contains(&class);
                // Python's schemas are filled by name.
                let is_schema = resolver.program.family(class.file) == Family::Python;
                for name in fields::of_model(resolver, &data.mapping, class).into_iter().flatten() {
                    held.extend(secrets.iter().find(|it| is_respelling(&it.column, &name)).map(|it| (*it, None, true)));
                }
                for field in fields::sent(resolver, class, &ignored) {
                    let is_bound = |it: &&Secret| self.bound_fields.contains(&(field, it.table, it.column));
                    let is_named =
                        |it: &&Secret| !is_entity && is_respelling(&it.column, &resolver.program[field].name);
                    held.extend(secrets.iter().find(is_bound).map(|secret| (*secret, Some(field), true)));
                    held.extend(secrets.iter().find(is_named).map(|secret| (*secret, Some(field), is_schema)));
                    let inner = fields::classes_of(resolver, field, class).into_iter().filter(|it| seen.insert(*it));
                    // Only JPA loads a relation when it is serialised. Elsewhere a join or the code has to fill it.
                    let is_joined_only = resolver.program.family(class.file) != Family::Java
                        && !is_schema
                        && !filled.contains(&resolver.program[field].name);
                    let holder = data.mapping.entity(class).filter(|_| is_joined_only).map(|it| it.table);
                    let is_loaded = |it: &&Secret| {
                        holder.is_none_or(|holder| it.statement.tables().any(|(table, _)| table == holder))
                    };
                    let loaded = || secrets.iter().filter(is_loaded).copied().collect();
                    level.extend(inner.map(|inner| (inner, fields::ignored_by(resolver, field), loaded())));
                }
            }
        }
        held
    }
}
