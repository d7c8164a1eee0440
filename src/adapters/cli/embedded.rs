//! A replay session inside a Rust test.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use tempfile::TempDir;

use super::address::{Address, new_session_id};
use super::error::Error;
use super::options::default_start_options;
use super::wiring::{Program, installer};
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::process::apply_variables;
use crate::adapters::search_path::{SearchPath, locate};
use crate::adapters::state::{Executable, Guard};
use crate::app::start;
use crate::app::verify::verify;
use crate::domain::replay::Verdict;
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
        Self::try_start(scenario.as_ref(), program.as_ref()).map_err(Error::new)
    }

    fn try_start(scenario: &Path, executable: &OsStr) -> anyhow::Result<Self> {
        let path = SearchPath::current();
        let found = locate(executable, &path).with_context(|| {
            format!(
                "cannot find {}; install it, or use Session::start_with",
                executable.display()
            )
        })?;
        // A test is short, and copying the program would cost more than all the rest.
        let installer = installer(
            None,
            Executable {
                path: dunce::canonicalize(found)?,
                stays_running: true,
            },
        )?;
        let state = tempfile::tempdir()?;
        let address = Address::new(scenario, new_session_id(), Some(state.path()))?;
        let program = Program::new();
        let options = default_start_options(&program)?;
        program.with_services(&address, &*installer, |services| {
            let inner = start::resume_or_start(services, &options)?.session;
            let inside = services.inside(&*inner)?;
            let path = SearchPath::inside(&inside).joined()?;
            Ok(Self {
                inner,
                inside,
                path,
                _state: state,
            })
        })
    }

    /// A command that runs inside the session. `program` may itself be an intercepted name.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = program.as_ref();
        let intercepts = &self.inside.intercepts;
        // The name is resolved now, so that clearing the environment cannot lead to the real tool.
        let mut command = match locate(program, &SearchPath::inside(&self.inside)) {
            Some(intercept) if intercept.starts_with(intercepts) => Command::new(intercept),
            _ => Command::new(program),
        };
        command.env("PATH", &self.path);
        apply_variables(&mut command, &self.inside);
        command
    }

    /// How the session stands, as data.
    pub fn verdict(&self) -> Verdict {
        verify(&*self.inner, &ProcessEnvironment, false)
    }

    /// Passes if every step has had its calls and no call was unexpected. The error holds the report.
    pub fn verify(&self) -> Result<(), Error> {
        Error::unless_passed(&self.verdict())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Session")
            .field("scenario", &self.inner.info().file)
            .finish_non_exhaustive()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        Guard::remove(self.inner.info().key.name());
    }
}
