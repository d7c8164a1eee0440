//! The criteria for the files that a call was given.

use super::run::{Invocation, Recorded, Run, invoke};
use crate::domain::recording::observed::call::InputFile;

fn checks(recorded: &Recorded, step: usize) -> Vec<String> {
    let files = recorded.steps()[step].expectation.files.iter();
    files
        .map(|file| format!("{} {}", file.path, file.check))
        .collect()
}

fn check_of(content: impl AsRef<[u8]>) -> String {
    checks(&invoke("ship f").given("f", content, 0).record(), 0).concat()
}

fn given_old(path: &str) -> Invocation {
    let input = InputFile::Old {
        path: path.into(),
        is_folder: true,
    };
    invoke("ship").with(|start| start.inputs.push(input))
}

#[test]
fn text_that_the_script_wrote_is_generalised_and_redacted() {
    let token = format!("ghp_{}", "a1".repeat(18));
    assert_eq!(
        check_of(format!("{token} /srv/project")),
        r#"f content: {{ .secret "secret1" }} {{ .CLI_REPLAY_WORKDIR }}"#
    );
}

#[test]
fn long_text_is_a_fixture_and_binary_content_a_digest() {
    assert_eq!(check_of("a".repeat(5000)), "f from: 1.input");
    assert_eq!(
        check_of([0]),
        "f sha256: 6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d"
    );
}

#[test]
fn an_archive_and_binary_content_with_a_secret_or_a_varying_value_only_have_to_be_there() {
    let token = format!("\0 ghp_{}", "a1".repeat(18));
    for content in [b"\x1f\x8b\x08", token.as_bytes(), b"\0/srv/project/a"] {
        assert_eq!(check_of(content), "f nonempty: true");
    }
}

#[test]
fn a_fresh_path_is_the_capture_that_its_argument_binds() {
    let path = "/tmp/tmp.Ab3dE9xQ";
    let recorded = invoke(&format!("ship {path}")).given(path, "a", 0).record();
    assert_eq!(checks(&recorded, 0), ["{{ .capture.tmp1 }} content: a"]);
}

#[test]
fn an_old_path_counts_from_its_place() {
    let recorded = Run::of(["/srv/project/site", "/home/ada/.ship"].map(given_old)).record();
    assert_eq!(checks(&recorded, 0), ["site unchanged: true"]);
    assert_eq!(
        checks(&recorded, 1),
        ["{{ .CLI_REPLAY_HOME }}/.ship unchanged: true"]
    );
}

#[test]
fn an_old_folder_that_the_script_would_make_is_not_checked() {
    let mut run = Run::of([given_old("/srv/project/out")]);
    let script = run.facts.activity.insert(Default::default());
    script.note_change("/srv/project/out".as_ref(), Default::default());
    assert_eq!(checks(&run.record(), 0), [""; 0]);
}

#[test]
fn what_a_tool_wrote_is_checked_only_if_a_replay_writes_it_too() {
    let writer = invoke("ship get kept").writes("kept", "a").waits_ms(10);
    let reader = invoke("ship put kept lost later")
        .starts_at_ms(30)
        .given("kept", "a", 5)
        .given("lost", "b", 5)
        .given("later", "c", 20);
    let recorded = Run::of([writer, reader]).record();
    assert_eq!(
        checks(&recorded, 1),
        ["kept content: a", "later content: c"]
    );
}

#[test]
fn a_background_call_does_not_hide_what_the_script_writes() {
    let reader = invoke("ship f").starts_at_ms(30).given("f", "a", 5);
    let recorded = Run::of([invoke("ship forward").waits_ms(100), reader]).record();
    assert_eq!(checks(&recorded, 1), ["f content: a"]);
}
