//! The terminal of a call.

mod device;
mod replayed;

pub use replayed::caller_terminal;
