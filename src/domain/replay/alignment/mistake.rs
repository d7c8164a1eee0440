//! What the alignment found, as plain data for reporters. Steps and calls are given by their index.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Alignment {
    pub mistakes: Vec<Mistake>,
    /// The required steps that were next in line when the calls ended, through no earlier mistake.
    pub awaited: Vec<usize>,
    /// This many calls were unexpected only because of a mistake, and have the arguments of their steps.
    pub displaced: usize,
    /// Some arguments were taken to fit, since they are masked or stand for a capture that was never set.
    pub has_unknowns: bool,
    /// This many unexpected calls were not looked into, since there were too many mistakes before them.
    pub unexamined: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    /// The call at which it came to light.
    pub call: usize,
    pub kind: MistakeKind,
    /// The same call was made this many more times, straight after.
    pub repeats: usize,
    /// No earlier mistake had held the session back, so the journal's diagnosis of the call applies.
    pub is_diagnosed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MistakeKind {
    /// The call has the arguments of a later step, and these steps before that one lack calls.
    Skipped { steps: Vec<usize>, fitting: usize },
    /// The call came where this step's was due.
    Changed { step: usize },
    /// The call has no step.
    Added,
    /// This step's call was made, as `made_by`, but too early or too late.
    Moved { step: usize, made_by: usize },
    /// The call is one that this step forbids.
    Forbidden { step: usize },
}

impl Alignment {
    /// With no search at all, each failure stands for itself.
    pub fn of_each(unexpected_calls: Vec<usize>, awaited: Vec<usize>) -> Self {
        let added = |call| Mistake {
            call,
            kind: MistakeKind::Added,
            repeats: 0,
            is_diagnosed: true,
        };
        Self {
            mistakes: unexpected_calls.into_iter().map(added).collect(),
            awaited,
            ..Self::default()
        }
    }

    /// Any other step that lacks calls does so because of one of these, or of an added call.
    pub fn steps_at_fault(&self) -> impl Iterator<Item = usize> {
        let of_mistakes = self.mistakes.iter().flat_map(Mistake::steps);
        of_mistakes.chain(&self.awaited).copied()
    }
}

impl Mistake {
    /// The steps that it concerns, in order.
    pub fn steps(&self) -> &[usize] {
        match &self.kind {
            MistakeKind::Skipped { steps, .. } => steps,
            MistakeKind::Changed { step }
            | MistakeKind::Moved { step, .. }
            | MistakeKind::Forbidden { step } => std::slice::from_ref(step),
            MistakeKind::Added => &[],
        }
    }
}
