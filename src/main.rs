//! The `cli-replay` program.
//!
//! On Unix it skips Rust's start-up, which is a measurable part of a call and quietly replaces a closed
//! stdout with `/dev/null`.
#![cfg_attr(unix, no_main)]

#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn main(
    count: std::ffi::c_int,
    argv: *const *const std::ffi::c_char,
) -> std::ffi::c_int {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the C runtime passes `count` valid strings.
    let argument = |index| {
        OsStr::from_bytes(unsafe { CStr::from_ptr(*argv.add(index)) }.to_bytes()).to_owned()
    };
    cli_replay::main((0..count as usize).map(argument).collect())
}

#[cfg(not(unix))]
fn main() {
    // `ExitCode` holds only a byte, and Windows has wider codes.
    std::process::exit(cli_replay::main(std::env::args_os().collect()));
}
