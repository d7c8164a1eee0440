//! The use cases on in-memory adapters.

mod fake_recorder;
mod recording;
mod replaying;
mod world;
