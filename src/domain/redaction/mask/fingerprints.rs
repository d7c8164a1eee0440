//! Lets a call find the secrets of its session although its environment lacks them, as under
//! `env -i`, without the session storing them.

use serde::{Deserialize, Serialize};

use super::encodings::{self, Form};
use super::known::shape_of;
use crate::domain::redaction::detect::secret::{Secret, SecretOrigin};
use crate::domain::redaction::detect::variables::{is_sought_everywhere, secret_variables};
use crate::domain::system::Environment;
use crate::domain::text::{Glob, digest_of};

/// This many hexadecimal digits rule out a chance match.
const DIGEST_LENGTH: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprints {
    salt: String,
    variables: Vec<Variable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Variable {
    name: String,
    /// `redact_env` names it. Any other is looked for only in a call that has failed.
    is_named: bool,
    /// The first is that of the value itself.
    prints: Vec<Print>,
}

/// The length of a form, the sum of its bytes, its salted digest, and whether it lies inside base64.
/// The sum is cheap to slide along a text, and spares nearly every place the digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Print(usize, u8, String, bool);

impl Fingerprints {
    pub fn of(globs: &[Glob], environment: &dyn Environment, salt: String) -> Self {
        let mut all = Self {
            salt,
            variables: Vec::new(),
        };
        let named = secret_variables(globs, environment);
        for variable in environment.vars() {
            let is_named = named.contains(&variable);
            let (name, value) = variable;
            if !is_named && !is_sought_everywhere(&name, &value) {
                continue;
            }
            let mut prints = vec![all.print(&value, false)];
            for form in encodings::forms(&value).iter().filter(|_| is_named) {
                let print = all.print(&form.bytes, form.inside_base64);
                if !prints.contains(&print) {
                    prints.push(print);
                }
            }
            all.variables.push(Variable {
                name,
                is_named,
                prints,
            });
        }
        all
    }

    /// Those of the variables whose values a call cannot read from its own environment.
    pub fn missing_from(&self, environment: &dyn Environment, has_failed: bool) -> Self {
        let is_missing = |variable: &&Variable| {
            let value = environment.var(&variable.name);
            value.is_none_or(|value| variable.prints.first() != Some(&self.print(&value, false)))
        };
        let wanted = self
            .variables
            .iter()
            .filter(|variable| variable.is_named || has_failed);
        Self {
            salt: self.salt.clone(),
            variables: wanted.filter(is_missing).cloned().collect(),
        }
    }

    pub(super) fn find(&self, text: &[u8]) -> Vec<Secret> {
        let mut secrets = Vec::new();
        for Variable { name, prints, .. } in &self.variables {
            for print @ &Print(length, _, _, inside_base64) in prints {
                for start in self.starts(print, text) {
                    let span = start..start + length;
                    if let Some(shape) = shape_of(text, &span) {
                        let form = Form {
                            bytes: Vec::new(),
                            inside_base64,
                        };
                        let secret = Secret::new(
                            form.widened(text, span),
                            SecretOrigin::Variable(name.clone()),
                        );
                        secrets.push(Secret { shape, ..secret });
                    }
                }
            }
        }
        secrets
    }

    fn starts(&self, Print(length, wanted, digest, _): &Print, text: &[u8]) -> Vec<usize> {
        let mut starts = Vec::new();
        let Some(head) = length.checked_sub(1).and_then(|length| text.get(..length)) else {
            return starts;
        };
        let mut sum = sum_of(head);
        for (start, window) in text.windows(*length).enumerate() {
            sum = sum.wrapping_add(window[length - 1]);
            if sum == *wanted && self.digest(window) == *digest {
                starts.push(start);
            }
            sum = sum.wrapping_sub(window[0]);
        }
        starts
    }

    fn print(&self, form: &[u8], inside_base64: bool) -> Print {
        Print(form.len(), sum_of(form), self.digest(form), inside_base64)
    }

    fn digest(&self, form: &[u8]) -> String {
        let mut digest = digest_of(&[self.salt.as_bytes(), form].concat());
        digest.truncate(DIGEST_LENGTH);
        digest
    }
}

fn sum_of(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}
