//! Passes output and typing between a tool's terminal and the caller's, and reports both.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::termios::{OutputModes, SpecialCodeIndex, Termios, tcgetwinsize};

use super::device::has_input;
use super::keyboard::{self, mode_of};
use super::mirror::Mirror;
use super::pty::Pty;
use super::readers::{Waiting, waiting};
use super::suspend::{Suspension, never_stop_for_terminal};
use crate::adapters::os::types::{Traffic, TrafficLog};
use crate::domain::scenario::{END_KEY, TerminalMode};

/// Nothing announces new settings or a new reader, so they are looked for this often.
const TICK: Duration = Duration::from_millis(5);
/// A line waits this long for a reader of the caller's, before a tool gets it that may not want it.
const PATIENCE: Duration = Duration::from_millis(100);
/// A key waits this long for a tool that has asked for keys, and is not seen to wait for one.
const LONG_PATIENCE: Duration = Duration::from_secs(1);
/// A terminal holds fewer pieces than this, so any more come from a process that is still writing.
const MOST_PIECES_HELD: usize = 64;

#[derive(Default)]
pub struct Orders {
    pub finish: AtomicBool,
    /// The caller may have stopped reading for good.
    pub hurry: AtomicBool,
}

pub struct Relay {
    pty: Pty,
    mirror: Mirror,
    tool: i32,
    log: TrafficLog,
    orders: Arc<Orders>,
    /// Since when input has been ready at the caller's terminal.
    typed_at: Option<Instant>,
    /// The last piece of input that the tool was given.
    offered: Vec<u8>,
    owes_end: bool,
}

impl Relay {
    pub fn new(pty: Pty, mirror: Mirror, tool: i32, log: TrafficLog, orders: Arc<Orders>) -> Self {
        Self {
            pty,
            mirror,
            tool,
            log,
            orders,
            typed_at: None,
            offered: Vec::new(),
            owes_end: false,
        }
    }

    pub fn run(mut self) {
        never_stop_for_terminal();
        let suspension = Suspension::catch();
        while !self.orders.finish.load(SeqCst) {
            self.pass_output(TICK);
            if let Ok(size) = tcgetwinsize(&self.mirror.device.0) {
                self.pty.resize(size);
            }
            // A terminal that has hung up gives nothing more, and the tool hears of it by SIGHUP.
            let _ = self.pass_input();
            if let Some(suspension) = suspension.as_ref().filter(|caught| caught.is_asked()) {
                self.mirror.end_turn();
                suspension.suspend(self.tool);
            }
        }
        self.pass_held_output();
        self.mirror.end_turn();
        self.return_unread();
    }

    /// The settings go first, so that echo is off by the time a prompt shows.
    fn pass_output(&mut self, timeout: Duration) -> bool {
        let output = self.pty.output(timeout);
        if let Ok(wanted) = self.pty.settings() {
            self.mirror.follow(&wanted);
        }
        if output.is_empty() {
            return false;
        }
        (self.log)(Traffic::Shown(&as_written(&output, &self.mirror.initial)));
        let device = &self.mirror.device;
        if let Ok(current) = device.settings() {
            let gives_up = || self.orders.hurry.load(SeqCst);
            let _ = device.show(&as_written(&output, &current), &gives_up);
        }
        true
    }

    fn pass_held_output(&mut self) {
        for _ in 0..MOST_PIECES_HELD {
            if !self.pass_output(Duration::ZERO) {
                break;
            }
        }
    }

    fn pass_input(&mut self) -> io::Result<()> {
        if !self.is_input_wanted()? {
            return Ok(());
        }
        // The prompt must be logged before its answer.
        self.pass_held_output();
        if !self.mirror.take_turn() {
            return Ok(());
        }
        let mut mode = mode_of(&self.pty.settings()?);
        // The script may have turned echo off, too.
        if !mode.hides() && mode_of(&self.mirror.device.settings()?).hides() {
            mode = TerminalMode::Hidden;
        }
        if !self.owes_end {
            let taken = keyboard::take(&self.mirror.device, mode);
            self.typed_at = None;
            self.owes_end = taken.ends;
            if !taken.keys.is_empty() {
                self.offered = taken.keys;
                (self.log)(Traffic::Typed(mode, &self.offered));
                return self.pty.offer(&self.offered);
            }
        }
        if self.owes_end {
            self.owes_end = false;
            self.offered = vec![END_KEY];
            (self.log)(Traffic::Typed(mode, &self.offered));
            self.pty.offer_end()?;
        }
        Ok(())
    }

    fn is_input_wanted(&mut self) -> io::Result<bool> {
        let device = &self.mirror.device;
        let is_ready = self.owes_end || has_input(&device.0, Duration::ZERO);
        if !is_ready || !device.is_ours() || self.pty.has_unread() {
            self.typed_at = None;
            return Ok(false);
        }
        let is_overdue = self.typed_at.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
        let mode = mode_of(&self.pty.settings()?);
        let is_prepared = mode != mode_of(&self.mirror.initial);
        Ok(match waiting(&self.pty, self.tool) {
            Waiting::Yes => true,
            Waiting::Perhaps => is_prepared || is_overdue,
            // A tool that has asked for keys may look for them now and then, and never wait.
            Waiting::No => is_prepared && is_overdue && self.looks_for_keys()?,
        })
    }

    fn looks_for_keys(&self) -> io::Result<bool> {
        let settings = self.pty.settings()?;
        let least = settings.special_codes[SpecialCodeIndex::VMIN];
        let looks_only = least == 0 || self.typed_at.is_some_and(|at| at.elapsed() > LONG_PATIENCE);
        Ok(mode_of(&settings).gives_keys() && looks_only)
    }

    fn return_unread(&mut self) {
        let read = self.offered.len().saturating_sub(self.pty.unread());
        let unread = &self.offered[read..];
        if unread.is_empty() {
            return;
        }
        (self.log)(Traffic::Unread(unread));
        if self.mirror.take_turn() {
            keyboard::put_back(&self.mirror.device, unread);
        }
    }
}

/// Undoes the translation of line ends, if a terminal with these settings makes it.
fn as_written(output: &[u8], settings: &Termios) -> Vec<u8> {
    if settings
        .output_modes
        .contains(OutputModes::OPOST | OutputModes::ONLCR)
    {
        output.replace("\r\n", "\n")
    } else {
        output.into()
    }
}
