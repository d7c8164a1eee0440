//! The command line as typed, before `options` resolves it. The doc comments are the help text.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

use super::address::Address;
use super::bats::{Runner, StubArgs};
use super::faults::{FAULTS_WORKER, FaultsArgs};
use super::recording_flags::RecordingFlags;
use super::report::ReportArgs;
use super::results_flag::ResultsFlag;
use super::session::SessionArgs;
use super::test::{TestArgs, WORKER_COMMAND};
use super::wiring::InstallerKind;
use crate::adapters::shells::Shell;
use crate::app::exec::RecordMode;
use crate::domain::scenario::{NamedFolder, SealMode, windows_code};
use crate::domain::text::{GoDuration, Keyword};
use crate::domain::update::RealCalls;

pub fn keyword<T: Keyword + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::WORDS.iter().map(|(word, _)| word))
        .try_map(|word| T::from_word(&word.to_lowercase()))
}

/// The help of `--seal` for the commands that seal unless they are told not to.
pub const SEAL_BY_DEFAULT: &str = "On Linux, intercept calls by path too; auto runs unsealed where that is not possible [default: meta.seal, else auto] [env: CLI_REPLAY_SEAL]";

/// Record the commands that a script runs, replay them without the real tools, and verify the calls
#[derive(Parser)]
#[command(
    name = "cli-replay",
    bin_name = "cli-replay",
    version,
    args_override_self = true,
    disable_version_flag = true,
    max_term_width = 110
)]
#[command(
    after_help = "Example:\n  cli-replay record -o deploy.yaml -c kubectl -- ./deploy.sh\n  cli-replay exec deploy.yaml -- ./deploy.sh"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Action,
    /// Print version
    #[arg(short = 'V', short_alias = 'v', long, action = ArgAction::Version)]
    version: (),
}

