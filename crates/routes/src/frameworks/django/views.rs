//! Views: which methods each answers, and the decorators, mixins and middleware in front of it.

use throughline_core::text::listed;
use throughline_program::Site;

use super::Reader;
use crate::endpoint::{ClassView, Effect, Endpoint, Framework, Guard, Handler};
use crate::frameworks::python_views::{
    VERBS, add_view_guards, call_view, declared, declared_at, decorator_guard, methods_of,
};
use crate::guards::Request;
use crate::guards::vocabulary::sounds_like_login;
use crate::machine::{Arg, Arguments, Certainty, Flow, Machine, TermId, Value};
use crate::paths::ANY;

/// Libraries' views, and the methods that each has.
const LIBRARY_VIEWS: &[(&str, &str)] = &[
    (
        "TemplateView ListView DetailView ArchiveIndexView YearArchiveView MonthArchiveView DateDetailView FilterView",
        "get",
    ),
    (
        "PasswordChangeDoneView PasswordResetDoneView PasswordResetCompleteView SpectacularAPIView SpectacularSwaggerView SpectacularRedocView",
        "get",
    ),
    (
        "FormView CreateView UpdateView ProcessFormView LoginView PasswordChangeView PasswordResetView PasswordResetConfirmView",
        "get post put",
    ),
    ("DeleteView", "get post delete"),
    ("RedirectView", "get post put patch delete"),
    ("ListAPIView RetrieveAPIView", "get"),
    ("CreateAPIView LogoutView ObtainAuthToken", "post"),
    (
        "TokenViewBase TokenObtainPairView TokenRefreshView TokenVerifyView TokenBlacklistView ObtainJSONWebToken obtain_auth_token obtain_jwt_token refresh_jwt_token",
        "post",
    ),
    ("ListCreateAPIView", "get post"),
    ("DestroyAPIView", "delete"),
    ("UpdateAPIView", "put patch"),
    ("RetrieveUpdateAPIView", "get put patch"),
    ("RetrieveDestroyAPIView", "get delete"),
    ("RetrieveUpdateDestroyAPIView", "get put patch delete"),
];
const REST_PACKAGES: &str =
    "rest_framework rest_framework_simplejwt rest_framework_jwt drf_spectacular dj_rest_auth rest_auth knox adrf";
/// Django's own views that its middleware leaves open, and those that need a login anyway.
const SIGN_IN_VIEWS: &str =
    "LoginView PasswordResetView PasswordResetDoneView PasswordResetConfirmView PasswordResetCompleteView";
const SIGNED_IN_VIEWS: &str = "PasswordChangeView PasswordChangeDoneView UserDetailsView";
/// Their views are named as Django's are, but take only POST, and set their own permissions.
pub const ACCOUNT_PACKAGES: &str = "dj_rest_auth rest_auth";

/// One method of one view.
#[derive(Clone)]
pub struct Action {
    pub method: String,
    /// The name of the class's method that answers.
    pub name: String,
    /// The class, the project's or a library's, of a class-based view.
    pub class: Option<Value>,
    /// What `as_view`, `@action` or REST framework's decorators set in place of the class's attributes.
    pub overrides: Vec<Arg>,
    /// The view as the URL pattern has it, in its wrappers.
    pub view: Value,
    pub is_rest: bool,
}

fn library_methods(machine: &Machine, class: TermId) -> &'static str {
    match machine[class].name.as_str() {
        "UserDetailsView" => "get put patch",
        _ if machine.is_from(class, ACCOUNT_PACKAGES) => "post",
        name => LIBRARY_VIEWS.iter().find(|(names, _)| listed(name, names)).map_or("", |(_, methods)| methods),
    }
}

/// The libraries' classes that a view is or derives from.
pub fn library_classes(machine: &Machine, class: Value) -> Vec<TermId> {
    class.term().map_or_else(|| machine.library_bases(class), |term| vec![term])
}

