//! Under the seal, a program reaches its intercept however it is started.
#![cfg(target_os = "linux")]

use crate::sandbox::{BINARY, Sandbox, has, skip};

const ANSWER: &str =
    r#"- {match: {argv: [ship]}, respond: {stdout: "fake\n"}, calls: {min: 1, max: 100000}}"#;

/// `./start HOW PROGRAM ARGUMENTS` starts a program in one of the ways that only C can.
const STARTER: &str = r#"
#define _GNU_SOURCE
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#define IS(name) !strcmp(v[1], name)
static void *start(void *argv) { execv(*(char **)argv, argv); _exit(9); }
static void scribble(int signal) { volatile char junk[4096]; for (int i = 0; i < 4096; i++) junk[i] = 1; }
int main(int c, char **v) {
    char **argv = v + 2, path[4096];
    pid_t child;
    pthread_t thread;
    int status;
    if (IS("execv")) start(argv);
    if (IS("thread")) { pthread_create(&thread, 0, start, argv); pause(); }
    if (IS("vfork") && !vfork()) start(argv);
    if (IS("spawn")) posix_spawn(&child, *argv, 0, 0, argv, environ);
    if (IS("folder")) {
        int folder = open(dirname(strdup(*argv)), O_PATH);
        syscall(SYS_execveat, folder, basename(strdup(*argv)), argv, environ, AT_SYMLINK_NOFOLLOW);
    }
    if (IS("empty")) syscall(SYS_execveat, open(*argv, O_PATH), "", argv, environ, AT_EMPTY_PATH);
    if (IS("/dev/fd") || IS("/proc/self/fd")) {
        sprintf(path, "%s/%d", v[1], open(*argv, O_RDONLY));
        execv(path, argv);
    }
    if (IS("signals")) {
        signal(SIGWINCH, scribble);
        pid_t parent = getpid();
        if (!fork()) { while (getppid() == parent && !kill(parent, SIGWINCH)) usleep(20); _exit(0); }
        usleep(500);
        start(argv);
    }
#ifdef __x86_64__
    if (IS("i386")) {
        static char low[4096];
        strcpy(low, *argv);
        __asm__ volatile("int $0x80" : "=a"(status) : "a"(11), "b"(low), "c"(0), "d"(0) : "memory");
    }
#endif
    return wait(&status) < 0 || status;
}
"#;

/// Gives `None` where the system cannot seal, or lacks one of the tools.
fn sealed(meta: &str, tools: &[&str]) -> Option<Sandbox> {
    let sandbox = Sandbox::with_scenario(&format!("seal: required, {meta}"), ANSWER);
    sandbox.tool("ship", "echo REAL");
    let trial = sandbox.replay("ship");
    if trial.stderr.contains("the seal is required, but") {
        skip(&trial.stderr);
        return None;
    }
    let real = sandbox.root.join("real");
    has(tools).then(|| sandbox.env("REAL", real.to_str().unwrap()))
}

fn build_starter(sandbox: &Sandbox) {
    sandbox
        .write("start.c", STARTER)
        .sh("cc -w -static -pthread -o start start.c")
        .passes();
}

