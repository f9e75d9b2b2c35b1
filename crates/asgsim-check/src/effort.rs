//! What probes may spend. It is counted in work done and never by a clock, so that every machine gives the same answer.

use asgsim_scenario::{Scenario, Span, Time, WorkKind, Workload};

/// What each thing costs, where a piece of work that arrives and ends costs 1.
const EVENT: u64 = 6;
const STEP: u64 = 6;
const PIECE_AT_THE_START: f64 = 20.0;
const START: f64 = 200.0;
/// The rest is kept for steps and events, which cannot be foreseen.
const SHARE_FOR_WORK: f64 = 0.75;

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    left: u64,
}

impl Effort {
    pub const fn of(left: u64) -> Self {
        Self { left }
    }

    pub fn left(self) -> u64 {
        self.left
    }

    /// Says whether any is left afterwards.
    pub fn spend(&mut self, cost: u64) -> bool {
        self.left = self.left.saturating_sub(cost);
        self.left > 0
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
    pub fn reach(self, scenario: &Scenario) -> Option<Time> {
        let is_affordable = |until| cost_of_work(scenario, until) <= self.left as f64 * SHARE_FOR_WORK;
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
