//! The agent's own tools get their schemas and argument errors as the servers' tools do.

use anyhow::Result;
use genai::chat::Tool;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use throughline_core::tool::{arguments::conform, schema};

pub fn described<Args: JsonSchema>(name: &str, description: &str) -> Tool {
    Tool::new(name).with_description(description).with_schema(schema::portable::<Args>())
}

pub fn arguments<Args: JsonSchema + DeserializeOwned>(given: &Value) -> Result<Args> {
    Ok(serde_json::from_value(conform(given.clone(), &schema::portable::<Args>(), "argument")?)?)
}
