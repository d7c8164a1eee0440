//! Terminals in a PID namespace, as in a container. A session or a process group that began outside
//! it has the id 0 there, as do those that `init` hands down.
#![cfg(target_os = "linux")]

use crate::sandbox::{Sandbox, has, skip};
use crate::typist::Typist;

const INSIDE: &str = "unshare --map-root-user --pid --fork --mount-proc";
const RECORD: &str = "cli-replay record --pty -o s.yaml -c ask -- bash script.sh";
const REPLAY: &str = "cli-replay exec s.yaml -- bash script.sh";
const ASK: &str = r#"printf 'Go? '; read a; echo "got $a""#;

/// Gives nothing where the system lets us make no namespace.
fn sandbox_with(tool: &str, script: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    let trial = sandbox.sh(&format!("{INSIDE} true"));
    if trial.code != 0 {
        skip(&trial.stderr);
        return None;
    }
    sandbox.tool("ask", tool).write("script.sh", script);
    Some(sandbox)
}

fn answer_inside(sandbox: &Sandbox, command: &str) -> String {
    Typist::run(sandbox, &format!("{INSIDE} {command}"))
        .answers("Go? ", "on\r")
        .sees("got on")
        .ends(0)
}

#[test]
fn a_terminal_from_outside_is_still_the_recorders() {
    let Some(sandbox) = sandbox_with(ASK, "ask") else {
        return;
    };
    let screen = answer_inside(&sandbox, RECORD);
    assert!(screen.contains("a call needs this terminal"), "{screen}");
    answer_inside(sandbox.disarm(), REPLAY);
}

#[test]
fn a_terminal_that_the_script_makes_is_not_the_recorders() {
    if !has(&["script"]) {
        return;
    }
    let tool = "[ -t 1 ] && echo colour >/dev/tty";
    let script = "script -qec ask /dev/null | grep -c colour";
    let Some(sandbox) = sandbox_with(tool, script) else {
        return;
    };
    sandbox.sh(&format!("{INSIDE} {RECORD}")).prints("1\n");
    sandbox
        .disarm()
        .sh(&format!("{INSIDE} cli-replay test s.yaml"))
        .passes();
}

#[test]
fn a_background_call_leaves_a_terminal_from_outside_alone() {
    let tool = "stty -echo </dev/tty; echo ready; until [ -e seen ]; do sleep 0.02; done";
    let script = r#"perl -e 'setpgrp; exec "ask"' & read a; echo "got $a"; touch seen; wait"#;
    if !has(&["perl"]) {
        return;
    }
    let Some(sandbox) = sandbox_with(tool, script) else {
        return;
    };
    let screen = Typist::run(&sandbox, &format!("{INSIDE} {RECORD}"))
        .answers("ready", "on\r")
        .ends(0);
    assert!(screen.contains("on\r\ngot on"), "{screen:?}");
}
