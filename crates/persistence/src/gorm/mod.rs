//! GORM, in both its versions: `github.com/jinzhu/gorm` and `gorm.io/gorm`.
//!
//! Each call that sends a query is traced back through the calls that built it. Where that ends at a parameter and the
//! callers differ, the query counts as sent by each caller.

mod callers;
mod chain;
mod clauses;
mod contents;
mod entities;
mod flow;
mod generated;
mod models;
mod query;
mod reaching;
mod reading;
mod relations;
mod runs;
mod sending;
mod settings;
mod spelling;
mod strategy;
mod texts;
mod writing;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use throughline_core::text::listed;
use throughline_program::{Frame, Site};
use throughline_syntax::{ExprKind, Family};

use self::callers::{Answer, Route};
use self::chain::Verb;
use self::flow::Flow;
use self::generated::Generated;
use self::models::Models;
use self::query::Query;
use self::runs::At;
use self::sending::{Outcome, Sender};
use self::strategy::Naming;
use crate::{Effects, Library, Mapping, Mode, Project, Scene, Splice, Table, Touch};

/// The methods that neither build nor send a query of the kind that is read here.
const OTHER_METHODS: &str = "Transaction Commit Rollback SavePoint RollbackTo Connection Exec ScanRows RecordNotFound";

struct Gorm<'p> {
    models: Models<'p>,
    own_calls: HashSet<Site>,
    /// By the call at which each counts as sent.
    plans: HashMap<Site, Vec<Plan>>,
}

struct Plan {
    route: Route,
    /// The columns that callers add, where they all agree on the tables.
    touches: Vec<Touch>,
    /// Those that are left once the callers have filled in their texts.
    splices: Option<Vec<Splice>>,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    let is_v1 = !project.imports(Family::Go, "gorm.io/gorm") && !project.imports(Family::Go, "gorm.io/gen");
    if is_v1 && !project.imports(Family::Go, "github.com/jinzhu/gorm") {
        return None;
    }
    let flow = Flow::new(project);
    let (naming, generated) = (Naming::read(project, &flow, is_v1), Generated::read(project, &flow));
    let mut gorm = Gorm {
        models: Models::new(flow, naming, generated, is_v1),
        own_calls: HashSet::default(),
        plans: HashMap::default(),
    };
    let (queries, generated_queries) = gorm.find_queries(project);
    let models = &mut gorm.models;
    queries.iter().for_each(|query| models.learn_join_model(query));

    let declared = project.definitions(Family::Go).map(|(sym, _)| sym);
    let given = queries.iter().flat_map(|query| models.given_at(query.call.site));
    let given = given.chain(models.generated.models());
    let classes = models.with_related(given.chain(declared.filter(|it| models.declares_itself(*it))).collect());
    models.naming.settle(&models.flow, &classes, &mapping.catalog);
    models.add_entities(&classes, mapping);
    models.generated.add_bindings(models, mapping);

    let (migrations, queries): (Vec<_>, Vec<_>) = queries.iter().partition(|it| it.verb == Verb::Migrate);
    migrations.iter().for_each(|query| models.add_migration(query, mapping));
    let sites = queries.iter().map(|it| it.call.site).chain(generated_queries);
    for site in sites.take_while(|_| !project.cancel.is_cancelled()) {
        if let Some(answer) = Answer::of(&gorm.models.flow, site, &|call| gorm.outcome(call, mapping)) {
            gorm.plan(&answer, None);
            mapping.mentions.extend(answer.outermost().iter().flat_map(|it| it.omitted.iter().cloned()));
        }
    }
    Some(Box::new(gorm))
}

impl Outcome {
    /// None stands for a table that is not known.
    fn tables(&self) -> BTreeSet<Option<(Table, Mode)>> {
        self.statement.tables().map(Some).chain((self.has_unknown_table || self.is_cut_short).then_some(None)).collect()
    }
}

