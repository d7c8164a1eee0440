//! The results database, into which any number of processes put their verdicts.
//!
//! A run notes its tests before it starts them, so one that is killed leaves rows that fail.

mod database;
mod read;
mod scenario_use;
mod suite;
mod write;

pub use database::is_results_database;
pub use read::{Results, read_results};
pub use scenario_use::{digest_of_scenario, repository_of};
pub use suite::suite_of;
pub use write::StoredRun;

pub const RESULTS_VARIABLE: &str = "CLI_REPLAY_RESULTS";
