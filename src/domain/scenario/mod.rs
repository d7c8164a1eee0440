//! What a scenario file says, before anything has checked it.

mod allowlist;
pub mod commands;
mod criteria;
mod dirs;
mod document;
mod event;
mod expectation;
mod findings;
mod fixtures;
mod include;
mod meta;
mod program_lists;
mod response;
mod script_file;
mod selection;
mod source;
mod tree_file;
mod watch;

pub use allowlist::{Allowlist, NotAllowed};
pub use criteria::{Data, DataFormat, FileCheck, FileCriterion, Flag};
pub use dirs::{Dirs, NamedFolder, check_dir_name, project_root, repository_above, with_dirs};
pub use document::{ParsedScenario, Scenario, Step};
pub use event::{Event, NumberedEvent, Until};
pub use expectation::{Bounds, Expectation, Group, OTHER_VARIABLES};
pub use findings::{Findings, Problem};
pub use fixtures::Fixtures;
pub use include::add_new;
pub use meta::{EnvSetting, Meta, Order, RecordedWith, SealMode, Template};
pub use response::{Content, Events, FileEffect, FileSource, Response, Script, Stream};
pub use script_file::{ScriptFile, ScriptFileError};
pub use selection::{Installed, REMOTE, Selection, Selector};
pub use source::{FileId, Location, Origin, Span};
pub use tree_file::{TreeEntry, TreeFile, TreeKind, parse_mode};
pub use watch::Watch;
