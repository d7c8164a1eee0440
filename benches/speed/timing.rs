//! Measures the time and the memory that commands take.

use std::process::{Command, Stdio};
use std::time::Instant;

pub const STUB: &str = "./stub";

#[cfg(target_os = "macos")]
const MAXRSS_UNITS_PER_MIB: f64 = 1024.0 * 1024.0;
#[cfg(not(target_os = "macos"))]
const MAXRSS_UNITS_PER_MIB: f64 = 1024.0;

/// Two times in seconds, taken in turn so that both suffer the same noise.
pub struct Comparison {
    pub ours: f64,
    pub baseline: f64,
}

impl Comparison {
    pub fn ratio(&self) -> f64 {
        self.ours / self.baseline
    }
}

pub fn print_row(name: &str, results: &[Comparison]) {
    print!("| {name} |");
    for result in results {
        print!(" {:.2}x ({:.2} ms) |", result.ratio(), result.ours * 1e3);
    }
    println!();
}

pub struct Usage {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// This is the largest resident size among a command and its descendants.
    pub peak_mib: f64,
}

/// Returns the seconds from spawn to exit.
pub fn timed(command: &mut Command) -> f64 {
    timed_reading(command, Stdio::null())
}

pub fn timed_reading(command: &mut Command, stdin: Stdio) -> f64 {
    let began = Instant::now();
    let status = command.stdin(stdin).stdout(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?}: {status}");
    began.elapsed().as_secs_f64()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Compares the medians of `measure` and of the stub. The first half of the rounds only warms up.
pub fn against_stub(rounds: usize, mut measure: impl FnMut(usize) -> f64) -> Comparison {
    let mut ours = Vec::new();
    let mut stub = Vec::new();
    for round in 0..rounds {
        ours.push(measure(round));
        stub.push(timed(&mut Command::new(STUB)));
    }
    Comparison {
        ours: median(ours.split_off(rounds / 2)),
        baseline: median(stub.split_off(rounds / 2)),
    }
}

#[expect(
    clippy::zombie_processes,
    reason = "wait4 reaps the child, and also tells its memory"
)]
pub fn timed_with_memory(command: &mut Command) -> Usage {
    let began = Instant::now();
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: the pointers are to locals.
    unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) };
    assert_eq!(status, 0, "{command:?}");
    Usage {
        seconds: began.elapsed().as_secs_f64(),
        cpu_seconds: [usage.ru_utime, usage.ru_stime]
            .iter()
            .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
            .sum(),
        peak_mib: usage.ru_maxrss as f64 / MAXRSS_UNITS_PER_MIB,
    }
}
