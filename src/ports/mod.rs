//! What the use cases need from the outside world.

mod bats;
mod caller;
mod editing;
mod hosts;
mod loading;
mod processes;
mod recording;
mod reporting;
mod sandboxes;
mod sessions;
mod state;

pub use bats::{CallShell, StubPlan, StubbedCommand};
pub use caller::{
    Caller, CallerTerminal, Computation, Delivery, FileContent, Input, Want, Workspace,
};
pub use editing::{FileChanges, PendingEdit, ScenarioEditor};
pub use hosts::TestHost;
pub use loading::{Renderer, Renderers, ScenarioFiles, ScenarioSource, TemplateData};
#[cfg(has_seal)]
pub use processes::SealLog;
pub use processes::{
    BarrierKind, Ended, Installer, Launch, NotStarted, ProcessRunner, Programs, RunError,
    ScriptInput, ScriptOutput, SessionEnvironment,
};
pub use recording::{
    CallLog, CallObserver, CallRecorder, Destination, Draft, PipeTap, Published, RecorderPorts,
    Recording, Recordings, ToolRun,
};
pub use reporting::{Console, Reporter, Style};
pub use sandboxes::{Project, Sandbox, Sandboxes};
pub use sessions::{
    Backups, NewSession, OpenSession, Owner, SessionInfo, SessionKey, SessionName, Sessions,
    Summary, SweepAction, Swept,
};
pub use state::{Backend, Capacity, StateStore, StorePlace, Transaction};
