//! Scripts: responses that interleave output with awaited input.

mod dialogue;
mod event;
mod json;
mod rpc;

pub use dialogue::{Action, Dialogue};
pub use event::{Event, Until, read_events};
pub use json::patterns_in;
pub use rpc::is_rpc_message;
