//! The frames of one call in a file of their own: a channel byte, a time, a length and the data.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::log::Log;
use crate::domain::recording::{Channel, Frame, Frames};

const CHANNELS: [Channel; 5] = [
    Channel::Stdin,
    Channel::Stdout,
    Channel::Stderr,
    Channel::StdinEnd,
    Channel::Signal,
];

/// What a tool read from a file is known only at its end, yet belongs before all else.
pub fn early_name(call: &str) -> String {
    format!("{call}.early")
}

pub struct Tape {
    log: Log,
    name: String,
    began: Instant,
    /// Made at the first frame, since many calls have none.
    file: Mutex<Option<io::Result<File>>>,
}

impl Tape {
    pub fn new(log: Log, name: String) -> Self {
        Self {
            log,
            name,
            began: Instant::now(),
            file: Mutex::default(),
        }
    }

    /// A failure spoils the recording, but must not disturb the script.
    pub fn append(&self, channel: Channel, data: &[u8]) {
        let Ok(mut slot) = self.file.lock() else {
            return;
        };
        let state = slot.get_or_insert_with(|| self.log.0.create_file(&self.name));
        let nanos = self.began.elapsed().as_nanos() as u64;
        let frame = [
            &[channel as u8][..],
            &nanos.to_le_bytes(),
            &(data.len() as u32).to_le_bytes(),
            data,
        ]
        .concat();
        if let Ok(Err(error)) = state.as_mut().map(|file| file.write_all(&frame)) {
            *state = Err(error);
        }
        if let Err(error) = state {
            self.log.note_fault(&anyhow::anyhow!(
                "cannot store the streams of a call: {error}"
            ));
        }
    }
}

/// A frame that a kill cut short was never passed on, so it is left out.
pub fn read(path: &Path) -> io::Result<Frames> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Box::new(std::iter::empty()));
        }
        opened => BufReader::new(opened?),
    };
    let mut next = move || {
        let (mut channel, mut nanos, mut length) = ([0], [0; 8], [0; 4]);
        [&mut channel[..], &mut nanos, &mut length]
            .into_iter()
            .try_for_each(|field| file.read_exact(field))?;
        let mut data = vec![0; u32::from_le_bytes(length) as usize];
        file.read_exact(&mut data)?;
        let channel = CHANNELS
            .into_iter()
            .find(|known| *known as u8 == channel[0])
            .ok_or(ErrorKind::InvalidData)?;
        io::Result::Ok(Frame {
            channel,
            at: Duration::from_nanos(u64::from_le_bytes(nanos)),
            data,
        })
    };
    let frames = std::iter::from_fn(move || {
        Some(next()).filter(|frame| {
            !frame
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::UnexpectedEof)
        })
    });
    Ok(Box::new(frames.fuse()))
}
