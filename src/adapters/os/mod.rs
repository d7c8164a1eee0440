//! Everything that differs between Unix and Windows. Both modules export the same names.

mod types;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use types::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
