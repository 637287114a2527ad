//! `review_code`: a snippet's flaws and quality problems, with a score.

use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::tool::{Call, Record, Tool};
use throughline_core::wording::count;
use throughline_rules::{Analyser, Level};

use crate::audit::Auditor;
use crate::findings::{self, Counts, Shown};
use crate::snippet::Snippet;

pub struct ReviewCode(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The code itself: a file, a function or a few statements.
    code: String,
    /// java, javascript, typescript, vue, python, go or mybatis. Default: guessed.
    language: Option<String>,
    /// loose reports high severity, normal (default) adds medium, strict adds low.
    strictness: Option<Strictness>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Strictness {
    Loose,
    Normal,
    Strict,
}

#[derive(Serialize, JsonSchema)]
pub struct Review {
    /// 100, less 20 for each high, 5 for each medium and 1 for each low issue; at least 0.
    score: usize,
    summary: String,
    /// Lines are those of `code`.
    issues: Vec<Shown>,
    /// The lines that are not blank.
    lines_of_code: usize,
    /// As given or guessed.
    language: &'static str,
    #[serde(skip)]
    analyser: Arc<Analyser>,
}

impl Tool for ReviewCode {
    const NAME: &str = "review_code";
    const DESCRIPTION: &str = "Review code that you pass in, even a fragment, for security flaws and quality problems. Its \
        parameters count as untrusted. Returns a score out of 100, and each issue with its line and a fix. For the project's \
        files use run_static_analysis, which sees their callers.";
    const NARROW: &str = "review less code, or lower `strictness`";

    type Args = Args;
    type Output = Review;

    fn run(&self, args: Args, call: &Call) -> Result<Review> {
        let analyser = self.0.analyser(&call.cancel)?;
        let snippet = Snippet::analyse(&args.code, args.language.as_deref(), &analyser, call)?;
        let least = match args.strictness.unwrap_or(Strictness::Normal) {
            Strictness::Loose => Level::High,
            Strictness::Normal => Level::Medium,
            Strictness::Strict => Level::Low,
        };
        let (issues, lesser): (Vec<_>, Vec<_>) = snippet.findings.iter().partition(|finding| finding.severity >= least);
        if !lesser.is_empty() {
            let message = format!(
                "{} neither listed nor scored; strictness=strict shows all",
                count(lesser.len(), "lesser issue")
            );
            call.note(Note::new("below_severity", message));
        }
        let counts = Counts::of(issues.iter().copied());
        Ok(Review {
            score: 100_usize.saturating_sub(20 * counts.high + 5 * counts.medium + counts.low),
            summary: format!("{}. {}.", snippet.description(), findings::overview(counts, "issue")),
            issues: issues.into_iter().map(Shown::from).collect(),
            lines_of_code: snippet.lines_of_code,
            language: snippet.language,
            analyser,
        })
    }
}

impl Record for Review {
    fn text(&self) -> String {
        let issues = findings::grouped(&self.issues, self.analyser.rules().rules());
        format!("Score {}/100. {}\n{issues}", self.score, self.summary)
    }
}
