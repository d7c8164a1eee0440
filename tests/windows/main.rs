//! The Windows binary, driven through `cmd`.
//! It runs on Windows, and under Wine by `scripts/test-wine.sh`.
//!
//! This program is also the stand-in for real tools: a copy named `tool`, `client` or `bash` acts
//! as told.

#[cfg(not(windows))]
fn main() {}

#[cfg(windows)]
fn main() {
    suite::main();
}

#[cfg(windows)]
mod endings;
#[cfg(windows)]
mod sandbox;
#[cfg(windows)]
mod shadows;
#[cfg(windows)]
mod suite;
#[cfg(windows)]
mod tool;
