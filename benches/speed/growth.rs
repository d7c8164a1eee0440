//! Time and memory at a usual size, and at ten times that.

use std::fs;
use std::iter;

use crate::setup::{BINARY, command, step, write_lines, write_program};
use crate::timing::timed_with_memory;

const TESTS: usize = 50;
const CALLS: usize = 200;

/// Each makes its input at a scale, and gives the arguments to measure.
type Case = fn(usize) -> &'static str;

pub fn growth() {
    let cases: [(&str, Case); 4] = [
        ("update, with a flag added to each of 200 calls", update),
        ("test, on 50 tests that print 1 MB each", test),
        ("report, on their results as JSON", report),
        ("faults, on 5 tests of 10 calls", faults),
    ];
    for (name, prepare) in cases {
        print!("| {name} |");
        for scale in [1, 10] {
            let _ = fs::remove_dir_all("growth");
            fs::create_dir("growth").unwrap();
            let usage = timed_with_memory(&mut command(BINARY, prepare(scale)));
            print!(" {:.2} s, {:.0} MiB |", usage.seconds, usage.peak_mib);
        }
        println!();
    }
}

/// Writes tests of one script, which calls `ship 0`, `ship 1` and so on, and then does `last`.
fn write_tests(tests: usize, calls: usize, flag: &str, last: &str) {
    let script = format!(
        "set -e; for n in $(seq 0 {}); do ship {flag} $n; done; {last}",
        calls - 1
    );
    write_program("growth/script", &script);
    for number in 0..tests {
        let head = "meta: {name: bench}\nrun: {command: [./script], timeout: 10m}\nsteps:";
        let lines = iter::once(head.into()).chain((0..calls).map(step));
        write_lines(&format!("growth/{number}.yaml"), lines);
    }
}

fn update(scale: usize) -> &'static str {
    write_tests(1, CALLS * scale, "--new", "");
    "update growth"
}

fn test(scale: usize) -> &'static str {
    write_tests(TESTS * scale, 1, "", "seq 160000");
    "test growth"
}

fn report(scale: usize) -> &'static str {
    let arguments = format!("{} --results results.db", test(scale));
    timed_with_memory(&mut command(BINARY, &arguments));
    fs::rename("results.db", "growth/results.db").unwrap();
    "report growth/results.db --format json"
}

fn faults(scale: usize) -> &'static str {
    write_tests(5 * scale, 10, "", "");
    "faults growth"
}
