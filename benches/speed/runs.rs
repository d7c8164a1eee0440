//! Whole runs, against the same calls to the stub with no session.

use std::process::Command;
use std::{fs, thread};

use crate::setup::{BACKENDS, BINARY, repeatable, step, write_program, write_scenario};
use crate::timing::{Comparison, STUB, median, print_row, timed};

const ROUNDS: usize = 5;
/// The sessions of the `parallel` section share this many calls between them.
const PARALLEL_CALLS: usize = 2560;

/// A command line that calls a tool so many times.
fn calling(tool: &str, count: usize) -> String {
    let body = "set -e; i=0; while [ $i -lt $2 ]; do $1 0; i=$((i + 1)); done";
    write_program("loop", body);
    format!("./loop {tool} {count}")
}

fn compare(ours: &str, baseline: &str) -> Comparison {
    let time = |line| timed(Command::new("/bin/sh").args(["-c", line]));
    let quiet = format!("exec 2>/dev/null; {ours}");
    let (ours, baseline) = (0..ROUNDS).map(|_| (time(&quiet), time(baseline))).unzip();
    Comparison {
        ours: median(ours),
        baseline: median(baseline),
    }
}

pub fn sealed() {
    write_scenario("", [repeatable(&step(0))]);
    for (name, tool) in [("by name", "ship"), ("by path", "/nowhere/ship")] {
        let script = calling(tool, 500);
        let sealed = format!("{BINARY} exec --seal required s.yaml -- {script}");
        print_row(name, &[compare(&sealed, &calling(STUB, 500))]);
    }
}

pub fn parallel() {
    write_scenario("", [repeatable(&step(0))]);
    for sessions in [1, 8, 64] {
        let results =
            BACKENDS.map(|backend| at_once(sessions, &format!("--state-backend {backend}")));
        print_row(&format!("{sessions} sessions at once"), &results);
    }
    let results = BACKENDS.map(|backend| {
        at_once(
            64,
            &format!("--state-backend {backend} --results {backend}.db"),
        )
    });
    print_row("64 sessions at once, with --results", &results);
}

fn at_once(sessions: usize, flags: &str) -> Comparison {
    let each = format!("seq {sessions} | xargs -P{sessions} -I{{}}");
    let calls = PARALLEL_CALLS / sessions;
    let script = calling("ship", calls);
    let ours = format!("{each} {BINARY} exec {flags} s.yaml -- {script}");
    compare(&ours, &format!("{each} {}", calling(STUB, calls)))
}

pub fn test() {
    write_scenario("", [repeatable(&step(0))]);
    let script = calling("ship", 10).replace(' ', ", ");
    let steps = fs::read_to_string("s.yaml").unwrap();
    let scenario = format!("{steps}run: {{command: [{script}], cwd: ..}}\n");
    fs::create_dir("suite").unwrap();
    for n in 0..200 {
        fs::write(format!("suite/{n}.yaml"), &scenario).unwrap();
    }
    let jobs = thread::available_parallelism().unwrap();
    let ours = format!("{BINARY} test -j{jobs} suite");
    let baseline = format!("seq 200 | xargs -P{jobs} -I{{}} {}", calling(STUB, 10));
    print_row("200 scenarios of 10 calls", &[compare(&ours, &baseline)]);
}
