//! Every departure of a run: totals of them all, and a few in full.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{DrainPhase, Drainer, Rule};
use asgsim_kernel::Span;
use asgsim_scenario::InstanceId;

use super::{Departure, Ending, KillCause, Motive, Stage};

const MOST_SAMPLED: usize = 12;

/// The instances that left.
#[derive(Debug)]
pub struct Departures {
    /// How many there were.
    pub count: u64,
    /// How many different instances they were of. One that is retained, stopped or rolled back can leave again.
    pub instances: u64,
    /// How many of them were rolled back, so that the instance could begin to leave again.
    pub rolled_back: u64,
    /// How many left for each motive.
    pub motives: BTreeMap<Motive, u64>,
    /// Of those that the policies chose: how many by each deciding rule, and whether it left a tie.
    pub choices: BTreeMap<(Option<Rule>, bool), u64>,
    /// The time spent in each stage.
    pub stages: BTreeMap<Stage, Tally>,
    /// The waits that ended in each way.
    pub endings: BTreeMap<Ending, Tally>,
    /// The drains of their nodes, by who made each and how it ended.
    pub drains: BTreeMap<(Drainer, DrainPhase), Tally>,
    /// How many replicas were killed on them in each way.
    pub kills: BTreeMap<KillCause, u64>,
    /// The instances that have been counted, and may leave again.
    counted: BTreeSet<InstanceId>,
    /// Every `stride`th departure.
    sample: Vec<Departure>,
    stride: u64,
    slowest: Option<Departure>,
    first_timeout: Option<Departure>,
    worst_node: Option<Departure>,
}

/// Some lengths of time, summed up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many there were.
    pub count: u64,
    /// The longest.
    pub longest: Span,
    total_nanos: u128,
}

impl Tally {
    /// Their mean.
    pub fn mean(&self) -> Span {
        Span::from_nanos((self.total_nanos / u128::from(self.count.max(1))) as u64)
    }

    fn add(&mut self, length: Span) {
        self.count += 1;
        self.longest = self.longest.max(length);
        self.total_nanos += u128::from(length.as_nanos());
    }
}

impl Departures {
    pub(super) fn new() -> Self {
        Self {
            count: 0,
            instances: 0,
            counted: BTreeSet::new(),
            rolled_back: 0,
            motives: BTreeMap::new(),
            choices: BTreeMap::new(),
            stages: BTreeMap::new(),
            endings: BTreeMap::new(),
            drains: BTreeMap::new(),
            kills: BTreeMap::new(),
            sample: Vec::new(),
            stride: 1,
            slowest: None,
            first_timeout: None,
            worst_node: None,
        }
    }

    /// Departures in the order in which they began: all of them if they are few, or else an even sample, the slowest,
    /// and the first whose hook timed out.
    pub fn sample(&self) -> Vec<&Departure> {
        let mut kept: Vec<_> = self.sample.iter().chain(&self.slowest).chain(&self.first_timeout).collect();
        kept.sort_by_key(|departure| departure.place);
        kept.dedup_by_key(|departure| departure.place);
        kept
    }

    /// The departure that took longest.
    pub fn slowest(&self) -> Option<&Departure> {
        self.slowest.as_ref()
    }

    /// The departure whose node was being drained for longest, among those with a failed drain or a kill if any has one.
    pub fn worst_node(&self) -> Option<&Departure> {
        self.worst_node.as_ref()
    }

    pub(super) fn add(&mut self, departure: Departure) {
        self.total(&departure);
        let weight = |it: &Departure| it.node.as_ref().map(|node| (node.is_troubled(), node.drain_time()));
        if weight(&departure) > self.worst_node().and_then(weight) {
            self.worst_node = Some(departure.clone());
        }
        if self.slowest().is_none_or(|slowest| slowest.length() < departure.length()) {
            self.slowest = Some(departure.clone());
        }
        if self.first_timeout.is_none() && departure.timed_out() {
            self.first_timeout = Some(departure.clone());
        }
        if departure.place.is_multiple_of(self.stride) {
            self.sample.push(departure);
        }
        while self.sample.len() > MOST_SAMPLED {
            self.stride *= 2;
            self.sample.retain(|departure| departure.place.is_multiple_of(self.stride));
        }
    }

    /// This instance will not leave again.
    pub(super) fn forget(&mut self, instance: &InstanceId) {
        self.counted.remove(instance);
    }

    fn total(&mut self, departure: &Departure) {
        self.count += 1;
        self.instances += u64::from(self.counted.insert(departure.instance.clone()));
        self.rolled_back += u64::from(departure.state.is_in_service());
        *self.motives.entry(departure.motive).or_default() += 1;
        if let Some(choice) = &departure.choice {
            *self.choices.entry((choice.deciding_rule(), choice.ties > 1)).or_default() += 1;
        }
        for stretch in &departure.stretches {
            self.stages.entry(stretch.stage).or_default().add(stretch.length());
        }
        for wait in &departure.waits {
            self.endings.entry(wait.ending.clone()).or_default().add(wait.lasted);
        }
        let Some(node) = &departure.node else { return };
        for drain in &node.drains {
            self.drains.entry((drain.by, drain.outcome)).or_default().add(drain.lasted);
        }
        for kills in &node.kills {
            *self.kills.entry(kills.cause).or_default() += kills.count;
        }
    }
}
