//! Writes to the standard streams, and makes the pipes for a tool's output.

use std::io::{self, IsTerminal, PipeReader, PipeWriter, Write};

use super::files::standard;
use crate::adapters::os::types::Standard;

pub fn write_standard(stream: Standard, bytes: &[u8]) -> io::Result<Option<i32>> {
    let mut file = standard(stream);
    // A console needs text converted, which `std::io` does.
    let is_console_text = file.is_terminal() && str::from_utf8(bytes).is_ok();
    if !is_console_text {
        file.write_all(bytes)?;
    } else if stream == Standard::Error {
        io::stderr().write_all(bytes)?;
    } else {
        io::stdout().write_all(bytes)?;
        io::stdout().flush()?;
    }
    Ok(None)
}

/// A daemon that writes to a closed pipe gets an error and lives on, so no relay is needed.
pub fn relay(_: PipeReader, _: Standard) -> io::Result<()> {
    Ok(())
}

pub fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    io::pipe()
}
