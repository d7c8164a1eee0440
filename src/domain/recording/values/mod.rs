//! Replaces the parts of a text that would differ in another run.
//!
//! `varying` finds them, with a detector each for `temporary` paths, `timestamps` and `identities`.
//! Where a replay's text has been seen to `differ`, that `evidence` outranks the detectors.
//! `generalise` writes them as patterns that bind `captures`, and `output` as templates that read
//! those. `secret_ids` does the same for secrets.

pub mod captures;
pub mod constant_paths;
pub mod differ;
pub mod evidence;
pub mod generalise;
pub mod generated_names;
pub mod identities;
pub mod output;
pub mod places;
pub mod secret_ids;
pub mod spelling;
pub mod splice;
pub mod suggestion;
pub mod temporary;
pub mod timestamps;
pub mod varying;
