//! Feeds a tool's stdin through a pipe.
//!
//! The pipe tells only whether the tool read all of an offer, so an offer is one line.

use std::fs::File;
use std::io::{self, PipeReader, Write};
use std::os::windows::io::OwnedHandle;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::pipes::poll_until;

pub struct Feed {
    writer: File,
    offered: Mutex<Vec<u8>>,
    refused: AtomicBool,
}

impl Feed {
    /// Returns the feed, and the end that becomes the tool's stdin.
    pub fn new() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        let feed = Self {
            writer: OwnedHandle::from(writer).into(),
            offered: Mutex::default(),
            refused: AtomicBool::new(false),
        };
        Ok((feed, reader))
    }

    fn offered(&self) -> MutexGuard<'_, Vec<u8>> {
        self.offered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn piece_length(bytes: &[u8]) -> usize {
        match bytes.iter().position(|&byte| byte == b'\n') {
            Some(newline) => newline + 1,
            None => bytes.len(),
        }
    }

    pub fn offer(&self, bytes: &[u8]) -> io::Result<()> {
        *self.offered() = bytes.into();
        Ok(())
    }

    pub fn await_drained(&self) -> io::Result<()> {
        let bytes = self.offered().clone();
        if let Err(error) = self.deliver(&bytes) {
            self.refused.store(true, SeqCst);
            return Err(error);
        }
        self.offered().clear();
        Ok(())
    }

    /// Flushing a pipe waits until it is read, and fails if the tool exits first.
    fn deliver(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.writer).write_all(bytes)?;
        self.writer.sync_all()
    }

    /// This is asked after the tool has exited, so the outcome of the last offer will soon be known.
    pub fn unread(&self) -> usize {
        let is_settled = || self.refused.load(SeqCst) || self.offered().is_empty();
        poll_until(Some(Duration::from_millis(500)), is_settled);
        self.offered().len()
    }
}
