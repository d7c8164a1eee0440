//! A scenario with `run` and `expect`, as `exec` runs it when it is given no command.

use crate::sandbox::Sandbox;

const EXEC: &str = "cli-replay exec tests/s.yaml";

/// The scenario lies in `tests`, and runs `script.sh` in the folder above.
fn project(run: &str, rest: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let scenario = format!(
        "meta: {{name: case, vars: {{stage: prod}}}}\nrun: {{command: [bash, script.sh, '{{{{ .stage }}}}'], cwd: .., {run}}}\n{rest}\n"
    );
    sandbox
        .tool("ship", "echo REAL")
        .tool("dock", "echo REAL")
        .write("tests/s.yaml", scenario)
        .write("script.sh", script);
    sandbox
}

const ONE_STEP: &str = r#"steps: [{match: {argv: [ship, '{{ .bind "what" }}']}}]"#;

#[test]
fn the_command_gets_its_folder_variables_and_input_from_run() {
    let sandbox = project(
        "stdin: \"yes\\n\"",
        ONE_STEP,
        "read answer; ship x; echo $1 $answer ${PWD##*/}",
    );
    sandbox
        .sh("cd /; echo no | cli-replay exec $OLDPWD/tests/s.yaml")
        .prints("prod yes work\n");
}

#[test]
fn output_is_judged_with_the_captures_of_the_session() {
    let expect = r#"expect: {exit: 3, stdout: "sent {{ .capture.what }}", stderr: ""}"#;
    let sandbox = project(
        "",
        &format!("{expect}\n{ONE_STEP}"),
        "ship $$; echo sent $$; exit 3",
    );
    sandbox.sh(EXEC).passes();
    for (script, cause) in [
        ("ship a; echo sent b; exit 3", "+ sent b"),
        (
            "ship a; echo sent a; echo oh > /dev/stderr; exit 3",
            "stderr is not as expected",
        ),
        ("ship a; echo sent a", "exited with code 0, not 3"),
        ("ship a; echo sent a; exit 4", "exited with code 4, not 3"),
    ] {
        sandbox.write("script.sh", script).sh(EXEC).fails(&[cause]);
    }
}

#[test]
fn output_is_not_blamed_for_a_call_that_went_wrong() {
    let outcome = project(
        "",
        &format!("expect: {{stderr: ''}}\n{ONE_STEP}"),
        "ship a b",
    )
    .sh(EXEC);
    assert!(
        !outcome
            .fails(&["unexpected call"])
            .stderr
            .contains("not as expected")
    );
}

#[test]
fn files_are_judged_when_the_command_has_ended() {
    let files = "[{path: out/url, content: https://web.test}, {path: lock, absent: true}, {path: kept, unchanged: true}]";
    let script = "ship x; mkdir -p out; echo https://web.test > out/url";
    let sandbox = project(
        "isolate: true",
        &format!("expect: {{files: {files}}}\n{ONE_STEP}"),
        script,
    );
    sandbox.write("kept", "old").sh(EXEC).passes();
    assert!(!sandbox.work.join("out").exists());
    for (fault, cause) in [
        ("rm out/url", "out/url does not exist"),
        ("echo http > out/url", "+ http"),
        ("rm out/url; mkfifo out/url", "not a regular file"),
        ("touch lock", "must be absent"),
        ("echo new > kept", "has changed"),
    ] {
        sandbox.write("script.sh", format!("{script}; {fault}"));
        sandbox
            .sh(&format!("{EXEC} --report-file r.xml"))
            .fails(&[cause]);
        assert!(sandbox.read("r.xml").contains("WrongResult"));
    }
}

#[test]
fn a_test_that_hangs_times_out() {
    project("timeout: 200ms", ONE_STEP, "ship x; sleep 600")
        .sh(EXEC)
        .ends(124, &["timed out after 200ms"]);
}

#[test]
fn with_a_command_the_test_plays_no_part() {
    project(
        "",
        &format!("expect: {{exit: 3, stdout: other}}\n{ONE_STEP}"),
        "false",
    )
    .sh(&format!("{EXEC} -- ship x"))
    .passes();
}

