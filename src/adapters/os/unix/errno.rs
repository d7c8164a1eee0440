//! The results of raw system calls.


use std::io;


/// Turns the -1 of a system call into its error.
pub fn checked(result: impl Into<i64>) -> io::Result<i64> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}

/// Repeats a system call that a signal interrupted.
pub fn retried<T: Into<i64>>(mut call: impl FnMut() -> T) -> io::Result<i64> {
    loop {
        match checked(call()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

