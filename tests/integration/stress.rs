//! Load and kills, on both backends, sealed and not. `CLI_REPLAY_STRESS=full` runs them at full size.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::sandbox::{BACKENDS, BINARY, Sandbox, skip};

fn size(quick: usize, full: usize) -> usize {
    if std::env::var("CLI_REPLAY_STRESS").is_ok_and(|size| size == "full") {
        full
    } else {
        quick
    }
}

fn can_seal() -> bool {
    let trial = Sandbox::with_steps("- {match: {argv: [ship]}}").exec("--seal required", "ship");
    let is_refused = trial.stderr.contains("the seal is required, but");
    if is_refused && cfg!(target_os = "linux") {
        skip(&trial.stderr);
    }
    !is_refused
}

/// A sandbox for each backend, with the seal and without. Under it, `$SHIP` is a call by path.
fn sandboxes(meta: &str, steps: &str) -> Vec<Sandbox> {
    let mut modes = vec![("off", "ship")];
    if can_seal() {
        modes.push(("required", "/nowhere/ship"));
    }
    let mut sandboxes = Vec::new();
    for backend in BACKENDS {
        for (seal, ship) in &modes {
            let sandbox = Sandbox::with_scenario(meta, steps)
                .env("CLI_REPLAY_STATE_BACKEND", backend)
                .env("CLI_REPLAY_SEAL", seal)
                .env("SEAL", seal)
                .env("SHIP", ship);
            sandboxes.push(sandbox);
        }
    }
    sandboxes
}

#[test]
fn concurrent_callers_are_each_served_once() {
    let calls = size(4, 100);
    let steps = (0..64 * calls)
        .map(|n| format!("- {{match: {{argv: [ship]}}, respond: {{stdout: \"{n}\\n\"}}}}\n"));
    let answers = String::from_iter((0..64 * calls).map(|n| format!("{n}\n")));
    let script = format!(
        "for caller in {{1..64}}; do for call in {{1..{calls}}}; do $SHIP; done & done | sort -n"
    );
    for sandbox in sandboxes("order: any", &String::from_iter(steps)) {
        sandbox.replay(&script).prints(&answers);
    }
}

#[test]
fn concurrent_sessions_race_creation_and_cleanup() {
    let sessions = size(32, 256);
    let script = format!(
        "(until [ -e done ]; do
            cli-replay clean --ttl 1ns s.yaml 2>/dev/null || echo clean failed
        done) &
        for n in {{1..{sessions}}}; do
            cli-replay exec s.yaml -- sh -c '$SHIP; $SHIP' || echo failed &
        done | cat
        touch done; wait"
    );
    let step = "- {match: {argv: [ship]}, calls: {min: 2}, respond: {stdout: .}}";
    for sandbox in sandboxes("session: {ttl: 1ms}", step) {
        sandbox.sh(&script).prints("..".repeat(sessions));
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}

/// A command to kill, and how long it takes when it is left alone.
pub struct Victim<F> {
    command: F,
    span: Duration,
}

impl<F: Fn() -> Command> Victim<F> {
    /// The span is the median of three runs, since one slow run would lengthen every wait.
    pub fn timed(command: F) -> Self {
        let mut spans = [(); 3].map(|()| {
            let mut command = command();
            let began = Instant::now();
            assert!(command.status().unwrap().success());
            began.elapsed()
        });
        spans.sort();
        Self {
            command,
            span: spans[1],
        }
    }

    pub fn kill_at_random(&self, times: usize) {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..times {
            let mut child = (self.command)().spawn().unwrap();
            std::thread::sleep(self.span.mul_f64(random.f64()));
            child.kill().unwrap();
            assert!(child.wait().unwrap().code().is_none_or(|code| code == 0));
        }
    }
}

const BINDING_STEP: &str = concat!(
    r#"- {match: {argv: [ship, '{{ .bind "v" }}']}, calls: {max: unlimited}, "#,
    r#"respond: {stdout: .}}"#,
);

