//! The terminal of a call, and the one that a recorded tool gets in its place.
//!
//! The caller's terminal goes on echoing, editing lines and sending signals, with the settings that
//! the tool gives its own. The tool's terminal does none of that, so its output is the tool's alone.

mod device;
mod job_ids;
mod keyboard;
mod mirror;
mod pty;
mod readers;
mod relay;
mod replayed;
mod suspend;
mod tool;

pub use device::describe_terminal;
pub use replayed::caller_terminal;
pub use tool::ToolTerminal;

/// Whether a recorded tool can be given a terminal of its own.
pub const HAS_PTYS: bool = true;
