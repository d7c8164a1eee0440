//! The Windows half of the system calls. What has no counterpart here does nothing.

mod family;
mod feed;
mod files;
mod identity;
mod input;
mod interpose;
mod names;
mod output;
mod pipes;
mod process;
mod stop;
mod supervise;
mod terminal;
mod workers;

pub use family::*;
pub use feed::Feed;
pub use files::*;
pub use identity::{host_name, user_name};
pub use input::{Peeker, await_end_of_input, source_of_stdin, wait_for};
pub use interpose::interpose_pipe;
pub use names::{command_name, program_file_names};
pub use output::{output_pipe, relay, write_standard};
pub use pipes::{has_unread_output, readable, unread};
pub use process::*;
pub use stop::{catch_stop_requests, is_keyboard_signal, stop_requests};
pub use supervise::Supervisor;
pub use terminal::*;
pub use workers::{Orphans, become_worker, detach_worker, is_suspended, most_workers};
