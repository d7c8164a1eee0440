//! An unknown value is a secret, and hiding a secret weakens no check.

use crate::no_flags::{Recorded, machine};
use crate::sandbox::{Sandbox, has};

const UNKNOWN: &str = "qT7kZ2pXw9Bm4NcR8tY3hJd6";

#[track_caller]
fn assert_hidden(sandbox: &Sandbox, secret: &str) {
    let search =
        format!("! grep -ra -e '{secret}' tests && cli-replay validate --secrets tests/*.yaml");
    sandbox.sh(&search).passes();
}

#[test]
fn a_generated_value_is_followed_and_an_id_stays() {
    let Some(sandbox) = machine() else { return };
    let id = "Zr8Kq2Wm5Xv9Bn3Lc7Td";
    sandbox.tool("issue", &format!("echo {UNKNOWN} id={id}"));
    let script = r#"read -r value id < <(issue); ship use "$value" "${id#id=}""#;
    let recorded = Recorded::of(sandbox, script);
    assert_hidden(&recorded.sandbox, UNKNOWN);
    assert!(
        recorded
            .text()
            .contains(&format!("use, REDACTED0001, {id}"))
    );
    recorded.changed("$value", "other").fails(&["other"]);
}

#[test]
fn keep_stores_a_value_and_the_search_accepts_it() {
    let Some(sandbox) = machine() else { return };
    sandbox.tool("issue", &format!("echo {UNKNOWN}"));
    let recorded = Recorded::with(sandbox, "", "--keep '^qT7'", "issue");
    assert!(recorded.text().contains(UNKNOWN));
    let search = "cli-replay validate --secrets tests/*.yaml";
    recorded.sandbox.sh(search).passes();
}

#[test]
fn a_generated_constant_of_the_script_is_checked_by_its_digest() {
    let Some(sandbox) = machine() else { return };
    let recorded = Recorded::of(sandbox, &format!("ship plan {UNKNOWN}"));
    assert_hidden(&recorded.sandbox, UNKNOWN);
    recorded.changed("qT7", "qT8").fails(&["unexpected"]);
}

#[test]
fn a_constant_that_the_script_looks_for_in_an_answer_is_kept() {
    let Some(sandbox) = machine() else { return };
    sandbox.may_warn("meta.recorded.keep");
    sandbox.tool("plans", &format!("echo {UNKNOWN}"));
    let recorded = Recorded::of(sandbox, &format!("set -e; plans | grep -q {UNKNOWN}; ship"));
    assert!(recorded.summary.contains("meta.recorded.keep"));
}

#[test]
fn a_marked_null_under_a_secret_name_is_a_setting() {
    let Some(sandbox) = machine() else { return };
    let script = r#"[ "$ZIP_PASSWORD" = "**None**" ] || ship encrypt; ship upload"#;
    let recorded = Recorded::with(sandbox, "ZIP_PASSWORD='**None**'", "", script);
    assert!(recorded.text().contains("ZIP_PASSWORD: '**None**'"));
}

#[test]
fn an_everyday_password_is_hidden_only_where_it_stands_as_one() {
    let Some(sandbox) = machine() else { return };
    sandbox.tool("db", "echo postgres:16 is up");
    let script = r#"set -e; db -U postgres "$DB_PASSWORD" "url=u:$DB_PASSWORD" | grep postgres:16"#;
    let recorded = Recorded::with(sandbox, "DB_PASSWORD=postgres", "", script);
    let argv = r#"postgres, '{{ .secret "DB_PASSWORD" }}', 'url=u:{{ .secret "DB_PASSWORD" }}'"#;
    assert!(recorded.text().contains(argv), "{}", recorded.text());
    recorded.changed("-U postgres", "-U root").fails(&["root"]);
    recorded
        .changed("u:$DB_PASSWORD", "u:postgres")
        .fails(&["unexpected"]);
}

