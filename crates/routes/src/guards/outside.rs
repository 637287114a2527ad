//! What code outside the project does during a trial, above all with the credentials that the request lacks.

use throughline_core::files::file_stem;
use throughline_core::text::{among, listed};
use throughline_program::Site;
use throughline_syntax::{Family, Name};

use super::anonymous::REQUEST;
use super::vocabulary::{grants_to_guests, is_credential, is_verification, sounds_like_login, words};
use super::{Specificity, Visit};
use crate::machine::{Arg, Arguments, Certainty, Exit, Flow, Machine, TermId, Value};
use crate::paths::covers;

const MARK_READERS: &str = "getMethodAnnotation getAnnotation getDeclaredAnnotation findAnnotation findMergedAnnotation getMetadata \
    getAllAndOverride getAllAndMerge isAnnotationPresent hasMethodAnnotation hasAnnotation";

/// Libraries' functions that give the current user, and those that fail without one.
const IDENTITIES: &str = "getAuthentication getSubject getPrincipal isLogin getLoginIdDefaultNull get_jwt_identity get_jwt get_jwt_claims \
    get_current_user getCurrentUser getLoginUser current_user ExtractClaims getAuth get_authorization_header";

const CHECKS: &str = "verify_jwt_in_request checkLogin checkPermission checkRole getLoginId getLoginIdAsLong";

const ANSWERS: &str =
    "send sendStatus json end redirect render status sendError sendRedirect getWriter getOutputStream forward";

