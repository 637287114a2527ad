//! The markup of a Vue file. The expressions in it are in the unit, like those of its script.

use std::ops::RangeInclusive;

use super::{ExprId, Name, Span, Text};

#[derive(Clone, Debug, Default)]
pub struct Template {
    pub elements: Vec<Element>,
    /// The names after a `|`, as Vue 2 applies filters, in order.
    pub filters: Vec<ExprId>,
    /// The code of each `<script>` block.
    pub scripts: Vec<Span>,
    /// Their `lang`, such as `ts`.
    pub script_language: Option<Name>,
    /// The lines of `<script setup>`.
    pub setup: Option<RangeInclusive<u32>>,
    /// The language of a template that is not HTML, and so was not read.
    pub unread_language: Option<Name>,
    pub is_functional: bool,
}

#[derive(Clone, Debug)]
pub struct Element {
    pub tag: Name,
    pub line: u32,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// Without `v-`, and with shorthands spelled out: `bind`, `on`, `slot`. None for a plain attribute.
    pub directive: Option<Name>,
    /// A plain attribute's name, or a directive's argument, which may be empty.
    pub name: Name,
    pub modifiers: Vec<Name>,
    pub line: u32,
    /// The value as written.
    pub text: Text,
    pub value: Option<ExprId>,
}
