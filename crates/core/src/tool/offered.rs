//! A tool with its types erased: JSON arguments in, a finished reply out.

use anyhow::{Error, Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::cursor::Cursor;
use super::listing::{PageJson, Pager};
use super::reply::{self, Reply};
use super::{Call, Format, Limits, Listing, Record, Tool, arguments, schema};
use crate::{Cancel, Progress, secrets};

type Run = dyn Fn(Value, Shared, Call) -> Result<Reply> + Send + Sync;

pub struct Offered {
    pub name: &'static str,
    pub description: &'static str,
    /// The portable JSON Schema of the arguments.
    pub input_schema: Value,
    /// The JSON Schema of the JSON form, less its notes. It is for the docs, and is not declared.
    pub result_schema: fn() -> Value,
    is_paged: bool,
    run: Box<Run>,
}

#[derive(Deserialize, JsonSchema)]
struct PageArguments {
    /// The most items to return, such as 20. Default: as many as fit.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// From the previous page, to continue. Repeat the other arguments with it.
    cursor: Option<String>,
}

struct Shared {
    cursor: Option<Cursor>,
    limit: Option<usize>,
}

impl Offered {
    pub fn record<T: Tool<Output: Record>>(tool: T) -> Self {
        let run = move |args, _, call: Call| {
            let result = tool.run(serde_json::from_value(args)?, &call)?;
            let (notes, budget) = (call.notes_so_far(), call.limits.reply_bytes);
            let reply = match call.format {
                Format::Json => Reply::json(&result, &notes, budget)?,
                _ => Reply::text(&result.text(), &notes, "", budget),
            };
            Ok(reply::cut_to(reply, budget, T::NARROW).finish())
        };
        Self::new::<T>(None, schema::of_result::<T::Output>, Box::new(run))
    }

    pub fn listing<T: Tool<Output: Listing>>(tool: T) -> Self {
        let pager = Pager::new(tool);
        let run = move |args: Value, shared: Shared, call: Call| {
            let query = crate::digest(&(T::NAME, args.to_string()));
            pager.page(serde_json::from_value(args)?, query, shared.cursor, shared.limit, &call)
        };
        let result_schema =
            schema::of_result::<PageJson<<T::Output as Listing>::Item, <T::Output as Listing>::Summary>>;
        Self::new::<T>(Some(schema::portable::<PageArguments>()), result_schema, Box::new(run))
    }

    fn new<T: Tool>(paging: Option<Value>, result_schema: fn() -> Value, run: Box<Run>) -> Self {
        let mut input_schema = schema::portable::<T::Args>();
        for (name, property) in paging.iter().flat_map(schema::properties) {
            input_schema["properties"][name] = property.clone();
        }
        input_schema["properties"]["format"] = format_schema(T::MORE_FORMATS);
        Self {
            name: T::NAME,
            description: T::DESCRIPTION,
            input_schema,
            result_schema,
            is_paged: paging.is_some(),
            run,
        }
    }

    /// Blocks until the tool is done. The error is fit to show once it has been through
    /// [`crate::secrets::scrub`].
    pub fn call(&self, arguments: Map<String, Value>, limits: Limits, cancel: Cancel) -> Result<Reply> {
        self.call_watched(arguments, limits, cancel, Progress::default())
    }

    /// As [`Self::call`], for a caller who keeps an eye on `progress`.
    pub fn call_watched(
        &self,
        arguments: Map<String, Value>,
        limits: Limits,
        cancel: Cancel,
        progress: Progress,
    ) -> Result<Reply> {
        let mut args = arguments::conform(arguments.into(), &self.input_schema, "argument")?;
        let mut take = |name: &str| args.as_object_mut().and_then(|own| own.shift_remove(name)).unwrap_or_default();
        let format: Option<Format> = serde_json::from_value(take("format"))?;
        // A tool that gives no list may have a `limit` of its own.
        let paging = if self.is_paged { json!({"limit": take("limit"), "cursor": take("cursor")}) } else { json!({}) };
        let PageArguments { limit, cursor } = serde_json::from_value(paging)?;
        let cursor = cursor.as_deref().map(Cursor::parse).transpose()?;
        let reach = cursor.map_or(0, |cursor| cursor.offset).saturating_add(limit.unwrap_or(0));
        (self.run)(
            args,
            Shared { cursor, limit },
            Call::new(cancel, progress, limits, format.unwrap_or_default(), reach),
        )
        .map_err(without_bulk)
    }
}

/// A message may quote an argument of any size. Its start names the cause, and its end the next step.
fn without_bulk(error: Error) -> Error {
    const KEPT: usize = 2000;
    let message = format!("{error:#}");
    if message.len() <= 2 * KEPT {
        return error;
    }
    let message = secrets::scrub(&message);
    let start = message.floor_char_boundary(KEPT);
    let end = message.ceil_char_boundary(message.len().saturating_sub(KEPT)).max(start);
    anyhow!("{}…{}", &message[..start], &message[end..])
}

fn format_schema(more: &[(Format, &str)]) -> Value {
    let formats: Vec<_> =
        [Format::Text, Format::Json].into_iter().chain(more.iter().map(|(format, _)| *format)).collect();
    let others: String = more
        .iter()
        .map(|(format, gives)| format!(" Or {}: {gives}.", json!(format).as_str().unwrap_or_default()))
        .collect();
    json!({"description": format!("text (default; compact) or json.{others}"), "type": "string", "enum": formats})
}
