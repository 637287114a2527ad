//! What is attached to a table by a statement of its own: triggers and comments.

use anyhow::Result;

use super::cursor::Cursor;
use super::replay::Replay;
use crate::Trigger;
use crate::model::TableName;

impl Replay {
    pub fn create_trigger(&mut self, mut words: Cursor) -> Result<()> {
        words.eat("if not exists");
        let name = words.qualified_name()?.name;
        let head = words.until(|next, _| next.sees("on"));
        let has = |word: &&str| head.rest.iter().any(|token| token.is(word.trim_end_matches(" OF")));
        let timing = ["AFTER", "INSTEAD OF"].into_iter().find(has).unwrap_or("BEFORE");
        let events: Vec<_> = ["INSERT", "UPDATE", "DELETE", "TRUNCATE"].into_iter().filter(has).collect();
        words.expect("on")?;
        let owner = words.qualified_name()?;
        let calls_function = words.skip_past("execute function") || words.skip_past("execute procedure");
        let function = calls_function.then(|| words.qualified_name()).transpose()?.map(|function| function.name);
        self.change_table(&owner, |_, table| {
            table.triggers.retain(|other| other.name != name);
            table.triggers.push(Trigger { name, when: format!("{timing} {}", events.join(" OR ")), function });
            Ok(())
        })
    }

    pub fn comment_on(&mut self, mut words: Cursor) -> Result<()> {
        words.expect("on")?;
        words.eat_any("materialized foreign");
        let is_on_column = words.eat("column");
        if !is_on_column && !words.eat_any("table view") {
            return Ok(());
        }
        let mut parts = words.dotted_name()?;
        let column = is_on_column.then(|| parts.pop()).flatten();
        let owner = TableName { name: parts.pop().unwrap_or_default(), schema: parts.pop() };
        words.expect("is")?;
        let comment = words.string().filter(|text| !text.is_empty());
        self.change_table(&owner, |replay, table| {
            match column.map(|column| replay.existing_column(table, &column)).transpose()? {
                Some(at) => table.columns[at].comment = comment,
                None => table.comment = comment,
            }
            Ok(())
        })
    }
}
