//! What a scenario file says, before anything has checked it.

mod allowlist;
mod branching;
pub mod commands;
mod criteria;
mod dirs;
mod document;
mod event;
mod event_files;
mod exit_code;
mod expectation;
mod file_effect;
mod findings;
mod fixtures;
mod include;
mod meta;
mod program_lists;
mod response;
mod script_file;
mod selection;
mod source;
mod terminal;
mod test;
mod tree_file;
mod watch;

pub use allowlist::{Allowlist, NotAllowed};
pub use criteria::{Data, DataFormat, FileCheck, FileCriterion, Flag};
pub use dirs::{
    Dirs, NamedFolder, REPOSITORY_MARKS, check_dir_name, project_root, repository_above, with_dirs,
};
pub use document::{Branch, ParsedScenario, Scenario, Step};
pub use event::{Event, NumberedEvent, Until};
pub use exit_code::{ExitCode, windows_code};
pub use expectation::{Bounds, Expectation, Group, OTHER_VARIABLES, TEARDOWN_ID};
pub use file_effect::{FileEffect, FileSource};
pub use findings::{Findings, Problem};
pub use fixtures::Fixtures;
pub use include::add_new;
pub use meta::{EnvSetting, Meta, Order, RecordedWith, SealMode, Template};
pub use response::{Content, Events, Protocol, Response, SHELL, Script, Stream};
pub use script_file::{ScriptFile, ScriptFileError};
pub use selection::{Installed, REMOTE, Selection, Selector, is_remote_tool};
pub use source::{FileId, Location, Origin, Span};
pub use terminal::{END_KEY, TerminalMode, edited, with_plain_enter};
pub use test::{DEFAULT_TIMEOUT, Expect, Run};
pub use tree_file::{TreeEntry, TreeFile, TreeKind, parse_mode};
pub use watch::Watch;
