//! The seal: a seccomp filter makes each start of a program, and each look for one, wait for our answer.
//!
//! Most calls just go on. One that must reach an intercept has its path replaced, which takes a brief
//! ptrace. A process tree can have only one listener, so the outermost session serves those inside it.
//!
//! The same listener is the `barrier`. The filter is the same with and without that, since a session
//! inside may need one. While recording, real tools run `outside`. A test runner cannot be sealed, so each
//! program that it starts is `hosted`.
//!
//! This guards against accidents. A program can still read a tool and run a copy.

mod abi;
mod activity;
mod barrier;
mod caller;
mod channel;
mod filter;
mod guarded;
mod handover;
mod hosted;
mod interpreter;
mod listener;
mod looks;
mod outside;
mod paths;
mod probe;
mod proxy;
mod redirect;
mod requests;
mod restart;
mod rights;
mod sealing;
mod server;
mod session;
mod sessions;
mod starts;
mod tree;
mod watchdog;

pub use channel::redirected_from;
pub use hosted::{LAUNCH_FLAG, launch, launch_arguments};
pub use outside::{HELPER_FLAG, Helper, record_outside};
pub use probe::probe;
pub use sealing::Sealing;
