//! Files on disk. `disk` is what the use cases see, and `fixtures` what a scenario names. `copies`,
//! `lock` and `clock` are the basic operations.
//!
//! `owned_folder` is a temporary folder that a sweep removes once its process is gone. `claims` and
//! `backups` keep the user's own files safe from a replay.

pub mod backups;
pub mod claims;
pub mod clock;
pub mod copies;
pub mod disk;
pub mod fixtures;
pub mod ignored;
pub mod lock;
pub mod owned_folder;