impl Gorm<'_> {
    /// The calls that send a query: GORM's own, and those of generated objects. Notes all of GORM's calls on the way.
    fn find_queries(&mut self, project: &Project) -> (Vec<Query>, Vec<Site>) {
        let (Models { flow, generated, .. }, mut queries, mut generated_queries) =
            (&self.models, Vec::new(), Vec::new());
        for file in project.files(Family::Go) {
            let unit = project.program.unit(file);
            // A query is traced from its end, which spares tracing it again from each of its links.
            let is_verb = |expr| unit[unit.head(expr)].name().is_some_and(|it| Verb::of(&it).is_some());
            let calls = unit.exprs().filter(|(_, it)| matches!(it.kind, ExprKind::Call { .. }));
            let (verbs, others): (Vec<_>, Vec<_>) = calls.partition(|(expr, _)| is_verb(*expr));
            for (expr, it) in verbs.into_iter().chain(others.into_iter().rev()) {
                let ExprKind::Call { callee, .. } = it.kind else { continue };
                let ExprKind::Field { object, name } = unit[callee].kind else { continue };
                if generated.has(file) {
                    self.own_calls.insert(file.site(expr));
                    continue;
                }
                let call = flow.alone(file.site(expr));
                if generated.sent_by(flow, &call).is_some() {
                    self.own_calls.insert(call.site);
                    generated_queries.push(call.site);
                    continue;
                }
                let is_other = listed(&name, OTHER_METHODS);

                let is_traced = !is_verb(expr) && self.own_calls.contains(&call.site);
                if is_traced || !is_other && flow.library_method(&call).is_none() {
                    continue;
                }
                let (chain, _) = flow.bounded(|| flow.chain(&call.to(object)));
                if flow.is_gorm(&call, &chain) {
                    self.own_calls.extend(chain.links.iter().map(|it| it.call.site).chain([call.site]));
                    let query = Query::with(flow, &call, chain.clone());
                    queries.extend(
                        query.filter(|it| !matches!(it.verb, Verb::Link | Verb::Unlink) || chain.has("Association")),
                    );
                }
            }
        }
        (queries, generated_queries)
    }

    fn outcome(&self, call: &At, mapping: &Mapping) -> Outcome {
        let mut sender = Sender::new(&self.models, mapping, call);
        let ((), is_cut_short) = self.models.flow.bounded(|| match self.models.generated.sent_by(sender.flow, call) {
            Some((class, verb)) => sender.send_generated(call, class, verb),
            None => Query::at(sender.flow, call).iter().for_each(|query| sender.send(query)),
        });
        sender.outcome.is_cut_short |= is_cut_short;
        sender.outcome
    }

    /// A query stays with the innermost function for which it is true of every caller. `below` is the outcome that is
    /// already planned further in.
    fn plan(&mut self, answer: &Answer<Outcome>, below: Option<&Outcome>) {
        let (tables, outermost) = (answer.value.tables(), answer.outermost());
        let is_settled = outermost.iter().all(|it| it.tables() == tables);
        let is_common = !tables.is_empty() && outermost.iter().all(|it| it.tables().is_superset(&tables));
        let is_planned = is_settled || is_common || answer.has_other_callers;
        let mut plan = Plan { route: answer.route.clone(), touches: Vec::new(), splices: None };
        if is_settled && !answer.by_caller.is_empty() {
            let statements = || outermost.iter().map(|it| &it.statement);
            plan.touches =
                statements().flat_map(|it| &it.touches).filter(|it| it.named_at.is_some()).copied().collect();
            plan.splices =
                (!answer.has_other_callers).then(|| statements().flat_map(|it| it.splices.clone()).collect());
        }
        let is_news = below.is_none_or(|it| it.statement != answer.value.statement || it.tables() != tables)
            || !plan.touches.is_empty();
        if is_planned && is_news {
            self.plans.entry(answer.route.start()).or_default().push(plan);
        }
        if !is_settled {
            answer.by_caller.iter().for_each(|it| self.plan(it, is_planned.then_some(&answer.value).or(below)));
        }
    }
}

impl Library for Gorm<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        if !matches!(scene.program[site].kind, ExprKind::Call { .. }) {
            return;
        }
        effects.is_understood |= self.own_calls.contains(&site);
        for plan in self.plans.get(&site).into_iter().flatten() {
            let Some(call) = plan.route.follow(&self.models.flow, scene.frame) else { continue };
            let Outcome { mut statement, hooks, has_unknown_table, is_cut_short, .. } =
                self.outcome(&call, scene.mapping);
            plan.touches.iter().for_each(|touch| statement.add(*touch));
            if let Some(left) = &plan.splices {
                statement.splices = left.iter().cloned().collect();
            }
            effects.has_unknown_table |= has_unknown_table;
            effects.is_cut_short |= is_cut_short;
            effects.calls.extend(hooks.into_iter().map(Frame::of));
            effects.statements.extend(Some(statement).filter(|it| !it.touches.is_empty()));
        }
    }
}
