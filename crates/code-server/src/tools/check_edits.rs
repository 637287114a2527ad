//! `check_edits`: what a set of edits would do, before any file is written.

use std::fmt::Write;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Record, Tool};
use throughline_core::wording::{count, first_few};
use throughline_rules::{Analyser, Level};

use crate::audit::Auditor;
use crate::edits::{self, Edit, Effects, InterfaceChange};
use crate::findings::{self, Shown};

pub struct CheckEdits(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Tried together and in order. Several may change one file.
    edits: Vec<Edit>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    /// False for a syntax error, a new finding of high or medium severity, or a broken use.
    ok: bool,
    #[serde(flatten)]
    effects: Effects,
    #[serde(skip)]
    analyser: Arc<Analyser>,
}

impl Tool for CheckEdits {
    const NAME: &str = "check_edits";
    const DESCRIPTION: &str = "Verify a fix or a refactoring before you write it. Tries the edits in memory, and returns the syntax \
        errors and findings that they add, the findings that they fix, changed signatures with their callers, and Vue props, \
        emits and template bindings that change or break. No file is written, and nothing is compiled or run.";
    const NARROW: &str = "check fewer edits at once";

    type Args = Args;
    type Output = Verdict;

    fn run(&self, args: Args, call: &Call) -> Result<Verdict> {
        let audit = self.0.begin(call)?;
        let effects = edits::effects(&args.edits, &audit, &self.0.project.masking(), call)?;
        let ok = effects.syntax_errors.is_empty()
            && effects.new_findings.iter().all(|item| item.finding.severity == Level::Low)
            && effects.interface_changes.iter().all(|change| !change.breaks);
        Ok(Verdict { ok, effects, analyser: audit.analyser })
    }
}

impl Record for Verdict {
    fn text(&self) -> String {
        let Effects { syntax_errors, new_findings, fixed_findings, remaining_findings, interface_changes } =
            &self.effects;
        let breaking = interface_changes.iter().filter(|change| change.breaks).count();
        let counts = [
            (syntax_errors.len(), "syntax error"),
            (new_findings.len(), "new finding"),
            (breaking, "breaking change"),
            (
                interface_changes.len() - breaking,
                if breaking > 0 { "other interface change" } else { "interface change" },
            ),
            (fixed_findings.len(), "fixed finding"),
            (remaining_findings.len(), "unfixed finding"),
        ];
        let counts =
            Vec::from_iter(counts.iter().filter(|(number, _)| *number > 0).map(|(number, it)| count(*number, it)));
        let counts = if counts.is_empty() {
            "no syntax error, and findings and interfaces are as before".into()
        } else {
            counts.join(", ")
        };
        let mut out = format!("{}: {counts}.\n", if self.ok { "OK" } else { "Not OK" });
        for error in syntax_errors {
            let _ = writeln!(out, "Syntax error at {}:{}: {}", printable(&error.file), error.line, error.text);
        }
        for (heading, items) in [("Fixed", fixed_findings), ("Still there", remaining_findings)] {
            let place = |Shown { finding, .. }: &Shown| {
                format!("{} at {}:{}", finding.rule, printable(&finding.file), finding.line)
            };
            if !items.is_empty() {
                let _ = writeln!(out, "{heading}: {}", first_few(&Vec::from_iter(items.iter().map(place)), 10));
            }
        }
        interface_changes.iter().for_each(|change| write_change(change, &mut out));
        if !new_findings.is_empty() {
            let _ =
                write!(out, "\nNew:\n{}", findings::grouped(new_findings, self.analyser.rules().rules()).trim_start());
        }
        out
    }
}

fn write_change(change: &InterfaceChange, out: &mut String) {
    let InterfaceChange { kind, name, file, line, .. } = change;
    let what = match (&change.before, &change.after) {
        (Some(before), Some(after)) => format!("Changed {kind}: {before} -> {after}"),
        (Some(before), None) if *kind == "signature" => format!("Removed: {before}"),
        (Some(before), None) => format!("Removed {kind}: {before}"),
        (None, Some(after)) => format!("Added {kind}: {after}"),
        (None, None) => format!("Not defined: {name}"),
    };
    let _ = writeln!(out, "\n{} ({}:{line})", printable(&what), printable(file));
    let mut last_file = file;
    for used in &change.uses {
        let place = if used.file == *last_file { "".into() } else { printable(&used.file) };
        let _ = writeln!(out, "  {} {place}:{} {}", if used.broken { "breaks" } else { "check" }, used.line, used.text);
        last_file = &used.file;
    }
    if change.total_uses > change.uses.len() {
        let _ = writeln!(out, "  and {}", count(change.total_uses - change.uses.len(), "more use"));
    }
}
