//! A query that has passed, and how its result is to be masked.

use std::collections::BTreeSet;

use throughline_core::secrets::is_secret_name;

use super::scope::{Origin, Relation};

/// A query that may run.
pub struct Checked {
    pub sql: String,
    pub is_explain: bool,
    /// How many values it must be given.
    pub parameters: usize,
    /// True where a view or a generated column computes on real secrets, so that the engine's messages could quote one.
    pub computes_on_secrets: bool,
    /// True where DISTINCT or UNION compares stand-ins.
    pub merges_masked: bool,
    pub(super) outputs: Relation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mask {
    None,
    /// A secret column as it is: a NULL may be shown.
    UnlessNull,
    /// Computed from a secret, or of unproved origin.
    Always,
}

impl Checked {
    /// One mask for each of the result's `columns`.
    pub fn masks(&self, columns: &[String]) -> Vec<Mask> {
        let fields = &self.outputs.fields;
        let is_aligned = !self.outputs.has_more && fields.len() == columns.len();
        let mask = |(at, name): (usize, &String)| {
            let namesakes = fields.iter().filter(|field| field.name.as_ref() == Some(name));
            match if is_aligned { Some(&fields[at].origin) } else { namesakes.map(|field| &field.origin).max() } {
                // It comes from a function, so only its name tells what it is.
                None if is_secret_name(name) => Mask::UnlessNull,
                None | Some(Origin::Open) => Mask::None,
                Some(Origin::Stored(_) | Origin::StandIn(_)) => Mask::UnlessNull,
                Some(Origin::Computed(_) | Origin::Unproved(_)) => Mask::Always,
            }
        };
        columns.iter().enumerate().map(mask).collect()
    }

    /// As far as they can be told without the engine.
    pub fn column_names(&self) -> Vec<String> {
        self.outputs.fields.iter().map(|field| field.name.clone().unwrap_or("?column?".into())).collect()
    }

    /// The secret columns that the result's values come from.
    pub fn secret_sources(&self) -> BTreeSet<&str> {
        self.outputs.fields.iter().filter_map(|field| field.origin.source()).collect()
    }
}
