//! Takes as little as it can of what was typed at the caller's terminal, and puts back what it may.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::time::Duration;

use rustix::termios::{LocalModes, Termios};

use super::device::{Device, has_input};
use crate::adapters::os::unix::output::unread;
use crate::domain::scenario::TerminalMode;

const ESCAPE: u8 = 0x1b;
/// A terminal holds no more than this for its reader.
const LONGEST_LINE: usize = 4095;
const LONGEST_KEY: usize = 32;

pub fn mode_of(settings: &Termios) -> TerminalMode {
    let has = |flag| settings.local_modes.contains(flag);
    match (has(LocalModes::ICANON), has(LocalModes::ECHO)) {
        (true, true) => TerminalMode::Normal,
        (true, false) => TerminalMode::Hidden,
        (false, true) => TerminalMode::Keys,
        (false, false) if has(LocalModes::ISIG) => TerminalMode::HiddenKeys,
        (false, false) => TerminalMode::Raw,
    }
}

#[derive(Default)]
pub struct TypedKeys {
    pub keys: Vec<u8>,
    /// The end of input came after them.
    pub ends: bool,
}

/// Takes one line or one key.
pub fn take(device: &Device, mode: TerminalMode) -> TypedKeys {
    let is_whole = if mode.gives_keys() { is_key } else { is_line };
    let mut taken = TypedKeys::default();
    while !is_whole(&taken.keys) && has_input(&device.0, Duration::ZERO) {
        let mut byte = [0];
        match (&device.0).read(&mut byte) {
            Ok(1) => taken.keys.extend(byte),
            result => {
                taken.ends = result.is_ok() && !mode.gives_keys();
                break;
            }
        }
    }
    taken
}

fn is_line(keys: &[u8]) -> bool {
    keys.ends_with(b"\n") || keys.len() == LONGEST_LINE
}

/// A tool tells an arrow from the Escape key by its bytes coming together.
fn is_key(keys: &[u8]) -> bool {
    match keys {
        _ if keys.len() == LONGEST_KEY => true,
        [] | [ESCAPE] | [ESCAPE, b'[' | b'O'] => false,
        [ESCAPE, b'[', .., last] => (b'@'..=b'~').contains(last),
        _ => !str::from_utf8(keys).is_err_and(|error| error.error_len().is_none()),
    }
}

/// Puts keys back in front of what was typed since. Many systems allow this only to root.
pub fn put_back(device: &Device, keys: &[u8]) {
    let Ok(settings) = device.settings() else {
        return;
    };
    let mut silent = settings.clone();
    silent.local_modes -= LocalModes::ECHO | LocalModes::ECHONL | LocalModes::ISIG;
    if device.apply(&silent).is_err() {
        return;
    }
    let mut later = vec![0; unread(&device.0)];
    if append(device, keys) && (&device.0).read_exact(&mut later).is_ok() {
        append(device, &later);
    }
    let _ = device.apply(&settings);
}

fn append(device: &Device, keys: &[u8]) -> bool {
    // SAFETY: the request reads one byte, which the reference gives it.
    let append_one =
        |key: &u8| unsafe { libc::ioctl(device.0.as_raw_fd(), libc::TIOCSTI as _, key) };
    keys.iter().all(|key| append_one(key) == 0)
}
