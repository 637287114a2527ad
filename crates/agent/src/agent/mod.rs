//! The reason-and-act loop: the model calls tools until it can conclude.

mod calls;
pub mod citations;
mod history;
pub mod own_tools;
mod second_look;
mod text_calls;
mod toolbox;
mod transcript;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use genai::chat::{ChatRequest, ContentPart, MessageContent, Tool, ToolCall};
use throughline_core::text::{clip, one_line};
use throughline_core::tool;

use crate::console::{Console, DIM};
use crate::model::{Model, ModelFlags, Reply};
use crate::servers::{Launch, ServerFlags, Servers};
use crate::{Exit, user_files};
pub use history::{History, fenced};
use toolbox::Toolbox;
use transcript::Transcript;

const SYSTEM_PROMPT: &str = include_str!("../../prompts/system.md");

const REFLECT: &str = "Reflect before you go on, in two or three sentences: what is established, what is still missing, and \
    which one call would settle it. Do not give the final answer yet.";
const GO_ON: &str = "Go on. Make that call, or finish the task in full now if nothing is missing.";

const SHOWN_WIDTH: usize = 200;
const SMALLEST_RESULT_BYTES: usize = 2048;

#[derive(clap::Args)]
pub struct AgentFlags {
    /// The project's folder [default: the working directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Write all that is said and called to this file
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// Use this file in place of the built-in system prompt
    #[arg(long, value_name = "FILE")]
    system_prompt: Option<PathBuf>,
    /// The tools to offer: all, small, or names [default: all, or small where all would take half of the context]
    #[arg(long, value_name = "SET,...", value_delimiter = ',')]
    tools: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    servers: ServerFlags,
}

#[derive(Clone, Copy, clap::Args)]
struct Limits {
    /// The rounds of calls after which the model must conclude
    #[arg(long, value_name = "N", default_value_t = 10)]
    max_rounds: usize,
    /// The calls after which the model is asked to reflect; 0 for never
    #[arg(long, value_name = "N", default_value_t = 3)]
    reflect_every: usize,
    /// The repeated calls after which the model must conclude
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_repeats: usize,
}

/// What a command wants of the loop, with any tools of its own.
pub trait Job {
    /// Said once to a model that answers without a call.
    fn reminder(&self) -> Option<&'static str>;

    /// Said when the rounds are used up.
    fn conclusion(&self) -> &'static str;

    fn tools(&self) -> Vec<Tool> {
        Vec::new()
    }

    /// Runs one of [`Self::tools`]. An error goes back to the model.
    async fn call(&mut self, call: &ToolCall, _: &Servers) -> Result<String> {
        Err(anyhow!("there is no tool {}", call.fn_name))
    }

    fn is_done(&self) -> bool {
        false
    }
}

pub struct Ending {
    /// The model's last words, which may be none.
    pub text: String,
    /// Why it may have stopped short.
    pub caveat: Option<String>,
}

pub struct Agent {
    pub servers: Servers,
    pub transcript: Transcript,
    /// How code-server was started.
    pub code_server: Launch,
    /// All that the servers have shown the model, trimmed since or not.
    pub evidence: Vec<String>,
    model: Model,
    toolbox: Toolbox,
    prompt: String,
    limits: Limits,
    console: Console,
}

#[derive(Default)]
struct Tally {
    rounds: usize,
    repeats: usize,
    calls_since_reflection: usize,
}

impl Agent {
    /// Starts the servers and does `work`. The transcript gets its ending however that ends.
    pub async fn with(
        flags: &AgentFlags,
        console: &Console,
        work: impl AsyncFnOnce(&mut Self) -> Result<Exit>,
    ) -> Result<Exit> {
        let prompt = flags.system_prompt.as_deref().map_or(Ok(SYSTEM_PROMPT.into()), user_files::read)?;
        let model = Model::new(&flags.model, console)?;
        let mut launches = flags.servers.launches(flags.root.as_deref(), console)?;
        // A server cuts a reply better than the history can: it says how to go on.
        let result_bytes = (model.request_bytes() / 4).max(SMALLEST_RESULT_BYTES);
        if result_bytes < tool::Limits::default().reply_bytes {
            launches.iter_mut().for_each(|launch| launch.set_flag("--max-reply-bytes", result_bytes));
        }
        let code_server = launches[0].clone();
        let servers = Servers::start(launches, console).await?;
        let toolbox = Toolbox::new(&servers, &flags.tools)?;
        let transcript = Transcript::new(flags.transcript.as_deref())?;
        let (limits, console) = (flags.limits, console.clone());
        let mut agent =
            Self { servers, transcript, code_server, evidence: Vec::new(), model, toolbox, prompt, limits, console };
        agent.transcript.add("System prompt", &agent.prompt)?;
        let exit = tokio::select! {
            exit = work(&mut agent) => exit,
            Ok(()) = tokio::signal::ctrl_c() => Err(anyhow!("interrupted")),
        };
        agent.transcript.end(exit.as_ref().err())?;
        exit
    }

