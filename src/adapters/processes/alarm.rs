//! How an unexpected call tells an `exec --fail-fast` to end the script.
//!
//! The alarm is a file beside the intercepts, which any call can find on any system, whatever
//! became of its variables and descriptors. Only such an `exec` makes it, and it rings by growing.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::adapters::os;

const LISTEN_EVERY: Duration = Duration::from_millis(10);
/// An `exec` that was killed ends nobody, so a call does not wait for ever.
const LONGEST_HOLD: Duration = Duration::from_secs(5);

fn path_beside(intercepts: &Path) -> PathBuf {
    intercepts.with_file_name("alarm")
}

pub struct Alarm(File);

impl Alarm {
    pub fn set(intercepts: &Path) -> io::Result<Self> {
        let path = path_beside(intercepts);
        os::private_file().create_new(true).open(path).map(Self)
    }

    pub fn has_rung(&self) -> bool {
        self.0.metadata().is_ok_and(|file| file.len() > 0)
    }

    pub async fn rung(&self) {
        while !self.has_rung() {
            tokio::time::sleep(LISTEN_EVERY).await;
        }
    }
}

/// Rings the session's alarm, if it has one, and waits to be ended with the script, which would
/// otherwise go on to its next command. Later calls do not wait, since they may be its clean-up.
pub fn ring_and_hold(intercepts: &Path) {
    let Ok(file) = OpenOptions::new()
        .append(true)
        .open(path_beside(intercepts))
    else {
        return;
    };
    let mut alarm = Alarm(file);
    if !alarm.has_rung() && alarm.0.write_all(b"!").is_ok() {
        std::thread::sleep(LONGEST_HOLD);
    }
}
