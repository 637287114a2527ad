//! `run_static_analysis`: the project's flaws, each with the way that data takes to it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::digest;
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_rules::{Analyser, Level};

use crate::audit::Auditor;
use crate::findings::{self, Counts, RuleChoice, Selection, Shown, Unlisted};

pub struct RunStaticAnalysis(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Only findings that lie in or flow through this file or folder, such as src/order.
    path: Option<String>,
    /// Rule ids, CWEs or kinds, such as ["sql-injection"], ["CWE-79"], ["security"] or ["quality"]. Default: all.
    #[serde(default)]
    rules: Vec<String>,
    /// Default: medium, or low for the rules that `rules` names.
    min_severity: Option<Level>,
    /// low adds dangerous calls whose input is unknown. Default: medium.
    min_confidence: Option<Level>,
    /// List the findings that throughline-ignore comments silence, and no others.
    #[serde(default)]
    suppressed: bool,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Summary {
    /// The findings on all pages, by severity.
    counts: Counts,
    /// What `path` and `rules` choose, and the list leaves out.
    unlisted: Unlisted,
}

pub struct Report {
    analyser: Arc<Analyser>,
    items: Vec<Shown>,
    summary: Summary,
    noun: &'static str,
}

impl Tool for RunStaticAnalysis {
    const NAME: &str = "run_static_analysis";
    const DESCRIPTION: &str = "Audits the project for security flaws and quality problems. Follows request data across functions \
        and files (Java, JavaScript, TypeScript, Vue, Python, Go, MyBatis XML) to SQL, commands, paths, pages and the like. Returns \
        findings, most urgent first, each with its flow, a fix, and the endpoints that reach it with their login.";
    const NARROW: &str = "narrow with `path` or `rules`";

    type Args = Args;
    type Output = Report;

    fn run(&self, args: Args, call: &Call) -> Result<Report> {
        let audit = self.0.begin(call)?;
        let selection = Selection {
            path: audit.root.locate(args.path.as_deref().unwrap_or_default(), &call.cancel)?.path,
            rules: RuleChoice::parse(&args.rules, audit.analyser.rules().rules())?,
            min_severity: args.min_severity,
            min_confidence: args.min_confidence.unwrap_or(Level::Medium),
        };
        let analysis = audit.work_tree()?.analysis;
        let mut unlisted = Unlisted::default();
        let (listed, noun) = if args.suppressed {
            (analysis.suppressed.iter().filter(|finding| selection.covers(finding)).collect(), "suppressed finding")
        } else {
            unlisted.suppressed = analysis.suppressed.iter().filter(|finding| selection.covers(finding)).count();
            (selection.sift(analysis.findings.iter(), &mut unlisted), "finding")
        };
        let summary = Summary { counts: Counts::of(listed.iter().copied()), unlisted };
        Ok(Report { analyser: audit.analyser, items: listed.into_iter().map(Shown::from).collect(), summary, noun })
    }
}

impl Listing for Report {
    type Item = Shown;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.items.len()
    }

    fn summary(&self, _: &Call) -> Summary {
        self.summary.clone()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Shown>> {
        Ok(self.items[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&Vec::from_iter(
            self.items.iter().map(|Shown { finding, .. }| (&finding.rule, &finding.file, finding.line)),
        ))
    }

    fn text(&self, page: &Page<Shown>) -> String {
        let Summary { counts, unlisted } = &self.summary;
        let listed = findings::grouped(page.items, self.analyser.rules());
        match page.is_first {
            true => format!("{}.\n{}{listed}", findings::overview(*counts, self.noun), unlisted.text()),
            false => listed,
        }
    }
}
