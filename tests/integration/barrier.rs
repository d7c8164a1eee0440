//! The barrier, tried only on files, servers and processes that each test makes for the purpose.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::{fs, process};

use crate::isolation::{harmlessly, has_barrier, set_test, testing};
use crate::sandbox::{Sandbox, has, skip};
use crate::suites::test_of;

/// A name in `/tmp` that nothing has yet.
struct Decoy(PathBuf);

impl Decoy {
    fn new() -> Self {
        Self(format!("/tmp/decoy-{}-{}", process::id(), fastrand::u64(..)).into())
    }
}

impl Drop for Decoy {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

#[test]
fn every_change_outside_is_refused_and_named_though_the_script_hides_it() {
    if !has_barrier() || !has(&["python3"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("../outside/data", "mine")
        .sh("mkdir ../outside/empty")
        .passes();
    let outside = sandbox.root.join("outside").display().to_string();
    for (code, program) in [
        ("rm -rf $O", "rm"),
        ("rmdir $O/empty", "rmdir"),
        ("echo x >> ../outside/data", "bash"),
        ("exec 3< $O/data; echo x > /dev/fd/3", "bash"),
        ("ln -s $O/new l; echo x > l", "bash"),
        ("ln -s $O l; chmod 700 l/", "chmod"),
        ("ln -s $O l; touch -h l/.", "touch"),
        ("rm ../outside", "rm"),
        ("mv $O/data .", "mv"),
        ("touch x; mv x $O/data", "mv"),
        ("touch x; ln x $O/x", "ln"),
        ("ln -s x $O/x", "ln"),
        ("mkfifo $O/x", "mkfifo"),
        ("cd $O; touch data", "touch"),
        (
            "python3 -c 'import os; os.fchmod(os.open(os.environ[\"O\"] + \"/data\", 0), 0)'",
            "python3",
        ),
        (
            "python3 -c 'import os, socket; socket.socket(1).bind(os.environ[\"O\"] + \"/s\")'",
            "python3",
        ),
    ] {
        set_test(&sandbox, &format!("({code}) 2>/dev/null || true"), "");
        harmlessly(&sandbox, &format!("O={outside} cli-replay test --seal off")).fails(&[
            &format!("refused to let {program}"),
            &outside,
            "run.allow.write",
        ]);
    }
}

#[test]
fn a_call_that_would_change_nothing_is_no_refusal() {
    if !has_barrier() {
        return;
    }
    let script = "mkdir -p $O; rm -f $O/missing; chmod 644 $O/data; ! rmdir $O; ! touch $O/no/folder; \
                  ! ln $O/data twin; touch /dev/null; echo x > /dev/stderr; ! mkdir $O/__pycache__; : 3<>/dev/null";
    let sandbox = testing(script, "");
    sandbox
        .write("../outside/data", "mine")
        .sh("chmod 644 ../outside/data")
        .passes();
    harmlessly(&sandbox, "O=${PWD%/*}/outside cli-replay test").passes();
}

#[test]
fn only_a_server_that_the_test_started_is_reached() {
    if !has_barrier() || !has(&["python3"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let path = sandbox.root.join("daemon.sock");
    let unix = UnixListener::bind(&path).unwrap();
    let (tcp_port, udp_port) = (
        tcp.local_addr().unwrap().port(),
        udp.local_addr().unwrap().port(),
    );
    let python = |code: &str| format!("python3 -c 'from socket import *\n{code}'");
    for (code, address) in [
        (
            format!("socket().connect((\"127.0.0.1\", {tcp_port}))"),
            format!(":{tcp_port}"),
        ),
        (
            format!("socket(type=SOCK_DGRAM).sendto(b\"x\", (\"127.0.0.1\", {udp_port}))"),
            format!(":{udp_port}"),
        ),
        (
            format!(
                "socket(type=SOCK_DGRAM).sendmsg([b\"x\"], [], 0, (\"127.0.0.1\", {udp_port}))"
            ),
            format!(":{udp_port}"),
        ),
        (
            format!("socket(AF_UNIX).connect({path:?})"),
            "daemon.sock".into(),
        ),
    ] {
        set_test(&sandbox, &(python(&code) + " || true"), "");
        sandbox
            .sh("cli-replay test")
            .fails(&[&address, "run.allow.network"]);
    }
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    unix.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(
        udp.recv(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    assert_eq!(unix.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let own = r#"
for family, address in [(AF_INET, ("127.0.0.1", 0)), (AF_UNIX, "own.sock"), (AF_UNIX, "")]:
    server = socket(family)
    server.bind(address)
    assert socket(family).connect_ex(server.getsockname()) != 0
    server.listen()
    socket(family).connect(server.getsockname())
server, client = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
server.bind(("127.0.0.1", 0))
client.sendto(b"x", server.getsockname())
server.sendto(*server.recvfrom(1))"#;
    set_test(&sandbox, &python(own), "");
    sandbox.sh("cli-replay test").passes();
}

#[test]
fn a_signal_reaches_only_the_tests_own_processes() {
    if !has_barrier() {
        return;
    }
    let sandbox = testing("kill -0 $OTHER; kill $OTHER || true", "");
    let with_other = |command: &str| {
        sandbox.sh(&format!("sleep 20 & OTHER=$! cli-replay {command} t.yaml; code=$?; kill $! && exit $code; exit 9"))
    };
    with_other("test").fails(&["signal sleep"]);
    set_test(
        &sandbox,
        "sleep 20 & sleep 0.1; trap '' TERM; kill 0; ! wait $!",
        "",
    );
    with_other("exec").passes();
}

#[test]
fn tests_take_turns_at_a_fixed_name_and_the_users_file_comes_back() {
    if !has_barrier() {
        return;
    }
    let (first, second) = (Decoy::new(), Decoy::new());
    let (a, b) = (first.0.display(), second.0.display());
    let both = |a, b| {
        format!(
            "[ ! -e {a} ]; mkdir -p {a}; echo $$ > {a}/f; sleep 0.05; mkdir {b}; [ $(cat {a}/f) = $$ ]"
        )
    };
    let sandbox = testing(&both(&a, &b), "");
    sandbox.write(
        "u.yaml",
        test_of(&format!("set -e; {}; ship it", both(&b, &a)), ""),
    );
    harmlessly(&sandbox, "cli-replay test -j4 --repeat 3").passes();
    assert!(!first.0.exists() && !second.0.exists());

    fs::write(&first.0, "mine").unwrap();
    set_test(&sandbox, &format!("rm {a}"), "");
    sandbox
        .sh("cli-replay test t.yaml")
        .fails(&[&format!("remove {a}"), "run.files"]);
    set_test(
        &sandbox,
        &both(&a, &b),
        &format!("files: [{{path: {a}, remove: true}}]"),
    );
    harmlessly(&sandbox, "cli-replay test t.yaml -j3 --repeat 3").passes();
    assert_eq!(fs::read_to_string(&first.0).unwrap(), "mine");
}

#[test]
fn after_a_kill_the_next_run_puts_back_what_was_set_aside() {
    if !has_barrier() {
        return;
    }
    let (named, made) = (Decoy::new(), Decoy::new());
    let (a, b) = (named.0.display(), made.0.display());
    fs::write(&named.0, "mine").unwrap();
    let script = format!("echo test | tee {a} {b}; sleep 20");
    let sandbox = testing(&script, &format!("files: [{{path: {a}, remove: true}}]"));
    sandbox.write("u.yaml", test_of("ship it", ""));
    sandbox
        .sh(&format!(
            "cli-replay exec t.yaml >&2 & for i in $(seq 500); do [ -s {b} ] && break; sleep 0.02; done; \
             kill -KILL $!; wait; for i in $(seq 50); do cli-replay test u.yaml; [ -e {b} ] || break; done; \
             cat {a}; ls $TMPDIR"
        ))
        .prints("mine");
    assert!(!made.0.exists());
}

#[test]
fn a_test_inside_a_sealed_session_or_another_test_has_its_own_barrier() {
    if !has_barrier() {
        return;
    }
    let sandbox = testing("touch made; rm $VICTIM || true", "");
    sandbox.write("../outside/data", "mine");
    let inner = "! VICTIM=$O cli-replay test t.yaml 2>&1; ship it";
    sandbox.write("outer.yaml", test_of(inner, ""));
    let outer = |line: &str| {
        sandbox.sh(&format!("export O=${{PWD%/*}}/outside/data; {line} | grep -o 'let rm remove' | uniq; ls ../outside"))
    };
    outer(&format!("cli-replay exec outer.yaml -- bash -c '{inner}'"))
        .prints("let rm remove\ndata\n");
    outer("cli-replay exec outer.yaml")
        .ends(0, &["✓"])
        .printed("let rm remove\ndata\n");
}

#[test]
fn a_refusal_fails_faults_and_update_and_leaves_a_recording_unchecked() {
    if !has_barrier() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "echo v1")
        .write("../releases/v2/app", "x");
    let releases = sandbox.root.join("releases").display().to_string();
    let script = format!("old=$(ship oldest); rm -rf {releases}/$old");
    sandbox
        .record("-c ship --check", &script)
        .ends(0, &["checked"]);
    harmlessly(&sandbox, "cli-replay faults s.yaml").fails(&["refused to let rm"]);
    sandbox.write(
        "script.sh",
        format!("{script}; rm -rf {releases}/$(ship other)"),
    );
    sandbox
        .sh("cli-replay update s.yaml")
        .fails(&["refused to let rm"]);
    assert_eq!(sandbox.read("../releases/v2/app"), "x");

    let script = format!("ship; echo x >> {releases}/log");
    sandbox
        .record("--check", &script)
        .ends(0, &["not checked", "releases/log", "run.allow.write"]);
    assert_eq!(sandbox.read("../releases/log"), "x\n");
}

#[test]
fn without_a_barrier_only_a_test_goes_on_unasked() {
    // A lowered limit on locks takes the seal away, and the barrier with it.
    let sandbox = testing("touch made", "");
    let without = |command: &str| sandbox.sh(&format!("ulimit -x 100; cli-replay {command}"));
    without("test").ends(0, &["with no barrier"]);
    for command in ["faults t.yaml", "update t.yaml"] {
        without(command).fails(&["--unconfined"]);
        without(&format!("{command} --unconfined")).passes();
    }
    sandbox.tool("ship", ":");
    let record = "record --check -o r.yaml -c ship";
    without(&format!("{record} sh -c ship")).ends(0, &["check was skipped"]);
    without(&format!("{record} --unconfined sh -c ship")).ends(0, &["checked"]);
    assert!(!sandbox.work.join("made").exists());
}

#[test]
fn a_process_that_changes_user_starts_programs_but_no_intercepted_tool() {
    let sandbox = testing("", "");
    let untraced = "setpriv --bounding-set=-sys_ptrace --inh-caps=-all";
    if !has_barrier() || sandbox.sh(&format!("{untraced} true")).code != 0 {
        return skip("this takes root");
    }
    sandbox
        .tool("ship", "echo REAL")
        .sh("chmod 755 .. ../real")
        .passes();
    let as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups";
    let run = |program: &str| {
        set_test(&sandbox, &format!("{as_nobody} {program} || true"), "");
        sandbox.sh(&format!("{untraced} cli-replay exec t.yaml"))
    };
    run("id -u").prints("65534\nshipped");
    run("ship").fails(&["could not intercept ship", "intercept setpriv"]);
}
