//! Where the report of many tests goes. The doc comments of the flags are the help text.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::args::keyword;
use super::exec::write_report;
use super::pooled::{format_for, require_no_scenario};
use super::wiring::Program;
use crate::adapters::console::to_stdout;
use crate::adapters::reporters::{Suite, SuiteFormat};

#[derive(Args)]
pub struct SuiteReportFlags {
    /// The format of the report; all but text go to stdout [default: by the report file's extension, else text]
    #[arg(long, ignore_case = true, value_parser = keyword::<SuiteFormat>())]
    format: Option<SuiteFormat>,
    /// Write the report to this file
    #[arg(long, value_name = "FILE")]
    report_file: Option<PathBuf>,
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
        match (path, format_for(program, self.format, path)) {
            (None, SuiteFormat::Text) => Ok(()),
            (None, format) => to_stdout(format.report(suite)?),
            (Some(path), format) => write_report(path, &format.report(suite)?),
        }
    }
}
