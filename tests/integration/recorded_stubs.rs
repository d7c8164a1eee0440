//! Recordings with calls that may come at any time, and with no calls at all.

use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo $1").tool("dock", "echo $1");
    sandbox
}

#[test]
fn a_stubbed_call_may_move_repeat_or_go() {
    let sandbox = sandbox();
    let flags = "-c ship,dock --stub 'ship version' --stub dock";
    sandbox.round_trip(flags, "ship version; dock up; ship go", "version\nup\ngo\n");
    sandbox.replay("ship go").prints("go\n");
    sandbox
        .replay("ship go; dock up; ship version; ship version")
        .prints("go\nup\nversion\nversion\n");
    sandbox
        .replay("ship go; dock down")
        .fails(&["[dock, down]"]);
}

#[test]
fn a_run_with_no_calls_is_stored_on_request_and_refuses_any() {
    let sandbox = sandbox();
    sandbox.round_trip("-c ship --allow-empty", "true", "");
    sandbox.replay("ship go || true").fails(&["[ship, go]"]);
}

#[test]
fn flags_that_could_have_no_effect_are_refused() {
    let sandbox = sandbox();
    sandbox
        .record("--direct --allow-empty", "true")
        .fails(&["needs -c"]);
    sandbox
        .record("-c ship --stub ' '", "true")
        .fails(&["--stub must not be empty"]);
}

#[test]
fn a_stub_writes_to_the_fresh_path_that_each_call_names() {
    let sandbox = sandbox();
    sandbox.tool("ship", r#"echo data > "$3"; echo "$3""#);
    let script = r#"set -e; for round in 1 2; do
        f=$(mktemp); said=$(ship fetch x "$f"); [ "$said" = "$f" ]; dock put "$f"; cat "$f"
    done"#;
    let printed = "put\ndata\nput\ndata\n";
    sandbox
        .record("-c ship,dock --stub ship", script)
        .prints(printed);
    sandbox.moved().replay(script).prints(printed);
}
