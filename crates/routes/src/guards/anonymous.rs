//! What a guard sees of an anonymous request, and what libraries do with the credentials that it lacks.

use throughline_core::files::file_stem;
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::{among, listed};
use throughline_program::Site;
use throughline_syntax::{Family, Name};

use super::vocabulary::{
    grants_to_guests, is_challenge, is_credential, is_incidental, is_key_header, is_token, is_verification,
    sounds_like_login, words,
};
use super::{Specificity, Visit};
use crate::machine::{Arg, Arguments, Certainty, Exit, Flow, Machine, Stored, TermId, Text, Value};
use crate::paths::{ANY, covers};

/// The root of the request, and of whatever context holds it.
pub const REQUEST: &str = "(request)";
/// Ways to the request that do not start at a parameter.
const AMBIENT: &str = "request session g getRequest getSession HttpServletRequest HttpSession";
/// Parts of a request that are always there.
const PARTS: &str = "(request) request req response res handler session headers header cookies signedCookies query args GET META query_params \
    state locals g URL url scope getSession Keys";
/// What a client sends as data. A `token` or `user` in there is an input, and no login.
const DATA: &str = "body params form json data post files values path_params view_args kwargs PostForm Param Form query args query_params";

const PATHS: &str = "path originalUrl path_info full_path fullPath RequestURI RequestURL ServletPath";
/// Methods that read a header, cookie or attribute by its name.
const READERS: &str = "get header pop getHeader getAttribute getFirst Cookie MustGet GetString GetInt \
    GetInt64 GetUint GetBool Value has hasOwnProperty";
const MARK_READERS: &str = "getMethodAnnotation getAnnotation getDeclaredAnnotation findAnnotation findMergedAnnotation getMetadata \
    getAllAndOverride getAllAndMerge isAnnotationPresent hasMethodAnnotation hasAnnotation";
/// Libraries' functions that give the current user, and those that fail without one.
const IDENTITIES: &str = "getAuthentication getSubject getPrincipal isLogin getLoginIdDefaultNull get_jwt_identity get_jwt get_jwt_claims \
    get_current_user getCurrentUser getLoginUser current_user ExtractClaims getAuth get_authorization_header";
const CHECKS: &str = "verify_jwt_in_request checkLogin checkPermission checkRole getLoginId getLoginIdAsLong";
const ANSWERS: &str =
    "send sendStatus json end redirect render status sendError sendRedirect getWriter getOutputStream forward";

