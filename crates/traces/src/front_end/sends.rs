//! Which calls send requests. Each call is first read with nothing known of its function's caller. Where that leaves
//! the URL or the method open, the function is a wrapper, and the call is read again for each call of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use throughline_core::Cancel;
use throughline_core::text::listed;

use throughline_program::{FileId, Program, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Name, Role};

use super::address::{Address, split_host};
use super::clients::{Send, Spot, combined, method_named};
use super::evaluate::Evaluator;
use super::index::Index;

use super::value::{GENERAL, HOLES, OPEN, ScopeId, Value};

/// Besides the methods' names, those of libraries' functions that send.
const SENDING_NAMES: &str = "request $request ajax getJSON uploadFile downloadFile sendBeacon open raw call fetch $fetch \
    axios $axios $http EventSource";
const SENDING_WORDS: [&str; 6] = ["request", "fetch", "ajax", "http", "axios", "swr"];
/// They take a URL, and go to a page or keep it.
const NAVIGATING: &str = "navigateTo redirectTo reLaunch switchTab navigate route push unshift replace open openPage emit \
    $emit commit setData assign ref reactive mock";
const SEND_LIMIT: usize = 64;

pub struct Finder<'f> {
    pub evaluator: Evaluator<'f>,
    index: &'f Index<'f>,
    /// What each call sends whoever calls its function, and whether callers have a say.
    general: HashMap<Site, (Rc<[Send]>, bool)>,
    open_calls: HashMap<Sym, Rc<[Site]>>,
    open_in_files: HashMap<FileId, Rc<[Site]>>,
    /// The open calls that were read again for a caller.
    followed: HashSet<Site>,
    /// Whether a member of this name may be a function of the project's.
    own_names: HashMap<Name, bool>,
}

/// By the call that makes them.
pub type Sends = BTreeMap<Spot, Vec<Send>>;

impl Send {
    /// Whether anything of its path is known.
    pub fn has_path(&self) -> bool {
        let path = split_host(self.without_query()).1;
        path.contains(char::is_alphanumeric) || self.url.is_whole()
    }

    pub fn without_query(&self) -> &str {
        self.url.text.split(['?', '#']).next().unwrap_or_default()
    }

    /// What is known of its path and its method.
    fn known(&self) -> [String; 2] {
        [&self.url, &self.method].map(|it| it.text.split('?').next().unwrap_or_default().replace(HOLES, ""))
    }
}

impl<'f> Finder<'f> {
    pub fn new(evaluator: Evaluator<'f>, index: &'f Index<'f>) -> Self {
        let (general, open_calls, open_in_files, followed, own_names) = Default::default();
        Self { evaluator, index, general, open_calls, open_in_files, followed, own_names }
    }

    pub fn all(&mut self, cancel: &Cancel) -> Sends {
        let (program, mut found, mut open) = (self.evaluator.program, Vec::new(), Vec::new());
        for &file in &self.evaluator.sources.files {
            for call in calls_in(program, file).take_while(|_| !cancel.is_cancelled()) {
                let Some((sends, is_open)) = self.general(call) else { continue };
                for send in sends.iter().cloned() {
                    if is_open && self.is_open(&send) { open.push((call, send)) } else { found.push(send) }
                }
            }
            found.extend(self.sent_by_component(file));
        }
        // A wrapper that nothing was seen to call may still tell a part of its URL. One that tells none is kept to show
        // that it is a wrapper.
        let unfollowed = open.into_iter().filter(|(call, send)| !self.followed.contains(call) || !send.has_path());
        // A URL that was followed to its request needs no guess on its way there.
        let placed = HashSet::from_iter(found.iter().filter(|it| !it.is_guess).filter_map(|it| it.url.origin));
        found.retain(|it| {
            !(it.is_guess && self.is_only_option(it) && it.url.origin.is_some_and(|it| placed.contains(&it)))
        });
        let mut sends = Sends::new();
        for send in found.into_iter().chain(unfollowed.map(|it| it.1)) {
            let known = sends.entry(send.at).or_default();
            if !known.contains(&send) {
                known.push(send);
            }
        }
        sends
    }

    /// As in `useTable({ url })`, which only keeps the URL.
    fn is_only_option(&self, send: &Send) -> bool {
        let program = self.evaluator.program;
        matches!(send.at, Spot::Code(call) if self.has_url_option(call) && suggested_method(&called_name(program, call)).is_none())
    }

