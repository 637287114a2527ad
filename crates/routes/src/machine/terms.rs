//! Libraries' values. Each is known by how it was obtained, and every call on one is recorded.

use std::rc::Rc;

use foldhash::HashMap;
use throughline_core::text::listed;
use throughline_program::Site;
use throughline_syntax::Name;

use super::{Arg, Arguments, Branch, Machine, Stored, TermId, Value};

/// A security configuration of several hundred rules is one chain of calls.
const LONGEST_CHAIN: usize = 2_000;

#[derive(Clone)]
pub struct Term {
    /// A package's or a member's name. A call has that of its callee.
    pub name: Name,
    pub origin: Origin,
    /// The package or global that the chain starts at.
    pub root: Name,
    /// It is, or comes from, a reader of environment variables or config files.
    pub is_setting: bool,
}

#[derive(Clone)]
pub enum Origin {
    Root,
    Member(TermId),
    Call(Rc<Call>),
    /// A value of this type, from nobody knows where.
    Instance(TermId),
    /// A library's class, as the base of the project's `heir`.
    Base {
        class: TermId,
        heir: Value,
    },
}

pub struct Call {
    pub callee: TermId,
    pub args: Vec<Arg>,
    /// Where it is written or, if a helper makes it, where the helper is given the call's first text.
    pub site: Site,
    pub branch: Branch,
    pub is_new: bool,
}

impl Origin {
    pub fn parent(&self) -> Option<TermId> {
        match self {
            Self::Root => None,
            Self::Member(parent) | Self::Instance(parent) | Self::Base { class: parent, .. } => Some(*parent),
            Self::Call(call) => Some(call.callee),
        }
    }
}

#[derive(Default)]
pub(super) struct Record {
    /// Roots and members, by their holder and name.
    named: HashMap<(Option<TermId>, Name), TermId>,
    calls: Vec<TermId>,
    by_callee: HashMap<TermId, Vec<TermId>>,
    by_receiver: HashMap<TermId, Vec<TermId>>,
}

