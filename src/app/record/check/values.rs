//! Finds every value that varies, by comparing what replays give to their calls with the recording.

use std::collections::BTreeSet;

use super::trials::{Abandoned, Edition, Trials};
use crate::app::record::probe::Probed;
use crate::domain::recording::{Evidence, Findings, Samples, Settled, Translation};
use crate::domain::scenario::holds_secret;

/// A value that a tool prints back, or a conversation's next message, shows only in the next round.
const MOST_ROUNDS: usize = 20;
/// A value with few choices may come out as recorded several times in a row.
const MOST_CHANCES: usize = 5;

pub struct Learner<'a> {
    trials: &'a Trials<'a>,
    recorded: Samples,
}

/// How near to the recording the replays from one start came.
pub struct TriedStart {
    pub findings: Findings,
    /// This many calls were missing or new. A wrong end counts too.
    pub mismatches: usize,
    pub refusal: Option<String>,
    settled: Vec<Settled>,
    back: Translation,
    samples: Samples,
}

struct Sampled {
    samples: Samples,
    mismatches: usize,
    refusal: Option<String>,
    back: Translation,
}

impl TriedStart {
    fn distance(&self) -> [usize; 4] {
        let other_words = self.settled.iter().filter(|it| !it.is_numeric()).count();
        [
            self.mismatches,
            other_words,
            self.refusal.iter().len(),
            self.settled.len(),
        ]
    }
}

impl<'a> Learner<'a> {
    pub fn new(trials: &'a Trials<'a>) -> Result<Self, Abandoned> {
        let run = trials.run;
        let mut recorded = Samples::default();
        for (index, call) in run.calls.iter().enumerate() {
            recorded.add_call(index, call, call, run.recording.store())?;
        }
        if run.options.settings.expect_output {
            recorded.add_streams(&run.ended.streams, &run.ended.streams);
        }
        recorded.add_written(&run.ended.streams.written);
        Ok(Self { trials, recorded })
    }

    pub fn recorded(&self) -> &Samples {
        &self.recorded
    }

    /// Takes the first start from which the script does as it did, or else the one that comes nearest.
    pub fn best_of(
        &self,
        (first, others): (Findings, Vec<Findings>),
        known: &Evidence,
    ) -> Result<TriedStart, Abandoned> {
        let learn = |findings| {
            self.learn(Findings {
                evidence: known.clone(),
                ..findings
            })
        };
        let mut best = learn(first)?;
        for findings in others {
            if best.distance() == [0; 4] {
                break;
            }
            let attempt = learn(findings)?;
            if attempt.distance() < best.distance() {
                best = attempt;
            }
        }
        self.accept_settled(&mut best)?;
        Ok(best)
    }

    fn learn(&self, mut findings: Findings) -> Result<TriedStart, Abandoned> {
        let mut edition = self.trials.edition(&findings)?;
        let mut rounds = 0;
        loop {
            rounds += 1;
            let first = self.sample(&edition)?;
            let (has_news, settled) = self.compare(&edition, &first, &mut findings)?;
            edition = self.trials.edition(&findings)?;
            let passes = (first.mismatches == 0 || has_news)
                && self.trials.passes(edition.parsed.clone())?;
            let is_unexplained = settled.is_empty() && first.refusal.is_none();
            let may_be_chance = is_unexplained
                && first.mismatches == 0
                && rounds < MOST_CHANCES
                && !self.trials.is_slow();
            if passes || !(has_news || may_be_chance) || rounds == MOST_ROUNDS {
                return Ok(TriedStart {
                    findings,
                    mismatches: if passes {
                        0
                    } else {
                        first.mismatches.max(usize::from(is_unexplained))
                    },
                    refusal: first.refusal,
                    settled: if passes { Vec::new() } else { settled },
                    back: first.back,
                    samples: first.samples,
                });
            }
        }
    }

