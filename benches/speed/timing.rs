//! Clocks and scales.

use std::process::{Command, Stdio};
use std::time::Instant;

pub const STUB: &str = "./stub";

/// Seconds from spawn to exit.
pub fn timed(command: &mut Command) -> f64 {
    let began = Instant::now();
    let status = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .status()
        .unwrap();
    assert!(status.success(), "{command:?}: {status}");
    began.elapsed().as_secs_f64()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The medians of `measure` and of the stub, over the later half of the rounds.
pub fn against_stub(rounds: usize, mut measure: impl FnMut(usize) -> f64) -> (f64, f64) {
    let pairs =
        Vec::from_iter((0..rounds).map(|round| (measure(round), timed(&mut Command::new(STUB)))));
    let (ours, stub) = pairs[rounds / 2..].iter().copied().unzip();
    (median(ours), median(stub))
}

/// Seconds, and the largest resident size in MiB among a command and its descendants.
#[expect(
    clippy::zombie_processes,
    reason = "wait4 reaps the child, and also tells its memory"
)]
pub fn timed_with_memory(command: &mut Command) -> (f64, f64) {
    let began = Instant::now();
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    // SAFETY: the pointers are to locals, and all zeroes is a valid `rusage`.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert_eq!(status, 0, "{command:?}");
    (
        began.elapsed().as_secs_f64(),
        usage.ru_maxrss as f64
            / if cfg!(target_os = "macos") {
                1048576.0
            } else {
                1024.0
            },
    )
}
