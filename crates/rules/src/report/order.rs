//! What a reviewer should read first.

use std::cmp::Reverse;

use throughline_openapi::Auth;
use throughline_routes::Endpoint;

use super::Draft;
use crate::{Category, Level, Reach};

/// The lower, the more urgent.
pub(super) fn rank(Draft { finding, category, .. }: &Draft) -> impl Ord + use<> {
    (
        finding.confidence == Level::Low,
        *category == Category::Quality,
        // What anyone can exploit comes before what is worse behind a login.
        finding.flow.is_empty()
            || finding.severity == Level::Low
            || finding.endpoints.first().is_none_or(|it| it.auth != Auth::None),
        Reverse(finding.severity),
        finding.endpoints.first().map_or(u8::MAX, |reach| protection(reach.auth)),
        Reverse(finding.confidence),
    )
}

impl Reach {
    /// The endpoint at one place among all of a project's.
    pub fn at(endpoints: &[Endpoint], place: usize) -> Self {
        // The list is in the order of the applications.
        let names_apps = endpoints.first().map(|it| &it.app) != endpoints.last().map(|it| &it.app);
        let endpoint = &endpoints[place];
        Self {
            method: endpoint.method.clone(),
            path: endpoint.path.clone(),
            app: names_apps.then(|| endpoint.app.name.clone()),
            auth: endpoint.auth(),
        }
    }

    /// The endpoints at the `chosen` places, each once and the least protected first.
    pub fn all(endpoints: &[Endpoint], chosen: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let mut reaches: Vec<_> = chosen.into_iter().map(|place| Self::at(endpoints, place)).collect();
        reaches.sort_by(|a, b| {
            (protection(a.auth), &a.app, &a.path, &a.method).cmp(&(protection(b.auth), &b.app, &b.path, &b.method))
        });
        reaches.dedup();
        reaches
    }
}

fn protection(auth: Auth) -> u8 {
    match auth {
        Auth::None => 0,
        Auth::Unknown => 1,
        Auth::Required => 2,
    }
}
