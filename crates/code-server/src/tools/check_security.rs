//! `check_security`: a snippet's security flaws.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_rules::{Analyser, Category, Finding};

use crate::audit::Auditor;
use crate::findings::{self, Counts, Shown};
use crate::snippet::Snippet;
use crate::syntax_errors::SYNTAX_ERROR_RULE;

pub struct CheckSecurity(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The code itself: a file, a function or a few statements.
    code: String,
    /// java, javascript, typescript, vue, python, go or mybatis. Default: guessed.
    language: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    /// As given or guessed.
    language: &'static str,
}

pub struct Flaws {
    analyser: Arc<Analyser>,
    snippet: Snippet,
    items: Vec<Shown>,
}

impl Tool for CheckSecurity {
    const NAME: &str = "check_security";
    const DESCRIPTION: &str = "Find only the security flaws in code that you pass in, even a fragment: injections, secrets, weak \
        cryptography. Its parameters count as untrusted. Returns each flaw with its line, flow and fix.";
    const NARROW: &str = "check less code";

    type Args = Args;
    type Output = Flaws;

    fn run(&self, args: Args, call: &Call) -> Result<Flaws> {
        let analyser = self.0.analyser(&call.cancel)?;
        let snippet = Snippet::analyse(&args.code, args.language.as_deref(), &analyser, call)?;
        let (broken, found): (Vec<_>, Vec<_>) =
            snippet.findings.iter().partition(|finding| finding.rule == SYNTAX_ERROR_RULE);
        let broken: Vec<_> = broken.iter().map(|finding| format!("line {}", finding.line)).collect();
        call.notes(Note::naming("syntax_error", "flaws may be missed, since some syntax could not be read", &broken));
        let is_flaw =
            |it: &&Finding| analyser.rules().rule(&it.rule).is_some_and(|rule| rule.category == Category::Security);
        let items = found.into_iter().filter(is_flaw).map(Shown::from).collect();
        Ok(Flaws { analyser, snippet, items })
    }
}

impl Listing for Flaws {
    type Item = Shown;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.items.len()
    }

    fn summary(&self, _: &Call) -> Summary {
        Summary { language: self.snippet.language }
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Shown>> {
        Ok(self.items[range].to_vec())
    }

    fn version(&self) -> u64 {
        findings::version(&self.items)
    }

    fn text(&self, page: &Page<Shown>) -> String {
        let overview = findings::overview(Counts::of(self.items.iter().map(|item| &item.finding)), "security finding");
        let overview =
            if page.is_first { format!("{}. {overview}.\n", self.snippet.description()) } else { String::new() };
        overview + &findings::grouped(page.items, self.analyser.rules().rules())
    }
}
