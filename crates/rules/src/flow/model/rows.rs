//! The rows of a data-flow file. docs/own-rules.md explains each field.

use serde::Deserialize;

use super::words::{Operands, Pattern, Pick, Words};
use crate::Level;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flaw {
    pub id: String,
    /// How a message begins.
    pub name: String,
    pub cwe: Option<u32>,
    pub severity: Level,
    pub reason: String,
    pub fix: String,
    /// An attack needs one of these, so an allow-list with none of them stops it.
    #[serde(default)]
    pub characters: String,
    /// Refusing or removing any one of these stops it.
    #[serde(default)]
    pub stopped_by: Vec<String>,
    #[serde(default)]
    pub nature: FlawNature,
    /// Whether what its sinks give back holds the data, as a parsed document does and the rows of a query do not.
    #[serde(default)]
    pub passes_on: bool,
    /// The confidence where the data comes from a database.
    #[serde(default = "low")]
    pub stored: Level,
}

fn low() -> Level {
    Level::Low
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlawNature {
    #[default]
    Text,
    /// Harmless between quotes that it cannot close.
    Quoted,
    /// Harmless after a fixed host.
    Url,
    /// Harmless where its normal form starts with a fixed folder.
    Path,
    /// Needs an object, so any text is harmless.
    Object,
}

/// What a row applies to.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    pub of: Words,
    pub call: Words,
    pub member: Words,
    pub when: Vec<Condition>,
    pub unless: Vec<Condition>,
}

impl Target {
    pub const FIELDS: [&str; 5] = ["of", "call", "member", "when", "unless"];
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub argument: Operands,
    pub is: Pattern,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    #[default]
    Request,
    Stored,
    /// The request as an object.
    Carrier,
    Unknown,
    Trusted,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    pub is: Provenance,
    /// Where it is put, if it is not the result.
    pub into: Operands,
    pub harmless_for: Words,
    pub gives: Option<String>,
}

/// A parameter that a framework fills. The first row that fits decides.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    pub handler_of: Words,
    pub position: Option<usize>,
    pub named: Words,
    pub typed: Words,
    /// By an annotation, or in Python by the call that is its default.
    pub annotated: Words,
    pub in_function_annotated: Words,
    pub in_function_named: Words,
    /// The name of an earlier parameter.
    pub after: Words,
    pub is: Provenance,
    pub harmless_for: Words,
    pub gives: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sink {
    pub flaw: Option<String>,
    /// Another rule, for a call whose constant arguments are the fault.
    pub rule: Option<String>,
    pub argument: Operands,
    pub reading: Reading,
    pub only_if_armed: bool,
    /// Left out where the same function has a worse or an earlier sink of the flaw.
    pub minor: bool,
    pub confidence: Option<Level>,
    /// In place of the flaw's own.
    pub stored: Option<Level>,
    /// What a pom.xml or a build.gradle holds where the library is safe by default.
    pub fixed_in: Option<Pattern>,
    /// It makes a response, which is harmless once it is given a type other than HTML.
    pub is_response: bool,
    pub fix: Option<String>,
}

/// Which part of a sink's argument counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// The value, or a list's items.
    #[default]
    Value,
    /// An object's members too.
    Members,
    /// Only text, since anything else is sent as JSON.
    Text,
    /// A program and its arguments, which count only for a shell.
    CommandLine,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sanitiser {
    #[serde(rename = "for")]
    pub flaws: Words,
    pub from: Operands,
    /// A package whose use anywhere in the project makes the flaw's findings doubtful.
    pub imported: Words,
    /// Names that do the same for one endpoint, where its route is declared with them.
    pub routed_with: Words,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    pub test: Test,
    #[serde(default)]
    pub subject: Operands,
    #[serde(default)]
    pub other: Operands,
    #[serde(default, rename = "for")]
    pub flaws: Words,
    #[serde(default)]
    pub negated: bool,
    /// It throws where another would give false.
    #[serde(default)]
    pub throws: bool,
    /// It gives an error, after its result, where another would give false.
    #[serde(default)]
    pub fails: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    Accepts,
    Equals,
    Empty,
    Length,
    /// Of a text or a collection.
    Contains,
    /// Of the characters of a text.
    ContainsAny,
    Position,
    StartsWith,
    EndsWith,
    MatchesWhole,
    MatchesStart,
    MatchesPart,
    /// Its subject is another test's result.
    Holds,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Summary {
    pub does: Effect,
    pub from: Operands,
    pub into: Operands,
    pub pattern: Operands,
    pub with: Operands,
    pub hardens: Words,
    pub arms: Words,
    pub gives: Option<String>,
}

impl Summary {
    /// Whether the row describes a method of a text or a collection, which reads that and changes nothing.
    pub fn works_on_receiver(&self) -> bool {
        use Effect::*;
        let is_by_default =
            matches!(self.does, Replace | ReplaceMatches | Split | SplitLast | Tail | Items | Each | Transform);
        match &self.from.0[..] {
            [] => is_by_default,
            [only] => only.pick == Pick::Receiver && matches!(self.does, Join | Text),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    #[default]
    Carry,
    Nothing,
    Ask,
    Error,
    Throw,
    Same,
    Decode,
    Normalise,
    Host,
    Text,
    Append,
    Join,
    Format,
    Replace,
    ReplaceMatches,
    CharAt,
    Split,
    SplitLast,
    Tail,
    List,
    Map,
    Add,
    AddAll,
    Put,
    PutAll,
    Get,
    Take,
    Items,
    Reorder,
    Fill,
    Each,
    AnyPasses,
    NonePasses,
    AllPass,
    Transform,
    Then,
    Promise,
    /// Gives the function's variables as a map.
    Locals,
    Property,
    Validated,
    Statement,
    Render,
    /// The same, with Go's `text/template`.
    RenderText,
    View,
}
