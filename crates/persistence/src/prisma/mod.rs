//! Prisma: the models of its schema files, and the calls of its client.

mod blocks;
mod client;
mod query;
mod rows;
mod schema;

use foldhash::HashMap;
use throughline_program::{Frame, Site};
use throughline_syntax::{ExprKind, Family, Name};

use crate::naming::decapitalised;
use crate::script::{Handing, Models, Relation, Term, Values};
use crate::{Effects, Library, Mapping, MentionKind, Mode, Project, Scene, Statement};
use query::Query;

struct Prisma<'p> {
    values: Values<'p>,
    models: Models,
    /// By the client's name for them. Several schemas may each have a `user`.
    by_accessor: HashMap<Name, Vec<usize>>,
    /// The methods that `$extends` adds, by name, each with the accessor of its model.
    extensions: HashMap<Name, Vec<(Name, Frame)>>,
    handing: Handing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Find,
    Aggregate,
    Write,
    Delete,
}

/// What a method of a model does, and whether it gives rows.
fn operation(method: &str) -> Option<(Operation, bool)> {
    Some(match method {
        "findMany" | "findFirst" | "findFirstOrThrow" | "findUnique" | "findUniqueOrThrow" | "findOne" | "findRaw"
        | "paginate" => (Operation::Find, true),
        "count" | "aggregate" | "groupBy" | "aggregateRaw" => (Operation::Aggregate, false),
        "create" | "update" | "upsert" | "createManyAndReturn" | "updateManyAndReturn" => (Operation::Write, true),
        "createMany" | "updateMany" => (Operation::Write, false),
        "delete" => (Operation::Delete, true),
        "deleteMany" => (Operation::Delete, false),
        _ => return None,
    })
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    let files = project.texts("prisma");
    if files.is_empty() {
        return None;
    }
    let values = Values::new(project);
    let omitted = client::omitted(&values);
    let is_omitted = |model: &str, field: &str| {
        omitted.iter().any(|(accessor, entry)| *accessor == decapitalised(model) && entry.name == field)
    };
    let models = schema::read(&files, &is_omitted, mapping);
    let mut by_accessor = HashMap::<Name, Vec<usize>>::default();
    for (at, model) in models.0.iter().enumerate() {
        by_accessor.entry(decapitalised(&model.entity.name).as_str().into()).or_default().push(at);
    }
    let extensions = client::extensions(&values);
    let prisma = Prisma { values, models, by_accessor, extensions, handing: Handing::default() };

    for (accessor, entry) in &omitted {
        let Some(model) = prisma.model_named(accessor, entry.value.site) else { continue };
        let field = prisma.models[model].entity.field(&entry.name);
        let mention = |it| prisma.models.mention(MentionKind::Setting, model, it, entry.place);
        mapping.mentions.extend(field.map(mention));
    }
    for file in project.files(Family::Script) {
        let sites = project.program.unit(file).exprs().map(|(expr, _)| file.site(expr));
        for call in sites.filter(|it| prisma.values.called_at(*it).is_some_and(|name| operation(&name).is_some())) {
            let queries = prisma.values.afresh(|| prisma.queries(&prisma.values.term(call)));
            mapping.mentions.extend(queries.into_iter().flat_map(|query| query.left_out));
        }
    }
    mapping.mentions.extend(prisma.models.field_uses(&prisma.values, |object| prisma.rows(object)));
    Some(Box::new(prisma))
}

impl Library for Prisma<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let Some(method) = self.values.called_at(site) else { return };
        let (values, call) = (&self.values, Term::new(site, scene.frame));
        values.afresh(|| {
            let (extended, sent) = (self.extensions_run_by(&call), self.statements(&call));
            if !sent.is_empty() || !extended.is_empty() {
                effects.is_understood = true;
                effects.is_cut_short |= values.is_spent();
                effects.statements.extend(sent);
                effects.calls.extend(extended);
            } else if self.goes_to_unknown_model(&call) {
                (effects.is_understood, effects.has_unknown_table) = (true, true);
            } else {
                let is_clients =
                    method.starts_with('$') && values.receiver(&call).is_some_and(|it| self.is_client(&it));
                effects.is_understood |= is_clients || !self.fluent_models(&call).is_empty();
                effects.statements.extend(self.handing.added_by(&call, values, &|call| self.statements(call)));
            }
        });
    }
}

impl Prisma<'_> {
    fn statements(&self, call: &Term) -> Vec<Statement> {
        self.queries(call).into_iter().map(|query| query.statement).collect()
    }

    /// One for each model that `call` may be a method of.
    fn queries(&self, call: &Term) -> Vec<Query<'_>> {
        let (values, models, method) = (&self.values, &self.models, self.values.name(call));
        let Some((operation, gives_rows)) = operation(method) else { return Vec::new() };
        let query = |model: usize| {
            let arguments = values.read_all(values.arguments(call).first());
            let statement =
                Statement::new("Prisma", format!("{}.{method}", models[model].entity.name), values.place(call));
            let mut query = Query { values, models, statement, left_out: Vec::new() };
            match operation {
                Operation::Find => query.statement.touch(models.table(model), Mode::Read),
                Operation::Aggregate => query.aggregate(model, &arguments),
                Operation::Write => query.write_all(model, &arguments),
                Operation::Delete => models.delete(model, &mut query.statement),
            }
            query.narrow(model, &arguments);
            let is_shaped = ["select", "include", "omit"].into_iter().any(|key| arguments.first(key).is_some());
            match self.fluent_steps(model, call).split_last() {
                Some(((last, call), before)) => {
                    before.iter().for_each(|(relation, _)| models.join(relation, &mut query.statement));
                    query.load_related(last, &values.read_all(values.arguments(call).first()));
                }
                None if gives_rows && (operation == Operation::Find || is_shaped || values.is_used(call)) => {
                    query.load(model, &arguments);
                }
                None => {}
            }
            query
        };
        self.models_called(call).into_iter().map(query).collect()
    }

    /// The relations and their calls in `findUnique(…).author().posts(…)`.
    fn fluent_steps(&self, mut model: usize, call: &Term) -> Vec<(&Relation, Term)> {
        let calls = std::iter::successors(self.values.call_on(call), |it| self.values.call_on(it));
        let step = |call: Term| {
            let relation = self.models[model].relation(self.values.name(&call))?;
            model = relation.target;
            Some((relation, call))
        };
        calls.map_while(step).collect()
    }

    /// The models whose rows `call` gives, where it is such a step.
    fn fluent_models(&self, call: &Term) -> Vec<usize> {
        let values = &self.values;
        let chain = std::iter::successors(values.receiver(call), |it| values.receiver(it));
        let mut calls = chain.take(8).take_while(|it| matches!(values.kind(it), ExprKind::Call { .. }));
        let Some(start) = calls.find(|it| operation(values.name(it)).is_some()) else { return Vec::new() };
        let steps = self.models_called(&start).into_iter().flat_map(|model| self.fluent_steps(model, &start));
        steps.filter(|(_, step)| step.site == call.site).map(|(relation, _)| relation.target).collect()
    }
}
