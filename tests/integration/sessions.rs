//! Starting, finding and removing sessions.

use crate::sandbox::{BACKENDS, Sandbox};

const TWO_STEPS: &str = "
    - {match: {argv: [ship, a]}, respond: {stdout: A}}
    - {match: {argv: [ship, b]}, respond: {stdout: B}}";

#[test]
fn exec_passes_on_the_childs_exit_and_cleans_up() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, respond: {exit: 4}}");
    sandbox.tool("ship", "echo REAL").write("plain", "");
    for (command, code) in [
        ("ship", 4),
        ("./plain", 126),
        ("nowhere", 127),
        ("true", 1),
        ("sh -c 'kill $$'", 143),
    ] {
        sandbox
            .sh(&format!("cli-replay exec s.yaml -- {command}"))
            .ends(code, &[])
            .printed("");
    }
    sandbox.exec("--expect-exit 4", "ship").passes();
    sandbox
        .exec("--expect-exit 4", "ship; exit 5")
        .fails(&["code 5, not 4"]);
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn a_named_session_resumes_from_its_snapshot_on_its_own_backend() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with_steps(TWO_STEPS);
        let enter = "--no-trap --state-dir 'my state' --session \"../it's \\$1\" s.yaml";
        sandbox
            .sh(&format!(
                "eval \"$(cli-replay run --state-backend {backend} {enter})\"; ship a; \
                 cli-replay verify"
            ))
            .fails(&["1/2"]);
        sandbox.write("s.yaml", "broken");
        sandbox
            .sh(&format!(
                "eval \"$(cli-replay run {enter})\"; cd /; ship b && cli-replay verify && \
                 cli-replay clean"
            ))
            .prints("B");
        sandbox.sh("ls 'my state' | grep -v lock; true").prints("");
    }
}

#[test]
fn an_intercept_needs_nothing_but_its_own_place() {
    let sandbox = Sandbox::with_steps(TWO_STEPS);
    for installer in ["symlink", "copy"] {
        sandbox
            .exec(
                &format!("--installer {installer}"),
                r#"env -i PATH="$PATH" ship a; env -i "$(command -v ship)" b"#,
            )
            .prints("AB");
    }
    sandbox.exec("--installer cmd", "true").fails(&["Windows"]);
}

#[test]
fn a_hand_made_link_starts_its_session_once() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, calls: {min: 8, max: 8}}");
    sandbox
        .sh(r#"ln -s "$(command -v cli-replay)" ship; ./ship"#)
        .fails(&["CLI_REPLAY_SCENARIO"]);
    sandbox
        .sh(
            "export CLI_REPLAY_SCENARIO=s.yaml; for n in {1..8}; do ./ship & done; wait; \
             cli-replay verify && cli-replay clean",
        )
        .passes();
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn a_release_name_is_still_the_command_line_tool() {
    let version = format!("cli-replay {}\n", env!("CARGO_PKG_VERSION"));
    Sandbox::new()
        .sh(concat!(
            r#"ln -s "$(command -v cli-replay)" cli-replay-linux-amd64; "#,
            r#"./cli-replay-linux-amd64 --version"#,
        ))
        .prints(version);
}

#[test]
fn a_dry_run_and_a_refusal_leave_nothing() {
    let sandbox = Sandbox::with_steps(
        "- {match: {argv: [ship]}, respond: {delay: 2s, stdout: \"\\n$(touch ran)\"}}",
    );
    sandbox.exec("--dry-run", "touch ran").passes();
    // The dry run succeeds, and it is the code that it prints that silently ends the script.
    sandbox
        .sh("set -o pipefail; cli-replay run --dry-run s.yaml | tail -1")
        .prints("case $- in *i*) false ;; *) exit 1 ;; esac\n");
    let evaluated = sandbox.sh("eval \"$(cli-replay run --dry-run s.yaml)\"; touch ran");
    assert_eq!(evaluated.ends(1, &[]).printed("").stderr, "");
    sandbox
        .exec("--max-delay 1s", "touch ran")
        .fails(&["s.yaml:3", "2s", "--max-delay"]);
    sandbox
        .sh("CLI_REPLAY_STATE_BACKEND=mongo cli-replay exec s.yaml -- touch ran")
        .fails(&["mongo"]);
    sandbox
        .exec("--state-dir a:b", "touch ran")
        .fails(&["--state-dir", "PATH"]);
    sandbox
        .exec("--no-such-flag", "touch ran")
        .fails(&["--no-such-flag"]);
    sandbox.sh("ls -A").prints("s.yaml\nscript.sh\n");
}

#[test]
fn a_ttl_removes_only_idle_sessions_of_its_own_scenario() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with_scenario("session: {ttl: 1h}", TWO_STEPS)
            .env("CLI_REPLAY_STATE_BACKEND", backend);
        let age = "find .cli-replay ! -type l -exec touch -t 200101010000 {} +";
        sandbox
            .sh(&format!(
                "cp s.yaml other.yaml; cli-replay run s.yaml; \
                 cli-replay run other.yaml --session kept; {age}"
            ))
            .passes();
        sandbox
            .replay(&format!(
                "ship a; {age}; cli-replay clean --ttl 1h s.yaml; ship b"
            ))
            .ends(0, &["cleaned 1 expired session\n"])
            .printed("AB");
        sandbox
            .sh("cli-replay verify other.yaml --session kept")
            .fails(&["0/2"]);
        sandbox
            .sh("cli-replay clean --recursive .")
            .fails(&["--ttl"]);
        sandbox
            .sh("cli-replay clean --ttl 1h --recursive ..")
            .ends(0, &["cleaned 1 expired"]);
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}

