//! Answers one intercepted call. This is the hot path.

mod answer;
mod choose;
mod clock;
mod compute;
mod context;
mod converse;
mod deliver;
mod disambiguate;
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
pub use look::{is_pipe, look};
pub use stand_in::{failure_note, match_note, stand_in};
pub use write_files::apply_files;
pub use writer::Writer;