impl Machine<'_> {
    fn seen(&mut self, note: impl FnOnce(&mut Visit)) {
        if let Some(visit) = &mut self.visit {
            note(visit);
        }
    }

    /// A credential that the request lacks.
    pub fn absent(&mut self) -> Value {
        self.seen(|visit| visit.saw_credential = true);
        if self.visit.as_ref().is_some_and(|visit| visit.request.has_credentials) {
            Value::unknown()
        } else {
            Value::Absent
        }
    }

    fn guest(&mut self) -> Value {
        Some(self.absent()).filter(|user| *user != Value::Absent).unwrap_or(Value::Guest)
    }

    /// The guard answers the request itself, or hands on an error.
    pub fn answer(&mut self) -> Flow {
        self.seen(|visit| visit.has_answered = true);
        Ok(Value::Null)
    }

    pub fn refuse(&mut self) -> Flow {
        self.seen(Visit::refuse_for_want_of_login);
        Err(Exit::Throw(Value::Fault))
    }

    pub fn has_answered(&self) -> bool {
        self.visit.as_ref().is_some_and(|visit| visit.has_answered)
    }

    /// A part of the request, such as its `response` or `handler`.
    pub fn request_part(&mut self, name: &str) -> Value {
        let request = self.root(REQUEST);
        Value::Term(self.member_term(request, name.into()))
    }

    fn is_from_request(&self, term: TermId) -> bool {
        let is_ambient = |link: TermId| {
            self.is_named(link, AMBIENT) && (self[link].name.len() > 7 || self.is_from(link, "flask quart"))
        };
        self.visit.is_some()
            && (self[term].root == REQUEST
                || self.chain(term).any(is_ambient)
                || self[term].root.ends_with("/sessions"))
    }

    pub fn is_request_part(&self, term: TermId) -> bool {
        self.is_from_request(term) && among(&self[term].name, PARTS)
    }

    /// What an anonymous request has under `key` of `holder`. None where that is not known.
    pub fn read_in_visit(&mut self, holder: TermId, key: Name) -> Option<Value> {
        let request = &self.visit.as_ref()?.request;
        let qualified = format!("{}.{key}", self[holder].name);
        let fact = request.facts.iter().find(|(name, _)| key == *name || qualified == *name).map(|(_, value)| *value);
        if key == "current_user" || key == "current_identity" {
            return Some(if self.is_from(holder, "flask_login flask_security flask_user") {
                self.guest()
            } else {
                self.absent()
            });
        }
        // A view reaches its request through itself.
        if key == "request" && self.heir(holder).is_some() {
            return Some(Value::Term(self.root(REQUEST)));
        }
        if fact.is_none() && !self.is_from_request(holder) {
            return None;
        }
        let name = self[holder].name;
        let is_python = self.running_family() == Some(Family::Python);
        let lacking = if request.has_credentials { Value::Unknown(key) } else { Value::Absent };
        let text = match key.as_str() {
            _ if fact.is_some() => None,
            // What is refused from here on is refused for this, whatever was looked at before.
            _ if is_challenge(&key) => {
                self.seen(|visit| visit.saw_credential = false);
                return Some(Value::Unknown(key));
            }
            _ if is_incidental(&key) && !among(&key, PARTS) => return Some(Value::Unknown(key)),
            // A token may be sent as data. But its absence is a login's only if the answer says so.
            _ if self.chain(holder).any(|link| among(&self[link].name, DATA) || self[link].name == "GET") => {
                return Some(if is_token(&key) && !request.is_for_handler { lacking } else { Value::Unknown(key) });
            }
            _ if words(&name).last().is_some_and(|word| word == "session")
                || self[holder].root.ends_with("/sessions") =>
            {
                // A session holds more than logins, such as the steps of a form.
                let is_login = is_credential(&key) || request.is_for_login_check;
                return Some(if is_login { self.absent() } else { lacking });
            }
            // Java's reflection on the handler.
            "Method" if name == "handler" => return None,
            "method" | "Method" => Some(request.method.clone()).filter(|method| method != ANY),
            "baseUrl" => Some(request.mount.clone()),
            "ContextPath" => Some(request.mount.clone()),
            "RequestURI" | "RequestURL" if self.running_family() == Some(Family::Java) => {
                Some(format!("{}{}", request.mount, request.path))
            }
            "String" | "RequestURI" if name == "URL" => Some(request.path.clone()),
            "url" | "path" if self.running_family() == Some(Family::Script) => {
                Some(crate::paths::join("", request.path.strip_prefix(&request.mount).unwrap_or(&request.path)))
            }
            _ if among(&key, PATHS) => Some(request.path.clone()),
            "user" if is_python && name == REQUEST => return Some(self.guest()),
            _ if is_credential(&key) || key == "Cookies" || is_key_header(&key) => return Some(self.absent()),
            _ if among(&name, "cookies signedCookies") && words(&key).iter().any(|word| word == "session") => {
                return Some(self.absent());
            }
            _ => return None,
        };
        match text.filter(|_| !request.is_blind) {
            // Most code only logs it, so it counts when it is looked into.
            Some(text) => {
                let tells = if among(&key, "method") { Specificity::Method } else { Specificity::Route };
                Some(Value::Text(Text { text: text.into(), tells, origins: Vec::new() }.store(self)))
            }
            None => {
                self.seen(|visit| visit.goes_by(Specificity::Route));
                fact.or(Some(Value::Unknown(key)))
            }
        }
    }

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
        if is_handed_request
            && is_verification(&name)
            && is_credential(&format!("{} {name}", self[callee].root))
            && !self.is_from(callee, "passport")
        {
            let args = [&[Arg::from(self.absent())], args].concat();
            return self.call_unseen(name, &args, site).map(Some);
        }
        // Whatever it was given, a token may fail to verify.
        let may_fail = is_verification(&name)
            && is_credential(&format!("{} {name}", self[callee].root))
            && !self.is_from(callee, "passport");
        if may_fail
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

    fn ask_request(&mut self, receiver: TermId, method: Name, args: &[Arg]) -> Option<Value> {
        let key = match args.at(0) {
            Some(key) if method.contains("Query") || listed(&method, "getParameter PostForm") => {
                let data = self.member_term(receiver, "query".into());
                return self.read_in_visit(data, self.key(key).unwrap_or_else(|| self.label(key)));
            }
            Some(key) if among(&method, READERS) => match self.key(key).filter(|key| !key.contains(PLACEHOLDER)) {
                Some(key) => key,
                // The header's name is a setting. What that is called, or else what the guard is, says what it holds.
                None if is_credential(&format!("{} {}", self.guard_name(args[0]), self.spelled(key)))
                    || self.visit.as_ref()?.request.is_for_login_check =>
                {
                    "token".into()
                }
                None => self.label(key),
            },
            None if method == "isUnauthenticated" => return Some(Value::Bool(self.absent() == Value::Absent)),
            None if !among(&method, "getSession Default") => {
                method.trim_start_matches("get_").trim_start_matches("get").into()
            }
            _ => return None,
        };
        self.read_in_visit(receiver, key)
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
