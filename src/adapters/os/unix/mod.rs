//! The Unix half of the system calls. What only Linux can do has a fallback beside it.

mod feed;
mod files;
mod input;
mod leftovers;
mod occupants;
mod output;
mod process;
mod process_list;
mod signals;
mod supervise;

pub use feed::Feed;
pub use files::*;
pub use input::{Peeker, source_of_stdin};
pub use occupants::occupants;
pub use output::{output_pipe, readable, relay, unread, write_standard};
pub use process::*;
pub use signals::{die_of, trap_signals, wait_for};
pub use supervise::Supervisor;
