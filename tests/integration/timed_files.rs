//! Files that are written in the course of a conversation.

use crate::sandbox::Sandbox;

const ASK_TWICE: &str = r#"coproc serve out; ask() { echo $1 >&${COPROC[1]}; read -u ${COPROC[0]}; ls out 2>&1; }
ask list; ask one; cat out/one; ask clear"#;

#[test]
fn a_files_event_writes_at_its_point_from_the_scenario_or_a_script_file() {
    let events = [
        r#"{"files": [{"path": "out", "folder": true}]}"#,
        r#"{"expect": "list"}"#,
        r#"{"stdout": "ok\n"}"#,
        r#"{"expect": "{{ .bind \"name\" }}"}"#,
        r#"{"files": [{"path": "out/{{ .capture.name }}", "from": "made", "mode": "0600"}]}"#,
        r#"{"stdout": "ok\n"}"#,
        r#"{"expect": "clear"}"#,
        r#"{"files": [{"path": "out/one", "remove": true}]}"#,
        r#"{"stdout": "ok\n"}"#,
        r#"{"wait": "signal"}"#,
    ];
    for script in [
        format!("script: [{}]", events.join(", ")),
        "script_file: events".into(),
    ] {
        Sandbox::with_steps(&format!(
            "- {{match: {{argv: [serve, out]}}, respond: {{{script}}}}}"
        ))
        .write("events", events.join("\n"))
        .write("made", "text\n")
        .replay(ASK_TWICE)
        .prints("one\ntext\n");
    }
}

#[test]
fn a_files_event_is_confined_and_checked_like_other_files() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [serve]}, respond: {script_file: events}}");
    for (entry, cause) in [
        (r#"{"path": "../outside", "content": ""}"#, "outside"),
        (r#"{"path": "a", "from": "gone"}"#, "gone"),
        (r#"{"path": "a"}"#, "exactly one of"),
    ] {
        sandbox
            .write("events", format!(r#"{{"files": [{entry}]}}"#))
            .replay("serve")
            .fails(&[cause]);
    }
    assert!(!sandbox.root.join("outside").exists());
}
