//! What the calls of an update are told, and what each of them notes.

use serde::{Deserialize, Serialize};

use crate::domain::files::FileIdentity;
use crate::domain::replay::Plan;
use crate::domain::text::{Bytes, Keyword};

/// Which calls reach the real tools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum RealCalls {
    #[default]
    None,
    New,
    All,
}

impl Keyword for RealCalls {
    const WORDS: &[(&str, Self)] = &[("none", Self::None), ("new", Self::New), ("all", Self::All)];
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct UpdatePlan {
    /// A scenario that was written by hand may leave input unchecked on purpose.
    pub is_recorded: bool,
    /// The folder of intercepts of the session that holds the steps.
    pub session: Bytes,
    pub real_calls: RealCalls,
    /// A step may hand the script a placeholder, which no real tool must get.
    pub has_placeholders: bool,
    /// A call that starts with one of these, and that nothing takes, becomes a stub.
    pub stub_prefixes: Vec<Vec<Bytes>>,
    /// The script has not changed, so a call that fits nothing belongs to the likeliest unused step.
    pub answers_by_position: bool,
    /// The steps that an earlier run has shown to be right.
    pub hints: Vec<(Turn, Option<usize>)>,
}

/// Names a call across runs, as the nth of those that fit the same steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub counter: u32,
    pub number: u64,
}

/// Where a call's answer came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// It got an empty success.
    #[default]
    Nowhere,
    Step,
    Stub,
    Tool,
}

/// What a call's stdin is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Supply {
    /// A device, such as `/dev/null`.
    Nothing,
    /// A pipe or a file that was set up for this call.
    Own,
    /// Others may read it too, as a `while read` loop does.
    Shared,
}

impl Keyword for Supply {
    const WORDS: &[(&str, Self)] = &[
        ("nothing", Self::Nothing),
        ("own", Self::Own),
        ("shared", Self::Shared),
    ];
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallMatch {
    /// The steps whose criteria it meets, wherever they stand.
    pub fitting: Vec<usize>,
    /// The likeliest other steps. They are sought only if it is out of place.
    pub near: Vec<(usize, Differences)>,
    pub picked: Option<usize>,
    pub stub: Option<usize>,
    pub is_new_stub: bool,
    pub is_passed_through: bool,
    pub source: Source,
    /// It is new or changed, and has input that could not be read to its end.
    pub has_unchecked_input: bool,
    pub turn: Option<Turn>,
    /// A digest of the arguments.
    pub digest: u64,
    /// The pipe or the file that its stdout was.
    pub output: Option<FileIdentity>,
}

impl CallMatch {
    /// A stubbed or passed-through call has no place in the order.
    pub fn needs_step(&self) -> bool {
        self.stub.is_none() && !self.is_new_stub && !self.is_passed_through
    }

    /// A replay would run it for real, and this run gave it an empty success.
    pub fn was_silenced(&self) -> bool {
        self.is_passed_through && !self.was_real()
    }

    /// The plan has the stubs after the steps.
    pub fn answering_step(&self, plan: &dyn Plan) -> Option<u32> {
        let stub = self.stub.map(|stub| plan.step_count() as usize + stub);
        stub.or(self.picked).map(|step| step as u32)
    }

    pub fn was_real(&self) -> bool {
        self.source == Source::Tool
    }

    pub fn differences(&self, step: usize) -> Option<&Differences> {
        let found = self.near.iter().find(|(near, _)| *near == step);
        found.map(|(_, differences)| differences)
    }
}

/// The criteria of a step that a call does not meet.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Differences {
    pub arguments: Option<Arguments>,
    pub cwd: bool,
    pub env: Vec<String>,
    pub files: Vec<usize>,
    pub stdin: bool,
    /// From 0 to 100.
    pub likeness: usize,
}

impl Differences {
    /// A call this like a step is taken for it wherever it stands.
    pub fn is_close(&self) -> bool {
        self.likeness > 50
    }
}

/// How to make arguments that fit from those of a step.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Arguments {
    pub argv: Vec<RevisedWord>,
    /// The flags that are still given, each with its values.
    pub flags: Vec<(usize, Vec<RevisedWord>)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RevisedWord {
    /// The step's own pattern at this index.
    Kept(usize),
    /// The call's argument at this index, without its first `skip` bytes.
    Given { index: usize, skip: usize },
}
