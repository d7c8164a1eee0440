//! A session inside a Rust test. The `builder` starts one, perhaps from `step`s, and `results` stores
//! its verdict.

mod builder;
mod results;
mod running;
mod step;

pub use builder::{Record, SessionBuilder};
pub use running::Session;
pub use step::Step;