    /// Works on `task`, after whatever `history` holds.
    pub async fn solve(&mut self, history: &mut History, task: &str, job: &mut impl Job) -> Result<Ending> {
        self.transcript.add("User", task)?;
        history.begin(task);
        // What is said to the next reply if that has no call, and so is not yet the answer.
        let (mut tally, mut prod) = (Tally::default(), job.reminder());
        loop {
            let stop = self.limits.stop(&tally);
            if let Some(reason) = &stop {
                self.console.warn(&format!("{reason} Asking it to conclude."));
                self.nudge(history, job.conclusion())?;
            } else if (1..=tally.calls_since_reflection).contains(&self.limits.reflect_every) {
                self.console.say(DIM, "Reflecting.");
                self.nudge(history, REFLECT)?;
                (tally.calls_since_reflection, prod) = (0, Some(GO_ON));
            }
            let (content, is_cut) = match self.next_reply(history, job, stop.is_some()).await? {
                Reply::Said { content, is_cut } => (content, is_cut),
                Reply::Unreadable(cause) => {
                    self.console.warn(&format!("The model's reply could not be read: {}", clip(&cause, SHOWN_WIDTH)));
                    (MessageContent::default(), false)
                }
            };
            let text = content.joined_texts().unwrap_or_default().trim().to_owned();
            let mut calls = Vec::from_iter(content.tool_calls().into_iter().cloned());
            self.transcript.add("Model", &text)?;

            if stop.is_some() || calls.is_empty() && prod.is_none() && !text.is_empty() {
                // A call that gets no result must not stay in the history.
                history.said(MessageContent::from_text(if text.is_empty() { "I have no conclusion." } else { &text }));
                calls.retain(|call| is_among(&job.tools(), call));
                self.run_calls(&calls, &mut History::default(), job, &mut tally).await?;
                let cut = is_cut.then(|| "The model's reply was cut off by --reply-tokens.".into());
                return Ok(Ending { text, caveat: stop.or(cut) });
            }
            if text.is_empty() && calls.is_empty() {
                tally.rounds += 1;
                self.nudge(
                    history,
                    "Your reply was empty, or its call's arguments were not valid JSON. Make one call, or answer.",
                )?;
                continue;
            }
            if !text.is_empty() {
                self.console.say(DIM, &clip(&one_line(&text), 2 * SHOWN_WIDTH));
            }
            history.said(content);
            match prod.take() {
                Some(prod) if calls.is_empty() => self.nudge(history, prod)?,
                _ => self.run_calls(&calls, history, job, &mut tally).await?,
            }
            if job.is_done() {
                return Ok(Ending { text, caveat: None });
            }
        }
    }

    fn nudge(&mut self, history: &mut History, words: &str) -> Result<()> {
        history.nudge(words);
        self.transcript.add("Throughline", words)
    }

    /// A call that was written as text comes back as a real one.
    async fn next_reply(&mut self, history: &mut History, job: &impl Job, is_last: bool) -> Result<Reply> {
        loop {
            let (budget, own) = (self.model.request_bytes(), job.tools());
            let may_call = !is_last || !own.is_empty();
            let mut tools = if is_last && may_call { Vec::new() } else { self.toolbox.offer(budget, &self.console) };
            tools.extend(own);
            let fixed = self.prompt.len() + toolbox::bytes_of(&tools);
            let room = budget.checked_sub(fixed).filter(|room| *room >= history.task_bytes() + SMALLEST_RESULT_BYTES);
            if history.fit(room.ok_or_else(|| self.model.too_small())?) {
                self.console.say(DIM, "Trimmed old results, to keep within the context.");
            }
            let request = ChatRequest::new(history.messages()).with_system(&self.prompt).with_tools(tools.clone());
            let reply = self.model.reply(request, may_call).await?;
            // The context turned out smaller than stated, so the model did not see all of that request.
            if self.model.request_bytes() < fixed + history.bytes() {
                continue;
            }
            let Reply::Said { content, is_cut } = reply else { return Ok(reply) };
            let content = text_calls::recovered(content, &tools, history.fresh_call_id());
            if text_calls::is_broken_call(&content, &tools) {
                return Ok(Reply::Unreadable("it holds a call that is not valid JSON".into()));
            }
            return Ok(Reply::Said { content: content.into_iter().filter_map(acceptable).collect(), is_cut });
        }
    }

    /// The most that a task may quote of a file.
    pub fn quote_bytes(&self) -> usize {
        self.model.request_bytes() / 4
    }
}

impl Limits {
    /// Why the model must conclude now.
    fn stop(&self, tally: &Tally) -> Option<String> {
        let rounds =
            (tally.rounds >= self.max_rounds).then(|| format!("The model used up --max-rounds {}.", self.max_rounds));
        rounds.or_else(|| (tally.repeats >= self.max_repeats).then(|| "The model kept repeating its calls.".into()))
    }
}

fn is_among(tools: &[Tool], call: &ToolCall) -> bool {
    tools.iter().any(|tool| tool.name.as_str() == call.fn_name)
}

/// Providers refuse a history with an empty text in it, or with arguments that are no object.
fn acceptable(mut part: ContentPart) -> Option<ContentPart> {
    match &mut part {
        ContentPart::Text(text) if text.trim().is_empty() => return None,
        ContentPart::ToolCall(call) if !call.fn_arguments.is_object() => call.fn_arguments = serde_json::json!({}),
        _ => {}
    }
    Some(part)
}