impl Reader<'_, '_> {
    pub(super) fn view(&mut self, view: Value, path: &str, site: Site) {
        let machine = &mut *self.machine;
        let layers = machine.layers(view);
        let innermost = layers[layers.len() - 1];
        let as_view = machine.call_named(innermost, "as_view");
        let class = as_view
            .as_ref()
            .and_then(|call| machine.heir(call.callee).or(machine.receiver(call.callee).map(Value::Term)))
            .or(innermost.term().map(Value::Term));
        let bases = class.map(|class| library_classes(machine, class)).unwrap_or_default();
        let mut action = Action {
            method: ANY.into(),
            name: String::new(),
            class,
            overrides: Vec::new(),
            view,
            is_rest: bases.iter().any(|it| machine.is_from(*it, REST_PACKAGES)),
        };
        action.overrides.extend(as_view.iter().flat_map(|call| &call.args));
        let mut allowed: Option<Vec<String>> = None;
        for layer in layers[..layers.len() - 1].iter().copied() {
            let (name, args) = (machine.label(layer), machine.made_with(layer));
            let first = args
                .given(0, "http_method_names request_method_list")
                .filter(|arg| !machine.layers(view).contains(&arg.value));
            action.is_rest |= name == "api_view";
            let own = match name.as_str() {
                "api_view" | "require_GET" | "require_safe" if first.is_none() => vec!["GET".into()],
                "require_POST" => vec!["POST".into()],
                "permission_classes" | "authentication_classes" if action.is_rest => {
                    action.overrides.extend(first.map(|arg| Arg { name: Some(name), ..arg }));
                    continue;
                }
                // Any decorator that is given nothing but methods is there to limit them.
                _ => machine
                    .factory_arguments(layer)
                    .into_iter()
                    .flat_map(|arg| methods_of(machine, arg.value))
                    .collect(),
            };
            if !own.is_empty() && !own.iter().any(|method| method == ANY) {
                allowed = Some(own);
            }
        }
        let mut actions: Vec<(String, String)> = match (class, action.overrides.given(0, "actions")) {
            (Some(_), Some(table)) => machine
                .fields(table.value)
                .into_iter()
                .map(|(verb, name)| (verb.to_uppercase(), machine.shown(name)))
                .collect(),
            (Some(class), None) => {
                let is_inherited = |machine: &Machine, verb: &str| {
                    bases.iter().any(|base| listed(verb, library_methods(machine, *base)))
                };
                let verbs =
                    VERBS.iter().filter(|verb| is_inherited(machine, verb) || declared(machine, class, verb).is_some());
                verbs.map(|verb| (verb.to_uppercase(), verb.to_string())).collect()
            }
            (None, _) => allowed.take().into_iter().flatten().map(|method| (method, String::new())).collect(),
        };
        if actions.is_empty() {
            actions.push((ANY.into(), "dispatch".into()));
        }
        for (method, name) in actions
            .into_iter()
            .filter(|(method, _)| allowed.as_ref().is_none_or(|allowed| allowed.contains(method) || method == ANY))
        {
            self.add(&Action { method, name, ..action.clone() }, path, site);
        }
    }

    /// A class's attribute, unless the action sets another, with where it is written.
    pub(super) fn attribute(&mut self, action: &Action, name: &str) -> Option<(Value, Option<Site>)> {
        let given = action.overrides.keyword(name).map(|arg| (arg.value, arg.site));
        given.or_else(|| {
            Some((declared(self.machine, action.class?, name)?, declared_at(self.machine, action.class?, name)))
        })
    }

