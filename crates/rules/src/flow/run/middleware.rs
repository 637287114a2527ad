//! The functions that an Express route runs before its handler. What they check, and what they put on the request,
//! holds where they call `next()`.

use foldhash::{HashMap, HashSet};
use throughline_program::{FileId, Program, Site};
use throughline_routes::{Endpoint, Framework};
use throughline_syntax::{ExprId, Name};

use super::Run;
use super::promises::settler;
use crate::flow::domain::{Key, Origin, Value, Variable, What};

/// The calls in the files that declare Express routes, by their line and their last name. Of several, the last.
#[derive(Default)]
pub struct Middleware(HashMap<(FileId, usize, Name), ExprId>);

impl Middleware {
    pub fn find(endpoints: &[Endpoint], program: &Program) -> Self {
        let files: HashSet<_> = endpoints.iter().filter_map(|endpoint| express_file(endpoint, program)).collect();
        let calls = files.into_iter().flat_map(|file| {
            let unit = program.unit(file);
            unit.exprs().filter_map(move |(callee, expr)| {
                Some(((file, expr.line as usize, expr.name()?), unit.call_of(callee)?))
            })
        });
        Self(calls.collect())
    }

    /// The arguments of the call that declares a route, between its path and its handler.
    pub fn of(&self, endpoint: &Endpoint, program: &Program) -> Vec<Site> {
        let Some(file) = express_file(endpoint, program) else { return Vec::new() };
        let (unit, verb) = (program.unit(file), endpoint.method.to_lowercase());
        let call = [&verb, "all"].into_iter().filter_map(|name| self.0.get(&(file, endpoint.line, name.into()))).max();
        let before = call.and_then(|call| unit.arguments(*call).split_last()).map_or(&[][..], |(_, before)| before);
        before.iter().filter(|it| unit.string(**it).is_none()).map(|it| file.site(*it)).collect()
    }
}

fn express_file(endpoint: &Endpoint, program: &Program) -> Option<FileId> {
    program.file_at(&endpoint.file).filter(|_| endpoint.framework == Framework::Express)
}

impl Run<'_> {
    /// `request` is what the handler would be given without them.
    pub(super) fn pass_middleware(&mut self, endpoint: &Endpoint, mut request: Value) -> Value {
        if !request.has_taint(&|taint| taint.origin == Origin::Carrier) {
            return request;
        }
        let (held, next) = (Variable::Undeclared("<request>".into()), Variable::Undeclared("<next>".into()));
        for site in self.middleware.of(endpoint, self.program) {
            let (function, _) = self.apart(site.file.module(), |run| run.eval(site.expr));
            let What::Function(sym) = function.what else { continue };
            if self.program[sym].shape().parameters.len() != 3 || self.program[sym].shape().body.is_none() {
                continue;
            }
            self.state.set(held, request.clone(), None);
            self.state.set(next, settler(), None);
            let before = self.state.clone();
            let values = vec![function, request.clone(), What::Library("Response".into()).into(), settler()];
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
