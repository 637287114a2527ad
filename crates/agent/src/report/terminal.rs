//! The report for a terminal or a CI log. Long lists are cut, and the verdict comes last.

use anstyle::Style;
use throughline_core::files::file_name;
use throughline_core::text::clip;

use super::data::{Auth, Endpoint, Finding, Level, Lint, Report};
use super::phrases::when_empty;
use crate::console::{BOLD, CYAN, DIM, PLAIN, RED, YELLOW, inline, paint};

const LISTED_ROWS: usize = 20;
const LISTED_FIX_LINES: usize = 2;
const CODE_WIDTH: usize = 140;
const REST: &str = "--output report.html has them all";

#[derive(Default)]
struct Screen(String);

pub fn render(report: &Report) -> String {
    let mut screen = Screen::default();
    screen.line(0, &[(BOLD, &format!("Audit of {}", report.project))]);
    report.facts().iter().for_each(|(label, text)| screen.fact(2, label, text));
    for reached in report.by_reach() {
        screen.heading(&format!("{} ({})", reached[0].context.reach.title(), reached.len()));
        Report::groups(reached).for_each(|group| screen.findings(group));
    }
    screen.endpoints(report);
    screen.list("Docs drift", &report.drift, |screen, drift| {
        let (request, place) = (drift.request() + ":", format!("({}:{})", drift.file, drift.line));
        screen.line(2, &[(YELLOW, &drift.label()), (PLAIN, &request), (PLAIN, &drift.message), (DIM, &place)]);
    });
    screen.list("Schema lint", &report.schema_lint, Screen::lint);
    screen.heading("Not covered");
    for gap in &report.not_covered {
        screen.line(2, &[(if gap.incomplete { YELLOW } else { PLAIN }, &gap.phrase())]);
    }
    report.caveats().iter().for_each(|caveat| screen.line(2, &[(PLAIN, caveat)]));
    screen.heading(&(report.headline() + "."));
    report.other_counts().iter().for_each(|text| screen.line(0, &[(PLAIN, text)]));
    report.newly_silenced().iter().for_each(|text| screen.line(0, &[(YELLOW, text)]));
    let style = if report.failing() > 0 {
        RED
    } else if report.complete {
        PLAIN
    } else {
        YELLOW
    };
    report.verdict().iter().for_each(|verdict| screen.line(0, &[(style, verdict)]));
    screen.0
}

impl Screen {
    fn line(&mut self, indent: usize, parts: &[(Style, &str)]) {
        let parts = parts.iter().filter(|(_, text)| !text.is_empty()).map(|(style, text)| paint(*style, &inline(text)));
        self.0 += &format!("{:indent$}{}\n", "", Vec::from_iter(parts).join(" "));
    }

    fn heading(&mut self, title: &str) {
        self.0.push('\n');
        self.line(0, &[(BOLD, title)]);
    }

    fn fact(&mut self, indent: usize, label: &str, text: &str) {
        self.line(indent, &[(DIM, &format!("{label}:")), (PLAIN, text)]);
    }

    fn findings(&mut self, group: &[Finding]) {
        let first = &group[0];
        self.0.push('\n');
        self.line(2, &[(colour(first.severity), &first.severity.word().to_uppercase()), (BOLD, &first.kind())]);
        self.fact(2, "Fix", &first.fix);
        for finding in group {
            let doubt = finding.doubt().map(|doubt| format!("({doubt})")).unwrap_or_default();
            self.line(2, &[(PLAIN, "-"), (CYAN, &finding.place()), (PLAIN, &finding.message), (DIM, &doubt)]);
            finding.facts().iter().for_each(|(label, text)| self.fact(4, label, text));
            for (file, line, text) in finding.steps() {
                self.line(6, &[(DIM, &format!("{}:{line}", file_name(file))), (PLAIN, &clip(text, CODE_WIDTH))]);
            }
        }
    }

    /// Every endpoint that may be open, and the guarded ones if they are few.
    fn endpoints(&mut self, report: &Report) {
        let all = report.endpoints.as_deref().unwrap_or_default();
        if let Some(words) = when_empty(&report.endpoints) {
            self.heading("Endpoints");
            return self.line(2, &[(PLAIN, words)]);
        }
        self.heading(&format!("Endpoints: {}", report.endpoints_headline()));
        let guarded = report.endpoints_with(Auth::Required);
        let shown = &all[..all.len() - if guarded > LISTED_ROWS { guarded } else { 0 }];
        let widest =
            |text: &dyn Fn(&Endpoint) -> String| shown.iter().map(|it| text(it).chars().count()).max().unwrap_or(0);
        let (auth_width, width) = (widest(&|it| it.route.auth.word().into()), widest(&|it| it.route.phrase()).min(50));
        for endpoint in shown {
            let Endpoint { route, .. } = endpoint;
            let style = if route.auth == Auth::Required { PLAIN } else { YELLOW };
            let (file, line) = endpoint.place();
            let details = Vec::from_iter(
                [endpoint.guard_phrase()].into_iter().chain(endpoint.table_phrases()).filter(|it| !it.is_empty()),
            );
            let (auth, request) =
                (format!("{:auth_width$} ", route.auth.word()), format!("{:width$} ", route.phrase()));
            self.line(
                2,
                &[
                    (style, &auth),
                    (PLAIN, &request),
                    (PLAIN, &details.join("; ")),
                    (DIM, &format!("({}:{line})", file_name(file))),
                ],
            );
        }
        if shown.len() < all.len() {
            self.line(2, &[(DIM, &format!("Those with a login are left out; {REST}."))]);
        }
    }

    fn list<T>(&mut self, title: &str, part: &Option<Vec<T>>, row: impl Fn(&mut Self, &T)) {
        let items = part.as_deref().unwrap_or_default();
        self.heading(&if items.is_empty() { title.into() } else { format!("{title} ({})", items.len()) });
        when_empty(part).iter().for_each(|words| self.line(2, &[(PLAIN, words)]));
        items.iter().take(LISTED_ROWS).for_each(|item| row(self, item));
        if items.len() > LISTED_ROWS {
            self.line(2, &[(DIM, &format!("And {} more; {REST}.", items.len() - LISTED_ROWS))]);
        }
    }

    fn lint(&mut self, lint: &Lint) {
        let level = lint.severity.word().to_uppercase();
        self.line(2, &[(colour(lint.severity), &level), (CYAN, &(lint.subject() + ":")), (PLAIN, &lint.message)]);
        match lint.fix.lines().count() {
            ..=LISTED_FIX_LINES => lint.fix.lines().for_each(|statement| self.fact(4, "Fix", statement)),
            lines => self.fact(4, "Fix", &format!("{lines} lines of SQL, which the other formats show.")),
        }
    }
}

fn colour(level: Level) -> Style {
    match level {
        Level::High => RED,
        Level::Medium => YELLOW,
        Level::Low => DIM,
    }
}
