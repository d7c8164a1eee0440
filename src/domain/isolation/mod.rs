//! The rules that keep a test from touching the machine.
//!
//! A test runs in a *sandbox*: a private folder whose `layout` has a copy of the project, a home and a
//! temporary folder. `relocation` turns paths into the project towards the copy, and `variables` gives
//! the script the private folders. The `barrier` decides what else it may change, and a `refusal` says
//! what it may not. On macOS the barrier is a `profile` for the system's own sandbox.
#![cfg_attr(
    not(has_seal),
    allow(dead_code, reason = "only Linux judges each call")
)]

mod barrier;
mod layout;
#[cfg(any(test, not(has_seal)))]
mod profile;
mod refusal;
mod relocation;
mod variables;

pub use barrier::{BarrierLog, BarrierRules, Restart};
#[cfg(has_seal)]
pub use barrier::{NAME_SERVER_PORT, Zone, is_side_socket};
pub use layout::{Layout, SHARED_FOLDERS, shared_entry};
#[cfg(not(has_seal))]
pub use profile::macos_profile;
#[cfg(has_seal)]
pub use refusal::{Attempt, Refusal};
pub use relocation::Relocation;
pub use variables::{CALLERS_VARIABLES, JOB_FILES, Toolchain, private_variables, toolchains};
