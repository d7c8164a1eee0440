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
    pub ban: Option<Ban>,
    /// The call's arguments as the recorder would write them. Only a verdict has them.
    #[serde(skip)]
    pub as_recorded: Vec<Bytes>,
}

/// What rules a call out, so that `--allow-unexpected` does not excuse it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ban {
    /// This is a rule of `meta.never`.
    Never(Vec<Bytes>),
    /// The step with this index has `max: 0`.
    Step(u32),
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
    /// The call has these arguments beyond the step's, or lacks these, and is otherwise right.
    Added(Vec<Bytes>),
    Removed(Vec<Bytes>),
    /// It has the step's arguments in another order.
    Reordered,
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
    /// The subject and the complaint make a sentence.
    Complaint {
        subject: String,
        complaint: Bytes,
    },
    UsedUp {
        max: u64,
    },
    TooEarly,
    AlreadyPassed,
}

impl Reason {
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
            Self::Complaint { complaint, .. } => vec![complaint],
            Self::Added(arguments) => arguments.iter_mut().collect(),
            Self::Removed(_) | Self::Reordered => Vec::new(),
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
