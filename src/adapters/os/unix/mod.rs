//! The Unix half of the system calls. What only Linux can do has a fallback beside it.

mod company;
mod family;
mod feed;
mod files;
mod identity;
mod input;
mod interpose;
mod leftovers;
mod occupants;
mod outlive;
mod output;
mod process;
mod process_list;
mod signals;
mod supervise;
mod tag;
mod terminal;
mod workers;

pub use company::{company, files_open_elsewhere, written_by_descendants};
pub use family::{family, has_own_stdin, lineage};
pub use feed::Feed;
pub use files::*;
pub use identity::{host_name, user_name};
pub use input::{Peeker, await_end_of_input, source_of_stdin};
pub use interpose::interpose_pipe;
pub use occupants::Census;
pub use outlive::outlive_holders;
pub use output::{has_unread_output, output_pipe, readable, relay, unread, write_standard};
pub use process::*;
pub use signals::{die_of, trap_signals, wait_for};
pub use supervise::{Supervisor, catch_stop_requests, is_keyboard_signal, stop_requests};
pub use terminal::*;
pub use workers::{Orphans, become_worker, detach_worker, is_suspended};

cfg_select! {
    all(target_os = "linux", target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        pub mod seal;
        pub use seal::redirected_from;
    }
    _ => {
        /// Without a seal, no process is started in the place of another.
        pub fn redirected_from() -> Option<std::path::PathBuf> {
            None
        }
    }
}