    pub(super) fn add(&mut self, action: &Action, path: &str, site: Site) {
        let names = self.attribute(action, "http_method_names").map(|(names, _)| methods_of(self.machine, names));
        if names.is_some_and(|names| !names.iter().any(|name| *name == action.method || name == ANY))
            || !self.machine.project.has_room(1, site)
        {
            return;
        }
        let mut endpoint =
            Endpoint::new(self.machine.program, Framework::Django, &self.app, &action.method, path, site);
        let mut request = Request::new(&action.method, &endpoint.path);
        request.facts.push(("action", self.machine.string(&action.name)));
        let own_class = action.class.and_then(Value::class);
        let instance = own_class.map(|class| self.machine.bean(class));
        let method = action.class.and_then(|class| declared(self.machine, class, &action.name));
        let program = self.machine.program;
        let inherited = own_class
            .map(|class| Handler::of(program, self.machine[class].sym))
            .map(|it| Handler { name: format!("{}.{}", it.name, action.name), ..it });
        endpoint.handler = Handler::inside(self.machine, method.unwrap_or(action.view)).or(inherited);
        // A feed is put on its route as an instance.
        let of_instance = self.machine.class_of(action.view).filter(|_| matches!(action.view, Value::Object(_)));
        endpoint.class_view = action.class.or(of_instance.map(Value::Class)).map(|class| ClassView {
            class: class.class().map(|class| self.machine[class].sym),
            bases: library_classes(self.machine, class).into_iter().map(|base| self.machine[base].name).collect(),
            action: action.name.as_str().into(),
            settings: action.overrides.iter().filter_map(|arg| arg.name.zip(arg.site)).collect(),
        });
        endpoint.doubt = self.doubt.clone();
        endpoint.guards = self.middleware_guards(action, &request);
        if let Some(class) = action.class {
            let attempt = |machine: &mut Machine, wrapper, incoming| {
                call_view(machine, wrapper, &[incoming], site).map(|_| false)
            };
            endpoint.guards.extend(self.machine.wrapper_guards(action.view, site, &request, &attempt));
            endpoint.guards.extend(self.class_guards(action, class, instance, &request, site));
        }
        if action.is_rest {
            endpoint.guards.extend(self.rest_guards(action, instance, &request, site));
        }
        if let Some(view) = method.or(action.class.is_none().then_some(action.view)) {
            add_view_guards(self.machine, &mut endpoint, view, instance, true, &request, site);
        }
        self.endpoints.push(endpoint);
    }

    fn middleware_guards(&mut self, action: &Action, request: &Request) -> Vec<Guard> {
        let machine = &mut *self.machine;
        let mut marks = machine.layers(action.view);
        if let Some(class) = action.class {
            marks.extend(library_classes(machine, class).into_iter().map(Value::Term));
            let decorators = class.class().into_iter().flat_map(|class| machine[class].decorators.clone());
            marks.extend(decorators.flat_map(|it| machine.made_with(it.value)).map(|arg| arg.value));
        }
        let is_exempt = action.is_rest
            || marks
                .iter()
                .any(|it| machine.label(*it) == "login_not_required" || listed(&machine.label(*it), SIGN_IN_VIEWS));
        let mut guards = Vec::new();
        for &(middleware, site) in &self.middleware {
            let attempt = |machine: &mut Machine, middleware: Value, incoming: Value| -> Flow<bool> {
                for hook in ["process_request", "process_view"]
                    .into_iter()
                    .filter_map(|name| declared(machine, middleware, name))
                    .collect::<Vec<_>>()
                {
                    let answer = call_view(machine, hook, &[incoming], site)?;
                    if machine.chosen(answer) != Value::Null {
                        return Ok(false);
                    }
                }
                match declared(machine, middleware, "__call__").or(middleware.is_function().then_some(middleware)) {
                    Some(run) => machine.apply(run, &[incoming], site).map(|_| false),
                    None => Ok(true),
                }
            };
            let is_login_required = |it: &Value| {
                library_classes(machine, *it).iter().any(|class| machine.is_named(*class, "LoginRequiredMiddleware"))
            };
            if machine.alternatives(middleware).iter().any(is_login_required) {
                let guard = Guard::at(
                    machine.program,
                    site,
                    "LoginRequiredMiddleware",
                    if is_exempt { Effect::Admits } else { Effect::Refuses },
                );
                let is_plain = middleware.term().is_some_and(|term| machine.is_from(term, "django"));
                guards.push(if is_plain {
                    guard
                } else {
                    guard.doubted("is conditional, or has exemptions of its own")
                });
            } else if middleware.term().is_none() {
                guards.extend(machine.guard(middleware.into(), site, Certainty::Always, request, &attempt));
            }
        }
        guards
    }

