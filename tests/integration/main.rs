//! Drives the real binary through real shells. `tests/windows` is the counterpart for Windows.
#![cfg(unix)]

mod architecture;
mod conversation;
mod criteria;
mod diagnostics;
mod docs;
mod fail_closed;
mod faults;
mod files;
mod forks;
mod generalising;
mod library;
mod loading;
mod matching;
mod mistakes;
mod mutation;
mod pluggable;
mod publishing;
mod real_programs;
mod record;
mod recorded_environment;
mod recorded_inputs;
mod recorded_order;
mod recorded_stubs;
mod redaction;
mod reports;
mod reuse;
mod sandbox;
mod seal;
mod sessions;
mod shells;
mod signals;
mod stopping;
mod stored;
mod stress;
