//! Stands in for a person at a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::sandbox::Sandbox;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Typist {
    controller: File,
    user: OwnedFd,
    child: Child,
    original: LocalModes,
    screen: String,
    /// How much of the screen has been waited for.
    seen: usize,
}

impl Typist {
    /// The shell outlives Ctrl-C, as a person's does.
    pub fn run(sandbox: &Sandbox, script: &str) -> Self {
        let pty = rustix_openpty::openpty(None, Some(&size(24, 80))).unwrap();
        rustix::io::ioctl_fionbio(&pty.controller, true).unwrap();
        let stream = || pty.user.try_clone().unwrap();
        let mut command = sandbox.command("bash");
        command.args(["-c", &format!("trap : INT; {script}; exit $?")]);
        command.stdin(stream()).stdout(stream()).stderr(stream());
        let take_over = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: the closure makes two system calls and does not allocate.
        unsafe { command.pre_exec(take_over) };
        Self {
            original: tcgetattr(&pty.user).unwrap().local_modes,
            child: command.spawn().unwrap(),
            controller: pty.controller.into(),
            user: pty.user,
            screen: String::new(),
            seen: 0,
        }
    }

    fn until(&mut self, what: &str, is_done: impl Fn(&mut Self) -> bool) {
        let began = Instant::now();
        loop {
            let was_done = is_done(self);
            let mut output = Vec::new();
            let _ = self.controller.read_to_end(&mut output);
            self.screen += &String::from_utf8_lossy(&output);
            if was_done {
                return;
            }
            assert!(began.elapsed() < PATIENCE, "no {what} in {:?}", self.screen);
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn sees(mut self, text: &str) -> Self {
        let place = |typist: &Self| typist.screen[typist.seen..].find(text);
        self.until(text, |typist| place(typist).is_some());
        self.seen += place(&self).unwrap() + text.len();
        self
    }

    pub fn types(mut self, keys: &str) -> Self {
        self.controller.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn answers(self, prompt: &str, keys: &str) -> Self {
        self.sees(prompt).types(keys)
    }

    pub fn resizes(self, rows: u16, columns: u16) -> Self {
        tcsetwinsize(&self.controller, size(rows, columns)).unwrap();
        self
    }

    /// Gives the screen, once the terminal is known to have its settings back.
    pub fn ends(mut self, code: i32) -> String {
        self.until("end", |typist| typist.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        assert_eq!(status.code(), Some(code), "{}", self.screen);
        assert_eq!(tcgetattr(&self.user).unwrap().local_modes, self.original);
        self.screen.clone()
    }
}

impl Drop for Typist {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn size(rows: u16, columns: u16) -> Winsize {
    Winsize {
        ws_row: rows,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    }
}
