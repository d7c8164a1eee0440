//! What a scenario file says, before anything has checked it.

mod allowlist;
mod branching;
mod clock;
pub mod commands;
mod criteria;
mod dirs;
mod document;
mod event;
mod event_files;
mod exit_code;
mod expectation;
mod file_effect;
mod fixtures;
mod include;
mod meta;
mod problems;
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
pub use clock::{Clock, ClockProgress, DATE, DateAnswer, LocalTime, SLEEP, sleep_duration};
pub use criteria::{Access, Data, DataFormat, FileCheck, FileCriterion, Flag};
pub use dirs::{
    Dirs, NamedFolder, REPOSITORY_MARKS, check_dir_name, project_root, repository_above, with_dirs,
};
pub use document::{Branch, ParsedScenario, Scenario, Step};
pub use event::{Event, NumberedEvent, Until};
pub use exit_code::Signal;
pub use exit_code::{ExitCode, windows_code};
pub use expectation::{Bounds, Expectation, Group, OTHER_VARIABLES, TEARDOWN_ID};
pub use file_effect::{FileEffect, FileSource};
pub use fixtures::Fixtures;
pub use meta::{
    ANY_SECRET, DIGEST_START, EnvSetting, FileLooks, InjectedFailure, Meta, Order,
    RecordingSettings, SealMode, Template, add_new,
};
pub use problems::{Problem, Problems};
pub use response::{Content, Events, Protocol, Response, SHELL, Script, Stream};
pub use script_file::{ScriptFile, ScriptFileError};
pub use selection::{Installed, REMOTE, Selection, Selector, is_remote_tool};
pub use selection::{is_script_runner, is_standard_program, remote_tools};
pub use source::{FileId, Location, Origin, Sources, Span};
pub use terminal::{END_KEY, TerminalMode, edited, with_plain_enter};
pub use test::test_path;
pub use test::{AT_HOME, Allow, DEFAULT_TIMEOUT, Expect, Run, StepReference, with_home_variable};
pub use test::{SECRET_PLACEHOLDER, holds_secret};
pub use tree_file::{TreeEntry, TreeFile, TreeKind, parse_mode};
pub use watch::WatchList;
pub use watch::describes_machine;
