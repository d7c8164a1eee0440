//! Secrets reach the script, and nothing that is stored or reported.

use crate::sandbox::{BACKENDS, Sandbox};

const SECRET: &str = "tr0ub4dor&3";

#[test]
fn a_secret_is_left_out_of_arguments_streams_and_files() {
    let sandbox = Sandbox::new().env("DB_PASS", SECRET);
    let leak = concat!(
        r#"cat > /dev/null; echo "$DB_PASS" > "$1"; printf tr0ub; sleep .05; "#,
        r#"echo '4dor&3'; { seq 400000; echo "$DB_PASS"; } >&2"#,
    );
    let script = concat!(
        r#"echo "me:$DB_PASS" | base64 | leak out.txt "--password=$DB_PASS" 2> err; "#,
        r#"tail -1 err; cat out.txt"#,
    );
    let recorded = sandbox
        .tool("leak", leak)
        .record("-c leak --redact-env 'DB_*'", script);
    recorded
        .ends(0, &["redacted $DB_PASS"])
        .printed(format!("{SECRET}\n").repeat(3));
    assert!(
        !["tr0ub", "4dor", "dHIwdWI0"]
            .iter()
            .any(|piece| sandbox.stored().contains(piece))
    );
    let sandbox = sandbox.moved().env("DB_PASS", "another one");
    sandbox.replay(script).prints("REDACTED0001\n".repeat(3));
    sandbox
        .replay(&script.replace("--password", "--user"))
        .fails(&["received value:   --user=REDACTED"]);
}

#[test]
fn a_variable_that_a_flag_names_gets_a_placeholder_where_it_is_missing() {
    let sandbox = Sandbox::new();
    let script = r#"set -u; : "$PATH"; use "$ACCOUNT""#;
    sandbox
        .tool("use", "true")
        .write("script.sh", script)
        .sh("ACCOUNT=acct-448812 cli-replay record -o s.yaml -c use \
             --redact-env ACCOUNT --redact-env PATH -- bash script.sh")
        .passes();
    assert!(!sandbox.stored().contains("448812"));
    let sandbox = sandbox.moved();
    sandbox.replay(script).passes();
    sandbox.replay("use another").fails(&["unexpected call"]);
}

#[test]
fn a_secret_that_one_call_reveals_is_left_out_of_the_next() {
    let sandbox = Sandbox::new();
    sandbox
        .tool(
            "login",
            r#"echo '{"a": {"key": "k-12345678"}, "pin": 1234}'"#,
        )
        .tool("use", "true");
    let script =
        r#"key=$(login | cut -d'"' -f6); use "$key" PIN-99; OWN_TOKEN=made-later use made-later"#;
    sandbox
        .record(
            concat!(
                r"-c login,use --redact-json key --redact-json pin --redact 'PIN-\d+' ",
                r"--redact-env '*_TOKEN'",
            ),
            script,
        )
        .passes();
    assert!(
        !["1234", "99", "made-later"]
            .iter()
            .any(|piece| sandbox.stored().contains(piece)),
        "{}",
        sandbox.stored()
    );
    sandbox.disarm().replay(script).passes();
}

#[test]
fn detectors_are_on_unless_turned_off() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "x1".repeat(18));
    for (flag, is_stored) in [("", false), ("--no-default-redaction", true)] {
        sandbox
            .tool("use", "true")
            .record(&format!("-c use {flag}"), &format!("use {token}"))
            .passes();
        assert_eq!(sandbox.stored().contains(&token), is_stored);
    }
}

fn masking_sandbox() -> Sandbox {
    Sandbox::with_scenario(
        "security: {redact_env: [PASS]}",
        "- {match: {argv: [use], stdin: x}}",
    )
    .env("PASS", SECRET)
}

/// The state folder is gone once `exec` returns, so the script copies its files after its calls.
const COPY_STATE: &str = "find .cli-replay -type f ! -path '*/programs/*' -exec cat {} + > state";
const REPORTS: [&str; 3] = ["r.json", "r.xml", "r.txt"];

#[track_caller]
fn assert_masked(text: &str) {
    assert!(text.contains("REDACTED"), "nothing is masked in: {text}");
    assert!(!text.contains("tr0ub"), "the secret is in: {text}");
}

#[test]
fn replay_masks_diagnostics_the_journal_and_reports() {
    for backend in BACKENDS {
        let sandbox = masking_sandbox().env("CLI_REPLAY_STATE_BACKEND", backend);
        for call in [r#"use "$PASS""#, r#"echo "$PASS" | use"#] {
            let script = format!("{call} 2> diagnostic; {COPY_STATE}");
            for report in REPORTS {
                let outcome = sandbox.exec(&format!("--report-file {report}"), &script);
                outcome.fails(&["1 unexpected call"]).printed("");
                assert!(!sandbox.read("diagnostic").contains("tr0ub"));
                assert_masked(&sandbox.read("state"));
                assert_masked(&outcome.stderr);
                assert_masked(&sandbox.read(report));
            }
        }
    }
}

#[test]
fn a_call_with_an_empty_environment_is_masked_too() {
    let script = format!(r#"env -i PATH="$PATH" use "$PASS" 2> diagnostic; {COPY_STATE}"#);
    for backend in BACKENDS {
        let sandbox = masking_sandbox().env("CLI_REPLAY_STATE_BACKEND", backend);
        for report in REPORTS {
            let outcome = sandbox.exec(&format!("--report-file {report}"), &script);
            outcome.fails(&["1 unexpected call"]).printed("");
            assert_masked(&outcome.stderr);
            assert_masked(&sandbox.read(report));
            assert_masked(&sandbox.read("diagnostic"));
            assert_masked(&sandbox.read("state"));
        }
    }
}

#[test]
fn a_shell_quoted_secret_is_left_out() {
    let sandbox = Sandbox::new().env("DB_PASSWORD", r#"hunter2"x\y/z&q's"#);
    sandbox.tool("ship", "true");
    let script = r#"ship "$(printf %q "$DB_PASSWORD")" "${DB_PASSWORD//\'/\'\\\'\'}""#;
    let stored = sandbox.round_trip("-c ship", script, "").stored();
    assert!(!stored.contains("hunter2"), "{stored}");
}
