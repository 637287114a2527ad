//! Results that are lists, and their paging.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::cursor::Cursor;
use super::reply::{self, Reply};
use super::{Call, Format, Tool};
use crate::Note;

/// Unfinished lists that a tool keeps for their next page.
const KEPT_LISTS: usize = 4;

/// A result that is a list. Items are made only when a page needs them.
pub trait Listing: Send + Sync + 'static {
    type Item: Serialize + JsonSchema;
    /// Fields of the JSON form that describe the whole list.
    type Summary: Serialize + JsonSchema + Default;

    fn total(&self) -> usize;

    /// False where counting stopped early, some way past [`Call::reach`].
    fn total_exact(&self) -> bool {
        true
    }

    fn summary(&self, _call: &Call) -> Self::Summary {
        Self::Summary::default()
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<Self::Item>>;

    /// A digest that changes when the list does. It must not depend on any masked value.
    fn version(&self) -> u64;

    /// True where a check cheaper than the tool itself shows that the list still holds. Otherwise a
    /// later page runs the tool again and compares versions.
    fn is_current(&self, _call: &Call) -> bool {
        false
    }

    /// The text form of one page, without the notes and the cursor.
    fn text(&self, page: &Page<Self::Item>) -> String;

    /// One page as [`Format::Sarif`], for a tool that offers it.
    fn sarif(&self, _items: &[Self::Item], _part: &Part) -> Value {
        Value::Null
    }
}

/// What a page that is a document must say of itself, since nothing can follow its end.
pub struct Part<'a> {
    /// The page's place among all the items.
    pub range: Range<usize>,
    pub total: usize,
    pub next_cursor: Option<String>,
    pub notes: &'a [Note],
}

#[derive(Default, Serialize, JsonSchema)]
pub struct NoSummary {}

pub struct Page<'a, T> {
    pub items: &'a [T],
    pub is_first: bool,
    /// True where this page is the whole list.
    pub is_whole: bool,
    /// The size of the whole reply, for sharing it out between an overview and the items.
    pub reply_bytes: usize,
    pub format: Format,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct PageJson<'a, T, S> {
    items: &'a [T],
    /// The number of items on all pages.
    total: usize,
    /// False where there are more than `total`.
    total_exact: bool,
    /// Pass it as `cursor`, with the same arguments, for the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    #[serde(flatten)]
    summary: &'a S,
}

struct Kept<L> {
    query: u64,
    version: u32,
    /// A tool may list other items for another format.
    format: Format,
    list: L,
    notes: Vec<Note>,
}

pub(super) struct Pager<T: Tool> {
    tool: T,
    kept: Mutex<VecDeque<Arc<Kept<T::Output>>>>,
}

impl<T: Tool<Output: Listing>> Pager<T> {
    pub fn new(tool: T) -> Self {
        Self { tool, kept: Mutex::default() }
    }

    pub fn page(
        &self,
        args: T::Args,
        query: u64,
        cursor: Option<Cursor>,
        limit: Option<usize>,
        call: &Call,
    ) -> Result<Reply> {
        if let Some(cursor) = cursor {
            ensure!(
                cursor.query == query as u16,
                "`cursor` belongs to a call with other arguments. Repeat that call's arguments with it, or leave it out"
            );
        }
        let kept = self.take_kept(query).filter(|kept| {
            cursor.is_some_and(|cursor| cursor.version == kept.version)
                && kept.format == call.format
                && kept.list.total_exact()
                && kept.list.is_current(call)
        });
        let kept = match kept {
            Some(kept) => kept,
            None => {
                let list = self.tool.run(args, call)?;
                Arc::new(Kept {
                    query,
                    version: list.version() as u32,
                    format: call.format,
                    list,
                    notes: call.notes_so_far(),
                })
            }
        };
        let offset = match cursor {
            None => 0,
            Some(cursor) if cursor.version == kept.version && cursor.offset <= kept.list.total() => cursor.offset,
            Some(_) => bail!("the data has changed since this `cursor` was given. Call again without it"),
        };
        let (reply, end) = fill::<T>(&kept, offset, limit.unwrap_or(usize::MAX), call)?;
        if end < kept.list.total() {
            let mut lists = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
            lists.push_front(kept);
            lists.truncate(KEPT_LISTS);
        }
        Ok(reply)
    }