#[test]
fn a_ttl_applies_when_a_session_starts_and_not_at_a_call() {
    let sandbox = Sandbox::with_scenario("session: {ttl: 1h}", TWO_STEPS);
    sandbox
        .replay(
            "cli-replay run s.yaml --session idle >/dev/null
            find .cli-replay ! -type l -exec touch -t 200101010000 {} +
            ship a 2>&1; ship b 2>&1",
        )
        .prints("AB");
    sandbox
        .replay("ship a; ship b")
        .ends(0, &["cleaned 1 expired session\n"]);
    assert_eq!(sandbox.leftovers(), [""; 0]);
}

#[test]
fn clean_follows_no_link() {
    let sandbox = Sandbox::with_steps(TWO_STEPS);
    let script = "cli-replay run s.yaml >/dev/null; mkdir precious sub; touch precious/file
        session=$(echo .cli-replay/session-*); ln -s $PWD/precious $session/link
        ln -s $PWD/precious ${session/session/debris}
        mkdir precious/${session#*/}; ln -s ../precious sub/.cli-replay
        cli-replay clean --ttl 1ns --recursive . && ! cli-replay clean --ttl 1ns sub/s.yaml &&
            ls precious | wc -l | tr -d ' '";
    sandbox.sh(script).prints("2\n");
}

#[test]
fn state_is_private_and_ignored_by_git() {
    for backend in BACKENDS {
        let script = "ship a; ship b; \
            find .cli-replay ! -type l ! -name .gitignore ! -path '*/programs/*' \\( -perm -004 -o -perm -040 \\); \
            cat .cli-replay/.gitignore";
        Sandbox::with_steps(TWO_STEPS)
            .exec(&format!("--state-backend {backend}"), script)
            .prints("AB*\n");
    }
}

#[test]
fn a_sqlite_session_does_not_wait_for_another() {
    let sandbox = Sandbox::with_steps(TWO_STEPS).env("CLI_REPLAY_STATE_BACKEND", "sqlite");
    let started = sandbox.sh(
        "eval \"$(cli-replay run --no-trap s.yaml)\"; ship a > /dev/null
        printf %s .cli-replay/session-*/session.db",
    );
    let database = sandbox
        .work
        .join(str::from_utf8(&started.passes().stdout).unwrap());
    let queue = std::fs::File::open(database.with_added_extension("lock")).unwrap();
    queue.lock().unwrap();
    let writer = rusqlite::Connection::open(database).unwrap();
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    sandbox.replay("ship a; ship b").prints("AB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_by_root_gives_the_sqlite_journal_to_the_owner_of_the_database() {
    let sandbox = Sandbox::with_steps(TWO_STEPS);
    if sandbox.sh("touch probe; chown 65534 probe").code != 0 {
        return;
    }
    let script = "ship a; database=$(echo .cli-replay/session-*/session.db)
        chown 65534 $database; ship b; stat -c %u $database-journal";
    sandbox
        .exec("--state-backend sqlite", script)
        .prints("AB65534\n");
}
