//! The rules of the product. Nothing here touches files, the clock or the environment.

pub mod bytes;
pub mod commands;
pub mod conversation;
pub mod duration;
pub mod exit;
pub mod fixtures;
pub mod glob;
pub mod go_regex;
pub mod journal;
pub mod limits;
pub mod matcher;
#[cfg(test)]
mod matcher_model;
pub mod mismatch;
pub mod pattern;
pub mod plan;
pub mod recording;
pub mod redaction;
pub mod scenario;
pub mod template;
pub mod variables;
pub mod verification;
