//! The outside world: files, processes, formats and the command line.

mod caller;
pub mod cli;
mod console;
mod environment;
mod fixtures;
mod installers;
mod os;
mod process;
mod recorders;
mod reporters;
mod search_path;
mod shells;
pub mod state;
pub mod subprocess;
pub mod templates;
mod workspace;
pub mod yaml;
