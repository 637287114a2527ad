//! The front doors to a list of tools: MCP on stdio and over HTTP, and the command line. Deadlines,
//! cancellation and panics are dealt with here, so no tool has to.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

mod command_line;
mod http;
mod launch;
mod log;
mod mcp;
mod progress;
mod prompt;
mod reference;
mod request;
mod resource;
mod service;
mod stdio;

use throughline_core::tool::Offered;

pub use command_line::{main, tools};
pub use launch::Launch;
pub use prompt::{Prompt, PromptArgument, PromptValues};
pub use resource::Resource;

/// One of the servers. Its `main` is [`main`] with this type.
pub trait Server {
    const NAME: &'static str;
    /// One sentence for a person.
    const ABOUT: &'static str;
    /// Tells a model how to use the tools together.
    const INSTRUCTIONS: &'static str;
    const RESOURCES: &'static [Resource] = &[];
    const PROMPTS: &'static [Prompt] = &[];

    /// The flags beyond those that every server takes.
    type Flags: clap::Args;

    /// Must not touch the source: a server starts at once, even where its source is missing.
    fn tools(flags: Self::Flags, launch: &Launch) -> anyhow::Result<Vec<Offered>>;
}
