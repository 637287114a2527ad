//! Where statements are finished. Each literal that opens one is followed through variables, constants and results
//! to the expressions that hand it on.

use std::collections::BTreeSet;

use foldhash::HashMap;
use throughline_core::files::is_test_file;
use throughline_core::text::among;
use throughline_program::{Resolver, Site, Sym, Usage};
use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Role, Unit};

use super::operations::{added_to, whole_around};
use super::recognition::opens_statement;
use crate::Project;
use crate::code::{called_name, is_own_object};

/// Calls that show, send or examine a text.
const NOT_RUNNING: &str = "log debug info warn warning error exception critical fatal trace severe fine finer finest \
    print println printf Fprintln Debugf Infof Warnf Errorf Fatalf Panicf Wrap Wrapf panic alert confirm prompt echo \
    send json jsonify write end render render_template flash abort sendError body ok feedback feedbackArgs output \
    setAttribute addAttribute addObject setMessage t gettext _ equals equalsIgnoreCase startsWith endsWith contains \
    includes indexOf matches match test compile MustCompile HasPrefix len isBlank isEmpty isNotBlank isNotEmpty";
/// The annotations of JDBI, which has no module of its own.
const RUNNING_ANNOTATIONS: &str = "SqlQuery SqlUpdate SqlBatch SqlCall";

struct Search<'s> {
    project: &'s Project<'s>,
    resolver: &'s Resolver<'s>,
    pending: Vec<Site>,
    /// Each with whether it has a use.
    followed: HashMap<Sym, bool>,
    roots: BTreeSet<Site>,
}

pub(super) fn find(project: &Project) -> BTreeSet<Site> {
    let program = project.program;
    let own = program.files().filter(|(id, file)| program.family(*id) != Family::Outline && !is_test_file(&file.path));
    let literals = own.flat_map(|(id, file)| {
        let opens = |expr: &ExprId| file.unit.string(*expr).is_some_and(opens_statement);
        file.unit.exprs().map(|(expr, _)| expr).filter(opens).map(move |expr| id.site(expr))
    });
    let mut search = Search { pending: literals.collect(), ..Search::new(project) };
    while let Some(part) = search.pending.pop().filter(|_| !project.cancel.is_cancelled()) {
        search.follow(part);
    }
    search.roots
}

/// The calls of a function, where all its uses are calls.
pub(super) fn calls_of(project: &Project, function: Sym) -> Option<Vec<Site>> {
    let is_call = |it: &Site| matches!(project.program[*it].kind, ExprKind::Call { .. });
    Some(Search::new(project).uses(function)).filter(|uses| !uses.is_empty() && uses.iter().all(is_call))
}

impl<'s> Search<'s> {
    fn new(project: &'s Project<'s>) -> Self {
        let (pending, followed, roots) = Default::default();
        Self { project, resolver: project.resolver, pending, followed, roots }
    }

    fn follow(&mut self, part: Site) {
        let (file, unit) = (part.file, self.resolver.program.unit(part.file));
        let whole = whole_around(unit, part.expr);
        let (parent, owner) = (unit[whole].parent, unit[whole].owner);
        let target = match parent.map(|it| unit[it].kind) {
            Some(ExprKind::Assign { target, .. }) => Some(target),
            None => added_to(unit, whole),
            _ => None,
        };
        let holder = match target {
            Some(target) => self.resolver.definition(file.site(target)),
            None if unit[owner].value == Some(whole) => Some(file.sym(owner)),
            // Python's loops and unpackings give a value without owning it.
            None if parent.is_none() => {
                unit.definitions().find(|(_, it)| it.value == Some(whole)).map(|(def, _)| file.sym(def))
            }
            None => None,
        };
        let is_returned = unit[owner].shape().returns.contains(&whole);
        // A call alone adds nothing to what its function has.
        let is_new = whole != part.expr || !matches!(unit[whole].kind, ExprKind::Call { .. });
        let is_root = match holder {
            Some(holder) => !self.follow_uses(holder) && !self.is_for_show(holder),
            None if is_returned => {
                self.follow_uses(file.sym(owner));
                true
            }
            None => target.is_some() || is_handed_on(unit, whole),
        };
        self.roots.extend((is_root && is_new).then_some(file.site(whole)));
    }

