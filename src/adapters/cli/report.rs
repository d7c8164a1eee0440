//! `report`: merges results databases into one report. The doc comments of the flags are the help text.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::suite_report::SuiteReportFlags;
use super::wiring::Program;
use crate::adapters::console::{stderr_palette, to_stderr};
use crate::adapters::reporters::{Suite, suite_ending, test_lines};
use crate::adapters::results::{Results, read_results, suite_of};
use crate::domain::system::{FAILURE, SUCCESS};

#[derive(Args)]
pub struct ReportArgs {
    /// The databases that --results wrote
    #[arg(required = true, value_name = "FILE")]
    databases: Vec<PathBuf>,
    #[command(flatten)]
    report: SuiteReportFlags,
}

pub fn report(program: &Program, args: &ReportArgs) -> Result<i32> {
    args.report.void_earlier_report(program)?;
    let suite = merge(args);
    let palette = stderr_palette();
    for test in &suite.tests {
        to_stderr(&test_lines(test, palette));
    }
    to_stderr(&suite_ending(&suite, palette));
    args.report.deliver(program, &suite)?;
    Ok(if suite.passed() { SUCCESS } else { FAILURE })
}

/// A database that cannot be read fails the report, which still shows the others.
fn merge(args: &ReportArgs) -> Suite {
    let mut merged = Results::default();
    let mut errors = Vec::new();
    for file in &args.databases {
        match read_results(file) {
            Ok(results) => merged.add(results),
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    errors.extend(merged.errors());

    let mut suite = suite_of(merged);
    if errors.is_empty() && suite.tests.is_empty() && suite.skipped.is_empty() {
        errors.push("the results hold no verdict".into());
    }
    suite.error = (!errors.is_empty()).then(|| errors.join("; "));
    suite
}
