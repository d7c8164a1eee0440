//! The drivers: the command line, an intercepted call, and the sessions that Rust tests embed.

mod address;
mod args;
mod bats;
mod clean;
mod dispatch;
pub mod embedded;
pub mod error;
mod exec;
mod faults;
pub mod in_process;
mod inspect;
mod intercept;
mod options;
mod pooled;
mod record;
mod recording_flags;
mod report;
mod results_flag;
mod run;
mod session;
mod stand_in;
mod suite_report;
mod test;
mod update;
mod wiring;

pub use wiring::Program;
