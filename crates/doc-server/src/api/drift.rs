//! Where the documents and the code disagree.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::text::listed;
use throughline_core::wording::count;
use throughline_core::{Allowance, Cancel, Note};
use throughline_openapi::Auth;

use super::alignment::{Index, Shift, have_same_method, segments};
use super::nearness::nearness;
use super::{Endpoint, Survey};

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Drift {
    pub kind: Kind,
    pub method: String,
    /// The code's, or the document's for unimplemented and near_miss.
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    pub message: String,
    /// Where `path` is declared.
    pub file: String,
    pub line: usize,
}

/// The most serious first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    AuthMismatch,
    NearMiss,
    Unimplemented,
    Undocumented,
}

#[derive(Default)]
pub struct Comparison {
    pub drifts: Vec<Drift>,
    /// How many of the code's endpoints a document has.
    pub matched: usize,
    pub notes: Vec<Note>,
}

/// The first segments of what frameworks serve by themselves.
const GENERATED: &str = "docs redoc openapi.json swagger-ui.html swagger-ui api-docs actuator";

/// Pairs of a documented and a served endpoint that are compared for a near miss.
const MOST_PAIRS: usize = 5_000_000;

fn drift(kind: Kind, endpoint: &Endpoint, message: String) -> Drift {
    let Endpoint { method, path, app, file, line, .. } = endpoint.clone();
    Drift { kind, method, path, app, message, file, line }
}

fn place(endpoint: &Endpoint) -> String {
    format!("{}:{}", endpoint.file, endpoint.line)
}

pub fn compare(survey: &Survey, cancel: &Cancel) -> Result<Comparison> {
    let (served, mut result) = (&survey.served, Comparison::default());
    let missing = match (served.is_empty(), survey.documented.is_empty()) {
        (true, _) => Some((
            "no_routes",
            "no routes were found in the code, so there is nothing to compare the documents with".into(),
        )),
        (_, true) => Some((
            "no_docs",
            format!(
                "no spec, @swagger comment or Markdown file names an endpoint, so none of the code's {} is documented",
                count(served.len(), "endpoint")
            ),
        )),
        _ => None,
    };
    if let Some((code, message)) = missing {
        return Ok(Comparison { notes: vec![Note::new(code, message)], ..result });
    }
    let index = Index::of(served);
    let aligned = survey.documents().map(|document| Ok((document, index.align(served, document, cancel)?)));
    let aligned: Vec<_> = aligned.collect::<Result<_>>()?;
    let (paths, pairs) = (Vec::from_iter(served.iter().map(|it| segments(&it.path))), Allowance::new(MOST_PAIRS));
    let matched: HashSet<usize> = aligned.iter().flat_map(|(_, it)| it.matches.iter().flatten().copied()).collect();
    let mut accounted = matched.clone();
    result.matched = matched.len();
    let (mut strangers, mut reported) = (Vec::new(), HashSet::new());
    for (document, alignment) in &aligned {
        let own: HashSet<usize> = alignment.matches.iter().flatten().copied().collect();
        let apps: BTreeSet<_> = own.iter().map(|at| &served[*at].app).collect();
        // A spec means to be complete, so whatever it lacks may be what it has wrong. Prose does not.
        let taken = if document[0].operation.is_some() { &own } else { &matched };
        let rest: Vec<_> = (0..served.len())
            .filter(|at| !taken.contains(at) && (apps.is_empty() || apps.contains(&served[*at].app)))
            .collect();
        let (mut found, offset) = (Vec::new(), offset(document, &alignment.matches, served));
        for (claim, matches) in document.iter().zip(&alignment.matches) {
            cancel.check()?;
            found.extend(matches.iter().filter_map(|at| Some((None, auth_mismatch(claim, &served[*at])?))));
            if !matches.is_empty()
                || claim.is_example
                || segments(&claim.path).first().is_some_and(|first| listed(first, GENERATED))
            {
                continue;
            }
            let claim = &as_served(claim, &offset);
            let (path, rest) = (segments(&claim.path), if pairs.spend(rest.len()) { &rest[..] } else { &[] });
            let near = |at: &usize| Some((nearness(&path, &paths[*at], have_same_method(claim, &served[*at]))?, *at));
            let nearest = rest.iter().filter_map(near).min();
            found.push(match nearest {
                Some(((_, difference), at)) => (Some(at), near_miss(claim, &served[at], difference, served)),
                None => (
                    None,
                    drift(
                        Kind::Unimplemented,
                        claim,
                        format!(
                            "no route serves it{}",
                            if survey.is_partial { ", though not all routes could be read" } else { "" }
                        ),
                    ),
                ),
            });
        }
        if own.is_empty() && found.iter().all(|(near, _)| near.is_none()) {
            strangers.extend((!found.is_empty()).then_some(&document[0].document));
            continue;
        }
        result.notes.extend(shift_note(&document[0], &alignment.shift));
        accounted.extend(found.iter().filter_map(|(near, _)| *near));
        let is_new = |it: &Drift| {
            reported.insert((
                it.kind == Kind::AuthMismatch,
                it.method.clone(),
                segments(&it.path),
                it.app.clone().filter(|_| it.kind == Kind::AuthMismatch),
            ))
        };
        result.drifts.extend(found.into_iter().map(|(_, drift)| drift).filter(is_new));
    }
    if accounted.is_empty() {
        let message = format!(
            "the documents' {} and the code's {} have none in common, so they may be of different APIs",
            count(survey.documented.len(), "endpoint"),
            served.len()
        );
        return Ok(Comparison { notes: vec![Note::new("no_overlap", message)], ..Comparison::default() });
    }
    result.notes.extend(Note::naming(
        "no_overlap",
        "not compared, since they have no endpoint in common with the code",
        &strangers,
    ));
    let described: BTreeSet<_> =
        (0..served.len()).filter(|at| accounted.contains(at)).map(|at| &served[at].app).collect();
    let undescribed: BTreeSet<_> =
        served.iter().filter(|it| !described.contains(&it.app)).filter_map(|it| it.app.as_ref()).collect();
    result.notes.extend(Note::naming(
        "no_docs",
        "applications that no document describes",
        &Vec::from_iter(undescribed),
    ));
    for (_, endpoint) in served.iter().enumerate().filter(|(at, it)| {
        !accounted.contains(at)
            && described.contains(&it.app)
            && !listed(&it.method, "HEAD OPTIONS")
            && !it.path.ends_with('*')
    }) {
        result.drifts.push(drift(
            Kind::Undocumented,
            endpoint,
            format!("in no document [{}]", endpoint.login_text(false)),
        ));
    }
    result.notes.extend(pairs.is_spent().then(|| {
        Note::new(
            "truncated",
            format!("near misses were looked for in only {MOST_PAIRS} pairs, so some may be listed as unimplemented"),
        )
    }));
    result.drifts.sort_by_key(|drift| drift.kind);
    Ok(result)
}

