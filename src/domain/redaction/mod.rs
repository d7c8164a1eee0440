//! Finds secrets, for the recorder to leave out and for diagnostics to mask.

mod detectors;
mod encodings;
mod json_fields;
mod redactor;
mod secret;
#[cfg(test)]
mod tests;

pub use redactor::{Redactor, secret_variables};
pub use secret::Secret;