#[test]
fn what_the_script_derives_from_a_secret_is_derived_from_its_placeholder() {
    let Some(sandbox) = machine() else { return };
    let script = r#"take -- - <<< "Authorization: Basic $(printf 'me:%s' "$API_TOKEN" | base64)""#;
    let recorded = Recorded::with(sandbox, "API_TOKEN=k3v9-x7q2-m5t8", "", script);
    let with_real_token =
        "API_TOKEN=k3v9-x7q2-m5t8 cli-replay exec tests/deploy.yaml -- ./deploy.sh";
    recorded.sandbox.sh(with_real_token).passes();
    recorded.changed("API_TOKEN", "API_TOKN").fails(&["stdin"]);
}

#[test]
fn one_of_the_scripts_own_secrets_does_not_pass_for_another() {
    let Some(sandbox) = machine() else { return };
    let script =
        "A_PASSWORD=Walnut-5512\nB_PASSWORD=Heron-9021\nship a $A_PASSWORD; ship b $B_PASSWORD";
    let recorded = Recorded::of(sandbox, script);
    assert_hidden(&recorded.sandbox, "Walnut");
    recorded.changed("Walnut", "Rotated").passes();
    recorded.changed("b $B_", "b $A_").fails(&["unexpected"]);
}

#[test]
fn archives_and_utf16_are_stored_with_placeholders() {
    if !has(&["iconv", "python3"]) {
        return;
    }
    for (pack, unpack) in [
        ("gzip < key", "gzip -d"),
        ("tar cz key link", "tar xzO key"),
        (
            "python3 -m zipfile -c z key; cat z",
            "python3 -m zipfile -e in z; cat z/key",
        ),
        ("iconv -t UTF-16 key", "iconv -f UTF-16"),
        ("iconv -t UTF-16BE key", "iconv -f UTF-16BE"),
        ("gzip < key | base64", "base64 -d | gzip -d"),
    ] {
        let sandbox = Sandbox::new();
        let tool = format!("cd $(mktemp -d); echo the {UNKNOWN} > key; ln -s key link; {pack}");
        sandbox.tool("ship", &tool);
        let script = format!("cd $(mktemp -d); ship > in; ({unpack}) < in");
        sandbox.record("-c ship --no-check", &script).passes();
        sandbox.sh("cli-replay validate --secrets s.yaml").passes();
        sandbox.replay(&script).prints("the REDACTED0001\n");

        sandbox.record("--no-default-redaction", &script).passes();
        let search = sandbox.sh("cli-replay validate --secrets s.yaml >&2");
        search.fails(&["looks generated"]);
        sandbox
            .sh("cli-replay update --redact-secrets s.yaml")
            .passes();
        sandbox.replay(&script).prints("the REDACTED0001\n");
    }
}

#[test]
fn an_archive_that_nests_without_end_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo x | gzip | gzip | gzip | gzip | gzip | gzip");
    let recorded = sandbox.record("-c ship --no-check", "ship > /dev/null");
    recorded.ends(3, &["inside each other", "--omit"]);
}

