//! Finds the lines of shell scripts that run, and those that make each call.
//!
//! A test runs a second time, in a copy whose scripts have been given markers. `outline` says where a
//! script has its commands, and the `parser` and its `words` find that out. `markers` writes the
//! script that reports them, and `trace` reads the reports.

mod markers;
mod outline;
mod parser;
#[cfg(test)]
mod tests;
mod trace;
mod words;

pub use markers::{STACK_VARIABLE, ShellScript, is_shell_script, may_be_shell_script};
pub use outline::IgnoredExit;
pub use trace::{CallSite, Coverage, LineTrace, ScriptCoverage};
