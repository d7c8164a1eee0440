//! What the commands share that run tests in a pool of workers.

use std::cell::RefCell;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::address::Address;
use super::clean::remove_lost_session;
use super::options::{ReplayFlags, start_options};
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::Terminal;
use crate::adapters::environment::now;
use crate::adapters::os;
use crate::adapters::pool::{Job, Lost, Pool};
use crate::adapters::sandbox;
use crate::app::replay::ReplayRefused;
use crate::app::services::Services;
use crate::domain::replay::Verdict;
use crate::domain::report::{TestName, TestRecord};
use crate::domain::text::Bytes;
use crate::ports::{Console, Installer, Sandboxes};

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
    /// Runs in a worker. `work` gets the services of the job's session.
    pub fn run(
        self,
        program: &Program,
        flags: &ReplayFlags,
        installer: &dyn Installer,
        sandboxes: &dyn Sandboxes,
        work: impl FnOnce(&Services) -> Result<Verdict, ReplayRefused>,
    ) -> TestRecord {
        let (began, clock) = (now(), Instant::now());
        let remarks = Remarks::default();
        let judged = self.address(flags).and_then(|address| {
            program.with_services(&address, installer, |services| {
                Ok(work(&Services {
                    console: &remarks,
                    sandboxes,
                    ..services.clone()
                })?)
            })
        });
        let mut verdict =
            judged.unwrap_or_else(|error| Verdict::of_error(&self.name.file, format!("{error:#}")));
        verdict.warnings.extend(remarks.0.take());
        TestRecord::new(self.name, &verdict, began, clock.elapsed())
    }

    /// Clears up after a worker that died.
    pub fn give_up(
        &self,
        program: &Program,
        flags: &ReplayFlags,
        lost: Lost,
        took: Duration,
    ) -> TestRecord {
        sandbox::sweep();
        if let Ok(address) = self.address(flags) {
            remove_lost_session(program, &address);
        }
        TestRecord::of_error(self.name.clone(), lost, took)
    }

    fn address(&self, flags: &ReplayFlags) -> Result<Address> {
        let state_dir = flags.install.state.state_dir.as_deref();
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

/// The workers are started with `command` and then `arguments`.
pub fn pool_of(
    program: &Program,
    flags: &ReplayFlags,
    size: Option<NonZeroUsize>,
    command: &str,
    arguments: &[OsString],
) -> Result<Pool> {
    // A bad setting is told once here, rather than by each worker as it dies.
    start_options(program, flags)?;
    installer(flags.install.installer, own_executable(true)?)?;
    let processors = available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let most = NonZeroUsize::new(os::most_workers()).unwrap_or(NonZeroUsize::MIN);
    Ok(Pool {
        program: own_executable(true)?.path,
        arguments: [&[command.into()], arguments].concat(),
        size: size.unwrap_or(processors).min(most),
    })
}
