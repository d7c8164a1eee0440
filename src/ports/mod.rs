//! What the use cases need from the outside world.

mod bats;
mod caller;
mod editing;
mod elsewhere;
mod loading;
mod processes;
mod recording;
mod reporting;
mod sessions;
mod state;

pub use bats::{CallShell, StubPlan, StubbedCommand};
pub use caller::{
    Caller, CallerTerminal, Computation, Delivery, FileContent, Input, Want, Workspace,
};
pub use editing::{PendingEdit, ScenarioEditor};
pub use elsewhere::{Copier, FolderCopy, ScenarioFiles};
pub use loading::{Renderer, Renderers, ScenarioSource, TemplateData};
pub use processes::{
    Ended, Installer, Launch, NotStarted, ProcessRunner, Programs, RunError, ScriptInput,
    ScriptOutput, Seal, SessionEnvironment,
};
pub use recording::{
    CallRecorder, Destination, Draft, PipeTap, Published, Recording, Recordings, ToolRun,
};
pub use reporting::{Console, Reporter, Style};
pub use sessions::{
    Fate, NewSession, OpenSession, Owner, SessionInfo, SessionKey, SessionName, Sessions, Summary,
    Swept,
};
pub use state::{Backend, Capacity, StateStore, StorePlace, Transaction};
