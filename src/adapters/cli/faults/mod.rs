//! `faults`: gives the campaign a pool of workers, and delivers one report.

mod args;
mod worker;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::mem;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub use args::FaultsArgs;
pub use worker::work;

use self::worker::FaultJob;
use super::address::new_session_id;
use super::job_log::JobLog;
use super::pooled::{TestJob, pool_of};
use super::report_flags::require_no_scenario;
use super::wiring::Program;
use crate::adapters::console::{StatusArea, stderr_palette, to_stderr, to_stdout};
use crate::adapters::discovery::scenario_files;
use crate::adapters::os;
use crate::adapters::pool::{Ending, Pool, PoolEvent};
use crate::adapters::reporters::{FaultLines, faults_ending, set_output_aside, target_name};
use crate::adapters::yaml::YamlFile;
use crate::app::faults::{Campaign, FaultRun, RunResult, Work};
use crate::domain::faults::FaultKind;
use crate::domain::report::{Suite, SuiteKind, TestName, TestRecord};
use crate::domain::scenario::DEFAULT_TIMEOUT;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::domain::text::Bytes;
use crate::ports::ScenarioSource;

const PATIENCE: Duration = Duration::from_secs(2);
/// The hidden command that makes this program a worker of `faults`.
pub const FAULTS_WORKER: &str = "faults-worker";

/// `arguments` are what `args` was parsed from. The workers parse them again.
pub fn faults(program: &Program, args: &FaultsArgs, arguments: &[OsString]) -> Result<i32> {
    let (began, log) = (Instant::now(), JobLog::begin());
    if let Some(path) = &args.report.report_file {
        require_no_scenario(path)?;
        ensure!(
            !args.paths.contains(path),
            "--report-file would overwrite the scenario"
        );
    }
    let mut suite = Suite {
        kind: SuiteKind::Faults,
        ..Suite::default()
    };
    let (palette, area) = (stderr_palette(), RefCell::new(StatusArea::default()));
    let mut lines = FaultLines::default();
    let mut show = |record: &TestRecord| {
        area.borrow_mut()
            .update(&lines.next(record, palette), Vec::new)
    };
    if let Err(error) = run(program, args, arguments, &mut suite, &area, &mut show) {
        let name = TestName::of_file("cli-replay faults".into());
        let record = TestRecord::of_error(name, format!("{error:#}"), began.elapsed());
        show(&record);
        suite.tests.push(record);
    }
    suite.seconds = began.elapsed().as_secs_f64();
    suite.tests.sort_by_cached_key(|record| {
        let target = record.fault.as_ref().map(|fault| &fault.target);
        let place = target.map(|it| (it.kind == FaultKind::Error, it.position, it.kind));
        (record.name.file.clone(), place)
    });
    if !(args.replay.dry_run && suite.passed()) {
        to_stderr(&faults_ending(&suite, palette));
        args.report.deliver(program, &suite)?;
        args.coverage.deliver(&suite)?;
        log.end_with(&suite);
    }
    Ok(if suite.passed() { SUCCESS } else { FAILURE })
}

fn run(
    program: &Program,
    args: &FaultsArgs,
    arguments: &[OsString],
    suite: &mut Suite,
    area: &RefCell<StatusArea>,
    show: &mut dyn FnMut(&TestRecord),
) -> Result<()> {
    let workers = Workers {
        program,
        args,
        area,
        pool: pool_of(program, &args.replay, args.jobs, FAULTS_WORKER, arguments)?,
    };
    let files = scenario_files(&args.paths)?;
    let mut campaign = Campaign {
        run_all: &|runs, take| Ok(workers.run(runs, take)?),
        show,
        suite,
    };
    if !args.replay.dry_run {
        return Ok(campaign.run(&files, args.save)?);
    }
    let runs = campaign.plan(&files)?;
    to_stdout(String::from_iter(
        runs.iter().map(|run| format!("{}\n", name_of(run))),
    ))
}

fn name_of(run: &FaultRun) -> TestName {
    TestName {
        branch: match &run.work {
            Work::Inject(target) => Some(target_name(target)),
            _ => None,
        },
        ..TestName::of_file(run.file.display().to_string())
    }
}

struct Workers<'a> {
    program: &'a Program,
    args: &'a FaultsArgs,
    area: &'a RefCell<StatusArea>,
    pool: Pool,
}

impl Workers<'_> {
    fn jobs(&self, runs: &[FaultRun]) -> Vec<FaultJob> {
        let mut jobs = Vec::new();
        for of_file in runs.chunk_by(|a, b| a.file == b.file) {
            let written = || {
                YamlFile(of_file[0].file.clone())
                    .read()
                    .scenario
                    .run?
                    .timeout
            };
            let timeout = self
                .args
                .timeout
                .or_else(written)
                .unwrap_or(DEFAULT_TIMEOUT)
                .0;
            jobs.extend(of_file.iter().map(|run| FaultJob {
                test: TestJob {
                    name: name_of(run),
                    file: Bytes::from_os(&run.file),
                    session: new_session_id(),
                    timeout,
                },
                work: run.work.clone(),
            }));
        }
        jobs
    }

    /// Results are handed over in the order of the runs, unless a slow run would hold them up.
    fn run(&self, runs: &[FaultRun], take: &mut dyn FnMut(usize, RunResult)) -> Result<()> {
        let (jobs, requests) = (self.jobs(runs), os::stop_requests());
        let (mut running, mut finished, mut count) = (BTreeMap::new(), BTreeMap::new(), 0);
        let ending = self.pool.run(&jobs, &mut |event| {
            match event {
                PoolEvent::Started(job) => drop(running.insert(job, Instant::now())),
                PoolEvent::Tick => {}
                PoolEvent::Finished { job, took, result } => {
                    let mut result = result.unwrap_or_else(|lost| RunResult {
                        record: jobs[job]
                            .test
                            .give_up(self.program, &self.args.replay, lost, took),
                        targets: Vec::new(),
                    });
                    set_output_aside(&mut result.record);
                    running.remove(&job);
                    count += 1;
                    // A run that the interrupt has cut short says nothing.
                    if os::stop_requests() == requests || result.record.fault.is_some() {
                        finished.insert(job, result);
                    }
                }
            }
            let awaited = running.iter().find(|(_, since)| since.elapsed() < PATIENCE);
            let later = awaited.map(|(job, _)| finished.split_off(job));
            for (job, result) in mem::replace(&mut finished, later.unwrap_or_default()) {
                take(job, result);
            }
            let progress = || vec![format!("Running {count}/{}", jobs.len())];
            self.area.borrow_mut().update("", progress);
            ControlFlow::Continue(())
        });
        self.area.borrow_mut().update("", Vec::new);
        ensure!(ending? == Ending::Complete, "the run was interrupted");
        Ok(())
    }
}
