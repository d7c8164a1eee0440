//! Record, replay and verify the commands that a script runs.
//!
//! Most people want the `cli-replay` command. This library serves Rust tests in two ways:
//!
//! - [`Session`] replays a scenario file around any [`std::process::Command`], and verifies its calls.
//! - [`subprocess`] records and replays one process's stdout, with no scenario and no separate program.

mod adapters;
mod app;
mod domain;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod ports;

pub use adapters::cli::embedded::{Error, Session};
/// The entry point of the binary, and no part of the API.
#[doc(hidden)]
pub use adapters::cli::main;
pub use adapters::subprocess;
