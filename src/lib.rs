//! Record, replay and verify the commands that a script runs.
//!
//! Most people want the `cli-replay` command. This library serves Rust tests in three ways:
//!
//! - [`Session`] records or replays a scenario around any [`std::process::Command`], and verifies its calls.
//! - [`Replay`] answers calls inside the test's own process, with no program and no files of its own.
//! - [`subprocess`] records and replays one process's stdout, with no scenario.
//!
//! [`Program`] builds the command with backends ([`state`]) and formats ([`report`]) of your own.
//!
//! All but `subprocess` is in the default feature `scenarios`. Without it, no SQLite or clap is compiled.

#[cfg(feature = "scenarios")]
mod adapters;
#[cfg(feature = "scenarios")]
mod app;
#[cfg(feature = "scenarios")]
mod domain;
// Tests compile it too, so that it cannot fall behind the code.
#[cfg(all(feature = "scenarios", any(fuzzing, test)))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "scenarios")]
mod ports;
pub mod subprocess;

#[cfg(feature = "scenarios")]
pub use adapters::api::error::{Error, ErrorKind};
#[cfg(feature = "scenarios")]
pub use adapters::api::replay::Replay;
#[cfg(feature = "scenarios")]
pub use adapters::api::session::{Record, Session, SessionBuilder, Step};
#[cfg(feature = "scenarios")]
pub use adapters::cli::Program;
#[cfg(feature = "scenarios")]
pub use domain::system::AdapterError;

/// The port through which a session's progress is stored.
///
/// Implement [`Backend`](state::Backend), test it with [`check_backend`](state::check_backend), and
/// add it with [`Program::with_backend`]. `examples/custom-program` does all three.
#[cfg(feature = "scenarios")]
pub mod state {
    pub use crate::adapters::state::check_backend;
    pub use crate::domain::replay::{Counter, Entry, EntryId, Progress};
    pub use crate::ports::{Backend, Capacity, StateStore, StorePlace, Transaction};
}

/// The verdict on a session, and the port through which it is reported.
///
/// Implement [`Reporter`](report::Reporter), test it with [`check_reporter`](report::check_reporter),
/// and add it with [`Program::with_reporter`]. `examples/custom-program` does all three.
#[cfg(feature = "scenarios")]
pub mod report {
    pub use crate::adapters::reporters::{check_reporter, explain_call};
    pub use crate::domain::replay::{CallOutcome, CallResult, Failure, StepResult, Verdict};
    pub use crate::domain::report::{Suite, TestRecord};
    pub use crate::ports::{Reporter, Style};
}

/// Runs the built-in [`Program`].
#[doc(hidden)]
#[cfg(feature = "scenarios")]
pub fn main(argv: Vec<std::ffi::OsString>) -> i32 {
    Program::new().run(argv)
}
