//! A call that talks back and forth becomes a `script` of events.
//!
//! Its `outline` decides whether it is one. The `transcript` has its frames, with what passed its
//! `terminal` and the `typed_answers`. `framing` divides them into `messages`, `awaited` turns input
//! into events, and the `backlog` holds output until that can be done.

pub mod awaited;
pub mod backlog;
pub mod event_log;
pub mod file_events;
pub mod framing;
pub mod messages;
pub mod outline;
pub mod script;
pub mod terminal;
pub mod transcript;
pub mod typed_answers;
