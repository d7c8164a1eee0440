//! The Unix half of the system calls. What only Linux can do has a fallback beside it.

pub mod family;
mod feed;
mod files;
mod identity;
mod input;
mod interpose;
pub mod leftovers;
mod occupants;
mod outlive;
mod output;
mod process;
pub mod process_list;
mod rest;
pub mod signals;
pub mod supervise;
mod tag;
mod terminal;
pub mod workers;

pub use family::{has_own_stdin, has_unrecorded_job, open_files, parent_of_call};
pub use feed::Feed;
pub use files::*;
pub use identity::{host_name, user_name};
pub use input::{Peeker, await_end_of_input, source_of_stdin};
pub use interpose::interpose_pipe;
pub use occupants::ProcessList;
pub use outlive::outlive_holders;
pub use output::{has_unread_output, output_pipe, readable, relay, unread, write_standard};
pub use process::*;
pub use rest::{SHOWS_REST, activity, await_release, release};
pub use signals::{die_of, trap_signals, wait_for};
pub use supervise::{Supervisor, catch_stop_requests, is_keyboard_signal, stop_requests};
pub use terminal::*;
pub use workers::{Orphans, become_worker, detach_worker, is_suspended, most_workers};

cfg_select! {
    has_seal => {
        pub mod errno;
        pub mod mark;
        mod sqlite;

        pub use sqlite::replace_sqlite_system_calls;
    }
    _ => {
        pub fn replace_sqlite_system_calls() {}
    }
}
