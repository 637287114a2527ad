//! Measures each kind of work at a usual size and at ten times that, beside the program that people would use instead.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use throughline_tests::{Client, programs, server_command};

use crate::timing::{let_files_settle, medians, memory_bytes, run};
use crate::workloads;

struct Workload {
    /// At the usual size.
    size: &'static str,
    write: fn(&Path, usize),
    jobs: Vec<Job>,
}

struct Job {
    server: &'static str,
    /// For `throughline`, its command.
    tool: &'static str,
    arguments: Value,
    /// A command line that does the same job in the project's folder, if there is one.
    rival: Option<&'static str>,
}

impl Job {
    fn new(server: &'static str, tool: &'static str, arguments: Value) -> Self {
        Self { server, tool, arguments, rival: None }
    }

    fn beside(self, rival: &'static str) -> Self {
        Self { rival: Some(rival), ..self }
    }
}

fn workloads() -> [Workload; 6] {
    let code = |tool, arguments| Job::new("code-server", tool, arguments);
    let doc = |tool, arguments| Job::new("doc-server", tool, arguments);
    [
        Workload {
            size: "100,000 lines in five languages",
            write: workloads::source_tree,
            jobs: vec![
                code("search_code", json!({"pattern": "Service17"})).beside("rg -n Service17 ."),
                code("find_references", json!({"name": "java.m1.Service1.step0"})),
            ],
        },
        Workload {
            size: "2,000 commits",
            write: workloads::history,
            jobs: vec![
                code("get_git_blame", json!({"file_path": "src/main.c"})).beside("git blame src/main.c"),
                code("get_git_log", json!({"path": "src/main.c"})).beside("git log --oneline -- src/main.c"),
            ],
        },
        Workload {
            size: "250 Flask views",
            write: workloads::flask_application,
            jobs: vec![code("run_static_analysis", json!({})).beside("bandit --quiet --exit-zero --recursive .")],
        },
        Workload {
            size: "50 of the shop's modules",
            write: workloads::shop,
            jobs: vec![
                code("run_static_analysis", json!({})),
                code("trace_endpoint", json!({"route": "/orders7"})),
                code("find_table_usage", json!({"table": "customers"})),
                doc("get_api_endpoints", json!({})),
                doc("check_api_docs", json!({})),
                doc("search_docs", json!({"query": "订单"})),
                Job::new("db-server", "lint_db_schema", json!({})),
                Job::new("throughline", "report", json!({})),
            ],
        },
        Workload {
            size: "500 migrations",
            write: workloads::migrations,
            jobs: vec![Job::new("db-server", "get_db_schema", json!({}))],
        },
        Workload { size: "100,000 log entries", write: workloads::log, jobs: vec![code("search_logs", json!({}))] },
    ]
}

struct Measured {
    seconds: f64,
    rival_seconds: Option<f64>,
    /// Not known for `throughline`, whose servers are processes of their own.
    peak_bytes: Option<f64>,
}

/// Only the workloads whose size holds `filter`.
pub fn measure(filter: &str) {
    println!(
        "| usual size | job | time | at ten times | growth | peak memory | at ten times | beside | usual | at ten times |"
    );
    println!("|{}", " --- |".repeat(10));
    for workload in workloads().iter().filter(|workload| workload.size.contains(filter)) {
        let roots = [1, 10].map(|scale| {
            let root = tempfile::tempdir().expect("a folder");
            (workload.write)(root.path(), scale);
            root
        });
        let_files_settle();
        for job in &workload.jobs {
            let both = roots.each_ref().map(|root| measure_job(job, root.path()));
            let cells = |cell: fn(&Measured) -> Option<String>| {
                both.each_ref().map(|it| cell(it).unwrap_or_default()).join(" | ")
            };
            println!(
                "| {} | `{}` | {} | {:.1}× | {} | {} | {} |",
                workload.size,
                job.tool,
                cells(|it| Some(format!("{:.2} s", it.seconds))),
                both[1].seconds / both[0].seconds,
                cells(|it| Some(format!("{:.0} MB", it.peak_bytes? / 1e6))),
                job.rival.and_then(|line| line.split(' ').next()).unwrap_or_default(),
                cells(|it| Some(format!("{:.2}×", it.seconds / it.rival_seconds?))),
            );
        }
    }
}

/// From the start of the process to its first answer.
fn measure_job(job: &Job, root: &Path) -> Measured {
    let mut peak_bytes = None;
    let mut ours = || {
        let mut command = server_command(job.server);
        command.current_dir(root);
        if job.server == "throughline" {
            return run(command.arg(job.tool));
        }
        let mut client = Client::start(command.args((job.tool == "search_logs").then_some("--logs=logs")));
        assert_ne!(client.json(job.tool, job.arguments.clone())["total"], 0, "{} must find something", job.tool);
        peak_bytes = memory_bytes(client.process_id(), "VmHWM");
    };
    let rival = job.rival.and_then(|line| {
        let (name, arguments) = line.split_once(' ')?;
        let mut command = Command::new(programs::find(name)?);
        command.current_dir(root).args(arguments.split(' '));
        Some(command)
    });
    let (seconds, rival_seconds) = match rival {
        Some(mut rival) => {
            let [ours, theirs] = medians([&mut ours, &mut || run(&mut rival)]);
            (ours, Some(theirs))
        }
        None => (medians([&mut ours])[0], None),
    };
    Measured { seconds, rival_seconds, peak_bytes }
}
