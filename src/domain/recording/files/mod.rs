//! The files of a step. `attribution` keeps the changes that are a tool's own, and `written` makes
//! them its answer. `inputs` makes criteria of what it read, with a check of their `content`. Large
//! texts become `fixtures`.

pub mod attribution;
pub mod content;
pub mod fixtures;
pub mod inputs;
pub mod written;
