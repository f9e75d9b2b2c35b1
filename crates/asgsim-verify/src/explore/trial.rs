//! One run of a scenario with actions added, and the checks that it failed.

use std::fmt;
use std::ops::RangeInclusive;

use asgsim_engine::event::DesiredCause;
use asgsim_engine::{Event, EventKind, Observer, ObserverFactory, RunError, Verdict};
use asgsim_scenario::{Action, Expectation, MetricKey, Scenario, Time};

use super::Counterexample;
use super::log::{Log, Reader, Reading};
use super::search::Search;
use crate::{Checker, Invariant, Violation};

/// Something that a run can fail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// The `min` that `[expect]` gives a metric.
    Min(MetricKey),
    /// The `max` that `[expect]` gives a metric.
    Max(MetricKey),
    /// A built-in invariant, by name. To break one is a bug in asgsim.
    Invariant(&'static str),
    /// An invariant that was given to the search, by name.
    UserInvariant(&'static str),
}

impl Check {
    /// The written bound that a verdict breaks, if it breaks one. A search adds rollouts and faults of its own, so to judge
    /// the implied ones would only find what it had put there.
    pub fn broken_in(verdict: &Verdict) -> Option<Self> {
        let Expectation { metric, min, max, implied, .. } = &verdict.expectation;
        let too_low = min.is_some_and(|min| verdict.value.is_none_or(|value| value < min));
        let check = if too_low || max.is_none() { Self::Min } else { Self::Max };
        (!verdict.passed && !implied).then(|| check(metric.clone()))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Min(metric) => write!(f, "the minimum on {metric}"),
            Self::Max(metric) => write!(f, "the maximum on {metric}"),
            Self::Invariant(name) | Self::UserInvariant(name) => write!(f, "the invariant {name}"),
        }
    }
}

/// A finished run.
pub(super) struct Trial {
    pub log: Log,
    /// The checks that it failed, each invariant with its violation.
    failures: Vec<(Check, Option<Violation>)>,
}

impl Trial {
    /// The run as a counterexample to the check that is `sought` or, if none is, to the first that it failed.
    pub fn counterexample(&self, sought: Option<&Check>, seed: u64, added: &[Action]) -> Option<Counterexample> {
        let (check, violation) = self.failures.iter().find(|(check, _)| sought.is_none_or(|it| it == check))?;
        Some(Counterexample { check: check.clone(), seed, added: added.to_vec(), violation: violation.clone() })
    }
}

/// The invariants that every run of a search is checked against.
#[derive(Clone, Default)]
pub(super) struct Invariants {
    /// It has seen no event, and each run gets a clone.
    checker: Checker,
    user_invariants: Vec<&'static str>,
}

impl Invariants {
    pub fn with_invariant(mut self, invariant: impl Invariant + 'static) -> Self {
        self.user_invariants.push(invariant.name());
        Self { checker: self.checker.with_invariant(invariant), ..self }
    }

    /// A run that breaks a built-in invariant shows a bug in asgsim, so nothing else that it fails can be trusted.
    fn failures(&self, violations: Vec<Violation>, verdicts: &[Verdict]) -> Vec<(Check, Option<Violation>)> {
        let (own, built_in): (Vec<_>, Vec<_>) =
            violations.into_iter().partition(|it| self.user_invariants.contains(&it.invariant));
        if !built_in.is_empty() {
            return built_in.into_iter().map(|it| (Check::Invariant(it.invariant), Some(it))).collect();
        }
        let expectations = verdicts.iter().filter_map(Check::broken_in).map(|check| (check, None));
        own.into_iter().map(|it| (Check::UserInvariant(it.invariant), Some(it))).chain(expectations).collect()
    }
}

pub(super) enum Ending {
    Finished(Box<Trial>),
    /// The provider refused an added action, or one took the desired capacity past the user's limits.
    ActionRefused,
    Cancelled,
}

