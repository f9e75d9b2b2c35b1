//! What probes may spend. It is counted in work done and never by a clock, so that every machine gives the same answer.

use asgsim_scenario::{Scenario, Span, Time, WorkKind, Workload};

use crate::original::Original;
use crate::way::Way;

/// What each thing costs, where a piece of work that arrives and ends costs 1.
const EVENT: u64 = 6;
const STEP: u64 = 6;
const PIECE_AT_THE_START: f64 = 30.0;
const START: f64 = 200.0;
/// The rest is kept for steps and events, which cannot be foreseen.
const SHARE_FOR_WORK: f64 = 0.75;

/// A drain's effort must pay for starting its work so many times.
const STARTS_PER_DRAIN: f64 = 30.0;

/// What all the probes share, and what the scenario's own run may spend. Its first seed may take more, to reach the end.
const PROBES: u64 = 6_000_000;
const OWN_RUNS: u64 = 2_000_000;
const FIRST_OWN_RUN: u64 = 8_000_000;
/// What the trials of all fixes may spend.
const FIXES: u64 = 30_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    allowed: u64,
    /// What it may come to with a further seed.
    allowed_for_repeats: u64,
    spent: u64,
}

impl Effort {
    pub const FOR_FIXES: Self = Self { allowed: FIXES, allowed_for_repeats: FIXES, spent: 0 };

    /// The part of one probe, `among` so many.
    pub fn for_probe(way: &Way, among: usize) -> Self {
        let share = PROBES / among as u64;
        let (allowed, allowed_for_repeats) = match way {
            Way::Own | Way::Extended => (FIRST_OWN_RUN, OWN_RUNS),
            Way::FromZero | Way::Steady(_) | Way::Node(_) | Way::UpdateAtSize(..) => (OWN_RUNS, OWN_RUNS),
            _ => (share, share),
        };
        Self { allowed, allowed_for_repeats, spent: 0 }
    }

    pub fn spent(self) -> u64 {
        self.spent
    }

    /// How much work a drain may have in flight, and still be repeated several times.
    pub fn most_in_flight(self) -> f64 {
        (self.allowed as f64 / (STARTS_PER_DRAIN * PIECE_AT_THE_START)).max(1.0)
    }

    /// Whether a scenario's own run, as it is scaled down, has more work than this pays for.
    pub fn is_short_of(self, original: &Original) -> bool {
        let cost = cost_of_work(&original.scenario, Time::ZERO + original.duration) * original.work_share;
        cost > self.allowed as f64 * SHARE_FOR_WORK
    }

    /// Whether it has room for one more run like the `runs` so far.
    pub fn affords_another(self, runs: u64) -> bool {
        runs == 0 || self.spent + self.spent / runs <= self.allowed_for_repeats
    }

    /// Says whether any is left afterwards.
    pub fn spend(&mut self, cost: u64) -> bool {
        self.spent = self.spent.saturating_add(cost);
        self.spent < self.allowed
    }

    /// Pays for one step of the engine and its events. A step may have to go through every workload and datapoint.
    pub fn spend_on_step(&mut self, scenario: &Scenario, events: usize) -> bool {
        let datapoints: u64 = scenario.all_alarms().map(|alarm| u64::from(alarm.evaluation_periods)).sum();
        self.spend(STEP + datapoints / 2 + (EVENT + scenario.workloads.len() as u64 / 2) * events as u64)
    }

    /// Pays for starting a run, and for its work up to `until`.
    pub fn spend_on_work(&mut self, scenario: &Scenario, until: Time) {
        self.spend(cost_of_work(scenario, until) as u64);
    }

    /// How far it would take a run, if that is short of its `duration`.
    pub fn affordable_until(self, scenario: &Scenario) -> Option<Time> {
        let is_affordable =
            |until| cost_of_work(scenario, until) <= self.allowed.saturating_sub(self.spent) as f64 * SHARE_FOR_WORK;
        let (mut low, mut high) = (Time::ZERO, Time::ZERO + scenario.duration?);
        if is_affordable(high) {
            return None;
        }
        while high - low > Span::SECOND.max(Span::from_nanos(low.as_nanos() / 16)) {
            let middle = low + Span::from_nanos((high - low).as_nanos() / 2);
            if is_affordable(middle) { low = middle } else { high = middle }
        }
        Some(low)
    }
}

fn cost_of_work(scenario: &Scenario, until: Time) -> f64 {
    let cost = |it: &Workload| it.source.expected_before(until) + PIECE_AT_THE_START * it.expected_in_flight();
    START + scenario.workloads.iter().filter(|workload| workload.kind != WorkKind::Load).map(cost).sum::<f64>()
}
