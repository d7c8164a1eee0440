//! Makes a scenario of its own from a branch.

use bstr::ByteSlice;

use super::clock::SLEEP;
use super::commands::named_in;
use super::document::{Branch, Scenario, Step};
use super::expectation::Bounds;
use super::meta::InjectedFailure;

impl Scenario {
    /// The scenario as one of its tests sees it. A command that only another branch calls is still
    /// intercepted, so that a script which goes that way by mistake runs nothing for real.
    pub fn for_test(&self, branch: Option<&Branch>) -> Self {
        let mut test = Self {
            branches: Vec::new(),
            ..self.clone()
        };
        if let Some(branch) = branch {
            test.take(branch);
        }
        let of_branches = self.branches.iter().flat_map(|branch| &branch.steps);
        for step in self.steps.iter().chain(of_branches) {
            let name = step.expectation.command().to_str_lossy();
            if !test.meta.intercept.iter().any(|entry| *entry == name) {
                test.meta.intercept.push(name.into());
            }
        }
        if let Some(branch) = branch.filter(|branch| branch.skips_sleeps)
            && let Some(fork) = test.fork_of(branch)
        {
            test.skip_sleeps_after(fork);
        }
        test
    }

    /// The index of the step at which a branch leaves the others.
    pub fn fork_of(&self, branch: &Branch) -> Option<usize> {
        self.step_with_id(&branch.at)
    }

    pub fn step_with_id(&self, id: &str) -> Option<usize> {
        let mut steps = self.steps.iter();
        steps.position(|step| step.expectation.id.as_deref() == Some(id))
    }

    /// Whether the scenario itself says what becomes of this command's calls.
    pub fn names_command(&self, command: &str) -> bool {
        let is_excepted = self.meta.intercept.contains(&format!("!{command}"));
        is_excepted || named_in(self).iter().any(|(name, _)| name == command)
    }

    /// Makes sleeps return at once after this step has taken a call.
    pub fn skip_sleeps_after(&mut self, step: usize) {
        self.meta.failure = Some(InjectedFailure {
            step: step as u32,
            has_own_sleeps: self.names_command(SLEEP),
        });
    }

    fn take(&mut self, branch: &Branch) {
        self.expect = branch.expect.clone();
        let Some(mut index) = self.fork_of(branch) else {
            return;
        };
        let resumed = self.resumed_steps(branch, index);
        let mut later = self.steps.split_off(index + 1);
        let fork = self.steps[index].expectation.clone();
        later.retain(|step| step.expectation.shares_group_with(&fork));
        // The rest of its group runs beside it, and may or may not get that far.
        let is_beside = |step: &&mut Step| {
            step.expectation.shares_group_with(&fork) && !step.expectation.shares_chain_with(&fork)
        };
        let earlier = self.steps[..index].iter_mut().filter(is_beside);
        for step in earlier.chain(&mut later) {
            step.expectation.calls.min = 0;
        }
        if let Some(call) = branch.call {
            let mut earlier = self.steps[index].clone();
            self.steps[index].expectation.calls = Bounds::exactly(1);
            if call > 1 {
                earlier.expectation.calls = Bounds::exactly(call - 1);
                earlier.expectation.id = None;
                self.steps.insert(index, earlier);
                index += 1;
            }
        }
        let fork = &mut self.steps[index];
        if let Some(response) = &branch.response {
            fork.response = response.clone();
            let fields = branch.origin.fields.iter().copied();
            fork.origin.fields.splice(..0, fields);
            // With another answer, a script that polls may call it any number of times less.
            fork.expectation.calls.min = 1;
        }
        self.steps.extend(later);
        self.steps.extend(branch.steps.iter().cloned());
        self.steps.extend(resumed);
    }

    fn resumed_steps(&self, branch: &Branch, fork: usize) -> Vec<Step> {
        let Some(start) = branch.resume.as_ref().and_then(|id| self.step_with_id(id)) else {
            return Vec::new();
        };
        let mut steps = self.steps[start..].to_vec();
        // The test has these twice.
        for (index, step) in (start..).zip(&mut steps) {
            if index <= fork
                || step
                    .expectation
                    .shares_group_with(&self.steps[fork].expectation)
            {
                step.expectation.id = None;
            }
        }
        steps
    }
}
