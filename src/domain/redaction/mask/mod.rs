//! Replaces secrets. The `redactor` joins the detectors with the values that are `known` by
//! `learning`, in each of their `encodings`. A recording gets `placeholders`, and a call that lacks
//! the values uses `fingerprints`.

pub mod encodings;
pub mod fingerprints;
pub mod known;
pub mod learning;
pub mod placeholders;
pub mod redactor;
