//! `Session::builder()`.

use std::fs;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::process::Output;

use cli_replay::report::{Failure, explain_call};
use cli_replay::{ErrorKind, Record, Session, SessionBuilder, Step};

use crate::results::column;
use crate::sandbox::{BINARY, Sandbox};

fn builder() -> SessionBuilder {
    Session::builder().program(BINARY)
}

fn sh(session: &Session, script: &str) -> Output {
    session.command("sh").args(["-c", script]).output().unwrap()
}

#[test]
fn steps_in_code_are_literal_and_keep_their_bytes() {
    let output = b"{{ .HOME }}\t\xff \n";
    let session = builder()
        .step(Step::new(["ship", "{{ .any }}"]).stdout(output))
        .step(Step::new(["ship"]).stdin("{{ .any }}").stderr("no").exit(3))
        .step(Step::matching(["pod", "{{ .rest }}"]).calls(..))
        .start()
        .unwrap();
    assert_eq!(sh(&session, "ship '{{ .any }}'").stdout, output);
    let second = sh(&session, "printf '{{ .any }}' | ship");
    assert_eq!(
        (second.status.code(), &*second.stderr),
        (Some(3), &b"no"[..])
    );
    assert!(sh(&session, "pod && pod a b").status.success());
    assert_eq!(session.finish().unwrap().calls().len(), 4);

    let session = builder().step(Step::new(["ship", "{{ .any }}"]));
    let session = session.start().unwrap();
    sh(&session, "ship other");
    let error = session.finish().unwrap_err();
    assert!(
        error.to_string().contains(r#"["ship", "other"]"#),
        "{error}"
    );
    assert_eq!(
        error.verdict().unwrap().failures(),
        [Failure::UnsatisfiedStep(0), Failure::UnexpectedCall(0)]
    );
}

#[test]
fn an_error_has_a_kind_and_a_wrong_call_has_its_reason() {
    let kind_of = |builder: SessionBuilder| builder.start().unwrap_err().kind();
    assert_eq!(
        kind_of(builder().yaml("steps: 1")),
        ErrorKind::InvalidScenario
    );
    assert_eq!(kind_of(builder().redact_env("[")), ErrorKind::Setup);

    let wrongly_called = |builder: SessionBuilder| {
        let session = builder.step(Step::new(["ship", "a"])).start().unwrap();
        sh(&session, "ship b; ship a");
        session.finish()
    };
    wrongly_called(builder().allow_unexpected()).unwrap();
    let error = wrongly_called(builder()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Failed);
    let verdict = error.verdict().unwrap();
    let [wrong, right] = [0, 1].map(|call| explain_call(verdict, &verdict.calls()[call]));
    assert!(wrong.unwrap().contains("position 1"));
    assert_eq!(right, None);
}

#[test]
fn typed_rules_keep_secrets_out_of_a_recording() {
    let sandbox = Sandbox::new();
    let session = builder()
        .file(sandbox.work.join("s.yaml"))
        .record(Record::All)
        .intercept("cat")
        .redact("acct-[0-9]+")
        .redact_json("pin")
        .redact_env("FRUIT*")
        .start()
        .unwrap();
    sh(
        &session,
        r#"echo '{"pin": "walnut", "a": "acct-77", "b": "kumquat9", "c": "open"}' | FRUIT=kumquat9 cat"#,
    );
    session.finish().unwrap();
    let stored = sandbox.stored();
    assert!(stored.contains("open"), "{stored}");
    for secret in ["walnut", "acct-77", "kumquat9"] {
        assert!(!stored.contains(secret), "{stored}");
    }
}

#[test]
fn a_range_bounds_the_calls() {
    for (calls, passes) in [(1, false), (2, true), (3, true), (4, false)] {
        let step = Step::new(["ship"]).calls(2..4);
        let session = builder().step(step).start().unwrap();
        sh(&session, &"ship;".repeat(calls));
        assert_eq!(session.finish().is_ok(), passes, "{calls} calls");
    }
}

#[test]
fn a_command_with_no_steps_may_not_be_called() {
    let session = builder().intercept("ship").start().unwrap();
    session.verify().unwrap();
    sh(&session, "ship");
    session.verify().unwrap_err();
}

#[test]
fn a_missing_scenario_is_recorded_and_then_replays_in_another_folder() {
    let sandbox = Sandbox::new();
    let file = sandbox.work.join("scenarios/s.yaml");
    let run = |records: bool| {
        let folder = tempfile::tempdir().unwrap();
        let session = builder()
            .file(&file)
            .intercept("realpath")
            .record(Record::Missing)
            .dir("OUT", folder.path())
            .start()
            .unwrap();
        assert_eq!(session.is_recording(), records);
        assert!(session.verify().is_err());
        let path = folder.path().canonicalize().unwrap();
        let output = session.command("realpath").arg(&path).output().unwrap();
        assert_eq!(output.stdout, format!("{}\n", path.display()).as_bytes());
        session.finish().unwrap();
    };
    run(true);
    assert!(fs::read_to_string(&file).unwrap().contains("{{ .OUT }}"));
    run(false);
}

#[test]
fn a_path_to_an_intercepted_tool_is_recorded_from_that_file_and_replayed() {
    let sandbox = Sandbox::new();
    let run = || {
        let session = builder().file(sandbox.work.join("s.yaml"));
        let session = session.intercept("realpath").record(Record::Missing);
        let session = session.start().unwrap();
        let output = session.command(sandbox.root.join("real/realpath")).output();
        assert_eq!(output.unwrap().stdout, b"first\n");
        assert_eq!(session.finish().unwrap().calls().len(), 1);
    };
    sandbox.tool("realpath", "echo first");
    run();
    sandbox.tool("realpath", "echo second");
    run();
}

#[test]
fn a_recording_that_is_dropped_saves_nothing() {
    let sandbox = Sandbox::new();
    let file = sandbox.work.join("s.yaml");
    let session = builder().file(&file).intercept("realpath");
    let session = session.record(Record::All).start().unwrap();
    assert!(sh(&session, "realpath /").status.success());
    assert_eq!(session.verdict().calls().len(), 1);
    drop(session);
    assert!(!file.exists());
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn the_results_have_one_verdict_however_a_session_ends() {
    let sandbox = Sandbox::new();
    let stored = || builder().results(sandbox.work.join("r.db"));
    let start = || stored().step(Step::new(["ship"])).start().unwrap();
    let verified = || {
        let session = start();
        session.verify().unwrap_err();
        sh(&session, "ship");
        session.verify().unwrap();
        session
    };
    verified().finish().unwrap();
    drop(verified());
    start().finish().unwrap_err();
    drop(start());
    let panicked = std::panic::catch_unwind(|| {
        let _session = verified();
        panic!("the test's own assertion");
    });
    assert!(panicked.is_err());
    stored().file("gone.yaml").start().unwrap_err();

    let query = "SELECT status || ' ' || ifnull(error, '') FROM verdicts ORDER BY rowid";
    let verdicts = column(&sandbox, query);
    let wanted = [
        "passed",
        "passed",
        "failed",
        "neither verified",
        "panicked",
        "gone.yaml",
    ];
    assert_eq!(verdicts.len(), wanted.len());
    for (verdict, words) in verdicts.iter().zip(wanted) {
        assert!(verdict.contains(words), "{verdict}");
    }
    assert_eq!(column(&sandbox, "SELECT command FROM calls"), ["ship"; 3]);
}

#[test]
fn settings_that_make_no_sense_name_their_cause() {
    let step = || builder().step(Step::new(["ship"]));
    for (builder, cause) in [
        (builder(), "steps"),
        (step().file("s.yaml"), "one scenario"),
        (step().record(Record::All), "only a scenario in a file"),
        (step().flags(["--dry-run"]), "--dry-run"),
        (step().flags(["--redcat"]), "--redcat"),
        (step().program("no-such-program"), "no-such-program"),
        (builder().step(Step::new([""; 0])), "argv"),
        (builder().yaml("steps: ["), "(inline):"),
    ] {
        let error = builder.start().unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(error.verdict().is_none());
    }
}

#[test]
fn sessions_and_errors_may_cross_threads() {
    fn is_shared<T: Send + Sync>() {}
    fn survives_a_panic<T: UnwindSafe + RefUnwindSafe>() {}
    is_shared::<Session>();
    is_shared::<cli_replay::Error>();
    survives_a_panic::<cli_replay::Error>();
}
