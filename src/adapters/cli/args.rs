//! The list of commands. The doc comments are the help text.

use clap::{ArgAction, Parser, Subcommand};

use super::bats::{Runner, StubArgs};
use super::clean::CleanArgs;
use super::exec::ExecArgs;
use super::faults::{FAULTS_WORKER, FaultsArgs};
use super::help;
use super::inspect::{ValidateArgs, VerifyArgs};
use super::record::RecordArgs;
use super::report::ReportArgs;
use super::results_flag::ResultsFlag;
use super::run::RunArgs;
use super::session::SessionArgs;
use super::test::{TestArgs, WORKER_COMMAND};
use super::update::UpdateArgs;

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
#[command(after_help = help::OVERVIEW)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Subcommands,
    /// Print version
    #[arg(short = 'V', short_alias = 'v', long, action = ArgAction::Version)]
    version: (),
}

#[derive(Subcommand)]
pub enum Subcommands {
    /// Run a script for real, and make a test of its calls
    #[command(after_help = "Example:\n  cli-replay record ./deploy.sh")]
    Record(Box<RecordArgs>),
    /// Replay every test, isolated and in parallel
    #[command(after_help = "Example:\n  cli-replay test tests --report-file reports/tests.html")]
    Test(Box<TestArgs>),
    #[command(name = WORKER_COMMAND, hide = true)]
    TestWorker(Box<TestArgs>),
    /// Fail each call of a test in turn, and show which failures the script ignores
    #[command(after_help = "Example:\n  cli-replay faults --save")]
    Faults(Box<FaultsArgs>),
    #[command(name = FAULTS_WORKER, hide = true)]
    FaultsWorker(Box<FaultsArgs>),
    /// Bring scenarios in line with their scripts, changing only the lines that must change
    #[command(after_help = "Example:\n  cli-replay update --record new tests/deploy.yaml")]
    Update(Box<UpdateArgs>),
    /// Check scenario files without running anything
    #[command(after_help = "Example:\n  cli-replay validate --secrets tests")]
    Validate(ValidateArgs),
    /// Run a command against a scenario, verify its calls and clean up
    #[command(
        after_help = "Example:\n  cli-replay exec --report-file junit.xml deploy.yaml -- ./deploy.sh"
    )]
    Exec(Box<ExecArgs>),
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
    BatsStubRepeated(StubArgs),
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

impl Subcommands {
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
