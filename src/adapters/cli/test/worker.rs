//! The worker that runs the tests of `test`.

use anyhow::Result;

use super::args::TestArgs;
use crate::adapters::cli::options::start_options;
use crate::adapters::cli::pooled::TestJob;
use crate::adapters::cli::wiring::{Program, installer, own_executable};
use crate::adapters::pool;
use crate::app::run_test::{TestOptions, Variant, run_test};
use crate::domain::scenario::SealMode;
use crate::domain::system::SUCCESS;

/// `args` are those of the `test` that started this process.
pub fn work(program: &Program, args: &TestArgs) -> Result<i32> {
    let installer = installer(args.replay.install.installer, own_executable(true)?)?;
    let mut options = TestOptions {
        start: start_options(program, &args.replay)?,
        default_seal: Some(SealMode::Auto),
        ..TestOptions::default()
    };
    pool::serve(|job: TestJob| {
        let branch = job.name.branch.clone();
        options.variant = branch.map_or(Variant::Main, Variant::Branch);
        job.run(program, &args.replay, &*installer, |services| {
            Ok(run_test(services, &options)?.verdict)
        })
    })?;
    Ok(SUCCESS)
}
