//! A console is not used as a terminal.

use crate::ports::CallerTerminal;

pub fn caller_terminal() -> Option<Box<dyn CallerTerminal>> {
    None
}
