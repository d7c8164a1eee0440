//! The command line, and the program as an intercept.
//!
//! `dispatch` tells the two apart. `args` lists the commands, and each has a module with its flags and
//! its output. `options` and the `*_flags` modules hold the flags that several share, and `wiring`
//! chooses the adapters.

pub mod address;
mod args;
mod bats;
mod clean;
mod dispatch;
mod exec;
mod faults;
mod help;
mod inspect;
mod intercept;
mod job_log;
mod options;
mod pooled;
pub mod record;
mod recording_flags;
mod report;
mod report_flags;
pub mod results_flag;
mod run;
pub mod session;
mod stand_in;
mod test;
mod update;
pub mod wiring;

pub use wiring::Program;
