//! The types that the modules for Unix and Windows share.

use crate::domain::scenario::{Stream, TerminalMode};

/// A standard stream. The variants are in the order of their Unix descriptors.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    Input,
    Output,
    Error,
}

impl From<Stream> for Standard {
    fn from(stream: Stream) -> Self {
        match stream {
            Stream::Stdout => Self::Output,
            Stream::Stderr => Self::Error,
        }
    }
}

/// What stdin is connected to.
#[derive(Clone, Copy, PartialEq)]
pub enum StdinKind {
    File,
    /// A pipe or a socket.
    Stream,
    /// A terminal or another device.
    Device,
}

/// Why a wait ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Wake {
    Input,
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no signals"))]
    Signal(i32),
    /// Nobody reads stdout any more.
    ReaderGone,
    Timeout,
}

/// What a wait watches besides trapped signals.
#[derive(Clone, Copy, Default)]
pub struct Interest {
    pub input: bool,
    pub reader: bool,
}

/// What a supervised child is to us.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The command of `exec` or `record`. What it leaves running is ended.
    Script,
    /// A real tool that an intercept stands in front of, as invisibly as it can.
    Tool,
}

/// What passes the terminal of a recorded tool.
#[cfg_attr(windows, expect(dead_code, reason = "no tool gets a terminal"))]
pub enum Traffic<'a> {
    Shown(&'a [u8]),
    Typed(TerminalMode, &'a [u8]),
    /// The end of what was typed last, which the tool left.
    Unread(&'a [u8]),
}

pub type TrafficLog = Box<dyn Fn(Traffic) + Send>;

/// A process that is inside a session.
pub struct Occupant {
    pub pid: i32,
    pub name: String,
    /// It is a shell that entered the session, or a subshell of one.
    pub is_shell: bool,
}

/// What the processes of a script are doing.
#[derive(PartialEq)]
pub enum Activity {
    Running,
    /// Each thread waits. Two of these are equal only if none has run in between.
    #[cfg_attr(windows, expect(dead_code, reason = "Windows does not show it"))]
    AtRest {
        switches: Vec<String>,
        /// One of them waits only for time to pass.
        has_sleeper: bool,
    },
}
