//! With no flags, a recording holds no secret and still replays.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::sandbox::Sandbox;

fn invented(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..24).map(|_| random.alphanumeric()).collect()
}

/// `store` prints this output, and `use` takes anything.
fn with_store(output: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("store", &format!("cat <<'END'\n{output}\nEND"));
    sandbox.tool("use", "true");
    sandbox
}

#[track_caller]
fn assert_left_out_and_replays(sandbox: &Sandbox, script: &str, secrets: &[&str]) {
    sandbox.record("-c store,use", script).passes();
    let stored = sandbox.stored();
    for secret in secrets {
        assert!(!stored.contains(secret), "{stored}");
    }
    sandbox.sh("cli-replay validate --secrets s.yaml").passes();
    sandbox.disarm().replay(script).passes();
}

fn kubernetes_secret(first: &str, second: &str) -> String {
    let [first, second] = [first, second].map(|value| BASE64_STANDARD.encode(value));
    format!("data:\n  a: {first}\n  b: {second}\nkind: Secret")
}

const DECODE_BOTH: &str = r#"all=$(store); get() { echo "$all" | sed -n "s/  $1: //p" | base64 -d; }
a=$(get a); b=$(get b); use "$a" "$(printf me:%s "$b" | base64)""#;

#[test]
fn a_printed_secret_is_followed_through_decoding_and_encoding() {
    let (first, second) = (invented(1), invented(2));
    let sandbox = with_store(&kubernetes_secret(&first, &second));
    assert_left_out_and_replays(
        &sandbox,
        DECODE_BOTH,
        &[&first, &second, &BASE64_STANDARD.encode(&first)],
    );
    for wrong in [
        DECODE_BOTH.replace("get a", "get b"),
        DECODE_BOTH.replace("(get b", "(get a"),
    ] {
        sandbox.replay(&wrong).fails(&["use"]);
    }
}

