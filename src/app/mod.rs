//! The use cases, one to a module, and the ports that they share.

pub mod audit;
pub mod baseline;
pub mod bats;
pub mod clean;
pub mod exec;
pub mod faults;
pub mod hosted;
pub mod intercept;
pub mod record;
mod record_again;
pub mod record_call;
mod record_check;
mod record_effects;
mod record_inputs;
pub mod record_options;
mod record_save;
pub mod recorded;
pub mod recorder;
pub mod replay;
mod results;
pub mod run_test;
pub mod services;
pub mod stage;
pub mod start;
pub mod supervise;
pub mod test_plan;
#[cfg(test)]
mod tests;
pub mod update;
pub mod validate;
pub mod verify;
mod watched;
