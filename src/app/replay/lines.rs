//! Adds the script's lines to a verdict. They come from a second run, whose scripts have markers, so
//! that the markers can change no verdict.

use std::collections::BTreeSet;
use std::time::Duration;

use super::request::{Lines, ReplayOptions, ReplayRefused, Replayed};
use crate::app::run::{Marked, Purpose, RunPlan};
use crate::app::services::{Services, Silent};
use crate::domain::lines::LineTrace;
use crate::domain::redaction::Redactor;
use crate::domain::replay::{CallResult, Verdict};
use crate::domain::scenario::Run;
use crate::domain::text::GoDuration;
use crate::ports::{Ended, ScriptOutput};

/// Markers slow a script that makes few calls this many times at most.
const SLOWDOWN: u32 = 20;
const SPARE_TIME: Duration = Duration::from_secs(2);
const LONGEST_RUN: Duration = Duration::from_secs(50);

const MOST_WITH_SOURCE: usize = 5;

type RunOnce<'a> = &'a dyn Fn(&Services, &ReplayOptions) -> Result<Replayed, ReplayRefused>;

pub(super) struct SecondRun<'a> {
    pub services: &'a Services<'a>,
    pub options: &'a ReplayOptions,
    pub run: &'a Run,
    pub has_real_tools: bool,
    pub first_took: Duration,
    pub once: RunOnce<'a>,
}

impl SecondRun<'_> {
    pub fn add_lines(&self, first: &mut Replayed) {
        let wants_coverage = self.options.lines == Lines::WithCoverage;
        if first.was_interrupted {
            return;
        } else if !self.options.run.is_isolated(self.run) {
            let warning = "a test that runs in place has no coverage";
            return first
                .verdict
                .warnings
                .extend(wants_coverage.then(|| warning.into()));
        } else if !wants_coverage && !self.is_worth_it(&first.verdict) {
            return;
        }
        let mut second = self.run_with(Marked::All);
        // A script that is uploaded or packed, and not run, must stay as it is.
        if let Ok(other) = &second
            && !went_alike(&first.verdict, &other.verdict)
            && !other.was_interrupted
        {
            second = self.run_with(Marked::Only(other.started.clone()));
        }
        match second {
            Ok(second) => {
                first.was_interrupted = second.was_interrupted;
                take_lines(&mut first.verdict, second.verdict, wants_coverage);
            }
            Err(reason) if wants_coverage => {
                let warning = format!("the test has no coverage: {reason}");
                first.verdict.warnings.push(warning);
            }
            Err(_) => {}
        }
    }

    /// A run that may change the machine is not repeated unasked.
    fn is_worth_it(&self, verdict: &Verdict) -> bool {
        let allow = &self.run.allow;
        let is_harmless =
            verdict.confined && allow.write.is_empty() && !allow.network && !self.has_real_tools;
        let purpose = self.options.run.purpose;
        let has_wrong_call = verdict.calls.iter().any(|call| verdict.call_fails(call));
        is_harmless
            && (self.options.lines == Lines::OfCalls
                || (purpose == Purpose::Test && has_wrong_call)
                || (purpose != Purpose::Check && !verdict.refusals.is_empty()))
    }

    fn run_with(&self, marked: Marked) -> Result<Replayed, ReplayRefused> {
        let mut options = self.options.clone();
        let time = (self.first_took * SLOWDOWN).min(LONGEST_RUN.max(self.first_took));
        options.run.stop.timeout = Some(GoDuration(time + SPARE_TIME));
        options.run.marked = Some(marked);
        options.run.output = ScriptOutput::Hidden;
        options.run.isolation.keeps_failures = false;
        let services = Services {
            console: &Silent,
            ..self.services.clone()
        };
        (self.once)(&services, &options)
    }
}

/// Calls are counted loosely after a timeout, which ends each run at another place.
fn went_alike(first: &Verdict, second: &Verdict) -> bool {
    let unexpected = |it: &Verdict| it.calls.iter().filter(|call| call.is_unexpected()).count();
    let exit = |it: &Verdict| it.child.map(|child| child.exit);
    first.stopped.is_some()
        || (first.calls.len(), unexpected(first), exit(first))
            == (second.calls.len(), unexpected(second), exit(second))
}

fn take_lines(first: &mut Verdict, mut second: Verdict, wants_coverage: bool) {
    if wants_coverage {
        if !went_alike(first, &second) {
            let warning = "the script went another way with markers, so its coverage may be wrong";
            first.warnings.push(warning.into());
        }
        let of_markers = second
            .warnings
            .iter()
            .filter(|it| it.contains("has no coverage"));
        first.warnings.extend(of_markers.cloned());
        first.coverage = second.coverage;
    }
    for (index, call) in first.calls.iter().enumerate() {
        // Jobs make their calls in another order in each run, and some arguments vary.
        let find = |is_twin: &dyn Fn(&CallResult) -> bool| {
            let mut unused = second.sites.keys().copied();
            unused.find(|&other| is_twin(&second.calls[other]))
        };
        let argv = &call.record.argv;
        let is_in_place = |other: &CallResult| other.record.argv[0] == argv[0];
        let in_place = second
            .calls
            .get(index)
            .is_some_and(is_in_place)
            .then_some(index);
        let twin = find(&|other| other.record.argv == *argv).or(in_place);
        first
            .sites
            .extend(twin.and_then(|twin| Some((index, second.sites.remove(&twin)?))));
    }
    for (own, other) in first.refusals.iter_mut().zip(second.refusals) {
        own.site = other.site;
    }
}

/// Puts what the markers of a run have reported into its verdict, and gives the scripts that ran.
pub(super) fn read_markers(
    services: &Services,
    plan: &RunPlan,
    ended: &Ended,
    redactor: &Redactor,
    verdict: &mut Verdict,
    wants_coverage: bool,
) -> BTreeSet<String> {
    let markers = &plan.markers;
    if markers.scripts.is_empty() {
        return BTreeSet::new();
    }
    let log = services.files.read(&markers.log).unwrap_or_default();
    let trace = LineTrace::new(&markers.scripts, &log, redactor);
    for (index, call) in verdict.calls.iter().enumerate() {
        let site = call
            .record
            .stack
            .as_ref()
            .and_then(|it| trace.site_of_call(it));
        verdict.sites.extend(site.map(|site| (index, site)));
    }
    let mistakes = verdict.alignment().into_owned().mistakes;
    for mistake in mistakes.iter().take(MOST_WITH_SOURCE) {
        if let Some(site) = verdict.sites.get_mut(&mistake.call) {
            site.source = trace.lines_around(&site.at);
        }
    }
    let refusals = ended.barrier.iter().flat_map(|log| &log.refusals);
    for (own, refusal) in verdict.refusals.iter_mut().zip(refusals) {
        own.site = trace.site_at(refusal.logged);
    }
    if wants_coverage {
        verdict.coverage = trace.coverage();
        verdict.warnings.extend(trace.warnings());
    }
    trace.started().map(|(_, it)| it.name.clone()).collect()
}
