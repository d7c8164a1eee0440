//! The command line of `test`. The doc comments are the help text.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, value_parser};

use crate::adapters::cli::options::{InPlace, ReplayFlags, Unconfined, parse_timeout};
use crate::adapters::cli::report_flags::{CoverageFlag, SuiteReportFlags};
use crate::adapters::cli::results_flag::ResultsFlag;
use crate::app::test_plan::Shard;
use crate::domain::text::GoDuration;

#[derive(Args)]
#[command(mut_arg("dry_run", |flag| flag.help("List the tests, and run nothing")))]
pub struct TestArgs {
    /// Scenario files, and folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Run this many tests at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Run only the tests with this text in their file, scenario or branch name; repeatable
    #[arg(long = "filter", value_name = "TEXT")]
    pub filters: Vec<String>,
    /// Start no more tests once one has failed
    #[arg(long)]
    pub fail_fast: bool,
    /// End each test after this long [default: run.timeout, else 60s]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<GoDuration>,
    /// Run each test this many times
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..=100_000))]
    pub repeat: u32,
    /// Run only part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub report: SuiteReportFlags,
    #[command(flatten)]
    pub coverage: CoverageFlag,
    #[command(flatten)]
    pub results: ResultsFlag,
    /// Keep the copy of the project in which a test failed, and print where it is
    #[arg(long, conflicts_with = "no_isolate")]
    pub keep: bool,
    #[command(flatten)]
    pub in_place: InPlace,
    #[command(flatten)]
    pub barrier: Unconfined,
    #[command(flatten)]
    pub replay: ReplayFlags,
}
