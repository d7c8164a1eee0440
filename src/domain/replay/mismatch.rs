//! Why no step took a call, as plain data that the journal keeps for the report.

use serde::{Deserialize, Serialize};

use crate::domain::scenario::Location;
use crate::domain::text::Bytes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The step that fits best among those that could be called now.
    pub expected: Option<Near>,
    /// Other steps that resemble the call.
    pub others: Vec<Near>,
}

impl Mismatch {
    /// The texts that came from the call.
    pub fn texts(&mut self) -> Vec<&mut Bytes> {
        let steps = self.expected.iter_mut().chain(&mut self.others);
        steps.filter_map(|near| near.reason.received()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Near {
    pub step: u32,
    #[serde(flatten)]
    pub location: Location,
    pub argv: Vec<Bytes>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Argument {
        position: usize,
        difference: Difference,
    },
    /// The elements before `position` fit, but a `.rest` among them hides which argument is at
    /// fault.
    AfterRest {
        position: usize,
    },
    Cwd(Difference),
    Env {
        name: String,
        difference: Difference,
    },
    /// Both texts, from a little before the first line that differs.
    Stdin {
        first_line: usize,
        expected: Bytes,
        received: Bytes,
    },
    UsedUp {
        max: u64,
    },
    TooEarly,
    AlreadyPassed,
}

impl Reason {
    fn received(&mut self) -> Option<&mut Bytes> {
        match self {
            Self::Argument { difference, .. }
            | Self::Cwd(difference)
            | Self::Env { difference, .. } => difference.received.as_mut(),
            Self::Stdin { received, .. } => Some(received),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The pattern with its known values filled in, or `None` where nothing was expected.
    pub expected: Option<Bytes>,
    pub is_pattern: bool,
    pub received: Option<Bytes>,
}
