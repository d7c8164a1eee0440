//! A program that is built with adapters of its own, and the replay inside one process.

use std::process::Command;

use cli_replay::Replay;
use cli_replay::report::{CallOutcome, Failure};

use crate::sandbox::{PROJECT, Sandbox};

#[path = "../../examples/custom-program/log_backend.rs"]
mod log_backend;

/// `cargo test` builds this example only as a test, so the program is built here.
fn custom_program() -> String {
    let mut build = Command::new(env!("CARGO"));
    build.args([
        "build",
        "--quiet",
        "--example",
        "cli-replay-custom",
        "--message-format=json",
    ]);
    let built = build.current_dir(PROJECT).output().unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let messages =
        serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    let mut executables = messages
        .flatten()
        .filter_map(|message| Some(message["executable"].as_str()?.to_owned()));
    executables.next().unwrap()
}

#[test]
fn a_backend_and_a_format_from_outside_the_crate_serve_real_calls() {
    let sandbox = Sandbox::with_steps(
        r#"
- {match: {argv: [ship, '{{ .bind "v" }}']}}
- {match: {argv: [ship]}, respond: {stdout: "{{ .capture.v }}"}}"#,
    )
    .env("CUSTOM", &custom_program());
    sandbox
        .sh("$CUSTOM exec --state-backend log --report-file r.tap s.yaml -- sh -c 'ship 7; ship; ship more; cat .cli-replay/*/entries.log > log'")
        .fails(&["1 unexpected call"])
        .printed("7");
    assert_eq!(sandbox.read("log").lines().count(), 3);
    assert!(
        sandbox
            .read("r.tap")
            .ends_with("ok - ship\nnot ok - unexpected: ship more\n")
    );
    sandbox.write(
        "t.yaml",
        "{meta: {name: t}, run: {command: [ship]}, steps: [{match: {argv: [ship]}}]}",
    );
    sandbox
        .sh("$CUSTOM test t.yaml --format tap && $CUSTOM faults t.yaml --format tap")
        .prints("1..1\nok - t.yaml\n1..1\nok - t.yaml :: step 1 fails: ship\n");
    let session = cli_replay::Session::builder()
        .file(sandbox.work.join("t.yaml"))
        .backend(log_backend::LogBackend)
        .program(custom_program())
        .start()
        .unwrap();
    assert!(session.command("ship").status().unwrap().success());
    session.finish().unwrap();
    sandbox
        .sh("cli-replay exec --state-backend log s.yaml -- true")
        .fails(&["file, sqlite"]);
    sandbox
        .sh("$CUSTOM run --state-backend log --session s s.yaml > /dev/null; cli-replay verify s.yaml --session s")
        .fails(&["backend is not in this program"]);
}

#[test]
fn a_replay_inside_the_process_answers_and_gives_a_typed_verdict() {
    let sandbox = Sandbox::with_scenario(
        "passthrough: [[vcs]]",
        r#"
- match: {argv: [ship, '{{ .bind "v" }}'], env: {STAGE: test}, stdin: input}
  respond: {exit: 3, stdout_file: out.txt, files: [{path: made, content: here}]}
- match: {argv: [ask]}
  respond: {script: [{expect: one}, {stderr: got}, {expect: two}]}
- match: {argv: [never]}"#,
    );
    sandbox.write("out.txt", "version {{ .capture.v }}");
    let replay = Replay::from_file(sandbox.work.join("s.yaml")).unwrap();
    let mut ship = Command::new("/nowhere/ship");
    ship.arg("7").current_dir(&sandbox.work);
    let refused = replay.output_with_stdin(&ship, "input");
    assert!(String::from_utf8_lossy(&refused.stderr).contains("STAGE differs"));

    let shipped = replay.output_with_stdin(ship.env("STAGE", "test"), "input\n");
    assert_eq!(
        (shipped.status.code(), &shipped.stdout[..]),
        (Some(3), &b"version 7"[..])
    );
    assert_eq!(sandbox.read("made"), "here");
    assert_eq!(
        replay
            .output_with_stdin(&Command::new("ask"), "one\ntwo\n")
            .stderr,
        b"got"
    );
    assert_eq!(replay.output(&Command::new("vcs")).status.code(), Some(1));

    let verdict = replay.verdict();
    assert_eq!(
        verdict.failures(),
        [
            Failure::UnsatisfiedStep(2),
            Failure::UnexpectedCall(0),
            Failure::FailedCall(3)
        ]
    );
    assert_eq!(
        verdict.calls()[1].outcome(),
        CallOutcome::Matched { step: 0 }
    );
    assert!(
        replay
            .verify()
            .unwrap_err()
            .to_string()
            .contains("runs no real tool")
    );
    assert_eq!(sandbox.leftovers(), [""; 0]);
}
