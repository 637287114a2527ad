//! Running the calls of one turn, and showing each.

use anyhow::{Result, anyhow};
use genai::chat::{Tool, ToolCall};
use throughline_core::text::clip;
use throughline_core::wording::size;

use super::{Agent, History, Job, SHOWN_WIDTH, Tally, is_among, second_look};
use crate::console::{CYAN, DIM};

const CALLS_A_ROUND: usize = 8;

const REPEATED: &str =
    "You have made this very call before, and its result is above. Use that, make another call, or conclude.";

impl Agent {
    pub(super) async fn run_calls(
        &mut self,
        calls: &[ToolCall],
        history: &mut History,
        job: &mut impl Job,
        tally: &mut Tally,
    ) -> Result<()> {
        tally.rounds += 1;
        let own = job.tools();
        // One of them could end the job, and another's failure would then go unseen.
        let has_rivals = calls.iter().filter(|call| is_among(&own, call)).count() > 1;
        for (at, call) in calls.iter().enumerate() {
            self.console
                .say(CYAN, &format!("> {} {}", call.fn_name, clip(&call.fn_arguments.to_string(), SHOWN_WIDTH)));
            let refusal = if at >= CALLS_A_ROUND {
                Some("This call was not run. Make one call a turn.")
            } else if has_rivals && is_among(&own, call) {
                Some("This call was not run. Put everything into one call of this tool.")
            } else {
                history.has_result_of(call).then_some(REPEATED)
            };
            tally.repeats += usize::from(refusal == Some(REPEATED));
            tally.calls_since_reflection += usize::from(refusal.is_none());
            let result = match refusal {
                Some(refusal) => Err(anyhow!(refusal)),
                None if is_among(&own, call) => self.console.during(&call.fn_name, job.call(call, &self.servers)).await,
                None => self.run_call(call, &own).await,
            };
            let result = result.map_err(|error| format!("{error:#}"));
            let first_line = |text: &str| clip(text.lines().next().unwrap_or_default(), SHOWN_WIDTH).into_owned();
            match &result {
                Ok(text) => self.console.say(DIM, &format!("  {} ({})", first_line(text), size(text.len() as u64))),
                Err(error) => self.console.warn(&format!("  error: {}", first_line(error))),
            }
            self.transcript.add_call(call, &result)?;
            history.answer(call, result, refusal.is_none());
        }
        Ok(())
    }

    async fn run_call(&mut self, call: &ToolCall, jobs_own: &[Tool]) -> Result<String> {
        self.toolbox.check(&call.fn_name, jobs_own)?;
        if call.fn_name == second_look::NAME {
            return second_look::analyse(self, &call.fn_arguments).await;
        }
        let text =
            self.console.during(&call.fn_name, self.servers.call(&call.fn_name, call.fn_arguments.clone())).await?;
        // Some replies do not repeat the file that they are about.
        self.evidence.push(format!("{}\n{text}", call.fn_arguments["file_path"].as_str().unwrap_or_default()));
        Ok(text)
    }
}
