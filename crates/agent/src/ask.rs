//! `throughline ask`: one question, or a conversation.

use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use throughline_core::secrets::scrub;
use throughline_core::text::clip;
use throughline_core::wording::count;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::Exit;
use crate::agent::{Agent, AgentFlags, Ending, History, Job, citations};
use crate::console::{self, BOLD, CYAN, Console, DIM, PLAIN, YELLOW, inline, paint};

const SOURCE_WIDTH: usize = 140;

#[derive(clap::Args)]
pub struct Flags {
    /// Such as "Is the order module's SQL safe?". With none, each line of stdin is a question
    question: Vec<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

struct Answering {
    /// A later question may well be answered from what was read for an earlier one.
    has_read: bool,
}

impl Job for Answering {
    fn reminder(&self) -> Option<&'static str> {
        (!self.has_read).then_some(
            "You have not looked at the project yet. Make your first call for that question now. If it needs none, give your whole answer again.",
        )
    }

    fn conclusion(&self) -> &'static str {
        "Make no more calls. Conclude now with what you have: give your answer, and say what you could not check."
    }
}

pub async fn run(flags: Flags, console: &Console) -> Result<Exit> {
    let question = flags.question.join(" ");
    ensure!(flags.question.is_empty() || !question.trim().is_empty(), "the question is empty");
    Agent::with(&flags.agent, console, async |agent| match flags.question.is_empty() {
        true => converse(agent, console).await,
        false => answer(agent, &mut History::default(), &question).await,
    })
    .await
}

async fn converse(agent: &mut Agent, console: &Console) -> Result<Exit> {
    let is_live = std::io::stdin().is_terminal();
    let (mut history, mut exit, mut lines) =
        (History::default(), Exit::Done, BufReader::new(tokio::io::stdin()).lines());
    loop {
        if is_live {
            console.say(BOLD, "\nAsk about the project. /new starts afresh, and /quit ends.");
        }
        let Some(line) = lines.next_line().await.context("cannot read the question")? else { return Ok(exit) };
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            "/quit" | "/exit" => return Ok(exit),
            "/new" => (history, agent.evidence) = Default::default(),
            question => match answer(agent, &mut history, question).await {
                Ok(Exit::Done) => {}
                Ok(other) => exit = other,
                // A person can start the model and ask again.
                Err(error) if is_live => {
                    history.forget_task();
                    console.error(&error);
                }
                Err(error) => return Err(error),
            },
        }
    }
}

async fn answer(agent: &mut Agent, history: &mut History, question: &str) -> Result<Exit> {
    let mut job = Answering { has_read: !agent.evidence.is_empty() };
    let Ending { text, caveat } = agent.solve(history, question, &mut job).await?;
    let checked = citations::check(&scrub(&text), &agent.servers, &agent.evidence).await;
    let mut out = paint(PLAIN, if text.is_empty() { "The model gave no conclusion." } else { &checked.text }) + "\n";
    if checked.confirmed + checked.unconfirmed > 0 {
        let total = count(checked.confirmed + checked.unconfirmed, "citation");
        let style = if checked.unconfirmed > 0 { YELLOW } else { DIM };
        out += &format!("\n{}\n", paint(style, &format!("Confirmed {} of {total}.", checked.confirmed)));
    }
    for (place, line) in &checked.sources {
        out += &format!("  {} {}\n", paint(CYAN, &inline(place)), paint(DIM, &inline(&clip(line, SOURCE_WIDTH))));
    }
    let unread = agent.evidence.is_empty().then(|| "The model read nothing of the project.".to_owned());
    let short = caveat.as_ref().map(|caveat| format!("{caveat} The answer may be incomplete."));
    for doubt in [unread, short].iter().flatten() {
        out += &format!("\n{}\n", paint(YELLOW, doubt));
    }
    agent.transcript.add("Answer as shown", &anstream::adapter::strip_str(&out).to_string())?;
    console::print(&out)?;
    Ok(if caveat.is_some() { Exit::Incomplete } else { Exit::Done })
}
