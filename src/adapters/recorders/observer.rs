//! What the system shows of the call that this process stands for.

use std::env;
use std::time::Duration;

use anyhow::Context;

use crate::adapters::environment::now;
use crate::adapters::files::clock;
use crate::adapters::os::{self, Standard};
use crate::domain::files::FileIdentity;
use crate::domain::recording::{CallStart, OpenFiles};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::CallObserver;

const OUTPUTS: [Standard; 2] = [Standard::Output, Standard::Error];

pub struct ProcessObserver;

impl CallObserver for ProcessObserver {
    fn now(&self) -> Duration {
        now()
    }

    fn file_time(&self) -> Duration {
        clock::next_tick()
    }

    fn observe(&self, recorder: u32) -> Result<CallStart, AdapterError> {
        let at = now();
        let cwd = env::current_dir().context("cannot tell the working directory")?;
        Ok(CallStart {
            id: format!("{}-{}", std::process::id(), at.as_nanos()),
            at,
            cwd: Bytes::from_os(cwd),
            stdin_pipe: os::pipe_id(Standard::Input),
            output_pipes: OUTPUTS.into_iter().filter_map(os::pipe_id).collect(),
            output: os::output_identity(&*os::standard(Standard::Output)),
            parent: os::parent_of_call(),
            merged: os::outputs_are_merged(),
            terminal: os::describe_terminal(recorder),
            ..CallStart::default()
        })
    }

    fn outputs(&self) -> [Option<FileIdentity>; 2] {
        OUTPUTS.map(|stream| os::identity(&os::standard(stream).metadata().ok()?))
    }

    fn open_files(&self, recorder: u32) -> OpenFiles {
        os::open_files(recorder)
    }

    fn has_unrecorded_job(&self, recorder: u32) -> bool {
        os::has_unrecorded_job(recorder)
    }
}
