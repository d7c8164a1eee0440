//! A worker process, as the pool sees it.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::adapters::files::owned_folder::OwnedFolder;
use crate::adapters::os;

/// This names the folder for a worker's temporary files, which the pool removes. It also marks the
/// worker's descendants on systems where orphans cannot be adopted.
pub const SCRATCH_VARIABLE: &str = "CLI_REPLAY_WORKER_SCRATCH";

pub struct WorkerLine {
    pub from: usize,
    /// There is none once the worker's output has ended.
    pub line: Option<Vec<u8>>,
}

pub struct Worker {
    pub id: usize,
    child: Child,
    input: Option<ChildStdin>,
    scratch: OwnedFolder,
    job: Option<(usize, Instant)>,
    /// This is counted down rather than compared with a clock, which runs on while we are suspended.
    patience: Duration,
    killed_because: Option<String>,
}

impl Worker {
    pub fn spawn(program: &Path, arguments: &[OsString], pool: Sender<WorkerLine>) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let scratch = OwnedFolder::create()?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env(SCRATCH_VARIABLE, scratch.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        os::detach_worker(&mut command);
        let mut child = command.spawn()?;
        let id = COUNT.fetch_add(1, SeqCst);
        let output = child.stdout.take().context("it has no stdout")?;
        thread::Builder::new().spawn(move || relay(id, output, &pool))?;
        Ok(Self {
            id,
            input: child.stdin.take(),
            child,
            scratch,
            job: None,
            patience: Duration::MAX,
            killed_because: None,
        })
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn is_idle(&self) -> bool {
        self.job.is_none() && self.input.is_some() && !self.was_killed()
    }

    pub fn was_killed(&self) -> bool {
        self.killed_because.is_some()
    }

    pub fn give(&mut self, job: usize, line: &str, patience: Duration) {
        self.job = Some((job, Instant::now()));
        self.patience = patience;
        if let Some(input) = &mut self.input {
            // This fails only if the worker is dead, which the end of its output tells too.
            let _ = input.write_all(line.as_bytes());
        }
    }

    /// Gives the job that the worker had, and the time that it took.
    pub fn take_job(&mut self) -> Option<(usize, Duration)> {
        let (job, began) = self.job.take()?;
        Some((job, began.elapsed()))
    }

    /// Tells the worker to end its job, if it has one, and to leave.
    pub fn dismiss(&mut self, patience: Duration) {
        if self.input.take().is_some() {
            self.patience = patience;
        }
    }

    /// Kills the worker if it is stuck.
    pub fn check(&mut self, passed: Duration) {
        self.patience = self.patience.saturating_sub(passed);
        if os::is_suspended(&self.child) {
            self.kill("was suspended");
        } else if self.patience.is_zero() {
            self.kill("stopped answering");
        }
    }

    pub fn kill(&mut self, because: &str) {
        self.killed_because.get_or_insert_with(|| because.into());
        let _ = self.child.kill();
    }

    /// Waits until the process is gone, and says what became of it.
    pub fn reap(&mut self) -> String {
        let status = self.child.wait();
        match (self.killed_because.take(), status) {
            (Some(reason), _) => reason,
            (None, Ok(status)) => format!("died ({status})"),
            (None, Err(_)) => "died".into(),
        }
    }
}

fn relay(from: usize, output: ChildStdout, pool: &Sender<WorkerLine>) {
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        let line = Some(line);
        let _ = pool.send(WorkerLine { from, line });
    }
    let _ = pool.send(WorkerLine { from, line: None });
}
