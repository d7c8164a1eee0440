//! The rules of the product. Nothing here touches files, the clock or the environment.

pub mod bats;
pub mod conversation;
pub mod faults;
pub mod files;
pub mod isolation;
pub mod limits;
pub mod lines;
pub mod pattern;
pub mod recording;
pub mod redaction;
pub mod replay;
pub mod report;
pub mod results;
pub mod scenario;
pub mod seal;
pub mod system;
pub mod text;
pub mod update;
pub mod validation;
pub mod workflow;
