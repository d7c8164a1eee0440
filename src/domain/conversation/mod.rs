//! Scripts: responses that interleave output with awaited input.

mod dialogue;
mod documents;
mod due;
pub mod envelope;
mod error;
mod filling;
pub mod frames;
mod ignored;
mod judge;
mod pings;
mod quoting;
mod refusal;
mod rpc;
mod threads;
mod uris;
mod writes;

pub use dialogue::{Action, Dialogue};
pub use envelope::is_rpc_message;
pub use error::DialogueError;
pub use filling::FillTarget;
pub use ignored::{check_ignored_path, paths_below, paths_below_item};
pub use pings::pong;
pub use refusal::{first_message, refusal};
pub use rpc::Addressed;
