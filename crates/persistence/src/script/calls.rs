//! What a call gives: the results of the project's functions, and what the language's own pass on.

use throughline_core::text::listed;
use throughline_program::{Frame, Nature, Sym};
use throughline_syntax::{DefId, DefKind, ExprKind};

use super::{Reading, Term, Values};
use crate::naming::capitalised;

/// How many of the project's functions are entered, one inside the other.
const DEPTH_LIMIT: usize = 6;
const GIVE_THEIR_RECEIVER: &str = "filter findLast slice sort toSorted reverse at pop shift flat catch finally";
const GIVE_THEIR_FIRST: &str = "freeze all resolve from structuredClone cloneDeep pickBy omitBy compact";
const GIVE_WHAT_THEY_RUN: &str = "map flatMap then reduce transaction $transaction";

impl Values<'_> {
    /// The starts of the project's functions that `call` runs.
    pub fn runs_of(&self, call: &Term) -> Vec<Term> {
        let has_body = |frame: &Frame| {
            let function = &self.program[frame.function];
            function.shape().body.is_some() && function.kind != DefKind::Constructor
        };
        let is_new = |frame: &Frame| call.runs().all(|run| run.frame.function != frame.function);
        if call.runs().count() > DEPTH_LIMIT {
            return Vec::new();
        }
        let frames = self.resolver.callees(call.site, call.frame()).frames.into_iter();
        frames.filter(|it| has_body(it) && is_new(it)).map(|frame| call.entering(frame)).collect()
    }

    /// Whether the method that `call` names is one that the project itself writes.
    pub fn is_own_code(&self, call: &Term) -> bool {
        let ExprKind::Call { callee, .. } = self.kind(call) else { return false };
        let named = self.resolver.definitions_in(call.site.file.site(callee), call.frame());
        named.into_iter().any(|it| self.program[it].shape().body.is_some() || self.program[it].value.is_some())
    }

    /// Whether nothing is known of the object of `call` but that it is named for a `model`, as `req.currentUser` is.
    pub fn is_on_namesake(&self, call: &Term, model: &str) -> bool {
        let is_named = |object: Term| {
            let name = self.name(&object);
            name.eq_ignore_ascii_case(model) || name.ends_with(&capitalised(model))
        };
        self.receiver(call).is_some_and(is_named) && self.resolver.callees(call.site, call.frame()).is_unknown
    }

    /// What a function that is given as a value returns.
    pub fn results_of(&self, function: &Term) -> Vec<Term> {
        let results = |it: Sym| self.program[it].shape().returns.iter().map(move |result| it.file.site(*result));
        let natures = match self.kind(function) {
            ExprKind::Member(method) => vec![Nature::Function(function.site.file.sym(method))],
            _ => self.resolver.natures(function.site),
        };
        let functions =
            natures.into_iter().filter_map(|it| if let Nature::Function(it) = it { Some(it) } else { None });
        functions.flat_map(results).map(|site| function.to_site(site)).collect()
    }

    /// The function that returns `term`.
    pub fn returning(&self, term: &Term) -> Option<Sym> {
        let unit = self.unit(term);
        let function = unit.function_around(unit[term.site.expr].owner)?;
        unit[function].shape().returns.contains(&term.site.expr).then(|| term.site.file.sym(function))
    }

    /// Whether the code keeps what `call` gives.
    pub fn is_used(&self, call: &Term) -> bool {
        let (unit, mut whole) = (self.unit(call), call.site.expr);
        while let Some(parent) = unit[whole].parent {
            if !matches!(unit[parent].kind, ExprKind::Await(_)) {
                return true;
            }
            whole = parent;
        }
        let is_held = |def: DefId| unit[def].value == Some(whole);
        is_held(unit[whole].owner)
            || self.returning(&call.beside(whole)).is_some()
            || unit.definitions().any(|(def, it)| it.name.is_empty() && is_held(def))
    }

    pub(super) fn follow_call(&self, call: &Term, to: &mut Reading) {
        let runs = self.runs_of(call);
        for run in &runs {
            let (file, function) = (run.frame().function.file, &self.program[run.frame().function]);
            to.types.extend(function.ty.map(|ty| file.site(ty)));
            function.shape().returns.iter().for_each(|it| self.follow(&run.to_site(file.site(*it)), to));
        }
        if runs.is_empty() {
            match self.passed_on(call) {
                Some(terms) => terms.iter().for_each(|it| self.follow(it, to)),
                None => to.ends.push(call.clone()),
            }
        }
    }

    fn passed_on(&self, call: &Term) -> Option<Vec<Term>> {
        let ExprKind::Call { callee, .. } = self.kind(call) else { return None };
        let (name, mut arguments) = (self.name(call), self.arguments(call));
        let receiver = self.receiver(call).map(|it| call.to(it.site.expr));
        let is_function = |it: &Term| matches!(self.kind(it), ExprKind::Function(_));
        match name {
            // `Prisma.validator<T>()(object)`.
            _ if matches!(self.unit(call)[callee].kind, ExprKind::Call { .. }) => {
                (name == "validator").then(|| Vec::from_iter(arguments.pop()))
            }
            "assign" => Some(arguments),
            "concat" => Some(receiver.into_iter().chain(arguments).collect()),
            "find" if arguments.first().is_some_and(is_function) => Some(vec![receiver?]),
            "$transaction" if !arguments.first().is_some_and(is_function) => {
                Some(arguments.into_iter().take(1).collect())
            }
            _ if listed(name, GIVE_THEIR_RECEIVER) => Some(vec![receiver?]),
            _ if listed(name, GIVE_THEIR_FIRST) && arguments.len() == 1 => Some(arguments),
            _ if listed(name, GIVE_WHAT_THEY_RUN) => {
                let mut results = arguments.iter().map(|it| self.results_of(it)).find(|it| !it.is_empty())?;
                results.extend(arguments.get(1).filter(|_| name == "reduce").cloned());
                Some(results)
            }
            _ => None,
        }
    }
}