#[test]
fn a_command_that_only_a_branch_calls_is_intercepted() {
    let rest = "steps: [{id: one, match: {argv: [ship]}}]\nbranches: [{name: b, at: one, steps: [{match: {argv: [dock]}}]}]";
    project("", rest, "ship; dock").sh(EXEC).fails(&["dock"]);
}

#[test]
fn a_branch_in_a_group_needs_only_the_earlier_steps_of_its_own_chain() {
    let rest = "steps:
  - group:
      mode: unordered
      steps:
        - {match: {argv: [ship, api]}}
        - {match: {argv: [ship, web]}, chain: web}
        - {match: {argv: [ship, probe]}, chain: web, id: probe}
branches: [{name: b, at: probe, respond: {exit: 1}, expect: {exit: 1}}]";
    let test = "cli-replay test >&2";
    project("", rest, "set -e; ship web; ship probe; ship api")
        .sh(test)
        .passes();
    project("", rest, "set -e; ship probe; ship api")
        .sh(test)
        .fails(&["0 passed, 2 failed"]);
}

#[test]
fn what_cannot_run_is_refused_with_its_cause() {
    Sandbox::with_steps("- match: {argv: [ship]}")
        .sh("cli-replay exec s.yaml")
        .fails(&["has no run"]);
    let sandbox = project("", ONE_STEP, "ship x");
    sandbox
        .sh(&format!("{EXEC} --record all"))
        .fails(&["give the command"]);
    let scenario = sandbox.read("tests/s.yaml");
    for (old, new, cause) in [
        ("cwd: ..", "cwd: gone", "no folder"),
        (".stage", ".any", "no capture or wildcard"),
    ] {
        sandbox
            .write("tests/s.yaml", scenario.replace(old, new))
            .sh(EXEC)
            .fails(&[cause]);
    }
}

#[test]
fn validate_looks_into_each_branch() {
    let rest = "steps: [{id: one, match: {argv: [ship]}}]
branches:
  - {name: a, at: two}
  - {name: a, at: one, respond: {stdout_file: gone}}
  - {name: c, at: one, expect: {stdout: '{{ .capture.none }}'}}";
    project("", rest, "")
        .sh("cli-replay validate tests/s.yaml")
        .fails(&[
            ":5: at: no step has the id",
            ":6: name: an earlier branch",
            ":6: stdout_file",
            ":7: forward reference",
        ]);
}

#[test]
fn a_recording_is_a_test_that_runs_on_another_machine() {
    let script = r#"read answer; t=$(mktemp); ship "$1" "$2" "$t" $answer; echo "at $(date +%s) by $$" >&2; exit 3"#;
    let sandbox = Sandbox::new().env("API_TOKEN", "plum-tart-77");
    sandbox
        .tool("ship", r#"echo "$3""#)
        .write("script.sh", script);
    sandbox
        .sh(r#"mkdir tests; echo yes | cli-replay record -o tests/s.yaml -c ship --expect-output --check -- bash script.sh "$PWD/a" $API_TOKEN"#)
        .ends(2, &["the recording replays"]);
    let stored = sandbox.read("tests/s.yaml");
    assert!(
        !stored.contains("plum") && !stored.contains(sandbox.root.to_str().unwrap()),
        "{stored}"
    );
    let sandbox = sandbox.moved().env("API_TOKEN", "");
    sandbox.sh(EXEC).passes();
    sandbox
        .write("script.sh", script.replace("at $", "on $"))
        .sh(EXEC)
        .fails(&["stderr is not as expected"]);
}

#[test]
fn the_times_in_a_scripts_log_need_not_fall_in_one_second_again() {
    let sandbox = Sandbox::new();
    let script = r#"t=$(printf '%(%T)T' -1); echo "[$t] begin"; ship; echo "[${END:-$t}] end""#;
    sandbox
        .tool("ship", "true")
        .record("-c ship --expect-output", script)
        .passes();
    sandbox.sh("END=99:00:00 cli-replay exec s.yaml").passes();
    sandbox
        .sh("END=never cli-replay exec s.yaml")
        .fails(&["+ [never] end"]);
}
