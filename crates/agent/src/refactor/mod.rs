//! `throughline refactor`: a plan, then checked edits file by file, and one diff.

mod editing;
mod planning;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use throughline_core::text::{clip, one_line};
use throughline_core::wording::count;
use throughline_core::{Root, text};

use crate::Exit;
use crate::agent::{Agent, AgentFlags, History, fenced};
use crate::console::{self, BOLD, Console, PLAIN};
use editing::{Accepted, Editing};
use planning::{Planned, Planning};

const PLAN_PROMPT: &str = include_str!("../../prompts/plan.md");
const EDIT_PROMPT: &str = include_str!("../../prompts/edit.md");

#[derive(clap::Args)]
pub struct Flags {
    /// The change, such as "parameterise the order search"
    goal: String,
    /// The files to change, as paths in the project [default: the model finds them]
    files: Vec<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

pub async fn run(flags: Flags, console: &Console) -> Result<Exit> {
    ensure!(!flags.goal.trim().is_empty(), "say what to change");
    Agent::with(&flags.agent, console, async |agent| {
        let root = Root::open(&agent.code_server.root()?)?;
        let Some(plan) = plan(agent, &flags, console).await? else { return Ok(Exit::Incomplete) };
        let (mut accepted, mut unfinished) = (Accepted::default(), Vec::new());
        for (at, planned) in plan.iter().enumerate() {
            console.say(BOLD, &format!("File {} of {}: {}", at + 1, plan.len(), planned.file_path));
            let task = task(agent, &flags.goal, &plan, planned, &accepted).await;
            let mut editing = Editing::new(&planned.file_path, &root, &mut accepted);
            match agent.solve(&mut History::default(), &task, &mut editing).await {
                Ok(ending) => unfinished.extend(editing.shortfall(&ending).map(|why| (&planned.file_path, why))),
                // What has passed its checks is still worth having.
                Err(error) if !accepted.is_empty() => {
                    console.error(&error);
                    unfinished.extend(
                        plan[at..].iter().map(|left| (&left.file_path, "the run stopped before it was done".into())),
                    );
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        print_diff(&accepted, console)?;
        for (file, why) in &unfinished {
            console.warn(&format!("Not done, {file}: {}", clip(&one_line(why), text::LINE_LIMIT)));
        }
        Ok(if unfinished.is_empty() { Exit::Done } else { Exit::Incomplete })
    })
    .await
}

/// None where the model names no files.
async fn plan(agent: &mut Agent, flags: &Flags, console: &Console) -> Result<Option<Vec<Planned>>> {
    let mut planning = Planning::default();
    if !flags.files.is_empty() {
        let named =
            flags.files.iter().map(|file| Planned { file_path: file.clone(), change: String::new(), is_new: false });
        planning.adopt(named.collect(), &agent.servers).await.context("a named file cannot be changed")?;
        return Ok(planning.files);
    }
    let ending = agent
        .solve(&mut History::default(), &format!("{PLAN_PROMPT}\nThe goal: {}", flags.goal), &mut planning)
        .await?;
    if planning.files.is_none() {
        console.warn(
            format!("The model named no file to change. Name the files after the goal. {}", ending.text).trim_end(),
        );
    }
    Ok(planning.files)
}

async fn task(agent: &mut Agent, goal: &str, plan: &[Planned], planned: &Planned, accepted: &Accepted) -> String {
    let file = &planned.file_path;
    let mut task = format!("{EDIT_PROMPT}\nThe goal: {goal}\n\nThe file to edit now: {file}. {}\n", planned.change);
    let others = Vec::from_iter(plan.iter().map(|other| &other.file_path).filter(|other| *other != file));
    if !others.is_empty() {
        task += &format!("These have a turn of their own: {}.\n", throughline_core::wording::first_few(&others, 20));
    }
    if let Some(earlier) = accepted.summary(file, agent.quote_bytes() / 2) {
        task += &format!(
            "\nThese edits are accepted already. Yours come after them, though the tools show the files without them:\n{}\n",
            fenced(&earlier)
        );
    }
    match agent.servers.call("get_file_content", json!({"file_path": file})).await {
        Ok(content) if content.len() <= agent.quote_bytes() => task + "\n" + &fenced(&content),
        Ok(_) => task + "\nIt is long: find the lines you need, and read those with get_file_content.",
        Err(_) => task + "\nIt does not exist yet.",
    }
}

/// Only stdout gets it: it is not masked, so neither the model nor the transcript may.
fn print_diff(accepted: &Accepted, console: &Console) -> Result<()> {
    let diff = accepted.patch.diff();
    console::print_bytes(&diff.bytes)?;
    if diff.files.is_empty() {
        console.say(BOLD, "No file needs or got a change, so there is no diff.");
        return Ok(());
    }
    let files = format!("{}: {}", count(diff.files.len(), "file"), diff.files.join(", "));
    console.say(BOLD, &format!("The diff changes {files}\nNothing is written, compiled or run: read it, then `git apply` it in the project's folder."));
    console.say(PLAIN, &format!("check_edits: {}", accepted.verdict.trim_end()));
    for file in &diff.with_secrets {
        console.warn(&format!(
            "The diff shows a line of {file} that holds a secret, since git needs it as context. Do not share it."
        ));
    }
    Ok(())
}
