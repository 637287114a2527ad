//! Calls that a small model writes as JSON in its text, and not in its provider's field for calls.

use genai::chat::{ContentPart, MessageContent, Tool, ToolCall};
use serde_json::{Deserializer, Value};

const NAME_KEYS: [&str; 5] = ["name", "tool", "tool_name", "function", "action"];
const ARGUMENT_KEYS: [&str; 6] = ["arguments", "parameters", "args", "params", "input", "action_input"];
const OPENERS: [&str; 6] = ["[", "```json", "```", "<tool_call>", "<tools>", "<function_call>"];

/// The reply with its first written call made a real one. What follows is dropped: it is mostly an imagined result.
pub fn recovered(content: MessageContent, tools: &[Tool], call_id: String) -> MessageContent {
    let text = content.joined_texts().filter(|_| !content.contains_tool_call()).unwrap_or_default();
    let Some((start, fn_name, fn_arguments)) = first_call(&text, tools) else { return content };
    let words = OPENERS.iter().fold(&text[..start], |words, opener| words.trim_end().trim_end_matches(opener));
    let call = ToolCall { call_id, fn_name, fn_arguments, thought_signatures: None };
    MessageContent::from_parts([ContentPart::from_text(words.trim()), call.into()])
}

/// True for a reply that sets out to call a tool in JSON that cannot be read. It must not pass for an answer.
pub fn is_broken_call(content: &MessageContent, tools: &[Tool]) -> bool {
    let text = String::from_iter(content.texts().iter().flat_map(|text| text.split_whitespace()));
    let is_begun =
        |tool: &Tool| NAME_KEYS.iter().any(|key| text.contains(&format!("{{\"{key}\":\"{}\"", tool.name.as_str())));
    !content.contains_tool_call() && tools.iter().any(is_begun)
}

fn first_call(text: &str, tools: &[Tool]) -> Option<(usize, String, Value)> {
    text.match_indices('{').find_map(|(start, _)| {
        let value: Value = Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
        let written = if value["function"].is_object() { &value["function"] } else { &value };
        let name = NAME_KEYS.iter().find_map(|key| written[key].as_str())?;
        let arguments = ARGUMENT_KEYS.iter().find_map(|key| written.get(key));
        // An answer may quote a project's JSON that has a name. A wrong name in a call's exact shape deserves its error.
        let is_known = tools.iter().any(|tool| tool.name.as_str() == name);
        let has_exact_shape = written.as_object()?.keys().eq(["name", "arguments"]);
        let arguments = match arguments {
            Some(Value::String(encoded)) => serde_json::from_str(encoded).ok()?,
            Some(given) => given.clone(),
            None => written.as_object()?.clone().into_iter().filter(|(key, _)| written[key] != name).collect(),
        };
        (is_known || has_exact_shape).then(|| (start, name.to_owned(), arguments))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> (String, Option<(String, Value)>) {
        let content = recovered(text.into(), &[Tool::new("search_code")], "id".into());
        let call = content.tool_calls().first().map(|call| (call.fn_name.clone(), call.fn_arguments.clone()));
        (content.joined_texts().unwrap(), call)
    }

    #[test]
    fn each_usual_spelling_is_one_call() {
        let spellings = [
            r#"{"name": "search_code", "arguments": {"pattern": "${"}}"#,
            "```json\n{\"name\": \"search_code\", \"parameters\": {\"pattern\": \"${\"}}\n```\nIt gives 2 lines.",
            r#"<tool_call>{"tool": "search_code", "args": {"pattern": "${"}}</tool_call>"#,
            r#"[{"type": "function", "function": {"name": "search_code", "arguments": "{\"pattern\": \"${\"}"}}]"#,
            r#"{"tool": "search_code", "pattern": "${"} {"name": "search_code", "arguments": {}}"#,
        ];
        for spelling in spellings {
            let call = Some(("search_code".into(), json!({"pattern": "${"})));
            assert_eq!(read(&format!("先找 ${{x}}。\n{spelling}")), ("先找 ${x}。".into(), call), "{spelling}");
        }
    }

    #[test]
    fn quoted_json_is_no_call_but_a_misnamed_call_is() {
        let answer = r#"package.json has {"name": "shop", "parameters": {}} and { unbalanced"#;
        assert_eq!(read(answer), (answer.into(), None));
        assert_eq!(read(r#"{"name": "grep", "arguments": {}}"#).1, Some(("grep".into(), json!({}))));
    }
}
