//! SQL in strings, built or constant, whatever driver runs it.

mod evaluation;
mod inserts;
mod members;
mod named;
mod operations;
mod pieces;
mod recognition;
mod roots;
mod rows;

use foldhash::{HashMap, HashSet};
use throughline_program::{Frame, Nature, Program, Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Family};

use crate::code::{called_name, name_around};
use crate::{Catalog, Effects, Library, Mapping, Mention, MentionKind, Place, Project, Scene, SqlText, Statement};
use evaluation::Texts;
use named::NamedQueries;
use recognition::{driver_argument, has_shape, is_runner, is_sql};

const LIBRARY: &str = "SQL";
/// Any number of calls may hand on one large constant. So what statements have beyond a usual size is bounded for all
/// of them together.
const USUAL_BYTES: usize = 2 << 10;
const EXCESS_BYTES: usize = 16 << 20;

struct Strings {
    /// The expressions that hand on what may be a statement.
    roots: HashSet<Site>,
    /// The calls that tell a function its table, each with the roots that wait for it.
    tellers: HashMap<Site, Vec<Site>>,
    /// The roots that only those calls finish.
    waiting: HashSet<Site>,
    /// The roots that came after [`EXCESS_BYTES`] were spent.
    unread: HashSet<Site>,
    /// The names of the functions that are handed statements.
    takers: HashSet<&'static str>,
    named: NamedQueries,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    let (resolver, roots) = (project.resolver, roots::find(project));
    let (mut statements, mut unread, mut bytes_left) = (Vec::new(), HashSet::default(), EXCESS_BYTES);
    for root in &roots {
        project.cancel.check().ok()?;
        let owner = Frame::of(root.file.sym(project.program[*root].owner));
        let texts = evaluation::texts(resolver, *root, &owner, None);
        let excess = texts.all.iter().map(|it| pieces::size(it).saturating_sub(USUAL_BYTES)).sum();
        let Some(left) = bytes_left.checked_sub(excess) else {
            unread.insert(*root);
            continue;
        };
        bytes_left = left;
        let texts =
            candidates(&texts).into_iter().filter(|it| is_statement(project.program, *root, it, &mapping.catalog));
        statements.extend(texts.map(|text| (*root, text)));
    }
    statements.iter().for_each(|(root, sql)| add_definitions(sql, name_at(project.program, *root), mapping));
    rows::read(resolver, &statements, mapping);
    let (mut tellers, mut waiting) = (HashMap::<Site, Vec<Site>>::default(), HashSet::default());
    for (root, _) in statements.iter().filter(|(_, sql)| !sql.usage(&mapping.catalog).unknown_at.is_empty()) {
        let calls = telling_calls(project, *root, &mapping.catalog).filter(|_| waiting.insert(*root));
        calls.into_iter().flatten().for_each(|call| tellers.entry(call).or_default().push(*root));
    }
    let taker = |root: &Site| {
        let unit = project.program.unit(root.file);
        Some(called_name(unit, roots::taker(unit, root.expr)?))
    };
    let (takers, named) =
        (roots.iter().filter_map(taker).collect(), NamedQueries::read(project, &statements, &mapping.catalog));
    Some(Box::new(Strings { roots: roots.into_iter().collect(), tellers, waiting, unread, takers, named }))
}

/// The calls of the function around `root`, if any of them gives it the name of its table.
fn telling_calls(project: &Project, root: Site, catalog: &Catalog) -> Option<Vec<Site>> {
    let resolver = project.resolver;
    let function = function_of(resolver.program, root)?;
    let calls = roots::calls_of(project, function)?;
    let tells = |call: &Site| {
        let caller = Frame::of(call.file.module());
        let texts = evaluation::texts(resolver, root, &Frame::of(function), Some((*call, &caller)));
        candidates(&texts).iter().any(|sql| sql.usage(catalog).unknown_at.is_empty())
    };
    calls.iter().any(tells).then_some(calls)
}

/// A closure counts as a part of the function that it is written in.
fn function_of(program: &Program, site: Site) -> Option<Sym> {
    let unit = program.unit(site.file);
    let is_named = |def: &throughline_syntax::DefId| unit[*def].kind.is_callable() && !unit[*def].name.is_empty();
    unit.ancestors(program[site].owner).find(is_named).map(|def| site.file.sym(def))
}

/// The text of any string expression, with a splice for each part that is not known. Of several that it may have,
/// the first.
pub(crate) fn text_of(site: Site, scene: &Scene) -> SqlText {
    texts_of(site, scene.resolver, scene.frame).swap_remove(0)
}

/// Each text that a string expression may have; there is at least one. Parts that are added under conditions are
/// all in each.
pub(crate) fn texts_of(site: Site, resolver: &Resolver, frame: &Frame) -> Vec<SqlText> {
    let Texts { all, is_cut_short } = evaluation::texts(resolver, site, frame, None);
    let mut texts = Vec::from_iter(all.iter().map(|it| pieces::sql_text(it)));
    texts.iter_mut().filter(|_| is_cut_short).for_each(|it| it.cut_short(Place::of_site(resolver.program, site)));
    texts
}

/// The items of a list count one by one.
fn candidates(texts: &Texts) -> Vec<SqlText> {
    texts.all.iter().flat_map(|it| pieces::items(it)).map(pieces::sql_text).collect()
}

