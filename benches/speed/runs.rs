//! Whole runs, against the same calls to the stub with no session.

use std::process::Command;
use std::{fs, iter, thread};

use crate::setup::{
    BACKENDS, BINARY, command, path_with_real_tool, repeatable, step, write_lines, write_program,
    write_scenario,
};
use crate::timing::{Comparison, STUB, median, print_row, timed, timed_with_memory};

const ROUNDS: usize = 5;
/// The sessions of the `parallel` section share this many calls between them.
const PARALLEL_CALLS: usize = 2560;
const LOOP: &str = "set -e; i=0; while [ $i -lt $2 ]; do $1 0; i=$((i + 1)); done";

/// A command line that calls a tool so many times.
fn calling(tool: &str, count: usize) -> String {
    write_program("loop", LOOP);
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
    print_row("200 scenarios of 10 calls", &[suite_in("small", "")]);
    make_large_repository();
    let result = suite_in("large", "mkdir out || exit; ");
    print_row("The same, in a repository of 20,000 files", &[result]);
    fs::remove_dir_all("large").unwrap();
}

/// The script makes 50 calls with 20 random values and 15 variables.
pub fn check() {
    make_large_repository();
    let calls = (0..50).map(|n| match n {
        0..20 => format!("ship open {n} $RANDOM$RANDOM$RANDOM"),
        20..35 => format!("ship set $SETTING_{n}"),
        _ => format!("ship step {n}"),
    });
    write_lines("large/deploy.sh", iter::once("set -eu".into()).chain(calls));
    let cpu_seconds = |line: &str| {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("exec 2>/dev/null; cd large; {line}")]);
        command.env("PATH", path_with_real_tool("echo ok"));
        command.envs((20..35).map(|n| (format!("SETTING_{n}"), format!("value-{n}"))));
        median(
            (0..ROUNDS)
                .map(|_| timed_with_memory(&mut command).cpu_seconds)
                .collect(),
        )
    };
    let added = cpu_seconds("rm -rf tests; ../cli-replay record bash deploy.sh")
        - cpu_seconds("bash deploy.sh");
    println!("| Recording and checking 50 calls adds | {added:.2} s of CPU |");
    fs::remove_dir_all("large").unwrap();
}

/// The script makes 50 calls, and sleeps between its polls.
pub fn paths() {
    fs::create_dir_all("paths").unwrap();
    let polls = "set -e; for n in $(seq 0 49); do for try in 1 2 3; do \
        ship $n && break; [ $try != 3 ]; sleep 30; done; done";
    write_program("paths/deploy", polls);
    write_scenario("", (0..50).map(step));
    let steps = fs::read_to_string("s.yaml").unwrap();
    fs::write("paths/s.yaml", steps + "run: {command: [./deploy]}\n").unwrap();
    let plain = format!("{BINARY} test paths");
    let covered = format!("{plain} --coverage lcov.info");
    let coverage = compare(&covered, &format!("{plain} 2>/dev/null"));
    print_row("test --coverage, against test", &[coverage]);
    let usage = timed_with_memory(&mut command(BINARY, "faults paths"));
    let (cpu, seconds) = (usage.cpu_seconds, usage.seconds);
    println!("| faults on 50 calls | {cpu:.2} s of CPU, in {seconds:.2} s |");
}

fn make_large_repository() {
    for n in 0..20_000 {
        let folder = format!("large/src/{}", n / 50);
        fs::create_dir_all(&folder).unwrap();
        fs::write(format!("{folder}/{n}"), [b'x'; 4000]).unwrap();
    }
    fs::create_dir_all("large/.git").unwrap();
    fs::create_dir_all("large/target").unwrap();
    fs::write("large/.gitignore", "target\n").unwrap();
    let ignored = fs::File::create("large/target/big").unwrap();
    ignored.set_len(3 << 30).unwrap();
}

/// Each test's script starts with `first`.
fn suite_in(project: &str, first: &str) -> Comparison {
    let baseline = calling(STUB, 10);
    fs::create_dir_all(format!("{project}/suite")).unwrap();
    write_program(&format!("{project}/loop"), &format!("{first}{LOOP}"));
    write_scenario("", [repeatable(&step(0))]);
    let steps = fs::read_to_string("s.yaml").unwrap();
    let scenario = format!("{steps}run: {{command: [./loop, ship, 10], cwd: ..}}\n");
    for n in 0..200 {
        fs::write(format!("{project}/suite/{n}.yaml"), &scenario).unwrap();
    }
    let jobs = thread::available_parallelism().unwrap();
    let ours = format!("{BINARY} test -j{jobs} {project}/suite");
    compare(
        &ours,
        &format!("seq 200 | xargs -P{jobs} -I{{}} {baseline}"),
    )
}
