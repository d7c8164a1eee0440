//! Replays a scenario inside the calling process, on the memory store.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{self, Path};
use std::process::{Command, Output};

use super::error::Error;
use crate::adapters::callers::memory::MemoryCaller;
use crate::adapters::cli::address::new_session_id;
use crate::adapters::console::Terminal;
use crate::adapters::environment::{self, ProcessEnvironment};
use crate::adapters::files::disk::Disk;
use crate::adapters::files::fixtures::FixtureFolder;
use crate::adapters::os;
use crate::adapters::programs::search_path::bare_name;
use crate::adapters::reporters::{Palette, describe_call};
use crate::adapters::state::MemorySession;
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::{YamlData, YamlFile, parse_scenario};
use crate::app::intercept::{Answer, CallFailure, CallPorts, answer};
use crate::app::session::baseline::take_baseline;
use crate::app::session::validate::require_valid;
use crate::app::session::verify::verify;
use crate::domain::replay::{Call, Verdict, environment_for_script};
use crate::domain::scenario::{Meta, ParsedScenario, with_dirs};
use crate::domain::system::FAILURE;
use crate::domain::text::Bytes;
use crate::domain::validation::Permissions;
use crate::ports::{OpenSession, ScenarioSource, SessionInfo, SessionKey};

/// A scenario that answers calls in this process, for unit tests. It needs no `cli-replay` program,
/// starts no process, and keeps its state in memory.
///
/// Code that runs its commands through a function of your own can be given [`Replay::output`]
/// in place of [`Command::output`].
///
/// ```
/// use std::process::Command;
///
/// let replay = cli_replay::Replay::from_yaml(
///     "{meta: {name: pods}, steps: [{match: {argv: [kubectl, get]}, respond: {stdout: web}}]}",
/// )?;
/// let output = replay.output(Command::new("kubectl").arg("get"));
/// assert_eq!(output.stdout, b"web");
/// replay.verify()?;
/// # Ok::<(), cli_replay::Error>(())
/// ```
pub struct Replay {
    session: MemorySession,
    fixtures: FixtureFolder,
}

impl Replay {
    /// Loads a scenario file.
    pub fn from_file(scenario: impl AsRef<Path>) -> Result<Self, Error> {
        let file = scenario.as_ref();
        Self::start(file, YamlFile(file.into()).read())
    }

    /// Loads a scenario from its text. Its fixtures are relative to the working folder.
    pub fn from_yaml(scenario: &str) -> Result<Self, Error> {
        const NAME: &str = "scenario";
        Self::start(Path::new(NAME), parse_scenario(NAME, scenario.as_bytes()))
    }

    fn start(file: &Path, parsed: ParsedScenario) -> Result<Self, Error> {
        let absolute = path::absolute(file).map_err(Error::new)?;
        let fixtures = FixtureFolder::beside(&absolute);
        let mut scenario = require_valid(parsed, &Permissions::default(), &fixtures, RENDERERS)
            .map_err(Error::invalid)?;
        let dirs = &scenario.meta().dirs;
        let places = with_dirs(
            &environment::places(),
            dirs,
            &[],
            &ProcessEnvironment,
            &Disk,
        )
        .map_err(Error::new)?;
        let info = SessionInfo {
            baseline: take_baseline(&mut scenario, &places, &ProcessEnvironment, &Disk, false),
            key: SessionKey {
                scenario: Bytes::from_os(absolute),
                id: new_session_id(),
            },
            file: file.display().to_string(),
            backend: "memory".into(),
            meta: scenario.meta().clone(),
            places,
            holds_calls: false,
            has_report: false,
        };
        Ok(Self {
            session: MemorySession::new(info, &scenario),
            fixtures,
        })
    }

    /// Answers a command as its intercept would, given an empty stdin.
    ///
    /// The program's name, the arguments, the working folder and the variables that were set or
    /// removed count. A call that is unexpected, that a `passthrough` rule takes, or whose answer
    /// is a `run`, exits 1 with the reason on stderr, and fails verification.
    pub fn output(&self, command: &Command) -> Output {
        self.output_with_stdin(command, [])
    }

    /// Like [`Replay::output`], for a command that is given this input.
    pub fn output_with_stdin(&self, command: &Command, stdin: impl AsRef<[u8]>) -> Output {
        let caller = MemoryCaller::new(
            variables_of(command, &self.session.info().meta),
            stdin.as_ref(),
        );
        let ports = CallPorts {
            yaml: &YamlData,
            session: &self.session,
            caller: &caller,
            workspace: &Disk,
            fixtures: &self.fixtures,
            renderers: RENDERERS,
            console: &Terminal,
        };
        let answered = answer(ports, call_of(command));
        let (stdout, mut stderr) = caller.into_output();
        let info = self.session.info();
        let code = match answered {
            Ok(Answer::Given(exit)) => exit.code(),
            Ok(Answer::Unexpected(record)) => {
                let details =
                    describe_call(&info.meta.name, &info.file, &record, None, Palette::PLAIN);
                stderr.extend(format!("{details}\n").bytes());
                FAILURE
            }
            Err(CallFailure(failure)) => {
                stderr.extend(format!("cli-replay: {failure}\n").bytes());
                FAILURE
            }
        };
        Output {
            status: os::exit_status(code),
            stdout,
            stderr,
        }
    }

    /// How the replay stands, as data.
    pub fn verdict(&self) -> Verdict {
        verify(&self.session, &ProcessEnvironment, false)
    }

    /// Passes if every step has had its calls and no call was unexpected. The error holds the report.
    pub fn verify(&self) -> Result<(), Error> {
        Error::unless_passed(&self.verdict())
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Replay")
            .field("scenario", &self.session.info().file)
            .finish_non_exhaustive()
    }
}

fn call_of(command: &Command) -> Call {
    let mut argv = vec![bare_name(command.get_program()).into()];
    argv.extend(command.get_args().map(Bytes::from_os));
    let folder = command.get_current_dir().unwrap_or(Path::new("."));
    let cwd = dunce::canonicalize(folder).or_else(|_| path::absolute(folder));
    Call {
        argv,
        cwd: cwd.map(Bytes::from_os).unwrap_or_default(),
        ..Call::default()
    }
}

fn variables_of(command: &Command, meta: &Meta) -> BTreeMap<String, Bytes> {
    let mut variables = environment_for_script(meta, &ProcessEnvironment);
    for (name, value) in command.get_envs() {
        let name = name.to_string_lossy().into_owned();
        match value {
            Some(value) => variables.insert(name, Bytes::from_os(value)),
            None => variables.remove(&name),
        };
    }
    variables
}
