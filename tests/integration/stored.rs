//! What an earlier release stored still opens.
//!
//! The samples in `tests/stored` must never be regenerated.

use crate::sandbox::{PROJECT, Sandbox};

fn sample(version: &str) -> Sandbox {
    let sandbox = Sandbox::new().env("PROJECT", PROJECT);
    sandbox
        .sh(&format!("cp -R \"$PROJECT\"/tests/stored/{version}/. ."))
        .passes();
    sandbox
}

#[test]
fn a_version_1_recording_replays() {
    sample("v1")
        .sh("cli-replay exec recording.yaml -- sh script.sh")
        .prints(b"\xff\0made\n{\"jsonrpc\":\"2.0\",\"id\":5,\"result\":{}}\n");
}

#[test]
fn a_version_2_recording_replays_and_still_checks_its_input() {
    let sandbox = sample("v2");
    let replay = "cli-replay exec recording.yaml -- sh script.sh";
    sandbox.sh(replay).prints("version\napply\n");
    sandbox.write(
        "script.sh",
        sandbox
            .read("script.sh")
            .replace("replicas: 3", "replicas: 0"),
    );
    sandbox.sh(replay).fails(&["replicas: 3"]);
}

#[test]
fn a_version_3_recording_is_a_test_that_passes() {
    sample("v3")
        .sh("cli-replay exec recording.yaml")
        .prints("code\n2000\npoll\npoll\n");
}

#[test]
fn results_of_version_1_are_read_and_added_to() {
    let sandbox = sample("results-1");
    sandbox
        .sh("cli-replay test --results results.db right.yaml && cli-replay report results.db")
        .fails(&["2 passed, 2 failed", "[ship, wrong]", "was killed"]);
}

#[test]
fn every_stored_scenario_is_valid() {
    sample(".").sh("cli-replay validate */*.yaml").passes();
}

#[test]
fn a_session_of_another_version_is_refused_and_can_be_cleaned() {
    let sandbox = sample("v1");
    let on_session = |command: &str| {
        sandbox.sh(&format!(
            "cli-replay {command} /cli-replay-sample/session.yaml --session stored --state-dir file"
        ))
    };
    on_session("verify").fails(&["start it again"]);
    on_session("clean").ends(0, &["cleaned 1 session"]);
}
