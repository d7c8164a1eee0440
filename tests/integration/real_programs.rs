//! Real programs, recorded and then replayed elsewhere without them. Each wrong script must fail.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::sandbox::{PROJECT, Sandbox, has, which};

/// Records `script`, replays it as on another machine, and then replays it with each change.
#[track_caller]
fn prove(
    sandbox: Sandbox,
    flags: &str,
    tools: &[&str],
    script: &str,
    stdout: &str,
    changes: &[(&str, &str)],
) -> Sandbox {
    sandbox.may_warn("not searched for secrets");
    for tool in tools {
        sandbox.tool(
            tool,
            &format!(
                "PATH=${{PATH#*real:}} exec '{}' \"$@\"",
                which(tool).unwrap().display()
            ),
        );
    }
    sandbox
        .record(&format!("{flags} -c {}", tools.join(",")), script)
        .prints(stdout);
    let sandbox = sandbox.moved();
    sandbox.replay(script).prints(stdout);
    for (right, wrong) in changes {
        assert!(script.contains(right), "{right}");
        let outcome = sandbox.replay(&format!("({}); true", script.replacen(right, wrong, 1)));
        assert_eq!(
            outcome.code, 1,
            "with {wrong:?} for {right:?}: {}",
            outcome.stderr
        );
    }
    sandbox
}

#[test]
fn a_git_release() {
    let script = r#"set -e; repo=$(mktemp -d); copy=$(mktemp -d); tag=v1.$(date +%s)
        git init -q "$repo"; cd "$repo"; echo hello > README
        git add README
        echo Release | git -c user.name=CI -c user.email=ci@localhost commit -q -F -
        git tag "$tag"
        git clone -q "$repo" "$copy/clone"
        [ "$(git -C "$copy/clone" describe --tags)" = "$tag" ]
        cat "$copy/clone/README"; grep -c "$repo" "$copy/clone/.git/config""#;
    let changes = [
        ("git tag", "git push; git tag"),
        ("git add README", ""),
        ("git add README", "git tag \"$tag\"; git add README"),
        ("echo Release", "echo Oops"),
        ("clone -q \"$repo\"", "clone -q \"$copy\""),
        ("cd \"$repo\"", "cd \"$copy\""),
    ];
    if has(&["git"]) {
        prove(Sandbox::new(), "", &["git"], script, "hello\n1\n", &changes);
    }
}

#[test]
fn a_download_and_its_unpacking() {
    if !has(&["curl", "tar"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.may_warn("not searched for secrets");
    let archive = sandbox
        .sh("cd \"$TMPDIR\"; mkdir app; echo 'echo v2' > app/run; chmod +x app/run; tar -czf - app")
        .passes()
        .stdout
        .clone();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/app.tgz", listener.local_addr().unwrap());
    // It serves once, so a replay that reached it would fail.
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        BufReader::new(&stream)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        let length = archive.len();
        let header = format!("HTTP/1.0 200 OK\r\nContent-Length: {length}\r\n\r\n");
        stream
            .write_all(&[header.as_bytes(), &archive].concat())
            .unwrap();
    });
    let script = r#"set -e; file=$(mktemp); into=$(mktemp -d)
        curl -fsS -o "$file" $URL
        gzip -t < "$file"
        tar -xzf "$file" -C "$into"
        "$into/app/run""#;
    let changes = [
        ("$URL", "$URL.old"),
        ("-xzf \"$file\"", "-xzf \"$(mktemp)\""),
        ("tar -xzf", "exit; tar -xzf"),
        ("gzip -t", "curl $URL; gzip -t"),
        ("curl", "tar -xzf \"$file\" -C \"$into\"; curl"),
    ];
    prove(
        sandbox.env("URL", &url),
        "",
        &["curl", "tar"],
        script,
        "v2\n",
        &changes,
    );
    server.join().unwrap();
}

const MAKEFILE: &str = "PARTS = a b c d e f\nall.tar: $(PARTS:=.tar)\n\t@tar -cf $@ $^\n%.tar:\n\
    \t@tar -cf $@ Makefile\n";

#[test]
fn a_parallel_make() {
    if has(&["make", "tar"]) {
        let sandbox = Sandbox::new();
        sandbox.write("Makefile", MAKEFILE);
        let script = "rm -f *.tar; make -j4 && ls *.tar | grep -c .";
        let changes = [
            ("-j4", "-j4 g.tar all.tar"),
            ("-j4", "-j4 a.tar"),
            ("-j4", "-j4 PARTS='b a c d e f'"),
        ];
        let sandbox = prove(sandbox, "--order any", &["tar"], script, "7\n", &changes);
        sandbox.may_warn("not searched for secrets");
        for _ in 0..10 {
            sandbox.replay(script).prints("7\n");
        }
    }
}

#[test]
fn make_itself() {
    if has(&["make"]) {
        let sandbox = Sandbox::new();
        sandbox.write("Makefile", "out:\n\techo built > out\n");
        prove(
            sandbox,
            "",
            &["make"],
            "rm -f out; make out; cat out",
            "echo built > out\nbuilt\n",
            &[("make out", "make -B out")],
        );
    }
}

#[test]
#[ignore = "needs Node, and `npm install` in tests/mcp"]
fn the_official_mcp_client_and_server() {
    let sandbox = Sandbox::new().env("MCP", &format!("{PROJECT}/tests/mcp"));
    let package = "tests/mcp/node_modules/@modelcontextprotocol/server-everything";
    let server = format!("exec node '{PROJECT}/{package}/dist/index.js' \"$@\"");
    let script = "node \"$MCP/client.mjs\" 40";
    let recorded = sandbox
        .tool("mcp-server", &server)
        .record("-c mcp-server", script);
    assert!(String::from_utf8_lossy(&recorded.passes().stdout).contains("42"));
    let sandbox = sandbox.moved();
    for _ in 0..3 {
        sandbox.replay(script).prints(&recorded.stdout);
    }
    sandbox.replay(&script.replace("40", "41; true")).fails(&[
        "$.params.arguments.a",
        "expected: 40",
        "received: 41",
    ]);
}
