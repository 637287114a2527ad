//! The report as GitHub-flavoured Markdown, for a job summary or a comment on a change.

use throughline_core::files::file_name;
use throughline_core::text::{backticks_around, code_block};
use throughline_core::wording::OWN_MARKDOWN;

use super::data::{Auth, Endpoint, Finding, Report};
use super::phrases::when_empty;
use crate::console::{inert, inline};

pub fn render(report: &Report) -> String {
    let mut blocks = vec![format!("# Audit of {}", text(&report.project)), format!("**{}.**", report.headline())];
    blocks.extend(
        [report.other_counts(), report.verdict(), report.newly_silenced()].iter().flatten().map(|words| text(words)),
    );
    blocks.push(facts(&report.facts()));
    for reached in report.by_reach() {
        blocks.push(format!("## {} ({})", reached[0].context.reach.title(), reached.len()));
        Report::groups(reached).for_each(|group| add_findings(group, &mut blocks));
    }

    blocks.push("## Endpoints".into());
    match when_empty(&report.endpoints) {
        Some(words) => blocks.push(words.into()),
        None => {
            let rows = report.endpoints.iter().flatten().map(endpoint_row);
            blocks.push(text(&report.endpoints_headline()) + ".");
            blocks.push(table(["endpoint", "login", "guards", "tables", "findings", "handler"], rows));
        }
    }

    blocks.push("## Docs drift".into());
    let rows = report.drift.iter().flatten();
    let rows = rows.map(|it| {
        [text(&it.label()), code(&it.request()), text(&it.message), code(&format!("{}:{}", it.file, it.line))]
    });
    blocks.push(
        when_empty(&report.drift).map_or_else(|| table(["kind", "endpoint", "problem", "place"], rows), str::to_owned),
    );

    blocks.push("## Schema lint".into());
    blocks.extend(when_empty(&report.schema_lint).map(str::to_owned));
    for lint in report.schema_lint.iter().flatten() {
        blocks.push(format!("**{}** {}: {}", lint.severity.word(), code(&lint.subject()), text(&lint.message)));
        blocks.push(code_block("sql", &inert(&lint.fix)));
    }

    blocks.push("## Not covered".into());
    let gaps = report.not_covered.iter().map(|gap| gap.phrase()).chain(report.caveats());
    blocks.push(Vec::from_iter(gaps.map(|gap| format!("- {}", text(&gap)))).join("\n"));
    format!("{OWN_MARKDOWN}\n\n{}\n", blocks.join("\n\n"))
}

fn add_findings(group: &[Finding], blocks: &mut Vec<String>) {
    let first = &group[0];
    blocks.push(format!("### {} ({})", text(&first.kind()), first.severity.word()));
    blocks.extend(first.context.reason.as_deref().map(|reason| format!("**Why:** {}", text(reason))));
    blocks.push(format!("**Fix:** {}", text(&first.fix)));
    for finding in group {
        let doubt = finding.doubt().map(|doubt| format!(" ({doubt})")).unwrap_or_default();
        blocks.push(format!("{} {}{doubt}", code(&finding.place()), text(&finding.message)));
        blocks.extend(Some(facts(&finding.facts())).filter(|list| !list.is_empty()));
        let steps = finding
            .steps()
            .into_iter()
            .map(|(file, line, code)| inline(&format!("{}:{line}  {code}", file_name(file))));
        blocks.extend(
            Some(Vec::from_iter(steps).join("\n")).filter(|it| !it.is_empty()).map(|steps| code_block("text", &steps)),
        );
    }
}

fn endpoint_row(endpoint: &Endpoint) -> [String; 6] {
    let (auth, (file, line)) = (endpoint.route.auth, endpoint.place());
    [
        code(&endpoint.route.phrase()),
        if auth == Auth::Required { auth.word().into() } else { format!("**{}**", auth.word()) },
        text(&endpoint.guard_phrase()),
        text(&endpoint.table_phrases().join("; ")),
        Some(endpoint.findings.len()).filter(|count| *count > 0).map(|count| count.to_string()).unwrap_or_default(),
        code(&format!("{}:{line}", file_name(file))),
    ]
}

fn facts(facts: &[(&str, String)]) -> String {
    Vec::from_iter(facts.iter().map(|(label, fact)| format!("- {label}: {}", text(fact)))).join("\n")
}

/// A bar ends a cell even inside a code span.
fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = [heads.map(str::to_owned), ["---"; N].map(str::to_owned)].into_iter().chain(rows);
    Vec::from_iter(rows.map(|cells| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))))
        .join("\n")
}

/// Code hosts make links of addresses and mentions of @names even when they are escaped, but not inside code.
fn text(words: &str) -> String {
    let word = |word: &str| {
        if word.contains(['@', '|']) || word.contains("://") || word.to_lowercase().contains("www.") {
            return code(word);
        }
        let signs = Vec::from_iter(word.chars());
        let is_inside_word = |at: usize| {
            at > 0 && signs[at - 1].is_alphanumeric() && signs.get(at + 1).is_some_and(|next| next.is_alphanumeric())
        };
        let is_markup = |at: usize| "\\`*[]<>&~$#!".contains(signs[at]) || signs[at] == '_' && !is_inside_word(at);
        (0..signs.len()).flat_map(|at| is_markup(at).then_some('\\').into_iter().chain([signs[at]])).collect()
    };
    Vec::from_iter(inline(words).split(' ').map(word)).join(" ")
}

fn code(code: &str) -> String {
    let (ticks, space) = (backticks_around(code, 1), if code.contains('`') { " " } else { "" });
    format!("{ticks}{space}{}{space}{ticks}", inline(code))
}
