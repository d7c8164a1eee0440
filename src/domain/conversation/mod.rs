//! Scripts: responses that interleave output with awaited input.

mod dialogue;
mod error;
mod rpc;

pub use dialogue::{Action, Dialogue};
pub use error::DialogueError;
pub use rpc::is_rpc_message;
