//! What every part of answering a call works with.

use crate::domain::pattern::{Variables, YamlReader};
use crate::domain::redaction::{Redactor, is_sought_everywhere};
use crate::domain::replay::Entry;
use crate::domain::scenario::Fixtures;
use crate::domain::system::AdapterError;
use crate::ports::{Caller, Console, OpenSession, Renderers, Workspace};

#[derive(Clone, Copy)]
pub struct CallPorts<'a> {
    pub session: &'a dyn OpenSession,
    pub caller: &'a dyn Caller,
    pub workspace: &'a dyn Workspace,
    pub fixtures: &'a dyn Fixtures,
    pub yaml: &'a dyn YamlReader,
    pub renderers: Renderers<'a>,
    pub console: &'a dyn Console,
}

pub struct CallContext<'a> {
    pub ports: CallPorts<'a>,
    pub variables: Variables<'a>,
    pub redactor: Redactor,
    pub changed_variables: Vec<String>,
}

impl<'a> CallContext<'a> {
    pub fn new(ports: CallPorts<'a>) -> Self {
        let info = ports.session.info();
        let missing = info.baseline.secrets.missing_from(ports.caller, false);
        Self {
            ports,
            variables: Variables::new(&info.meta, &info.places, ports.caller),
            redactor: Redactor::for_replay(&info.meta.redact_env, ports.caller)
                .with_fingerprints(missing),
            changed_variables: info.baseline.changed_variables(&info.meta, ports.caller),
        }
    }

    /// A redactor that also knows what `.secret` has stood for, if it has stood for anything.
    ///
    /// A call that `has_failed` is shown in full, and can afford a search of its environment too.
    pub fn redactor_with_secrets(&self, has_failed: bool) -> Option<Redactor> {
        let mut secrets = self.variables.secrets();
        if has_failed {
            let variables = self.ports.caller.vars().into_iter();
            secrets.extend(variables.filter(|(name, value)| is_sought_everywhere(name, value)));
        }
        if secrets.is_empty() && !has_failed {
            return None;
        }
        let fingerprints = &self.ports.session.info().baseline.secrets;
        let missing = fingerprints.missing_from(self.ports.caller, has_failed);
        let mut redactor = Redactor::for_replay(&self.variables.meta.redact_env, self.ports.caller)
            .with_fingerprints(missing);
        redactor.add_variables(&secrets);
        Some(redactor)
    }

    pub fn masked(&self, text: &str) -> String {
        let with_secrets = self.redactor_with_secrets(true);
        with_secrets
            .as_ref()
            .unwrap_or(&self.redactor)
            .mask_text(text)
    }

    /// Adds to the journal. If that fails, the session can no longer pass.
    pub fn append(&self, entry: &Entry) -> Result<(), AdapterError> {
        let session = self.ports.session;
        session
            .state()
            .append(entry)
            .inspect_err(|error| session.note_lost_call(&error.to_string()))
    }
}
