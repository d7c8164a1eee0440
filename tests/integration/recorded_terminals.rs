//! `record --pty`, through real pseudo-terminals.

use crate::sandbox::{Sandbox, has};
use crate::typist::Typist;

const ASK_TWICE: &str = r#"stty -echo; printf 'New: '; read a; printf '\nAgain: '; read b; stty echo
echo; echo "set to $a"; printf 'Sure? '; read c; echo "$c it is"; exit 3"#;

fn record(sandbox: &Sandbox, script: &str) -> Typist {
    sandbox.write("script.sh", script);
    Typist::run(
        sandbox,
        "cli-replay record --pty -o s.yaml -c ask -- bash script.sh",
    )
}

fn replay(sandbox: &Sandbox) -> Typist {
    Typist::run(sandbox.disarm(), "cli-replay exec s.yaml -- bash script.sh")
}

/// The same typing must give the same screen with the real tool, in a recording and in its replay.
fn round_trip(tool: &str, script: &str, typing: impl Fn(Typist) -> Typist) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ask", tool).write("script.sh", script);
    let real = typing(Typist::run(&sandbox, "bash script.sh")).ends(0);
    let recorded = typing(record(&sandbox, script)).ends(0);
    assert!(recorded.starts_with(&real), "{recorded:?} is not {real:?}");
    let replayed = typing(replay(&sandbox)).ends(0);
    assert!(replayed.starts_with(&real), "{replayed:?} is not {real:?}");
    sandbox
}

#[test]
fn a_short_password_is_left_out_and_must_be_confirmed() {
    let sandbox = Sandbox::new();
    sandbox.tool("ask", ASK_TWICE);
    let set = |typist: Typist, again| typist.answers("New: ", "zq\r").answers("Again: ", again);
    let screen = set(record(&sandbox, "ask; [ $? = 3 ]"), "zq\r")
        .answers("Sure? ", "yes\r")
        .ends(0);
    assert!(
        screen.starts_with("New: \r\nAgain: \r\nset to zq\r\nSure? yes\r\nyes it is\r\n"),
        "{screen:?}"
    );
    let stored = sandbox.stored();
    assert!(
        !stored.contains("zq") && stored.contains("pty: true"),
        "{stored}"
    );
    assert!(
        screen.contains("no `run`") && !stored.contains("\nrun:"),
        "{stored}"
    );

    set(replay(&sandbox), "zq\r")
        .answers("Sure? ", "yes\r")
        .ends(0);
    set(replay(&sandbox), "zq\r")
        .answers("Sure? ", "no\r")
        .sees("received: no")
        .ends(1);
    assert!(!set(replay(&sandbox), "other\r").ends(1).contains("other"));
    replay(&sandbox).answers("New: ", "\r").ends(1);
}

#[test]
fn only_the_streams_that_were_the_terminal_become_it() {
    let tool = "for n in 0 1 2; do [ -t $n ] && t=$t$n; done
printf 'Go? ' >/dev/tty; read a </dev/tty; [ -t 0 ] || cat; echo \"$a $t\"; echo note >&2";
    let script = "x=$(ask); echo \"[$x]\"; ask 2>log; cat log; echo data | ask >out 2>&1; cat out";
    let typing = |typist: Typist| {
        let typist = typist.answers("Go? ", "a\r").sees("[a 02]");
        let typist = typist.answers("Go? ", "b\r").sees("b 01");
        typist.answers("Go? ", "c\r").sees("data\r\nc \r\nnote")
    };
    round_trip(tool, script, typing);
}

#[test]
fn single_keys_and_the_end_of_input_pass() {
    let tool = r#"exec bash -c 'read -n1 -p "A? " a; read -s -n1 -p "B? " b; echo "$a$b"; wc -l'"#;
    let typing = |typist: Typist| {
        typist
            .answers("A? ", "y")
            .answers("B? ", "n")
            .answers("yn\r\n", "one\r\x04")
    };
    let sandbox = round_trip(tool, "ask", typing);
    replay(&sandbox)
        .answers("A? ", "y")
        .answers("B? ", "y")
        .ends(1);
}

