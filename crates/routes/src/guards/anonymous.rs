//! What a guard sees of an anonymous request.

use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::{among, listed};
use throughline_syntax::{Family, Name};

use super::vocabulary::{is_challenge, is_credential, is_incidental, is_key_header, is_token, words};
use super::{Specificity, Visit};
use crate::machine::{Arg, Arguments, Exit, Flow, Machine, Stored, TermId, Text, Value};
use crate::paths::ANY;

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

impl Machine<'_> {
    pub(super) fn seen(&mut self, note: impl FnOnce(&mut Visit)) {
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

    pub(super) fn is_from_request(&self, term: TermId) -> bool {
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
            "baseUrl" | "ContextPath" => Some(request.mount.clone()),
            "RequestURI" | "RequestURL" if self.running_family() == Some(Family::Java) => {
                Some(format!("{}{}", request.mount, request.path))
            }
            "String" | "RequestURI" if name == "URL" => Some(request.path.clone()),
            "url" | "path" if self.running_family() == Some(Family::Script) => {
                Some(crate::paths::join("", request.path.strip_prefix(&request.mount).unwrap_or(&request.path)))
            }
            "url" | "base_url" if is_python => Some(request.path.clone()),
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

    pub(super) fn ask_request(&mut self, receiver: TermId, method: Name, args: &[Arg]) -> Option<Value> {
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
}
