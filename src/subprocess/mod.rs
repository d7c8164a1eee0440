//! Record and replay the stdout of a subprocess, from inside a Rust program.
//!
//! Code that starts its subprocess through a [`Starter`] can be tested without the real program:
//! [`Recorder::wrap`] gives a starter that records a `.ndjson` fixture the first time, and
//! afterwards replays it with nothing launched. A fixture is the process's stdout and nothing else,
//! so the files are interchangeable with those of the Go package `subprocessrecord`.
//!
//! What the client writes is not checked. To verify requests too, record with the `cli-replay`
//! command.
//!
//! ```
//! use cli_replay::subprocess::{CommandStarter, Recorder, Starter};
//! use tokio::io::AsyncReadExt;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # let fixture = folder.path().join("hello");
//! # std::fs::write(fixture.with_extension("ndjson"), "{\"text\":\"hi\"}\n")?;
//! let recorder = Recorder::new(fixture, None)?;
//! let starter = recorder.wrap(CommandStarter::new());
//!
//! let mut process = starter.start(&["some-agent".into(), "--json".into()]).await?;
//! let mut output = String::new();
//! process.stdout.read_to_string(&mut output).await?;
//! process.exit.await?;
//! recorder.stop()?;
//! assert_eq!(output, "{\"text\":\"hi\"}\n");
//! # Ok(())
//! # }
//! ```

mod recorder;
mod recording;

use std::ffi::OsString;
use std::io;
use std::pin::Pin;
use std::process::Stdio;

/// The attribute that an implementation of [`Starter`] needs.
pub use async_trait::async_trait;
pub use recorder::Recorder;
pub use recording::LineSanitizer;
use tokio::io::{AsyncRead, AsyncWrite};

/// A running process, real or replayed.
#[non_exhaustive]
pub struct Process {
    /// Dropping it closes the process's input.
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    /// The process's output.
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    /// Completes when the process has ended, with an error if it failed.
    pub exit: Pin<Box<dyn Future<Output = io::Result<()>> + Send>>,
}

impl Process {
    /// Assembles a process from its parts, for a [`Starter`] of your own.
    pub fn new(
        stdin: impl AsyncWrite + Send + Unpin + 'static,
        stdout: impl AsyncRead + Send + Unpin + 'static,
        exit: impl Future<Output = io::Result<()>> + Send + 'static,
    ) -> Self {
        Self {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            exit: Box::pin(exit),
        }
    }
}

/// Starts processes.
#[async_trait]
pub trait Starter: Send + Sync {
    /// Starts the program `argv[0]` with the remaining arguments.
    async fn start(&self, argv: &[OsString]) -> io::Result<Process>;
}

/// Starts real programs. They share our stderr, and are killed if [`Process::exit`] is dropped.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CommandStarter {}

impl CommandStarter {
    /// A starter that uses this process's environment and working directory.
    pub fn new() -> Self {
        Self {}
    }
}

#[async_trait]
impl Starter for CommandStarter {
    async fn start(&self, argv: &[OsString]) -> io::Result<Process> {
        let Some((program, arguments)) = argv.split_first() else {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "argv is empty"));
        };
        let name = program.display().to_string();
        let mut command = tokio::process::Command::new(program);
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let mut child = command.spawn().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot start {name}: {error}"))
        })?;
        let stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let exit = async move {
            let status = child.wait().await?;
            if status.success() {
                Ok(())
            } else {
                Err(io::Error::other(format!("{name} failed: {status}")))
            }
        };
        Ok(Process::new(stdin, stdout, exit))
    }
}
