//! Load and kills, on both backends. `CLI_REPLAY_STRESS=full` runs them at full size.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::{BACKENDS, BINARY, Sandbox};

fn size(quick: usize, full: usize) -> usize {
    if std::env::var("CLI_REPLAY_STRESS").is_ok_and(|size| size == "full") {
        full
    } else {
        quick
    }
}

#[test]
fn concurrent_callers_are_each_served_once() {
    let calls = size(4, 100);
    for backend in BACKENDS {
        let steps = (0..64 * calls)
            .map(|n| format!("- {{match: {{argv: [ship]}}, respond: {{stdout: \"{n}\\n\"}}}}\n"));
        let sandbox = Sandbox::with_scenario("order: any", &steps.collect::<String>())
            .env("CLI_REPLAY_STATE_BACKEND", backend);
        let script = format!(
            "for caller in {{1..64}}; do for call in {{1..{calls}}}; do ship; done & done | sort -n"
        );
        sandbox.replay(&script).prints(
            (0..64 * calls)
                .map(|n| format!("{n}\n"))
                .collect::<String>(),
        );
    }
}

#[test]
fn concurrent_sessions_race_creation_and_cleanup() {
    let sessions = size(32, 256);
    for backend in BACKENDS {
        let sandbox = Sandbox::with_scenario(
            "session: {ttl: 1ms}",
            "- {match: {argv: [ship]}, calls: {min: 2}, respond: {stdout: .}}",
        );
        let script = format!(
            "(until [ -e done ]; do
                cli-replay clean --ttl 1ns s.yaml 2>/dev/null || echo clean failed
            done) &
            for n in {{1..{sessions}}}; do
                cli-replay exec --state-backend {backend} s.yaml -- sh -c 'ship; ship' ||
                    echo failed &
            done | cat
            touch done; wait"
        );
        sandbox.sh(&script).prints("..".repeat(sessions));
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}

/// Learns how long a command takes, and then kills it at random moments of that span.
fn kill_at_random(times: usize, mut command: impl FnMut() -> Command) {
    let began = Instant::now();
    for _ in 0..3 {
        assert!(command().status().unwrap().success());
    }
    let span = began.elapsed() / 3;
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..times {
        let mut child = command().spawn().unwrap();
        std::thread::sleep(span.mul_f64(random.f64()));
        child.kill().unwrap();
        assert!(child.wait().unwrap().code().is_none_or(|code| code == 0));
    }
}

#[test]
fn killed_calls_leave_the_state_whole_and_no_output_uncounted() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with_steps(concat!(
            r#"- {match: {argv: [ship, '{{ .bind "v" }}']}, calls: {max: unlimited}, "#,
            r#"respond: {stdout: .}}"#,
        ));
        let entered = sandbox.sh(&format!(
            "eval \"$(cli-replay run --no-trap --session s --state-backend {backend} \
             s.yaml)\"; printf %s \"$(command -v ship)\""
        ));
        let ship = PathBuf::from(str::from_utf8(&entered.passes().stdout).unwrap());
        let output = File::create(sandbox.work.join("out")).unwrap();
        kill_at_random(size(300, 10_000), || {
            let mut command = sandbox.command(&ship);
            command
                .arg("x".repeat(5000))
                .stdout(output.try_clone().unwrap());
            command
        });
        let report = sandbox
            .sh("cli-replay verify s.yaml --session s --format json")
            .passes()
            .json();
        assert!(
            report["steps"][0]["call_count"].as_u64().unwrap() >= output.metadata().unwrap().len()
        );
    }
}

#[test]
fn clean_reclaims_what_killed_commands_leave() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}}")
            .env("CLI_REPLAY_STATE_BACKEND", backend);
        sandbox.tool("big", "seq $(($$ % 100 + 2000))");
        for arguments in [
            "exec s.yaml -- ship",
            "record -o r.yaml -c big -- big",
            "clean s.yaml --session s",
        ] {
            kill_at_random(size(25, 500), || {
                if arguments.starts_with("clean") {
                    sandbox.sh("cli-replay run --session s s.yaml").passes();
                }
                let mut command = sandbox.command(BINARY);
                command
                    .args(arguments.split(' '))
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                command
            });
        }
        // The system ends the children of a killed command a moment after it.
        std::thread::sleep(Duration::from_millis(200));
        sandbox
            .disarm()
            .sh(
                "cli-replay exec r.yaml -- big > out && cli-replay clean s.yaml --session s && \
                 head -1 out",
            )
            .prints("1\n");
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}
