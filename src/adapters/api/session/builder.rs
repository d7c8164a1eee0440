//! The settings of a session inside a Rust test, which become the arguments of `session`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;

use super::running::Session;
use super::step::{Step, scenario_text};
use crate::adapters::api::error::Error;
use crate::adapters::cli::results_flag::{AwaitedVerdict, REFUSED_ARGUMENTS, ResultsFlag};
use crate::adapters::cli::session::{SessionArgs, SessionWiring};
use crate::adapters::cli::wiring::Program;
use crate::adapters::programs::search_path::{SearchPath, locate};
use crate::adapters::state::Executable;
use crate::app::exec::RecordMode;
use crate::app::runner_session::RunnerSessionError;
use crate::app::session::start::StartError;
use crate::ports::Backend;

/// When a session records instead of replaying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record {
    /// Never.
    None,
    /// If the scenario's file is missing or empty.
    Missing,
    /// Always.
    All,
}

/// The settings of a [`Session`]. Its scenario is a [file](Self::file), [text](Self::yaml) or
/// [steps](Self::step).
///
/// This test records when it is run with `CLI_REPLAY_RECORD=missing`, and otherwise replays:
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = cli_replay::Session::builder()
///     .file("tests/scenarios/deploy.yaml")
///     .intercept("kubectl")
///     .start()?;
/// assert!(session.command("./deploy.sh").status()?.success());
/// let verdict = session.finish()?;
/// assert_eq!(verdict.calls().len(), 3);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SessionBuilder {
    file: Option<PathBuf>,
    yaml: Option<String>,
    steps: Vec<Step>,
    commands: Vec<String>,
    record: Option<Record>,
    program: Option<OsString>,
    results: Option<PathBuf>,
    redact: Vec<String>,
    redact_env: Vec<String>,
    redact_json: Vec<String>,
    allow_unexpected: bool,
    flags: Vec<OsString>,
    adapters: Program,
}

#[derive(Parser)]
#[command(name = "session", disable_help_flag = true)]
struct Arguments {
    #[command(flatten)]
    session: SessionArgs,
}

