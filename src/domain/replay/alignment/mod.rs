//! Finds the few mistakes behind the many failures of a session.
//!
//! An unexpected call leaves the position where it was, so after one skipped step every later call
//! is unexpected too. Here the journal's calls go through the steps again, and each mistake is put
//! right as it is met. The result only shapes the reports; it has no say in whether a session passes.

mod aligner;
mod comparison;
mod explanations;
mod loose_ends;
mod mistake;
mod position;
#[cfg(test)]
mod tests;

pub use aligner::align;
pub use mistake::{Alignment, Mistake, MistakeKind};
