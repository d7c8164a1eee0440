//! Assembles the steps of a recording into a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use regex::bytes::Regex;

use super::call::{Channel, FixtureSink, RecordedCall, RunFacts, Spool};
use super::error::ComposeError;
use super::generalise::Generaliser;
use super::groups;
use super::step::StepWriter;
use crate::domain::limits;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{FileSource, Group, Meta, Order, Origin, Scenario, Template};
use crate::domain::text::{Bytes, GoDuration};

pub struct ComposeRules {
    /// Its `intercept` holds every command that was watched.
    pub meta: Meta,
    pub redactor: Redactor,
    /// The `--vary` regexes as written and compiled. `None` keeps every value exact.
    pub vary: Option<Vec<(String, Regex)>>,
    pub timing: bool,
}

pub struct Composition {
    pub scenario: Scenario,
    pub generalised: BTreeMap<String, Bytes>,
    pub redacted: BTreeSet<String>,
}

pub fn compose(
    calls: &[RecordedCall],
    spool: &dyn Spool,
    run: &RunFacts,
    rules: ComposeRules,
    sink: &mut dyn FixtureSink,
) -> Result<Composition, ComposeError> {
    let ComposeRules {
        mut meta,
        mut redactor,
        vary,
        timing,
    } = rules;
    if calls.len() > limits::STEPS {
        return Err(ComposeError::TooManySteps);
    }
    let known_values =
        (!learn_secrets(calls, spool, &mut redactor)?).then(|| redactor.known_values_only());
    meta.template = Template::None;
    meta.name = redactor.mask_text(&meta.name);
    meta.description = meta.description.map(|text| redactor.mask_text(&text));
    meta.intercept.retain(|name| {
        !calls
            .iter()
            .any(|call| *call.start.argv[0] == *name.as_bytes())
    });

    // A script that never changes folder is left free to run from any.
    let with_cwd = vary.is_some()
        && calls
            .iter()
            .any(|call| !run.places.workdir.contains(&call.start.cwd));
    let generaliser = Generaliser::new(run, &meta, vary.as_deref());
    let mut writer = StepWriter {
        spool,
        sink,
        redactor: &redactor,
        bulk_redactor: known_values.as_ref().unwrap_or(&redactor),
        generaliser,
        timing,
    };
    let (mut steps, mut groups) = (Vec::new(), 0);
    for block in groups::blocks(calls, |_| run.ended) {
        let is_group = block.len() > 1 && meta.order != Order::Any;
        groups += u32::from(is_group);
        writer.generaliser.block += 1;
        for call in &calls[block.clone()] {
            let mut step = writer.step(call, with_cwd)?;
            step.expectation.group = is_group.then(|| Group::unnamed(groups));
            steps.push(step);
        }
        let (calls, steps) = (&calls[block.clone()], &mut steps[block]);
        for (chain, number) in groups::chains(calls)
            .into_iter()
            .filter(|_| is_group)
            .zip(1..)
        {
            chain
                .into_iter()
                .for_each(|index| steps[index].expectation.chain = Some(format!("chain-{number}")));
        }
        // Replay is so quick that the script could kill a background call before that has even started.
        let is_killed = |call: &RecordedCall| call.end.as_ref().is_none_or(|end| end.signalled);
        if let Some(companion) = calls
            .iter()
            .position(|call| !is_killed(call))
            .filter(|_| calls.iter().any(is_killed))
        {
            steps[companion].response.delay = Some(GoDuration(Duration::from_millis(200)));
        }
    }
    let Generaliser {
        generalised,
        redacted,
        ..
    } = writer.generaliser;
    Ok(Composition {
        scenario: Scenario {
            meta,
            steps,
            origin: Origin::default(),
        },
        generalised,
        redacted,
    })
}

/// A secret that one call gives away must be left out of all, the earlier ones too. Returns whether the
/// streams or files gave any away.
fn learn_secrets(
    calls: &[RecordedCall],
    spool: &dyn Spool,
    redactor: &mut Redactor,
) -> Result<bool, ComposeError> {
    let (mut captured, mut found_any) = (0, false);
    for RecordedCall { start, end } in calls {
        redactor.add_variables(&start.secret_variables);
        start
            .argv
            .iter()
            .try_for_each(|argument| redactor.learn(&**argument).map(drop))?;
        for channel in [Channel::Stdin, Channel::Stdout, Channel::Stderr] {
            found_any |= redactor.learn(spool.stream(&start.id, channel)?)?;
        }
        for file in end.iter().flat_map(|end| &end.files) {
            if let FileSource::From(blob) = &file.source {
                captured += io::copy(&mut spool.blob(blob)?, &mut io::sink())?;
                if captured > limits::CAPTURED_BYTES {
                    return Err(ComposeError::CaptureTooLarge);
                }
                found_any |= redactor.learn(spool.blob(blob)?)?;
            }
        }
    }
    Ok(found_any)
}
