//! Runs one real tool between the caller's streams, and logs what passes.

use std::cell::Cell;
use std::ffi::OsStr;
use std::io;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::frame_log::FrameLog;
use super::frames::early_name;
use super::log::Log;
use super::output::OutputTap;
use super::terminal::traffic_log;
use super::turns::TurnGate;
use crate::adapters::os::{self, Role, StdinKind, Supervisor, ToolTerminal};
use crate::adapters::processes::command::{not_started, runtime};
use crate::adapters::processes::input::InputTap;
use crate::domain::recording::{CallStart, Channel, TurnEnd};
use crate::domain::system::Exit;
use crate::ports::{CallLog, ToolRun};

pub struct Tap<'a> {
    pub log: &'a Log,
    pub start: &'a CallStart,
    /// Stdout and stderr share one pipe, which keeps their order.
    pub joins_outputs: bool,
}

impl Tap<'_> {
    pub fn run(
        &self,
        command: Command,
        name: &OsStr,
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun> {
        let mut frame_log = FrameLog::new(self.log.clone(), self.start.id.clone());
        let runtime = runtime()?;
        let (gate, turns) = TurnGate::new();
        frame_log.gate = (os::source_of_stdin() == StdinKind::Stream).then_some(gate);
        let frame_log = Arc::new(frame_log);
        let run = runtime.block_on(self.supervise(command, name, &frame_log, turns.serve(on_turn)));
        if let Some(turn) = frame_log.gate.as_ref().and_then(TurnGate::last_turn) {
            on_turn(turn);
        }
        // The thread that feeds stdin may be waiting for input that never comes.
        runtime.shutdown_background();
        run
    }

    async fn supervise(
        &self,
        mut command: Command,
        name: &OsStr,
        frame_log: &Arc<FrameLog>,
        turns: impl Future<Output = io::Result<Exit>>,
    ) -> Result<ToolRun> {
        let mut supervisor = Supervisor::new(Role::Tool)?;
        let early_log = Arc::new(FrameLog::new(self.log.clone(), early_name(&self.start.id)));
        let input = InputTap::attach(&mut command, frame_log.clone(), early_log)?;
        let output = OutputTap::attach(&mut command, self.joins_outputs)?;
        let mut terminal = None;
        if self.log.settings().pty {
            terminal = ToolTerminal::attach(&mut command, &self.log.folder.path)
                .context("cannot give the tool a terminal")?;
        }
        let mut child = supervisor
            .spawn(command, name)
            .map_err(|error| not_started(name, &error))?;
        let log = traffic_log(self.start.terminal.unwrap_or_default(), frame_log.clone());
        let relay = terminal
            .map(|terminal| terminal.start(&mut child, log))
            .transpose()?;
        let pumps = output.start(frame_log);
        let signalled = Cell::new(false);
        let on_stop = || {
            signalled.set(true);
            frame_log.append(Channel::Signal, &[]);
        };
        let exit = tokio::select! {
            exit = supervisor.wait(child, &on_stop) => exit?,
            exit = turns => exit?,
        };
        if let Some(relay) = relay {
            relay.finish(signalled.get());
        }
        let unread = input.finish()?;
        pumps.finish(signalled.get()).await?;
        Ok(ToolRun {
            exit,
            signalled: signalled.get(),
            unread,
        })
    }
}
