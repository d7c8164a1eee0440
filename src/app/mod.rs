//! The use cases, one to a file, and the steps that they share.

pub mod clean;
mod converse;
pub mod exec;
pub mod intercept;
pub mod record;
mod respond;
pub mod run;
#[cfg(test)]
mod tests;
pub mod validate;
pub mod verify;
