//! Analysing a piece of code that comes with the call: a file, or any fragment of one.

mod frames;
mod languages;
mod pasted;

use std::cmp::Reverse;

use anyhow::{Context, Result, bail, ensure};
use throughline_core::files::Texts;
use throughline_core::text::{self, clip};
use throughline_core::tool::Call;
use throughline_core::wording::{count, size};
use throughline_core::{Cancel, Note};
use throughline_rules::{Analyser, Analysis, Finding, Level, Subject};
use throughline_syntax::SIZE_LIMIT;

use crate::syntax_errors::{self, SYNTAX_ERROR_RULE};
use frames::Framed;
use languages::Dialect;
use pasted::{without_fences, without_indent};

/// What findings give as their file.
const FILE: &str = "snippet";

pub struct Snippet {
    pub language: &'static str,
    is_guess: bool,
    pub lines_of_code: usize,
    /// Most urgent first, at the lines that they have in the code as it was given.
    pub findings: Vec<Finding>,
}

/// The code as a file of one language.
struct Reading {
    dialect: &'static Dialect,
    framed: Framed,
    /// Lines of the framed text.
    errors: Vec<usize>,
}

impl Snippet {
    /// Findings that are only doubts, or are silenced, go into notes.
    pub fn analyse(code: &str, language: Option<&str>, analyser: &Analyser, call: &Call) -> Result<Self> {
        ensure!(code.len() as u64 <= SIZE_LIMIT, "`code` is over {}. Give a part of it", size(SIZE_LIMIT));
        let (code, _) = text::decode(code.as_bytes());
        let (code, label) = without_fences(&code);
        let code = without_indent(&code);
        let lines_of_code = code.lines().filter(|line| !line.trim().is_empty()).count();
        ensure!(
            lines_of_code > 0,
            "`code` is empty. Give the code itself; for a file, use run_static_analysis with `path`"
        );

        let advice = format!("Give `language` as one of {}", Dialect::names().join(", "));
        let named = language.or(label).map(Dialect::called).unwrap_or_default();
        if let Some(unknown) = language.filter(|_| named.is_empty()) {
            bail!("code in `{}` cannot be reviewed. {advice}", clip(unknown, 20));
        }
        let is_guess = named.is_empty();
        let candidates =
            if is_guess { Dialect::weighed(&code) } else { Some(named.into_iter().map(|it| (it, 1)).collect()) };
        let candidates =
            candidates.with_context(|| format!("`code` is in a language that cannot be reviewed. {advice}"))?;
        let readings = likeliest(candidates, &code, &call.cancel)?;
        let analysed = readings.iter().map(|reading| Ok((reading.dialect.name, reading.analyse(analyser, call)?)));
        // A line or two can be valid in several languages. The one whose libraries it is seen to misuse is likely its own.
        let flaws = |analysis: &Analysis| {
            analysis.findings.iter().filter(|it| it.cwe.is_some() && it.confidence > Level::Low).count()
        };
        let best =
            analysed.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(|(_, analysis)| Reverse(flaws(analysis)));
        let (language, analysis) =
            best.with_context(|| format!("the language of `code` could not be told. {advice}"))?;

        let (doubts, findings): (Vec<_>, _) = analysis.findings.into_iter().partition(|it| it.confidence == Level::Low);
        let places =
            |findings: &[Finding]| Vec::from_iter(findings.iter().map(|it| format!("{} at line {}", it.rule, it.line)));
        call.notes(Note::naming("low_confidence", "not counted, being of low confidence", &places(&doubts)));
        call.notes(Note::naming("suppressed", "silenced by throughline-ignore", &places(&analysis.suppressed)));
        Ok(Self { language, is_guess, lines_of_code, findings })
    }

    /// "Java, 12 lines", and whether that is a guess.
    pub fn description(&self) -> String {
        let guess = if self.is_guess { " (guessed)" } else { "" };
        format!("{}{guess}, {}", self.language, count(self.lines_of_code, "line"))
    }
}

