//! Queries that a caller completes. In `find(options) { return this.users.find(options) }`, what is joined depends on
//! who calls, so each call gets a statement for what its own arguments add.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use throughline_program::{Frame, Site};

use super::{Term, Values};
use crate::{Statement, Touch};

/// Through how many functions an argument is followed.
const LEVELS: u8 = 3;

/// The statements that a call of the library sends.
type Sends<'s> = &'s dyn Fn(&Term) -> Vec<Statement>;

type OpenCalls = Rc<[OpenCall]>;

#[derive(Default)]
pub(crate) struct Handing {
    /// By function, and by how many more may be entered.
    open_calls: RefCell<HashMap<(Frame, u8), OpenCalls>>,
}

/// A call that depends on its function's parameters.
struct OpenCall {
    site: Site,
    /// What it touches whoever calls.
    touches: HashSet<Touch>,
}

impl Handing {
    /// What the arguments of `call`, a call of the project's own code, add to the statements that it leads to.
    pub fn added_by(&self, call: &Term, values: &Values, sends: Sends) -> Vec<Statement> {
        let mut added = self.added_within(LEVELS, call, values, sends);
        added.iter_mut().for_each(|statement| statement.place = values.place(call));
        added
    }

    fn added_within(&self, levels: u8, call: &Term, values: &Values, sends: Sends) -> Vec<Statement> {
        let mut added = Vec::new();
        let Some(levels) = levels.checked_sub(1).filter(|_| values.affords(call)) else { return added };
        for run in values.runs_of(call) {
            for open in self.open_calls(levels, run.frame(), values, sends).iter() {
                let sent = self.sent_within(levels, &run.to_site(open.site), values, sends);
                added.extend(sent.into_iter().filter_map(|statement| without(statement, &open.touches)));
            }
        }
        added
    }

    fn sent_within(&self, levels: u8, call: &Term, values: &Values, sends: Sends) -> Vec<Statement> {
        let direct = sends(call);
        if direct.is_empty() { self.added_within(levels, call, values, sends) } else { direct }
    }

    fn open_calls(&self, levels: u8, frame: &Frame, values: &Values, sends: Sends) -> OpenCalls {
        if values.program[frame.function].shape().parameters.is_empty() {
            return Rc::default();
        }
        let key = (frame.clone(), levels);
        if let Some(known) = self.open_calls.borrow().get(&key) {
            return known.clone();
        }
        let calls = values.resolver.body(frame.function).filter(|site| values.called_at(*site).is_some());
        let open = calls.filter_map(|site| {
            let call = Term::new(site, frame);
            let sent = values.afresh(|| self.sent_within(levels, &call, values, sends));
            let touches = sent.into_iter().flat_map(|statement| statement.touches).collect();
            call.run.lacks_argument.get().then_some(OpenCall { site, touches })
        });
        let open = Rc::from_iter(open);
        self.open_calls.borrow_mut().insert(key, Rc::clone(&open));
        open
    }
}

/// None where nothing is left. A table stays for as long as one of its columns does.
fn without(mut statement: Statement, known: &HashSet<Touch>) -> Option<Statement> {
    let new =
        HashSet::from_iter(statement.touches.iter().filter(|it| !known.contains(it)).map(|it| (it.table, it.mode)));
    statement.touches.retain(|it| !known.contains(it) || it.column.is_none() && new.contains(&(it.table, it.mode)));
    statement.splices = Default::default();
    (!new.is_empty()).then_some(statement)
}
