//! Go's regular expressions, rewritten into the dialect of the `regex` crate.
//!
//! The two look alike but differ silently: Go's `\d` is ASCII, its stray braces are literal, and it
//! has no class operators. So every literal is written out as an escape, and only what Go knows
//! gets through.

mod compile;
mod error;
mod escape;
mod literals;
mod reader;
mod translate;

pub use compile::{compile, compile_anchored};
pub use error::RegexError;
pub use literals::required_literals;
pub use translate::{group_names, translate};