fn write_inner(sandbox: &Sandbox, meta: &str, command: &str) {
    let step = format!(r#"{{match: {{argv: [{command}]}}, respond: {{stdout: "inner\n"}}}}"#);
    sandbox.write(
        "inner.yaml",
        format!("{{meta: {{name: inner, {meta}}}, steps: [{step}]}}"),
    );
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[test]
fn every_way_to_start_a_program_reaches_the_intercept() {
    let Some(sandbox) = sealed("", &["cc", "python3", "xargs", "find"]) else {
        return;
    };
    build_starter(&sandbox);
    sandbox.sh("ln -s $REAL linked").passes();
    let real = format!("{}/real", sandbox.root.display());
    let existing = [
        format!("{real}/ship"),
        format!("/{real}/./../real//ship"),
        "../real/ship".into(),
        "linked/ship".into(),
        "/proc/self/cwd/linked/ship".into(),
    ];
    let missing = ["/nowhere/ship", "./ship", "/usr/bin/ship"].map(String::from);
    let by_descriptor = [
        "./start folder @",
        "./start empty @",
        "./start /dev/fd @",
        "./start /proc/self/fd @",
    ];
    let by_path = [
        "@",
        "env -i @",
        "(exec -a ship @)",
        "(exec -a other @)",
        "PATH=$(dirname @) ship",
        "env PATH=/nowhere:$(dirname @) ship",
        "xargs @ </dev/null",
        "find . -maxdepth 0 -exec @ ';'",
        "./start execv @",
        "./start thread @",
        "./start vfork @",
        "./start spawn @",
        "./start signals @",
    ];
    let surroundings = [
        "sh -c @",
        "bash -c @",
        "env -i PATH=/usr/bin:/bin /bin/sh -c @",
        "./start thread /bin/sh -c @",
        "./start spawn /bin/sh -c @",
        "(sh -c @ &) | cat",
    ];
    let python = "python3 -c 'import os, sys; os.execv(sys.argv[1], sys.argv[1:])' @";
    let mut random = fastrand::Rng::with_seed(6);
    let mut lines = vec![python.replace('@', &existing[0])];
    for way in by_descriptor.iter().chain(&by_path) {
        let mut paths = existing.to_vec();
        // A shell looks before it searches PATH, and outside the standard folders a look is not answered.
        if by_path.contains(way) && !way.starts_with("PATH=") {
            paths.extend(missing.clone());
        }
        for path in paths {
            let mut line = way.replace('@', &path);
            if way.contains("exec -a") {
                line = format!("bash -c {}", quoted(&line));
            }
            for _ in 0..random.usize(..3) {
                line = random
                    .choice(surroundings)
                    .unwrap()
                    .replace('@', &quoted(&line));
            }
            lines.push(line);
        }
    }
    let mut script = String::new();
    for line in lines {
        script += &format!("[ \"$( {line} )\" = fake ] || echo {}\n", quoted(&line));
    }
    sandbox.replay(&script).prints("");
}

#[test]
fn in_the_standard_folders_a_name_looks_installed_and_an_absent_one_does_not() {
    let Some(sandbox) = sealed("absent: [tac]", &["tac"]) else {
        return;
    };
    let script = "PATH=/usr/bin:/bin; test -f /bin/ship -a -x /bin/ship && sh -c ship
        stat -L -c %F /usr/bin/ship; [ -e /opt/ship ] || [ -e /usr/bin/tac ] || echo no
        env /usr/bin/tac; echo $?";
    sandbox
        .replay(script)
        .prints("fake\nregular file\nno\n127\n");
}

#[test]
fn a_call_that_cannot_be_redirected_is_refused_and_fails_the_run() {
    let Some(sandbox) = sealed("", &["strace"]) else {
        return;
    };
    sandbox
        .replay("ln -s $(command -v ship) .; strace -fo log ship; strace -fo log ./ship")
        .prints("fake\nfake\n");
    sandbox
        .replay("ship; strace -fo log $REAL/ship; true")
        .fails(&["refused to start", "debugger"]);
}

#[test]
fn an_intercepted_interpreter_is_refused_unless_env_starts_it() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    let script = "ship; echo \"#! $REAL/ship -x\" > job; chmod +x job; ./job; true";
    sandbox
        .replay(script)
        .fails(&["refused to start", "#! line"]);
    let script = "ship; echo \"#!/usr/bin/env $REAL/ship\" > job; ./job; true";
    sandbox.replay(script).fails(&[r#"["ship", "./job"]"#]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_call_does_not_slip_through() {
    let Some(sandbox) = sealed("", &["cc"]) else {
        return;
    };
    build_starter(&sandbox);
    if sandbox.sh("./start i386 $REAL/ship").code == 0 {
        sandbox
            .replay("ship; ./start i386 $REAL/ship; true")
            .fails(&["32-bit"]);
    }
}

#[test]
fn another_user_and_a_deleted_state_folder_meet_the_guard() {
    let Some(sandbox) = sealed("", &["setpriv"]) else {
        return;
    };
    sandbox
        .replay("ship; rm -r .cli-replay; $REAL/ship; true")
        .fails(&["refused"]);
    let as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups";
    if sandbox.sh(&format!("{as_nobody} true")).code != 0 {
        return;
    }
    sandbox
        .sh(&format!(
            "cp {BINARY} cli-replay; rm -rf .cli-replay; chmod -R a+rwX .."
        ))
        .passes();
    let unprivileged = format!("{as_nobody} ./cli-replay exec s.yaml -- sh -c $REAL/ship");
    sandbox.sh(&unprivileged).prints("fake\n");
    sandbox.sh("rm -r .cli-replay").passes();
    sandbox
        .replay(&format!("ship; {as_nobody} env $REAL/ship; true"))
        .fails(&["refused"]);
}

#[test]
fn a_passthrough_runs_the_program_that_was_meant_and_its_orphans_are_left_alone() {
    let Some(sandbox) = sealed("passthrough: [[vcs]]", &[]) else {
        return;
    };
    sandbox
        .tool("vcs", "echo on-path")
        .write("other/vcs", "#!/bin/sh\n(sleep .1; env -i $REAL/ship) &\n");
    sandbox
        .replay("chmod +x other/vcs; other/vcs | cat; vcs; $REAL/ship")
        .prints("REAL\non-path\nfake\n");
}

#[test]
fn calls_by_path_are_recorded_also_from_a_tool_that_is_only_watched() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    sandbox
        .may_warn("ran but were not recorded")
        .tool("ship", "echo on-path")
        .tool("helm", "$REAL/ship watched");
    sandbox.write("other/ship", "#!/bin/sh\necho other\n");
    let script = "chmod +x other/ship; other/ship; $REAL/helm";
    sandbox.sh("rm s.yaml").passes();
    sandbox
        .record("-c ship --seal required", script)
        .prints("other\non-path\n");
    sandbox
        .tool("ship", "echo REAL")
        .write("other/ship", "#!/bin/sh\necho REAL\n");
    sandbox.replay(script).prints("other\non-path\n");
}

#[test]
fn an_inner_session_answers_first_and_its_real_tools_meet_the_outer_rules() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    write_inner(&sandbox, "seal: required, passthrough: [[vcs]]", "ship");
    sandbox.tool("vcs", &format!("{}/real/ship", sandbox.root.display()));
    let script = format!(
        r#"for n in $(seq 8); do
            env -i {BINARY} exec inner.yaml -- /bin/sh -c "($REAL/ship &) | cat; $REAL/vcs" > out$n &
        done; wait; cat out*"#
    );
    sandbox.replay(&script).prints("inner\nfake\n".repeat(8));
    sandbox
        .replay("cli-replay exec --seal off inner.yaml -- sh -c 'ship; $REAL/ship'")
        .prints("inner\nfake\n");
}

#[test]
fn nothing_goes_on_once_the_supervisor_is_killed() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    write_inner(&sandbox, "seal: required", "pod");
    sandbox.tool("pod", "echo REAL").write(
        "orphan.sh",
        "(kill -9 $PPID; while kill -0 $PPID; do :; done; $REAL/pod; while ((SECONDS < 20)); do :; done; echo done) & wait",
    );
    let script = "cli-replay exec inner.yaml -- bash orphan.sh | cat";
    sandbox.sh(script).prints("");
    sandbox.replay(&format!("{script}; ship")).prints("fake\n");
}

