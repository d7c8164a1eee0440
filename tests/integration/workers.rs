//! One test of a suite never touches another, and nothing outlives the run.

use std::fs;

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::suites::{column, report, test_of, with_tests};

/// Starts a process that ignores TERM, and notes its id.
const DAEMON: &str = "(trap '' TERM; sleep 200 & echo $! >> ~/pids)";
/// The scripts tell how far they are through the real home.
const AT_HOME: &str = "allow: {home: true, write: [~/]}";

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    let living = "for pid in $(cat ~/pids); do ps -o state= -p $pid; done | grep -v Z; true";
    sandbox
        .sh(&format!("test -s ~/pids && {{ {living}; }}"))
        .prints("");
    assert_eq!(sandbox.leftovers(), [""; 0]);
    assert_eq!(fs::read_dir(sandbox.root.join("tmp")).unwrap().count(), 0);
}

#[test]
fn a_script_that_harms_its_surroundings_fails_alone() {
    for harm in [
        "kill 0",
        "kill -KILL 0",
        "kill $PPID",
        "kill -KILL $PPID",
        "kill -STOP $PPID",
    ] {
        // The first test lasts until the third has run, which takes the harmed worker's place.
        let sandbox = with_tests(&[
            ("a.yaml", "until [ -e over ]; do sleep 0.02; done; ship it"),
            ("c.yaml", "ship it; touch over"),
        ]);
        let script = format!("ship it; {DAEMON}; {harm}; sleep 200");
        sandbox.write("b.yaml", test_of(&script, ""));
        let passed = column(&report(&sandbox, "-j2 --no-isolate", 1), "passed");
        assert_eq!(passed, Value::from([true, false, true]), "{harm}");
        assert_nothing_is_left(&sandbox);
    }
}

#[test]
fn a_script_can_read_neither_the_terminal_nor_the_jobs() {
    let script = "! read -r line && ! read -r line < /dev/tty && ship it";
    let sandbox = with_tests(&[("a.yaml", script), ("b.yaml", script)]);
    report(&sandbox, "-j1 <<< typed", 0);
}

#[test]
fn a_worker_goes_on_after_a_script_that_hangs() {
    let sandbox = with_tests(&[]);
    sandbox.write("b.yaml", test_of(&format!("{DAEMON}; ship it"), AT_HOME));
    sandbox.write(
        "a.yaml",
        test_of("trap '' TERM; sleep 200", "timeout: 300ms"),
    );
    let report = report(&sandbox, "-j1", 1);
    assert_eq!(column(&report, "passed"), Value::from([false, true]));
    assert!(
        report["tests"][0]["error"]
            .to_string()
            .contains("timed out")
    );
    assert_nothing_is_left(&sandbox);
}

/// Sends a signal to a run whose first test is under way, and whose second has not begun.
fn signalled(signal: &str, code: i32) -> Sandbox {
    let sandbox = with_tests(&[("b.yaml", "ship it")]);
    let script = format!("trap 'exit 0' TERM; ship it; {DAEMON}; touch ~/ready; sleep 200");
    sandbox
        .write("a.yaml", test_of(&script, AT_HOME))
        .write("r.json", r#"{"passed": true}"#)
        .sh(&format!(
            "cli-replay test -j1 --report-file r.json & \
             until [ -e ~/ready ]; do sleep 0.02; done; kill -{signal} $!; wait $!; code=$?; \
             while [ -n \"$(ls $TMPDIR)\" ]; do sleep 0.02; done; exit $code"
        ))
        .ends(code, &[]);
    assert_nothing_is_left(&sandbox);
    sandbox
}

#[test]
fn an_interrupted_run_ends_its_tests_and_reports_a_failure() {
    for signal in ["INT", "TERM"] {
        let report: Value = serde_json::from_str(&signalled(signal, 1).read("r.json")).unwrap();
        assert_eq!(report["error"], "the run was interrupted");
        assert_eq!(column(&report, "passed"), Value::from([false]));
        assert_eq!(report["skipped"][0]["file"], "b.yaml");
    }
}

#[test]
fn a_killed_run_leaves_no_process_and_no_earlier_pass() {
    assert!(
        signalled("KILL", 137)
            .read("r.json")
            .contains(r#""passed": false"#)
    );
}
