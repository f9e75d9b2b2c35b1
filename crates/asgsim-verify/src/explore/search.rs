//! What all the cases of one search share.

use std::ops::RangeInclusive;

use asgsim_engine::{MemoryBudget, ObserverFactory, RunError};
use asgsim_scenario::{Action, Scenario, Span, Time, WorkKind, Workload};
use proptest::strategy::ValueTree;

use super::actions::{self, ActionContext};
use super::intent::{self, Intent};
use super::snapshot::Snapshot;
use super::trial::{Invariants, PastRun};
use super::{Coverage, Explorer, moments};

/// With so many requests in a run, simulating them is nearly all of its cost.
const MANY_REQUESTS: f64 = 10_000.0;

pub(super) struct Search<'a> {
    pub scenario: &'a Scenario,
    /// The scenario with its heavy `requests` carried as averages, if it has any. Its group does much the same at a
    /// fraction of the cost, so it is used to choose actions, but never to check their result.
    pub approximation: Option<Scenario>,
    /// The times at which an action may be added.
    pub window: RangeInclusive<Time>,
    pub memory: MemoryBudget,
    pub invariants: &'a Invariants,
    pub policy: Option<&'a ObserverFactory>,
    allowed: Vec<&'static str>,
}

impl<'a> Search<'a> {
    pub fn new(explorer: &'a Explorer<'_>) -> Result<Self, RunError> {
        let (scenario, invariants, policy) = (explorer.scenario, &explorer.invariants, explorer.policy.as_ref());
        let duration = scenario.duration.ok_or(RunError::NoDuration)?;
        let (from, last) = (scenario.explore.from, Time::ZERO + (duration.max(Span::SECOND) - Span::SECOND));
        let until = scenario.explore.until.unwrap_or(last).min(last).max(from);
        let approximation = approximation(scenario, Time::ZERO + duration);
        let memory = MemoryBudget::among(explorer.pool.threads());
        Ok(Self {
            scenario,
            approximation,
            window: from..=until,
            memory,
            invariants,
            policy,
            allowed: actions::allowed(scenario),
        })
    }

    pub fn empty_coverage(&self) -> Coverage {
        Coverage::new(&self.allowed)
    }

    pub fn seed(&self, case: u64) -> u64 {
        self.scenario.seed.wrapping_add(case)
    }

    pub fn intents(&self, case: u64) -> impl ValueTree<Value = Vec<Intent>> {
        intent::draw(self.seed(case), self.scenario.explore.max_actions as usize)
    }

    /// The action that an intent comes to in this run. `last` is the time of the one added before.
    pub fn resolve(&self, intent: &Intent, run: &PastRun<'_>, last: Option<Time>) -> Option<Action> {
        let (at, focus) = moments::aim(intent, run, last);
        let snapshot = run.read(Snapshot::at(at))?;
        let context = ActionContext { scenario: self.scenario, snapshot, intent, focus: focus.as_ref() };
        let possible = self.allowed.iter().filter_map(|name| context.command(name));
        intent.action.among(possible).map(|command| Action::new(at, command))
    }
}

fn approximation(scenario: &Scenario, end: Time) -> Option<Scenario> {
    let is_heavy = |it: &Workload| it.kind == WorkKind::Requests && it.source.expected_before(end) >= MANY_REQUESTS;
    scenario.workloads.iter().any(is_heavy).then(|| {
        let mut approximation = scenario.clone();
        approximation.workloads.iter_mut().filter(|it| is_heavy(it)).for_each(|it| it.kind = WorkKind::Load);
        approximation
    })
}
