//! Writes the arguments of an unexpected call as a recording would have them.

use super::captures::KnownCaptures;
use super::evidence::Evidence;
use super::generalise::Generaliser;
use crate::domain::recording::observed::call::RunFacts;
use crate::domain::scenario::Meta;
use crate::domain::text::Bytes;

/// The arguments have their secrets masked already.
pub fn as_recorded(
    argv: &[Bytes],
    run: &RunFacts,
    meta: &Meta,
    known: &KnownCaptures,
) -> Vec<Bytes> {
    let evidence = Evidence::default();
    let mut generaliser = Generaliser::new(run, meta, &evidence, Some(&[]));
    generaliser.captures.known = known.clone();
    let mut patterns = argv.to_vec();
    for pattern in patterns.iter_mut().skip(1) {
        *pattern = generaliser.pattern(pattern, &[]);
    }
    patterns
}