#[test]
fn killed_calls_leave_the_state_whole_and_no_output_uncounted() {
    for backend in BACKENDS {
        let sandbox = Sandbox::with_steps(BINDING_STEP);
        let entered = sandbox.sh(&format!(
            "eval \"$(cli-replay run --no-trap --session s --state-backend {backend} \
             s.yaml)\"; printf %s \"$(command -v ship)\""
        ));
        let ship = PathBuf::from(str::from_utf8(&entered.passes().stdout).unwrap());
        let output = File::create(sandbox.work.join("out")).unwrap();
        let call = Victim::timed(|| {
            let mut command = sandbox.command(&ship);
            command
                .arg("x".repeat(5000))
                .stdout(output.try_clone().unwrap());
            command
        });
        call.kill_at_random(size(300, 10_000));
        let report = sandbox
            .sh("cli-replay verify s.yaml --session s --format json")
            .passes()
            .json();
        assert!(
            report["steps"][0]["call_count"].as_u64().unwrap() >= output.metadata().unwrap().len()
        );
    }
}

/// Only a child of `exec` can be sealed, so here the script does the killing.
#[test]
fn calls_that_a_script_kills_leave_its_session_whole() {
    let script = format!(
        "RANDOM=5; $SHIP x
        for call in {{1..{}}}; do
            $SHIP x &
            for ((spins = RANDOM % 2000; spins > 0; spins--)); do :; done
            kill -9 $!; wait $!
        done 2>/dev/null
        $SHIP x",
        size(30, 1000)
    );
    for sandbox in sandboxes("", BINDING_STEP) {
        let outcome = sandbox.exec("--report-file r.json", &script);
        let answered = outcome.passes().stdout.len() as u64;
        let report = sandbox.sh("cat r.json").json();
        assert!((2..=report["steps"][0]["call_count"].as_u64().unwrap()).contains(&answered));
    }
}

#[test]
fn clean_reclaims_what_killed_commands_leave() {
    for sandbox in sandboxes("", "- {match: {argv: [ship]}}") {
        sandbox.tool("big", "seq $(($$ % 100 + 2000))");
        let commands = [
            "exec s.yaml -- $SHIP",
            "record --seal $SEAL -o r.yaml -c big -- big",
            "clean s.yaml --session s",
        ];
        // All are timed first, so that `clean` is killed amid what the others have left.
        let victims = commands.map(|arguments| {
            let sandbox = &sandbox;
            Victim::timed(move || {
                if arguments.starts_with("clean") {
                    sandbox
                        .sh("cli-replay run --seal off --session s s.yaml")
                        .passes();
                }
                let mut command = sandbox.command("sh");
                command
                    .args(["-c", &format!("exec \"$0\" {arguments}"), BINARY])
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                command
            })
        });
        for victim in victims {
            victim.kill_at_random(size(25, 500));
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

#[test]
fn no_verdict_is_lost_among_many_writers_or_to_killed_ones() {
    let writers = size(16, 256);
    for sandbox in sandboxes("", "- {match: {argv: [ship]}}") {
        sandbox.sh("cp s.yaml killed.yaml").passes();
        let victim = Victim::timed(|| {
            let mut command = sandbox.command(BINARY);
            command
                .args("exec --results r.db killed.yaml -- ship".split(' '))
                .stderr(Stdio::null());
            command
        });
        let script = format!(
            "seq {writers} | xargs -P{writers} -I@ cli-replay exec --results r.db s.yaml -- $SHIP"
        );
        std::thread::scope(|scope| {
            scope.spawn(|| victim.kill_at_random(size(25, 500)));
            sandbox.sh(&script).passes();
        });

        let report = sandbox.sh("cli-replay report r.db --format json").json();
        assert_eq!(report["error"], serde_json::Value::Null);
        let tests = report["tests"].as_array().unwrap();
        let (spared, killed): (Vec<_>, Vec<_>) =
            tests.iter().partition(|test| test["file"] == "s.yaml");
        assert_eq!(spared.len(), writers);
        assert!(spared.iter().all(|test| test["passed"] == true));
        for test in killed {
            match test["error"].as_str() {
                Some(error) => assert!(error.contains("was killed"), "{error}"),
                None => assert_eq!(test["calls"][0]["outcome"], "matched"),
            }
        }
    }
}
