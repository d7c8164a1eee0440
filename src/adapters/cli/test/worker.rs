//! One test as a job of the pool, and the worker that runs it.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::args::TestArgs;
use crate::adapters::cli::address::Address;
use crate::adapters::cli::options::start_options;
use crate::adapters::cli::wiring::{Program, installer, own_executable};
use crate::adapters::console::Terminal;
use crate::adapters::pool::{self, Job};
use crate::adapters::process::now;
use crate::adapters::reporters::{TestName, TestRecord};
use crate::app::run_test::{TestOptions, Variant, run_test};
use crate::app::services::Services;
use crate::domain::replay::Verdict;
use crate::domain::scenario::SealMode;
use crate::domain::system::SUCCESS;
use crate::domain::text::Bytes;
use crate::ports::Console;

#[derive(Serialize, Deserialize)]
pub struct TestJob {
    pub name: TestName,
    pub file: Bytes,
    /// The pool's side chooses it, so that it can remove the session of a worker that died.
    pub session: String,
    pub timeout: Duration,
}

impl Job for TestJob {
    type Output = TestRecord;

    fn timeout(&self) -> Duration {
        self.timeout
    }
}

impl TestJob {
    pub fn address(&self, args: &TestArgs) -> Result<Address> {
        let state_dir = args.replay.install.state.state_dir.as_deref();
        Address::new(&self.file.path(), self.session.clone(), state_dir)
    }
}

/// Keeps remarks for the test's record, since on stderr no one could tell whose they are.
#[derive(Default)]
struct Remarks(RefCell<Vec<String>>);

impl Console for Remarks {
    fn note(&self, message: &str) {
        let remark = message.strip_prefix("warning: ").unwrap_or(message);
        self.0.borrow_mut().push(remark.into());
    }

    fn trace(&self, message: &dyn Fn() -> Vec<String>) {
        Terminal.trace(message);
    }
}

/// `args` are those of the `test` that started this process.
pub fn work(program: &Program, args: &TestArgs) -> Result<i32> {
    let installer = installer(args.replay.install.installer, own_executable(true)?)?;
    let mut options = TestOptions {
        start: start_options(program, &args.replay)?,
        default_seal: Some(SealMode::Auto),
        ..TestOptions::default()
    };
    pool::serve(|job: TestJob| {
        let (began, clock) = (now(), Instant::now());
        options.variant = job
            .name
            .branch
            .clone()
            .map_or(Variant::Main, Variant::Branch);
        let verdict = match job.address(args) {
            Ok(address) => {
                program.with_services(&address, &*installer, |services| judge(services, &options))
            }
            Err(error) => Verdict::of_fault(&job.name.file, format!("{error:#}")),
        };
        TestRecord::new(job.name, &verdict, began, clock.elapsed())
    })?;
    Ok(SUCCESS)
}

fn judge(services: &Services, options: &TestOptions) -> Verdict {
    let remarks = Remarks::default();
    let services = Services {
        console: &remarks,
        ..services.clone()
    };
    let mut verdict = match run_test(&services, options) {
        Ok(replayed) => replayed.verdict,
        Err(refusal) => Verdict::of_fault(&services.file, refusal),
    };
    verdict.warnings.extend(remarks.0.take());
    verdict
}
