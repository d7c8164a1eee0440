//! Finds secrets, for the recorder to leave out and for diagnostics to mask.

mod credentials;
mod detectors;
mod encodings;
mod json_fields;
mod known;
mod names;
mod redactor;
mod secret;
#[cfg(test)]
mod tests;
mod variables;

pub use names::{is_named_like_secret, is_sought_everywhere};
pub use redactor::Redactor;
pub use secret::{PLACEHOLDER, Secret, SecretOrigin};
pub use variables::secret_variables;