/// The readings that tie for the best, of languages that each come with their number of cues.
fn likeliest(candidates: Vec<(&'static Dialect, usize)>, code: &str, cancel: &Cancel) -> Result<Vec<Reading>> {
    let mut readings = Vec::new();
    for (dialect, cues) in candidates {
        let (framed, errors) = best_frame(dialect, code, cancel)?;
        // Sound syntax outweighs one cue, and not two: broken code must still be read as its own language.
        readings.push((2 * cues + if errors.is_empty() { 3 } else { 0 }, Reading { dialect, framed, errors }));
    }
    let best = readings.iter().map(|(weight, _)| *weight).max().filter(|weight| *weight > 0);
    Ok(readings.into_iter().filter(|(weight, _)| Some(*weight) == best).map(|(_, reading)| reading).collect())
}

impl Reading {
    fn analyse(&self, analyser: &Analyser, Call { progress, cancel, .. }: &Call) -> Result<Analysis> {
        let snapshot = Texts([(self.dialect.file.into(), self.framed.text.clone())].into());
        let program = throughline_program::Cache::default().program(&snapshot, progress, cancel)?;
        ensure!(
            program.notes().is_empty(),
            "`code` looks minified or compiled, or is too costly to parse. Give its source, or a part"
        );
        let routes = throughline_routes::Cache::default().routes(&program, &snapshot, &[], cancel)?;
        let subject = Subject {
            program: &program,
            snapshot: &snapshot,
            endpoints: &routes.endpoints,
            traces: None,
            is_snippet: true,
        };
        let mut analysis = analyser.analyse(&subject, progress, cancel)?;
        if program.file_at(self.dialect.file).is_none() {
            analysis.findings.splice(..0, self.markup_error(analyser));
        }
        for findings in [&mut analysis.findings, &mut analysis.suppressed] {
            *findings = findings.drain(..).filter_map(|finding| self.placed(finding)).collect();
        }
        Ok(analysis)
    }

    /// The rule for syntax sees only source files.
    fn markup_error(&self, analyser: &Analyser) -> Option<Finding> {
        let (line, rule) = (*self.errors.first()?, analyser.rules().rule(SYNTAX_ERROR_RULE)?);
        Some(Finding {
            rule: rule.id.clone(),
            fingerprint: format!("{line:016x}"),
            cwe: rule.cwe,
            severity: rule.severity,
            confidence: Level::High,
            file: FILE.into(),
            line,
            message: "This is not well-formed XML".into(),
            fix: rule.fix.clone(),
            flow: Vec::new(),
            other_flows: Vec::new(),
            endpoints: Default::default(),
        })
    }

    /// None for a finding about the frame.
    fn placed(&self, mut finding: Finding) -> Option<Finding> {
        let origins = &self.framed.origins;
        let origin = |line: usize| *origins.get(line.checked_sub(1)?)?;
        // A bracket that the fragment leaves open is noticed only in the frame.
        let nearest = || origins.iter().take(finding.line).rev().chain(origins).find_map(|origin| *origin);
        finding.line = if finding.rule == SYNTAX_ERROR_RULE { nearest()? } else { origin(finding.line)? };
        finding.file = FILE.into();
        finding.flow.retain_mut(|step| {
            step.file = FILE.into();
            step.symbol = step.symbol.take().map(|name| name.trim_start_matches("Snippet.").to_owned());
            step.symbol.take_if(|name| name.eq_ignore_ascii_case("snippet"));
            origin(step.line).map(|line| step.line = line).is_some()
        });
        Some(finding)
    }
}

/// The first frame in which `code` is sound, or else the one in which it is sound the longest.
fn best_frame(dialect: &Dialect, code: &str, cancel: &Cancel) -> Result<(Framed, Vec<usize>)> {
    let mut failures = Vec::new();
    for framed in dialect.frames.iter().filter_map(|frame| frame.around(code)) {
        let errors = syntax_errors::lines(dialect.file, &framed.text, cancel)?;
        let Some(&first) = errors.first() else { return Ok((framed, errors)) };
        let sound_lines = framed.origins.iter().take(first).flatten().count();
        failures.push(((Reverse(sound_lines), errors.len()), (framed, errors)));
    }
    Ok(failures.into_iter().min_by_key(|(rank, _)| *rank).context("every language has a frame for any code")?.1)
}
