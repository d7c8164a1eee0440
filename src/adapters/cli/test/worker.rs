//! The worker that runs the tests of `test`.

use anyhow::Result;

use super::args::TestArgs;
use crate::adapters::cli::options::start_options;
use crate::adapters::cli::pooled::TestJob;
use crate::adapters::cli::wiring::{Program, installer, own_executable};
use crate::adapters::pool;
use crate::app::replay::{ReplayOptions, replay};
use crate::app::run::{IsolationFlags, Purpose, RunOptions};
use crate::domain::system::{SUCCESS, StopRules};
use crate::ports::ScriptOutput;

/// `args` are those of the `test` that started this process.
pub fn work(program: &Program, args: &TestArgs) -> Result<i32> {
    let installer = installer(args.replay.install.installer, own_executable(true)?)?;
    let sandboxes = program.sandboxes();
    let mut options = ReplayOptions {
        run: RunOptions {
            purpose: Purpose::Test,
            start: start_options(program, &args.replay)?,
            stop: StopRules {
                fail_fast: false,
                timeout: args.timeout,
            },
            isolation: IsolationFlags {
                is_off: args.in_place.no_isolate,
                is_unconfined: args.barrier.unconfined,
                keeps_failures: args.keep,
            },
            output: ScriptOutput::Hidden,
            ..RunOptions::default()
        },
        lines: args.coverage.lines(),
        ..ReplayOptions::default()
    };
    pool::serve(|job: TestJob| {
        options.branch = job.name.branch.clone();
        job.run(program, &args.replay, &*installer, &sandboxes, |services| {
            Ok(replay(services, &options)?.verdict)
        })
    })?;
    Ok(SUCCESS)
}
