//! Starting sessions, answering calls and judging them.

use super::world::World;
use crate::app::exec::{ExecOptions, exec, exit_code};
use crate::app::intercept::Answer;
use crate::app::replay::ReplayOptions;
use crate::app::run::RunOptions;
use crate::app::session::start::{StartOptions, load, resume_or_start, start};
use crate::app::session::verify::verify;
use crate::domain::replay::{ChildResult, Failure, Verdict};
use crate::domain::system::Exit;
use crate::ports::Sessions;

fn judge(world: &World, argv: &[&str]) -> Verdict {
    let options = ExecOptions {
        replay: ReplayOptions {
            run: RunOptions {
                command: Some(argv.iter().map(Into::into).collect()),
                ..RunOptions::default()
            },
            ..ReplayOptions::default()
        },
        ..ExecOptions::default()
    };
    exec(&world.services("a"), &options).into_verdict("s.yaml", None)
}

#[test]
fn exec_installs_runs_verifies_and_removes() {
    let world = World::new(
        "intercept: ['*']",
        "{match: {argv: [ship]}, respond: {delay: 1s, stdout_file: greeting}}",
    );
    let verdict = judge(&world, &["script", "ship", "wipe all"]);
    assert_eq!(
        world.transcript(),
        [
            "install curl helm ship wipe",
            "run script",
            "pause 1s",
            "write hi Env"
        ]
    );
    assert_eq!(verdict.failures(), [Failure::UnexpectedCall(1)]);
    assert!(
        world
            .sessions
            .open(&world.services("a").key)
            .unwrap()
            .is_none()
    );
}

#[test]
fn a_path_that_means_an_intercepted_command_gives_way_to_its_name() {
    let one_step = "{match: {argv: [ship, '{{ .rest }}']}}";
    let two_steps = "{match: {argv: [ship]}}, {match: {argv: [ship]}}";
    for (steps, path, run) in [
        (one_step, "/opt/ship", "run ship"),
        (two_steps, "/bin/ship", "run ship"),
        (two_steps, "/opt/ship", "run /opt/ship"),
        (one_step, "/bin/wipe", "run /bin/wipe"),
    ] {
        let world = World::new("", steps);
        judge(&world, &[path]);
        assert_eq!(world.transcript()[1], run);
    }
}

#[test]
fn exceptions_and_absent_commands_are_taken_out_of_the_sets() {
    for (meta, installed) in [
        ("intercept: ['@remote']", "install curl helm ship"),
        (
            "intercept: ['@remote', '!curl', '!ship']",
            "install helm ship",
        ),
        (
            "intercept: ['*', '!curl'], absent: [wipe]",
            "install helm ship",
        ),
    ] {
        let world = World::new(meta, "{match: {argv: [ship]}}");
        judge(&world, &["script"]);
        assert_eq!(world.transcript()[0], installed);
    }
}

#[test]
fn without_a_seal_auto_warns_and_required_starts_nothing() {
    let step = "{match: {argv: [ship]}}";
    let verdict = judge(&World::new("seal: auto", step), &["script", "ship"]);
    assert!(verdict.passed() && !verdict.is_sealed());
    assert!(verdict.warnings()[0].contains("the kernel is too old"));

    let mut world = World::new("seal: required", step);
    assert!(
        judge(&world, &["script", "ship"])
            .error()
            .unwrap()
            .contains("the kernel is too old")
    );
    assert_eq!(world.transcript(), [""; 0]);
    world.can_seal = true;
    assert!(judge(&world, &["script", "ship"]).is_sealed());
}

#[test]
fn the_exit_code_is_the_childs_unless_one_was_expected() {
    for (has_error, exit, expected, code) in [
        (false, 0, None, 0),
        (true, 0, None, 1),
        (false, 7, None, 7),
        (false, 7, Some(7), 0),
        (true, 7, Some(7), 1),
    ] {
        let mut verdict = Verdict::new("s.yaml");
        verdict.error = has_error.then(|| "an error".into());
        verdict.child = Some(ChildResult {
            exit,
            expected: expected.unwrap_or(0),
        });
        assert_eq!(exit_code(&verdict, expected), code);
    }
}

#[test]
fn stdin_is_read_only_for_a_step_that_otherwise_fits() {
    let world = World::new(
        "passthrough: [[vcs]]",
        "{match: {argv: [ship], stdin: input}, respond: {stdout: ok}}",
    );
    let session = world.session("a");
    assert!(matches!(
        world.call(&*session, "vcs").unwrap(),
        Answer::Given(Exit::Code(3))
    ));
    assert!(matches!(
        world.call(&*session, "ship").unwrap(),
        Answer::Given(Exit::Code(0))
    ));
    assert_eq!(
        world.transcript()[1..],
        ["real vcs", "read all", "write ok"]
    );
    assert!(verify(&*session, &world, false).passed());
}

#[test]
fn files_come_before_output_and_a_folders_mode_comes_last() {
    let files = "[{path: d, folder: true, mode: '0555'}, {path: d/f, content: x}]";
    let world = World::new(
        "",
        &format!("{{match: {{argv: [ship]}}, respond: {{stdout: ok, files: {files}}}}}"),
    );
    world.call(&*world.session("a"), "ship").unwrap();
    assert_eq!(
        world.transcript()[1..],
        [
            "folder /work/d",
            "file /work/d/f",
            "mode /work/d 555",
            "write ok"
        ]
    );
}

#[test]
fn a_file_behind_a_new_link_is_refused_and_not_forgiven() {
    let files = "[{path: out, link: /etc}, {path: out/x, content: x}]";
    let world = World::new(
        "",
        &format!("{{match: {{argv: [ship]}}, respond: {{stdout: ok, files: {files}}}}}"),
    );
    let session = world.session("a");
    let failure = world.call(&*session, "ship").err().unwrap().to_string();
    assert!(
        failure.starts_with("s.yaml:1: step 1: cannot write out/x: it resolves to /etc/x"),
        "{failure}"
    );
    assert_eq!(world.transcript()[1..], ["link /work/out"]);
    assert_eq!(
        verify(&*session, &world, true).failures(),
        [Failure::FailedCall(0)]
    );
}

#[test]
fn a_script_binds_captures_for_later_steps() {
    let ask = r#"{match: {argv: [ask]}, respond: {script: [{expect: '{{ .bind "x" }}'}, {wait: signal}, {stdout: bye}]}}"#;
    let tell = "{match: {argv: [tell, '{{ .capture.x }}']}}";
    let world = World::new("", &format!("{ask}, {tell}"));
    assert!(judge(&world, &["script", "ask", "tell input"]).passed());
    assert_eq!(
        world.transcript()[2..],
        ["read", "await signal", "write bye"]
    );
}

#[test]
fn a_ttl_spares_owned_sessions_and_a_refusal_makes_none() {
    let world = World::new("session: {ttl: 1m}", "{match: {argv: [ship]}}");
    let mut options = StartOptions::default();
    let services = world.services("owned");
    let _owned = start(
        &services,
        &options,
        load(&services, &options).unwrap(),
        &[],
        true,
    )
    .unwrap();
    world.session("idle");
    world.session("new");
    options.allowed_commands = Some(Vec::new());
    let refusal = resume_or_start(&world.services("refused"), &options)
        .err()
        .unwrap();
    assert!(refusal.to_string().contains("allows nothing"));
    let exists = |id| {
        world
            .sessions
            .open(&world.services(id).key)
            .unwrap()
            .is_some()
    };
    assert_eq!(
        ["owned", "idle", "new", "refused"].map(exists),
        [true, false, true, false]
    );
}