    fn class_guards(
        &mut self,
        action: &Action,
        class: Value,
        instance: Option<Value>,
        request: &Request,
        site: Site,
    ) -> Vec<Guard> {
        let roles = self
            .attribute(action, "permission_required")
            .map(|(roles, _)| self.machine.role_names(roles))
            .unwrap_or_default();
        let machine = &mut *self.machine;
        let at = class.class().and_then(|class| machine.project.site_in(machine[class].sym)).unwrap_or(site);
        let mut guards = Vec::new();
        // A view's `dispatch` calls no other, so a mixin after it does nothing.
        for base in library_classes(machine, class) {
            let name = machine[base].name;
            let test =
                instance.filter(|_| name == "UserPassesTestMixin").and_then(|it| declared(machine, it, "test_func"));
            let attempt = |machine: &mut Machine, mixin: Value, incoming: Value| {
                let answer = match test {
                    Some(test) => machine.apply(test, &[], at)?,
                    None => machine
                        .call_member(mixin, "__call__".into(), vec![incoming.into()], at)
                        .map(|_| Value::Bool(true))?,
                };
                Ok(machine.decide(answer) == Some(true))
            };
            if listed(&name, SIGNED_IN_VIEWS) {
                guards.push(Guard::at(machine.program, at, name.as_str(), Effect::Refuses));
            } else if name.ends_with("Mixin") && (test.is_some() || sounds_like_login(&name)) {
                let found =
                    machine.guard(test.unwrap_or(Value::Term(base)).into(), at, Certainty::Always, request, &attempt);
                guards.extend(found.map(|guard| Guard {
                    name: name.to_string(),
                    roles: if name.contains("Permission") { roles.clone() } else { Vec::new() },
                    ..guard
                }));
            }
            if name.ends_with("View") || name.ends_with("ViewSet") {
                break;
            }
        }
        // The view's own `dispatch` may answer before a mixin's is reached.
        if let Some((instance, dispatch)) =
            instance.zip(declared(machine, class, "dispatch")).filter(|_| !guards.is_empty())
        {
            let inner = machine.layers(dispatch).pop().unwrap_or(dispatch);
            let answers_itself = |machine: &mut Machine, incoming| {
                call_view(machine, inner, &[instance, incoming], at).map(|_| Value::Bool(false))
            };
            if machine.holds(request, &answers_itself) != Certainty::Always {
                guards = guards
                    .into_iter()
                    .map(|guard| guard.doubted("comes after a `dispatch` that may answer first"))
                    .collect();
            }
        }
        let lineage = machine.lineage(class).into_iter().filter_map(Value::class);
        for decorator in lineage.flat_map(|class| machine[class].decorators.clone()).collect::<Vec<_>>() {
            let Some(call) = machine.call_named(decorator.value, "method_decorator") else { continue };
            let target = call.args.given(1, "name").map(|name| machine.shown(name.value)).unwrap_or_default();
            for inner in call
                .args
                .at(0)
                .filter(|_| target == "dispatch" || target == action.name)
                .map(|it| machine.items(it))
                .unwrap_or_default()
            {
                guards.extend(decorator_guard(machine, inner.into(), true, request, call.site));
            }
        }
        if let Some((instance, dispatch)) = instance.zip(declared(machine, class, "dispatch")) {
            let (at, attempt) =
                (declared_at(machine, class, "dispatch").unwrap_or(at), |machine: &mut Machine, dispatch, incoming| {
                    call_view(machine, dispatch, &[instance, incoming], at).map(|_| false)
                });
            guards.extend(machine.wrapper_guards(dispatch, at, request, &attempt));
            let inner = machine.layers(dispatch).pop().unwrap_or(dispatch);
            let found = machine.guard(inner.into(), at, Certainty::Always, request, &attempt);
            guards.extend(found.map(|guard| Guard {
                name: Handler::inside(machine, inner).map_or(guard.name.clone(), |it| it.name),
                ..guard
            }));
        }
        guards
    }
}