impl Machine<'_> {
    pub fn derived(&mut self, name: Name, origin: Origin) -> TermId {
        let root = origin.parent().map_or(name, |parent| self[parent].root);
        let is_setting = self.reads_settings(name, &origin);
        Term { name, origin, root, is_setting }.store(self)
    }

    fn named_term(&mut self, holder: Option<TermId>, name: Name) -> TermId {
        if let Some(known) = self.record.named.get(&(holder, name)) {
            return *known;
        }
        let term = self.derived(name, holder.map_or(Origin::Root, Origin::Member));
        self.record.named.insert((holder, name), term);
        term
    }

    pub fn root(&mut self, name: &str) -> TermId {
        self.named_term(None, name.into())
    }

    /// `a.b.c`, as a member of a member of a root.
    pub fn dotted(&mut self, path: &str) -> TermId {
        let term = path.split('.').fold(None, |holder, name| Some(self.named_term(holder, name.into())));
        term.expect("a split gives at least one part")
    }

    pub fn member_term(&mut self, holder: TermId, name: Name) -> TermId {
        // A bundler's default import is the package itself.
        if name == "default" && self[holder].origin.parent().is_none() {
            holder
        } else {
            self.named_term(Some(holder), name)
        }
    }

    pub fn call_term(&mut self, callee: TermId, args: Vec<Arg>, site: Site, is_new: bool) -> TermId {
        self.count_call(callee);
        let site = args.at(0).and_then(|first| self.caller_giving(first)).unwrap_or(site);
        self.hold(size_of::<Call>() + size_of_val(&args[..]));
        let call = Call { callee, args, site, branch: self.branch, is_new };
        let term = self.derived(self[callee].name, Origin::Call(call.into()));
        if self.visit.is_none() {
            self.record.calls.push(term);
            self.record.by_callee.entry(callee).or_default().push(term);
            if let Origin::Member(receiver) = self[callee].origin {
                self.record.by_receiver.entry(receiver).or_default().push(term);
            }
        }
        term
    }

    /// The running call that has a literal of `text` as an argument.
    fn caller_giving(&self, text: Value) -> Option<Site> {
        let Value::Text(text) = text else { return None };
        let gives = |call: &Site| {
            self[text].origins.iter().any(|it| {
                it.file == call.file
                    && std::iter::successors(Some(it.expr), |part| self.program.unit(it.file)[*part].parent)
                        .take(4)
                        .any(|part| part == call.expr)
            })
        };
        // A prefix is passed down through every level of set-up, where a route's own path is passed to the last.
        self.frames
            .iter()
            .rev()
            .take(2)
            .filter_map(|frame| frame.called_at)
            .find(gives)
            .filter(|_| self[text].origins.len() == 1)
    }

    /// Every call that set-up made on a library, in order.
    pub fn calls(&self) -> Vec<(TermId, Rc<Call>)> {
        self.with_calls(Some(&self.record.calls))
    }

    /// Runs `work` as set-up, and gives the calls on libraries that it made.
    pub fn calls_made_by(
        &mut self,
        file: throughline_program::FileId,
        work: impl FnOnce(&mut Self) -> super::Flow,
    ) -> Vec<Value> {
        let first = self.record.calls.len();
        self.settled(file, work);
        self.record.calls[first..].iter().copied().map(Value::Term).collect()
    }

    /// The calls of `receiver`'s methods, in order.
    pub fn calls_on(&self, receiver: TermId) -> Vec<(TermId, Rc<Call>)> {
        self.with_calls(self.record.by_receiver.get(&receiver))
    }

    /// The calls of `callee` itself, as when it is used as a decorator.
    pub fn calls_of(&self, callee: TermId) -> Vec<(TermId, Rc<Call>)> {
        self.with_calls(self.record.by_callee.get(&callee))
    }

    fn with_calls(&self, terms: Option<&Vec<TermId>>) -> Vec<(TermId, Rc<Call>)> {
        terms.into_iter().flatten().filter_map(|term| Some((*term, self.as_call(*term)?))).collect()
    }

    pub fn as_call(&self, term: TermId) -> Option<Rc<Call>> {
        if let Origin::Call(call) = &self[term].origin { Some(Rc::clone(call)) } else { None }
    }

    /// `term`, what it was obtained from, and so on to its root.
    pub fn chain(&self, term: TermId) -> impl Iterator<Item = TermId> {
        std::iter::successors(Some(term), |term| self[*term].origin.parent()).take(LONGEST_CHAIN)
    }

    /// The object that a member, or the method of a call, belongs to.
    pub fn receiver(&self, term: TermId) -> Option<TermId> {
        let member = self.as_call(term).map_or(term, |call| call.callee);
        if let Origin::Member(receiver) = self[member].origin { Some(receiver) } else { None }
    }

    /// The project's class or instance that a member of a library's base was reached through.
    pub fn heir(&self, term: TermId) -> Option<Value> {
        self.chain(term)
            .find_map(|link| if let Origin::Base { heir, .. } = self[link].origin { Some(heir) } else { None })
    }

    /// The term that a value is or, for an instance of a class with a library's base, that it holds.
    pub fn library_part(&self, value: Value) -> Option<TermId> {
        if let Value::Object(object) = value { self[object].inner } else { value.term() }
    }

    /// Whether `term` has one of the space-separated `names`.
    pub fn is_named(&self, term: TermId, names: &str) -> bool {
        listed(&self[term].name, names)
    }

    pub fn is_from(&self, term: TermId, packages: &str) -> bool {
        listed(&self[term].root, packages)
    }

    /// The call that `value` is the result of, if that has one of `names`.
    pub fn call_named(&self, value: Value, names: &str) -> Option<Rc<Call>> {
        self.as_call(self.library_part(value).filter(|term| self.is_named(*term, names))?)
    }

    /// The arguments of each call that gave `term`: of both calls in `route("/a")(view)`.
    pub fn arguments_of(&self, term: TermId) -> Vec<Arg> {
        let calls: Vec<_> = self.chain(term).map_while(|link| self.as_call(link)).collect();
        calls.iter().rev().flat_map(|call| call.args.iter().copied()).collect()
    }

    /// An option of a library call: a named argument, or a key of an object that is passed.
    pub fn option(&self, args: &[Arg], name: &str) -> Option<Value> {
        args.named(name).or_else(|| args.positional().find_map(|arg| self.field(arg.value, name)))
    }
}
