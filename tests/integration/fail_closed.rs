//! The ways in which a look-up on PATH, or a lost call, could let a real tool run or a wrong script pass.

use crate::sandbox::{BACKENDS, BINARY, Sandbox, has};

const ANY_CALL: &str =
    r#"- {match: {argv: [ship, "{{ .rest }}"]}, calls: {max: unlimited}, respond: {stdout: fake}}"#;

fn sandbox(meta: &str) -> Sandbox {
    let sandbox = Sandbox::with_scenario(meta, ANY_CALL).env("BINARY", BINARY);
    sandbox.tool("ship", "echo REAL");
    sandbox
}

#[test]
fn intercepts_outlive_the_program() {
    let sandbox = sandbox("");
    sandbox
        .sh("cp $BINARY cli-replay; ./cli-replay exec s.yaml -- sh -c 'rm cli-replay; ship'")
        .prints("fake");
    sandbox
        .sh(r#"cp $BINARY cli-replay; eval "$(./cli-replay run s.yaml)"; echo broken > cli-replay; ship; cli-replay clean"#)
        .prints("fake");
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn an_intercept_is_found_through_links_and_under_any_name() {
    let script = r#"intercept=$(command -v ship); ln -s "$intercept" alias
        env -i ./alias; env -i "$(readlink -f "$intercept")"; (exec -a cli-replay "$intercept")"#;
    for installer in ["symlink", "copy"] {
        sandbox("")
            .exec(&format!("--installer {installer}"), script)
            .prints("fake".repeat(3));
    }
}

#[test]
fn a_call_after_the_state_was_deleted_is_refused() {
    let script = "rm -r .cli-replay; hash -r; ship || true";
    sandbox("").replay(script).fails(&["ship: refused"]);
    sandbox("")
        .sh(r#"eval "$(cli-replay run s.yaml)"; rm -r .cli-replay; ship"#)
        .fails(&["ship: refused"]);
}

#[test]
fn a_call_by_another_user_is_refused_and_fails_the_run() {
    let sandbox = sandbox("");
    if sandbox.sh("setpriv --reuid 65534 true").code != 0 {
        return;
    }
    sandbox
        .replay("chmod 755 ..; setpriv --reuid 65534 --regid 65534 --clear-groups sh -c ship; true")
        .fails(&["another user"]);
}

#[test]
fn a_call_that_cannot_be_journalled_fails_the_run() {
    for backend in BACKENDS {
        for limit in ["-n 3", "-n 4", "-f 0"] {
            let script = format!("(ulimit {limit}; ship) > /dev/null 2>&1; true");
            sandbox("")
                .exec(&format!("--state-backend {backend}"), &script)
                .fails(&["could not be journalled"]);
        }
    }
}

#[test]
fn a_call_that_is_killed_while_its_stdin_is_awaited_fails_the_run() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship], stdin: right}}");
    let script = "mkfifo in; ship <> in & until grep -qs reading .cli-replay/*/journal.jsonl; do sleep .02; done
        kill -KILL $!; wait; echo right | ship";
    sandbox
        .exec("--allow-unexpected", script)
        .fails(&["while its stdin is awaited"]);
}

#[test]
fn processes_that_had_to_be_ended_are_named() {
    sandbox("")
        .replay("sleep 30 & until [ \"$(ps -o comm= -p $!)\" = sleep ]; do :; done")
        .ends(0, &["warning: the command left processes running", "sleep"]);
}

#[test]
fn an_exported_function_does_not_outrank_an_intercept() {
    let functions = "ship() { echo REAL; }; other() { printf kept; }; export -f ship other";
    for run in [
        "cli-replay exec s.yaml -- bash -c 'ship; other'",
        r#"eval "$(cli-replay run s.yaml)"; ship; other"#,
    ] {
        sandbox("")
            .sh(&format!("{functions}; {run}"))
            .prints("fakekept");
    }
}

