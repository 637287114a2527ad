//! Timing for the benchmarks. The contenders take turns, so that a busy machine slows all alike.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const MOST_ROUNDS: usize = 21;
/// A slow job gets only this many, once it has taken `ENOUGH`.
const LEAST_ROUNDS: usize = 3;
const ENOUGH: Duration = Duration::from_secs(20);

/// Each contender's median time in seconds. The first round only warms the caches.
pub fn medians<const N: usize>(mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut round = || {
        contenders.each_mut().map(|contender| {
            let started = Instant::now();
            contender();
            started.elapsed().as_secs_f64()
        })
    };
    round();
    let started = Instant::now();
    let rounds: Vec<_> = (0..MOST_ROUNDS)
        .take_while(|done| *done < LEAST_ROUNDS || started.elapsed() < ENOUGH)
        .map(|_| round())
        .collect();
    std::array::from_fn(|index| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[index]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

/// The output is read, since ripgrep stops at the first hit where it goes nowhere.
pub fn run(command: &mut Command) {
    let output =
        command.stdin(Stdio::null()).output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    assert!(output.stderr.is_empty(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// A process's memory now (`VmRSS`) or at its peak (`VmHWM`). Linux only.
pub fn memory_bytes(process: u32, measure: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once(&format!("{measure}:"))?.1.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}

/// A file of the last seconds is read by every call, as its stamp cannot be trusted yet.
pub fn let_files_settle() {
    std::thread::sleep(Duration::from_secs(3));
}