#[test]
fn a_tool_that_echoes_by_itself_keeps_only_what_it_masks_secret() {
    let tool = r#"exec bash -c 'stty -echo -icanon
line() { printf "$1"; while read -r -n1 k && [ "$k" ]; do printf %s "${2:-$k}"; done; echo; }
line "Name: "; line "Word: " "*"; stty echo icanon'"#;
    let sandbox = Sandbox::new();
    sandbox.tool("ask", tool);
    let typing = |typist: Typist, word| {
        typist
            .answers("Name: ", "ada\r")
            .answers("Word: ", word)
            .ends(0)
    };
    assert!(typing(record(&sandbox, "ask"), "xyzzy\r").starts_with("Name: ada\r\nWord: *****\r\n"));
    let stored = sandbox.stored();
    assert!(
        stored.contains("expect_tty: ada") && !stored.contains("xyzzy"),
        "{stored}"
    );
    assert!(typing(replay(&sandbox), "longer word\r").starts_with("Name: ada\r\nWord: \r\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_tool_does_not_read_is_left_for_the_script() {
    let tool = "echo ready; read a; sleep 0.3; echo \"tool $a\"";
    let typing = |typist: Typist| typist.answers("ready\r\n", "one\rtwo\r").sees("script two");
    let sandbox = round_trip(tool, "ask; read b; echo \"script $b\"", typing);
    assert!(!sandbox.stored().contains("two"));
}

#[test]
fn a_tool_that_polls_gets_its_answer() {
    let tool = r#"exec bash -c 'read -t 100 -p "Go? " a; echo "got $a"'"#;
    round_trip(tool, "ask", |typist| {
        typist.answers("Go? ", "on\r").sees("got on")
    });
}

#[test]
fn the_size_and_ctrl_c_reach_the_tool() {
    let sandbox = Sandbox::new();
    let tool = "trap 'stty size' WINCH; trap 'echo stopped; exit 7' INT
stty -echo; stty size; while :; do sleep 0.05; done";
    sandbox.tool("ask", tool);
    let typist = Typist::run(&sandbox, "cli-replay record --pty -o s.yaml -- ask");
    typist
        .sees("24 80")
        .resizes(30, 100)
        .answers("30 100", "\x03")
        .sees("stopped")
        .ends(2);
}

#[test]
fn background_and_parallel_calls_leave_the_terminal_alone() {
    let tool = "[ $1 = front ] || { stty -echo </dev/tty; sleep 0.2; exit; }
printf 'Go? '; read a; echo \"got $a\"";
    let sandbox = Sandbox::new();
    sandbox.tool("ask", tool);
    let script = "ask beside & set -m; ask behind & ask front; wait";
    record(&sandbox, script)
        .answers("Go? ", "on\r")
        .sees("got on")
        .sees("3 steps")
        .ends(0);
}

#[test]
fn a_call_that_asks_nothing_stays_a_test() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ask", "[ -t 1 ] && echo colour")
        .write("script.sh", "ask");
    Typist::run(
        &sandbox,
        "cli-replay record --pty --check -o s.yaml -c ask -- bash script.sh",
    )
    .ends(0);
    sandbox.disarm().replay("ask").prints("colour\n");
    sandbox.sh("cli-replay test s.yaml").passes();
}

#[test]
fn a_check_is_refused_when_a_person_answered() {
    let sandbox = Sandbox::new();
    sandbox.tool("ask", "printf 'Go? '; read a");
    let typist = Typist::run(
        &sandbox,
        "cli-replay record --pty --check -o s.yaml -- sh -c ask",
    );
    typist
        .answers("Go? ", "on\r")
        .sees("nobody would answer")
        .ends(4);
}

#[test]
fn without_the_flag_the_summary_names_the_gap() {
    let sandbox = Sandbox::new();
    sandbox.tool("ask", "echo hello");
    let command = "cli-replay record -o s.yaml -- ask";
    Typist::run(&sandbox, command)
        .sees("terminal input was not recorded")
        .ends(0);
    let detached = sandbox.sh(&format!("setsid -w {command} </dev/null"));
    assert!(!detached.passes().stderr.contains("terminal"));
}

#[test]
fn the_password_of_a_real_program_is_not_stored() {
    if !has(&["openssl"]) {
        return;
    }
    let script = "hash=$(openssl passwd -6 -salt fixed); echo \"hash ${hash:+made}\"";
    let typing = |typist: Typist| {
        typist
            .answers("Password: ", "tr0ub4dor\r")
            .sees("hash made")
            .ends(0)
    };
    let sandbox = Sandbox::new();
    sandbox.write("script.sh", script);
    typing(Typist::run(
        &sandbox,
        "cli-replay record --pty -o s.yaml -c openssl -- bash script.sh",
    ));
    let stored = sandbox.stored();
    assert!(
        stored.contains(".secret") && !stored.contains("tr0ub4dor"),
        "{stored}"
    );

    let sandbox = sandbox.moved();
    sandbox.tool("openssl", "exit 9");
    assert!(!typing(replay(&sandbox)).contains("tr0ub4dor"));
}
