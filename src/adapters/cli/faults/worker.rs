//! One run of `faults` as a job of the pool, and the worker that makes it.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::args::FaultsArgs;
use crate::adapters::cli::options::start_options;
use crate::adapters::cli::pooled::TestJob;
use crate::adapters::cli::wiring::{Program, installer, own_executable};
use crate::adapters::pool::{self, Job};
use crate::adapters::recorders::DiskEditor;
use crate::adapters::reporters::with_fault;
use crate::app::faults::{RunResult, Work, inject, save, survey};
use crate::app::replay::ReplayOptions;
use crate::app::run::{IsolationFlags, Purpose, RunOptions};
use crate::domain::system::{AdapterError, SUCCESS, StopRules};
use crate::ports::ScriptOutput;

#[derive(Serialize, Deserialize)]
pub struct FaultJob {
    pub test: TestJob,
    pub work: Work,
}

impl Job for FaultJob {
    type Output = RunResult;

    fn timeout(&self) -> Duration {
        match &self.work {
            Work::Save(targets) => self.test.timeout.saturating_mul(targets.len() as u32 + 1),
            _ => self.test.timeout,
        }
    }
}

/// `args` are those of the `faults` that started this process.
pub fn work(program: &Program, args: &FaultsArgs) -> Result<i32> {
    let installer = installer(args.replay.install.installer, own_executable(true)?)?;
    let sandboxes = program.sandboxes();
    let options = ReplayOptions {
        run: RunOptions {
            purpose: Purpose::UntriedPaths,
            command: (!args.argv.is_empty()).then(|| args.argv.clone()),
            start: start_options(program, &args.replay)?,
            stop: StopRules {
                fail_fast: false,
                timeout: args.timeout,
            },
            isolation: IsolationFlags {
                is_unconfined: args.barrier.unconfined,
                ..IsolationFlags::default()
            },
            output: ScriptOutput::Hidden,
            ..RunOptions::default()
        },
        lines: args.coverage.lines(),
        ..ReplayOptions::default()
    };
    pool::serve(|FaultJob { test, work }| {
        let file = test.file.path().into_owned();
        let (mut fault, mut targets) = (None, Vec::new());
        let mut record = test.run(program, &args.replay, &*installer, &sandboxes, |services| {
            let verdict;
            match &work {
                Work::Survey => (verdict, targets) = survey(services, &options)?,
                Work::Inject(target) => (verdict, fault) = inject(services, &options, target)?,
                Work::Save(saved) => {
                    let not_saved = |it| AdapterError::new(format!("no branch was saved: {it}"));
                    verdict =
                        save(services, &options, &DiskEditor(&file), saved).map_err(not_saved)?;
                }
            }
            Ok(verdict)
        });
        if let Some(fault) = fault {
            record = with_fault(record, fault);
        }
        RunResult { record, targets }
    })?;
    Ok(SUCCESS)
}
