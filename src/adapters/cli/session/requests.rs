//! The lines that a host writes to `session`.

use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::adapters::os::{self, Interest, Standard, Wake};
use crate::domain::scenario::NamedFolder;

/// No request is nearly as long.
const LONGEST_LINE: usize = 1 << 16;

pub enum Request {
    Report,
    Teardown,
    Resolve(PathBuf),
    Finish,
    /// In a check, the test has been set up again with these folders.
    Enter(Vec<NamedFolder>),
    /// In a check, the test has failed by itself.
    Failed,
    /// This is also what the end of stdin means.
    Cancel,
    /// The host has skipped its test, so that the lack of a verdict is no failure.
    Withdraw,
    /// A signal asks us to end.
    Stop,
}

#[derive(Default)]
pub struct Requests {
    unread: Vec<u8>,
    has_ended: bool,
}

impl Requests {
    /// Reads the first line, which is a scenario.
    pub fn scenario(&mut self) -> Result<String> {
        let mut line = String::new();
        let stdin = os::standard(Standard::Input);
        let mut reader = BufReader::new(&*stdin);
        reader
            .read_line(&mut line)
            .context("cannot read the scenario from stdin")?;
        self.unread = reader.buffer().into();
        Ok(line)
    }

    pub fn next(&mut self) -> Result<Request> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line = Vec::from_iter(self.unread.drain(..=end));
                match String::from_utf8_lossy(&line).trim() {
                    "" => continue,
                    line => return parse(line),
                }
            }
            if self.has_ended {
                return Ok(Request::Cancel);
            }
            ensure!(self.unread.len() < LONGEST_LINE, "a request is too long");
            let interest = Interest {
                input: true,
                reader: false,
            };
            match os::wait_for(interest, None)? {
                // Ctrl-C reaches the host too, whose clean-up still needs the intercepts.
                Wake::Signal(signal)
                    if os::is_keyboard_signal(signal) && !io::stdin().is_terminal() => {}
                Wake::Signal(_) => return Ok(Request::Stop),
                _ => self.read_some().context("cannot read stdin")?,
            }
        }
    }

    fn read_some(&mut self) -> io::Result<()> {
        let mut buffer = [0; 4096];
        match os::standard(Standard::Input).read(&mut buffer) {
            Ok(0) => {
                // The last line may lack its line break.
                self.unread.push(b'\n');
                self.has_ended = true;
            }
            Ok(length) => self.unread.extend(&buffer[..length]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

fn parse(line: &str) -> Result<Request> {
    if let Some(path) = line.strip_prefix("resolve ") {
        let path = serde_json::from_str(path).context("resolve takes a path as a JSON string")?;
        return Ok(Request::Resolve(path));
    }
    if let Some(folders) = line.strip_prefix("enter ") {
        let folders: Vec<String> =
            serde_json::from_str(folders).context("enter takes a JSON list of NAME=PATH")?;
        let folders = folders.iter().map(|folder| folder.parse());
        return Ok(Request::Enter(folders.collect::<Result<_, _>>()?));
    }
    Ok(match line {
        "failed" => Request::Failed,
        "report" => Request::Report,
        "teardown" => Request::Teardown,
        "finish" => Request::Finish,
        "cancel" => Request::Cancel,
        "withdraw" => Request::Withdraw,
        _ => bail!(
            "{line:?} is no request; use finish, cancel, withdraw, report, teardown or resolve"
        ),
    })
}
