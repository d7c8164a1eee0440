//! The command line of `faults`. The doc comments are the help text.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use crate::adapters::cli::args::{ReplayFlags, SEAL_BY_DEFAULT, keyword};
use crate::adapters::reporters::SuiteFormat;
use crate::domain::text::GoDuration;

#[derive(Args)]
#[command(mut_arg("dry_run", |flag| flag.help("Run the script once, and list the calls that would be failed")))]
#[command(mut_arg("seal", |flag| flag.help(SEAL_BY_DEFAULT)))]
pub struct FaultsArgs {
    /// Scenario files, and folders to search for tests
    #[arg(value_name = "SCENARIO", required = true)]
    pub paths: Vec<PathBuf>,
    /// The command to run, after -- [default: each scenario's run]
    #[arg(last = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
    /// Make this many runs at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Count a run as hung after this long [default: run.timeout, else 60s]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<GoDuration>,
    /// The format of the report; all but text go to stdout [default: by the report file's extension, else text]
    #[arg(long, ignore_case = true, value_parser = keyword::<SuiteFormat>())]
    pub format: Option<SuiteFormat>,
    /// Write the report to this file
    #[arg(long, value_name = "FILE")]
    pub report_file: Option<PathBuf>,
    #[command(flatten)]
    pub replay: ReplayFlags,
}
