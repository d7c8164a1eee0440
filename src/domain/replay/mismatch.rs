//! Why no step took a call, as plain data that the journal keeps for the report.

use serde::{Deserialize, Serialize};

use super::excerpts::Excerpts;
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
        steps.flat_map(|near| near.reason.received()).collect()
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
    /// No use of this flag fits. `received` holds the values of one that does not.
    Flag {
        expected: Vec<Bytes>,
        received: Option<Vec<Bytes>>,
    },
    /// The flags fit, and this is the first difference among the other arguments.
    BesideFlags(Difference),
    Watched {
        name: String,
        was_set: bool,
        received: Option<Bytes>,
    },
    Stdin(Excerpts),
    FileContent {
        path: Bytes,
        excerpts: Excerpts,
    },
    /// The subject is JSON or YAML that differs at this path.
    Data {
        subject: String,
        path: String,
        difference: Difference,
    },
    /// The subject and the fault make a sentence.
    Fault {
        subject: String,
        fault: Bytes,
    },
    UsedUp {
        max: u64,
    },
    TooEarly,
    AlreadyPassed,
}

impl Reason {
    /// The expected and the received text, where the fault lies in a text.
    pub fn compared(&self) -> Option<(&Bytes, &Bytes)> {
        match self {
            Self::Argument { difference, .. }
            | Self::Cwd(difference)
            | Self::Env { difference, .. }
            | Self::Data { difference, .. } => difference
                .expected
                .as_ref()
                .zip(difference.received.as_ref()),
            Self::Stdin(excerpts) | Self::FileContent { excerpts, .. } => {
                Some((&excerpts.expected, &excerpts.received))
            }
            _ => None,
        }
    }

    fn received(&mut self) -> Vec<&mut Bytes> {
        match self {
            Self::Argument { difference, .. }
            | Self::BesideFlags(difference)
            | Self::Cwd(difference)
            | Self::Env { difference, .. }
            | Self::Data { difference, .. } => difference.received.iter_mut().collect(),
            Self::Flag { received, .. } => received.iter_mut().flatten().collect(),
            Self::Watched { received, .. } => received.iter_mut().collect(),
            Self::Stdin(excerpts) => vec![&mut excerpts.received],
            Self::FileContent { path, excerpts } => vec![path, &mut excerpts.received],
            Self::Fault { fault, .. } => vec![fault],
            Self::AfterRest { .. } | Self::UsedUp { .. } | Self::TooEarly | Self::AlreadyPassed => {
                Vec::new()
            }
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
