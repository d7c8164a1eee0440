//! Recording, and the choice between recording and replaying.

use std::ffi::OsString;
use std::time::Duration;

use super::fake_recorder::Published;
use super::world::World;
use crate::app::exec::{ExecOptions, Execution, RecordMode, exec};
use crate::app::record::options::RecordOptions;
use crate::app::record::outcome::Recorded;
use crate::app::record::recorder::RecordError;
use crate::app::record::run::record;
use crate::app::replay::ReplayOptions;
use crate::app::run::RunOptions;
use crate::app::session::start::StartOptions;
use crate::domain::scenario::{Content, RecordingSettings, SealMode};
use crate::domain::system::{NOTHING_RECORDED, RECORDED_COMMAND_FAILED, SUCCESS};

fn options(commands: &[&str]) -> RecordOptions {
    RecordOptions {
        settings: RecordingSettings {
            commands: Some(commands.iter().map(|name| name.to_string()).collect()),
            ..RecordingSettings::default()
        },
        ..RecordOptions::default()
    }
}

fn try_record(
    world: &World,
    commands: &[&str],
    argv: &[&str],
    allowed: Option<&[String]>,
) -> Result<Recorded, RecordError> {
    let argv: Vec<OsString> = argv.iter().map(Into::into).collect();
    let start = StartOptions {
        allowed_commands: allowed.map(Vec::from),
        ..StartOptions::default()
    };
    record(&world.services("r"), &argv, &options(commands), &start)
}

fn labels(world: &World) -> Vec<String> {
    let steps = world.recorder.published().unwrap().scenario.steps;
    steps.iter().map(|step| step.expectation.label()).collect()
}

#[test]
fn each_call_becomes_a_step_and_an_uncalled_command_stays_intercepted() {
    let world = World::default();
    let recorded = try_record(
        &world,
        &["ship", "wipe"],
        &["script", "ship a", "ship fail"],
        None,
    )
    .unwrap();
    assert_eq!(recorded.exit_code(), SUCCESS);
    assert_eq!(
        world.transcript(),
        ["install curl helm ship wipe", "run script"]
    );
    assert_eq!(labels(&world), ["ship a", "ship fail"]);
    let Published { scenario, replaced } = world.recorder.published().unwrap();
    assert!(replaced);
    assert_eq!(scenario.meta.name, "s");
    assert!(scenario.meta.intercept.contains(&"wipe".into()));
    assert_eq!(
        scenario.steps[0].response.stdout,
        Some(Content::Inline("a".into()))
    );
    assert_eq!(scenario.steps[1].response.exit.here(), 5);
}

#[test]
fn without_commands_the_command_itself_is_the_step_under_its_bare_name() {
    let world = World::default();
    let recorded = try_record(&world, &[], &["/bin/ship", "fail"], None).unwrap();
    assert_eq!(recorded.exit_code(), RECORDED_COMMAND_FAILED);
    assert_eq!(labels(&world), ["ship fail"]);
    assert_eq!(world.transcript(), [""; 0]);
}

#[test]
fn an_empty_or_incomplete_recording_is_not_published() {
    for (argv, cause) in [
        (&["script"][..], "no call was recorded"),
        (
            &["script", "ship a", "ship unloggable"],
            "incomplete: the disk is full",
        ),
    ] {
        let world = World::default();
        let recorded = try_record(&world, &["ship"], argv, None).unwrap();
        assert_eq!(recorded.exit_code(), NOTHING_RECORDED);
        assert!(recorded.saved.err().unwrap().to_string().contains(cause));
        assert!(world.recorder.published().is_none());
    }
}

#[test]
fn an_interrupted_recording_keeps_what_had_finished_and_replaces_nothing() {
    let mut world = World::default();
    world.interrupted_at = Some(Duration::from_millis(2500));
    let argv = [
        "script",
        "ship stopped early",
        "ship a",
        "ship stopped late",
    ];
    let recorded = try_record(&world, &["ship"], &argv, None).unwrap();
    assert_eq!(labels(&world), ["ship stopped early", "ship a"]);
    assert!(!world.recorder.published().unwrap().replaced);
    assert_eq!(
        recorded.verdict("s.yaml", SUCCESS).error().unwrap(),
        "the recording was interrupted"
    );
}

#[test]
fn an_allowlist_narrows_the_wildcard_and_refuses_a_named_command() {
    let world = World::default();
    let allowed = ["ship".to_owned()];
    let refusal = try_record(&world, &["wipe"], &["script"], Some(&allowed))
        .err()
        .unwrap();
    assert!(matches!(refusal, RecordError::NotAllowed(_)));
    try_record(&world, &["*"], &["script", "ship a"], Some(&allowed)).unwrap();
    assert_eq!(world.transcript(), ["install ship", "run script"]);
}

#[test]
fn exec_records_only_when_its_mode_says_so() {
    let existing = "{meta: {name: n}, steps: [{match: {argv: [ship]}}]}";
    for (mode, scenario, records) in [
        (RecordMode::None, "", false),
        (RecordMode::Missing, "", true),
        (RecordMode::Missing, existing, false),
        (RecordMode::All, existing, true),
    ] {
        let mut world = World::default();
        world.scenario = scenario.into();
        let options = ExecOptions {
            replay: ReplayOptions {
                run: RunOptions {
                    command: Some(vec!["script".into(), "ship".into()]),
                    ..RunOptions::default()
                },
                ..ReplayOptions::default()
            },
            mode,
            recording: options(&["ship"]),
        };
        let execution = exec(&world.services("a"), &options);
        assert_eq!(
            matches!(execution, Execution::Recorded(_)),
            records,
            "{mode:?} on {scenario:?}"
        );
    }
}

#[test]
fn a_remote_tool_is_recorded_unasked_and_a_missing_one_is_absent() {
    let mut world = World::default();
    world.can_seal = true;
    let recorded = try_record(
        &world,
        &["pod", "ship"],
        &["script", "ship", "helm list"],
        None,
    )
    .unwrap();
    let meta = world.recorder.published().unwrap().scenario.meta;
    assert_eq!(labels(&world), ["ship", "helm list"]);
    assert_eq!(meta.intercept, ["@remote"]);
    assert_eq!(meta.absent, ["pod"]);
    assert_eq!(meta.seal, Some(SealMode::Auto));
    assert!(
        recorded
            .warnings
            .last()
            .unwrap()
            .starts_with("pod is not on PATH")
    );
}

#[test]
fn a_recording_is_sealed_unless_the_one_that_it_replaces_was_made_without() {
    for (meta, sealed) in [("seal: off", true), ("recorded: {seal: off}", false)] {
        let mut world = World::new(meta, "{match: {argv: [ship]}}");
        world.can_seal = true;
        assert_eq!(
            try_record(&world, &["ship"], &["script", "ship"], None)
                .unwrap()
                .sealed,
            sealed
        );
        assert_eq!(
            world
                .recorder
                .published()
                .unwrap()
                .scenario
                .meta
                .recorded
                .unwrap()
                .seal
                .is_none(),
            sealed
        );
    }
}
