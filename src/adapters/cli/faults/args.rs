//! The command line of `faults`. The doc comments are the help text.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use crate::adapters::cli::options::{ReplayFlags, Unconfined, parse_timeout};
use crate::adapters::cli::report_flags::{CoverageFlag, SuiteReportFlags};
use crate::domain::text::GoDuration;

#[derive(Args)]
#[command(mut_arg("dry_run", |flag| flag.help("Run the script once, and list the calls that would be failed")))]
pub struct FaultsArgs {
    /// Scenario files, and folders to search for tests
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The command to run, after -- [default: each scenario's run]
    #[arg(last = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
    /// Write a branch for each failure that the script handles, so that test checks that path too
    #[arg(long, conflicts_with_all = ["argv", "dry_run"])]
    pub save: bool,
    /// Make this many runs at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Count a run as hung after this long [default: run.timeout, else 60s]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<GoDuration>,
    #[command(flatten)]
    pub report: SuiteReportFlags,
    #[command(flatten)]
    pub coverage: CoverageFlag,
    #[command(flatten)]
    pub barrier: Unconfined,
    #[command(flatten)]
    pub replay: ReplayFlags,
}
