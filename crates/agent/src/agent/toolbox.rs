//! Which tools a model is offered.

use anyhow::{Result, bail, ensure};
use genai::chat::Tool;
use serde_json::Value;
use throughline_core::text::listed;
use throughline_core::wording::did_you_mean;

use super::second_look;
use crate::console::{Console, DIM};
use crate::servers::Servers;

/// Enough for an audit across all layers, in the 4,096 tokens that Ollama gives by default. The system prompt names no
/// others.
const SMALL_SET: &str = "search_code get_file_content get_symbol find_references trace_endpoint run_static_analysis \
    find_table_usage describe_table get_api_endpoints get_llm_analysis";

/// The optional arguments that the small set keeps.
const SMALL_OPTIONS: &str = "start_line end_line method column auth rules";

pub struct Toolbox {
    tools: Vec<Tool>,
    /// True while the user has chosen none, and all are offered.
    may_shrink: bool,
}

impl Toolbox {
    pub fn new(servers: &Servers, chosen: &[String]) -> Result<Self> {
        let all = Vec::from_iter(servers.tools().map(for_a_model).chain([second_look::tool()]));
        let names = || all.iter().map(|tool| tool.name.as_str()).chain(["all", "small"]);
        if let Some(unknown) = chosen.iter().find(|word| names().all(|name| name != *word)) {
            let (hint, names) = (did_you_mean(unknown, names()), Vec::from_iter(names()).join(", "));
            bail!("--tools names no tool `{unknown}`.{hint} There are: {names}");
        }
        let is_chosen = |name: &str| chosen.iter().any(|word| word == name);
        let tools = all.into_iter().filter_map(|tool| {
            match chosen.is_empty() || is_chosen("all") || is_chosen(tool.name.as_str()) {
                true => Some(tool),
                false => in_small_set(tool).filter(|_| is_chosen("small")),
            }
        });
        Ok(Self { tools: tools.collect(), may_shrink: chosen.is_empty() })
    }

    pub fn offer(&mut self, request_bytes: usize, console: &Console) -> Vec<Tool> {
        if self.may_shrink && bytes_of(&self.tools) > request_bytes / 2 {
            self.may_shrink = false;
            self.tools = self.tools.drain(..).filter_map(in_small_set).collect();
            console.say(DIM, "Offering the small tool set, since the context is small.");
        }
        self.tools.clone()
    }

    /// An error for the model, unless `name` is on offer. `others` are the job's own tools.
    pub fn check(&self, name: &str, others: &[Tool]) -> Result<()> {
        let names = Vec::from_iter(self.tools.iter().chain(others).map(|tool| tool.name.as_str()));
        let hint = did_you_mean(name, names.clone());
        ensure!(names.contains(&name), "there is no tool `{name}`.{hint} The tools are: {}", names.join(", "));
        Ok(())
    }
}

pub fn bytes_of(tools: &[Tool]) -> usize {
    /// The keys that a provider wraps each one in.
    const FRAME_BYTES: usize = 70;
    tools.iter().map(|tool| tool.size() + FRAME_BYTES).sum()
}

/// Without `format`: the default text is the one that is meant for a model.
fn for_a_model(tool: &rmcp::model::Tool) -> Tool {
    let mut schema = Value::Object((*tool.input_schema).clone());
    schema["properties"].as_object_mut().map(|properties| properties.shift_remove("format"));
    Tool::new(tool.name.to_string()).with_description(tool.description.clone().unwrap_or_default()).with_schema(schema)
}

/// The tool with its first clause and its main arguments, of which only the required ones are explained.
fn in_small_set(mut tool: Tool) -> Option<Tool> {
    let first_clause = |text: &str| {
        text.split(". ").next().and_then(|it| it.split([':', '(']).next()).unwrap_or(text).trim().to_owned()
    };
    let schema = tool.schema.as_mut().filter(|_| listed(tool.name.as_str(), SMALL_SET))?;
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    schema["properties"].as_object_mut()?.retain(|name, property| {
        let is_required = required.iter().any(|wanted| wanted == name);
        property
            .as_object_mut()
            .into_iter()
            .for_each(|keys| keys.retain(|key, _| is_required || listed(key, "type enum items")));
        is_required || listed(name, SMALL_OPTIONS)
    });
    tool.description = tool.description.as_deref().map(first_clause);
    Some(tool)
}
