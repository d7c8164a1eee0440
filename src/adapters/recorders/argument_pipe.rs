//! Copies a pipe that an argument names while the tool reads it.

use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use crate::adapters::os;
use crate::ports::PipeTap;

/// A tool may leave once it has all that it needs, just before the writer does.
const GRACE: Duration = Duration::from_millis(100);

pub struct ArgumentPipe {
    length: Receiver<u64>,
}

impl ArgumentPipe {
    /// Only the first `most` bytes are copied, but the tool gets all.
    pub fn attach(
        descriptor: i32,
        copy: File,
        most: u64,
        note_error: impl Fn(&str) + Send + 'static,
    ) -> io::Result<Option<Self>> {
        let Some((source, mut to_tool)) = os::interpose_pipe(descriptor)? else {
            return Ok(None);
        };
        let (sender, length) = channel();
        thread::Builder::new().spawn(move || {
            if let Ok(length) = relay(source, &mut to_tool, copy, most, &note_error) {
                // Nobody listens if the tool ended long ago.
                let _ = sender.send(length);
            }
        })?;
        Ok(Some(Self { length }))
    }
}

fn relay(
    mut source: File,
    to_tool: &mut PipeWriter,
    mut copy: File,
    most: u64,
    note_error: &dyn Fn(&str),
) -> io::Result<u64> {
    let mut piece = vec![0; 64 << 10];
    let mut total = 0;
    loop {
        let length = match source.read(&mut piece) {
            Ok(0) => return Ok(total),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            read => read?,
        };
        total += length as u64;
        // A failure spoils the recording, but must not disturb the script.
        if total <= most
            && let Err(error) = copy.write_all(&piece[..length])
        {
            note_error(&format!("cannot store the input of a call: {error}"));
        }
        to_tool.write_all(&piece[..length])?;
    }
}

impl PipeTap for ArgumentPipe {
    fn length_at_end(&self) -> Option<u64> {
        self.length.recv_timeout(GRACE).ok()
    }
}
