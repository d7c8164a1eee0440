//! Makes a scenario of its own from a branch.

use bstr::ByteSlice;

use super::document::{Branch, Scenario};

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
        test
    }

    /// The index of the step at which a branch leaves the others.
    pub fn fork_of(&self, branch: &Branch) -> Option<usize> {
        let mut steps = self.steps.iter();
        steps.position(|step| step.expectation.id.as_ref() == Some(&branch.at))
    }

    fn take(&mut self, branch: &Branch) {
        self.expect = branch.expect.clone();
        let Some(index) = self.fork_of(branch) else {
            return;
        };
        let later = self.steps.split_off(index + 1);
        let fork = &mut self.steps[index];
        if let Some(response) = &branch.response {
            fork.response = response.clone();
            let fields = branch.origin.fields.iter().copied();
            fork.origin.fields.splice(..0, fields);
            // With another answer, a script that polls may call it any number of times less.
            fork.expectation.calls.min = 1;
        }
        let fork = fork.expectation.clone();
        // The rest of its group runs beside it, and may or may not get that far.
        for mut step in later {
            if step.expectation.shares_group_with(&fork) {
                step.expectation.calls.min = 0;
                self.steps.push(step);
            }
        }
        self.steps.extend(branch.steps.iter().cloned());
    }
}
