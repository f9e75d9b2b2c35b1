//! One run of a scenario with actions added, and the checks that it failed.

use std::fmt;
use std::ops::RangeInclusive;

use asgsim_engine::event::DesiredCause;
use asgsim_engine::{Event, EventKind, MemoryBudget, Observer, RunError, Verdict};
use asgsim_scenario::{Action, Footprint, Metric, Scenario, Time};

use crate::Checker;

/// Something that a run can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// The `min` that `[expect]` gives a metric.
    Min(Metric),
    /// The `max` that `[expect]` gives a metric.
    Max(Metric),
    /// A built-in invariant, by name. To break one is a bug in asgsim.
    Invariant(&'static str),
}

impl Check {
    /// The bound that a verdict breaks, if it breaks one.
    pub fn broken_in(verdict: &Verdict) -> Option<Self> {
        let (metric, max) = (verdict.expectation.metric, verdict.expectation.max);
        let too_high = verdict.value.zip(max).is_some_and(|(value, max)| value > max);
        (!verdict.passed).then_some(if too_high { Self::Max(metric) } else { Self::Min(metric) })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Min(metric) => write!(f, "the minimum on {metric}"),
            Self::Max(metric) => write!(f, "the maximum on {metric}"),
            Self::Invariant(name) => write!(f, "the invariant {name}"),
        }
    }
}

/// A finished run.
pub(super) struct Trial {
    pub events: Vec<Event>,
    /// The invariants that it broke or, if it kept them all, the expectations.
    pub broken: Vec<Check>,
}

pub(super) enum Ending {
    Finished(Trial),
    /// The provider refused an added action, or one took the desired capacity past the user's limits.
    Unfair,
    Unwanted,
}

pub(super) fn amended(scenario: &Scenario, seed: u64, added: &[Action]) -> Scenario {
    let mut amended = scenario.clone();
    amended.seed = seed;
    amended.actions.extend_from_slice(added);
    amended
}

/// Says when a run is no longer wanted.
pub(super) type Unwanted<'a> = &'a dyn Fn() -> bool;

/// Runs a scenario with actions added, for no longer than the run can be of use.
pub(super) fn run(
    scenario: &Scenario,
    seed: u64,
    added: &[Action],
    memory: &MemoryBudget,
    unwanted: Unwanted<'_>,
) -> Result<Ending, RunError> {
    let (outcome, witness) = memory.run(&amended(scenario, seed, added), seed, || {
        let capacities = scenario.explore.desired_capacity.within(0, u32::MAX);
        let umpire = Umpire { added, capacities, call: None, is_fair: true };
        Witness { checker: Checker::new(), umpire, events: Vec::new(), unwanted }
    })?;
    if unwanted() {
        return Ok(Ending::Unwanted);
    }
    if !witness.umpire.is_fair {
        return Ok(Ending::Unfair);
    }
    let mut broken: Vec<_> = witness.checker.finish().iter().map(|it| Check::Invariant(it.invariant)).collect();
    if broken.is_empty() {
        broken.extend(outcome.expectations.iter().filter_map(Check::broken_in));
    }
    Ok(Ending::Finished(Trial { events: witness.events, broken }))
}

/// Watches whether the provider takes every added action, and each keeps to the user's limits.
struct Umpire<'a> {
    added: &'a [Action],
    capacities: RangeInclusive<u32>,
    /// When the last call was made, if it was an added one.
    call: Option<Time>,
    is_fair: bool,
}

impl Umpire<'_> {
    fn observe(&mut self, Event { t, kind }: &Event) {
        let in_added_call = self.call == Some(*t);
        match kind {
            EventKind::Action { action } => {
                self.call = self.added.iter().any(|it| it.at == *t && it.command.name() == *action).then_some(*t);
            }
            EventKind::Refused { .. } if in_added_call => self.is_fair = false,
            EventKind::Desired { to, cause: DesiredCause::User, .. } if in_added_call => {
                self.is_fair &= self.capacities.contains(to);
            }
            _ => {}
        }
    }
}

struct Witness<'a> {
    checker: Checker,
    umpire: Umpire<'a>,
    events: Vec<Event>,
    unwanted: Unwanted<'a>,
}

impl Observer for Witness<'_> {
    fn observe(&mut self, event: &Event) {
        self.checker.observe(event);
        self.umpire.observe(event);
        self.events.push(event.clone());
    }

    fn footprint(&self) -> Footprint {
        Footprint::of_events(self.events.len())
    }

    fn keep_going(&mut self, _: Time) -> bool {
        self.umpire.is_fair && !(self.unwanted)()
    }
}
