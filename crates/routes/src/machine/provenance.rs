//! Where a value came from: its name, the function inside its wrappers, and what it was made with.

use throughline_program::{Site, Sym};
use throughline_syntax::{Family, Name};

use super::{Arg, Arguments, FunctionId, Machine, Origin, Value};

/// Wrappers around wrappers end long before this.
const MOST_WRAPPERS: usize = 32;
/// Each of several bound functions may be bound to several others in turn.
const DEEPEST_CHOICE: usize = 3;
/// Library calls that take a function and do not give one that calls it.
const NOT_WRAPPERS: &str = "wraps Depends Security user_passes_test method_decorator path re_path url authenticate use get post put patch delete all";

impl Machine<'_> {
    /// A short name for a value, which may be empty.
    pub fn label(&self, value: Value) -> Name {
        self.label_within(value, DEEPEST_CHOICE)
    }

    fn label_within(&self, value: Value, choices: usize) -> Name {
        match value {
            Value::Unknown(label) => label,
            Value::Term(term) => {
                // A setting is known by its key.
                let key =
                    self.as_call(term).filter(|_| self.is_setting(term)).and_then(|call| self.exact(call.args.at(0)?));
                key.map_or(self[term].name, |key| Name::from(&key))
            }
            Value::Function(function) => self.program[self[self.makers(function).last().unwrap_or(function)].sym].name,
            Value::Bound(_) => self.label_within(self.unbound(value), choices),
            Value::Class(class) => self.program[self[class].sym].name,
            Value::Object(object) => {
                self[object].class.map_or(Name::default(), |class| self.label(Value::Class(class)))
            }
            Value::Either(all) if choices > 0 => self[all]
                .iter()
                .map(|it| self.label_within(*it, choices - 1))
                .find(|it| !it.is_empty())
                .unwrap_or_default(),
            _ => Name::default(),
        }
    }

    /// `function`, the one that returned it, and so on.
    fn makers(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(function), |it| self[*it].maker).take(MOST_WRAPPERS)
    }

    fn unbound(&self, value: Value) -> Value {
        let inner = |it: &Value| if let Value::Bound(bound) = it { Some(self[*bound].callee) } else { None };
        std::iter::successors(Some(value), inner).last().unwrap_or(value)
    }

    /// The callable that a library's wrapper was given.
    pub fn wrapped(&self, value: Value) -> Option<Value> {
        let given = |value: &Value| {
            let term = value.term()?;
            let call = self
                .as_call(term)
                .filter(|call| !call.is_new && self.program.family(call.site.file) != Family::Java)?;
            call.args.at(0).filter(|_| self.as_call(call.callee).is_some() || !self.is_named(term, NOT_WRAPPERS))
        };
        let is_callable = |it: Value| {
            it.is_function() || it == Value::Next || it.term().is_some_and(|it| self.is_named(it, "as_view"))
        };
        given(&value).filter(|inner| std::iter::successors(Some(*inner), given).take(MOST_WRAPPERS).any(is_callable))
    }

    /// `value`, what it wraps, and so on. The project's wrappers count as libraries' do.
    pub fn layers(&self, value: Value) -> Vec<Value> {
        let inner = |value: &Value| match *value {
            Value::Bound(bound) => Some(self[bound].callee),
            Value::Function(function) => {
                let (_, args) = self[function].made_by.as_ref()?;
                let is_callable = |it: &Value| {
                    it.is_function() || self.wrapped(*it).is_some() || self.call_named(*it, "as_view").is_some()
                };
                // Every handler in Go takes a request, so a function that takes nothing is only an option.
                let is_option = |it: &Value| {
                    matches!(*it, Value::Function(given) if self.program.family(self[given].sym.file) == Family::Go
                        && self.program[self[given].sym].shape().parameters.is_empty())
                };
                args.iter().map(|arg| arg.value).filter(|it| !is_option(it)).rfind(is_callable)
            }
            other => self.wrapped(other),
        };
        std::iter::successors(Some(value), inner).take(MOST_WRAPPERS).collect()
    }

    /// The project's function at the heart of `value`.
    pub fn callable_inside(&self, value: Value) -> Option<FunctionId> {
        if let Some(Value::Function(function)) = self.layers(value).last() { Some(*function) } else { None }
    }

    pub fn code_of(&self, value: Value) -> Option<Sym> {
        self.callable_inside(value).map(|function| self[function].sym)
    }

    /// Keeps hold of a function whose decorator could not be followed.
    pub(super) fn wrapped_by_unknown(&mut self, decorator: Site, function: Value) -> Value {
        let unit = self.program.unit(decorator.file);
        let unseen = self.root(UNSEEN);
        let callee = self.member_term(unseen, unit[unit.head(decorator.expr)].name().unwrap_or_default());
        Value::Term(self.call_term(callee, vec![function.into()], decorator, false))
    }

    /// What a decorator was given, less the function that it decorates.
    pub fn factory_arguments(&self, layer: Value) -> Vec<Arg> {
        let inner = self.layers(layer).get(1).copied();
        let mut args = self.made_with(layer);
        args.retain(|arg| Some(arg.value) != inner);
        args
    }

    /// A list keeps only values, so what a guard is called in one is kept here.
    pub(super) fn note_listed(&mut self, items: &[Arg]) {
        for item in items.iter().filter(|item| {
            matches!(item.value, Value::Function(_) | Value::Bound(_) | Value::Term(_)) && self.visit.is_none()
        }) {
            let is_spread = |site: &Site| matches!(self.program[*site].kind, throughline_syntax::ExprKind::Spread(_));
            self.listed.extend(item.site.filter(|site| !is_spread(site)).map(|site| (item.value, site)));
        }
    }

    /// Where a value was last written as an item of a list.
    pub fn listed_at(&self, value: Value) -> Option<Site> {
        self.listed.get(&value).copied()
    }

    /// Where a wrapper was put around its function.
    pub fn applied_at(&self, layer: Value) -> Option<Site> {
        match layer {
            Value::Function(function) => self[function].made_at,
            _ => Some(self.as_call(layer.term()?)?.site),
        }
    }

    /// What a guard was made with, such as the roles given to its factory.
    pub fn made_with(&self, value: Value) -> Vec<Arg> {
        match value {
            Value::Term(term) => self.arguments_of(term),
            Value::Object(object) => self[object].arguments.clone(),
            Value::Bound(_) => self.made_with(self.unbound(value)),
            Value::Function(function) => {
                // In `requires("admin")(view)`, the function that wraps was itself made with something.
                let made: Vec<_> = self.makers(function).filter_map(|it| self[it].made_by.as_ref()).collect();
                let each = made.into_iter().rev().flat_map(|(maker, args)| {
                    let shape = self.program[*maker].shape();
                    let mut names = shape
                        .receiver
                        .iter()
                        .chain(&shape.parameters)
                        .map(|def| self.program[maker.file.sym(*def)].name);
                    args.iter().map(move |arg| Arg { name: arg.name.or_else(|| names.next()), ..*arg })
                });
                each.collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a value is an object that a library made or may have made, as a router is.
    pub(super) fn is_library_object(&self, value: Value) -> bool {
        self.library_part(value).is_some_and(|term| matches!(self[term].origin, Origin::Call(_) | Origin::Instance(_)))
    }

    /// Records that libraries' objects went to code that could not be followed, which may have guarded them.
    pub(super) fn note_escape(&mut self, callee: Name, args: &[Arg], site: Site) {
        for term in args
            .iter()
            .filter(|arg| self.is_library_object(arg.value))
            .filter_map(|arg| self.library_part(arg.value))
            .collect::<Vec<_>>()
        {
            let method = self.member_term(term, ESCAPED.into());
            self.call_term(method, vec![Value::Unknown(callee).into()], site, false);
        }
    }
}

/// The root of what stands for the project's own code that could not be followed.
pub const UNSEEN: &str = "(unseen)";
/// The method that is recorded on an object when it is handed to such code. Its argument is that code.
pub const ESCAPED: &str = "(escaped)";
