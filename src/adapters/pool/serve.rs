//! The inside of a worker process.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::worker::SCRATCH_VARIABLE;
use crate::adapters::console::to_stdout;
use crate::adapters::environment::setting;
use crate::adapters::files::owned_folder::{self, has_living_owner};
use crate::adapters::os;
use crate::adapters::processes::runner::cancel_scripts;

/// Answers a pool's jobs until there are no more.
///
/// Stdin and stdout belong to the pool, so `work` must give its scripts streams of their own.
pub fn serve<J>(mut work: impl FnMut(J) -> J::Output) -> Result<()>
where
    J: Job + DeserializeOwned,
    J::Output: serde::Serialize,
{
    let scratch = setting(SCRATCH_VARIABLE).context("only cli-replay itself starts a worker")?;
    // This fails only if a folder was chosen before, and none was.
    let _ = tempfile::env::override_temp_dir(Path::new(&scratch));
    os::become_worker();
    let (sender, lines) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(line);
        }
        cancel_scripts();
    })?;
    for line in lines {
        let job = serde_json::from_str(&line).context("cannot read the job")?;
        to_stdout(serde_json::to_string(&work(job))? + "\n")?;
    }
    // A pool that was killed cannot remove this worker's folder.
    if !has_living_owner(Path::new(&scratch)) {
        owned_folder::sweep();
    }
    Ok(())
}

pub trait Job: Serialize {
    type Output: DeserializeOwned;

    /// How long the job's script may run. A worker that takes far longer counts as stuck.
    fn timeout(&self) -> Duration;
}
