//! Folders other than the working one whose paths differ between machines.

use crate::sandbox::Sandbox;

#[test]
fn a_path_above_the_working_folder_counts_from_the_repository() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", r#"echo "$1""#)
        .write(".git/HEAD", "")
        .write("app.yaml", "one")
        .write("tests/unit/.keep", "")
        .write(
            "deploy.sh",
            r#"cd "$(dirname "$0")"; [ "$(ship "$PWD/app.yaml")" = "$PWD/app.yaml" ]"#,
        )
        .sh("cd tests/unit; cli-replay record -o s.yaml -c ship -- sh ../../deploy.sh")
        .ends(0, &["as CLI_REPLAY_REPO"]);
    let replay = "cd tests/unit; cli-replay exec s.yaml -- sh ../../deploy.sh";
    let sandbox = sandbox.moved();
    sandbox.sh(&format!("rm -r .git; {replay}")).passes();
    sandbox
        .write(
            "deploy.sh",
            r#"cd ../..; echo two > app.yaml; ship "$PWD/app.yaml""#,
        )
        .sh(replay)
        .fails(&["app.yaml", "changed"]);
}

#[test]
fn a_repository_that_no_call_mentions_is_not_stored() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "true")
        .sh("mkdir .git tests; cd tests; cli-replay record -o s.yaml -- ship")
        .passes();
    assert!(!sandbox.read("tests/s.yaml").contains("dirs"));
}

#[test]
fn a_replay_is_told_a_named_folder_by_a_flag_or_the_environment() {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", r#"echo "$1""#)
        .record("-c ship --dir DATA=/srv/one/", "ship /srv/one/x")
        .prints("/srv/one/x\n");
    assert!(!sandbox.stored().contains("/srv"));
    sandbox.disarm();
    sandbox
        .exec("--dir DATA=/srv/two", "ship /srv/two/x")
        .prints("/srv/two/x\n");
    sandbox
        .exec("--dir DATA=/srv/two", "ship /srv/one/x")
        .fails(&["/srv/two/x"]);
    sandbox
        .replay("ship /srv/one/x")
        .fails(&["pass --dir DATA=PATH"]);
    let sandbox = sandbox.env("DATA", "/srv/three");
    sandbox.replay("ship /srv/three/x").passes();
    sandbox
        .exec("--dir DATA=/srv/two", "ship /srv/two/x")
        .passes();
}

#[test]
fn a_relative_folder_needs_no_flag_in_a_replay() {
    let sandbox = Sandbox::new();
    let script = r#"ship "$(dirname "$PWD")/cache/x""#;
    sandbox
        .tool("ship", "true")
        .record("-c ship --dir CACHE=../cache", script)
        .passes();
    sandbox.moved().replay(script).passes();
}

#[test]
fn a_bad_name_is_refused() {
    let sandbox = Sandbox::with_scenario("dirs: {any: x}", "- match: {argv: [ship]}");
    sandbox.replay("ship").fails(&["any is reserved"]);
    sandbox.exec("--dir DATA", "ship").fails(&["NAME=PATH"]);
    sandbox.exec("--dir a-b=x", "ship").fails(&["must match"]);
}

#[test]
fn a_resumed_session_keeps_its_folders() {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship]}");
    let run = "cli-replay run --session a --no-trap s.yaml --dir";
    sandbox
        .sh(&format!("{run} D=/one && {run} D=/one"))
        .passes();
    sandbox
        .sh(&format!("{run} D=/two"))
        .fails(&["not started with that --dir D"]);
}

#[test]
fn a_slash_at_the_end_of_tmpdir_makes_no_difference() {
    let script = r#"ship "$TMPDIR/build.log" "$TMPDIR" "${TMPDIR%/}/x""#;
    for (recorded, replayed) in [("/", ""), ("", "/")] {
        let sandbox = Sandbox::new();
        sandbox.tool("ship", "true").write("script.sh", script);
        let record = "cli-replay record -o s.yaml -c ship -- bash script.sh";
        sandbox
            .sh(&format!("TMPDIR=$TMPDIR{recorded} {record}"))
            .passes();
        let replay = "cli-replay exec s.yaml -- bash script.sh";
        sandbox
            .moved()
            .sh(&format!("TMPDIR=$TMPDIR{replayed} {replay}"))
            .passes();
    }
}