    /// `/orders/` + id is whole if an endpoint has a parameter there. Otherwise the caller names a part of the path.
    fn is_open(&self, send: &Send) -> bool {
        let path = send.without_query();
        let fits = || Address::of(send).is_some_and(|it| it.is_telling() && self.index.has_likely(&it));
        send.method.text.contains(OPEN)
            || path.contains(OPEN) && (path.trim_start_matches('/').starts_with(OPEN) || !send.has_path() || !fits())
    }

    fn general(&mut self, call: Site) -> Option<(Rc<[Send]>, bool)> {
        if !self.may_send(call) {
            return None;
        }
        if let Some(known) = self.general.get(&call) {
            return Some(known.clone());
        }
        // A function that calls itself finds this.
        self.general.insert(call, Default::default());
        // The answer is kept, so it must not depend on how much of its steps the question around it has used.
        let steps = std::mem::take(&mut self.evaluator.steps);
        let sends = self.sent(call, GENERAL);
        self.evaluator.steps = steps;
        let (open, settled): (Vec<_>, Vec<_>) = sends.iter().partition(|it| self.is_open(it));
        // Beside a whole URL, one with an open prefix is only an option that callers may give.
        let is_open = open.iter().any(|it| !it.has_path() || it.method.text.contains(OPEN))
            || !open.is_empty() && !settled.iter().any(|it| it.has_path());
        let answer = (Rc::from(sends), is_open);
        self.general.insert(call, answer.clone());
        Some(answer)
    }

    /// Spares the evaluation of the many calls such as `list.push(…)`.
    fn may_send(&mut self, call: Site) -> bool {
        let (program, sources) = (self.evaluator.program, self.evaluator.sources);
        let unit = program.unit(call.file);
        let name = match (unit[call.expr].kind, unit[unit.head(call.expr)].kind) {
            (ExprKind::New { class, .. }, _) => return unit[class].name().is_some_and(|it| it.contains("EventSource")),
            (_, ExprKind::Field { name, .. }) => name,
            _ => return true,
        };
        let is_own = || {
            let mut defined = program.defined_as(name).filter(|it| sources.has(it.file));
            let mut written = program.mentions(name).filter(|it| program[*it].role == Role::Write);
            listed(&name, SENDING_NAMES)
                || suggested_method(&name).is_some()
                || defined.any(|it| program[it].kind != DefKind::Parameter)
                || written.any(|it| sources.has(it.file))
        };
        *self.own_names.entry(name).or_insert_with(is_own) || self.has_url_option(call)
    }

    fn has_url_option(&self, call: Site) -> bool {
        let unit = self.evaluator.program.unit(call.file);
        unit.arguments(call.expr).first().is_some_and(|first| match unit[*first].kind {
            ExprKind::Map { object: Some(it), .. } => unit.members_named(it, "url".into()).next().is_some(),
            _ => false,
        })
    }

    pub fn open_calls_in(&mut self, file: FileId) -> Rc<[Site]> {
        if let Some(known) = self.open_in_files.get(&file) {
            return known.clone();
        }
        let calls = calls_in(self.evaluator.program, file);
        let open: Rc<[_]> = calls.filter(|call| self.general(*call).is_some_and(|it| it.1)).collect();
        self.open_in_files.insert(file, open.clone());
        open
    }

    pub fn open_calls(&mut self, function: Sym) -> Rc<[Site]> {
        if let Some(known) = self.open_calls.get(&function) {
            return known.clone();
        }
        self.open_calls.insert(function, Rc::default());
        let layout = self.evaluator.layout(function.file);
        let calls = layout.calls.get(&function.def).into_iter().flatten().map(|it| function.file.site(*it));
        let open: Rc<[_]> = calls.filter(|call| self.general(*call).is_some_and(|it| it.1)).collect();
        self.open_calls.insert(function, open.clone());
        open
    }

