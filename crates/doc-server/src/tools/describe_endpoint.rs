//! `describe_endpoint`: what one endpoint takes and gives.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::text::one_line;
use throughline_core::tool::{Call, Format, Record, Tool};
use throughline_core::wording::{did_you_mean, first_few};
use throughline_openapi::{Details, Field, ObjectSchema};
use throughline_routes::lookup;

use crate::api::{Api, Endpoint};

pub struct DescribeEndpoint(pub Arc<Api>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The HTTP method, such as GET.
    method: String,
    /// The path, such as /orders/{id}; a real URL such as /api/orders/42 also works.
    route: String,
    /// Where several applications or APIs have the route: part of one's name or spec file, such as billing.
    app: Option<String>,
    /// Spell out the types from this one on, such as Address, where the reply had no room for it.
    schema: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    #[serde(flatten)]
    endpoint: Endpoint,
    #[serde(flatten)]
    details: Details,
}

impl Tool for DescribeEndpoint {
    const NAME: &str = "describe_endpoint";
    const DESCRIPTION: &str = "Look at one HTTP endpoint in full. Returns its handler, its guards and where each is declared, its \
        parameters, request body and responses, with the fields of each type that they use. To find an endpoint's path, use get_api_endpoints.";
    const NARROW: &str = "read the handler's or the spec's own lines";

    type Args = Args;
    type Output = Description;

    fn run(&self, args: Args, call: &Call) -> Result<Description> {
        let mut reader = self.0.reader(&call.cancel);
        let survey = self.0.survey(&mut reader, call, true, true)?;
        let (all, listing_notes) = (survey.merged(&call.cancel)?, survey.notes);
        let endpoint =
            choose(&all, &args, call).map_err(|error| match listing_notes.first().filter(|_| all.is_empty()) {
                Some(Note { file: Some(file), message, .. }) => anyhow!("no endpoints are known. {file}: {message}"),
                Some(note) => anyhow!("no endpoints are known: {}", note.message),
                None => error,
            })?;
        let specified = endpoint.operation.as_ref().map(|operation| reader.details(operation));
        let served = endpoint
            .route
            .as_ref()
            .zip(survey.program)
            .map(|(route, program)| throughline_routes::details(&program, route, &call.cancel));
        let mut description = Description { endpoint: endpoint.clone(), details: combined(specified, served) };
        call.cancel.check()?;
        call.notes(reader.notes());
        call.notes(listing_notes.into_iter().filter(|note| {
            note.code == "invalid" && endpoint.sources.iter().any(|it| note.file.as_ref() == Some(&it.file))
        }));
        description.fit_schemas(args.schema.as_deref(), call)?;
        Ok(description)
    }
}

/// A spec says more than code does, but the code may read more than its spec admits.
fn combined(specified: Option<Details>, served: Option<Details>) -> Details {
    let Some(mut details) = specified else { return served.unwrap_or_default() };
    for mut parameter in served.into_iter().flat_map(|served| served.parameters) {
        let is_known =
            details.parameters.iter().any(|known| known.field.name.eq_ignore_ascii_case(&parameter.field.name));
        if !is_known && ["query", "header", "cookie"].contains(&parameter.location.as_str()) {
            parameter.field.description = Some("in the code, and not in the spec".into());
            details.parameters.push(parameter);
        }
    }
    details
}

/// The endpoint that fits best. As in a router, a literal segment beats a parameter.
fn choose<'a>(all: &'a [Endpoint], args: &Args, call: &Call) -> Result<&'a Endpoint> {
    let Args { method, route, app, .. } = args;
    let is_in_app = |endpoint: &&Endpoint| app.as_ref().is_none_or(|app| endpoint.is_in_app(app));
    ensure!(
        all.is_empty() || all.iter().any(|endpoint| is_in_app(&endpoint)),
        "`app` is part of no application's name, nor of an API's title or spec file; get_api_endpoints shows them"
    );
    let distance = |endpoint: &Endpoint| {
        endpoint
            .paths()
            .enumerate()
            .filter_map(|(with_base, path)| Some((lookup::distance(route, &path)?, with_base)))
            .min()
    };
    let mut on_route: Vec<_> =
        all.iter().filter(is_in_app).filter_map(|endpoint| Some((distance(endpoint)?, endpoint))).collect();
    on_route.sort_by_key(|(distance, endpoint)| (*distance, endpoint.path != *route, endpoint.method == "ANY"));
    let mut fitting = on_route.iter().filter(|(_, endpoint)| endpoint.answers(method));
    let Some((best, found)) = fitting.next() else {
        let methods: Vec<_> =
            on_route.iter().map(|(_, endpoint)| format!("{} {}", endpoint.method, endpoint.path)).collect();
        ensure!(methods.is_empty(), "`{route}` has no method {method}. It has: {}", first_few(&methods, 10));
        let hint = did_you_mean(route, all.iter().map(|endpoint| endpoint.path.as_str()));
        return Err(anyhow!("no route or document declares `{route}`.{hint} get_api_endpoints lists the endpoints"));
    };
    let name = |endpoint: &Endpoint| match (&endpoint.route, &endpoint.app) {
        (Some(_), Some(app)) if endpoint.app != found.app => app.clone(),
        (Some(_), _) => format!("{}:{}", endpoint.file, endpoint.line),
        _ => endpoint.document.clone(),
    };
    let rivals: Vec<_> = fitting.filter(|(distance, _)| distance == best).map(|(_, endpoint)| name(endpoint)).collect();
    call.notes(Note::naming("ambiguous", "also declared, perhaps differently, in these (choose with `app`)", &rivals));
    Ok(found)
}

