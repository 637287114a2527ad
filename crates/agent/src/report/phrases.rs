//! The words that the terminal, Markdown and HTML reports share. They are plain text, which each format escapes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use throughline_core::files::file_name;
use throughline_core::text::clip;
use throughline_core::wording::{count, first_few};

use super::data::{
    Auth, Commit, Drift, Endpoint, Finding, Gap, Guard, Level, Lint, Part, Reach, Report, Route, Toucher,
};
use crate::Exit;

const STANDING_LIMITS: &str = "No finding does not mean no flaw. Missing ownership checks, business logic and vulnerable \
    dependencies are not looked for, and data is not followed through reflection, queues or files.";

const NAMED_TABLES: usize = 8;

impl Report {
    /// "19 findings: 13 high, 6 medium; 1 reached without a login"
    pub fn headline(&self) -> String {
        let noun = if self.base.is_some() { "new finding" } else { "finding" };
        let since = self.base.as_ref().map(|base| format!(" since {}", short_id(base))).unwrap_or_default();
        if self.findings.is_empty() {
            return format!("No {noun}s{since}");
        }
        let levels = [Level::High, Level::Medium, Level::Low].map(|level| (self.with_severity(level), level.word()));
        let levels = levels.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}"));
        let open = match self.reached_anonymously() {
            0 => "none".into(),
            open => open.to_string(),
        };
        let (total, levels) = (count(self.findings.len(), noun), Vec::from_iter(levels).join(", "));
        format!("{total}{since}: {levels}; {open} reached without a login")
    }

    pub fn with_severity(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.severity == level).count()
    }

    pub fn reached_anonymously(&self) -> usize {
        self.findings.iter().filter(|finding| finding.context.reach == Reach::Anonymous).count()
    }

    pub fn endpoints_with(&self, auth: Auth) -> usize {
        self.endpoints.iter().flatten().filter(|endpoint| endpoint.route.auth == auth).count()
    }

    pub fn endpoints_headline(&self) -> String {
        let [open, unknown, guarded] =
            [Auth::None, Auth::Unknown, Auth::Required].map(|auth| self.endpoints_with(auth));
        let unknown = if unknown > 0 { format!(", {unknown} where it is unknown") } else { String::new() };
        let bases = BTreeSet::from_iter(self.endpoints.iter().flatten().filter_map(|it| it.base_path.as_ref()));
        let bases = (!bases.is_empty()).then(|| format!("; paths leave out {}", first_few(&Vec::from_iter(bases), 3)));
        format!("{open} with no login{unknown}, {guarded} with one{}", bases.unwrap_or_default())
    }

    /// What else deserves a look, besides the findings.
    pub fn other_counts(&self) -> Option<String> {
        let counts = [
            (self.endpoints_with(Auth::None), "endpoint", "with no login"),
            (self.drift.iter().flatten().count(), "difference", "from the docs"),
            (self.schema_lint.iter().flatten().count(), "fault", "in the schema"),
        ];
        let counts = counts.iter().filter(|(number, ..)| *number > 0);
        let counts = Vec::from_iter(counts.map(|(number, noun, rest)| format!("{} {rest}", count(*number, noun))));
        (!counts.is_empty()).then(|| format!("Also {}.", counts.join(", ")))
    }

    /// Why the exit code is what it is. None where there is no gate and nothing is amiss.
    pub fn verdict(&self) -> Option<String> {
        let gate = self.fail_on.map(|level| {
            format!("of {} severity{}", level.word(), if level < Level::High { " or higher" } else { "" })
        });
        let noun = if self.base.is_some() { "new finding" } else { "finding" };
        match self.exit() {
            Exit::Findings => Some(format!("Failed: {} {}.", count(self.failing(), noun), gate?)),
            _ if !self.complete => {
                Some("Incomplete: some of the project was not analysed. See what was not covered.".into())
            }
            _ => Some(format!("Passed: no {noun} {}.", gate?)),
        }
    }

    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let commit = self.commit.as_ref().map(|commit| ("Last commit", commit.phrase()));
        self.survey.facts().into_iter().chain(commit).collect()
    }

    pub fn newly_silenced(&self) -> Option<String> {
        let places =
            Vec::from_iter(self.new_suppressions.iter().map(|it| format!("{} at {}:{}", it.rule, it.file, it.line)));
        (!places.is_empty()).then(|| format!("Newly silenced by a throughline-ignore comment: {}", places.join(", ")))
    }

    /// What is left out besides the gaps.
    pub fn caveats(&self) -> Vec<String> {
        let below = |by_rule: &BTreeMap<String, usize>, what: &str| {
            let mut rules = Vec::from_iter(by_rule);
            rules.sort_by_key(|(_, number)| Reverse(**number));
            let rules = first_few(&Vec::from_iter(rules.iter().map(|(rule, number)| format!("{rule} {number}"))), 10);
            let total = count(by_rule.values().sum(), "finding");
            (!by_rule.is_empty()).then(|| format!("Not listed, {total} of lower {what} (--min-{what} low): {rules}."))
        };
        let silenced = self.unlisted.suppressed;
        let silenced = (silenced > 0)
            .then(|| format!("Not listed, {} silenced by throughline-ignore.", count(silenced, "finding")));
        let whole = self
            .base
            .as_ref()
            .map(|_| "Endpoints, docs drift and schema lint are of the whole project, not only of the change.".into());
        let unlisted =
            [below(&self.unlisted.below_confidence, "confidence"), below(&self.unlisted.below_severity, "severity")];
        unlisted.into_iter().chain([silenced, whole, Some(STANDING_LIMITS.into())]).flatten().collect()
    }
}

