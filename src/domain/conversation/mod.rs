//! Scripts: responses that interleave output with awaited input.

mod agenda;
mod dialogue;
mod envelope;
mod error;
mod filling;
pub mod frames;
mod ignored;
mod judge;
mod refusal;
mod rpc;
mod threads;
mod uris;

pub use dialogue::{Action, Dialogue};
pub use envelope::is_rpc_message;
pub use error::DialogueError;
pub use filling::Target;
pub use ignored::check_ignored_path;
pub use refusal::{first_message, refusal};
pub use rpc::Addressed;
