//! Assembles the steps of a recording into a scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use regex::bytes::Regex;

use super::check::findings::Findings;
use super::conversation::script::MessageRules;
use super::environment::{WatchedVariables, watched_entries};
use super::error::ComposeError;
use super::files::attribution::attribute;
use super::files::fixtures::unsearched_warnings;
use super::invocation::Invocation;
use super::observed::call::{FixtureSink, RecordedCall, RecordingStore, RunFacts};
use super::order::groups::{self, fold};
use super::order::held::Ordering;
use super::secrets::{learn_secrets, learn_variables, learn_what_stays};
use super::step::StepWriter;
use super::stubs::{StubPrefix, Stubs};
use super::substitutes::Substitutes;
use super::values::captures::KnownCaptures;
use super::values::constant_paths::ConstantPaths;
use super::values::generalise::Generaliser;
use super::values::places::place;
use super::values::secret_ids::SecretIds;
use crate::domain::limits;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{
    Clock, DateAnswer, EnvSetting, Group, LocalTime, Meta, Order, Run, SECRET_PLACEHOLDER,
    Scenario, Step, TEARDOWN_ID, Template,
};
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
    /// The calls that start with these words get a stand-in for their output.
    pub omit: Vec<StubPrefix>,
    /// The scenario is for a check: each call is a step of its own, and they may come in any order.
    pub is_trial: bool,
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
    /// It knows the secrets of the run.
    pub redactor: Redactor,
    /// A replay has placeholders or stand-ins where the recorded run had the real thing.
    pub has_substitutes: bool,
}

pub fn compose(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
    run: &RunFacts,
    rules: ComposeRules,
    findings: &Findings,
    sink: &mut dyn FixtureSink,
) -> Result<Composition, ComposeError> {
    let ComposeRules {
        mut meta,
        mut redactor,
        vary,
        timing,
        ignore_json,
        stubs: mut stub_prefixes,
        omit,
        is_trial,
        invocation,
        known,
    } = rules;
    if calls.len() > limits::STEPS {
        return Err(ComposeError::TooManySteps);
    }
    if is_trial {
        meta.order = Order::Any;
        stub_prefixes.clear();
    }
    let (calls, left_out) = attribute(calls, run.activity.as_ref());
    let calls = &*calls;
    let store = &Substitutes::new(store, calls, &omit, run, findings.keeps_downloads);
    learn_what_stays(calls, store, run, &mut redactor)?;
    learn_variables(calls, run, &mut redactor)?;
    if let Some(invocation) = &invocation {
        invocation.learn_secrets(&mut redactor)?;
    }
    let found_by_context = learn_secrets(calls, store, &mut redactor)?;
    let known_values = if found_by_context {
        None
    } else {
        Some(redactor.known_values_only())
    };
    complete_meta(&mut meta, calls, &redactor);
    meta.clock = clock_of(run, &redactor).or(meta.clock);

    let variables = WatchedVariables::new(&meta.watch_env, calls, run, &redactor);
    let mut writer = StepWriter {
        store,
        sink,
        redactor: &redactor,
        bulk_redactor: known_values.as_ref().unwrap_or(&redactor),
        generaliser: Generaliser::new(run, &meta, &findings.evidence, vary.as_deref()),
        timing,
        message_rules: MessageRules {
            ignore_json,
            any_order: meta.order == Order::Any,
        },
        calls,
        run,
        variables: &variables,
        is_compared: findings.is_compared,
        omits_answers: store.omits_any(),
    };
    writer.generaliser.secret_ids = SecretIds::new(redactor.clone());
    for answer in meta.clock.iter().flat_map(|clock| &clock.answers) {
        writer.generaliser.note_date(&answer.stdout);
    }
    let is_update = known.is_some();
    writer.generaliser.writes_data = !is_update;
    writer.generaliser.captures.known = known.unwrap_or_default();
    let is_stub = |call: &RecordedCall| {
        let mut prefixes = stub_prefixes.iter();
        prefixes.any(|it| {
            if is_update {
                it.0 == call.start.argv
            } else {
                it.takes(call)
            }
        })
    };
    let stub_calls = Vec::from_iter(calls.iter().filter(|call| is_stub(call)).cloned());
    let positions =
        Vec::from_iter((0..calls.len()).filter(|&at| is_update || !is_stub(&calls[at])));
    let step_calls = Vec::from_iter(positions.iter().map(|&at| calls[at].clone()));
    let ordering = findings
        .ordering
        .clone()
        .unwrap_or_else(|| Ordering::of_recording(calls));
    let (mut steps, stubs) = write_steps(
        &mut writer,
        &step_calls,
        &stub_calls,
        meta.order,
        &ordering.among(&positions),
    )?;
    if let Some(teardown) = run.teardown
        && let Some(first) = step_calls.iter().position(|call| call.start.at >= teardown)
    {
        steps[first].expectation.id = Some(TEARDOWN_ID.into());
    }
    let mut shared_variables = meta.match_env.clone();
    if !is_update && !is_trial {
        steps = fold(steps);
        shared_variables = take_shared_variables(&mut steps);
    }
    let mut warnings = stubs.warnings(&stub_prefixes, &stub_calls);
    warnings.extend(left_out.warnings(&redactor));
    for regex in writer.generaliser.idle_regexes() {
        warnings.push(format!(
            "--vary {regex} matched nothing that the script gave to a call"
        ));
    }
    if !is_trial {
        warnings.extend(unsearched_warnings(calls, store, &redactor)?);
    }
    // What the command prints is no call's input, so its paths get no warning.
    let constant_paths = mem::take(&mut writer.generaliser.constant_paths);
    let test = invocation.map(|invocation| invocation.write(&mut writer, findings, &mut warnings));
    let (mut test_run, mut expect) = test.transpose()?.unzip();
    if let Some(expect) = expect
        .as_mut()
        .filter(|it| it.stdout.is_some() || it.stderr.is_some())
    {
        let has_groups = steps.iter().any(|step| step.expectation.group.is_some());
        expect.any_order = is_trial || findings.has_lines_in_any_order.unwrap_or(has_groups);
    }
    let binders = writer.generaliser.captures.binders();
    let Generaliser {
        generalised,
        redacted,
        secret_ids,
        used_places,
        ..
    } = writer.generaliser;
    // A test runner names its folders for every test, whether or not a call has to do with them.
    let is_unasked = |name: &str| {
        name == REPOSITORY || run.is_for_runner || findings.start.moved.contains_key(name)
    };
    meta.dirs
        .retain(|name, _| !is_unasked(name) || used_places.contains(name));
    meta.env = variables.settings(&secret_ids.used, &meta.redact_env);
    for name in &findings.start.unset {
        meta.env.insert(name.clone(), EnvSetting::Unset);
    }
    meta.match_env = shared_variables;
    meta.secrets = secret_ids.distinct;
    if let Some(test_run) = &mut test_run {
        share_placeholders(&mut meta, test_run, is_trial);
    }
    // The steps have what the script makes of these placeholders, which no other value would give.
    for (name, setting) in &mut meta.env {
        if let EnvSetting::Default(placeholder) = setting
            && secret_ids.derived.contains(name)
        {
            *setting = EnvSetting::Value(placeholder.clone());
            if let Some(run) = &mut test_run {
                run.env.remove(name);
            }
        }
    }
    Ok(Composition {
        has_substitutes: store.has_any() || !redacted.is_empty(),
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
        redactor,
    })
}

