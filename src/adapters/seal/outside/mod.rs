//! Records a call outside the seal, so that its tool keeps its rights and its daemons outlive the listener.
//!
//! The recorder's `launcher` starts a *helper* for each call. The intercept that the script started
//! sends it the call and its `context`, passes signals on to it, and ends as it does.

mod context;
mod helper;
mod intercept;
mod launcher;

pub use helper::{HELPER_FLAG, Helper};
pub use intercept::record_outside;
pub use launcher::Launcher;
