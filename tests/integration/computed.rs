//! `respond.run`: a command computes the answer.

use std::process::Command;

use crate::sandbox::{BACKENDS, Sandbox};

const ANY_CALL: &str = r#"{argv: [ship, "{{ .rest }}"]}"#;

/// One step that takes any call of `ship`, with a tripwire for the real one.
fn answering(command: &str) -> Sandbox {
    let command = serde_json::to_string(command).unwrap();
    with_tripwire(Sandbox::with_steps(&format!(
        "- {{match: {ANY_CALL}, respond: {{run: {command}}}}}"
    )))
}

fn with_tripwire(sandbox: Sandbox) -> Sandbox {
    sandbox.tool("ship", "echo REAL; exit 99");
    sandbox
}

#[test]
fn the_command_has_the_arguments_environment_folder_and_streams_of_the_call() {
    let sandbox = answering(r#"echo "$0 $# $1 $STAGE ${PWD##*/} $(cat)"; echo note >&2; exit 3"#);
    for backend in BACKENDS {
        let script = "mkdir -p sub; cd sub; echo in | STAGE=prod ship a '' 2>err; echo $?; cat err";
        sandbox
            .exec(&format!("--state-backend {backend}"), script)
            .prints("ship 2 a prod sub in\n3\nnote\n");
    }
}

#[test]
fn arguments_stay_text() {
    answering(r#"printf '%s|' "$@" {{.Id}}"#)
        .replay(r#"ship '$(touch made)' "'; touch made; '" -c $'\xff\n' '*'; ! test -e made"#)
        .prints(b"$(touch made)|'; touch made; '|-c|\xff\n|*|{{.Id}}|");
}

#[test]
fn the_report_has_the_exit_code_and_a_signal_reaches_the_caller() {
    for (command, code) in [("exit 7", 7), ("kill -TERM $$", 143), ("-x", 127)] {
        let sandbox = answering(command);
        sandbox
            .exec("--report-file r.json", "ship; echo $?")
            .prints(format!("{code}\n"));
        assert_eq!(sandbox.sh("cat r.json").json()["calls"][0]["exit"], code);
    }
}

#[test]
fn a_signal_for_the_call_reaches_the_command() {
    answering("trap 'echo stopped; exit 5' TERM; : >ready; while :; do sleep 0.01; done")
        .replay("ship & until test -e ready; do sleep 0.01; done; kill $!; wait $!; echo $?")
        .prints("stopped\n5\n");
}

#[test]
fn a_call_that_was_killed_has_no_exit_code() {
    let sandbox = answering("kill -KILL $PPID");
    sandbox.exec("--report-file r.json", "ship; true").passes();
    assert!(sandbox.sh("cat r.json").json()["calls"][0]["exit"].is_null());
}

#[test]
fn stdin_that_matching_has_read_is_put_back_and_other_stdin_is_left() {
    let steps = r#"
- {match: {argv: [ship, a], stdin: "{{ .any }}"}, respond: {run: cat}}
- {match: {argv: [ship, b]}, respond: {run: echo b}}
- {match: {argv: [ship, c]}, calls: {max: 1}, respond: {script: [{expect: other}]}}
- {match: {argv: [ship, c]}, respond: {run: cat}}"#;
    Sandbox::with_steps(steps)
        .replay("echo 1 | ship a; echo 2 | { ship b; cat; }; seq 3 5 | ship c")
        .prints("1\nb\n2\n3\n4\n5\n");
}

#[test]
fn an_exit_of_zero_is_the_same_as_none() {
    let respond = "{exit: 0, run: exit 3}";
    Sandbox::with_steps(&format!("- {{match: {ANY_CALL}, respond: {respond}}}"))
        .replay("ship; echo $?")
        .prints("3\n");
}

#[test]
fn files_are_written_first() {
    let respond = "{files: [{path: out, content: made}], template: none, run: cat out}";
    Sandbox::with_steps(&format!("- {{match: {ANY_CALL}, respond: {respond}}}"))
        .replay("ship")
        .prints("made");
}

#[test]
fn what_the_command_calls_is_intercepted() {
    let sandbox = answering("ship again");
    sandbox.replay("ship").fails(&[r#"["ship", "again"]"#]);
    sandbox
        .replay("env -i \"$(command -v ship)\"")
        .fails(&[r#"["ship", "again"]"#]);
    sandbox
        .write(
            "s.yaml",
            format!("meta: {{name: a}}\nstubs: [{{match: {ANY_CALL}, respond: {{run: ship}}}}]"),
        )
        .replay("ship; true")
        .fails(&["nested deeper"]);
}

#[test]
fn a_real_folder_before_the_intercepts_does_not_reach_the_command() {
    answering("ship again")
        .replay("intercept=$(command -v ship); PATH=$PWD/../real:$PATH \"$intercept\"")
        .fails(&[r#"["ship", "again"]"#]);
}

#[test]
fn no_start_up_file_or_option_is_inherited() {
    let sandbox = answering(r#"echo "$# $1 $BASH_ENV"; bash -c :"#);
    sandbox
        .write("start.sh", "echo started")
        .replay("env BASH_ENV=start.sh SHELLOPTS=xtrace ship a 2>&1")
        .prints("1 a start.sh\nstarted\n");
}

#[test]
fn an_intercepted_or_shadowed_bash_is_passed_over() {
    let steps = format!("- {{match: {ANY_CALL}, respond: {{run: echo computed}}}}");
    let sandbox = Sandbox::with_scenario("intercept: [bash]", &steps);
    sandbox.tool("bash", "echo REAL");
    for seal in ["off", "auto"] {
        let line = format!("cli-replay exec --seal {seal} s.yaml -- sh -c ship");
        sandbox.shell("sh", &line).prints("computed\n");
    }
}

#[test]
fn an_allowlist_must_have_bash() {
    let sandbox = answering("touch made");
    let words = ["respond.run needs bash", "not in the allowlist"];
    sandbox
        .exec("--allowed-commands ship", "ship")
        .fails(&words);
    let resumed = "cli-replay run --session a s.yaml >/dev/null
        cli-replay run --session a --allowed-commands ship s.yaml";
    sandbox.sh(resumed).fails(&words);
    assert!(!sandbox.work.join("made").exists());
    sandbox
        .exec("--allowed-commands ship,bash", "ship")
        .passes();
}

#[test]
fn what_cannot_go_with_a_command_is_refused() {
    for (meta, respond, cause) in [
        ("", "{run: a, exit: 1}", "exit: cannot stand beside run"),
        ("", "{run: a, stdout: b}", "stdout: cannot stand beside run"),
        ("", "{run: a, script: []}", "script: cannot stand beside"),
        ("", "{run: a, timeout: 1s}", "applies only to a script"),
        ("", "{run: a, template: go}", "applies only to files"),
        ("", "{run: [a]}", "run"),
        ("", r#"{run: "a\0"}"#, "NUL"),
        ("absent: [bash]", "{run: a}", "meta.absent"),
    ] {
        let steps = format!("- {{match: {ANY_CALL}, respond: {respond}}}");
        Sandbox::with_scenario(meta, &steps)
            .sh("cli-replay validate s.yaml")
            .fails(&[cause]);
    }
    answering("echo {{ .capture.id }}")
        .sh("cli-replay validate s.yaml")
        .ends(0, &["is no template"]);
}

#[test]
fn a_dry_run_shows_the_command_and_runs_nothing() {
    answering("touch made")
        .sh("cli-replay exec --dry-run s.yaml -- ship 1>&2 && ! test -e made")
        .ends(0, &["run: touch made", "exit: that of run"]);
}

#[test]
fn a_replay_inside_the_process_refuses_it() {
    let scenario = "{meta: {name: a}, steps: [{match: {argv: [ship]}, respond: {run: echo}}]}";
    let replay = cli_replay::Replay::from_yaml(scenario).unwrap();
    assert_eq!(replay.output(&Command::new("ship")).status.code(), Some(1));
    let error = replay.verify().unwrap_err().to_string();
    assert!(error.contains("starts no command"), "{error}");
}

const TEST: &str = r#"meta: {name: a}
run: {command: [sh, script.sh]}
steps:
  - id: first
    match: {argv: [ship, a, "{{ .any }}"]}
    calls: {min: 1, max: 2}
    respond: {run: 'echo "got $2"'} # by hand
"#;

fn test_of(scenario: &str, script: &str) -> Sandbox {
    let sandbox = with_tripwire(Sandbox::new());
    sandbox.write("s.yaml", scenario).write("script.sh", script);
    sandbox
}

#[test]
fn a_branch_and_a_fault_replace_the_command() {
    let branch = "branches: [{name: b, at: first, respond: {run: exit $2}, expect: {exit: 4}}]";
    let sandbox = test_of(&format!("{TEST}{branch}"), "ship a 4");
    sandbox.sh("cli-replay test").ends(0, &["2 passed"]);
    sandbox
        .write("script.sh", "ship a 4; true")
        .sh("cli-replay faults s.yaml")
        .fails(&["1 ignored"]);
}

#[test]
fn an_update_keeps_the_command() {
    let sandbox = test_of(TEST, "ship a 1; ship a 2");
    sandbox.tool("ship", "echo real $2");
    sandbox.sh("cli-replay update --record all s.yaml").passes();
    assert_eq!(sandbox.read("s.yaml"), TEST);

    sandbox.disarm().write("script.sh", "ship a 1 more");
    sandbox.sh("cli-replay update s.yaml").passes();
    sandbox.sh("cli-replay exec s.yaml").prints("got 1\n");
}

#[test]
fn an_update_intercepts_what_the_command_calls() {
    let scenario = TEST.replace("echo \"got $2\"", "test $1 = b || $TOOL b");
    let mut tools = vec!["ship".to_owned()];
    if cfg!(target_os = "linux") {
        tools.push("../real/ship".into());
    }
    for tool in tools {
        let sandbox = test_of(&scenario, "ship a 1").env("TOOL", &tool);
        sandbox.tool("ship", "touch real");
        sandbox.sh("cli-replay update s.yaml").passes();
        assert!(!sandbox.work.join("real").exists(), "{tool}");
        sandbox.sh("cli-replay test").ends(0, &["1 passed"]);
    }
}
