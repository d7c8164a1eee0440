//! The stubs of bats tests: their files, and the bash that runs their lines.

mod plan_file;
mod shell;
mod stub;

pub use shell::StubShell;
pub use stub::StubFiles;
