//! Programs and how they are found. `search_path` reads and changes `PATH`, and `installed` answers
//! the use cases from it. `installers` put intercepts on it, and `mirror` hides commands from it.
//! `shadows` and `wrappers` cover the other ways in which Windows finds a program.

pub mod bash;
pub mod installed;
pub mod installers;
pub mod mirror;
pub mod search_path;
pub mod shadows;
pub mod wrappers;
