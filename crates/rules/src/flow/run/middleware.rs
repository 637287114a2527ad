//! The functions that an Express route runs before its handler. What they check, and what they put on the request,
//! holds where they call `next()`.

use throughline_program::Site;
use throughline_routes::{Endpoint, Framework};

use super::Run;
use super::promises::resolver;
use crate::flow::domain::{Key, Origin, Value, Variable, What};

/// The arguments of the call that declares a route, between its path and its handler.
pub fn middleware_of(endpoint: &Endpoint, program: &throughline_program::Program) -> Vec<Site> {
    let Some(file) = program.file_at(&endpoint.file).filter(|_| endpoint.framework == Framework::Express) else {
        return Vec::new();
    };
    let (unit, verb) = (program.unit(file), endpoint.method.to_lowercase());
    let is_verb = |name: throughline_syntax::Name| name == verb.as_str() || name == "all";
    let callees =
        unit.exprs().filter(|(_, expr)| expr.line as usize == endpoint.line && expr.name().is_some_and(is_verb));
    let call = callees.filter_map(|(callee, _)| unit.call_of(callee)).last();
    let before = call.and_then(|call| unit.arguments(call).split_last()).map_or(&[][..], |(_, before)| before);
    before.iter().filter(|it| unit.string(**it).is_none()).map(|it| file.site(*it)).collect()
}

impl Run<'_> {
    /// `request` is what the handler would be given without them.
    pub(super) fn pass_middleware(&mut self, endpoint: &Endpoint, mut request: Value) -> Value {
        if !request.has_taint(&|taint| taint.origin == Origin::Carrier) {
            return request;
        }
        let (held, next) = (Variable::Undeclared("<request>".into()), Variable::Undeclared("<next>".into()));
        for site in middleware_of(endpoint, self.program) {
            let (function, _) = self.apart(site.file.module(), |run| run.eval(site.expr));
            let What::Function(sym) = function.what else { continue };
            if self.program[sym].shape().parameters.len() != 3 || self.program[sym].shape().body.is_none() {
                continue;
            }
            self.state.set(held, request.clone(), None);
            self.state.set(next, resolver(), None);
            let before = self.state.clone();
            let values = vec![function, request.clone(), What::Library("Response".into()).into(), resolver()];
            self.summarised(sym, values, &[None, Some(held.into()), None, Some(next.into())], None);
            let passed = self.state.get(next).and_then(|it| it.part(Key::Any)?.stated().if_true);
            request = self.state.get(held).cloned().unwrap_or(request);
            self.state = before;
            self.state.assume(Some(&passed.unwrap_or_default()), &self.inputs);
            request = request.mapped(&mut |taint| taint.clearing(self.state.checks.of(taint.input, &self.inputs)));
        }
        request
    }
}
