//! The use cases on in-memory adapters.

mod fake_recorder;
mod replaying;
mod world;
