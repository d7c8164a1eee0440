//! What a scenario file says, before anything has checked it.

mod allowlist;
pub mod commands;
mod document;
mod event;
mod expectation;
mod findings;
mod fixtures;
mod meta;
mod response;
mod script_file;
mod source;

pub use allowlist::{Allowlist, NotAllowed};
pub use document::{ParsedScenario, Scenario, Step};
pub use event::{Event, NumberedEvent, Until};
pub use expectation::{Bounds, Expectation, Group};
pub use findings::{Findings, Problem};
pub use fixtures::Fixtures;
pub use meta::{EVERY_PROGRAM, Meta, Order, Template};
pub use response::{Content, Events, FileEffect, FileSource, Response, Script, Stream};
pub use script_file::{ScriptFile, ScriptFileError};
pub use source::{FileId, Origin, Span};
