//! How a command is run, for every use case that runs one.
//!
//! A use case states its `options`. From them and the scenario, `plan` decides once where the command
//! runs, what it gets, and whether the seal and the barrier are on. `isolation` sets a sandbox up for
//! it, `start_files` carries out `run.files`, `markers` makes its scripts report their lines, and
//! `supervise` starts it behind its intercepts. `workflow` makes the command from a workflow's step.

mod isolation;
mod left;
mod markers;
mod options;
mod plan;
mod start_files;
mod supervise;
mod workflow;

pub use isolation::freeze_project;
pub use options::{IsolationFlags, Marked, PlanError, Purpose, RunOptions};
pub use plan::{RunPlan, with_plan};
pub use supervise::Intercepted;
pub use workflow::StepSource;
