//! Gives a recorded tool a terminal of its own, and runs the relay for as long as the tool runs.

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};

use rustix::termios::tcgetwinsize;

use super::device::Device;
use super::mirror::Mirror;
use super::pty::Pty;
use super::relay::{Orders, Relay};
use crate::adapters::os::types::{Standard, TrafficLog};
use crate::adapters::os::unix::supervise::Child;

/// A terminal for a tool that has not started.
pub struct ToolTerminal {
    pty: Pty,
    mirror: Mirror,
}

impl ToolTerminal {
    /// Replaces the streams that are the caller's terminal. Calls that share `folder` take turns.
    pub fn attach(command: &mut Command, folder: &Path) -> io::Result<Option<Self>> {
        let Some(device) = Device::open() else {
            return Ok(None);
        };
        let mirror = Mirror::new(device, folder)?;
        let pty = Pty::open(&mirror.initial, tcgetwinsize(&mirror.device.0).ok())?;
        if mirror.device.is_behind(Standard::Input) {
            command.stdin(pty.stream()?);
        }
        if mirror.device.is_behind(Standard::Output) {
            command.stdout(pty.stream()?);
        }
        if mirror.device.is_behind(Standard::Error) {
            command.stderr(pty.stream()?);
        }
        pty.control(command)?;
        Ok(Some(Self { pty, mirror }))
    }

    pub fn start(self, child: &mut Child, log: TrafficLog) -> io::Result<RunningRelay> {
        child.terminal = Some(self.pty.controller.try_clone()?);
        let orders = Arc::new(Orders::default());
        let relay = Relay::new(self.pty, self.mirror, child.pid, log, orders.clone());
        let thread = Some(thread::Builder::new().spawn(|| relay.run())?);
        Ok(RunningRelay { orders, thread })
    }
}

/// Dropping it restores the caller's settings.
pub struct RunningRelay {
    orders: Arc<Orders>,
    thread: Option<JoinHandle<()>>,
}

impl RunningRelay {
    pub fn finish(self, signalled: bool) {
        self.orders.hurry.store(signalled, SeqCst);
    }
}

impl Drop for RunningRelay {
    fn drop(&mut self) {
        self.orders.finish.store(true, SeqCst);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
