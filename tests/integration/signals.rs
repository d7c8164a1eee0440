//! Signals, terminals, and what a script leaves running.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::ptr::null_mut;

use crate::sandbox::{Sandbox, has};

#[test]
fn signals_reach_the_child() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}}");
    for signal in ["INT", "TERM", "HUP", "QUIT"] {
        let script = format!(
            "trap 'ship; echo got; exit 9' {signal}; kill -{signal} $PPID; sleep 20 & wait"
        );
        sandbox.replay(&script).ends(9, &["1/1"]).printed("got\n");
    }
}

#[test]
fn leftovers_end_while_their_intercepts_are_still_there() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, respond: {stdout: fake}}");
    sandbox.tool("ship", "echo REAL").write(
        "daemon.sh",
        "trap 'ship; trap \"\" TERM' TERM; echo $$ > pid; while :; do sleep .02; done",
    );
    sandbox
        .replay("(bash daemon.sh &); until [ -s pid ]; do sleep .02; done")
        .prints("fake");
    sandbox.sh("kill -0 $(cat pid)").fails(&["No such process"]);
}

#[test]
fn a_child_that_exec_inherited_is_not_a_leftover() {
    let script = "(exec cli-replay exec s.yaml -- ship 2> >(sleep .2; cat > log; touch done)); \
        until [ -e done ]; do sleep .02; done; grep -c 1/1 log";
    Sandbox::with_steps("- {match: {argv: [ship]}}")
        .sh(script)
        .prints("1\n");
}

#[test]
fn a_caller_that_blocks_sigchld_causes_no_hang() {
    if !has(&["perl"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "echo shipped");
    let blocked = "perl -MPOSIX -e \
        'sigprocmask SIG_BLOCK, POSIX::SigSet->new(SIGCHLD); alarm 60; exec @ARGV'";
    let script = format!("{blocked} ship");
    sandbox.record("-c ship", &script).prints("shipped\n");
    sandbox.disarm();
    for command in ["exec s.yaml -- ship", "test s.yaml"] {
        sandbox
            .sh(&format!("{blocked} cli-replay {command}"))
            .passes();
    }
}

/// A program in a terminal of its own.
struct Terminal {
    master: File,
    child: std::process::Child,
    seen: String,
}

impl Terminal {
    fn start(sandbox: &Sandbox, argv: &[&str]) -> Self {
        let mut master = 0;
        let mut slave = 0;
        let mut command = sandbox.command(argv[0]);
        // SAFETY: the descriptors are new and ours, and the closure makes only system calls.
        let (master, slave) = unsafe {
            assert_eq!(
                libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()),
                0
            );
            for descriptor in [master, slave] {
                assert_eq!(libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC), 0);
            }
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::alarm(60);
                Ok(())
            });
            (File::from_raw_fd(master), File::from_raw_fd(slave))
        };
        command
            .args(&argv[1..])
            .env("TERM", "dumb")
            .stdin(slave.try_clone().unwrap())
            .stdout(slave.try_clone().unwrap())
            .stderr(slave);
        Self {
            master,
            child: command.spawn().unwrap(),
            seen: String::new(),
        }
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let mut buffer = [0; 4096];
        while !self.seen.contains(text) {
            let mut waiting = libc::pollfd {
                fd: std::os::fd::AsRawFd::as_raw_fd(&self.master),
                events: libc::POLLIN,
                revents: 0,
            };
            // SAFETY: the pointer is to one local.
            let is_ready = unsafe { libc::poll(&mut waiting, 1, 60_000) } > 0;
            let length = if is_ready {
                self.master.read(&mut buffer).unwrap_or(0)
            } else {
                0
            };
            assert!(length > 0, "no {text:?} in {:?}", self.seen);
            self.seen += &String::from_utf8_lossy(&buffer[..length]);
        }
        self.seen = self.seen.split_once(text).unwrap().1.into();
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_child_keeps_the_terminal_and_gets_ctrl_c_once() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}}");
    sandbox.write(
        "script.sh",
        "n=0; trap 'n=$((n+1))' INT; read answer </dev/tty; echo got-$answer; until [ $n != 0 ]; \
         do sleep .05; done; sleep .3; ship; echo count-$n",
    );
    let mut terminal = Terminal::start(
        &sandbox,
        &["cli-replay", "exec", "s.yaml", "--", "bash", "script.sh"],
    );
    terminal
        .types("yes\n")
        .shows("got-yes")
        .types("\x03")
        .shows("count-1")
        .shows("1/1 steps");
}

#[test]
fn a_terminal_on_stdin_goes_straight_to_a_recorded_tool() {
    let sandbox = Sandbox::new();
    sandbox.tool(
        "ask",
        "[ -t 0 ] && read answer && echo got-$answer; echo warning >&2",
    );
    Terminal::start(
        &sandbox,
        &["cli-replay", "record", "-o", "s.yaml", "--", "ask"],
    )
    .types("yes\n")
    .shows("got-yes")
    .shows("recorded 1 step");
    sandbox
        .disarm()
        .replay("ask")
        .ends(0, &["warning"])
        .printed("got-yes\n");
}

#[test]
fn an_interactive_shell_survives_ctrl_c_and_a_failed_run() {
    let posix = "eval \"$(cli-replay run FILE)\"\n";
    for (shell, enter) in [
        (&["bash", "--norc", "-i"][..], posix),
        (&["dash", "-i"], posix),
        (&["zsh", "-fi"], posix),
        (&["fish", "-Ni"], "cli-replay run FILE | source\n"),
    ] {
        if !has(&shell[..1]) {
            continue;
        }
        let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, respond: {stdout: answered}}");
        sandbox
            .tool("ship", "echo REAL")
            .tool("nap", "echo napping; exec sleep 50")
            .tool("mark", "echo at-$1");
        let mut terminal = Terminal::start(&sandbox, shell);
        terminal
            .types(&enter.replace("FILE", "typo.yaml"))
            .shows("cannot read")
            .types(&enter.replace("FILE", "s.yaml"));
        terminal.types("nap\n").shows("napping").types("\x03");
        // Ctrl-C discards what is typed ahead, so each line waits for the shell to be back.
        for _ in 0..2 {
            std::thread::sleep(std::time::Duration::from_millis(300));
            terminal
                .types("\nmark prompt\n")
                .shows("at-prompt")
                .types("\x03");
        }
        std::thread::sleep(std::time::Duration::from_millis(300));
        terminal
            .types("\nship\n")
            .shows("answered")
            .types("exit\n")
            .child
            .wait()
            .unwrap();
        assert_eq!(sandbox.leftovers(), [""; 0], "{shell:?}");
    }
}
