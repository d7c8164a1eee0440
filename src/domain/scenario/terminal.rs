//! How a terminal treats what is typed at it.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::domain::text::Keyword;

/// Ctrl-D. It also stands for the end of input that a terminal makes of it.
pub const END_KEY: u8 = 0x04;
const ERASE_LINE_KEY: u8 = 0x15;
const ERASE_KEYS: [u8; 2] = [0x08, 0x7f];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TerminalMode {
    /// The caller's own settings, which usually give whole lines with echo.
    #[default]
    Normal,
    Hidden,
    /// Each key arrives at once.
    Keys,
    HiddenKeys,
    /// Like `HiddenKeys`, and Ctrl-C is a key like any other.
    Raw,
}

impl Keyword for TerminalMode {
    const WORDS: &[(&str, Self)] = &[
        ("normal", Self::Normal),
        ("hidden", Self::Hidden),
        ("keys", Self::Keys),
        ("hidden-keys", Self::HiddenKeys),
        ("raw", Self::Raw),
    ];
}

impl TerminalMode {
    pub fn hides(self) -> bool {
        !matches!(self, Self::Normal | Self::Keys)
    }

    pub fn gives_keys(self) -> bool {
        !matches!(self, Self::Normal | Self::Hidden)
    }
}

/// The text that is left of single keys once the erasing ones have done their work.
pub fn edited(keys: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for &key in keys {
        if key == ERASE_LINE_KEY {
            text.clear();
        } else if ERASE_KEYS.contains(&key) {
            let last = text.char_indices().next_back();
            text.truncate(last.map_or(0, |(start, ..)| start));
        } else {
            text.push(key);
        }
    }
    text
}

/// Enter arrives as either line end, depending on the terminal's settings.
pub fn with_plain_enter(keys: &[u8]) -> Vec<u8> {
    keys.replace("\r", "\n")
}