/// What stands in place of a part's list, if it has no items.
pub fn when_empty<T>(part: &Option<Vec<T>>) -> Option<&'static str> {
    match part {
        None => Some("Not checked. See what was not covered."),
        Some(items) => items.is_empty().then_some("None found."),
    }
}

impl Level {
    pub fn word(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

impl Auth {
    pub fn word(self) -> &'static str {
        match self {
            Self::None => "no login",
            Self::Unknown => "login unknown",
            Self::Required => "login",
        }
    }
}

impl Reach {
    pub fn title(self) -> &'static str {
        match self {
            Self::Anonymous => "Reached without a login",
            Self::UnknownLogin => "Reached where the login is unknown",
            Self::Login => "Reached after a login",
            Self::NoKnownRequest => "Reached by no known request",
        }
    }
}

impl Finding {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// "sql-injection, CWE-89"
    pub fn kind(&self) -> String {
        self.cwe.map_or_else(|| self.rule.clone(), |cwe| format!("{}, CWE-{cwe}", self.rule))
    }

    pub fn doubt(&self) -> Option<String> {
        (self.confidence < Level::High).then(|| format!("{} confidence", self.confidence.word()))
    }

    /// Labelled lines on who reaches it, what it touches and who wrote it.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let routes = self.endpoints.iter().take(3).map(|route| format!("{} ({})", route.phrase(), route.auth.word()));
        let routes = Vec::from_iter(routes);
        let more =
            Some(self.total_endpoints - routes.len()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        let from = (!routes.is_empty()).then(|| ("From", routes.join(", ") + &more.unwrap_or_default()));
        let tables = self.context.tables.as_ref().map(|touched| {
            let by = match touched.by {
                Toucher::Line => "its SQL",
                Toucher::Endpoints => "the whole request",
            };
            ("Tables", format!("{by} {}", touched.tables.phrases(NAMED_TABLES).join("; ")))
        });
        let change = self.context.last_change.as_ref().map(|commit| ("Last change", commit.phrase()));
        [from, tables, change].into_iter().flatten().collect()
    }

    /// The flow, or else the finding's own line, each as its file, line and text.
    pub fn steps(&self) -> Vec<(&str, usize, &str)> {
        let own =
            self.context.text.as_deref().filter(|_| self.flow.is_empty()).map(|text| (&*self.file, self.line, text));
        self.flow.iter().map(|step| (&*step.file, step.line, &*step.text)).chain(own).collect()
    }
}

impl Commit {
    fn phrase(&self) -> String {
        let Self { commit: Some(id), author: Some(author), date: Some(date), summary } = self else {
            return "not committed yet".into();
        };
        let (day, summary) = (date.split('T').next().unwrap_or(date), clip(summary.as_deref().unwrap_or_default(), 60));
        format!("{author}, {day}, {} {summary}", short_id(id))
    }
}

/// As long as code-server shows it.
fn short_id(commit: &str) -> &str {
    commit.get(..9).unwrap_or(commit)
}

fn request(method: &str, path: &str, app: &Option<String>) -> String {
    app.as_ref().map_or_else(|| format!("{method} {path}"), |app| format!("{method} {path} in {app}"))
}

impl Route {
    pub fn phrase(&self) -> String {
        request(&self.method, &self.path, &self.app)
    }
}

impl Endpoint {
    /// The guards that may refuse a request, with their roles. Of an open endpoint, the one that lets it in.
    pub fn guard_phrase(&self) -> String {
        let mut names = Vec::from_iter(self.guards.iter().filter_map(|guard| {
            let admits = guard.effect.as_deref() == Some("admits");
            let Guard { name, file, line, roles, .. } = guard;
            match self.route.auth {
                Auth::None if admits => Some(format!("let in by {name} at {}:{line}", file_name(file))),
                _ if admits => None,
                _ if roles.is_empty() => Some(name.clone()),
                _ => Some(format!("{name} ({})", roles.join(", "))),
            }
        }));
        names.dedup();
        names.into_iter().chain(self.auth_reason.clone()).collect::<Vec<_>>().join("; ")
    }

    /// What it reads, what it writes, and the secret columns among the first.
    pub fn table_phrases(&self) -> Vec<String> {
        let secrets = (!self.secret_columns.is_empty())
            .then(|| format!("secret: {}", first_few(&Vec::from_iter(&self.secret_columns), 3)));
        self.tables.phrases(NAMED_TABLES).into_iter().chain(secrets).collect()
    }

    /// The handler's file and line, or else the route's.
    pub fn place(&self) -> (&str, usize) {
        self.handler.as_ref().map_or((&self.file, self.line), |handler| (&handler.file, handler.line))
    }
}

impl Drift {
    pub fn request(&self) -> String {
        request(&self.method, &self.path, &self.app)
    }

    pub fn label(&self) -> String {
        self.kind.replace('_', " ")
    }
}

impl Lint {
    pub fn subject(&self) -> String {
        self.column.as_ref().map_or_else(|| self.table.clone(), |column| format!("{}.{column}", self.table))
    }
}

impl Gap {
    pub fn phrase(&self) -> String {
        let part = match self.part {
            Part::Code => "Code",
            Part::Endpoints => "Endpoints",
            Part::Tables => "Tables",
            Part::Docs => "Docs",
            Part::Schema => "Schema",
            Part::History => "History",
        };
        let file = self.note.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default();
        let weight = if self.incomplete { format!(" (incomplete: {})", self.note.code) } else { String::new() };
        format!("{part}{weight}: {file}{}", self.note.message)
    }
}
