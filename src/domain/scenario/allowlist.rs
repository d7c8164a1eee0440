//! The commands that a scenario may intercept or pass through.

use std::collections::BTreeSet;

use super::meta::Meta;
use super::response::SHELL;

/// The commands that both lists allow, where there is any list.
pub struct Allowlist(Option<BTreeSet<String>>);

impl Allowlist {
    pub fn new(meta: &Meta, flag: Option<&[String]>) -> Self {
        let set = |list: &[String]| BTreeSet::from_iter(list.iter().cloned());
        Self(match (meta.allowed_commands.as_deref(), flag) {
            (Some(own), Some(flag)) => Some(&set(own) & &set(flag)),
            (Some(only), None) | (None, Some(only)) => Some(set(only)),
            (None, None) => None,
        })
    }

    pub fn commands(&self) -> Option<Vec<&str>> {
        self.0
            .as_ref()
            .map(|allowed| allowed.iter().map(String::as_str).collect())
    }

    pub fn allows(&self, command: &str) -> bool {
        self.0
            .as_ref()
            .is_none_or(|allowed| allowed.contains(command))
    }

    pub fn check(&self, command: &str) -> Result<(), NotAllowed> {
        match self.commands() {
            _ if self.allows(command) => Ok(()),
            Some(allowed) if !allowed.is_empty() => Err(NotAllowed::NotListed {
                command: command.into(),
                allowed: allowed.join(", "),
            }),
            _ => Err(NotAllowed::EmptyList(command.into())),
        }
    }

    /// A computed answer can do whatever its shell can.
    pub fn check_shell(&self) -> Result<(), NotAllowed> {
        self.check(SHELL)
            .map_err(|refusal| NotAllowed::Shell(refusal.into()))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NotAllowed {
    #[error("the command {command:?} is not in the allowlist ({allowed})")]
    NotListed { command: String, allowed: String },
    #[error("the command {0:?} is not in the allowlist, which allows nothing")]
    EmptyList(String),
    #[error("respond.run needs bash, and {0}")]
    Shell(Box<NotAllowed>),
}