/// How most of a document's own paths differ from those of the code, base paths aside.
fn offset(document: &[Endpoint], matches: &[Vec<usize>], served: &[Endpoint]) -> Option<Shift> {
    let mut counts = BTreeMap::<_, usize>::new();
    for (claim, at) in document.iter().zip(matches).filter_map(|(claim, found)| Some((claim, *found.first()?))) {
        Shift::between(&segments(&claim.path), &segments(&served[at].path))
            .into_iter()
            .for_each(|shift| *counts.entry(shift).or_default() += 1);
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(shift, _)| shift)
}

/// A documented endpoint, with the path that the code would have for it.
fn as_served(claim: &Endpoint, offset: &Option<Shift>) -> Endpoint {
    let path = match offset {
        Some(shift) if shift.apply(&segments(&claim.path)).is_some() => {
            let own = claim.path.split('/').skip(1 + shift.dropped.len());
            shift.added.iter().map(String::as_str).chain(own).map(|segment| format!("/{segment}")).collect()
        }
        Some(_) => claim.path.clone(),
        None => claim.own_paths().last().unwrap_or_default(),
    };
    let mut moved = claim.clone();
    moved.path = path;
    moved
}

fn shift_note(first: &Endpoint, shift: &Shift) -> Option<Note> {
    let message = match (&shift.dropped[..], &shift.added[..]) {
        ([], []) => return None,
        ([], added) => format!("its paths were compared with /{} in front, as the code has them", added.join("/")),
        (dropped, _) => format!("its paths were compared without /{}, which the code does not have", dropped.join("/")),
    };
    Some(Note::about(&first.document, "prefix_assumed", message))
}

/// What the document and the code each say of a login, where both say and they differ.
fn login_difference(claim: &Endpoint, served: &Endpoint) -> Option<String> {
    match (claim.auth, served.auth) {
        (Auth::Required, Auth::None) => Some(format!("{} promises a login, and the code asks for none", place(claim))),
        (Auth::None, Auth::Required) => {
            Some(format!("{} says that it is open, and the code has a {}", place(claim), served.login_text(false)))
        }
        _ => None,
    }
}

fn auth_mismatch(claim: &Endpoint, served: &Endpoint) -> Option<Drift> {
    Some(drift(Kind::AuthMismatch, served, login_difference(claim, served)?))
}

fn near_miss(claim: &Endpoint, served: &Endpoint, difference: &str, all: &[Endpoint]) -> Drift {
    // A prefix is often where the guard is, so a route that has lost the one has lost the other.
    let lost_guard = || {
        let prefix =
            claim.path.strip_suffix(&served.path).filter(|prefix| !prefix.is_empty() && served.auth == Auth::None)?;
        let mut under =
            all.iter().filter(|it| it.app == served.app && it.path.starts_with(&format!("{prefix}/"))).peekable();
        let guard = under.peek()?.login_text(false);
        under
            .all(|it| it.auth == Auth::Required)
            .then(|| format!("that is open, while every route under {prefix} has a {guard}"))
    };
    let login = login_difference(claim, served).or_else(lost_guard).map(|text| format!("; {text}")).unwrap_or_default();
    let message = format!(
        "not served as documented. It may be {} {} ({}), with another {difference}{login}",
        served.method,
        served.path,
        place(served)
    );
    drift(Kind::NearMiss, claim, message)
}
