//! The report as one page with no script and no outside resource. maud escapes every value.

use std::collections::{BTreeSet, HashMap};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use throughline_core::files::{file_name, folder_of};

use throughline_core::wording::first_few;

use super::data::{Auth, Endpoint, Finding, Level, Report};
use super::phrases::when_empty;
use crate::console::inert;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub fn render(report: &Report) -> String {
    let verdict_class = if report.failing() > 0 {
        "high"
    } else if report.complete {
        "good"
    } else {
        "medium"
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Audit of " (report.project) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.eyebrow { "Throughline " (report.version) }
                    h1 { "Audit of " (report.project) }
                    p.headline { (report.headline()) "." }
                    @if let Some(verdict) = report.verdict() { p.banner.(verdict_class) { (verdict) } }
                    @if let Some(silenced) = report.newly_silenced() { p.banner.medium { (silenced) } }
                    (tiles(report))
                    (facts(&report.facts()))
                }
                nav {
                    a href="#findings" { "Findings" }
                    a href="#endpoints" { "Endpoints" }
                    a href="#drift" { "Docs drift" }
                    a href="#schema" { "Schema lint" }
                    a href="#not-covered" { "Not covered" }
                }
                main { (findings(report)) (endpoints(report)) (drift(report)) (schema_lint(report)) (not_covered(report)) }
            }
        }
    };
    // The markup has no control character of its own but line feeds, so this reaches only the project's text.
    inert(&page.into_string().replace('\r', "")) + "\n"
}

fn tiles(report: &Report) -> Markup {
    let tiles = [
        ("#findings", "Reached without a login", Some(report.reached_anonymously()), "high"),
        ("#findings", "High severity", Some(report.with_severity(Level::High)), "high"),
        (
            "#endpoints",
            "Endpoints with no login",
            report.endpoints.as_ref().map(|_| report.endpoints_with(Auth::None)),
            "medium",
        ),
        ("#drift", "Docs drift", report.drift.as_ref().map(Vec::len), ""),
        ("#schema", "Schema lint", report.schema_lint.as_ref().map(Vec::len), ""),
    ];
    html! {
        div.tiles {
            @for (target, label, number, class) in tiles {
                a.tile.(if number > Some(0) { class } else { "" }) href=(target) {
                    (label) @if let Some(number) = number { b { (number) } } @else { em { "not checked" } }
                }
            }
        }
    }
}

fn facts(facts: &[(&str, String)]) -> Markup {
    html! { @if !facts.is_empty() { dl { @for (label, fact) in facts { dt { (label) } dd { (fact) } } } } }
}

fn badge(level: Level) -> Markup {
    html! { span.badge.(level.word()) { (level.word()) } }
}

/// Only the file's name shows; the whole path is its tooltip.
fn short_place(file: &str, line: usize) -> Markup {
    html! { code.place title={ (file) ":" (line) } { (file_name(file)) ":" (line) } }
}

fn findings(report: &Report) -> Markup {
    html! {
        section #findings {
            h2 { "Findings" }
            @if report.findings.is_empty() { p { (report.headline()) "." } } @else { (index(report)) }
            @for reached in report.by_reach() {
                h3 { (reached[0].context.reach.title()) }
                @for group in Report::groups(reached) {
                    @let first = &group[0];
                    article.(first.severity.word()) {
                        h4 { (badge(first.severity)) " " (first.kind()) }
                        @if let Some(reason) = &first.context.reason { p.muted { (reason) } }
                        p.fix { b { "Fix: " } (first.fix) }
                        @for finding in group { (one_finding(finding)) }
                    }
                }
            }
        }
    }
}

fn index(report: &Report) -> Markup {
    html! {
        div.scroll { table.index {
            thead { tr { th { "Severity" } th { "Rule" } th { "Count" } th { "Where" } } }
            @for reached in report.by_reach() {
                tbody {
                    tr { th colspan="4" { (reached[0].context.reach.title()) } }
                    @for group in Report::groups(reached) {
                        @let files = BTreeSet::from_iter(group.iter().map(|finding| file_name(&finding.file)));
                        tr {
                            td { (badge(group[0].severity)) }
                            td { a href={ "#" (group[0].fingerprint) } { (group[0].rule) } }
                            td { (group.len()) }
                            td.muted { (first_few(&Vec::from_iter(files), 3)) }
                        }
                    }
                }
            }
        } }
    }
}

