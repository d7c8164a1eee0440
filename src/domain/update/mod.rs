//! Brings a scenario in line with a run of its script.
#![allow(dead_code)]

mod revision;

pub use revision::{Lineage, Revision};
