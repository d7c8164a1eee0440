//! Finds secrets, for the recorder to leave out and for diagnostics to mask.
//!
//! `detect` knows a secret by its form or its surroundings. `mask` remembers those that were found,
//! finds them again in any encoding, and replaces them.

pub mod detect;
pub mod mask;
#[cfg(test)]
mod rule_tests;
#[cfg(test)]
mod tests;

pub use detect::arguments::secret_sources;
pub use detect::containers::{each_text, is_container, read_if_container, rewritten};
pub use detect::opaque::{unsearchable_kind, up_to_repository};
pub use detect::secret::{
    PLACEHOLDER, SECRET_PLACEHOLDER, Secret, SecretOrigin, Shape, TYPED_UNSEEN,
    holds_numbered_or_named, holds_placeholder, merged,
};
pub use detect::variables::secret_variables;
pub use detect::variables::{is_named_like_secret, is_sought_everywhere};
pub use mask::fingerprints::Fingerprints;
pub use mask::learning::CallTexts;
pub use mask::redactor::{LARGEST_CREDENTIAL, Redactor, SHORTEST_LEARNT};