    /// Whether it has any.
    fn follow_uses(&mut self, holder: Sym) -> bool {
        if let Some(known) = self.followed.get(&holder) {
            return *known;
        }
        let uses = self.uses(holder);
        self.followed.insert(holder, !uses.is_empty());
        self.pending.extend(&uses);
        !uses.is_empty()
    }

    fn uses(&self, holder: Sym) -> Vec<Site> {
        let (program, definition) = (self.resolver.program, &self.resolver.program[holder]);
        let unit = program.unit(holder.file);
        if let Some(function) = unit.function_around(definition.parent).map(|it| holder.file.sym(it)) {
            let is_inside = |it: &ExprId| self.resolver.is_in_body(holder.file.sym(unit[*it].owner), function);
            let uses = self.project.uses_of(holder);
            return uses
                .iter()
                .copied()
                .filter(|it| is_read(unit, *it) && is_inside(it))
                .map(|it| holder.file.site(it))
                .collect();
        }
        if definition.name.is_empty() {
            return Vec::new();
        }
        let references = self.resolver.references_in_code(holder).into_iter();
        let resolved = references.filter(|it| it.is_resolved && matches!(it.usage, Usage::Call | Usage::Reference));
        let mut uses = Vec::from_iter(resolved.map(|it| it.site));
        uses.extend(self.uses_in_bases(holder));
        uses.retain(|it| is_read(program.unit(it.file), it.expr) && !is_test_file(&program[it.file].path));
        if definition.kind.is_callable() {
            uses.iter_mut().for_each(|it| it.expr = program.unit(it.file).call_of(it.expr).unwrap_or(it.expr));
        }
        uses
    }

    /// A base class may read what only its subclasses define.
    fn uses_in_bases(&self, member: Sym) -> Vec<Site> {
        let program = self.resolver.program;
        let bases = self.resolver.class_of_member(member).map(|it| self.resolver.lineage(it)).unwrap_or_default();
        let is_in_base = |site: &Site| {
            let unit = program.unit(site.file);
            matches!(program[*site].kind, ExprKind::Field { object, .. } if is_own_object(unit, object))
                && unit.ancestors(program[*site].owner).any(|def| bases[1..].contains(&site.file.sym(def)))
        };
        if bases.len() < 2 { Vec::new() } else { program.mentions(program[member].name).filter(is_in_base).collect() }
    }

    fn is_for_show(&self, holder: Sym) -> bool {
        let definition = &self.resolver.program[holder];
        definition.kind == DefKind::Property
            && among(&definition.name, "label title placeholder message description example hint help tip msg error")
    }
}

/// Python's declarations leave a name that nothing reads.
fn is_read(unit: &Unit, name: ExprId) -> bool {
    let expr = &unit[name];
    let is_declared = expr.parent.is_none() && expr.name().is_some_and(|it| it.is_empty());
    expr.role != Role::Write && !is_declared
}

/// The call or construction that takes `argument`.
pub(super) fn taker(unit: &Unit, argument: ExprId) -> Option<ExprId> {
    let parent = unit[argument].parent?;
    match unit[parent].kind {
        ExprKind::Keyword { .. } => unit[parent].parent,
        _ => unit.arguments(parent).contains(&argument).then_some(parent),
    }
}

fn is_handed_on(unit: &Unit, whole: ExprId) -> bool {
    let Some(call) = taker(unit, whole) else {
        // A tag may run its template, and a method its receiver.
        return unit.is_tagged(whole);
    };
    let around = || std::iter::successors(Some(call), |it| unit[*it].parent);
    let is_annotation = |it: ExprId| unit[it].role == Role::Annotation || unit[unit.head(it)].role == Role::Annotation;
    let name = called_name(unit, call);
    if around().any(is_annotation) {
        return among(name, RUNNING_ANNOTATIONS);
    }
    let receiver = unit.dotted(unit.head(call)).unwrap_or_default().to_lowercase();
    let is_logger = receiver.rsplit('.').skip(1).any(|it| among(it, "log logger logging console slog errors"));
    let is_fault = ["Exception", "Error", "Warning", "Response"].iter().any(|end| name.ends_with(end));
    !(is_logger || is_fault && !name.starts_with("Must") || among(name, NOT_RUNNING))
}
