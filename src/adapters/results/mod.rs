//! The results database, into which any number of processes put their verdicts.
//!
//! A run notes its tests before it starts them, so one that is killed leaves rows that fail.

mod database;
mod read;
mod scenario_use;
mod suite;
mod unused;
mod write;

pub use database::is_results_database;
pub use read::{Results, read_results};
pub use suite::suite_of;
pub use unused::unused_scenarios;
pub use write::StoredRun;
