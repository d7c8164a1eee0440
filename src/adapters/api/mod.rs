//! The Rust API: a `session` around real processes, and a `replay` inside the test's own process.

pub mod error;
pub mod replay;
pub mod session;
