//! What the use cases need from the outside world.

mod caller;
mod loading;
mod processes;
mod recording;
mod reporting;
mod sessions;
mod state;

pub use caller::{Caller, Delivery, FileContent, Input, Want, Workspace};
pub use loading::{Renderer, Renderers, ScenarioSource, TemplateData};
pub use processes::{
    Ended, Installer, NotStarted, ProcessRunner, Programs, RunError, Seal, SessionEnvironment,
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
