//! What a scenario file says, before anything has checked it.

pub mod commands;
mod document;
mod event;
mod expectation;
mod fixtures;
mod meta;
mod response;
mod script_file;
mod source;

pub use document::{Scenario, Step};
pub use event::{Event, Until};
pub use expectation::{Bounds, Expectation, Group};
pub use fixtures::Fixtures;
pub use meta::{EVERY_PROGRAM, Meta, Order, Passthrough, Template};
pub use response::{Content, Events, FileEffect, FileSource, Response, Script, Stream};
pub use script_file::{EventStream, ScriptFileError, read_events};
pub use source::{FieldLines, Findings, Line, Problem};
