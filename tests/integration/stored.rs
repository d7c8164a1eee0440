//! What an earlier release stored still opens.
//!
//! The samples in `tests/stored` must never be regenerated.

use crate::sandbox::{BACKENDS, PROJECT, Sandbox};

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
fn a_version_1_session_goes_on_where_it_was() {
    for backend in BACKENDS {
        let finish = "export CLI_REPLAY_STATE_DIR=$PWD/$BACKEND; bin=$(echo $BACKEND/session-*)/bin
            mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship
            $bin/ship second && cli-replay verify /cli-replay-sample/session.yaml --session stored";
        sample("v1")
            .env("BACKEND", backend)
            .sh(finish)
            .ends(0, &["2/2"])
            .printed("bound earlier");
    }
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
fn a_version_2_session_goes_on_with_its_stubs_secrets_and_baseline() {
    for backend in BACKENDS {
        let finish = |call: &str| {
            let script = format!(
                "export CLI_REPLAY_STATE_DIR=$PWD/{backend} SHIP_STAGE=test; bin=$(echo {backend}/session-*)/bin
                mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship; PATH=$PWD/$bin:$PATH
                ship version && {call} && cli-replay verify /cli-replay-sample/session.yaml --session stored"
            );
            sample("v2").sh(&script)
        };
        finish("ship --key=invented second")
            .ends(0, &["2/2"])
            .printed("stub second");
        finish("ship --key=another second").fails(&["A flag differs"]);
        finish("SHIP_STAGE=prod ship --key=invented second").fails(&["SHIP_STAGE is watched"]);
    }
}

#[test]
fn a_version_3_recording_is_a_test_that_passes() {
    sample("v3")
        .sh("cli-replay exec recording.yaml")
        .prints("code\n2000\npoll\npoll\n");
}

#[test]
fn a_version_3_session_goes_on_with_its_names_folders_and_conversation() {
    let request = r#"{"id":7,"method":"pack","params":{"trace":1}}"#;
    for backend in BACKENDS {
        let finish = |name: &str| {
            let script = format!(
                "export CLI_REPLAY_STATE_DIR=$PWD/{backend}; bin=$(echo {backend}/session-*)/bin
                mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship; touch old
                echo '{request}' | $bin/ship second {name} /cli-replay-sample/data && ! test -e old &&
                cli-replay verify /cli-replay-sample/session.yaml --session stored"
            );
            sample("v3").sh(&script)
        };
        finish("box.k7Qx91")
            .ends(0, &["2/2"])
            .printed("{\"id\":7,\"result\":\"box.k7Qx91\"}\n");
        finish("box.other").fails(&["box.k7Qx91"]);
    }
}

#[test]
fn a_session_in_a_database_of_its_own_goes_on_where_it_was() {
    let finish = "export CLI_REPLAY_STATE_DIR=$PWD; bin=$(echo session-*)/bin
        mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship
        $bin/ship second && cli-replay verify /cli-replay-sample/session.yaml --session stored";
    sample("sqlite-2")
        .sh(finish)
        .ends(0, &["2/2"])
        .printed("bound");
}

#[test]
fn results_of_version_1_are_read_and_added_to() {
    let sandbox = sample("results-1");
    sandbox
        .sh("cli-replay test --results results.db right.yaml && cli-replay report results.db")
        .fails(&["2 passed, 2 failed", "ship wrong", "was killed"]);
}

#[test]
fn the_shared_database_of_version_1_outlasts_new_sessions_and_goes_with_its_last_own() {
    let sandbox = sample("v1").env("CLI_REPLAY_STATE_BACKEND", "sqlite");
    let script = "export CLI_REPLAY_STATE_DIR=$PWD/sqlite
        cli-replay exec recording.yaml -- sh script.sh > /dev/null &&
        cmp sqlite/cli-replay.db \"$PROJECT\"/tests/stored/v1/sqlite/cli-replay.db &&
        cli-replay clean /cli-replay-sample/session.yaml --session stored &&
        ! test -e sqlite/cli-replay.db";
    sandbox.sh(script).passes();
}

#[test]
fn a_version_4_session_goes_on_with_its_computed_answers() {
    let script = "export CLI_REPLAY_STATE_DIR=$PWD/file; bin=$(echo $PWD/file/session-*)/bin
        mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship
        $bin/ship second got >&2 &&
        cli-replay verify /cli-replay-sample/session.yaml --session stored --format json";
    let outcome = sample("v4").sh(script);
    let report = outcome.ends(0, &["got ship 1.0\n"]).json();
    assert_eq!(report["calls"][0]["exit"], 3);
}

#[test]
fn a_version_4_session_finds_its_patterns_through_the_index() {
    let script = "bin=$(echo $PWD/indexed/session-*)/bin
        mkdir $bin; ln -s \"$(command -v cli-replay)\" $bin/ship
        $bin/ship item-11-x && $bin/ship item-1-x && $bin/ship get 12";
    sample("v4").sh(script).prints("step-11step-1stub-12");
}