fn clock_of(run: &RunFacts, redactor: &Redactor) -> Option<Clock> {
    let began = run.began.as_secs();
    let is_clean = |answer: &&DateAnswer| {
        let mut texts = answer.args.iter().chain([&answer.stdout, &answer.stderr]);
        texts.all(|text| redactor.find(text).is_empty())
    };
    let relative = |answer: &DateAnswer| DateAnswer {
        after: Duration::from_secs(answer.after.as_secs().saturating_sub(began)),
        ..answer.clone()
    };
    (!run.dates.is_empty()).then(|| Clock {
        time: LocalTime {
            seconds: began as i64,
            utc_offset: run.utc_offset as i32,
        },
        zone: run.zone.clone(),
        answers: run.dates.iter().filter(is_clean).map(relative).collect(),
    })
}

/// Removes the criteria on variables that all the steps have alike, and gives those.
fn take_shared_variables(steps: &mut [Step]) -> BTreeMap<String, Bytes> {
    let [first, _, ..] = &*steps else {
        return BTreeMap::new();
    };
    let mut shared = first.expectation.env.clone();
    shared.retain(|name, pattern| {
        steps
            .iter()
            .all(|step| step.expectation.env.get(name) == Some(pattern))
    });
    for step in steps {
        step.expectation
            .env
            .retain(|name, _| !shared.contains_key(name));
    }
    shared
}

/// A test always has the placeholder of a secret, and a command of one's own has it where the secret is
/// not set. A trial leaves the second out, so that it can try the script without the variable.
fn share_placeholders(meta: &mut Meta, run: &mut Run, is_trial: bool) {
    for (name, setting) in &meta.env {
        match setting {
            EnvSetting::Default(placeholder) => run.env.insert(name.clone(), placeholder.clone()),
            _ => run.env.remove(name),
        };
    }
    for (name, value) in run.env.iter().filter(|_| !is_trial) {
        if value.starts_with(SECRET_PLACEHOLDER.as_bytes()) {
            meta.env
                .insert(name.clone(), EnvSetting::Default(value.clone()));
        }
    }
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
    let was_called = |name: &str| calls.iter().any(|call| call.is_to(name));
    meta.intercept.retain(|name| !was_called(name));
}

fn write_steps(
    writer: &mut StepWriter,
    calls: &[RecordedCall],
    stub_calls: &[RecordedCall],
    order: Order,
    ordering: &Ordering,
) -> Result<(Vec<Step>, Stubs), ComposeError> {
    let mut stubs = Stubs::default();
    let mut stub_calls = stub_calls.iter().peekable();
    let mut steps = Vec::new();
    let mut group_count = 0;
    for block in groups::blocks(calls, ordering, writer.run.ended) {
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
        let block_steps = &mut steps[block.clone()];
        if block_calls.len() > 1 && order != Order::Any {
            group_count += 1;
            make_group(block_steps, ordering.chains(&block), group_count);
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
    let is_due =
        |(call, step): (&RecordedCall, &Step)| call.was_killed() && step.expectation.calls.min > 0;
    if calls.iter().zip(&*steps).any(is_due)
        && let Some(companion) = calls.iter().position(|call| !call.was_killed())
    {
        steps[companion].response.delay = Some(COMPANION_DELAY);
    }
}
