//! What libraries' guards do with an anonymous request, since their code is not there to try.

use throughline_core::text::listed;
use throughline_program::Site;
use throughline_syntax::Family;

use super::anonymous::REQUEST;
use super::vocabulary::{sounds_like_login, words};
use crate::machine::{Arg, Arguments, Flow, Machine, TermId, UNSEEN, Value};
use crate::paths::ANY;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stance {
    Refuses,
    Admits,
    Unsure,
}

struct Known {
    /// Empty for any package.
    packages: &'static str,
    /// Empty for the package itself, or anything in it.
    names: &'static str,
    /// An option, and the value of it that lets anonymous requests in.
    admits_if: Option<(&'static str, bool)>,
}

const fn refusing(packages: &'static str, names: &'static str) -> Known {
    Known { packages, names, admits_if: None }
}

const REFUSING: &[Known] = &[
    Known { packages: "express-jwt", names: "", admits_if: Some(("credentialsRequired", false)) },
    Known {
        packages: "express-oauth2-jwt-bearer express-openid-connect",
        names: "",
        admits_if: Some(("authRequired", false)),
    },
    refusing("express-basic-auth basic-auth-connect express-jwt-authz express-jwt-permissions", ""),
    refusing("connect-ensure-login", "ensureLoggedIn ensureAuthenticated"),
    refusing("keycloak-connect", "protect enforcer"),
    refusing("@clerk/express @clerk/clerk-sdk-node", "requireAuth ClerkExpressRequireAuth"),
    refusing("github.com/gin-gonic/gin", "BasicAuth BasicAuthForRealm"),
    refusing("", "MiddlewareFunc"),
    Known {
        packages: "fastapi",
        names: "OAuth2 OAuth2PasswordBearer OAuth2AuthorizationCodeBearer HTTPBearer HTTPBasic HTTPDigest APIKeyHeader APIKeyQuery \
            APIKeyCookie OpenIdConnect",
        admits_if: Some(("auto_error", false)),
    },
    Known { packages: "fastapi_users", names: "current_user", admits_if: Some(("optional", true)) },
    Known {
        packages: "",
        names: "login_required fresh_login_required permission_required permissions_required staff_member_required jwt_required \
            fresh_jwt_required jwt_refresh_token_required auth_required auth_token_required http_auth_required roles_required \
            roles_accepted require_oauth protected_resource",
        admits_if: Some(("optional", true)),
    },
    refusing("starlette", "requires"),
    refusing("apifairy", "authenticate"),
    refusing("flask_basicauth", "required"),
    refusing(
        "django braces guardian",
        "LoginRequiredMixin PermissionRequiredMixin StaffuserRequiredMixin SuperuserRequiredMixin GroupRequiredMixin admin_view",
    ),
    refusing("rest_framework", "IsAuthenticated IsAdminUser DjangoModelPermissions DjangoObjectPermissions"),
    refusing(
        "oauth2_provider rest_framework_api_key",
        "TokenHasScope TokenHasReadWriteScope IsAuthenticatedOrTokenHasScope HasAPIKey",
    ),
];
const READ_ONLY: &str = "IsAuthenticatedOrReadOnly DjangoModelPermissionsOrAnonReadOnly";
const ADMITTING: &str = "jwt_optional login_not_required AllowAny BasePermission permission_classes authentication_classes initialize session \
    ensureLoggedOut OAuth2PasswordRequestForm OAuth2PasswordRequestFormStrict HTTPBasicCredentials AuthJWT AuthenticationMiddleware clerkMiddleware doc";
/// The methods by which frameworks run a guard that is an object.
const ENTRIES: &str = "canActivate has_permission __call__ preHandle";
const PASSPORT_GUARDS: &str = "authenticate authorize AuthGuard";
/// Passport's strategies that check a credential on each request, and those that are the way to sign in.
const BEARER_STRATEGIES: &str = "jwt bearer basic digest token key apikey headerapikey";
const SIGN_IN_STRATEGIES: &str = "local login signin signup register session anonymous google facebook github twitter x apple linkedin microsoft \
    discord twitch instagram steam tumblr oauth openid oidc saml ldap ldapauth wechat weibo qq auth";

/// Whether a library guard's arguments are roles, and not its strategy or its keys.
pub fn takes_roles(name: &str) -> bool {
    super::vocabulary::may_name_roles(name) || listed(name, "protect requires require_oauth login_required check")
}

impl Machine<'_> {
    /// Runs a library's guard. None if `callee` is none, or is a wrapper that lets the request through.
    pub(super) fn run_library_guard(&mut self, callee: TermId, args: &[Arg], site: Site) -> Flow<Option<Value>> {
        // It runs the decorators that it was given, with the request in place of `self`.
        if let Some(method) = self.wrapped(Value::Term(callee)).filter(|_| self.is_named(callee, "method_decorator")) {
            let decorators = self.items(self.arguments_of(callee).at(0).unwrap_or(Value::Null));
            let inner = self.bound(method, None, args.iter().take(1).copied().collect());
            let view =
                decorators.into_iter().rev().try_fold(inner, |view, decorator| self.apply(decorator, &[view], site))?;
            return self.call(view, None, args.iter().skip(1).copied().collect(), site).map(Some);
        }
        let is_handed_request = args.at(0).and_then(Value::term).is_some_and(|first| self[first].name == REQUEST);
        let continuation = args.at(2).filter(|it| is_handed_request && (*it == Value::Next || it.is_function()));
        let is_wrapper = self.wrapped(Value::Term(callee)).is_some();
        let is_invoked = self.as_call(callee).is_some() || continuation.is_some() || self.is_named(callee, ENTRIES);
        if !is_invoked || !is_wrapper && !is_handed_request {
            return Ok(None);
        }
        if self.chain(callee).any(|link| self.is_named(link, "ExtractJwt")) {
            return Ok(Some(self.absent()));
        }
        // `guard.unless(…)`, on one of the project's own.
        if let Some(call) = self.as_call(callee).filter(|_| self.is_from(callee, "express-unless")) {
            let is_exempt =
                self.is_exempt(call.args.at(0).unwrap_or(Value::Null), site)?.map_or(Value::unknown(), Value::Bool);
            let guard = call.args.named("this").unwrap_or(Value::unknown());
            return if self.decide(is_exempt) == Some(true) {
                self.apply(continuation.unwrap_or(Value::Next), &[], site)
            } else {
                self.call(guard, None, args.to_vec(), site)
            }
            .map(Some);
        }
        let stance = self.stance(callee, site)?;
        if let Some(result) = self.run_passport_callback(callee, site)? {
            return Ok(Some(result));
        }
        match (stance, continuation) {
            // Passport answers by itself, where others hand on an error.
            (Stance::Refuses, Some(next)) => {
                let _ = self.refuse();
                if self.is_from(callee, "passport") {
                    Ok(Some(Value::Null))
                } else {
                    self.apply(next, &[Value::Fault], site).map(Some)
                }
            }
            (Stance::Refuses, None) if self.is_named(callee, "has_permission") => {
                Ok(Some(Value::Bool(self.refuse().is_ok())))
            }
            (Stance::Refuses, None) => self.refuse().map(Some),
            (_, next) => {
                self.seen(|visit| visit.is_lost |= stance == Stance::Unsure);
                match next {
                    _ if is_wrapper => Ok(None),
                    Some(next) => self.apply(next, &[], site).map(Some),
                    None if self.is_from(callee, "fastapi fastapi_users") && self.known_guard(callee).is_some() => {
                        Ok(Some(self.absent()))
                    }
                    None => {
                        Ok(Some(if self.is_named(callee, "__call__") { Value::unknown() } else { Value::Bool(true) }))
                    }
                }
            }
        }
    }

