//! `report`: merges results databases into one report. The doc comments of the flags are the help text.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::job_log::JobLog;
use super::report_flags::SuiteReportFlags;
use super::wiring::Program;
use crate::adapters::console::{stderr_palette, to_stderr};
use crate::adapters::reporters::{suite_ending, test_lines};
use crate::adapters::results::{Results, read_results, suite_of, unused_scenarios};
use crate::domain::report::{Suite, TestName, TestRecord};
use crate::domain::system::{FAILURE, SUCCESS};

const UNUSED: &str = "no run used this scenario; delete it if its test is gone";

#[derive(Args)]
pub struct ReportArgs {
    /// The databases that --results wrote
    #[arg(required = true, value_name = "FILE")]
    databases: Vec<PathBuf>,
    /// Also fail for each scenario under this folder that no run used; repeatable
    #[arg(long, value_name = "DIR")]
    unused: Vec<PathBuf>,
    #[command(flatten)]
    report: SuiteReportFlags,
}

pub fn report(program: &Program, args: &ReportArgs) -> Result<i32> {
    args.report.void_earlier_report(program)?;
    let _log = JobLog::begin();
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
    let mut unused = BTreeSet::new();
    let mut warnings = Vec::new();
    if errors.is_empty() {
        let tests = merged.verdicts.values().map(|verdict| &verdict.test);
        let uses = BTreeSet::from_iter(tests.filter_map(|test| test.used.as_ref()));
        for folder in &args.unused {
            match unused_scenarios(folder, &uses) {
                Ok(found) => {
                    unused.extend(found.files);
                    warnings.extend(found.warnings);
                }
                Err(error) => errors.push(format!("{error:#}")),
            }
        }
    } else if !args.unused.is_empty() {
        warnings.push("--unused was not checked, since results are missing".into());
    }
    errors.extend(merged.errors());

    let mut suite = suite_of(merged);
    if errors.is_empty() && suite.tests.is_empty() && suite.skipped.is_empty() {
        errors.push("the results hold no verdict".into());
    }
    for file in unused {
        let name = TestName::of_file(file.display().to_string());
        suite
            .tests
            .push(TestRecord::of_error(name, UNUSED, Duration::ZERO));
    }
    warnings.retain(|warning| !suite.warnings.contains(warning));
    suite.warnings.extend(warnings);
    suite.error = (!errors.is_empty()).then(|| errors.join("; "));
    suite
}
