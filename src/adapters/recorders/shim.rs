//! The recorder in an intercept, whose tool is behind it on `PATH`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Output, Stdio};

use anyhow::Result;
use bstr::ByteSlice;
use serde::Deserialize;

use super::frame_log::FrameLog;
use super::log::{Log, LogEntry};
use super::observer::ProcessObserver;
use super::stand_in::StandInMark;
use super::tap::Tap;
use crate::adapters::console::to_stderr;
use crate::adapters::environment::now;
use crate::adapters::os::{self, Standard};
use crate::adapters::processes::command::{command_for, not_found, not_started, run_error};
use crate::adapters::programs::search_path::{SearchPath, locate};
use crate::domain::recording::{CallStart, Channel, TurnEnd};
use crate::domain::scenario::{DATE, DateAnswer};
use crate::domain::system::{Exit, FAILURE};
use crate::domain::text::Bytes;
use crate::domain::update::{RealCalls, UpdatePlan};
use crate::ports::{CallLog, CallObserver, CallRecorder, RecorderPorts, RunError, ToolRun};

pub struct ShimRecorder(pub Log);

impl ShimRecorder {
    pub fn ports(&self) -> RecorderPorts<'_> {
        RecorderPorts {
            recorder: self,
            log: &self.0,
            observer: &ProcessObserver,
        }
    }

    pub fn intercepts(&self) -> PathBuf {
        self.0.folder.intercepts()
    }

    /// There is one if each tool has a stand-in.
    pub fn update_plan(&self) -> Result<Option<UpdatePlan>> {
        let plan = self.0.settings().update_plan.as_ref();
        Ok(plan.map(UpdatePlan::deserialize).transpose()?)
    }

    /// Without the intercepts on its `PATH`, the calls that a tool makes itself are not seen.
    fn path_behind(&self) -> SearchPath {
        SearchPath::current().without(&self.intercepts())
    }

    /// Runs the real `date`, and logs its answer for the scenario's clock.
    pub fn record_date(&self, arguments: &[OsString]) -> Result<Exit> {
        let output = self.output_of(DATE.as_ref(), arguments)?;
        let answer = DateAnswer {
            args: arguments.iter().map(Bytes::from_os).collect(),
            stdout: output.stdout.as_slice().into(),
            stderr: output.stderr.as_slice().into(),
            exit: output.status.code().unwrap_or(FAILURE) as u8,
            after: now(),
        };
        if let Err(error) = self.0.append(&LogEntry::Date(answer)) {
            self.0.note_error(&format!("{error:#}"));
        }
        Ok(pass_on(&output))
    }

    /// Runs a program that prints the name of the user or the machine, and gives the alias instead.
    pub fn run_with_aliases(&self, name: &OsStr, arguments: &[OsString]) -> Result<Exit> {
        let mut output = self.output_of(name, arguments)?;
        for (real, alias) in &self.0.settings().aliases {
            output.stdout = output.stdout.replace(&**real, &**alias);
        }
        Ok(pass_on(&output))
    }

    fn output_of(&self, name: &OsStr, arguments: &[OsString]) -> Result<Output> {
        let path = self.path_behind();
        let program = path.meant_tool(name).ok_or_else(|| not_found(name))?;
        let output = command_for(&program, arguments, &path)?
            .stdin(Stdio::inherit())
            .output();
        Ok(output.map_err(|error| not_started(name, &error))?)
    }

    fn run(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun> {
        let (name, path) = (&argv[0], self.path_behind());
        let mut arguments = argv[1..].to_vec();
        let program = if let Some(plan) = self.update_plan()? {
            // Asking for the real tool lifts the seal, so a run that needs none does not ask.
            let tool = (plan.real_calls != RealCalls::None).then(|| path.meant_tool(name));
            StandInMark::new(start.id.clone(), tool.flatten()).add_to(&mut arguments);
            let intercept = self.intercepts().join(name);
            locate(intercept.as_ref(), &path).ok_or_else(|| not_found(name))?
        } else if let Some(tool) = path.meant_tool(name) {
            tool
        } else {
            let frame_log = FrameLog::new(self.0.clone(), start.id.clone());
            return Ok(answer_as_a_shell_would(name, &frame_log));
        };
        let tap = Tap {
            log: &self.0,
            start,
            // Streams that were joined before the run began are not the script's doing.
            joins_outputs: start.merged
                && ProcessObserver.outputs() != self.0.settings().own_outputs,
        };
        tap.run(command_for(&program, &arguments, &path)?, name, on_turn)
    }
}

impl CallRecorder for ShimRecorder {
    fn run_tool(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun, RunError> {
        self.run(start, argv, on_turn).map_err(run_error)
    }
}

fn pass_on(output: &Output) -> Exit {
    let written = os::write_standard(Standard::Output, &output.stdout)
        .and_then(|_| os::write_standard(Standard::Error, &output.stderr));
    Exit::Code(
        output
            .status
            .code()
            .filter(|_| written.is_ok())
            .unwrap_or(FAILURE),
    )
}

/// A tool that is not installed is recorded as such.
fn answer_as_a_shell_would(name: &OsStr, frame_log: &FrameLog) -> ToolRun {
    let refusal = not_found(name);
    let message = format!("{refusal}\n");
    frame_log.append(Channel::Stderr, message.as_bytes());
    to_stderr(&message);
    ToolRun {
        exit: Exit::Code(refusal.code),
        signalled: false,
        unread: 0,
    }
}
