//! The text form of findings: by rule, so that a fix is said once.

use std::fmt::Write;

use throughline_core::text::{clip, one_line, printable};
use throughline_core::wording::count;
use throughline_openapi::Auth;
use throughline_rules::{Finding, Level, Reach, RuleSet};

use super::places::Places;
use super::{Counts, Shown};

const STEP_LIMIT: usize = 140;
const NAMED_ENDPOINTS: usize = 3;

/// "7 findings: 5 high, 2 medium; 3 reached without a login", for the `noun` "finding".
pub fn overview(counts: Counts, noun: &str) -> String {
    let levels = [(counts.high, Level::High), (counts.medium, Level::Medium), (counts.low, Level::Low)];
    let total = levels.iter().map(|(number, _)| number).sum();
    let levels = levels.iter().filter(|(number, _)| *number > 0).map(|(number, it)| format!("{number} {}", it.word()));
    let levels = Vec::from_iter(levels).join(", ");
    match (total, counts.without_login) {
        (0, _) => format!("No {noun}s"),
        (_, 0) => format!("{}: {levels}", count(total, noun)),
        (_, open) => format!("{}: {levels}; {open} reached without a login", count(total, noun)),
    }
}

/// Rules come in the order of their most urgent findings.
pub fn grouped<'f>(items: impl IntoIterator<Item = &'f Shown>, rules: &RuleSet) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let files = |item: &&'f Shown| item.finding.flow.iter().map(|step| &*step.file).chain([&*item.finding.file]);
    let mut places = Places::new(items.iter().flat_map(files));
    let mut groups: Vec<Vec<&Shown>> = Vec::new();
    for item in items {
        let kind = |item: &'f Shown| (&item.finding.rule, item.finding.severity);
        match groups.iter_mut().find(|group| kind(group[0]) == kind(item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    let mut out = places.legend();
    for group in groups {
        let first = &group[0].finding;
        let cwe = first.cwe.map(|cwe| format!(", CWE-{cwe}")).unwrap_or_default();
        let _ = write!(out, "\n{} ({}{cwe})", printable(&first.rule), first.severity.word());
        let shared = |part: fn(&Finding) -> &str| {
            Some(part(first)).filter(|text| group.iter().all(|item| part(&item.finding) == *text))
        };
        let message = shared(|finding| &finding.message).filter(|_| group.len() > 1);
        let fix = shared(|finding| &finding.fix).or(rules.rule(&first.rule).map(|rule| &*rule.fix)).unwrap_or_default();
        let _ = writeln!(out, "{}", message.map(|text| format!(": {}", one_line(text))).unwrap_or_default());
        if group.iter().any(|item| item.finding.fix == fix) && !fix.is_empty() {
            let _ = writeln!(out, "Fix: {}", one_line(fix));
        }
        for item in group {
            write_finding(item, message.is_none(), item.finding.fix != fix, &mut places, &mut out);
        }
    }
    out
}

fn write_finding<'f>(item: &'f Shown, with_message: bool, with_fix: bool, places: &mut Places<'f>, out: &mut String) {
    let finding = &item.finding;
    let _ = write!(out, "- {}:{}", places.name(&finding.file), finding.line);
    if finding.confidence != Level::High {
        let _ = write!(out, " ({} confidence)", finding.confidence.word());
    }
    let _ = writeln!(out, "{}", if with_message { format!(" {}", one_line(&finding.message)) } else { String::new() });
    if !finding.endpoints.is_empty() {
        let _ = writeln!(out, "  from {}", endpoints(&finding.endpoints, item.total_endpoints));
    }
    let mut file = &finding.file;
    for step in &finding.flow {
        let name = if step.file == *file { String::new() } else { places.name(&step.file) };
        let _ = writeln!(out, "  {name}:{} {}", step.line, clip(&one_line(&step.text), STEP_LIMIT));
        file = &step.file;
    }
    if with_fix && !finding.fix.is_empty() {
        let _ = writeln!(out, "  Fix: {}", one_line(&finding.fix));
    }
}

/// "GET /a, GET /b (no login); POST /c (login) and 4 more".
pub fn endpoints(reaching: &[Reach], total: usize) -> String {
    let named = &reaching[..reaching.len().min(NAMED_ENDPOINTS)];
    let runs = named.chunk_by(|a, b| (a.auth, &a.app) == (b.auth, &b.app)).map(|run| {
        let routes = Vec::from_iter(run.iter().map(|it| format!("{} {}", it.method, printable(&it.path))));
        let login = match run[0].auth {
            Auth::None => "no login",
            Auth::Required => "login",
            Auth::Unknown => "login unknown",
        };
        let app = run[0].app.as_ref().map(|app| format!(", in {}", printable(app))).unwrap_or_default();
        format!("{} ({login}{app})", routes.join(", "))
    });
    let rest = if total > named.len() { format!(" and {} more", total - named.len()) } else { String::new() };
    format!("{}{rest}", Vec::from_iter(runs).join("; "))
}
