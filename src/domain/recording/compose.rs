//! Assembles the steps of a recording into a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use regex::bytes::Regex;

use super::attribution::attribute;
use super::call::{FixtureSink, RecordedCall, RunFacts, Spool};
use super::chains::chains;
use super::constant_paths::ConstantPaths;
use super::environment::{WatchedVariables, watched_entries};
use super::error::ComposeError;
use super::folding::fold;
use super::generalise::Generaliser;
use super::groups;
use super::invocation::Invocation;
use super::known_captures::KnownCaptures;
use super::learn::{learn_secrets, learn_variables};
use super::places::place;
use super::script::MessageRules;
use super::secret_ids::SecretIds;
use super::step::StepWriter;
use super::stubs::{StubPrefix, Stubs};
use super::unsearched::unsearched_warnings;
use crate::domain::limits;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Group, Meta, Order, Scenario, Step, TEARDOWN_ID, Template};
use crate::domain::system::{REPOSITORY, WORKDIR};
use crate::domain::text::{Bytes, GoDuration};

const COMPANION_DELAY: GoDuration = GoDuration(Duration::from_millis(200));

pub struct ComposeRules {
    /// Its `intercept` holds every command that was watched, and its `watch_env` the globs
    /// that were asked for.
    pub meta: Meta,
    pub redactor: Redactor,
    /// The `--vary` regexes as written and compiled. `None` keeps every value exact.
    pub vary: Option<Vec<(String, Regex)>>,
    pub timing: bool,
    pub ignore_json: Vec<String>,
    pub stubs: Vec<StubPrefix>,
    /// With this, the scenario becomes a test.
    pub invocation: Option<Invocation>,
    /// With this, the steps are for a scenario that exists, and each call keeps a step of its own.
    /// `stubs` are then whole command lines, which get a stub as well.
    pub known: Option<KnownCaptures>,
}

pub struct Composition {
    pub scenario: Scenario,
    pub generalised: BTreeMap<String, Bytes>,
    /// The part that binds each capture.
    pub binders: BTreeMap<String, String>,
    pub redacted: BTreeSet<String>,
    pub warnings: Vec<String>,
    pub constant_paths: ConstantPaths,
    /// A call could have read a terminal, and that was not watched.
    pub missed_terminal: bool,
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
        ignore_json,
        stubs: stub_prefixes,
        invocation,
        known,
    } = rules;
    if calls.len() > limits::STEPS {
        return Err(ComposeError::TooManySteps);
    }
    let (calls, left_out) = attribute(calls, run);
    let calls = &*calls;
    learn_variables(calls, run, &mut redactor)?;
    if let Some(invocation) = &invocation {
        invocation.learn_secrets(&mut redactor)?;
    }
    let found_by_context = learn_secrets(calls, spool, &mut redactor)?;
    let known_values = if found_by_context {
        None
    } else {
        Some(redactor.known_values_only())
    };
    complete_meta(&mut meta, calls, &redactor);

    let variables = WatchedVariables::new(&meta.watch_env, calls, run, &redactor);
    let mut writer = StepWriter {
        spool,
        sink,
        redactor: &redactor,
        bulk_redactor: known_values.as_ref().unwrap_or(&redactor),
        generaliser: Generaliser::new(run, &meta, vary.as_deref()),
        timing,
        message_rules: MessageRules {
            ignore_json,
            any_order: meta.order == Order::Any,
        },
        calls,
        run,
        variables: &variables,
    };
    writer.generaliser.secret_ids = SecretIds::new(redactor.clone());
    let folds = known.is_none();
    writer.generaliser.captures.known = known.unwrap_or_default();
    let (stub_calls, step_calls) = if folds {
        let is_stub = |call: &RecordedCall| stub_prefixes.iter().any(|prefix| prefix.takes(call));
        calls.iter().cloned().partition(is_stub)
    } else {
        let is_stub = |call: &&RecordedCall| stub_prefixes.iter().any(|it| it.0 == call.start.argv);
        (
            Vec::from_iter(calls.iter().filter(is_stub).cloned()),
            calls.to_vec(),
        )
    };
    let (mut steps, stubs) = write_steps(&mut writer, &step_calls, &stub_calls, meta.order)?;
    if let Some(teardown) = run.teardown
        && let Some(first) = step_calls.iter().position(|call| call.start.at >= teardown)
    {
        steps[first].expectation.id = Some(TEARDOWN_ID.into());
    }
    let steps = if folds { fold(steps) } else { steps };
    let mut warnings = stubs.warnings(&stub_prefixes, &stub_calls);
    warnings.extend(left_out.warnings(&redactor));
    for regex in writer.generaliser.idle_regexes() {
        warnings.push(format!(
            "--vary {regex} matched nothing that the script gave to a call"
        ));
    }
    warnings.extend(unsearched_warnings(calls, spool, &redactor)?);
    // What the command prints is no call's input, so its paths get no warning.
    let constant_paths = mem::take(&mut writer.generaliser.constant_paths);
    let test = invocation
        .map(|invocation| invocation.write(&mut writer.generaliser, &redactor, &mut warnings));
    let (test_run, expect) = test.unzip();
    let binders = writer.generaliser.captures.binders();
    let Generaliser {
        generalised,
        redacted,
        secret_ids,
        used_places,
        ..
    } = writer.generaliser;
    // A test runner names its folders for every test, whether or not a call has to do with them.
    let is_unasked = |name: &str| name == REPOSITORY || run.is_hosted;
    meta.dirs
        .retain(|name, _| !is_unasked(name) || used_places.contains(name));
    meta.env = variables.into_settings(&secret_ids.used, &meta.redact_env);
    Ok(Composition {
        scenario: Scenario {
            stubs: stubs.kept,
            meta,
            steps,
            run: test_run,
            expect,
            ..Scenario::default()
        },
        generalised,
        binders,
        redacted,
        warnings,
        constant_paths,
        missed_terminal: false,
    })
}

