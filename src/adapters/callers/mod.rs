//! The other side of an intercepted call: a `process`, or code in `memory`. `computed` runs a step's
//! command for a process.

pub mod computed;
pub mod memory;
pub mod process;
