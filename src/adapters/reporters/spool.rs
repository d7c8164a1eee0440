//! One temporary file for the output of all the tests of a run.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use crate::domain::report::{KeptOutput, TestOutput, TestRecord};

/// Shorter output takes no more room than the rest of its record.
const LONGEST_IN_MEMORY: usize = 1000;

static SPOOL: LazyLock<io::Result<Mutex<File>>> =
    LazyLock::new(|| tempfile::tempfile().map(Mutex::new));

/// Output that cannot be written stays in memory.
pub fn set_output_aside(record: &mut TestRecord) {
    let KeptOutput::InMemory(output) = &record.output else {
        return;
    };
    if output.stdout.len() + output.stderr.len() > LONGEST_IN_MEMORY
        && let (Ok(stdout), Ok(stderr)) = (append(&output.stdout), append(&output.stderr))
    {
        let text = |range| read(range).unwrap_or_else(|error| format!("(lost: {error})"));
        record.output = KeptOutput::SetAside(Box::new(move || TestOutput {
            stdout: text(stdout.clone()),
            stderr: text(stderr.clone()),
        }));
    }
}

fn with_spool<T>(work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    let file = SPOOL.as_ref().ok().and_then(|spool| spool.lock().ok());
    work(&mut *file.ok_or(io::ErrorKind::NotFound)?)
}

fn append(text: &str) -> io::Result<Range<u64>> {
    with_spool(|file| {
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(text.as_bytes())?;
        Ok(start..start + text.len() as u64)
    })
}

fn read(range: Range<u64>) -> io::Result<String> {
    with_spool(|file| {
        file.seek(SeekFrom::Start(range.start))?;
        io::read_to_string(file.take(range.end - range.start))
    })
}
