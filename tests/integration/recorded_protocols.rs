//! JSON-RPC conversations that are recorded, and replayed elsewhere.

use crate::protocols::frame;
use crate::sandbox::Sandbox;

/// Answers one frame with its own body, but with each slash escaped.
const MIRROR: &str = r#"export LC_ALL=C; read -r _ length; read -r _
    body=$(head -c "${length%?}" | sed 's|/|\\/|g; s|"method":"initialize","params"|"result"|')
    printf 'Content-Length: %d\r\n\r\n%s' ${#body} "$body""#;

#[test]
fn uris_in_frames_follow_the_folder_and_the_callers_spelling() {
    let sandbox = Sandbox::new();
    sandbox.tool("mirror", MIRROR);
    let root = String::from_utf8(sandbox.sh("printf %s \"$PWD\"").stdout).unwrap();
    let run = |folder: &str, spelled: &str, key: &str, command: &str| {
        let params = format!(r#"{{"uri":"file://{root}/{spelled}/a%20b","password":"{key}"}}"#);
        let request = format!(r#"{{"id":1,"method":"initialize","params":{params}}}"#);
        sandbox.write("input", frame(&request)).sh(&format!(
            "mkdir -p '{folder}'; cd '{folder}'; cli-replay {command} -- mirror < ../input"
        ))
    };
    run(
        "é one",
        "%C3%A9%20one",
        "x7Kp2mQ9vL4z",
        "record -o ../s.yaml",
    )
    .passes();
    let stored = sandbox.disarm().stored();
    assert!(
        !stored.contains("x7Kp2mQ9vL4z") && !stored.contains("20one"),
        "{stored}"
    );
    for (folder, spelled) in [("plain", "plain"), ("ü 2", "%c3%bc%202"), ("ü 2", "ü 2")] {
        let uri = format!("file://{root}/{spelled}/a%20b").replace('/', r"\/");
        let reply = format!(r#"{{"id":1,"result":{{"uri":"{uri}","password":"REDACTED0001"}}}}"#);
        run(folder, spelled, "other", "exec ../s.yaml").prints(frame(&reply));
    }
    run("ü 2", "%C3%A9%20one", "other", "exec ../s.yaml").fails(&["$.params.uri"]);
}

#[test]
fn messages_are_readable_where_no_byte_is_lost_and_tokens_are_no_secrets() {
    let output = |token: &str| {
        [
            &format!(
                r#"{{"method":"notifications/progress","params":{{"progressToken":"{token}"}}}}"#
            ),
            r#"{"z":1E3,"a":["yes","{{ x }}","","null",null,{},"a: b\n\u0000"],"<<":{"1":-0.10}}"#,
            r#"{"spaced": 1}"#,
            r#"{"twice":1,"twice":2}"#,
            r#"{"escaped":"\u003c"}"#,
            "",
        ]
        .join("\n")
    };
    let request = |token: &str, at: u32| {
        let params = format!(r#"{{"at":{at},"_meta":{{"progressToken":"{token}"}}}}"#);
        format!("echo '{{\"id\":1,\"method\":\"m\",\"params\":{params}}}' | serve")
    };
    let token = "9f8Hq2Lx7Zr4Vb1Nc6Km";
    let sandbox = Sandbox::new();
    sandbox
        .write("output", output(token))
        .tool("serve", "read -r _; cat output")
        .record("-c serve --ignore-json params.at", &request(token, 1))
        .passes();
    let stored = sandbox.disarm().stored();
    assert_eq!(stored.matches("send_json").count(), 2, "{stored}");
    assert!(stored.contains("ignore_json: [params.at]"), "{stored}");
    sandbox.replay(&request("other", 2)).prints(output("other"));
}

#[test]
fn a_secret_is_found_with_both_slashes_and_letters_escaped() {
    let once = r#"{"id":1,"result":"x7\/\u00e9Kp2mQ9vL4z"}"#;
    let twice = r#"{"method":"log","params":"[\"x7\\\/\\u00e9Kp2mQ9vL4z\"]"}"#;
    let sandbox = Sandbox::new();
    sandbox
        .write("output", format!("{once}\n{twice}\n"))
        .write("input", "{\"id\":1,\"method\":\"m\"}\n")
        .tool("serve", "read -r _; cat output")
        .sh("MY_TOKEN=x7/éKp2mQ9vL4z cli-replay record -o s.yaml -- serve < input; rm output")
        .passes();
    let stored = sandbox.disarm().stored();
    assert!(stored.contains("REDACTED"), "{stored}");
    assert!(!stored.contains("Kp2mQ9vL4z"), "{stored}");
}
