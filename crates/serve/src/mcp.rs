//! The answers of the Model Context Protocol, on any transport.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, Prompt, PromptArgument, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource, ResourceContents, ResourceTemplate,
    Role, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use throughline_core::{Progress, Step};

use crate::progress;
use crate::service::Service;

const PLAIN_TEXT: &str = "text/plain";

impl ServerHandler for Service {
    fn get_info(&self) -> ServerConfig {
        // Clients ask for these lists regardless, and a server may only answer what it declares.
        let capabilities = ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new(self.name, env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions)
    }

    /// The log goes to stderr and never to the client, which honours any level.
    #[expect(deprecated, reason = "the request is part of the older revisions")]
    async fn set_level(
        &self,
        _: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools.iter().map(|tool| {
            let schema = tool.input_schema.as_object().cloned().unwrap_or_default();
            Tool::new(tool.name, tool.description, schema)
                .annotate(ToolAnnotations::new().read_only(true).open_world(false))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (progress, token) = (Progress::default(), context.meta.get_progress_token());
        let report = async |step: Step| {
            let Some(token) = token.clone() else { return };
            let notice = ProgressNotificationParam::new(token, step.done as f64).with_total(step.total as f64);
            // A client that has gone shows in the call's own answer.
            let _ = context.peer.notify_progress(notice.with_message(progress::message(step))).await;
        };
        let abandoned = async {
            tokio::select! {
                () = context.ct.cancelled() => {}
                () = progress::relay(&progress, &report) => {}
            }
        };
        // Every failure is a result, since some clients do not show the model a protocol error.
        let result =
            match self.call(&request.name, request.arguments.unwrap_or_default(), progress.clone(), abandoned).await {
                Ok(reply) => {
                    let mut result = CallToolResult::success(vec![ContentBlock::text(reply.text)]);
                    result.structured_content = reply.json;
                    result
                }
                Err(message) => CallToolResult::error(vec![ContentBlock::text(message)]),
            };
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let listed = self.prompts.iter().map(|own| {
            let arguments = own
                .arguments
                .iter()
                .map(|it| PromptArgument::new(it.name).with_description(it.description).with_required(it.is_required));
            Prompt::new(own.name, Some(own.description), Some(arguments.collect()))
        });
        Ok(ListPromptsResult::with_all_items(listed.collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let refuse = |message: String| ErrorData::invalid_params(message, None);
        let prompt = self.prompts.iter().find(|own| own.name == request.name).ok_or_else(|| {
            let known: Vec<_> = self.prompts.iter().map(|own| own.name).collect();
            refuse(format!("no such prompt. {} has: [{}]", self.name, known.join(", ")))
        })?;
        let text = prompt.filled(request.arguments.unwrap_or_default()).map_err(|error| refuse(error.to_string()))?;
        let message = PromptMessage::new_text(Role::User, text);
        Ok(GetPromptResult::new(vec![message]).with_description(prompt.description).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let fixed = self.resources.iter().filter(|own| own.argument.is_none());
        let listed = fixed
            .map(|own| Resource::new(own.uri, own.name).with_description(own.description).with_mime_type(PLAIN_TEXT));
        Ok(ListResourcesResult::with_all_items(listed.collect()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let templates = self.resources.iter().filter(|own| own.argument.is_some());
        let listed = templates.map(|own| {
            ResourceTemplate::new(own.uri, own.name).with_description(own.description).with_mime_type(PLAIN_TEXT)
        });
        Ok(ListResourceTemplatesResult::with_all_items(listed.collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let not_found = |message: String| ErrorData::resource_not_found(message, Some(json!({"uri": request.uri})));
        let Some((tool, arguments)) =
            self.resources.iter().find_map(|own| Some((own.tool, own.arguments(&request.uri)?)))
        else {
            let known: Vec<_> = self.resources.iter().map(|own| own.uri).collect();
            return Err(not_found(format!("no such resource. {} has: [{}]", self.name, known.join(", "))));
        };
        let reply = self.call(tool, arguments, Progress::default(), context.ct.cancelled()).await.map_err(not_found)?;
        Ok(ReadResourceResult::new(vec![ResourceContents::text(reply.text, request.uri).with_mime_type(PLAIN_TEXT)])
            .into())
    }
}
