//! An MCP prompt: a request in words that a person picks, and that tells a model how to go about it.

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use throughline_core::secrets;
use throughline_core::tool::arguments;

pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub arguments: &'static [PromptArgument],
    /// The tool without which it is not offered.
    pub tool: &'static str,
    pub text: fn(&PromptValues) -> String,
}

pub struct PromptArgument {
    pub name: &'static str,
    pub description: &'static str,
    pub is_required: bool,
}

/// The arguments that were given. Those that are required are there.
pub struct PromptValues(Value);

impl PromptValues {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0[name].as_str().filter(|value| !value.trim().is_empty())
    }
}

impl Prompt {
    pub(crate) fn filled(&self, given: Map<String, Value>) -> Result<String> {
        let property = |it: &PromptArgument| (it.name.into(), json!({"type": "string"}));
        let schema = json!({"type": "object", "properties": Map::from_iter(self.arguments.iter().map(property))});
        let values = PromptValues(arguments::conform(given.into(), &schema, "argument")?);
        for PromptArgument { name, description, is_required } in self.arguments {
            ensure!(!is_required || values.get(name).is_some(), "`{name}` is required. {description}");
        }
        Ok(secrets::scrub(&(self.text)(&values)).into_owned())
    }
}
