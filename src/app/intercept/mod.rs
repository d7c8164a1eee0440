//! Answers one intercepted call. This is the hot path.

mod answer;
mod audition;
mod choose;
mod context;
mod converse;
mod error;
mod listen;
mod look;
mod render;
mod respond;
mod write_files;
mod writer;

pub use answer::{Answer, answer};
pub use context::CallPorts;
pub use error::CallFailure;
pub use look::look;
