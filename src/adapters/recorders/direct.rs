//! The recorder of a command that is itself the tool.

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use super::log::Log;
use super::tap::Tap;
use crate::adapters::processes::command::{command_for, not_found, run_error};
use crate::adapters::programs::search_path::{SearchPath, locate};
use crate::domain::recording::{CallStart, TurnEnd};
use crate::ports::{CallRecorder, RunError, ToolRun};

pub struct DirectRecorder(pub Log);

impl CallRecorder for DirectRecorder {
    fn run_tool(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun, RunError> {
        let (name, path) = (&argv[0], SearchPath::current());
        let program = locate(name, &path).ok_or_else(|| not_found(name))?;
        let tap = Tap {
            log: &self.0,
            start,
            // What is typed at a terminal is recorded for scripts, which will tell the streams apart.
            joins_outputs: start.merged && !io::stdout().is_terminal(),
        };
        let command = command_for(&program, &argv[1..], &path);
        command
            .and_then(|command| tap.run(command, name, on_turn))
            .map_err(run_error)
    }
}
