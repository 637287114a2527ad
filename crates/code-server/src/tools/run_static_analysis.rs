//! `run_static_analysis`: the project's flaws, each with the way that data takes to it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Format, Listing, Page, Part, Tool};
use throughline_core::wording::first_few;
use throughline_rules::{Analyser, Level};

use crate::analyzers::Analyzer;
use crate::audit::Auditor;
use crate::findings::{self, Counts, Log, RuleChoice, Selection, Shown, Unlisted};
use crate::git::short_id;

pub struct RunStaticAnalysis(pub Arc<Auditor>);

const LISTED_SUPPRESSIONS: usize = 10;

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
    /// Only findings that are new since this commit, branch or tag, such as HEAD. main...HEAD is where HEAD left main.
    base_revision: Option<String>,
    /// Run this installed linter in place of the built-in rules, if the user has allowed it.
    analyzer: Option<Analyzer>,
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
    /// The commit that `base_revision` names. All counts are then of what is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<String>,
    /// With `base_revision`: the first 10 silenced findings that were not silenced there.
    #[serde(skip_serializing_if = "Option::is_none")]
    new_suppressions: Option<Vec<Suppression>>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Suppression {
    rule: String,
    file: String,
    line: usize,
}

pub struct Report {
    auditor: Arc<Auditor>,
    analyser: Arc<Analyser>,
    /// Another analyser, and the version of the work tree that it read.
    outside: Option<(Analyzer, u64)>,
    are_suppressed: bool,
    items: Vec<Shown>,
    summary: Summary,
}

impl Tool for RunStaticAnalysis {
    const NAME: &str = "run_static_analysis";
    const DESCRIPTION: &str = "Audit the project for security flaws and quality problems. Follows request data across functions \
        and files (Java, JavaScript, TypeScript, Vue, Python, Go, MyBatis XML) to SQL, commands, paths, pages and the like. Returns \
        findings, most urgent first, each with its flow, a fix, and the endpoints that reach it with their login.";
    const NARROW: &str = "narrow it with `path` or `rules`";
    const MORE_FORMATS: &[(Format, &str)] = &[(Format::Sarif, "a SARIF 2.1.0 log, for CI")];

    type Args = Args;
    type Output = Report;

    fn run(&self, args: Args, call: &Call) -> Result<Report> {
        ensure!(
            args.analyzer.is_none() || args.base_revision.is_none(),
            "`analyzer` reads the files on disk, so it does not go with `base_revision`. Leave one out"
        );
        let audit = self.0.begin(call)?;
        let path = audit.root.locate(args.path.as_deref().unwrap_or_default(), &call.cancel)?.path;
        let base = args.base_revision.as_deref().map(|revision| audit.base(revision, &path)).transpose()?;
        let (rules, analysis, outside) = match args.analyzer {
            Some(analyzer) => {
                let (version, analysis) = (audit.work_tree_version()?, audit.by_another(analyzer, &path)?);
                (RuleChoice::among(&args.rules, &analysis), Arc::new(analysis), Some((analyzer, version)))
            }
            None => {
                let rules = RuleChoice::parse(&args.rules, audit.analyser.rules().rules())?;
                let now = audit.work_tree()?;
                let added = base.as_ref().map(|base| audit.added_since(base, &now)).transpose()?;
                (rules, added.map_or(now.analysis, Arc::new), None)
            }
        };
        let min_confidence = args.min_confidence.unwrap_or(Level::Medium);
        let selection = Selection { path, rules, min_severity: args.min_severity, min_confidence };

        let mut summary = Summary { base: base.map(|base| base.commit), ..Summary::default() };
        let silenced: Vec<_> = analysis.suppressed.iter().filter(|finding| selection.covers(finding)).collect();
        let listed = if args.suppressed {
            silenced
        } else {
            let places =
                silenced.iter().map(|it| Suppression { rule: it.rule.clone(), file: it.file.clone(), line: it.line });
            summary.new_suppressions = summary.base.is_some().then(|| places.take(LISTED_SUPPRESSIONS).collect());
            summary.unlisted.suppressed = silenced.len();
            selection.sift(analysis.findings.iter(), &mut summary.unlisted)
        };
        summary.counts = Counts::of(listed.iter().copied());
        let (items, analyser) = (listed.into_iter().map(|it| selection.shown(it)).collect(), audit.analyser.clone());
        Ok(Report { auditor: self.0.clone(), analyser, outside, are_suppressed: args.suppressed, items, summary })
    }
}

impl Report {
    fn overview(&self) -> String {
        let Summary { counts, unlisted, base, new_suppressions } = &self.summary;
        let scope = match (base, self.outside) {
            (Some(commit), _) => format!("Since {}: ", short_id(commit)),
            (None, Some((analyzer, _))) => format!("From {}: ", analyzer.name()),
            (None, None) => String::new(),
        };
        let noun = [base.as_ref().map(|_| "new "), self.are_suppressed.then_some("suppressed "), Some("finding")];
        let overview = findings::overview(*counts, &String::from_iter(noun.into_iter().flatten()));
        let places =
            new_suppressions.iter().flatten().map(|it| format!("{} at {}:{}", it.rule, printable(&it.file), it.line));
        let places = first_few(&Vec::from_iter(places), LISTED_SUPPRESSIONS);
        let places = if places.is_empty() { places } else { format!("Newly silenced: {places}.\n") };
        format!("{scope}{overview}.\n{}{places}", unlisted.text())
    }

    /// Another analyser's ids may be spelt as ours are, and mean something else.
    fn rules(&self) -> &[throughline_rules::Rule] {
        if self.outside.is_some() { &[] } else { self.analyser.rules().rules() }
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
        findings::version(&self.items)
    }

    /// Our own analysis is kept by the auditor, so only another analyser's run needs sparing.
    fn is_current(&self, call: &Call) -> bool {
        let now = || self.auditor.begin(call)?.work_tree_version();
        self.outside.is_some_and(|(_, version)| now().is_ok_and(|now| now == version))
    }

    fn text(&self, page: &Page<Shown>) -> String {
        let overview = if page.is_first { self.overview() } else { String::new() };
        overview + &findings::grouped(page.items, self.rules())
    }

    fn sarif(&self, items: &[Shown], part: &Part) -> Value {
        let (are_new, are_suppressed) = (self.summary.base.is_some(), self.are_suppressed);
        Log { rules: self.rules(), are_new, are_suppressed, summary: json!(self.summary) }.of(items, part)
    }
}