#[test]
fn a_secret_that_is_piped_to_a_call_that_started_first_is_its_placeholder() {
    let secret = invented(11);
    let login = BASE64_STANDARD.encode(format!("me:{secret}"));
    let sandbox = with_store(&kubernetes_secret(
        &format!(r#"{{"auth": "{login}"}}"#),
        &secret,
    ));
    sandbox.tool("use", "cat > /dev/null");
    let script = "{ sleep .2; store; } | use";
    assert_left_out_and_replays(
        &sandbox,
        script,
        &[&secret, &BASE64_STANDARD.encode(&secret)],
    );
    assert!(!sandbox.stored().contains(".secret"));
}

#[test]
fn placeholders_do_not_depend_on_the_secrets() {
    let steps = [1, 3].map(|seed| {
        let sandbox = with_store(&kubernetes_secret(&invented(seed), &invented(seed + 1)));
        sandbox.record("-c store,use", DECODE_BOTH).passes();
        sandbox.stored().split_once("steps:").unwrap().1.to_owned()
    });
    assert_eq!(steps[0], steps[1]);
}

#[test]
fn a_short_or_escaped_secret_that_is_passed_on_still_replays() {
    let script = r#"use "$(store | cut -d'"' -f4 | sed 's/\\u0026/\&/')""#;
    for (printed, piece) in [("wxyz", "wxyz"), (r"plum\u0026tart-7", "tart-7")] {
        let sandbox = with_store(&format!(r#"{{"password": "{printed}"}}"#));
        assert_left_out_and_replays(&sandbox, script, &[piece]);
    }
}

#[test]
fn a_secret_that_is_never_exported_is_left_out() {
    let (sourced, written) = (invented(6), invented(7));
    let sandbox = with_store("ok");
    sandbox.write("settings", format!("DB_PASSWORD={sourced}\n"));
    sandbox.write("other", &written);
    let script = r#". ./settings; echo "API_TOKEN=$(cat other)" > made; use "$DB_PASSWORD" made"#;
    assert_left_out_and_replays(&sandbox, script, &[&sourced, &written]);
    sandbox
        .write("settings", "DB_PASSWORD=another\n")
        .replay(script)
        .passes();
    sandbox
        .write("settings", "DB_PASSWORD=\n")
        .replay(script)
        .fails(&["use"]);
}

#[test]
fn an_archive_is_named_in_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.tool("pack", r#"printf 'PK\003\004\0\0' > "$1""#);
    sandbox
        .record("-c pack", "pack plan.out")
        .ends(0, &["plan.out was not searched", "cannot be opened"]);
    sandbox
        .sh("cli-replay validate --secrets s.yaml")
        .ends(0, &["not searched"]);
}

#[test]
fn validate_names_the_place_of_each_secret_and_never_the_secret() {
    let secrets = [8, 9, 10].map(invented);
    let sandbox = Sandbox::new();
    let step = format!(
        "- match: {{argv: [use, --token, {}]}}\n  respond: {{stdout_file: out}}",
        secrets[0]
    );
    sandbox.write(
        "s.yaml",
        format!("meta: {{name: a}}\nsteps:\n{step}\n- include: more.yaml\n"),
    );
    let step = format!(
        "- match: {{argv: [use]}}\n  respond: {{stdout: \"a\\npassword: {}\\n\"}}",
        secrets[1]
    );
    sandbox.write("more.yaml", format!("meta: {{name: b}}\nsteps:\n{step}\n"));
    sandbox.write("out", format!("\n\nAPI_KEY={}\n", secrets[2]));
    sandbox.sh("cli-replay validate s.yaml").passes();
    for format in ["text", "json"] {
        let outcome = sandbox.sh(&format!(
            "cli-replay validate --secrets --format {format} s.yaml >&2"
        ));
        outcome.ends(
            1,
            &[
                "s.yaml:3: ",
                "more.yaml:4: ",
                "out:3: ",
                "the value of API_KEY",
            ],
        );
        assert!(!secrets.iter().any(|secret| outcome.stderr.contains(secret)));
    }
}

#[test]
fn a_secret_of_several_lines_must_not_be_empty() {
    let (first, second) = (invented(12), invented(13));
    for call in [
        r#"use "$MY_SECRET""#,
        r#"use "key=$MY_SECRET""#,
        r#"printf 'a\n%s\nb\n' "$MY_SECRET" | use"#,
    ] {
        let sandbox = with_store("");
        sandbox.tool("use", "cat > /dev/null");
        sandbox.write("key", format!("{first}\n{second}"));
        let script = format!("export MY_SECRET=$(cat key); {call}");
        assert_left_out_and_replays(&sandbox, &script, &[&first, &second]);
        sandbox.write("key", "1\n2\n3").replay(&script).passes();
        sandbox.write("key", "").replay(&script).fails(&["use"]);
    }
}

#[test]
fn an_awaited_secret_that_only_its_field_marks_must_not_be_empty() {
    let script = r#"{ echo '{"a": 1}'; sleep 0.3; cat login; } | use > /dev/null"#;
    for secret in [r#""w\"yz""#, "73914628"] {
        let sandbox = with_store("");
        sandbox.tool("use", "while read -r line; do echo ok; done");
        sandbox.write("login", format!("{{\"password\": {secret}}}\n"));
        assert_left_out_and_replays(&sandbox, script, &[secret]);
        sandbox.write("login", "{\"password\": \"\"}\n");
        sandbox.replay(script).fails(&["password"]);
    }
}

#[test]
fn the_placeholder_of_a_web_token_keeps_the_claims_that_are_no_secret() {
    let part = |json: &str| BASE64_STANDARD.encode(json).replace('=', "");
    let (signature, key) = (invented(5), invented(14));
    let claims = format!(r#"{{"tid":"acme","exp":1,"api_key":"{key}"}}"#);
    let token = [part(r#"{"alg":"none"}"#), part(&claims), signature.clone()].join(".");
    let script = r#"t=$(store); claims=$(echo "$t" | cut -d. -f2 | base64 -d 2> /dev/null)
        use "$t" "$(echo "$claims" | cut -d'"' -f4)"; echo $claims"#;
    let sandbox = with_store(&token);
    assert_left_out_and_replays(&sandbox, script, &[&signature, &key]);
    sandbox
        .replay(script)
        .prints("{\"tid\":\"acme\",\"exp\":4102444800,\"api_key\":\"REDACTED0002\"}\n");
}

#[test]
fn validate_searches_the_entries_of_a_tree() {
    let secret = invented(15);
    let sandbox = Sandbox::new();
    let body = format!(
        r#"mkdir out; printf 'PK\003\004\0' > out/plan; printf '\0\npassword: {secret}\n' > out/binary
        printf 'data:\n  any: {secret}\nkind: Secret\n' > out/text"#
    );
    sandbox.tool("make-all", &body);
    sandbox
        .record("-c make-all --no-default-redaction", "make-all out")
        .passes();
    let outcome = sandbox.sh("cli-replay validate --secrets s.yaml >&2");
    outcome.ends(
        1,
        &[
            "binary holds a secret",
            "text holds a secret",
            "plan was not searched",
        ],
    );
    assert!(!outcome.stderr.contains(&secret));
}
