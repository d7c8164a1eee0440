//! An exit code in a scenario. Unix has a byte for it, and Windows has 32 bits.

use crate::domain::system::{Exit, SUCCESS};
use crate::domain::text::Keyword;

/// Either both systems take it for a success, or neither does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ExitCode {
    portable: u8,
    windows: Option<i32>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ExitCodeError {
    #[error("expected an exit code of 32 bits, found {0}")]
    TooWide(i64),
    #[error("must not be 0; leave it out")]
    SuccessOnWindows,
    #[error("needs an exit from 1 to 255 beside it, so that it is a failure on other systems too")]
    SuccessElsewhere,
}

/// A signal that ends a process. A scenario has its name, since some numbers differ between systems.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal(pub i32);

const fn numbered(on_linux: i32, elsewhere: i32) -> Signal {
    Signal(if cfg!(target_os = "linux") {
        on_linux
    } else {
        elsewhere
    })
}

impl Keyword for Signal {
    const WORDS: &[(&str, Self)] = &[
        ("HUP", Self(1)),
        ("INT", Self(2)),
        ("QUIT", Self(3)),
        ("ILL", Self(4)),
        ("TRAP", Self(5)),
        ("ABRT", Self(6)),
        ("BUS", numbered(7, 10)),
        ("FPE", Self(8)),
        ("KILL", Self(9)),
        ("USR1", numbered(10, 30)),
        ("SEGV", Self(11)),
        ("USR2", numbered(12, 31)),
        ("PIPE", Self(13)),
        ("ALRM", Self(14)),
        ("TERM", Self(15)),
        ("XCPU", Self(24)),
        ("XFSZ", Self(25)),
        ("SYS", numbered(31, 12)),
    ];
}

impl Signal {
    /// The signal that a process died of, if it did and a scenario can name it.
    pub fn of(exit: Exit) -> Option<Self> {
        let mut known = Self::WORDS.iter().map(|(_, signal)| *signal);
        known.find(|signal| Exit::Signal(signal.0) == exit)
    }
}

/// Programs show a Windows code either signed or unsigned, so -1 and 4294967295 are one code.
pub fn windows_code(number: i64) -> Result<i32, ExitCodeError> {
    i32::try_from(number)
        .or_else(|_| u32::try_from(number).map(u32::cast_signed))
        .map_err(|_| ExitCodeError::TooWide(number))
}

impl From<u8> for ExitCode {
    fn from(portable: u8) -> Self {
        Self {
            portable,
            windows: None,
        }
    }
}

impl ExitCode {
    /// The code of a real process. The low byte of a wide one may be 0, so Unix gets 255 instead.
    pub fn recorded(code: i32) -> Self {
        match u8::try_from(code) {
            Ok(byte) => byte.into(),
            Err(_) => Self {
                portable: u8::MAX,
                windows: Some(code),
            },
        }
    }

    pub fn with_windows(self, number: i64) -> Result<Self, ExitCodeError> {
        let code = windows_code(number)?;
        if code == SUCCESS {
            return Err(ExitCodeError::SuccessOnWindows);
        }
        if self.is_success() {
            return Err(ExitCodeError::SuccessElsewhere);
        }
        Ok(Self {
            windows: Some(code),
            ..self
        })
    }

    pub fn portable(self) -> u8 {
        self.portable
    }

    pub fn windows(self) -> Option<i32> {
        self.windows
    }

    pub fn is_success(self) -> bool {
        self.portable == 0
    }

    /// The code on the system that this program runs on.
    pub fn here(self) -> i32 {
        match self.windows {
            Some(code) if cfg!(windows) => code,
            _ => self.portable.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_code_is_kept_and_is_a_failure_everywhere() {
        for code in [256, 3010, 65536, -1, i32::MIN] {
            let exit = ExitCode::recorded(code);
            assert_eq!((exit.portable(), exit.windows()), (255, Some(code)));
            assert_eq!(exit.here(), if cfg!(windows) { code } else { 255 });
        }
        for byte in [0, 1, 255] {
            assert_eq!(ExitCode::recorded(byte.into()), ExitCode::from(byte));
        }
    }

    #[test]
    fn a_windows_code_is_signed_or_unsigned() {
        assert_eq!(windows_code(0xC000_0005), Ok(-1_073_741_819));
        assert_eq!(windows_code(-1_073_741_819), Ok(-1_073_741_819));
        for number in [1 << 32, -(1 << 31) - 1] {
            assert_eq!(windows_code(number), Err(ExitCodeError::TooWide(number)));
        }
    }

    #[test]
    fn the_systems_cannot_disagree_on_success() {
        assert_eq!(
            ExitCode::from(0).with_windows(3010),
            Err(ExitCodeError::SuccessElsewhere)
        );
        assert_eq!(
            ExitCode::from(1).with_windows(0),
            Err(ExitCodeError::SuccessOnWindows)
        );
    }
}
