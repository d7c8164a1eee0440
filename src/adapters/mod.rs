//! The outside world, from the bottom up. Each part uses only those named before it.
//!
//! - `os` holds the system calls; `environment`, `files` and `state` build on them.
//! - `seal` watches a script's system calls. `programs` finds commands, and `processes` runs them.
//! - `yaml`, `templates`, `reporters`, `shells` and `console` read and write text.
//! - `callers`, `recorders`, `bats`, `sandbox`, `pool` and `results` each serve one kind of work.
//! - `cli` and `api` drive the use cases, and `cli::wiring` chooses the adapters for them.

pub mod api;
mod bats;
mod callers;
pub mod cli;
mod console;
mod discovery;
mod environment;
mod files;
mod os;
mod pool;
mod processes;
mod programs;
mod recorders;
pub mod reporters;
mod results;
pub mod sandbox;
#[cfg_attr(not(has_seal), path = "seal/absent.rs")]
mod seal;
mod shells;
pub mod state;
pub mod templates;
pub mod yaml;

use crate::domain::system::AdapterError;

/// Adapters explain a failure with `anyhow`, and hand it inwards as plain words.
#[doc(hidden)]
impl From<anyhow::Error> for AdapterError {
    fn from(error: anyhow::Error) -> Self {
        Self::new(error)
    }
}
