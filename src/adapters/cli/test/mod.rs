//! `test`: finds the tests, runs them in a pool of workers, and delivers one report.

mod args;
mod progress;
mod results;
mod worker;

use std::ffi::OsString;
use std::mem;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use self::progress::RunDisplay;
use self::results::SuiteResults;
use super::address::new_session_id;
use super::job_log::JobLog;
use super::pooled::{TestJob, pool_of};
use super::wiring::Program;
use crate::adapters::console::{Terminal, stderr_palette, to_stderr, to_stdout};
use crate::adapters::discovery::discover;
use crate::adapters::pool::{Ending, PoolEvent};
use crate::adapters::reporters::{starting_line, suite_ending, test_lines};
use crate::adapters::yaml::YamlFiles;
use crate::app::test_plan::{PlannedTest, plan};
use crate::domain::report::{Suite, TestName, TestRecord};
use crate::domain::system::{FAILURE, SUCCESS};
use crate::domain::text::{Bytes, GoDuration};
use crate::ports::Console;

pub use args::TestArgs;
pub use worker::work;

/// The hidden command that makes this program a worker of `test`.
pub const WORKER_COMMAND: &str = "test-worker";

/// `arguments` are what `args` was parsed from. The workers parse them again.
pub fn test(program: &Program, args: &TestArgs, arguments: &[OsString]) -> Result<i32> {
    if args.replay.dry_run {
        return list(args);
    }
    args.report.void_earlier_report(program)?;
    let (began, log) = (Instant::now(), JobLog::begin());
    let mut suite = Suite::default();
    let mut results = SuiteResults::default();
    let outcome = find_and_run(program, args, arguments, &mut suite, &mut results);
    suite.error = outcome.err().map(|error| format!("{error:#}"));
    suite.seconds = began.elapsed().as_secs_f64();
    if let Err(error) = results.end(&suite) {
        suite.error.get_or_insert(format!("{error:#}"));
    }
    to_stderr(&suite_ending(&suite, stderr_palette()));
    args.report.deliver(program, &suite)?;
    args.coverage.deliver(&suite)?;
    log.end_with(&suite);
    Ok(if suite.passed() { SUCCESS } else { FAILURE })
}

fn list(args: &TestArgs) -> Result<i32> {
    let mut suite = Suite::default();
    let jobs = find(args, &mut suite)?;
    for warning in &suite.warnings {
        Terminal.note(&format!("warning: {warning}"));
    }
    to_stdout(String::from_iter(
        jobs.iter().map(|job| format!("{}\n", job.name)),
    ))?;
    Ok(if suite.passed() { SUCCESS } else { FAILURE })
}

fn find_and_run(
    program: &Program,
    args: &TestArgs,
    arguments: &[OsString],
    suite: &mut Suite,
    results: &mut SuiteResults,
) -> Result<()> {
    *results = SuiteResults::begin(args)?;
    let jobs = find(args, suite);
    results.plan(jobs.as_deref().unwrap_or_default(), &suite.tests)?;
    run(program, args, arguments, &jobs?, suite, results)
}

/// A path that cannot be run goes into `suite` as a test that failed, whatever is selected.
fn find(args: &TestArgs, suite: &mut Suite) -> Result<Vec<TestJob>> {
    let found = discover(&args.paths);
    suite.warnings = found.warnings;
    for (path, reason) in found.refused {
        let name = TestName::of_file(path.display().to_string());
        let record = TestRecord::of_error(name, reason, Duration::ZERO);
        to_stderr(&test_lines(&record, stderr_palette()));
        suite.tests.push(record);
    }
    let tests = plan(&YamlFiles, &found.files, &args.filters, args.shard)?;
    if tests.is_empty() {
        suite
            .warnings
            .push("this shard is empty, since there are fewer tests than shards".into());
    }
    let mut jobs = Vec::new();
    for round in 1..=args.repeat {
        let repeat = (args.repeat > 1).then_some(round);
        jobs.extend(tests.iter().map(|test| job_of(test, repeat, args.timeout)));
    }
    Ok(jobs)
}

fn job_of(test: &PlannedTest, repeat: Option<u32>, timeout: Option<GoDuration>) -> TestJob {
    TestJob {
        name: TestName {
            file: test.file.display().to_string(),
            branch: test.branch.clone(),
            repeat,
        },
        file: Bytes::from_os(&test.file),
        session: new_session_id(),
        timeout: timeout.map_or(test.timeout, |it| it.0),
    }
}

fn run(
    program: &Program,
    args: &TestArgs,
    arguments: &[OsString],
    jobs: &[TestJob],
    suite: &mut Suite,
    results: &mut SuiteResults,
) -> Result<()> {
    let pool = pool_of(program, &args.replay, args.jobs, WORKER_COMMAND, arguments)?;
    let mut progress = RunDisplay::new(jobs.iter().map(|job| job.name.clone()).collect());
    progress.show(&starting_line(
        jobs.len(),
        pool.size.get(),
        stderr_palette(),
    ));
    let mut unstored = None;
    let ending = pool.run(jobs, &mut |event| {
        match event {
            PoolEvent::Started(job) => progress.start(job),
            PoolEvent::Tick => progress.show(""),
            PoolEvent::Finished { job, took, result } => {
                let mut record = result
                    .unwrap_or_else(|lost| jobs[job].give_up(program, &args.replay, lost, took));
                suite.coverage.add(mem::take(&mut record.coverage));
                if let Err(error) = results.judge(job, &jobs[job], &record) {
                    unstored.get_or_insert(error);
                }
                progress.finish(job, record);
            }
        }
        if args.fail_fast && progress.has_failure() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    progress.end(suite);
    if let Some(error) = unstored {
        return Err(error);
    }
    ensure!(ending? == Ending::Complete, "the run was interrupted");
    Ok(())
}