impl Description {
    /// Keeps the types that there is room for, from `first` on, and names the rest.
    fn fit_schemas(&mut self, first: Option<&str>, call: &Call) -> Result<()> {
        let mut schemas = std::mem::take(&mut self.details.schemas);
        if let Some(first) = first {
            let names: Vec<_> = schemas.iter().map(|schema| schema.name.as_str()).collect();
            let start = names.iter().position(|name| name.eq_ignore_ascii_case(first.trim()));
            let start = start
                .ok_or_else(|| anyhow!("this endpoint uses no `schema` {first}. It uses: {}", first_few(&names, 30)))?;
            schemas.drain(..start);
        }
        let is_text = call.format == Format::Text;
        let mut used = if is_text { self.text().len() } else { serde_json::to_string(self)?.len() };
        let (room, mut kept) = (call.room(), 0);
        for schema in &schemas {
            used += if is_text { schema_text(schema).len() } else { serde_json::to_string(schema)?.len() + 1 };
            if used > room && kept > 0 {
                break;
            }
            kept += 1;
        }
        let left_out: Vec<_> = schemas.drain(kept..).map(|schema| schema.name).collect();
        call.notes(Note::naming(
            "truncated",
            "no room for these types (pass the first as `schema` to go on)",
            &left_out,
        ));
        self.details.schemas = schemas;
        Ok(())
    }
}

impl Record for Description {
    fn text(&self) -> String {
        let Self { endpoint, details } = self;
        let mut out = String::new();
        let mut line = |indent: &str, text: String| out.push_str(&format!("{indent}{}\n", one_line(&text)));
        let base = endpoint.base_path.as_ref().map(|base| format!(" (under {base})")).unwrap_or_default();
        let deprecated = if endpoint.deprecated { " (deprecated)" } else { "" };
        line("", format!("{} {}{base}{deprecated} [{}]", endpoint.method, endpoint.path, endpoint.login_text(true)));
        line(
            "",
            format!("{}:{} {}", endpoint.file, endpoint.line, details.operation_id.as_deref().unwrap_or_default()),
        );
        endpoint.served_lines().into_iter().for_each(|(indent, text)| line(indent, text));
        let repeats_description = |summary: &&String| {
            details.description.as_ref().is_some_and(|text| text.starts_with(summary.trim_end_matches('…')))
        };
        endpoint
            .summary
            .iter()
            .filter(|summary| !repeats_description(summary))
            .chain(&details.description)
            .for_each(|text| line("", text.clone()));
        if !details.parameters.is_empty() {
            line("", "Parameters (* is required):".into());
        }
        details
            .parameters
            .iter()
            .for_each(|parameter| line(" ", format!("{} {}", parameter.location, field_text(&parameter.field))));
        let carried = |data_type: &Option<String>, content_types: &[String]| {
            let is_usual = content_types.is_empty() || content_types == ["application/json"];
            let media = if is_usual { String::new() } else { format!(" as {}", content_types.join(", ")) };
            format!("{}{media}", data_type.as_deref().unwrap_or_default())
        };
        if let Some(body) = &details.request_body {
            line(
                "",
                format!(
                    "Body{}: {}",
                    if body.required { "*" } else { "" },
                    carried(&body.data_type, &body.content_types)
                ),
            );
        }
        if !details.responses.is_empty() {
            line("", "Responses:".into());
        }
        for response in &details.responses {
            line(
                " ",
                described(
                    format!("{} {}", response.status, carried(&response.data_type, &response.content_types)),
                    &response.description,
                ),
            );
        }
        out.extend(details.schemas.iter().map(schema_text));
        out
    }
}

fn schema_text(schema: &ObjectSchema) -> String {
    let fields: String = schema.fields.iter().map(|field| format!(" {}\n", one_line(&field_text(field)))).collect();
    format!("\n{}\n{fields}", one_line(&schema.name))
}

fn field_text(field: &Field) -> String {
    let constraints =
        if field.constraints.is_empty() { String::new() } else { format!(" ({})", field.constraints.join(", ")) };
    described(
        format!("{}{}: {}{constraints}", field.name, if field.required { "*" } else { "" }, field.data_type),
        &field.description,
    )
}

fn described(text: String, description: &Option<String>) -> String {
    description.as_ref().map_or(text.clone(), |description| format!("{text} -- {description}"))
}
