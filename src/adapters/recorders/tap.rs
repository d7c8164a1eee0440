//! Runs one real tool between the caller's streams, and logs what passes.

use super::turns::TurnGate;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::argument_pipe::ArgumentPipe;
use super::input::InputTap;
use super::log::{Log, Record};
use super::output::OutputTap;
use super::stand_in::StandIn;
use super::tape::{Tape, early_name};
use super::terminal::traffic_log;
use crate::adapters::console::to_stderr;
use crate::adapters::file_clock;
use crate::adapters::os::{self, Role, Source, Standard, Supervisor, ToolTerminal};
use crate::adapters::process::{command_for, not_found, not_started, now, run_error, runtime};
use crate::adapters::search_path::{SearchPath, locate};
use crate::adapters::state::Folder;
use crate::domain::files::FileIdentity;
use crate::domain::recording::{
    CallEnd, CallStart, Channel, Company, Generation, RecordingSettings, TurnEnd,
};
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::Bytes;
use crate::domain::update::{Guide, RealCalls};
use crate::ports::{CallRecorder, PipeTap, RunError, ToolRun};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// The command of `record` is itself the tool.
    Direct,
    /// This process is an intercept, and the tool is behind it on `PATH`.
    Shim,
}

pub struct Tap {
    log: Log,
    settings: RecordingSettings,
    mode: Mode,
}

impl Tap {
    pub fn direct(log: Log, settings: RecordingSettings) -> Self {
        Self {
            log,
            settings,
            mode: Mode::Direct,
        }
    }

    /// The tap of an intercept in a recording's folder.
    pub fn shim(folder: Folder) -> Result<Self> {
        let log = Log(folder);
        let settings = log
            .settings()
            .inspect_err(|error| log.note_fault(&format!("{error:#}")))?;
        Ok(Self {
            log,
            settings,
            mode: Mode::Shim,
        })
    }

    pub fn intercepts(&self) -> PathBuf {
        self.log.0.intercepts()
    }

    /// Asking for the real tool lifts the seal, so an update that runs none does not ask.
    fn tool_behind_stand_in(&self, path: &SearchPath, name: &OsStr) -> Option<PathBuf> {
        let guide = Guide::deserialize(self.settings.guide.as_ref()?).ok()?;
        if guide.real_calls == RealCalls::None {
            return None;
        }
        path.meant_tool(name)
    }