    fn known_guard(&self, guard: TermId) -> Option<&'static Known> {
        let names =
            |known: &Known| known.names.is_empty() || self.chain(guard).any(|link| self.is_named(link, known.names));
        let is_from_any_package = |known: &Known| {
            known.packages.is_empty()
                && !self.is_from(guard, UNSEEN)
                && (known.names != "MiddlewareFunc" || self[guard].root.contains("jwt"))
        };
        REFUSING
            .iter()
            .find(|known| (is_from_any_package(known) || self.is_from(guard, known.packages)) && names(known))
    }

    fn stance(&mut self, guard: TermId, site: Site) -> Flow<Stance> {
        let links: Vec<_> = self.chain(guard).collect();
        let args: Vec<_> =
            links.iter().filter_map(|link| self.as_call(*link)).flat_map(|call| call.args.clone()).collect();
        let named = |machine: &Self, names: &str| {
            links
                .iter()
                .copied()
                .filter(|link| machine.is_named(*link, names))
                .filter_map(|link| machine.as_call(link))
                .next_back()
        };
        let is_any = |machine: &Self, names: &str| links.iter().any(|link| machine.is_named(*link, names));
        let of_truth = |refuses: Option<bool>| {
            refuses.map_or(Stance::Unsure, |refuses| if refuses { Stance::Refuses } else { Stance::Admits })
        };
        if let Some(exemptions) = named(self, "unless").and_then(|call| call.args.at(0)) {
            match self.is_exempt(exemptions, site)? {
                Some(false) => {}
                is_exempt => return Ok(of_truth(is_exempt.map(|_| false))),
            }
        }
        if let Some(call) = named(self, PASSPORT_GUARDS).filter(|_| self.is_from(guard, "passport @nestjs/passport")) {
            return Ok(self.passport_stance(call.args.at(0)));
        }
        if is_any(self, "user_passes_test") {
            let test = args.positional().filter(|arg| arg.value.is_function()).last().or(args.keyword("test_func"));
            self.absent();
            let passes = self.apply(test.map_or(Value::unknown(), |arg| arg.value), &[Value::Guest], site)?;
            return Ok(of_truth(self.truth(passes).map(|passes| !passes)));
        }
        if self.is_from(guard, "flask_login") {
            let config = Value::Term(self.dotted("flask.current_app.config"));
            if self.field(config, "LOGIN_DISABLED") == Some(Value::Bool(true))
                || self.requested(|request| request.method == "OPTIONS")
            {
                return Ok(Stance::Admits);
            }
        }
        // Its first parameter is `optional`.
        if is_any(self, "jwt_required") && args.positional().any(|arg| arg.value == Value::Bool(true)) {
            return Ok(Stance::Admits);
        }
        if is_any(self, READ_ONLY) {
            let method = self.requested(|request| request.method.clone());
            return Ok(of_truth((method != ANY).then(|| !listed(&method, "GET HEAD OPTIONS"))));
        }
        Ok(
            match self
                .known_guard(guard)
                .map(|known| known.admits_if.and_then(|(option, admits)| Some((self.option(&args, option)?, admits))))
            {
                Some(Some((value, admits))) => of_truth(self.truth(value).map(|value| value != admits)),
                Some(None) => Stance::Refuses,
                None if is_any(self, ADMITTING) => Stance::Admits,
                None => {
                    let is_suggestive =
                        |link: &TermId| sounds_like_login(&self[*link].name) && !self.is_named(*link, ENTRIES);
                    if links.iter().any(is_suggestive) { Stance::Unsure } else { Stance::Admits }
                }
            },
        )
    }

    pub(super) fn requested<T: Default>(&mut self, read: impl FnOnce(&super::Request) -> T) -> T {
        let Some(visit) = &mut self.visit else { return T::default() };
        visit.goes_by(super::Specificity::Route);
        read(&visit.request)
    }

    fn passport_stance(&mut self, strategies: Option<Value>) -> Stance {
        let Some(strategies) = strategies.filter(|it| *it != Value::Null) else { return Stance::Refuses };
        let names: Vec<_> = self.possibilities(strategies).into_iter().map(|it| words(&self.spelled(it))).collect();
        let has = |name: &Vec<String>, list: &str| name.iter().any(|word| listed(word, list));
        match names.iter().all(|name| has(name, BEARER_STRATEGIES) && !has(name, "google facebook")) {
            true => Stance::Refuses,
            false if names.iter().any(|name| has(name, SIGN_IN_STRATEGIES)) => Stance::Admits,
            false => Stance::Unsure,
        }
    }

    /// Given a callback, or Nest's `handleRequest`, Passport leaves the decision to it.
    fn run_passport_callback(&mut self, guard: TermId, site: Site) -> Flow<Option<Value>> {
        if self.program.family(site.file) != Family::Script || !self.is_from(guard, "passport @nestjs/passport") {
            return Ok(None);
        }
        let (callback, result) = match self.heir(guard) {
            Some(heir) => (self.declared_member(heir, "handleRequest")?, Value::Bool(true)),
            None => (self.arguments_of(guard).last().map(|arg| arg.value).filter(|it| it.is_function()), Value::Null),
        };
        let strategies = self
            .chain(guard)
            .filter(|link| self.is_named(*link, PASSPORT_GUARDS))
            .filter_map(|link| self.as_call(link))
            .last();
        let checks_credential = self.passport_stance(strategies.and_then(|call| call.args.at(0))) != Stance::Admits;
        let Some(callback) = callback.filter(|_| checks_credential) else { return Ok(None) };
        let (user, context) = (self.absent(), Value::Term(self.root(REQUEST)));
        let failure = if user == Value::Absent { Value::Fault } else { Value::Null };
        self.apply(callback, &[Value::Null, user, failure, context], site).map(|_| Some(result))
    }

    /// Whether `unless(exemptions)` takes a guard off this request.
    fn is_exempt(&mut self, exemptions: Value, site: Site) -> Flow<Option<bool>> {
        let (method, path) = self.requested(|request| (request.method.clone(), request.path.clone()));
        let (request, path) = (Value::Term(self.root(REQUEST)), self.string(&path));
        let has_method = |machine: &mut Self, methods: Value| machine.texts(methods).contains(&method);
        let mut answers = Vec::new();
        for (key, value) in
            if exemptions.is_function() { vec![("custom".into(), exemptions)] } else { self.fields(exemptions) }
        {
            match key.as_str() {
                "method" => answers.push(Some(has_method(self, value))),
                "custom" => {
                    let answer = self.apply(value, &[request], site)?;
                    answers.push(self.truth(answer));
                }
                "path" => {
                    for entry in self.items(value) {
                        let methods = self.field(entry, "methods").or(self.field(entry, "method"));
                        let fits = match self.field(entry, "url").unwrap_or(entry) {
                            pattern @ Value::Regex(_) => self.regex_finds(pattern, "{}", path),
                            exact => self.equal(exact, path),
                        };
                        answers.push(if methods.is_none_or(|methods| has_method(self, methods)) {
                            fits
                        } else {
                            Some(false)
                        });
                    }
                }
                _ => {}
            }
        }
        let is_known = !answers.contains(&None) && !exemptions.is_opaque();
        Ok(if answers.contains(&Some(true)) { Some(true) } else { is_known.then_some(false) })
    }
}