fn one_finding(finding: &Finding) -> Markup {
    let folder = folder_of(&finding.file);
    html! {
        div.finding id=(finding.fingerprint) {
            p.message { (finding.message) @if let Some(doubt) = finding.doubt() { " " span.badge { (doubt) } } }
            p { code { @if !folder.is_empty() { span.muted { (folder) "/" } } b { (file_name(&finding.file)) ":" (finding.line) } } }
            @let steps = finding.steps();
            @if !steps.is_empty() {
                ol.flow {
                    @for (file, line, text) in steps {
                        li.sink[file == finding.file && line == finding.line] { (short_place(file, line)) code { (text) } }
                    }
                }
            }
            (facts(&finding.facts()))
        }
    }
}

fn endpoints(report: &Report) -> Markup {
    let findings: HashMap<_, _> = report.findings.iter().map(|it| (it.fingerprint.as_str(), it)).collect();
    html! {
        section #endpoints {
            h2 { "Endpoints" }
            @if let Some(words) = when_empty(&report.endpoints) { p { (words) } } @else {
                p { (report.endpoints_headline()) "." }
                @let all = report.endpoints.as_deref().unwrap_or_default();
                @for same in all.chunk_by(|a, b| a.route.auth == b.route.auth) {
                    @let auth = same[0].route.auth;
                    details open[auth != Auth::Required || same.len() <= 20] {
                        summary { (auth.word()) " (" (same.len()) ")" }
                        div.scroll { table {
                            thead { tr { th { "Endpoint" } th { "Guards" } th { "Tables" } th { "Findings" } th { "Handler" } } }
                            tbody { @for endpoint in same { (endpoint_row(endpoint, &findings)) } }
                        } }
                    }
                }
            }
        }
    }
}

fn endpoint_row(endpoint: &Endpoint, findings: &HashMap<&str, &Finding>) -> Markup {
    let (route, (file, line)) = (&endpoint.route, endpoint.place());
    let reached = endpoint.findings.iter().filter_map(|fingerprint| findings.get(fingerprint.as_str()));
    let guard_places =
        Vec::from_iter(endpoint.guards.iter().map(|it| format!("{} at {}:{}", it.name, it.file, it.line)));
    html! {
        tr {
            td { code { b { (route.method) } " " (route.path) } @if let Some(app) = &route.app { div.muted { (app) } } }
            td title=(guard_places.join("\n")) { (endpoint.guard_phrase()) }
            td { @for phrase in endpoint.table_phrases() { div { (phrase) } } }
            td { @for it in reached { a.badge.(it.severity.word()) href={ "#" (it.fingerprint) } { (it.rule) } " " } }
            td { (short_place(file, line)) }
        }
    }
}

fn drift(report: &Report) -> Markup {
    html! {
        section #drift {
            h2 { "Docs drift" }
            @if let Some(words) = when_empty(&report.drift) { p { (words) } } @else {
                div.scroll { table {
                    thead { tr { th { "Kind" } th { "Endpoint" } th { "Problem" } th { "Place" } } }
                    tbody {
                        @for drift in report.drift.iter().flatten() {
                            tr {
                                td { span.badge.medium[drift.kind == "auth_mismatch"] { (drift.label()) } }
                                td { code { (drift.request()) } }
                                td { (drift.message) }
                                td { (short_place(&drift.file, drift.line)) }
                            }
                        }
                    }
                } }
            }
        }
    }
}

fn schema_lint(report: &Report) -> Markup {
    html! {
        section #schema {
            h2 { "Schema lint" }
            @if let Some(words) = when_empty(&report.schema_lint) { p { (words) } }
            @for lint in report.schema_lint.iter().flatten() {
                div.lint {
                    p {
                        (badge(lint.severity)) " " code { b { (lint.subject()) } } " " (lint.message) " "
                        @if let Some((file, line)) = lint.file.as_ref().zip(lint.line) { (short_place(file, line)) }
                    }
                    @if lint.fix.lines().count() > 3 {
                        details { summary { "SQL that fixes it" } pre { (lint.fix) } }
                    } @else { pre { (lint.fix) } }
                }
            }
        }
    }
}

fn not_covered(report: &Report) -> Markup {
    html! {
        section #not-covered {
            h2 { "Not covered" }
            ul {
                @for gap in &report.not_covered { li.incomplete[gap.incomplete] { (gap.phrase()) } }
                @for caveat in report.caveats() { li { (caveat) } }
            }
        }
    }
}