    /// Tells whether the findings have grown, and gives the texts that differ alike in every replay.
    fn compare(
        &self,
        edition: &Edition,
        first: &Sampled,
        findings: &mut Findings,
    ) -> Result<(bool, Vec<Settled>), Abandoned> {
        findings.is_compared = true;
        let evidence = &mut findings.evidence;
        self.recorded
            .note_missing_inputs(&first.samples, &self.trials.run.calls, evidence);
        let rules = (&edition.facts, &edition.composition.redactor);
        let mut result = self.recorded.compare(&first.samples, None, rules, evidence);
        let mut has_news = result.has_news;
        if result.needs_second {
            result = self.recorded.compare(
                &first.samples,
                Some(&self.sample(edition)?.samples),
                rules,
                evidence,
            );
            has_news |= result.has_news;
        }
        if !result.settled.is_empty() && !has_news {
            self.trials.await_next_second();
            result = self.recorded.compare(
                &first.samples,
                Some(&self.sample(edition)?.samples),
                rules,
                evidence,
            );
            has_news |= result.has_news;
        }
        Ok((has_news, result.settled))
    }

    fn accept_settled(&self, attempt: &mut TriedStart) -> Result<(), Abandoned> {
        let has_substitutes = !attempt.settled.is_empty() && self.has_substitutes(attempt)?;
        for settled in &attempt.settled {
            settled.accept(
                has_substitutes,
                &attempt.back,
                &mut attempt.findings.evidence,
            );
        }
        Ok(())
    }

    /// Whether a placeholder or an omitted answer can be why some texts are settled.
    fn has_substitutes(&self, attempt: &TriedStart) -> Result<bool, Abandoned> {
        let mut findings = attempt.findings.clone();
        let run = self
            .trials
            .edition(&findings)?
            .parsed
            .scenario
            .run
            .unwrap_or_default();
        findings
            .start
            .variables
            .retain(|name, _| !run.env.get(name).is_some_and(holds_secret));
        let edition = self.trials.edition(&findings)?;
        if edition.composition.has_substitutes {
            return Ok(true);
        }
        if findings.start.variables.len() == attempt.findings.start.variables.len() {
            return Ok(false);
        }
        if !self.trials.is_harmless() {
            return Ok(true);
        }
        let without_secrets = self.sample(&edition)?;
        let rules = (&edition.facts, &edition.composition.redactor);
        let result = self.recorded.compare(
            &attempt.samples,
            Some(&without_secrets.samples),
            rules,
            &mut findings.evidence,
        );
        Ok(result.settled.len() < attempt.settled.len())
    }

    fn sample(&self, edition: &Edition) -> Result<Sampled, Abandoned> {
        self.trials
            .probe(edition, |probed| self.sampled(edition, &probed))
    }

    fn sampled(&self, edition: &Edition, probed: &Probed) -> Result<Sampled, Abandoned> {
        let run = self.trials.run;
        let mut samples = Samples::default();
        let mut answered = BTreeSet::new();
        let mut mismatches = usize::from(probed.ended.exit.code() != run.ended.exit.code());
        for (call, call_match) in probed.calls.iter().zip(&probed.matches) {
            match call_match.picked.filter(|&step| answered.insert(step)) {
                Some(step) => {
                    samples.add_call(step, &run.calls[step], call, probed.recording.store())?
                }
                None => mismatches += usize::from(!call.was_killed()),
            }
        }
        let missing = run
            .calls
            .iter()
            .enumerate()
            .filter(|(step, call)| !answered.contains(step) && !call.was_killed());
        if run.options.settings.expect_output {
            samples.add_streams(&run.ended.streams, &probed.ended.streams);
        }
        samples.add_written(&probed.ended.streams.written);
        let captures = probed
            .journal
            .iter()
            .flat_map(|entry| entry.captures.clone())
            .collect();
        Ok(Sampled {
            samples,
            mismatches: mismatches + missing.count(),
            refusal: probed.refusal.clone(),
            back: Translation::new(
                (&probed.facts.places, &captures),
                (&edition.facts.places, &edition.composition.generalised),
            ),
        })
    }
}