impl SessionBuilder {
    /// The scenario's file.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.file = Some(path.as_ref().into());
        self
    }

    /// The scenario's text. Its paths count from the working folder.
    pub fn yaml(mut self, text: impl Into<String>) -> Self {
        self.yaml = Some(text.into());
        self
    }

    /// Adds a step. The calls must come in the order of the steps.
    pub fn step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Adds a command to record, as `--command` does. A replay intercepts it too, even if no step
    /// names it.
    pub fn intercept(mut self, command: impl Into<String>) -> Self {
        self.commands.push(command.into());
        self
    }

    /// When to record the file. The default is `CLI_REPLAY_RECORD`, or else never.
    pub fn record(mut self, when: Record) -> Self {
        self.record = Some(when);
        self
    }

    /// Names a folder whose path differs between runs, as `--dir` does.
    pub fn dir(self, name: &str, path: impl AsRef<Path>) -> Self {
        let mut flag = OsString::from(format!("--dir={name}="));
        flag.push(path.as_ref());
        self.flags([flag])
    }

    /// The `cli-replay` program that the intercepts run, as a path or a name on `PATH`.
    pub fn program(mut self, program: impl AsRef<OsStr>) -> Self {
        self.program = Some(program.as_ref().into());
        self
    }

    /// Stores the session's progress in a backend of your own. The intercepts need it too, so
    /// [`program`](Self::program) must name a build of [`Program`] that has it.
    pub fn backend(mut self, backend: impl Backend + 'static) -> Self {
        let flag = format!("--state-backend={}", backend.name());
        self.adapters = self.adapters.with_backend(backend);
        self.flags([flag])
    }

    /// Adds the session's verdict and calls to this database, for `cli-replay report`. The default
    /// is `CLI_REPLAY_RESULTS`, or else none.
    ///
    /// The verdict is that of [`Session::finish`], or of the last [`Session::verify`] once the
    /// session is dropped. A session that had neither, or that a panic drops, is stored as a failure.
    pub fn results(mut self, database: impl AsRef<Path>) -> Self {
        self.results = Some(database.as_ref().into());
        self
    }

    /// Leaves text that matches this regular expression out of a recording.
    pub fn redact(mut self, regex: impl Into<String>) -> Self {
        self.redact.push(regex.into());
        self
    }

    /// Leaves the values of the variables whose names match this glob out of a recording.
    pub fn redact_env(mut self, glob: impl Into<String>) -> Self {
        self.redact_env.push(glob.into());
        self
    }

    /// Leaves the values of this JSON field, at any depth, out of a recording.
    pub fn redact_json(mut self, field: impl Into<String>) -> Self {
        self.redact_json.push(field.into());
        self
    }

    /// Does not fail for calls that no step takes.
    pub fn allow_unexpected(mut self) -> Self {
        self.allow_unexpected = true;
        self
    }

    /// Adds any other flags of `cli-replay session`, such as `["--order", "any"]`.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.flags
            .extend(flags.into_iter().map(|flag| flag.as_ref().into()));
        self
    }

    /// Loads the scenario or begins its recording, and installs the intercepts.
    pub fn start(self) -> Result<Session, Error> {
        self.try_start()
            .map_err(|error| match error.downcast_ref() {
                Some(
                    RunnerSessionError::Start(StartError::Invalid(_))
                    | RunnerSessionError::NotRecorded(_),
                ) => Error::invalid(error),
                _ => Error::new(error),
            })
    }

    fn try_start(self) -> Result<Session> {
        let args = self.arguments().inspect_err(|_| {
            let results = self.results.clone();
            ResultsFlag { results }.store_error("session", REFUSED_ARGUMENTS);
        })?;
        let mut awaited = args.results.begin("session", self.file.as_deref())?;
        self.begin(args, &mut awaited)
            .inspect_err(|error| awaited.fail(error))
    }

    /// A session that begins takes `awaited` over.
    fn begin(&self, mut args: SessionArgs, awaited: &mut AwaitedVerdict) -> Result<Session> {
        let text = self.text()?;
        ensure!(!args.replay.dry_run, "--dry-run would start no session");
        let state = tempfile::tempdir()?;
        let state_dir = &mut args.replay.install.state.state_dir;
        state_dir.get_or_insert(state.path().into());
        let wiring = SessionWiring::new(&self.adapters, &args, text, self.executable()?)?;
        Session::begin(wiring, state, awaited)
    }

    /// The scenario, unless it is in a file.
    fn text(&self) -> Result<Option<String>> {
        match (&self.file, &self.yaml, self.steps.is_empty()) {
            (Some(_), None, true) => Ok(None),
            (None, Some(yaml), true) => Ok(Some(yaml.clone())),
            (None, None, _) => Ok(Some(scenario_text(&self.steps, &self.commands))),
            _ => bail!("a session has one scenario: a file, YAML text or steps"),
        }
    }

    fn arguments(&self) -> Result<SessionArgs> {
        let mut words = vec![OsString::from("session")];
        words.extend(self.flags.iter().cloned());
        for command in &self.commands {
            words.push(format!("--command={command}").into());
        }
        words.push("--".into());
        words.push(self.file.clone().unwrap_or("-".into()).into());
        let parsed = Arguments::try_parse_from(words).map_err(|error| anyhow!("{error}"))?;
        let mut args = parsed.session;
        args.allow_unexpected |= self.allow_unexpected;
        let recording = &mut args.record.flags;
        recording.redact.extend(self.redact.iter().cloned());
        recording
            .redact_json
            .extend(self.redact_json.iter().cloned());
        for glob in &self.redact_env {
            recording
                .redact_env
                .push(glob.parse().context("redact_env")?);
        }
        args.results.results = self.results.clone().or(args.results.results);
        if let Some(when) = self.record {
            args.record.mode = Some(match when {
                Record::None => RecordMode::None,
                Record::Missing => RecordMode::Missing,
                Record::All => RecordMode::All,
            });
        }
        Ok(args)
    }

    fn executable(&self) -> Result<Executable> {
        let name = self.program.as_deref().unwrap_or("cli-replay".as_ref());
        let found = locate(name, &SearchPath::current()).with_context(|| {
            format!(
                "cannot find {}; install it, or name it with SessionBuilder::program",
                name.display()
            )
        })?;
        Ok(Executable {
            path: dunce::canonicalize(found)?,
            // A test is short, and copying the program would cost more than all the rest.
            stays_running: true,
        })
    }
}

impl Session {
    /// Sets up a session that may record, or whose scenario is in code.
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// Starts a replay whose intercepts run the `cli-replay` on `PATH`.
    pub fn start(scenario: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder().file(scenario).record(Record::None).start()
    }

    /// Starts a replay whose intercepts run this `cli-replay` program, given as a path or a name on `PATH`.
    pub fn start_with(
        scenario: impl AsRef<Path>,
        program: impl AsRef<OsStr>,
    ) -> Result<Self, Error> {
        let builder = Self::builder().file(scenario).program(program);
        builder.record(Record::None).start()
    }
}
