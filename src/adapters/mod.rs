//! The outside world: files, processes, formats and the command line.

mod alarm;
mod bash;
mod bats;
mod caller;
pub mod cli;
mod computed;
mod console;
pub mod copies;
mod discovery;
mod disk;
mod environment;
mod file_clock;
mod fixtures;
mod installers;
mod memory_caller;
mod mirror;
mod os;
mod pool;
mod process;
mod recorders;
pub mod reporters;
mod results;
mod script_streams;
mod seal;
mod search_path;
mod shadows;
mod shells;
pub mod state;
mod status_area;
pub mod subprocess;
pub mod templates;
mod unused;
mod wrappers;
pub mod yaml;

use crate::domain::system::AdapterError;

/// Adapters explain a failure with `anyhow`, and hand it inwards as plain words.
#[doc(hidden)]
impl From<anyhow::Error> for AdapterError {
    fn from(error: anyhow::Error) -> Self {
        Self::new(error)
    }
}
