//! Where a report goes, and in which format. The doc comments of the flags are the help text.

use std::fs::{self, File};
use std::io::{self, BufWriter, IntoInnerError, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tempfile::SpooledTempFile;

use super::help;
use super::wiring::{DEFAULT_FORMAT, Program};
use crate::adapters::console::copy_to_stdout;
use crate::adapters::reporters::lcov;
use crate::adapters::results::is_results_database;
use crate::adapters::yaml::{YamlKind, kind_of_file};
use crate::app::replay::Lines;
use crate::domain::report::Suite;
use crate::ports::Style;

const LARGEST_IN_MEMORY: usize = 4 << 20;

#[derive(Args)]
pub struct CoverageFlag {
    /// Show which lines of the shell scripts ran, and write that to this file as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
}

impl CoverageFlag {
    pub fn lines(&self) -> Lines {
        match self.coverage {
            Some(_) => Lines::WithCoverage,
            None => Lines::OfFailures,
        }
    }

    pub fn deliver(&self, suite: &Suite) -> Result<()> {
        let Some(path) = &self.coverage else {
            return Ok(());
        };
        // The flag is easily taken for a switch, with a test or a script after it.
        let old = fs::read(path).unwrap_or_default();
        ensure!(
            old.is_empty() || old.starts_with(b"TN:") || old.starts_with(b"SF:"),
            "--coverage would overwrite {}, which is no LCOV file",
            path.display()
        );
        write_report(path, lcov(&suite.coverage).as_bytes())
    }
}

#[derive(Args)]
pub struct SuiteReportFlags {
    /// The format of the report; all but text go to stdout [default: by the report file's extension, else text]
    #[arg(long, ignore_case = true, help_heading = help::REPORTS)]
    format: Option<String>,
    /// Write the report to this file
    #[arg(long, value_name = "FILE", help_heading = help::REPORTS)]
    pub report_file: Option<PathBuf>,
}

impl SuiteReportFlags {
    /// If this run is killed, the report of one that passed must not stand.
    pub fn void_earlier_report(&self, program: &Program) -> Result<()> {
        let Some(path) = &self.report_file else {
            return Ok(());
        };
        require_no_scenario(path)?;
        if !path.is_file() || path.is_symlink() {
            return Ok(());
        }
        let unfinished = Suite {
            error: Some("the run has not finished".into()),
            ..Suite::default()
        };
        self.deliver(program, &unfinished)
    }

    /// Text is on stderr already.
    pub fn deliver(&self, program: &Program, suite: &Suite) -> Result<()> {
        let path = self.report_file.as_deref();
        let by_name = path.map_or(DEFAULT_FORMAT, |path| program.format_of(path));
        let reporter = program.reporter(self.format.as_deref().unwrap_or(by_name))?;
        if path.is_none() && reporter.name() == DEFAULT_FORMAT {
            return Ok(());
        }
        // A format that fails leaves the file as it was.
        let mut report = BufWriter::new(SpooledTempFile::new(LARGEST_IN_MEMORY));
        reporter.report_suite(suite, Style::default(), &mut report)?;
        let mut report = report.into_inner().map_err(IntoInnerError::into_error)?;
        report.rewind()?;
        match path {
            None => copy_to_stdout(report),
            Some(path) => write_report(path, report),
        }
    }
}

pub fn require_no_results(report_file: &Path) -> Result<()> {
    ensure!(
        !is_results_database(report_file),
        "--report-file would overwrite the results in {}",
        report_file.display()
    );
    Ok(())
}

/// Makes the file's folder if it is missing.
pub fn write_report(path: &Path, mut report: impl Read) -> Result<()> {
    require_no_results(path)?;
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| io::copy(&mut report, &mut File::create(path)?))
        .with_context(|| format!("cannot write the report {}", path.display()))?;
    Ok(())
}

pub fn require_no_scenario(report_file: &Path) -> Result<()> {
    let is_scenario = report_file.is_file()
        && kind_of_file(report_file).is_ok_and(|kind| kind != YamlKind::Other);
    ensure!(
        !is_scenario,
        "--report-file would overwrite the scenario {}",
        report_file.display()
    );
    Ok(())
}
