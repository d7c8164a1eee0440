//! Checks what the form of a scenario does not show, and makes the only kind that can be replayed.

mod command;
mod criteria;
mod notes;
mod reply;
mod responses;
mod template_files;
mod test;
mod valid;
mod validate;

pub use reply::{Body, EventStream, Reply, ReplyOutput, ValidEvents, ValidScript};
pub use test::check_branches;
pub use valid::{ValidScenario, ValidStep};
pub use validate::{Permissions, Validation, validate, validate_with_branches};
