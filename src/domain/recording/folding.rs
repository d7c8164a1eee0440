//! Makes one step of equal calls in a row, as a script that polls makes them.

use crate::domain::scenario::{Bounds, Expectation, Step};

pub fn fold(steps: Vec<Step>) -> Vec<Step> {
    let mut folded: Vec<Step> = Vec::new();
    for step in steps {
        match folded.last_mut() {
            Some(last) if repeats(&step, last) => {
                let count = last.expectation.calls.min + 1;
                last.expectation.calls = Bounds {
                    min: count,
                    max: Some(count),
                };
            }
            _ => folded.push(step),
        }
    }
    folded
}

fn repeats(step: &Step, earlier: &Step) -> bool {
    let counted_alike = Expectation {
        calls: earlier.expectation.calls,
        ..step.expectation.clone()
    };
    step.response == earlier.response && counted_alike == earlier.expectation
}