fn complete_meta(meta: &mut Meta, calls: &[RecordedCall], redactor: &Redactor) {
    meta.template = Template::None;
    meta.cwd = Some(place(WORKDIR).into());
    meta.watch_env = watched_entries(meta, calls);
    meta.name = redactor.mask_text(&meta.name);
    if let Some(description) = &mut meta.description {
        *description = redactor.mask_text(description);
    }
    // A command that has a step is intercepted without being listed.
    let was_called = |name: &str| {
        calls
            .iter()
            .any(|call| *call.start.argv[0] == *name.as_bytes())
    };
    meta.intercept.retain(|name| !was_called(name));
}

fn write_steps(
    writer: &mut StepWriter,
    calls: &[RecordedCall],
    stub_calls: &[RecordedCall],
    order: Order,
) -> Result<(Vec<Step>, Stubs), ComposeError> {
    let mut stubs = Stubs::default();
    let mut stub_calls = stub_calls.iter().peekable();
    let mut steps = Vec::new();
    let mut group_count = 0;
    for block in groups::blocks(calls, writer.run.ended) {
        let block_calls = &calls[block.clone()];
        writer.generaliser.begin_block();
        writer.note_piped_secrets(block_calls)?;
        for call in block_calls {
            // Whoever had a value first decides whether it varies, so stubs keep their place in time.
            while let Some(earlier) = stub_calls.next_if(|stub| stub.start.at < call.start.at) {
                stubs.add(writer.stub(earlier)?);
            }
            steps.push(writer.step(call)?);
        }
        let block_steps = &mut steps[block];
        if block_calls.len() > 1 && order != Order::Any {
            group_count += 1;
            make_group(block_steps, chains(block_calls, writer.spool)?, group_count);
        }
        delay_companion_of_killed_call(block_steps, block_calls);
    }
    for call in stub_calls {
        stubs.add(writer.stub(call)?);
    }
    Ok((steps, stubs))
}

fn make_group(steps: &mut [Step], chains: Vec<Vec<usize>>, number: u32) {
    for step in steps.iter_mut() {
        step.expectation.group = Some(Group::unnamed(number));
    }
    for (chain_number, chain) in (1..).zip(chains) {
        for index in chain {
            steps[index]
                .expectation
                .chains
                .push(format!("chain-{chain_number}"));
        }
    }
}

/// Replay is so quick that the script could kill a background call before that has even started.
fn delay_companion_of_killed_call(steps: &mut [Step], calls: &[RecordedCall]) {
    let is_killed = |call: &RecordedCall| call.end.as_ref().is_none_or(|end| end.signalled);
    if calls.iter().any(is_killed)
        && let Some(companion) = calls.iter().position(|call| !is_killed(call))
    {
        steps[companion].response.delay = Some(COMPANION_DELAY);
    }
}
