//! A step of a GitHub workflow, as a source of a command. Nothing is evaluated, and no other step runs.
//!
//! `file` is a workflow as it is written, and finds a step in it. `command` says how GitHub's runner
//! would start that step, in its `shell` and with its `expressions` filled in.
//! `written` reads what it hands to later steps.

mod command;
mod expressions;
mod file;
mod shell;
mod written;

pub use command::{StepCommand, StepFolders, is_runners_variable};
pub use expressions::{normalised, secret_id};
pub use file::{Settings, Workflow, WorkflowJob, WorkflowStep};
pub use written::read_written;