#[test]
fn a_private_key_keeps_its_frame_and_no_form_of_it_is_stored() {
    if !has(&["openssl"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .sh("openssl genpkey -algorithm ed25519 -out key")
        .passes();
    let script =
        "openssl pkey -in key -text | head -n 6; openssl pkey -in key -outform DER | tr -d '*'";
    sandbox.record("-c openssl --no-check", script).passes();
    let frame = "-----BEGIN PRIVATE KEY-----\nREDACTED0001\n-----END PRIVATE KEY-----\n";
    let numbers = "ED25519 Private-Key:\npriv:\n    REDACTED0002\n";
    sandbox.replay(script).prints([frame, numbers].concat());
}

#[test]
fn a_known_secret_is_found_in_pieces() {
    let sandbox = Sandbox::new().env("API_TOKEN", "plum4otter9kettle");
    sandbox.tool(
        "ship",
        r#"printf '{"n":"a","text":"%s"}\n' 'it is plum4' otter9 kettle."#,
    );
    sandbox.record("-c ship --no-check", "ship").passes();
    let texts =
        ["it is REDACTED0001", "", "."].map(|it| format!("{{\"n\":\"a\",\"text\":\"{it}\"}}\n"));
    sandbox.replay("ship").prints(texts.concat());
}

#[test]
fn an_update_gives_no_placeholder_to_a_real_tool() {
    for new_call in [
        "ship set $p",
        "echo $p | ship set",
        "echo $p > f; ship set --file=f",
        "P=$p ship set",
    ] {
        let sandbox = Sandbox::new();
        sandbox.tool(
            "ship",
            &format!("[ $1 = set ] && touch $HOME/ran; echo {UNKNOWN}"),
        );
        sandbox.write("s.sh", "p=$(ship issue)\n");
        sandbox
            .sh("cli-replay record -o s.yaml -c ship -- sh s.sh")
            .passes();
        sandbox.write("s.sh", format!("p=$(ship issue)\n{new_call}\n"));
        let update = sandbox.sh("cli-replay update --record new s.yaml");
        update.fails(&["placeholder", "--record all"]);
        sandbox.sh("test ! -e $HOME/ran").passes();
    }
}

#[test]
fn update_removes_a_secret_from_what_is_stored_and_runs_nothing() {
    let Some(sandbox) = machine() else { return };
    sandbox.tool("whose", "seq 2000; echo acct-77120945");
    let recorded = Recorded::of(sandbox, "ship $(whose | tail -1) acct-5550001 > /dev/null");
    let update = "cli-replay update --redact 'acct-[0-9]+' tests";
    let dry = recorded.sandbox.sh(&format!("{update} --diff >&2"));
    assert!(!dry.fails(&["secrets to remove"]).stderr.contains("7712"));
    recorded.sandbox.sh(update).passes();
    assert_hidden(&recorded.sandbox, "acct-");
    recorded.sandbox.sh("cli-replay test").passes();
}

#[test]
fn a_stored_secret_is_found_and_removed_in_any_field() {
    let sandbox = Sandbox::new();
    sandbox.may_warn("the updated test does not pass");
    let scenario = |value: &str| {
        format!(
            "meta: {{name: s, description: \"for {value}1\"}}
run:
  command: ['true']
  files: [{{path: start, content: \"{value}2\"}}]
expect:
  files: [{{path: end, content: \"{value}3\"}}]
steps:
  - match: {{argv: [ship], cwd: \"{value}4\", stdin_json: {{\"{value}5\": [\"{value}6\"]}}}}
    respond: {{exit: 0}}
"
        )
    };
    sandbox.write("s.yaml", scenario("acct-555000"));
    sandbox
        .sh("cli-replay update --redact 'acct-[0-9]+' s.yaml; cli-replay validate s.yaml && ! grep acct- s.yaml")
        .passes();

    let escaped = UNKNOWN.replace('w', r"\x77").replace('8', r"\x38");
    sandbox.write("s.yaml", scenario(&escaped));
    let validated = sandbox.sh("cli-replay validate --secrets s.yaml");
    validated.fails(&["s.yaml:1: holds a secret", "s.yaml:4: holds a secret"]);
}

#[test]
fn the_next_run_removes_what_a_killed_recording_left() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", &format!("echo {UNKNOWN}"));
    sandbox
        .sh("cli-replay record -o s.yaml -c ship --no-check -- sh -c ship")
        .passes();
    let killed =
        "cli-replay record -o k.yaml -c ship --no-check --seal off -- sh -c 'ship; kill -9 $PPID'";
    sandbox
        .sh(&format!("{killed}; grep -raq {UNKNOWN} .cli-replay"))
        .passes();
    sandbox
        .sh(&format!(
            "sleep 0.3; cli-replay test s.yaml && ! grep -ra {UNKNOWN} ."
        ))
        .passes();
}
