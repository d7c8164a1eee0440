//! Gives a tool our stdin, and takes from it only what the tool reads.
//!
//! A file is handed over, and its offset compared. A pipe or socket is peeked at and offered piece by
//! piece through a pipe of ours. A terminal or another device is left as it is.

use std::io::{self, ErrorKind, Seek};
use std::mem;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::adapters::os::{self, Feed, Interest, Peeker, Standard, StdinKind};
use crate::domain::recording::Channel;

const PIECE: usize = 4096;
/// In `echo x | tool`, the tool could otherwise answer before the pipe closes, and seem to converse.
const TIME_TO_CLOSE: Duration = Duration::from_millis(100);

/// Where the input goes that was offered.
pub trait InputLog: Send + Sync {
    fn append(&self, channel: Channel, data: &[u8]);
}

pub enum InputTap {
    Device,
    File {
        from: u64,
        frame_log: Arc<dyn InputLog>,
    },
    Stream(Arc<Mutex<Offer>>),
}

/// Shared with the feeding thread, which holds it only for work that cannot block.
pub struct Offer {
    peeker: Peeker,
    /// `None` once the input has ended or the tool has.
    feed: Option<Arc<Feed>>,
    /// Offered to the tool, but not yet taken from our stdin.
    length: usize,
}

fn lock(offer: &Mutex<Offer>) -> MutexGuard<'_, Offer> {
    offer.lock().unwrap_or_else(PoisonError::into_inner)
}

impl InputTap {
    /// Must be called inside a runtime. What was read from a file is known only at the end, and goes
    /// to `file_log`.
    pub fn attach(
        command: &mut Command,
        frame_log: Arc<dyn InputLog>,
        file_log: Arc<dyn InputLog>,
    ) -> Result<Self> {
        Ok(match os::source_of_stdin() {
            StdinKind::Device => Self::Device,
            StdinKind::File => Self::File {
                from: os::standard(Standard::Input).stream_position()?,
                frame_log: file_log,
            },
            StdinKind::Stream => {
                let (feed, reader) = Feed::new()?;
                command.stdin(reader);
                let offer = Arc::new(Mutex::new(Offer {
                    peeker: Peeker::new(PIECE)?,
                    feed: Some(feed.into()),
                    length: 0,
                }));
                let shared = offer.clone();
                tokio::task::spawn_blocking(move || {
                    // The tool sees a stdin that fails as one that ends.
                    if feed_tool(&shared, &*frame_log).is_err() {
                        lock(&shared).feed = None;
                    }
                });
                Self::Stream(offer)
            }
        })
    }

    /// Returns how many of the bytes in the log the tool left unread.
    pub fn finish(self) -> Result<usize> {
        match self {
            Self::Device => Ok(0),
            Self::File { from, frame_log } => {
                copy_consumed(from, &*frame_log).context("cannot read stdin")?;
                Ok(0)
            }
            Self::Stream(offer) => {
                let mut offer = lock(&offer);
                let offered = mem::take(&mut offer.length);
                let unread = match offer.feed.take() {
                    Some(feed) => feed.unread().min(offered),
                    None => offered,
                };
                offer
                    .peeker
                    .take(offered - unread)
                    .context("cannot read stdin")?;
                Ok(unread)
            }
        }
    }
}

fn copy_consumed(mut from: u64, frame_log: &dyn InputLog) -> io::Result<()> {
    let mut stdin = os::standard(Standard::Input);
    let length = stdin.metadata()?.len();
    let reached = stdin.stream_position()?.min(length);
    while from < reached {
        let mut piece = vec![0; (reached - from).min(1 << 16) as usize];
        os::read_at(&stdin, &mut piece, from)?;
        frame_log.append(Channel::Stdin, &piece);
        from += piece.len() as u64;
        if from == length {
            frame_log.append(Channel::StdinEnd, &[]);
        }
    }
    Ok(())
}

fn feed_tool(shared: &Mutex<Offer>, frame_log: &dyn InputLog) -> io::Result<()> {
    let mut piece = [0; PIECE];
    let mut end_is_logged = false;
    let mut is_first = true;
    loop {
        os::wait_for(
            Interest {
                input: true,
                reader: false,
            },
            None,
        )?;
        if mem::take(&mut is_first) {
            os::await_end_of_input(PIECE, TIME_TO_CLOSE);
        }
        let mut offer = lock(shared);
        let Some(feed) = offer.feed.clone() else {
            return Ok(());
        };
        let seen = match offer.peeker.peek(&mut piece) {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                continue;
            }
            seen => seen?,
        };
        // It is logged before the tool can answer, which keeps the order of the frames true.
        let length = Feed::piece_length(&piece[..seen]);
        if length > 0 {
            frame_log.append(Channel::Stdin, &piece[..length]);
        }
        if !end_is_logged && (seen == 0 || offer.peeker.ends_after(length)) {
            frame_log.append(Channel::StdinEnd, &[]);
            end_is_logged = true;
        }
        if seen == 0 {
            offer.feed = None;
            return Ok(());
        }
        offer.length = length;
        feed.offer(&piece[..length])?;
        drop(offer);

        feed.await_drained()?;
        let mut offer = lock(shared);
        let consumed = std::mem::take(&mut offer.length);
        offer.peeker.take(consumed)?;
    }
}
