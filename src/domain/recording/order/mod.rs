//! The order that a replay demands. Calls that are `held` in a replay show which the script orders,
//! and `groups` writes that into the steps.

pub mod groups;
pub mod held;
