//! Finds secrets, for the recorder to leave out and for diagnostics to mask.

mod anchors;
mod arguments;
mod assignments;
mod bare_words;
mod base64_text;
mod credential_commands;
mod credentials;
mod detectors;
mod documents;
mod encodings;
mod fingerprints;
mod joints;
mod json_fields;
mod known;
mod labels;
mod learning;
mod leaves;
mod masking;
mod names;
mod opaque;
mod outline;
mod phrases;
mod placeholders;
mod redactor;
#[cfg(test)]
mod rule_tests;
mod secret;
mod selections;
mod simplified;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;
mod value_ends;
mod values;
mod variables;

pub use fingerprints::Fingerprints;
pub use learning::CallTexts;
pub use names::{is_named_like_secret, is_sought_everywhere};
pub use opaque::{unsearchable_kind, up_to_repository};
pub use redactor::{LARGEST_CREDENTIAL, Redactor, SHORTEST_LEARNT};
pub use secret::{PLACEHOLDER, Secret, SecretOrigin, Shape, TYPED_UNSEEN, merged};
pub use variables::secret_variables;