#[test]
fn a_script_ends_if_run_is_killed_before_it_has_printed_the_session() {
    let sandbox = sandbox("");
    // A scenario that is a pipe keeps `run` loading.
    sandbox.write("killed", "#!/bin/sh\nrm -f fifo; mkfifo fifo; cli-replay run --shell $1 fifo &\nexec 3> fifo; kill -KILL $!");
    for (shell, script) in [
        ("bash", r#"eval "$(sh killed bash)"; ship"#),
        ("dash", r#"eval "$(sh killed sh)"; ship"#),
        ("zsh", r#"eval "$(sh killed zsh)"; ship"#),
        ("fish", "sh killed fish | source; ship"),
        ("pwsh", "sh killed powershell | Invoke-Expression; ship"),
    ] {
        if has(&[shell]) {
            sandbox.shell(shell, script).ends(1, &[]).printed("");
        }
    }
}

#[test]
fn a_session_stays_for_a_background_job_and_goes_after_it() {
    for job in [
        "(read line < go; ship > done) &",
        "sh -c 'read line < go; ship > done' &",
    ] {
        let sandbox = sandbox("");
        let script = format!(
            r#"mkfifo go done; bash -c 'eval "$(cli-replay run s.yaml)"; eval "$0"' "{job}"
            cli-replay clean --ttl 1ns s.yaml; echo > go; cat done
            while ls .cli-replay | grep -q session-; do cli-replay clean s.yaml; sleep .02; done"#
        );
        sandbox.sh(&script).prints("fake");
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}

#[test]
fn no_other_shell_takes_a_session_from_the_one_that_is_in_it() {
    let sandbox = sandbox("session: {ttl: 1ms}");
    let enter = r#"eval "$(cli-replay run --session ci s.yaml)""#;
    sandbox.write("other.sh", format!("{enter}; ship"));
    sandbox
        .sh(&format!(
            "{enter}; bash other.sh; sleep .05; cli-replay exec s.yaml -- ship; ship"
        ))
        .prints("fake".repeat(3));
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn a_shell_can_clean_its_own_session_in_a_pipeline() {
    let sandbox = sandbox("");
    sandbox
        .sh(r#"eval "$(cli-replay run --no-trap s.yaml)"; cli-replay clean 2>&1 | cat | cat"#)
        .prints("cli-replay: cleaned 1 session\n");
}

#[test]
fn resuming_applies_the_flags() {
    let sandbox = Sandbox::with_scenario(
        "passthrough: [[vcs]]",
        "- {match: {argv: [ship]}, respond: {script: [{sleep: 2s}]}}",
    );
    let run = "cli-replay run --no-trap --session s s.yaml > /dev/null";
    sandbox.sh(run).passes();
    sandbox
        .sh(&format!("{run} --allowed-commands ship"))
        .fails(&["\"vcs\" is not in the allowlist"]);
    sandbox
        .sh(&format!("{run} --max-delay 1s"))
        .fails(&["2s is above --max-delay 1s"]);
    sandbox
        .sh(&format!("{run} --allowed-commands ship,vcs --max-delay 2s"))
        .passes();
    sandbox
        .sh(&format!("{run} --seal required"))
        .fails(&["use exec"]);
}

#[test]
fn an_absent_command_is_hidden_but_its_neighbours_work() {
    let sandbox = sandbox("absent: [pod]");
    sandbox
        .tool("pod", "echo REAL")
        .tool("neighbour", r#"cat "$(dirname "$0")/../work/data""#)
        .write("data", "here");
    let script = "command -v pod; pod 2> /dev/null; echo $?; neighbour; ship";
    sandbox.replay(script).prints("127\nherefake");
    sandbox
        .sh(&format!(r#"eval "$(cli-replay run s.yaml)"; {script}"#))
        .prints("127\nherefake");
    Sandbox::with_scenario("absent: [ship]", ANY_CALL)
        .replay("true")
        .fails(&["is in meta.absent"]);
}

#[test]
fn a_recording_refuses_remote_tools_that_the_script_gains_later() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "printf shipped")
        .tool("skopeo", "printf 'copied '; ship")
        .tool("velero", "echo REAL");
    let script = "command -v pod || skopeo";
    sandbox
        .record("-c ship,pod", script)
        .ends(0, &["pod is not on PATH"])
        .printed("copied shipped");
    sandbox.tool("skopeo", "echo REAL").tool("pod", "echo REAL");
    sandbox.replay(script).prints("copied shipped");
    sandbox
        .replay(&format!("{script}; velero || true"))
        .fails(&["velero"]);
}
