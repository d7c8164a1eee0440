//! Answers one intercepted call. This is the hot path.

mod answer;
mod audition;
mod choose;
mod compute;
mod context;
mod converse;
mod deliver;
mod error;
mod listen;
mod look;
mod messages;
mod new_input;
mod prompt;
mod render;
mod respond;
mod stand_in;
mod write_files;
mod writer;

pub use answer::{Answer, answer};
pub use context::CallPorts;
pub use error::CallFailure;
pub use look::look;
pub use stand_in::{failure_note, sighting_note, stand_in};
