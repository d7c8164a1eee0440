//! The caller's terminal, as a replayed script uses it.

use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::Context;
use rustix::termios::{LocalModes, SpecialCodeIndex, Termios};

use super::device::{Device, has_input, is_temporary};
use crate::adapters::os::unix::signals::take_signal;
use crate::domain::scenario::TerminalMode;
use crate::domain::system::AdapterError;
use crate::ports::{CallerTerminal, Input};

/// A signal that comes just before a wait is noticed this late.
const TICK: Duration = Duration::from_millis(50);

pub fn caller_terminal() -> Option<Box<dyn CallerTerminal>> {
    let device = Device::open()?;
    Some(Box::new(ReplayTerminal {
        original: device.settings().ok()?,
        device,
        is_changed: false,
    }))
}

struct ReplayTerminal {
    device: Device,
    original: Termios,
    is_changed: bool,
}

impl CallerTerminal for ReplayTerminal {
    fn show(&mut self, text: &[u8]) -> Result<(), AdapterError> {
        let shown = self.device.show(text, &|| take_signal().is_some());
        Ok(shown.context("cannot write to the terminal")?)
    }

    fn set_mode(&mut self, mode: TerminalMode) -> Result<(), AdapterError> {
        let mut settings = self.original.clone();
        if mode.hides() {
            settings.local_modes -= LocalModes::ECHO | LocalModes::ECHONL;
        }
        if mode.gives_keys() {
            settings.local_modes -= LocalModes::ICANON;
            settings.special_codes[SpecialCodeIndex::VMIN] = 1;
            settings.special_codes[SpecialCodeIndex::VTIME] = 0;
        }
        if mode == TerminalMode::Raw {
            settings.local_modes -= LocalModes::ISIG | LocalModes::IEXTEN;
        }
        self.is_changed = mode != TerminalMode::Normal;
        let applied = self.device.apply(&settings);
        Ok(applied.context("cannot set up the terminal")?)
    }

    fn hides(&self) -> bool {
        let settings = self.device.settings();
        !settings.is_ok_and(|settings| settings.local_modes.contains(LocalModes::ECHO))
    }

    fn read_byte(&mut self, timeout: Duration) -> Result<Input, AdapterError> {
        let began = Instant::now();
        loop {
            if let Some(signal) = take_signal() {
                return Ok(Input::Signal(signal));
            }
            if has_input(&self.device.0, TICK) {
                let mut byte = [0];
                match self.device.0.read(&mut byte) {
                    Ok(0) => return Ok(Input::End),
                    Ok(_) => return Ok(Input::Data(byte.into())),
                    Err(error) if is_temporary(&error) => {}
                    Err(error) => Err(error).context("cannot read the terminal")?,
                }
            }
            if began.elapsed() >= timeout {
                return Ok(Input::Silence(Vec::new()));
            }
        }
    }
}

impl Drop for ReplayTerminal {
    fn drop(&mut self) {
        if self.is_changed {
            let _ = self.device.apply(&self.original);
        }
    }
}