    pub fn sent(&mut self, call: Site, scope: ScopeId) -> Vec<Send> {
        let (file, unit) = (call.file, self.evaluator.program.unit(call.file));
        let (ExprKind::Call { callee, .. } | ExprKind::New { class: callee, .. }) = unit[call.expr].kind else {
            return Vec::new();
        };
        if !self.evaluator.descend() {
            return Vec::new();
        }
        let (function, skipped) = self.evaluator.callee(file.site(callee), scope);
        let written = unit.arguments(call.expr).get(skipped..).unwrap_or_default();
        let mut sends = Vec::new();
        for function in function.alternatives() {
            match function {
                Value::Client(client) => {
                    let arguments = self.evaluator.values(file, written, scope);
                    sends.extend(self.evaluator.sent_by_client(client, &arguments, call));
                }
                Value::Function(wrapper, ..) if !self.open_calls(*wrapper).is_empty() => {
                    let arguments = self.evaluator.values(file, written, scope);
                    sends.extend(self.sent_through(function, arguments, call));
                }
                _ => {}
            }
        }
        let is_unread = !function.is_known() || !sends.is_empty() || self.has_url_option(call);
        if is_unread && !sends.iter().any(|it| it.has_path() || it.url.text.contains(OPEN)) {
            let guessed = self.guessed(call, scope);
            if sends.is_empty() || guessed.iter().any(Send::has_path) {
                sends = guessed;
            }
        }
        sends.truncate(SEND_LIMIT);
        self.evaluator.ascend();
        sends
    }

    pub fn sent_through(&mut self, wrapper: &Value, arguments: Rc<[Value]>, call: Site) -> Vec<Send> {
        let Some((function, scope)) = self.evaluator.run_of(wrapper, arguments) else { return Vec::new() };
        let mut sends = Vec::new();
        for &inner in self.open_calls(function).iter() {
            if self.evaluator.runs(inner, scope) == Some(false) {
                continue;
            }
            self.followed.insert(inner);
            let general = self.general(inner).unwrap_or_default().0;
            let placed = Vec::from_iter(general.iter().filter(|it| it.has_path()).map(|it| (it.known(), it.at)));
            for send in self.sent(inner, scope) {
                let known = (!placed.is_empty()).then(|| send.known());
                let unchanged = placed.iter().find(|(it, _)| Some(it) == known.as_ref());
                let send = Send { at: unchanged.map_or(Spot::Code(call), |(_, at)| *at), ..send };
                if !sends.contains(&send) {
                    sends.push(send);
                }
            }
        }
        sends
    }

    /// What a call that could not be followed looks like it sends.
    fn guessed(&mut self, call: Site, scope: ScopeId) -> Vec<Send> {
        let name = called_name(self.evaluator.program, call);
        let unit = self.evaluator.program.unit(call.file);
        let (written, suggested) = (unit.arguments(call.expr), suggested_method(&name));
        // A mock server's `get('/orders', handler)`.
        let has_handler = written.get(1).is_some_and(|it| matches!(unit[*it].kind, ExprKind::Function(_)));
        if suggested.is_none() && !self.has_url_option(call) || has_handler || listed(&name, NAVIGATING) {
            return Vec::new();
        }
        let arguments = self.evaluator.values(call.file, written, scope);
        let [first, second] = [0, 1].map(|at| arguments.get(at).unwrap_or(&Value::Null));
        let (url, options) = self.evaluator.url_and_options(first, second);
        let given = self.evaluator.method_in(&options, true);
        let method = match suggested.flatten() {
            Some(method) => Value::text(method),
            None if given == Value::Null => Value::text("GET"),
            None => given,
        };
        let sends = combined(&Value::Unknown, &url, &method, Spot::Code(call)).into_iter();
        let paths = sends.filter(|it| it.url.origin.is_some() || it.url.text.contains(OPEN));
        paths.map(|it| Send { is_guess: true, ..it }).collect()
    }
}

fn called_name(program: &Program, call: Site) -> Name {
    let unit = program.unit(call.file);
    unit[unit.head(call.expr)].name().unwrap_or_default()
}

fn calls_in(program: &Program, file: FileId) -> impl Iterator<Item = Site> {
    let calls =
        program.unit(file).exprs().filter(|it| matches!(it.1.kind, ExprKind::Call { .. } | ExprKind::New { .. }));
    calls.map(move |(call, _)| file.site(call))
}

/// Whether a function's name suggests that it sends, and with which method.
fn suggested_method(name: &str) -> Option<Option<&'static str>> {
    let first_word = name.char_indices().skip(1).find(|it| it.1.is_uppercase()).map_or(name, |it| &name[..it.0]);
    let lower = name.to_ascii_lowercase();
    let sends = method_named(name).is_some() || SENDING_WORDS.iter().any(|word| lower.contains(word));
    sends.then(|| method_named(first_word))
}
