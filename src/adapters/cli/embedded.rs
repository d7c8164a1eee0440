//! A replay session inside a Rust test.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use tempfile::TempDir;

use super::args::{Format, Replay, StateDir};
use super::wiring::{Address, new_session_id, reporter};
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::reporters::Palette;
use crate::adapters::search_path::{SearchPath, locate};
use crate::app::run::environment_of;
use crate::app::verify::verify;
use crate::ports::{self, SessionEnvironment};

/// A scenario being replayed. Dropping it removes its state and intercepts, so wait for your commands first.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = cli_replay::Session::start("tests/deploy.yaml")?;
/// let status = session.command("./deploy.sh").arg("prod").status()?;
/// assert!(status.success());
/// session.verify()?;
/// # Ok(())
/// # }
/// ```
pub struct Session {
    inner: Box<dyn ports::OpenSession>,
    inside: SessionEnvironment,
    path: OsString,
    _state: TempDir,
}

/// Why a [`Session`] could not start, or did not pass. Both `{}` and `{:?}` print the whole explanation.
pub struct Error(String);

impl Session {
    /// Starts a session whose intercepts run the `cli-replay` on `PATH`.
    pub fn start(scenario: impl AsRef<Path>) -> Result<Self, Error> {
        Self::start_with(scenario, "cli-replay")
    }

    /// Starts a session whose intercepts run this `cli-replay` program, given as a path or a name on `PATH`.
    pub fn start_with(
        scenario: impl AsRef<Path>,
        program: impl AsRef<OsStr>,
    ) -> Result<Self, Error> {
        let start = || {
            let (program, path) = (program.as_ref(), SearchPath::current());
            let found = locate(program, &path).with_context(|| {
                format!(
                    "cannot find {}; install it, or use Session::start_with",
                    program.display()
                )
            })?;
            let state = tempfile::tempdir()?;
            let address = Address::new(
                scenario.as_ref(),
                new_session_id(),
                &StateDir {
                    state_dir: Some(state.path().into()),
                },
            )?;
            let inner = address.with_launcher(
                &Replay::default(),
                dunce::canonicalize(found)?,
                |launcher| launcher.start(None),
            )?;
            let mut inside = environment_of(&*inner);
            inside.variables.extend(address.variables());
            anyhow::Ok(Self {
                inner,
                path: path.with_first(&inside.intercepts).joined()?,
                inside,
                _state: state,
            })
        };
        start().map_err(|error| Error(format!("{error:#}")))
    }

    /// A command that runs inside the session. `program` may itself be an intercepted name.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = program.as_ref();
        // Resolved now, so that clearing the command's environment cannot lead to the real tool.
        let intercept = locate(
            program,
            &SearchPath::current().with_first(&self.inside.intercepts),
        );
        let mut command = Command::new(
            intercept
                .filter(|found| found.starts_with(&self.inside.intercepts))
                .unwrap_or(program.into()),
        );
        command
            .env("PATH", &self.path)
            .envs(self.inside.variables.iter().cloned());
        command
    }

    /// Passes if every step has had its calls and no call was unexpected. The error holds the report.
    pub fn verify(&self) -> Result<(), Error> {
        let verdict = verify(&*self.inner, &ProcessEnvironment, false);
        if verdict.passed() {
            return Ok(());
        }
        Err(Error(
            reporter(Format::Text, Palette::PLAIN)
                .report(&verdict)
                .unwrap_or_else(|error| error.to_string()),
        ))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Session")
            .field("scenario", &self.inner.info().file)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// `unwrap` and a test that returns an error both print this form.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
