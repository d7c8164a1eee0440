//! A session's scenario as it is written in the snapshot.
//!
//! These types are the stored format. They are apart from the domain's so that changing a rule's
//! data cannot change by accident what an earlier release has stored.

mod expectation;
mod info;
mod reply;

pub use expectation::StoredExpectation;
pub use info::StoredInfo;
pub use reply::StoredReply;
