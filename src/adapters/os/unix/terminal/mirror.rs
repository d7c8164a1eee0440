//! Gives the caller's terminal the settings that a tool has chosen for its own.
//!
//! Parallel calls take turns through a locked file. It holds the modes from before the turn, which
//! a call that starts meanwhile takes for the caller's.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use rustix::termios::{InputModes, LocalModes, OutputModes, SpecialCodeIndex, Termios};

use super::device::Device;
use crate::adapters::os::unix::files::private_file;

pub struct Mirror {
    pub device: Device,
    /// The settings that the tool began with.
    pub initial: Termios,
    turn_file: File,
    turn: Option<Turn>,
}

struct Turn {
    before: Termios,
    applied: Option<Modes>,
}

type Modes = (InputModes, OutputModes, LocalModes);

fn modes(settings: &Termios) -> Modes {
    let local = settings.local_modes - LocalModes::PENDIN - LocalModes::EXTPROC;
    (settings.input_modes, settings.output_modes, local)
}

impl Mirror {
    pub fn new(device: Device, folder: &Path) -> io::Result<Self> {
        let path = folder.join(format!("terminal-{}", device.identity()));
        let mut turn_file = private_file().create(true).open(path)?;
        let is_free = turn_file.try_lock_shared().is_ok();
        let mut initial = device.settings()?;
        if is_free {
            turn_file.unlock()?;
        } else {
            read_modes(&mut turn_file, &mut initial);
        }
        // Behind a background job is a shell's line editor, whose settings no tool is meant to get.
        if !device.is_ours() {
            initial.input_modes |= InputModes::ICRNL;
            initial.local_modes |= LocalModes::ICANON | LocalModes::ECHO;
        }
        Ok(Self {
            device,
            initial,
            turn_file,
            turn: None,
        })
    }

    /// Holds the turn for as long as the tool wants other settings than it began with.
    pub fn follow(&mut self, wanted: &Termios) {
        if modes(wanted) == modes(&self.initial) {
            return self.end_turn();
        }
        if !self.take_turn() {
            return;
        }
        if let Some(turn) = &mut self.turn
            && turn.applied != Some(modes(wanted))
        {
            let mut settings = wanted.clone();
            settings.control_modes = turn.before.control_modes;
            if !settings.local_modes.contains(LocalModes::ICANON) {
                settings.special_codes[SpecialCodeIndex::VMIN] = 1;
                settings.special_codes[SpecialCodeIndex::VTIME] = 0;
            }
            if self.device.apply(&settings).is_ok() {
                turn.applied = Some(modes(wanted));
            }
        }
    }

    /// Whether this call may now read the terminal and change it.
    pub fn take_turn(&mut self) -> bool {
        if !self.device.is_ours() {
            return false;
        }
        if self.turn.is_none() && self.turn_file.try_lock().is_ok() {
            match self.device.settings() {
                Ok(before) => {
                    let _ = write_modes(&mut self.turn_file, &before);
                    self.turn = Some(Turn {
                        before,
                        applied: None,
                    });
                }
                Err(_) => drop(self.turn_file.unlock()),
            }
        }
        self.turn.is_some()
    }

    pub fn end_turn(&mut self) {
        let Some(turn) = self.turn.take() else {
            return;
        };
        // A shell that has taken the terminal back may have set it up for itself.
        let current = self.device.settings().ok().map(|current| modes(&current));
        if turn.applied.is_some() && (self.device.is_ours() || current == turn.applied) {
            let _ = self.device.apply(&turn.before);
        }
        let _ = self.turn_file.unlock();
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.end_turn();
    }
}

fn write_modes(file: &mut File, settings: &Termios) -> io::Result<()> {
    let (input, output, local) = modes(settings);
    // The width is fixed, so that one write replaces the last.
    let text = format!(
        "{:20} {:20} {:20}",
        input.bits(),
        output.bits(),
        local.bits()
    );
    file.rewind()?;
    file.write_all(text.as_bytes())
}

fn read_modes(file: &mut File, settings: &mut Termios) {
    let mut text = String::new();
    let _ = file.read_to_string(&mut text);
    let numbers = Vec::from_iter(text.split_whitespace().flat_map(str::parse));
    if let [input, output, local] = numbers[..] {
        settings.input_modes = InputModes::from_bits_retain(input);
        settings.output_modes = OutputModes::from_bits_retain(output);
        settings.local_modes = LocalModes::from_bits_retain(local);
    }
}
