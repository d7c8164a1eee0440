//! What a step matches.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::domain::replay::{Placement, PlannedStep};
use crate::domain::scenario::{
    Bounds, Content, Data, Expectation, FileCriterion, Flag, Group, Location,
};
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
    /// Version 1 had room for one chain only.
    #[serde(skip_serializing_if = "is_default")]
    more_chains: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    included: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    json_arguments: BTreeMap<usize, serde_json::Value>,
    #[serde(skip_serializing_if = "is_default")]
    flags: Vec<Flag>,
    #[serde(skip_serializing_if = "is_default")]
    stdin_data: Option<Data>,
    #[serde(skip_serializing_if = "is_default")]
    unset_env: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    files: Vec<FileCriterion>,
    #[serde(skip_serializing_if = "is_default")]
    files_at_start: BTreeMap<String, String>,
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
            chains,
            id,
            json_arguments,
            flags,
            stdin_data,
            unset_env,
            files,
            files_at_start,
        } = step.expectation.clone();
        Self {
            line: step.location.line,
            included: step.location.included.clone(),
            argv,
            stdin,
            cwd,
            env,
            calls,
            group,
            chain: chains.first().cloned(),
            more_chains: chains.into_iter().skip(1).collect(),
            id,
            json_arguments,
            flags,
            stdin_data,
            unset_env,
            files,
            files_at_start,
        }
    }

    pub fn into_step(self, placement: Placement) -> PlannedStep {
        let Self {
            line,
            included,
            argv,
            stdin,
            cwd,
            env,
            calls,
            group,
            chain,
            more_chains,
            id,
            json_arguments,
            flags,
            stdin_data,
            unset_env,
            files,
            files_at_start,
        } = self;
        PlannedStep {
            location: Location { line, included },
            expectation: Expectation {
                argv,
                stdin,
                cwd,
                env,
                calls,
                group,
                chains: chain.into_iter().chain(more_chains).collect(),
                id,
                json_arguments,
                flags,
                stdin_data,
                unset_env,
                files,
                files_at_start,
            },
            placement,
        }
    }
}
