//! Child processes. `runner` supervises a script, under its `restrictions` and with its
//! `script_streams`, until it ends or an `alarm` stops it, and perhaps with its calls held at a `gate`. `command` and `input` also serve the real
//! tools of a recording.

pub mod alarm;
pub mod command;
pub mod gate;
pub mod input;
pub mod restrictions;
pub mod runner;
pub mod script_streams;