impl Machine<'_> {
    pub fn member_of_absent(&self, name: Name) -> Value {
        match name.as_str() {
            "is_anonymous" | "isAnonymous" | "IsAnonymous" => Value::Bool(true),
            "Error" => Value::Fault,
            _ => Value::Absent,
        }
    }

    pub fn call_on_absent(&mut self, method: Name, args: &[Arg], site: Site) -> Flow {
        match method.as_str() {
            "isEmpty" | "isBlank" | "is_anonymous" | "isAnonymous" | "IsZero" => Ok(Value::Bool(true)),
            "indexOf" | "find" if self.program.family(site.file) != Family::Go => Ok(Value::Number(-1)),
            "orElse" => Ok(args.at(0).filter(|it| *it != Value::Null).unwrap_or(Value::Absent)),
            "orElseThrow" | "checkPermission" | "checkRole" => self.refuse(),
            "forEach" | "map" | "filter" | "some" | "every" => Ok(Value::Absent),
            _ => self.call_back(method, args, Value::Absent, site),
        }
    }

    /// What a library's function does during a trial. None where it is only to be recorded.
    pub fn call_in_visit(&mut self, callee: TermId, args: &[Arg], site: Site) -> Flow<Option<Value>> {
        if let Some(result) = self.run_library_guard(callee, args, site)? {
            return Ok(Some(result));
        }
        if self.wrapped(Value::Term(callee)).is_some() {
            return Ok(None);
        }
        let (name, receiver) = (self[callee].name, self.receiver(callee));
        let is_reflector = receiver.is_some_and(|it| self.is_named(it, "Reflector"));
        match name.as_str() {
            // What a view or a filter inherits goes on with the request.
            "dispatch" | "proceed" | "doFilter" | "get_response" | "Next" => return Err(Exit::Passed),
            "getRequest" | "switchToHttp" | "toHttp" => return Ok(Some(Value::Term(self.root(REQUEST)))),
            "getType" if self.is_from(callee, REQUEST) => return Ok(Some(self.string("http"))),
            _ if self.is_from(callee, "SaRouter") => return self.route_with_sa_token(callee, args, site).map(Some),
            // An earlier filter leaves the user in a thread's own variable.
            "get" | "getStore"
                if args.is_empty()
                    && receiver.is_some_and(|it| {
                        self[it].name.ends_with("ThreadLocal") || self.is_named(it, "ContextVar AsyncLocalStorage")
                    })
                    && holds_user(self, site) =>
            {
                return Ok(Some(self.absent()));
            }
            "matches"
                if let Some(matcher) =
                    receiver.and_then(|it| self.call_named(Value::Term(it), "AntPathRequestMatcher antMatcher")) =>
            {
                let [pattern, method] = [0, 1].map(|at| matcher.args.at(at).map(|it| self.spelled(it)));
                let fits = self.requested(|it| {
                    (!it.is_blind).then(|| {
                        covers(&pattern.unwrap_or_default(), &it.path)
                            .min(Certainty::of(method.is_none_or(|only| only == it.method)))
                    })
                });
                return Ok(Some(
                    fits.filter(|it| *it != Certainty::Perhaps)
                        .map_or(Value::unknown(), |it| Value::Bool(it == Certainty::Always)),
                ));
            }
            "check_permissions" => self.seen(|visit| visit.has_called_base = true),
            "abort" => return Err(Exit::Throw(Value::unknown())),
            _ if name.starts_with("Abort") => return self.answer().map(Some),
            _ if listed(&name, CHECKS) && self.option(args, "optional") != Some(Value::Bool(true)) => {
                return self.refuse().map(Some);
            }
            _ if listed(&name, IDENTITIES) => return Ok(Some(self.absent())),
            _ if listed(&name, MARK_READERS) || is_reflector => return Ok(Some(self.mark(name, args))),
            "match" | "simpleMatch"
                if let [Some(pattern), Some(path)] = [0, 1].map(|at| args.at(at).and_then(|it| self.exact(it))) =>
            {
                // Packages are matched so too.
                let [pattern, path] =
                    [pattern, path].map(|it| if it.contains('/') { it.to_string() } else { it.replace('.', "/") });
                return Ok(Some(Value::Bool(covers(&pattern, &path) == Certainty::Always)));
            }
            _ => {}
        }
        if among(&name, "redirect sendRedirect HttpResponseRedirect redirect_to_login") {
            let mut targets = args
                .iter()
                .flat_map(|arg| [vec![*arg], self.made_with(arg.value)].concat())
                .map(|arg| self.as_written(arg.value));
            let is_to_login = name == "redirect_to_login"
                || targets.any(|target| {
                    target.to_lowercase().replace(['-', '_'], "").contains("login") || target.contains("signin")
                });
            if is_to_login {
                self.seen(Visit::ask_for_login);
            }
        }
        if let Some(receiver) = receiver.filter(|it| self.is_from_request(*it)) {
            let is_response =
                self.chain(receiver).any(|link| self.is_named(link, "response getResponse getRequestDispatcher"));
            if is_response && listed(&name, ANSWERS) {
                self.answer()?;
            } else if let Some(found) = self.ask_request(receiver, name, args).filter(|_| !is_response) {
                return Ok(Some(found));
            }
        }
        // A token library that is handed the whole request finds the credential by itself.
        let is_handed_request = args.iter().any(|arg| arg.value.term().is_some_and(|it| self.is_request_part(it)));
        let verifies_token = is_verification(&name)
            && is_credential(&format!("{} {name}", self[callee].root))
            && !self.is_from(callee, "passport");
        if is_handed_request && verifies_token {
            let args = [&[Arg::from(self.absent())], args].concat();
            return self.call_unseen(name, &args, site).map(Some);
        }
        // Whatever it was given, a token may fail to verify.
        if verifies_token
            && !self.lacks_credential(name, args)
            && args.iter().any(|arg| arg.value.is_opaque())
            && self.decide(Value::unknown()) == Some(true)
        {
            return self.call_back(name, args, Value::Fault, site).map(Some);
        }
        let is_tainted = self.lacks_credential(name, args);
        let calls_back = self.program.family(site.file) == Family::Script
            && args.iter().any(|arg| arg.value.is_function() || arg.value == Value::Next);
        // Such a call makes a guard, which is tried when it is called in its turn.
        let is_factory = self.is_from(callee, "passport") && listed(&name, "authenticate authorize");
        if (is_tainted || calls_back) && !is_factory { self.call_unseen(name, args, site).map(Some) } else { Ok(None) }
    }

    /// The handler's annotation or metadata that one of `args` names.
    fn mark(&mut self, reader: Name, args: &[Arg]) -> Value {
        self.seen(|visit| visit.goes_by(Specificity::Route));
        // Nest's reflector looks only where it is told to.
        let targets: Vec<_> = args
            .iter()
            .flat_map(|arg| self.items(arg.value))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|it| self.label(it))
            .collect();
        let [on_method, on_class] = ["getHandler", "getClass"].map(|target| targets.iter().any(|it| it == target));
        let marks = self.visit.iter().flat_map(|visit| {
            let (own, of_class) = visit.request.marks.split_at(visit.request.marks.len() - visit.request.class_marks);
            own.iter().filter(|_| on_method || !on_class).chain(of_class.iter().filter(|_| on_class || !on_method))
        });
        let is_named = |key: Value| {
            args.iter().any(|arg| arg.value == key || self.key(key).is_some_and(|key| self.key(arg.value) == Some(key)))
        };
        let found = marks.into_iter().find(|(key, _)| is_named(*key)).map(|(_, value)| *value);
        match found {
            _ if self.visit.as_ref().is_some_and(|visit| visit.request.is_blind) => Value::unknown(),
            _ if reader.starts_with("is") || reader.starts_with("has") => Value::Bool(found.is_some()),
            None if matches!(args.at(0), Some(Value::Unknown(_))) && self.running_family() == Some(Family::Script) => {
                Value::unknown()
            }
            found => found.unwrap_or(Value::Null),
        }
    }

    /// Code that finds no credential often goes on with an empty one.
    fn lacks_credential(&self, function: Name, args: &[Arg]) -> bool {
        let is_empty = |value: Value| matches!(value, Value::Null | Value::Text(_)) && self.truth(value) == Some(false);
        let takes_one = || {
            is_verification(&function)
                || args.len() == 1
                    && words(&function).first().is_some_and(|verb| listed(verb, "get find select load query"))
        };
        args.iter().any(|arg| matches!(arg.value, Value::Absent | Value::Guest))
            || self.visit.as_ref().is_some_and(|visit| visit.saw_credential)
                && args.at(0).is_some_and(is_empty)
                && takes_one()
    }

    /// A call of code that is not followed. Nothing is found by a credential that is absent, and checking one fails.
    pub fn call_unseen(&mut self, name: Name, args: &[Arg], site: Site) -> Flow {
        let is_tainted = self.lacks_credential(name, args);
        let takes_request = args.iter().any(|arg| arg.value.term().is_some_and(|term| self[term].name == REQUEST));
        let takes_next = args.iter().any(|arg| arg.value == Value::Next);
        if (takes_request || takes_next) && (name.is_empty() || sounds_like_login(&name)) {
            self.seen(|visit| *if takes_next { &mut visit.is_lost } else { &mut visit.has_asked_unseen } = true);
        }
        match name.as_str() {
            "isEmpty" | "isBlank" | "isNull" | "isNil" | "isNullOrEmpty" | "isAnyBlank" | "isAnyEmpty"
                if is_tainted =>
            {
                Ok(Value::Bool(true))
            }
            "jwt_required" => self.refuse(),
            _ if grants_to_guests(&name) => self.call_back(name, args, Value::Unknown(name), site),
            _ if is_tainted && is_verification(&name) => self.call_back(name, args, Value::Fault, site),
            _ => {
                self.seen(|visit| visit.lookups += u32::from(is_tainted));
                self.call_back(name, args, if is_tainted { Value::Absent } else { Value::Unknown(name) }, site)
            }
        }
    }

    /// Delivers `result` as the language does: to a callback, as a throw, or as Go's error.
    fn call_back(&mut self, name: Name, args: &[Arg], result: Value, site: Site) -> Flow {
        let family = self.program.family(site.file);
        let callback =
            args.positional().last().map(|arg| arg.value).filter(|it| it.is_function() || *it == Value::Next);
        match callback
            .filter(|_| family == Family::Script && !listed(&name, "on once addListener onFinished onHeaders"))
        {
            Some(callback) if result == Value::Fault => self.apply(callback, &[result, Value::Absent], site),
            Some(callback) => self.apply(callback, &[Value::Null, result], site),
            None if result == Value::Fault && family == Family::Go => Ok(Value::Absent),
            None if result == Value::Fault => Err(Exit::Throw(result)),
            None => Ok(result),
        }
    }
}

/// Whether the file of `site` is named as one that keeps the current user.
fn holds_user(machine: &Machine, site: Site) -> bool {
    let stem = file_stem(&machine.program[site.file].path);
    is_credential(stem) || words(stem).iter().any(|word| listed(word, "security session"))
}
