//! Whole recordings and reports, so that any change to one shows.

use insta::assert_snapshot;
use regex::Regex;

use crate::sandbox::Sandbox;

const SHIP: &str = r#"case $1 in
version) echo 1.4 ;;
token) echo "token: plum4otter9kettle" ;;
build) mkdir -p "$3"; echo built > "$3/app" ;;
apply) cat >/dev/null; echo "applied"; echo "slow" >&2 ;;
status) echo pending; exit 3 ;;
ask) printf 'Sure? '; read -r answer; echo "got $answer" ;;
serve) while read -r line; do echo '{"jsonrpc":"2.0","id":1,"result":{}}'; done ;;
esac"#;

const DEPLOY: &str = r#"version=$(ship version)
notes=$(mktemp); echo "release $version" > "$notes"
ship announce --file "$notes" --config "$HOME/.shiprc"
token=$(ship token | cut -d' ' -f2)
ship build --out "$PWD/dist"
echo "replicas: 3" | STAGE=prod ship apply --token "$token"
for try in 1 2; do ship status; done
echo "deployed $version"
"#;

/// All that a command line prints and its exit code, without what differs between runs and machines.
fn transcript(sandbox: &Sandbox, line: &str) -> String {
    let outcome = sandbox.sh(&format!("umask 022; {{ {line}; }} 2>&1"));
    let mut text = String::from_utf8(outcome.stdout).unwrap();
    let root = regex::escape(&sandbox.root.display().to_string());
    for (varying, fixed) in [
        (
            &*format!(r"{root}/tmp/cli-replay-run-\w+(/copy{root})?"),
            "SANDBOX",
        ),
        (&root, "ROOT"),
        (r"tmp\.\w{10}", "tmp.NAME"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID"),
        (r"\d{4}-\d\d-\d\dT[\d:.+Z]+", "DATE"),
        (r"\[ *\d+\.\d+s\]", "[TIME]"),
        (r#"(time="|"seconds": |"started": )[\d.e-]+"#, "${1}TIME"),
    ] {
        text = Regex::new(varying)
            .unwrap()
            .replace_all(&text, fixed)
            .into();
    }
    format!("{text}exit {}", outcome.code)
}

fn recorded() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", SHIP).write("deploy.sh", DEPLOY);
    let line = "cli-replay record --check --expect-output --watch-env STAGE -o s.yaml -c ship bash deploy.sh >/dev/null && cat s.yaml";
    let recording = transcript(&sandbox, line);
    sandbox.disarm();
    (sandbox, recording)
}

#[test]
fn the_recording_of_a_script_and_the_reports_on_it() {
    if !crate::isolation::has_barrier() {
        return;
    }
    let (sandbox, recording) = recorded();
    assert_snapshot!("recording", recording);
    assert_snapshot!("faults", transcript(&sandbox, "cli-replay faults s.yaml"));

    let changed = DEPLOY
        .replace("replicas: 3", "replicas: 0")
        .replace("1 2", "1");
    sandbox.write("deploy.sh", changed);
    assert_snapshot!("test", transcript(&sandbox, "cli-replay test"));
    for format in ["json", "junit"] {
        let line = format!(
            "cli-replay exec --report-file ../report --format {format} s.yaml >/dev/null 2>&1; cat ../report"
        );
        assert_snapshot!(format, transcript(&sandbox, &line));
    }
    assert_snapshot!(
        "update",
        transcript(&sandbox, "cli-replay update --diff s.yaml")
    );
}

#[test]
fn the_recordings_of_conversations() {
    if !crate::isolation::has_barrier() {
        return;
    }
    let sandbox = Sandbox::new();
    let script = r#"coproc ship ask; read -r -d ' ' _ <&"${COPROC[0]}"; echo yes >&"${COPROC[1]}"; wait
ship serve < request"#;
    let request = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    sandbox
        .tool("ship", SHIP)
        .write("talk.sh", script)
        .write("request", format!("{request}\n"));
    let line = "cli-replay record -o s.yaml -c ship bash talk.sh >/dev/null && cat s.yaml";
    assert_snapshot!("conversations", transcript(&sandbox, line));
}
