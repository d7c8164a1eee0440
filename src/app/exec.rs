//! Runs a command inside a session of its own, and verifies it.

use std::ffi::OsString;

use anyhow::Result;

use super::run::{Launcher, environment_of};
use super::verify::verify;
use crate::domain::replay::{ChildResult, Verdict};
use crate::domain::system::{Environment, FAILURE, SUCCESS};

pub struct Exec<'a> {
    pub argv: &'a [OsString],
    /// The bare name of `argv[0]`.
    pub command: &'a str,
    pub variables: Vec<(&'static str, OsString)>,
    pub expect_exit: Option<i32>,
    pub allow_unexpected: bool,
}

impl Exec<'_> {
    pub fn run(&self, launcher: &Launcher, environment: &dyn Environment) -> Result<Verdict> {
        let session = launcher.start(Some(self.command))?;
        let mut inside = environment_of(&*session);
        inside.variables.extend(self.variables.clone());
        let verdict = launcher.runner.supervise(self.argv, &inside).map(|ended| {
            let child = ChildResult {
                exit: ended.exit.code(),
                expected: self.expect_exit.unwrap_or(SUCCESS),
            };
            Verdict {
                child: Some(child),
                ..verify(&*session, environment, self.allow_unexpected)
            }
        });
        // Windows removes no file that is open.
        drop(session);
        if let Err(error) = launcher.sessions.remove(&launcher.key) {
            launcher.console.note(&format!("warning: {error:#}"));
        }
        verdict
    }
}

/// The child's failure is passed on, unless an exit code was expected of it.
pub fn exit_code(passed: bool, child_exit: i32, expect_exit: Option<i32>) -> i32 {
    match expect_exit {
        _ if passed => SUCCESS,
        None if child_exit != SUCCESS => child_exit,
        _ => FAILURE,
    }
}
