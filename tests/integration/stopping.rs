//! `exec --fail-fast` and `exec --timeout`.

use crate::sandbox::{BACKENDS, Sandbox};

const ENDLESS: &str = "until ship redy 2>/dev/null; do sleep .05; done";
const SEALS: [&str; 2] = ["--seal off", "--seal auto"];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship, ready]}");
    sandbox.tool("ship", "echo REAL; touch real");
    sandbox
}

#[track_caller]
fn assert_gone(sandbox: &Sandbox, pid_file: &str) {
    let state = format!("test -s {pid_file} && ! kill -0 $(cat {pid_file})");
    sandbox.sh(&state).passes();
}

#[test]
fn fail_fast_ends_the_script_before_its_next_command() {
    let script = "sleep 600 & echo $! > job; env -i PATH=\"$PATH\" ship redy; echo went on";
    for seal in SEALS {
        for backend in BACKENDS {
            let sandbox = sandbox();
            let flags = format!("--fail-fast {seal} --state-backend {backend}");
            sandbox
                .exec(&flags, script)
                .fails(&["--fail-fast ended the command", "received value:   redy"])
                .printed("");
            assert_gone(&sandbox, "job");
        }
    }
}

#[test]
fn fail_fast_is_one_junit_failure_whatever_exit_was_expected() {
    let sandbox = sandbox();
    sandbox
        .exec("--fail-fast --expect-exit 1 --report-file r.xml", ENDLESS)
        .fails(&["1 unexpected call"]);
    assert_eq!(sandbox.read("r.xml").matches("<failure").count(), 1);
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn neither_flag_touches_a_script_that_ends_by_itself() {
    let flags = "--fail-fast --timeout 2562047h";
    sandbox().exec(flags, "ship ready").passes();
    sandbox()
        .exec(flags, "ship ready; exit 7")
        .ends(7, &["exited with code 7"]);
}

#[test]
fn a_timeout_fails_with_its_cause_in_the_report() {
    let sandbox = sandbox();
    sandbox
        .exec("--timeout 500ms --report-file r.json", ENDLESS)
        .ends(124, &["the command timed out after 500ms"]);
    let report = sandbox.sh("cat r.json").json();
    assert_eq!(report["passed"], false);
    assert!(report["error"].as_str().unwrap().contains("timed out"));
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn no_exit_code_turns_a_timeout_into_a_pass() {
    for code in [0, 124] {
        let script = format!("trap 'exit {code}' TERM; ship ready; sleep 600 & wait");
        sandbox()
            .exec(&format!("--timeout 500ms --expect-exit {code}"), &script)
            .ends(124, &["timed out"]);
    }
}

#[test]
fn a_script_that_ignores_term_is_killed_and_reaches_no_real_tool() {
    let script =
        "trap '' TERM; echo $$ > script; while :; do ship redy 2>/dev/null; sleep .05; done";
    for (flag, code) in [("--fail-fast", 1), ("--timeout 1s", 124)] {
        for seal in SEALS {
            let sandbox = sandbox();
            sandbox
                .exec(&format!("{flag} {seal}"), script)
                .ends(code, &["redy"])
                .printed("");
            assert_gone(&sandbox, "script");
            assert!(!sandbox.work.join("real").exists());
        }
    }
}

#[test]
fn flags_that_could_not_apply_are_refused() {
    let sandbox = sandbox();
    sandbox
        .exec("--fail-fast --allow-unexpected", "true")
        .fails(&["cannot be used with"]);
    sandbox
        .exec("--timeout 0", "true")
        .fails(&["--timeout must be more than zero"]);
    for flag in ["--fail-fast", "--timeout 1m", "--timeout 1m --dry-run"] {
        sandbox
            .exec(&format!("{flag} --record all -c ship"), "ship ready")
            .fails(&["this run would record"]);
        sandbox
            .exec(&format!("{flag} --record missing -c ship"), "ship ready")
            .passes();
    }
}
