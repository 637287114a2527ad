//! What one operation takes and gives, in one shape for Swagger 2.0 and OpenAPI 3.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::digest;

use crate::node::Node;
use crate::schemas::{Field, ObjectSchema, Types, keep_last};
use crate::{Operation, Reader};

#[derive(Default, Serialize, JsonSchema)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub parameters: Vec<Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_body: Option<Body>,
    pub responses: Vec<Response>,
    /// The object types named above, then those that they name. Each appears once.
    pub schemas: Vec<ObjectSchema>,
}

#[derive(Serialize, JsonSchema)]
pub struct Parameter {
    /// path, query, header, cookie, formData or, for a field that a handler reads, body.
    #[serde(rename = "in")]
    pub location: String,
    #[serde(flatten)]
    pub field: Field,
}

#[derive(Serialize, JsonSchema)]
pub struct Body {
    pub required: bool,
    pub content_types: Vec<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub data_type: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Response {
    /// Such as 200, 4XX or default.
    pub status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub content_types: Vec<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub data_type: Option<String>,
}

impl Reader<'_> {
    pub fn details(&mut self, operation: &Operation) -> Details {
        let (node, mut types) = (&operation.node, Types::new(self));
        let swagger_types =
            |key| if node.get(key).exists() { node.words(key) } else { operation.top.top_with(key).words(key) };
        let (mut parameters, mut request_body) = (Vec::new(), None);
        for parameter in declared_parameters(operation, types.reader) {
            if !types.step(["name", "in", "description"].map(|key| parameter.get(key))) {
                break;
            }
            let (name, location) =
                (parameter.word("name").unwrap_or_default(), parameter.word("in").unwrap_or_default());
            let required = parameter.flag("required") || location == "path";
            if location == "body" {
                let data_type = Some(types.name(parameter.get("schema"), "body"));
                request_body = Some(Body { required, content_types: swagger_types("consumes"), data_type });
                continue;
            }
            // Swagger 2.0 writes the type on the parameter itself.
            let in_content = parameter.get("content").entries().next().map(|(_, media)| media.get("schema"));
            let schema =
                Some(parameter.get("schema")).filter(Node::exists).or(in_content).unwrap_or_else(|| parameter.clone());
            let field = types.field(&name, schema, required, &name);
            parameters.push(Parameter {
                location,
                field: Field { description: parameter.prose("description", 200), ..field },
            });
        }
        if let Some(body) = types.reader.follow(node.get("requestBody")).filter(Node::exists) {
            let (content_types, data_type) = content(&body, "body", &mut types);
            request_body = Some(Body { required: body.flag("required"), content_types, data_type });
        }
        let mut responses = Vec::new();
        let all = types.reader.follow(node.get("responses"));
        for (status, response) in all.iter().flat_map(Node::entries).filter(|(status, _)| !status.starts_with("x-")) {
            let (response, owner) =
                (types.reader.follow(response.clone()).unwrap_or(response), format!("response{status}"));
            if !types.step([response.get("description"), node.get("produces"), operation.top.get("produces")]) {
                break;
            }
            let (content_types, data_type) = match response.get("schema") {
                schema if schema.exists() => (swagger_types("produces"), Some(types.name(schema, &owner))),
                _ => content(&response, &owner, &mut types),
            };
            responses.push(Response {
                status: status.to_owned(),
                description: response.prose("description", 200),
                content_types,
                data_type,
            });
        }
        let (operation_id, description) = (node.word("operationId"), node.prose("description", 1000));
        Details {
            operation_id,
            description,
            parameters,
            request_body,
            responses,
            schemas: types.into_objects(&operation.file),
        }
    }
}

/// The path's parameters and the operation's own, which replace those of one name and place.
fn declared_parameters(operation: &Operation, reader: &mut Reader) -> Vec<Node> {
    let mut parameters: Vec<Node> = Vec::new();

    for scope in operation.path_items.iter().rev().chain([&operation.node]) {
        for listed in reader.follow(scope.get("parameters")).iter().flat_map(Node::items) {
            match reader.follow(listed) {
                Some(parameter) if parameter.word("name").is_some() => parameters.push(parameter),
                Some(nameless) => {
                    reader.note(&nameless.file.shown, "invalid", "a parameter has no `name`, and was passed over")
                }
                None => {}
            }
        }
    }
    keep_last(&mut parameters, |parameter| Some(digest(&(parameter.word("name"), parameter.word("in")))));
    parameters
}

/// The media types of a body or response, and the types that they carry.
fn content(holder: &Node, owner: &str, types: &mut Types) -> (Vec<String>, Option<String>) {
    let (mut content_types, mut names, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (content_type, media) in holder.get("content").entries() {
        if !types.step([]) {
            break;
        }
        content_types.push(content_type.to_owned());
        // OpenAPI 3.2 gives a stream's type by its items.
        let schema = types
            .reader
            .follow(media)
            .and_then(|media| ["schema", "itemSchema"].map(|key| media.get(key)).into_iter().find(Node::exists));
        if let Some(schema) = schema.filter(|schema| seen.insert(digest(schema.value()))) {
            names.push(types.name(schema, owner));
        }
    }
    (content_types, (!names.is_empty()).then(|| names.join(" | ")))
}
