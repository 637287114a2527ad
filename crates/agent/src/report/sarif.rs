//! The report as SARIF: code-server's log, in the report's order and with what the other layers add.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use throughline_core::sarif::{location, message, notification};

use super::Scope;
use super::data::{Level, Report};
use crate::servers::Servers;

pub(super) async fn log(report: &Report, scope: &Scope, servers: &Servers) -> Result<Value> {
    let mut arguments = scope.analysis_arguments();
    arguments["format"] = "sarif".into();
    let mut log: Value = serde_json::from_str(&servers.call("run_static_analysis", arguments).await?)?;
    let run = log["runs"].get_mut(0).context("code-server's SARIF has no run")?;
    let mut results: Vec<Value> = serde_json::from_value(run["results"].take())?;
    let mut rules: Vec<Value> = serde_json::from_value(run["tool"]["driver"]["rules"].take())?;

    let ranks: HashMap<_, _> =
        report.findings.iter().enumerate().map(|(at, it)| (it.fingerprint.as_str(), at)).collect();
    let rank = |result: &Value| ranks.get(result["partialFingerprints"]["throughline/v1"].as_str()?).copied();
    results.sort_by_cached_key(rank);
    for result in &mut results {
        let Some(context) = rank(result).map(|at| &report.findings[at].context) else { continue };
        let added = [
            ("reach", json!(context.reach)),
            ("tables", json!(context.tables)),
            ("last_change", json!(context.last_change)),
        ];
        added.into_iter().for_each(|(name, value)| result["properties"][name] = value);
    }

    let mut add = |id: String, level: &str, text: String, place: Value| {
        let index = rules.iter().position(|rule| rule["id"] == id).unwrap_or(rules.len());
        rules.extend((index == rules.len()).then(|| json!({"id": id, "shortDescription": {"text": id}})));
        results.push(
            json!({"ruleId": id, "ruleIndex": index, "level": level, "message": message(&text), "locations": [place]}),
        );
    };
    // Nothing tells which of these are new, and a code host refuses a result that has no file.
    for drift in report.drift.iter().flatten().filter(|_| report.base.is_none()) {
        let level = if drift.kind == "auth_mismatch" { "warning" } else { "note" };
        add(
            format!("docs/{}", drift.kind),
            level,
            format!("{}: {}", drift.request(), drift.message),
            location(&drift.file, drift.line),
        );
    }
    for lint in report.schema_lint.iter().flatten().filter(|_| report.base.is_none()) {
        let Some((file, line)) = lint.file.as_ref().zip(lint.line) else { continue };
        let level = if lint.severity == Level::Low { "note" } else { "warning" };
        let text = format!("{}: {}\nFix: {}", lint.subject(), lint.message, lint.fix);
        add(format!("schema/{}", lint.rule), level, text, location(file, line));
    }

    let gaps =
        report.not_covered.iter().map(|gap| notification(&gap.note.code, gap.note.file.as_deref(), &gap.note.message));
    run["invocations"][0]["toolExecutionNotifications"] = gaps.collect();
    run["properties"]["complete"] = report.complete.into();
    run["results"] = results.into();
    run["tool"]["driver"]["rules"] = rules.into();
    Ok(log)
}
