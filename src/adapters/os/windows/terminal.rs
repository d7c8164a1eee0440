//! A console is not used as a terminal.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use super::supervise::Child;
use crate::adapters::os::types::TrafficLog;
use crate::domain::recording::CallTerminal;
use crate::ports::CallerTerminal;

pub const HAS_PTYS: bool = false;

pub fn caller_terminal() -> Option<Box<dyn CallerTerminal>> {
    None
}

pub fn describe_terminal(_recorder: u32) -> Option<CallTerminal> {
    io::stdin().is_terminal().then(CallTerminal::default)
}

/// No tool gets one.
pub enum ToolTerminal {}

impl ToolTerminal {
    pub fn attach(_: &mut Command, _: &Path) -> io::Result<Option<Self>> {
        Ok(None)
    }

    pub fn start(self, _: &mut Child, _: TrafficLog) -> io::Result<Self> {
        match self {}
    }

    pub fn finish(self, _signalled: bool) {}
}
