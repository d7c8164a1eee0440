//! The use cases, which work through the ports in `services`.
//!
//! `replay` runs a command in a `session` and judges it by its calls and by `expect`. `record` runs
//! it for real, and `exec` does either. `update` and `faults` build on those, and `runner_session`
//! serves a test runner. All start their command through `run`. `intercept` is the other side: the
//! process that answers one call.

pub mod audit;
pub mod bats;
pub mod exec;
pub mod expect;
pub mod faults;
pub mod intercept;
pub mod record;
pub mod replay;
pub mod run;
pub mod runner_session;
pub mod services;
pub mod session;
pub mod test_plan;
#[cfg(test)]
mod tests;
pub mod update;