pub(super) fn amended(scenario: &Scenario, seed: u64, added: &[Action]) -> Scenario {
    let mut amended = scenario.clone();
    amended.seed = seed;
    amended.actions.extend_from_slice(added);
    amended
}

/// Says when a run is no longer wanted.
pub(super) type IsCancelled<'a> = &'a dyn Fn() -> bool;

/// Runs a scenario with actions added, for no longer than the run can be of use. Its events are kept if there is
/// `room` for them all.
pub(super) fn run(
    search: &Search<'_>,
    scenario: &Scenario,
    seed: u64,
    added: &[Action],
    room: usize,
    is_cancelled: IsCancelled<'_>,
) -> Result<Ending, RunError> {
    let (outcome, (_, checker, action_check, log, _)) =
        search.memory.run(&amended(scenario, seed, added), seed, || {
            let capacities = scenario.explore.desired_capacity.within(0, u32::MAX);
            let action_check = AddedActionCheck { added, capacities, call: None, is_allowed: true };
            let (log, until) = (Log::new(room, &search.window), UntilCancelled(is_cancelled));
            (search.policy.map(ObserverFactory::make), search.invariants.checker.clone(), action_check, log, until)
        })?;
    if is_cancelled() {
        return Ok(Ending::Cancelled);
    }
    if !action_check.is_allowed {
        return Ok(Ending::ActionRefused);
    }
    let failures = search.invariants.failures(checker.finish(), &outcome.expectations);
    Ok(Ending::Finished(Box::new(Trial { log, failures })))
}

/// A finished run, with all that it takes to make it again.
pub(super) struct PastRun<'a> {
    pub trial: &'a Trial,
    pub search: &'a Search<'a>,
    pub scenario: &'a Scenario,
    pub seed: u64,
    pub added: &'a [Action],
    pub is_cancelled: IsCancelled<'a>,
}

impl PastRun<'_> {
    /// The reader once it has read the run's events, unless the run had to be made again and did not end.
    pub fn read<R: Reader>(&self, mut reader: R) -> Option<R> {
        if let Some(events) = &self.trial.log.events {
            _ = events.iter().all(|event| reader.read(event));
            return Some(reader);
        }
        let observers = || {
            let reading = Reading { reader: reader.clone(), wants_more: true };
            (self.search.policy.map(ObserverFactory::make), reading, UntilCancelled(self.is_cancelled))
        };
        let scenario = amended(self.scenario, self.seed, self.added);
        let (_, (_, reading, _)) = self.search.memory.run(&scenario, self.seed, observers).ok()?;
        (!(self.is_cancelled)()).then_some(reading.reader)
    }
}

/// Watches whether the provider takes every added action, and each keeps to the user's limits.
struct AddedActionCheck<'a> {
    added: &'a [Action],
    capacities: RangeInclusive<u32>,
    /// When the last call was made, if it was an added one.
    call: Option<Time>,
    is_allowed: bool,
}

impl Observer for AddedActionCheck<'_> {
    fn observe(&mut self, Event { t, kind }: &Event) {
        let in_added_call = self.call == Some(*t);
        match kind {
            EventKind::Action { action } => {
                self.call = self.added.iter().any(|it| it.at == *t && it.command.name() == *action).then_some(*t);
            }
            EventKind::Refused { .. } if in_added_call => self.is_allowed = false,
            EventKind::Desired { to, cause: DesiredCause::User, by: None } if in_added_call => {
                self.is_allowed &= self.capacities.contains(to);
            }
            _ => {}
        }
    }

    fn keep_going(&mut self, _: Time) -> bool {
        self.is_allowed
    }
}

/// Ends a run once it is no longer wanted.
struct UntilCancelled<'a>(IsCancelled<'a>);

impl Observer for UntilCancelled<'_> {
    fn observe(&mut self, _: &Event) {}

    fn keep_going(&mut self, _: Time) -> bool {
        !(self.0)()
    }
}