#[test]
fn leftovers_are_answered_while_they_are_ended() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    let script = "(trap '$REAL/ship; exit' TERM; : > ready; while :; do sleep .02; done) &
        until [ -e ready ]; do sleep .01; done";
    sandbox.replay(script).prints("fake\n");
}

#[test]
fn a_set_user_id_program_is_named() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    sandbox
        .replay("cp /bin/sh mighty; chmod u+s mighty; ./mighty -c ship")
        .ends(0, &["mighty needs rights", "intercept it"]);
}

#[test]
fn jobs_that_end_do_not_interrupt_the_looks_of_dash() {
    let Some(sandbox) = sealed("", &["dash"]) else {
        return;
    };
    sandbox.write(
        "busy.sh",
        "for n in $(seq 200); do true & for m in 1 2 3 4 5 6 7 8 9; do [ -f busy.sh ] || echo lost; done; done",
    );
    sandbox
        .replay("for n in 1 2 3; do dash busy.sh & done; wait; ship")
        .prints("fake\n");
}

#[test]
fn a_sealed_job_can_be_stopped_and_resumed_at_a_terminal() {
    let Some(sandbox) = sealed("", &["python3"]) else {
        return;
    };
    sandbox.write(
        "loop.sh",
        "until [ -e enough ]; do $REAL/ship || echo BROKEN; done",
    );
    sandbox.write(
        "drive.py",
        r#"
import os, pty, signal
child, terminal = pty.fork()
if child == 0:
    os.execvp("bash", ["bash", "--norc", "-i"])
signal.alarm(60)
def step(keys, wanted):
    os.write(terminal, keys)
    seen = b""
    while wanted not in seen:
        seen += os.read(terminal, 4096)
        assert b"BROKEN" not in seen and b"REAL" not in seen, seen
step(b"cli-replay exec s.yaml -- bash loop.sh\n", b"fake")
for _ in range(10):
    step(b"\x1a", b"Stopped")
    step(b"fg\n", b"fake\r\nfake\r\nfake")
open("enough", "w")
step(b"", b"1/1")
"#,
    );
    sandbox.sh("python3 drive.py").passes();
}