fn is_statement(program: &Program, root: Site, sql: &SqlText, catalog: &Catalog) -> bool {
    let unit = program.unit(root.file);
    let call = if unit.is_tagged(root.expr) { Some(root.expr) } else { roots::taker(unit, root.expr) };
    has_shape(sql.text()) && is_sql(sql, call.is_some_and(|it| is_runner(called_name(unit, it))), catalog)
}

/// Tables that the code itself creates become known.
fn add_definitions(sql: &SqlText, symbol: String, mapping: &mut Mapping) {
    for defined in sql.usage(&mapping.catalog).definitions {
        let Some(place) = defined.at.and_then(|at| sql.place_at(at)) else { continue };
        let table = mapping.catalog.table(defined.table.schema.as_deref(), &defined.table.name);
        let column = defined.column.map(|it| mapping.catalog.column(table, &it));
        let mention = Mention { kind: MentionKind::Migration, place, symbol: symbol.clone(), table, column };
        // One column that is added does not tell the others.
        let is_known = mapping.catalog.known(table).is_some_and(|it| !it.columns.is_empty());
        if defined.is_sure || is_known { mapping.add_table(mention) } else { mapping.mentions.push(mention) }
    }
}

/// The function or the constant that `site` is in.
fn name_at(program: &Program, site: Site) -> String {
    name_around(program, site)
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| throughline_core::files::file_stem(&program[site.file].path).into())
}

impl Strings {
    fn statement(root: Site, sql: &SqlText, scene: &Scene) -> Statement {
        let (program, unit) = (scene.program, scene.program.unit(root.file));
        let is_shared =
            |it: &Sym| program[*it].kind.is_variable() && program.unit(it.file).function_around(it.def).is_none();
        let is_name = matches!(unit[root.expr].kind, ExprKind::Name { .. } | ExprKind::Field { .. });
        let constant = scene.resolver.definitions_in(root, scene.frame).into_iter().find(|it| is_name && is_shared(it));
        let name = constant.map_or_else(|| name_at(program, root), |it| program.unit(it.file).qualified_name(it.def));
        let start = sql.text().len() - sql.text().trim_start().len();
        Statement::new(LIBRARY, name, sql.place_at(start).unwrap_or(Place::of_site(program, root)))
    }

    fn add_statements(&self, root: Site, texts: &Texts, scene: &Scene, effects: &mut Effects) {
        effects.is_cut_short |= texts.is_cut_short;
        // The texts that start at one place are one statement.
        let (catalog, mut by_place) = (&scene.mapping.catalog, HashMap::default());
        for sql in candidates(texts) {
            // Hibernate's language needs no `select`.
            let is_hql = scene.program.family(root.file) == Family::Java
                && sql.text().trim_start().get(..5).is_some_and(|it| it.eq_ignore_ascii_case("from "));
            let mut adopted = scene.libraries.iter().filter(|_| is_hql || has_shape(sql.text()));
            if let Some(statement) = adopted.find_map(|it| it.adopt(&sql, root, scene)) {
                effects.statements.push(statement);
            } else if is_statement(scene.program, root, &sql, catalog) {
                let new = Self::statement(root, &sql, scene);
                let at = *by_place.entry(new.place).or_insert_with(|| {
                    effects.statements.push(new);
                    effects.statements.len() - 1
                });
                let statement = &mut effects.statements[at];
                sql.add_to(statement, catalog);
                self.named.add_original(&sql, statement);
            }
        }
    }

    /// A driver is given a text of which nothing is known, and no caller has handed one in.
    fn runs_unknown_text(&self, call: Site, scene: &Scene) -> bool {
        let (program, unit) = (scene.program, scene.program.unit(call.file));
        let Some(text) = driver_argument(unit, call.expr).filter(|it| unit[*it].name().is_some()) else { return false };
        let is_handed = function_of(program, call).is_some_and(|it| self.takers.contains(program[it].name.as_str()));
        let is_object = |it: &Nature| matches!(it, Nature::Instance(_));
        !is_handed
            && !self.roots.contains(&call.file.site(text))
            && scene.resolver.definitions(call.file.site(unit.head(call.expr))).is_empty()
            && !scene.resolver.natures(call.file.site(text)).iter().any(is_object)
            && !evaluation::texts(scene.resolver, call.file.site(text), scene.frame, None)
                .all
                .iter()
                .any(|it| pieces::has_text(it))
    }
}

impl Library for Strings {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        if self.unread.contains(&site) {
            effects.is_cut_short = true;
        } else if self.roots.contains(&site) && !self.waiting.contains(&site) {
            self.add_statements(site, &evaluation::texts(scene.resolver, site, scene.frame, None), scene, effects);
        }
        for root in self.tellers.get(&site).into_iter().flatten() {
            let callees = scene.resolver.callees(site, scene.frame).frames;
            for callee in callees.iter().filter(|it| Some(it.function) == function_of(scene.program, *root)) {
                let texts = evaluation::texts(scene.resolver, *root, callee, Some((site, scene.frame)));
                self.add_statements(*root, &texts, scene, effects);
            }
        }
        effects.has_unknown_table |= self.runs_unknown_text(site, scene);
        let arguments = scene.program.unit(site.file).arguments(site.expr);
        effects.is_understood |= arguments.iter().any(|it| self.roots.contains(&site.file.site(*it)));
        inserts::at(site, scene, effects);
        self.named.at(site, scene, effects);
    }

    fn declared(&self, _: &Catalog, each: &mut dyn FnMut(Statement)) {
        self.named.all().cloned().for_each(each);
    }
}