    fn run(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun> {
        let name = &argv[0];
        let mut tape = Tape::new(self.log.clone(), start.id.clone());
        // Without the intercepts on its PATH, the calls that the tool makes itself are not seen.
        let path = SearchPath::current().without(&self.log.0.intercepts());
        let mut arguments = argv[1..].to_vec();
        let program = match self.mode {
            Mode::Shim if self.settings.guide.is_some() => {
                let tool = self.tool_behind_stand_in(&path, name);
                StandIn::new(start.id.clone(), tool).mark(&mut arguments);
                let intercept = self.log.0.intercepts().join(name);
                locate(intercept.as_ref(), &path).ok_or_else(|| not_found(name))?
            }
            Mode::Direct => locate(name, &path).ok_or_else(|| not_found(name))?,
            Mode::Shim => match path.meant_tool(name) {
                Some(tool) => tool,
                None => return Ok(answer_as_a_shell_would(name, &tape)),
            },
        };
        let command = command_for(&program, &arguments, &path)?;
        let runtime = runtime()?;
        let (gate, turns) = TurnGate::new();
        tape.gate = (os::source_of_stdin() == Source::Stream).then_some(gate);
        let tape = Arc::new(tape);
        let run =
            runtime.block_on(self.supervise(command, name, start, &tape, turns.serve(on_turn)));
        if let Some(turn) = tape.gate.as_ref().and_then(TurnGate::last_turn) {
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
        start: &CallStart,
        tape: &Arc<Tape>,
        turns: impl Future<Output = io::Result<Exit>>,
    ) -> Result<ToolRun> {
        // What is typed at a terminal is recorded for scripts, which will tell the streams apart.
        let keeps_streams_apart = self.mode == Mode::Direct && io::stdout().is_terminal();
        let mut supervisor = Supervisor::new(Role::Tool)?;
        let early_tape = Arc::new(Tape::new(self.log.clone(), early_name(&start.id)));
        let input = InputTap::attach(&mut command, tape.clone(), early_tape)?;
        let output = OutputTap::attach(&mut command, start.merged && !keeps_streams_apart)?;
        let mut terminal = None;
        if self.settings.pty {
            terminal = ToolTerminal::attach(&mut command, &self.log.0.path)
                .context("cannot give the tool a terminal")?;
        }
        let mut child = supervisor
            .spawn(command, name)
            .map_err(|error| not_started(name, &error))?;
        let log = traffic_log(start.terminal.unwrap_or_default(), tape.clone());
        let relay = terminal
            .map(|terminal| terminal.start(&mut child, log))
            .transpose()?;
        let pumps = output.start(tape);
        let signalled = Cell::new(false);
        let on_stop = || {
            signalled.set(true);
            tape.append(Channel::Signal, &[]);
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

/// A tool that is not installed is recorded as such.
fn answer_as_a_shell_would(name: &OsStr, tape: &Tape) -> ToolRun {
    let refusal = not_found(name);
    let message = format!("{refusal}\n");
    tape.append(Channel::Stderr, message.as_bytes());
    to_stderr(&message);
    ToolRun {
        exit: Exit::Code(refusal.code),
        signalled: false,
        unread: 0,
    }
}

impl CallRecorder for Tap {
    fn settings(&self) -> &RecordingSettings {
        &self.settings
    }

    fn state_folder(&self) -> &Path {
        self.log.0.root()
    }

    fn now(&self) -> Duration {
        now()
    }

    fn observe(&self) -> Result<CallStart, AdapterError> {
        let at = now();
        let cwd = env::current_dir().context("cannot tell the working directory")?;
        let outputs = [Standard::Output, Standard::Error];
        Ok(CallStart {
            id: format!("{}-{}", std::process::id(), at.as_nanos()),
            at,
            cwd: Bytes::from_os(cwd),
            stdin_pipe: os::pipe_id(Standard::Input),
            output_pipes: outputs.into_iter().filter_map(os::pipe_id).collect(),
            lineage: os::lineage(self.settings.recorder),
            merged: os::outputs_are_merged(),
            terminal: os::describe_terminal(self.settings.recorder),
            ..CallStart::default()
        })
    }

    fn family(&self) -> Vec<Generation> {
        os::family(self.settings.recorder)
    }

    fn company(&self) -> Option<Company> {
        let mut company = os::company(self.settings.recorder)?;
        company.has_strangers |= self.log.has_rival();
        Some(company)
    }

    fn files_open_elsewhere(&self) -> BTreeSet<PathBuf> {
        os::files_open_elsewhere(self.settings.recorder)
    }

    fn file_time(&self) -> Duration {
        file_clock::next_tick()
    }

    fn output_file(&self) -> Option<FileIdentity> {
        let stream = os::standard(Standard::Output).metadata().ok()?;
        os::identity(&stream).filter(|_| stream.is_file())
    }

    fn is_output(&self, file: FileIdentity) -> bool {
        [Standard::Output, Standard::Error]
            .into_iter()
            .any(|stream| {
                let metadata = os::standard(stream).metadata();
                metadata.is_ok_and(|metadata| os::identity(&metadata) == Some(file))
            })
    }

    fn log_start(&self, start: &CallStart) -> Result<(), AdapterError> {
        Ok(self.log.append(&Record::Start(start.clone()))?)
    }

    fn run_tool(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun, RunError> {
        self.run(start, argv, on_turn).map_err(run_error)
    }

    /// The intercepts stay on its `PATH`, since in a replay its calls will reach them too.
    fn run_unrecorded(&self, argv: &[OsString]) -> Result<Exit, RunError> {
        let name = &argv[0];
        self.log.note_unrecorded(name).map_err(AdapterError::from)?;
        let behind = SearchPath::current().without(&self.log.0.intercepts());
        let mut command = Command::new(behind.meant_tool(name).ok_or_else(|| not_found(name))?);
        command.args(&argv[1..]);
        Ok(os::become_program(command, name).map_err(|error| not_started(name, &error))?)
    }

    fn keep_file(&self, name: &str, path: &Path, length: u64) -> Result<(), AdapterError> {
        let mut content = File::open(path)?.take(length);
        io::copy(&mut content, &mut self.log.0.create_file(name)?)?;
        Ok(())
    }

    fn keep_note(&self, name: &str, text: &[u8]) -> Result<(), AdapterError> {
        Ok(self.log.0.create_file(name)?.write_all(text)?)
    }

    fn tap_pipe(
        &self,
        descriptor: i32,
        name: &str,
        most: u64,
    ) -> Result<Option<Box<dyn PipeTap>>, AdapterError> {
        match ArgumentPipe::attach(descriptor, &self.log, name, most)? {
            Some(pipe) => Ok(Some(Box::new(pipe))),
            None => Ok(None),
        }
    }

    fn log_end(&self, end: CallEnd) -> Result<(), AdapterError> {
        Ok(self.log.append(&Record::End(end))?)
    }

    fn note_fault(&self, reason: &str) {
        self.log.note_fault(reason);
    }
}
