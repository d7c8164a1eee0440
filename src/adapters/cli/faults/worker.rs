//! One run of `faults` as a job of the pool, and the worker that makes it.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::args::FaultsArgs;
use crate::adapters::cli::options::start_options;
use crate::adapters::cli::pooled::TestJob;
use crate::adapters::cli::wiring::{Program, installer, own_executable};
use crate::adapters::pool::{self, Job};

use crate::adapters::reporters::FaultRecord;
use crate::app::faults::{inject, survey};
use crate::app::run_test::TestOptions;
use crate::domain::faults::Target;

use crate::domain::scenario::SealMode;
use crate::domain::system::{SUCCESS, StopRules};

#[derive(Serialize, Deserialize)]
pub struct FaultJob {
    pub test: TestJob,
    /// With none, the run is the one that finds the targets.
    pub target: Option<Target>,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub record: FaultRecord,
    pub targets: Vec<Target>,
}

impl Job for FaultJob {
    type Output = Finding;

    fn timeout(&self) -> Duration {
        self.test.timeout
    }
}

/// `args` are those of the `faults` that started this process.
pub fn work(program: &Program, args: &FaultsArgs) -> Result<i32> {
    let installer = installer(args.replay.install.installer, own_executable(true)?)?;
    let options = TestOptions {
        start: start_options(program, &args.replay)?,
        default_seal: Some(SealMode::Auto),
        command: (!args.argv.is_empty()).then(|| args.argv.clone()),
        stop: StopRules {
            fail_fast: false,
            timeout: args.timeout,
        },
        ..TestOptions::default()
    };
    pool::serve(|FaultJob { test, target }| {
        let (mut fault, mut targets) = (None, Vec::new());
        let record = test.run(program, &args.replay, &*installer, |services| {
            let verdict;
            match &target {
                Some(target) => (verdict, fault) = inject(services, &options, target)?,
                None => (verdict, targets) = survey(services, &options)?,
            }
            Ok(verdict)
        });
        Finding {
            record: FaultRecord::new(record, fault),
            targets,
        }
    })?;
    Ok(SUCCESS)
}
