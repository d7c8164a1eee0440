//! `faults`: finds the calls of each scenario, fails them one at a time, and delivers one report.

mod args;
mod worker;

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub use args::FaultsArgs;
pub use worker::work;

use self::worker::{FaultJob, Finding};
use super::address::new_session_id;

use super::exec::write_report;
use super::pooled::{TestJob, format_for, pool_of, require_no_scenario};
use super::wiring::Program;
use crate::adapters::console::{stderr_palette, to_stderr, to_stdout};
use crate::adapters::discovery::scenario_files;
use crate::adapters::pool::{Ending, Event, Pool};
use crate::adapters::reporters::{
    FaultRecord, Palette, Suite, SuiteFormat, TestName, TestRecord, faults_json, faults_text,
    target_name,
};
use crate::adapters::status_area::StatusArea;
use crate::adapters::yaml::YamlFile;
use crate::domain::faults::Target;
use crate::domain::scenario::DEFAULT_TIMEOUT;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::domain::text::Bytes;
use crate::ports::ScenarioSource;

/// The hidden command that makes this program a worker of `faults`.
pub const FAULTS_WORKER: &str = "faults-worker";

struct Campaign<'a> {
    program: &'a Program,
    args: &'a FaultsArgs,
    pool: Pool,
}

/// `arguments` are what `args` was parsed from. The workers parse them again.
pub fn faults(program: &Program, args: &FaultsArgs, arguments: &[OsString]) -> Result<i32> {
    ensure!(
        args.timeout.is_none_or(|timeout| !timeout.0.is_zero()),
        "--timeout must be more than zero"
    );
    let began = Instant::now();
    if let Some(path) = &args.report_file {
        require_no_scenario(path)?;
        ensure!(
            !args.paths.contains(path),
            "--report-file would overwrite the scenario"
        );
    }
    let mut records = Vec::new();
    let outcome =
        pool_of(program, &args.replay, args.jobs, FAULTS_WORKER, arguments).and_then(|pool| {
            Campaign {
                program,
                args,
                pool,
            }
            .run(&mut records)
        });
    if let Err(error) = outcome {
        let name = TestName::of_file("cli-replay faults".into());
        let test = TestRecord::of_fault(name, format!("{error:#}"), began.elapsed());
        records.push(FaultRecord::new(test, None));
    }
    let has_passed = records.iter().all(|record| record.test.passed());
    if !(args.replay.dry_run && has_passed) {
        to_stderr(&faults_text(&records, stderr_palette()));
        deliver(program, args, records, began.elapsed())?;
    }
    Ok(if has_passed { SUCCESS } else { FAILURE })
}

impl Campaign<'_> {
    fn run(&self, records: &mut Vec<FaultRecord>) -> Result<()> {
        let files = scenario_files(&self.args.paths)?;
        let surveys = Vec::from_iter(
            files
                .iter()
                .map(|file| job(file, self.timeout_of(file), None)),
        );
        let mut injections = Vec::new();
        for (
            survey,
            Finding {
                mut record,
                targets,
            },
        ) in surveys.iter().zip(self.findings(&surveys)?)
        {
            if let Some(error) = &mut record.test.report.error {
                *error = format!(
                    "the test must pass, with no real tool, before its calls can be failed: {error}"
                );
                records.push(record);
            }
            let TestJob { file, timeout, .. } = &survey.test;
            injections.extend(
                targets
                    .into_iter()
                    .map(|target| job(&file.path(), *timeout, Some(target))),
            );
        }
        if self.args.replay.dry_run {
            return to_stdout(String::from_iter(
                injections.iter().map(|job| format!("{}\n", job.test.name)),
            ));
        }
        records.extend(
            self.findings(&injections)?
                .into_iter()
                .map(|finding| finding.record),
        );
        Ok(())
    }

    fn timeout_of(&self, file: &Path) -> Duration {
        let written = || YamlFile(file.into()).read().scenario.run?.timeout;
        self.args
            .timeout
            .or_else(written)
            .unwrap_or(DEFAULT_TIMEOUT)
            .0
    }

    /// They are in the order of the jobs, however those were timed.
    fn findings(&self, jobs: &[FaultJob]) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let mut area = StatusArea::default();
        let ending = self.pool.run(jobs, &mut |event| {
            if let Event::Finished { job, took, result } = event {
                let finding = result.unwrap_or_else(|lost| {
                    let test = jobs[job]
                        .test
                        .give_up(self.program, &self.args.replay, lost, took);
                    Finding {
                        record: FaultRecord::new(test, None),
                        targets: Vec::new(),
                    }
                });
                findings.push((job, finding));
                area.update("", || {
                    vec![format!("Running {}/{}", findings.len(), jobs.len())]
                });
            }
            ControlFlow::Continue(())
        });
        area.update("", Vec::new);
        ensure!(ending? == Ending::Complete, "the run was interrupted");
        findings.sort_by_key(|(job, _)| *job);
        Ok(findings.into_iter().map(|(_, finding)| finding).collect())
    }
}

fn job(file: &Path, timeout: Duration, target: Option<Target>) -> FaultJob {
    let name = TestName {
        branch: target.as_ref().map(target_name),
        ..TestName::of_file(file.display().to_string())
    };
    let test = TestJob {
        name,
        file: Bytes::from_os(file),
        session: new_session_id(),
        timeout,
    };
    FaultJob { test, target }
}

/// Text is on stderr already.
fn deliver(
    program: &Program,
    args: &FaultsArgs,
    records: Vec<FaultRecord>,
    took: Duration,
) -> Result<()> {
    let path = args.report_file.as_deref();
    let report = match format_for(program, args.format, path) {
        SuiteFormat::Text if path.is_none() => return Ok(()),
        SuiteFormat::Text => faults_text(&records, Palette::PLAIN),
        SuiteFormat::Json => faults_json(&records)?,
        format => format.report(&Suite {
            tests: records.into_iter().map(|record| record.test).collect(),
            seconds: took.as_secs_f64(),
            ..Suite::default()
        })?,
    };
    match path {
        Some(path) => write_report(path, &report),
        None => to_stdout(report),
    }
}
