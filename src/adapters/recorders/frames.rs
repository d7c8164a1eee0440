//! Reads the frames of one call: a channel byte, a time, a length and the data.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::iter;
use std::path::Path;
use std::time::Duration;

use crate::domain::recording::{Channel, Frame, Frames};

const HEADER_LENGTH: u64 = 1 + 8 + 4;

const CHANNELS: [Channel; 8] = [
    Channel::Stdin,
    Channel::Stdout,
    Channel::Stderr,
    Channel::StdinEnd,
    Channel::Signal,
    Channel::Screen,
    Channel::Typed,
    Channel::Unread,
];

/// What a tool read from a file is known only at its end, yet belongs before all else.
pub fn early_name(call: &str) -> String {
    format!("{call}.early")
}

pub fn read(path: &Path) -> io::Result<Frames> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Box::new(iter::empty())),
        opened => BufReader::new(opened?),
    };
    let frames = iter::from_fn(move || match read_frame(&mut file) {
        // A frame that a kill cut short was never passed on, so it is left out.
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => None,
        frame => Some(frame),
    });
    Ok(Box::new(frames.fuse()))
}

/// The bytes of one channel. The frames of the others, which may be huge, are not read.
pub fn read_channel(path: &Path, channel: Channel) -> io::Result<Box<dyn Read>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Box::new(io::empty())),
        opened => opened?,
    };
    Ok(Box::new(ChannelReader {
        left_in_file: file.metadata()?.len(),
        file: BufReader::new(file),
        channel,
        left_in_frame: 0,
    }))
}

struct ChannelReader {
    file: BufReader<File>,
    channel: Channel,
    /// This is what follows the current frame.
    left_in_file: u64,
    left_in_frame: usize,
}

impl Read for ChannelReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left_in_frame == 0 {
            if self.left_in_file < HEADER_LENGTH {
                return Ok(0);
            }
            let (channel, _, length) = read_header(&mut self.file)?;
            let Some(left) = self
                .left_in_file
                .checked_sub(HEADER_LENGTH + u64::from(length))
            else {
                // A frame that a kill cut short was never passed on.
                self.left_in_file = 0;
                return Ok(0);
            };
            self.left_in_file = left;
            if channel == self.channel {
                self.left_in_frame = length as usize;
            } else {
                self.file.seek_relative(length.into())?;
            }
        }
        let most = buffer.len().min(self.left_in_frame);
        let length = self.file.read(&mut buffer[..most])?;
        self.left_in_frame -= length;
        Ok(length)
    }
}

fn read_header(file: &mut impl Read) -> io::Result<(Channel, Duration, u32)> {
    let [tag] = read_array(file)?;
    let nanos = u64::from_le_bytes(read_array(file)?);
    let length = u32::from_le_bytes(read_array(file)?);
    let channel = CHANNELS
        .into_iter()
        .find(|known| *known as u8 == tag)
        .ok_or(ErrorKind::InvalidData)?;
    Ok((channel, Duration::from_nanos(nanos), length))
}

fn read_frame(file: &mut impl Read) -> io::Result<Frame> {
    let (channel, at, length) = read_header(file)?;
    let mut data = vec![0; length as usize];
    file.read_exact(&mut data)?;
    Ok(Frame { channel, at, data })
}

fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
