//! What a step matches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::replay::{Placement, PlannedStep};
use crate::domain::scenario::{Bounds, Content, Expectation, Group};
use crate::domain::text::{Bytes, is_default};
use crate::domain::validation::ValidStep;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredExpectation {
    line: u32,
    argv: Vec<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    stdin: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    cwd: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    env: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    calls: Bounds,
    #[serde(skip_serializing_if = "is_default")]
    group: Option<Group>,
    #[serde(skip_serializing_if = "is_default")]
    chain: Option<String>,
}

impl StoredExpectation {
    pub fn of(step: &ValidStep) -> Self {
        // Naming every field makes a new criterion a compile error until it is stored.
        let Expectation {
            argv,
            stdin,
            cwd,
            env,
            calls,
            group,
            chain,
        } = step.expectation.clone();
        Self {
            line: step.line,
            argv,
            stdin,
            cwd,
            env,
            calls,
            group,
            chain,
        }
    }

    pub fn into_step(self, placement: Placement) -> PlannedStep {
        let Self {
            line,
            argv,
            stdin,
            cwd,
            env,
            calls,
            group,
            chain,
        } = self;
        PlannedStep {
            line,
            expectation: Expectation {
                argv,
                stdin,
                cwd,
                env,
                calls,
                group,
                chain,
            },
            placement,
        }
    }
}
