//! Running one call so that nothing it does can end the server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde_json::{Map, Value};
use throughline_core::tool::{Limits, Offered, Reply};
use throughline_core::{Cancel, Progress, secrets, text, wording};
use tokio::sync::Semaphore;

use crate::{Launch, Prompt, Resource, Server, log};

/// Further calls wait their turn. Each takes a thread, and in db-server a connection to somebody's live database.
const CALLS_AT_ONCE: usize = 16;

/// For work that was told to stop, before the process ends. A database runs on unless db-server gets to tell it.
const TIME_TO_STOP: Duration = Duration::from_secs(2);

pub(crate) struct Service {
    pub name: &'static str,
    pub about: &'static str,
    pub instructions: &'static str,
    pub tools: Vec<Arc<Offered>>,
    /// Those whose tools are offered.
    pub resources: Vec<&'static Resource>,
    /// Those whose tools are offered.
    pub prompts: Vec<&'static Prompt>,
    limits: Limits,
    log_calls: bool,
    turns: Arc<Semaphore>,
}

/// Stops the work however the wait for it ends, a dropped future included.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Service {
    pub fn new<S: Server>(flags: S::Flags, launch: &Launch) -> Result<Self> {
        let mut service = Self {
            name: S::NAME,
            about: S::ABOUT,
            instructions: S::INSTRUCTIONS,
            tools: S::tools(flags, launch)?.into_iter().map(Arc::new).collect(),
            resources: Vec::new(),
            prompts: Vec::new(),
            limits: launch.limits,
            log_calls: launch.log_calls,
            turns: Semaphore::new(CALLS_AT_ONCE).into(),
        };
        let chosen = launch.tools.iter().map(|name| Ok(service.tool(name.trim())?.name)).collect::<Result<Vec<_>>>()?;
        service.tools.retain(|tool| chosen.is_empty() || chosen.contains(&tool.name));
        service.resources = S::RESOURCES.iter().filter(|resource| service.tool(resource.tool).is_ok()).collect();
        service.prompts = S::PROMPTS.iter().filter(|prompt| service.tool(prompt.tool).is_ok()).collect();
        Ok(service)
    }

    pub fn tool(&self, name: &str) -> Result<&Arc<Offered>> {
        self.tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let names: Vec<_> = self.tools.iter().map(|tool| tool.name).collect();
            let hint = wording::did_you_mean(name, names.iter().copied());
            let name = text::clip(secrets::unless_login(name), 60);
            anyhow!("{} has no tool `{name}`.{hint} Its tools are: {}", self.name, names.join(", "))
        })
    }

    /// Ends once no work is running, or after [`TIME_TO_STOP`].
    pub fn wound_down(&self) -> impl Future<Output = ()> + use<> {
        let turns = Arc::clone(&self.turns);
        async move { drop(tokio::time::timeout(TIME_TO_STOP, turns.acquire_many(CALLS_AT_ONCE as u32)).await) }
    }

    /// The reply, or an error message that is fit to show. `abandoned` ends when the client gives up.
    pub async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        progress: Progress,
        abandoned: impl Future<Output = ()>,
    ) -> Result<Reply, String> {
        let started = Instant::now();
        let (outcome, result) = match self.tool(name) {
            Ok(tool) => self.supervise(Arc::clone(tool), started, arguments, progress, abandoned).await,
            Err(error) => ("error", Err(error)),
        };
        let result = result.map_err(|error| {
            let message = secrets::scrub(&format!("{error:#}")).into_owned();
            message[..message.floor_char_boundary(self.limits.reply_bytes)].to_owned()
        });
        if self.log_calls {
            let bytes = result.as_ref().map_or_else(String::len, |reply| reply.text.len());
            let (tool, milliseconds) =
                (self.tool(name).map_or("unknown", |tool| tool.name), started.elapsed().as_millis());
            log::line(&format!("{}: tool={tool} time={milliseconds}ms bytes={bytes} outcome={outcome}", self.name));
        }
        result
    }

    async fn supervise(
        &self,
        tool: Arc<Offered>,
        started: Instant,
        arguments: Map<String, Value>,
        progress: Progress,
        abandoned: impl Future<Output = ()>,
    ) -> (&'static str, Result<Reply>) {
        let (name, limits, stop) = (tool.name, self.limits, CancelOnDrop(Cancel::default()));
        let cancel = stop.0.clone();
        let has_begun = AtomicBool::new(false);
        let work = async {
            let turn = Arc::clone(&self.turns).acquire_owned().await;
            has_begun.store(true, Ordering::Relaxed);
            // A tool that gives a partial answer before the deadline must know how much time is left.
            let waited = Duration::from_secs(started.elapsed().as_secs());
            let limits = Limits { time: limits.time.saturating_sub(waited), ..limits };
            let run = move || {
                // The work can outlast its caller's wait.
                let _held_until_done = turn;
                tool.call_watched(arguments, limits, cancel, progress)
            };
            tokio::task::spawn_blocking(run).await
        };
        let overdue = || {
            let seconds = limits.time.as_secs();
            if has_begun.load(Ordering::Relaxed) {
                anyhow!("{name} was stopped at the time limit of {seconds} s. Ask for less, or raise --timeout-seconds")
            } else {
                anyhow!(
                    "{name} waited for other calls until the time limit of {seconds} s. Call again, with fewer at once"
                )
            }
        };
        tokio::select! {
            biased;
            done = work => match done {
                Ok(result) => (if result.is_ok() { "ok" } else { "error" }, result),
                Err(_) => ("panic", Err(anyhow!("{name} met an internal error, which is a bug in Throughline. Other calls still work"))),
            },
            () = tokio::time::sleep(limits.time) => ("timeout", Err(overdue())),
            () = abandoned => ("cancelled", Err(throughline_core::Cancelled.into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};
    use std::sync::mpsc;

    use anyhow::bail;
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};
    use throughline_core::tool::{Call, Record, Tool};

    use super::*;

    /// Misbehaves as told, and reports when its work ends.
    struct Unruly(mpsc::Sender<()>);

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Order {
        act: String,
    }

    impl Record for Order {
        fn text(&self) -> String {
            self.act.clone()
        }
    }

    impl Tool for Unruly {
        const NAME: &str = "unruly";
        const DESCRIPTION: &str = "";
        const NARROW: &str = "";
        type Args = Order;
        type Output = Order;

        fn run(&self, order: Order, call: &Call) -> Result<Order> {
            match order.act.as_str() {
                "panic" => panic!("as told"),
                "fail" => bail!("cannot reach mysql://shop:violet@db/shop"),
                "spin" => {
                    while !call.cancel.is_cancelled() {
                        std::thread::yield_now();
                    }
                    self.0.send(())?;
                }
                _ => {}
            }
            Ok(order)
        }
    }

    fn service(time: Duration) -> (Service, mpsc::Receiver<()>) {
        let (ended, has_ended) = mpsc::channel();
        let tools = vec![Arc::new(Offered::record(Unruly(ended)))];
        let limits = Limits { time, ..Limits::default() };
        (
            Service {
                name: "test",
                about: "",
                instructions: "",
                tools,
                resources: Vec::new(),
                prompts: Vec::new(),
                limits,
                log_calls: false,
                turns: Semaphore::new(1).into(),
            },
            has_ended,
        )
    }

    fn act(act: &str) -> Map<String, Value> {
        Map::from_iter([("act".into(), act.into())])
    }

    const PATIENCE: Duration = Duration::from_secs(60);

    #[tokio::test]
    async fn a_panic_costs_one_call() {
        let (service, _) = service(PATIENCE);
        assert!(
            service
                .call("unruly", act("panic"), Progress::default(), pending())
                .await
                .unwrap_err()
                .contains("internal error")
        );
        assert_eq!(service.call("unruly", act("echo"), Progress::default(), pending()).await.unwrap().text, "echo");
    }

    #[tokio::test]
    async fn a_deadline_ends_the_work() {
        let (service, has_ended) = service(Duration::from_millis(20));
        assert!(
            service
                .call("unruly", act("spin"), Progress::default(), pending())
                .await
                .unwrap_err()
                .contains("time limit")
        );
        assert_eq!(has_ended.recv_timeout(PATIENCE), Ok(()));
    }

    #[tokio::test]
    async fn a_call_that_never_gets_its_turn_says_so() {
        let (service, _) = service(Duration::from_millis(20));
        let _taken = service.turns.acquire().await;
        let error = service.call("unruly", act("echo"), Progress::default(), pending()).await.unwrap_err();
        assert!(error.contains("waited for other calls"), "{error}");
    }

    #[tokio::test]
    async fn a_cancellation_ends_the_work() {
        let (service, has_ended) = service(PATIENCE);
        assert!(
            service
                .call("unruly", act("spin"), Progress::default(), ready(()))
                .await
                .unwrap_err()
                .contains("cancelled")
        );
        assert_eq!(has_ended.recv_timeout(PATIENCE), Ok(()));
    }

    #[tokio::test]
    async fn the_backstop_covers_replies_and_errors() {
        let (service, _) = service(PATIENCE);
        let error = service.call("unruly", act("fail"), Progress::default(), pending()).await.unwrap_err();
        assert_eq!(error, "cannot reach mysql://shop:[redacted]@db/shop");
        let reply = service.call("unruly", act("redis://:violet@cache"), Progress::default(), pending()).await.unwrap();
        assert_eq!(reply.text, "redis://:[redacted]@cache");
    }
}
