//! Drives `compose` with invented calls, and looks at the scenario that comes out.

mod environment;
mod fakes;
mod files;
mod groups;
mod input_files;
mod limits;
mod run;
mod scripts;
mod secrets;
mod streams;
mod stubs;
mod timing;
mod values;
