//! What the use cases need from the outside world.

mod caller;
mod loading;
mod processes;
mod recording;
mod reporting;
mod sessions;

pub use caller::{Caller, Delivery, Input, Want, Workspace};
pub use loading::{Renderer, Renderers, ScenarioSource, TemplateData};
pub use processes::{Ended, Installer, ProcessRunner, SessionEnvironment};
pub use recording::{CallRecorder, Draft, Recording};
pub use reporting::{Console, Reporter};
pub use sessions::{
    Backend, NewSession, OpenSession, Owner, SessionInfo, SessionKey, SessionName, Sessions,
    StateStore, Summary, Swept, Transaction,
};
