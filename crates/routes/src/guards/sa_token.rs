//! Sa-Token's router, as in `SaRouter.match("/**").notMatch("/login").check(r -> StpUtil.checkLogin())`.

use throughline_program::Site;

use super::Specificity;
use crate::machine::{Arg, Certainty, Exit, Flow, Machine, TermId, Value};
use crate::paths::covers;

/// The member in which a chain keeps whether the request has matched so far.
const IS_HIT: &str = "isHit()";

impl Machine<'_> {
    /// Whether set-up went through all handlers, in a file that picks none by an annotation.
    fn has_listed_all_handlers(&self) -> bool {
        let calls = self.calls().into_iter().filter(|(term, _)| self.is_named(*term, "getHandlerMethods"));
        let mut units = calls.map(|(_, call)| self.program.unit(call.site.file)).peekable();
        units.peek().is_some()
            && units.all(|unit| !unit.exprs().any(|(_, it)| it.name().is_some_and(|name| name.contains("Annotation"))))
    }

    pub(super) fn route_with_sa_token(&mut self, callee: TermId, args: &[Arg], site: Site) -> Flow {
        let Some(visit) = &self.visit else { return Ok(Value::unknown()) };
        visit.goes_by(Specificity::Route);
        let (request, name) = (visit.request.clone(), self[callee].name);
        let mut is_hit =
            self.receiver(callee).and_then(|chain| self.field(Value::Term(chain), IS_HIT)) != Some(Value::Bool(false));
        let (checks, tests): (Vec<_>, Vec<_>) =
            args.iter().flat_map(|arg| self.possibilities(arg.value)).partition(|it| it.is_function());
        if is_hit && name.to_lowercase().contains("match") {
            let fits = |test: &Value| match (self.http_method(*test), test) {
                _ if request.is_blind => Certainty::Perhaps,
                (Some(method), _) => Certainty::of(method == request.method),
                (_, Value::Bool(holds)) => Certainty::of(*holds),
                // A list of the paths of all handlers is made to leave out static files.
                _ if test.is_opaque() && name == "match" && self.has_listed_all_handlers() => Certainty::Always,
                _ => covers(&self.spelled(*test), &request.path),
            };
            let fits = match (&tests[..], args.len()) {
                // In `match(pattern, exception, check)` the second is left out.
                ([pattern, exception], 3) if !checks.is_empty() => fits(pattern).min(!fits(exception)),
                _ => tests.iter().map(fits).max().unwrap_or(Certainty::Perhaps),
            };
            let fits =
                if fits == Certainty::Perhaps { Value::unknown() } else { Value::Bool(fits == Certainty::Always) };
            is_hit = (self.decide(fits) == Some(true)) != name.starts_with("not");
        }
        let chain = Value::Term(self.call_term(callee, Vec::new(), site, false));
        self.set_field(chain, IS_HIT.into(), Value::Bool(is_hit));
        for check in checks.into_iter().filter(|_| is_hit) {
            self.apply(check, &[chain], site)?;
        }
        if is_hit && name == "stop" { Err(Exit::Passed) } else { Ok(chain) }
    }
}