#[derive(Subcommand)]
pub enum Action {
    /// Run a command against a scenario, verify its calls and clean up
    #[command(
        after_help = "Example:\n  cli-replay exec --report-file junit.xml deploy.yaml -- ./deploy.sh"
    )]
    Exec(Box<ExecArgs>),
    /// Run a command for real and write its calls to a scenario
    #[command(
        after_help = "Example:\n  cli-replay record -o deploy.yaml -c git -c kubectl -- ./deploy.sh"
    )]
    Record(Box<RecordArgs>),
    /// Run every scenario that has a run section, and each of its branches, in parallel
    #[command(after_help = "Example:\n  cli-replay test tests --report-file reports/tests.html")]
    Test(Box<TestArgs>),
    #[command(name = WORKER_COMMAND, hide = true)]
    TestWorker(Box<TestArgs>),
    /// Fail each call of a test in turn, and show which failures the script ignores
    #[command(after_help = "Example:\n  cli-replay faults tests/deploy.yaml")]
    Faults(Box<FaultsArgs>),
    #[command(name = FAULTS_WORKER, hide = true)]
    FaultsWorker(Box<FaultsArgs>),
    /// Bring scenarios in line with their scripts, changing only the lines that must change
    #[command(after_help = "Example:\n  cli-replay update --record new tests/deploy.yaml")]
    Update(Box<UpdateArgs>),
    /// Start a session in the current shell
    #[command(after_help = "Example:\n  eval \"$(cli-replay run deploy.yaml)\"")]
    Run(RunArgs),
    /// Hold a session for a test runner, which talks to it over stdin and stdout
    #[command(
        after_help = "Example:\n  cli-replay session deploy.yaml --record missing -c kubectl"
    )]
    Session(Box<SessionArgs>),
    /// Print the shell functions for a test runner
    #[command(after_help = "Example:\n  eval \"$(cli-replay init bats)\"")]
    Init {
        /// The test runner
        runner: Runner,
    },
    #[command(hide = true)]
    BatsStub(StubArgs),
    #[command(hide = true)]
    BatsUnstub(StubArgs),
    /// Check that a session had the right calls
    #[command(after_help = "Example:\n  cli-replay verify deploy.yaml --format json")]
    Verify(VerifyArgs),
    /// Merge the databases of --results, as from CI shards, into one report
    #[command(
        after_help = "Example:\n  cli-replay report shard-*.db --unused tests --report-file junit.xml"
    )]
    Report(ReportArgs),
    /// Remove a session, and whatever killed runs left behind
    #[command(after_help = "Example:\n  cli-replay clean --ttl 1h --recursive .")]
    Clean(CleanArgs),
    /// Check scenario files without running anything
    #[command(after_help = "Example:\n  cli-replay validate scenarios/*.yaml")]
    Validate(ValidateArgs),
    /// Print the JSON Schema of scenario files
    #[command(after_help = "Example:\n  cli-replay schema > scenario.schema.json")]
    Schema,
    /// Print a completion script
    #[command(after_help = "Example:\n  source <(cli-replay completion bash)")]
    Completion {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

impl Action {
    /// Where the command stores its verdicts, if it gives any.
    pub fn results(&self) -> Option<&ResultsFlag> {
        match self {
            Self::Exec(args) if !args.replay.dry_run => Some(&args.results),
            Self::Test(args) if !args.replay.dry_run => Some(&args.results),
            Self::Session(args) if !args.replay.dry_run => Some(&args.results),
            Self::Verify(args) => Some(&args.results),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ValidateFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct StateDir {
    /// Keep state and intercepts here [default: .cli-replay beside the scenario] [env: CLI_REPLAY_STATE_DIR]
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct InstallFlags {
    #[command(flatten)]
    pub state: StateDir,
    /// How intercepts are made [default: symlink on Unix, copy on Windows]
    #[arg(long, value_name = "KIND", value_parser = keyword::<InstallerKind>())]
    pub installer: Option<InstallerKind>,
    /// On Linux, intercept calls by path too; auto runs unsealed where that is not possible [default: meta.seal, else off] [env: CLI_REPLAY_SEAL]
    #[arg(long, value_name = "WHEN", value_parser = keyword::<SealMode>())]
    pub seal: Option<SealMode>,
    /// Let the variable NAME stand for a folder whose path differs between machines; repeatable
    #[arg(long = "dir", value_name = "NAME=PATH")]
    pub dirs: Vec<NamedFolder>,
}

#[derive(Args)]
pub struct ReplayFlags {
    /// Refuse a scenario that intercepts any command but these
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub allowed_commands: Option<Vec<String>>,
    /// Refuse a scenario with a longer delay or sleep [default: 5m]
    #[arg(long, value_name = "DURATION")]
    pub max_delay: Option<GoDuration>,
    /// Show the steps, and change and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Where progress is stored [default: file] [env: CLI_REPLAY_STATE_BACKEND]
    #[arg(long, value_name = "BACKEND")]
    pub state_backend: Option<String>,
    #[command(flatten)]
    pub install: InstallFlags,
}

#[derive(Args)]
pub struct RunArgs {
    /// The scenario file
    pub scenario: PathBuf,
    /// The shell to print code for [default: the shell that runs this command]
    #[arg(long, ignore_case = true, value_parser = keyword::<Shell>())]
    pub shell: Option<Shell>,
    /// Resume this session, or create it
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Leave the session in place when the shell exits
    #[arg(long)]
    pub no_trap: bool,
    #[command(flatten)]
    pub replay: ReplayFlags,
}

#[derive(Args)]
pub struct ExecArgs {
    /// The scenario file
    pub scenario: PathBuf,
    /// The command to run, after -- [default: the one in the scenario's run section, checked against its expect section]
    #[arg(last = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
    /// The format of the report [default: by the report file's extension, else text]
    #[arg(long, ignore_case = true)]
    pub format: Option<String>,
    /// Write the report to this file
    #[arg(long, value_name = "FILE")]
    pub report_file: Option<PathBuf>,
    #[command(flatten)]
    pub results: ResultsFlag,
    /// Pass only if the command exits with this code
    #[arg(long, value_name = "N", value_parser = exit_code, allow_negative_numbers = true)]
    pub expect_exit: Option<i32>,
    /// Do not fail for calls that no step takes
    #[arg(long)]
    pub allow_unexpected: bool,
    /// End the command at the first call that no step takes, and exit 1
    #[arg(long, conflicts_with = "allow_unexpected")]
    pub fail_fast: bool,
    /// End the command when it has run for this long, and exit 124
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<GoDuration>,
    #[command(flatten)]
    pub replay: ReplayFlags,
    #[command(flatten)]
    pub record: RecordWhen,
}

#[derive(Args)]
pub struct RecordWhen {
    /// Record instead of replaying: never, if the scenario is missing or empty, or always [default: none] [env: CLI_REPLAY_RECORD]
    #[arg(long = "record", value_name = "WHEN", value_parser = keyword::<RecordMode>())]
    pub mode: Option<RecordMode>,
    #[command(flatten, next_help_heading = "Recording")]
    pub flags: RecordingFlags,
}

#[derive(Args)]
pub struct RecordArgs {
    /// The scenario file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The command to run
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
    #[command(flatten)]
    pub recording: RecordingFlags,
    #[command(flatten)]
    pub install: InstallFlags,
}

#[derive(Args)]
pub struct Existing {
    /// The session [env: CLI_REPLAY_SESSION]
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    #[command(flatten)]
    pub state: StateDir,
}

impl Existing {
    pub fn address(&self, scenario: Option<&Path>) -> anyhow::Result<Address> {
        Address::existing(
            scenario,
            self.session.as_deref(),
            self.state.state_dir.as_deref(),
        )
    }
}

#[derive(Args)]
pub struct VerifyArgs {
    /// The scenario file [env: CLI_REPLAY_SCENARIO]
    pub scenario: Option<PathBuf>,
    /// Text goes to stderr, the others to stdout
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: String,
    /// Do not fail for calls that no step takes
    #[arg(long)]
    pub allow_unexpected: bool,
    #[command(flatten)]
    pub results: ResultsFlag,
    #[command(flatten)]
    pub existing: Existing,
}

#[derive(Args)]
pub struct CleanArgs {
    /// The scenario file [env: CLI_REPLAY_SCENARIO], or with --recursive a folder [default: .]
    pub path: Option<PathBuf>,
    /// Remove the sessions that have been idle for longer, instead of the current one
    #[arg(long, value_name = "DURATION", conflicts_with = "session")]
    pub ttl: Option<GoDuration>,
    /// Clean every .cli-replay folder under PATH; needs --ttl
    #[arg(long, requires = "ttl")]
    pub recursive: bool,
    /// Return at once, and remove the session when all have closed this file, which is also stdin
    #[cfg(unix)]
    #[arg(long, hide = true, value_name = "FILE", conflicts_with = "ttl")]
    pub after: Option<PathBuf>,
    #[command(flatten)]
    pub existing: Existing,
}

#[derive(Args)]
pub struct ValidateArgs {
    /// The scenario files
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Text goes to stderr, JSON to stdout
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: ValidateFormat,
    /// Also fail if a scenario, its includes or its fixtures hold a secret
    #[arg(long)]
    pub secrets: bool,
}

#[derive(Args)]
#[command(mut_arg("seal", |flag| flag.help(SEAL_BY_DEFAULT)))]
pub struct UpdateArgs {
    /// Scenario files, and folders to search for tests
    #[arg(value_name = "SCENARIO", required = true)]
    pub scenarios: Vec<PathBuf>,
    /// The calls that run for real: none, those that fit no step or stub, or all
    #[arg(long, value_name = "CALLS", default_value = "none", value_parser = keyword::<RealCalls>())]
    pub record: RealCalls,
    /// Write nothing, and exit 1 if anything would change
    #[arg(long)]
    pub diff: bool,
    /// Also intercept this command, which the scenario does not name yet; repeatable
    #[arg(short, long = "command", value_name = "NAME", value_delimiter = ',')]
    pub commands: Vec<String>,
    /// Leave out text that matches; repeatable
    #[arg(long, value_name = "REGEX")]
    pub redact: Vec<String>,
    /// The exit code that the command must have [default: expect.exit, else 0]
    #[arg(long, value_name = "CODE", value_parser = exit_code, allow_negative_numbers = true)]
    pub expect_exit: Option<i32>,
    /// End the command after this long [default: run.timeout, but none if real tools may run]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<GoDuration>,
    #[command(flatten)]
    pub install: InstallFlags,
    /// The command to run instead of the scenario's own
    #[arg(last = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
}

/// Only on Windows can a command exit with more than a byte.
fn exit_code(text: &str) -> anyhow::Result<i32> {
    if cfg!(windows) {
        return Ok(windows_code(text.parse()?)?);
    }
    let byte: u8 = text.parse().context("expected 0 to 255")?;
    Ok(byte.into())
}
