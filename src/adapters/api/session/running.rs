//! A session while its commands run.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, fmt, mem};

use tempfile::TempDir;

use super::results::LastVerdict;
use crate::adapters::api::error::Error;
use crate::adapters::cli::record::announce_recording;
use crate::adapters::cli::results_flag::AwaitedVerdict;
use crate::adapters::cli::session::SessionWiring;
use crate::adapters::environment::RESULTS_VARIABLE;
use crate::adapters::processes::command::apply_variables;
use crate::adapters::programs::search_path::{SearchPath, locate};
use crate::adapters::state::Guard;
use crate::app::runner_session::RunnerSession;
use crate::domain::replay::Verdict;
use crate::domain::seal::Ruling;
use crate::ports::SessionName;

/// A scenario being replayed or recorded. Dropping it removes its state and intercepts, and saves
/// no recording, so wait for your commands first.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = cli_replay::Session::start("tests/deploy.yaml")?;
/// let status = session.command("./deploy.sh").arg("prod").status()?;
/// assert!(status.success());
/// session.finish()?;
/// # Ok(())
/// # }
/// ```
pub struct Session {
    session: RunnerSession,
    wiring: SessionWiring,
    path: OsString,
    remains: Remains,
    last_verdict: LastVerdict,
}

/// What a session leaves on disk unless it is finished.
struct Remains {
    guard: Option<SessionName>,
    _state: TempDir,
}

impl Session {
    pub(super) fn begin(
        wiring: SessionWiring,
        state: TempDir,
        awaited: &mut AwaitedVerdict,
    ) -> anyhow::Result<Self> {
        let remains = Remains {
            guard: Some(wiring.address.key.name()),
            _state: state,
        };
        let session = wiring.begin()?;
        Ok(Self {
            path: SearchPath::inside(&session.inside).joined()?,
            session,
            wiring,
            remains,
            last_verdict: LastVerdict::new(mem::take(awaited)),
        })
    }

    /// A command that runs inside the session. `program` may itself be an intercepted name, or an
    /// absolute path that ends in one.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = program.as_ref();
        let mut command = self
            .redirected(program.as_ref())
            .unwrap_or_else(|| self.as_given(program));
        command.env_remove(RESULTS_VARIABLE);
        apply_variables(&mut command, &self.session.inside);
        command
    }

    fn as_given(&self, program: &OsStr) -> Command {
        let inside = &self.session.inside;
        // The name is resolved now, so that clearing the environment cannot lead to the real tool.
        let mut command = match locate(program, &SearchPath::inside(inside)) {
            Some(intercept) if intercept.starts_with(&inside.intercepts) => Command::new(intercept),
            _ => Command::new(program),
        };
        command.env("PATH", &self.path);
        command
    }

    /// What to start in place of a path to a tool that the scenario intercepts, or has as absent.
    fn redirected(&self, program: &Path) -> Option<Command> {
        let folder = program.parent().filter(|_| program.is_absolute())?;
        let judged = self
            .wiring
            .with_services(|services| RunnerSession::judged_path(services, program));
        if matches!(self.session.rules.on_start(&judged), Ruling::Allow) {
            return None;
        }
        let inside = &self.session.inside;
        let intercept = inside.intercepts.join(judged.file_name()?);
        let found = locate(intercept.as_ref(), &SearchPath::inside(inside));
        let mut command = Command::new(found.unwrap_or(intercept));
        // A recording runs the next tool of that name on PATH.
        let mut folders = Vec::from_iter(env::split_paths(&self.path));
        if self.is_recording() {
            folders.insert(inside.first_on_path().count(), folder.into());
        }
        command.env(
            "PATH",
            env::join_paths(folders).unwrap_or(self.path.clone()),
        );
        Some(command)
    }

    /// Whether the real tools run, and their calls are recorded.
    pub fn is_recording(&self) -> bool {
        self.session.is_recording()
    }

    /// How the session stands, as data. A recording has calls, with their secrets, and no steps.
    pub fn verdict(&self) -> Verdict {
        self.wiring
            .with_services(|services| self.session.verdict(services))
    }

    /// Passes if every step has had its calls and no call was unexpected. The error holds the report.
    ///
    /// It fails while recording, since only [`Session::finish`] saves.
    pub fn verify(&self) -> Result<(), Error> {
        if self.is_recording() {
            return Err(Error::new(
                "a recording has nothing to verify; end it with Session::finish",
            ));
        }
        let verdict = self.verdict();
        let outcome = Error::unless_passed(&verdict);
        self.last_verdict.remember(verdict);
        outcome
    }

    /// Verifies a replay, or saves a recording, and ends the session.
    ///
    /// A failing verdict is in [`Error::verdict`].
    pub fn finish(self) -> Result<Verdict, Error> {
        let Self {
            session,
            wiring,
            mut remains,
            last_verdict,
            ..
        } = self;
        let mut finished = wiring.with_services(|services| session.finish(services, None));
        // A guard that is still there refuses the calls of processes that were left running.
        remains.guard = None;
        if let Some(recorded) = &finished.recorded {
            announce_recording(recorded, &wiring.address.file);
        }
        last_verdict.finish(&mut finished.verdict);
        Error::unless_passed(&finished.verdict)?;
        Ok(finished.verdict)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Session")
            .field("scenario", &self.wiring.address.file)
            .finish_non_exhaustive()
    }
}

impl Drop for Remains {
    fn drop(&mut self) {
        if let Some(name) = self.guard.take() {
            Guard::remove(name);
        }
    }
}
