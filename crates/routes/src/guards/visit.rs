//! One way through a guard, and what was seen on it.

use std::cell::Cell;

use throughline_syntax::{ExprId, ExprKind, Unit};

use crate::machine::Value;

/// What applications that answer every request with 200 say instead of 401.
const PLEAS: [&str; 6] = ["未登录", "请登录", "请先登录", "请重新登录", "NOTLOGIN", "NOT_LOGIN"];

/// The request that a guard is tried on.
#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// The part of `path` that Express takes off before a middleware sees it. In Java, the context path before it.
    pub mount: String,
    /// What the guard wraps. To call it is to let the request in.
    pub handler: Option<Value>,
    /// A handler that reads a token from the query or the body takes it as an input, where a guard takes it as a login.
    pub is_for_handler: bool,
    /// For a second trial, which shows whether it was credentials that the first lacked.
    pub has_credentials: bool,
    /// The guard is named as a check of logins, so whatever it seeks in the session is taken for one.
    pub is_for_login_check: bool,
    /// Nothing is known of which route it is for.
    pub is_blind: bool,
    /// What else the framework tells a guard, such as the name of the endpoint.
    pub facts: Vec<(&'static str, Value)>,
    /// The handler's annotations or metadata, by their class or key.
    pub marks: Vec<(Value, Value)>,
    /// How many of them, at the end, are its class's.
    pub class_marks: usize,
}

impl Request {
    pub fn new(method: &str, path: &str) -> Self {
        Self { method: method.to_uppercase(), path: path.into(), ..Self::default() }
    }
}

#[derive(Default)]
pub struct Visit {
    pub request: Request,
    /// The arm to take at each unknown condition, in order.
    choices: Vec<bool>,
    /// How many of them were set beforehand.
    given: usize,
    chosen: usize,
    pub saw_credential: bool,
    /// It named the status 401 or 403, or redirected to a login page.
    pub says_unauthorised: bool,
    says_unauthenticated: bool,
    /// It named a status that stands for another fault, such as 404 or 429.
    says_otherwise: bool,
    pub says_bad_input: bool,
    /// A library's guard refused, which needs no second trial.
    pub is_certain: bool,
    /// How often something was looked up by a credential that is absent.
    pub lookups: u32,
    /// It is evaluating the label of a case.
    pub is_comparing: bool,
    /// It called the check that it overrides.
    pub has_called_base: bool,
    /// It wrote a response, or ended the chain.
    pub has_answered: bool,
    /// The decision went to code that could not be followed, and that is named like a guard or not at all.
    pub is_lost: bool,
    /// It handed the request to such code, but kept the decision.
    pub has_asked_unseen: bool,
    pub specificity: Cell<Specificity>,
}

/// What of a request a guard went by, and so for which others its verdict holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Specificity {
    #[default]
    Nothing,
    Method,
    Route,
}

impl Visit {
    pub fn new(request: Request, choices: Vec<bool>) -> Self {
        Self { request, given: choices.len(), choices, ..Self::default() }
    }

    pub fn goes_by(&self, part: Specificity) {
        self.specificity.set(self.specificity.get().max(part));
    }

    pub fn choose(&mut self) -> bool {
        if self.chosen == self.choices.len() {
            self.choices.push(false);
        }
        self.chosen += 1;
        self.choices[self.chosen - 1]
    }

    /// The ways that part from this one at a choice that it made by itself.
    pub fn other_ways(&self) -> impl Iterator<Item = Vec<bool>> {
        (self.given..self.chosen).map(|at| [&self.choices[..at], &[true]].concat())
    }

    pub fn leads_to(&self, callee: Value) -> bool {
        self.request.handler == Some(callee)
    }

    /// Looks for a status in an expression that is evaluated.
    pub fn notice(&mut self, unit: &Unit, expr: ExprId) {
        let word = match unit[expr].kind {
            ExprKind::Number(digits) => &unit[digits],
            ExprKind::Str(text) if PLEAS.iter().any(|plea| unit[text].contains(plea)) => return self.ask_for_login(),
            _ => unit[expr].name().unwrap_or_default().as_str(),
        };
        // To compare with a status is not to answer with it.
        let mut around = std::iter::successors(Some(expr), |part| unit[*part].parent).take(4);
        let is_compared = self.is_comparing
            || around
                .any(|part| matches!(unit[part].kind, ExprKind::Binary { operator, .. } if operator.contains('=')));
        if is_compared || word.len() < 3 || word.starts_with(char::is_lowercase) && !word.starts_with(['u', 'f']) {
            return;
        }
        let word = word.to_lowercase().replace('_', "");
        let has = |words: &[&str]| words.iter().any(|it| if it.len() == 3 { word == *it } else { word.contains(it) });
        self.says_unauthenticated |= has(&[
            "401",
            "unauthori",
            "unauthenticated",
            "notauthenticated",
            "authenticationfailed",
            "notlogin",
            "needlogin",
        ]);
        self.says_unauthorised |=
            self.says_unauthenticated || has(&["403", "forbidden", "permissiondenied", "accessdenied"]);
        self.says_bad_input |= has(&["400", "409", "422", "badrequest"]);
        self.says_otherwise |=
            has(&["404", "405", "413", "429", "503", "notfound", "toomany", "ratelimit", "unavailable"]);
    }

    pub fn ask_for_login(&mut self) {
        (self.says_unauthenticated, self.says_unauthorised) = (true, true);
    }

    pub fn refuse_for_want_of_login(&mut self) {
        self.ask_for_login();
        (self.saw_credential, self.is_certain, self.has_answered) = (true, true, true);
    }

    /// Whether a refusal on this way was for want of a login, and not for a rate limit or a CSRF token.
    pub fn is_for_want_of_login(&self) -> bool {
        self.says_unauthenticated || self.saw_credential && (self.says_unauthorised || !self.says_otherwise)
    }
}