#[test]
fn a_recorded_tool_runs_outside_the_seal_with_all_that_it_would_have_inherited() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    let tool = "grep NoNewPrivs /proc/self/status; umask; ulimit -n; pwd; echo $WORD; cat <&7; kill -USR1 $$; \
                setsid sh -c 'sleep 0.5; /bin/touch ~/alive' >/dev/null 2>&1 &";
    sandbox.tool("ship", tool);
    let script = "umask 027; ulimit -n 99; trap '' USR1; cd /; WORD=plum ship 7<<< seven";
    let outside = sandbox.sh("grep NoNewPrivs /proc/self/status").stdout;
    let expected = [&outside[..], b"0027\n99\n/\nplum\nseven\n"].concat();
    sandbox.record("-c ship", script).prints(expected);
    let wait = "for i in $(seq 500); do [ -e ~/alive ] && exit; sleep 0.02; done; false";
    sandbox.sh(wait).passes();
}

#[test]
fn a_program_that_needs_rights_is_recorded_unasked() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    sandbox
        .tool("ship", "echo shipped")
        .tool("mighty", "\"$@\"");
    sandbox.sh("chmod u+s ../real/mighty").passes();
    sandbox.round_trip(
        "-c ship",
        "mighty ship; $REAL/mighty ship",
        "shipped\nshipped\n",
    );
    assert!(sandbox.read("s.yaml").contains("[mighty, ship]"));
}

#[test]
fn a_look_at_a_standard_path_is_answered_as_it_was_while_recording() {
    let Some(sandbox) = sealed("", &[]) else {
        return;
    };
    sandbox.tool("ship", "echo $1");
    let script =
        "[ -e /usr/local/bin/ship ] || ship install; [ -e /usr/local/bin/ship ] || echo missing";
    sandbox.round_trip("-c ship", script, "install\nmissing\n");
    let scenario = sandbox.read("s.yaml");
    sandbox.write(
        "s.yaml",
        scenario.replace("ship: [false]", "ship: [false, true]"),
    );
    sandbox.replay(script).prints("install\n");
}