    fn take_kept(&self, query: u64) -> Option<Arc<Kept<T::Output>>> {
        let mut lists = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let index = lists.iter().position(|kept| kept.query == query)?;
        lists.remove(index)
    }
}

/// The fullest page that fits, and the offset at which it ends. It holds at least one item.
fn fill<T: Tool<Output: Listing>>(
    kept: &Kept<T::Output>,
    offset: usize,
    limit: usize,
    call: &Call,
) -> Result<(Reply, usize)> {
    let (list, budget) = (&kept.list, call.limits.reply_bytes);
    let (total, total_exact, summary) = (list.total(), list.total_exact(), list.summary(call));
    let render = |items: &[_]| -> Result<Reply> {
        let end = offset + items.len();
        let next = (end < total || !total_exact).then_some(Cursor {
            offset: end,
            query: kept.query as u16,
            version: kept.version,
        });
        if call.format == Format::Json {
            let next_cursor = next.map(|cursor| cursor.to_string());
            let page = PageJson { items, total, total_exact, next_cursor, summary: &summary };
            return Reply::json(&page, &kept.notes, budget);
        }
        if call.format == Format::Sarif {
            let (next_cursor, notes) =
                (next.map(|cursor| cursor.to_string()), reply::within_share(&kept.notes, budget));
            return Ok(Reply::document(
                list.sarif(items, &Part { range: offset..end, total, next_cursor, notes: &notes }),
            ));
        }
        let is_first = offset == 0;
        let body = list.text(&Page {
            items,
            is_first,
            is_whole: is_first && next.is_none(),
            reply_bytes: budget,
            format: call.format,
        });
        let shown = format!("Shown: {}-{end} of {total}{}.", offset + 1, if total_exact { "" } else { "+" });
        let footer = match next {
            Some(cursor) => format!("{shown} For more, repeat the call with cursor={cursor}, or {}.", T::NARROW),
            None if is_first => String::new(),
            None => shown,
        };
        let reply = Reply::text(&body, if is_first { &kept.notes } else { &[] }, &footer, budget);
        Ok(if call.format == Format::Mermaid { reply.with_tail_as_comments() } else { reply })
    };

    let available = limit.min(total - offset);
    let (mut items, mut fitting) = (Vec::new(), 0);
    let mut best = loop {
        let wanted = available.min((items.len() * 3).max(48));
        items.extend(list.items(offset + items.len()..offset + wanted, call)?);
        ensure!(items.len() == wanted, "the data changed during the call. Call again");
        call.cancel.check()?;
        let reply = render(&items)?;
        if reply.len() > budget {
            break None;
        }
        if wanted == available {
            return Ok((reply.finish(), offset + wanted));
        }
        fitting = wanted;
    };
    let mut too_many = items.len();
    while too_many - fitting > 1 {
        let middle = fitting.midpoint(too_many);
        match render(&items[..middle])? {
            reply if reply.len() <= budget => (best, fitting) = (Some(reply), middle),
            _ => too_many = middle,
        }
    }
    let count = fitting.max(1).min(items.len());
    let reply = best.map_or_else(|| render(&items[..count]), Ok)?;
    ensure!(
        call.format != Format::Sarif || reply.len() <= budget,
        "the smallest SARIF document has {} bytes, over the limit of {budget}, and a cut one would not be valid. \
         Raise --max-reply-bytes, or use another `format`",
        reply.len()
    );
    Ok((reply::cut_to(reply, budget, T::NARROW).finish(), offset + count))
}
