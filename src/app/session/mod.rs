//! The life of a session: `validate` its scenario, `start` it from a `baseline`, `verify` its calls,
//! and `clean` it away.

pub mod baseline;
pub mod clean;
pub mod start;
pub mod validate;
pub mod verify;
