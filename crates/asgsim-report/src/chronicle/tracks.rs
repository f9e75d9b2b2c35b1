//! What belongs to the whole group and has a state: alarms, rollouts and outages, each a strip under the charts.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::EventKind;
use asgsim_engine::event::{AlarmState, RolloutKind, RolloutStatus};
use asgsim_kernel::Time;
use asgsim_scenario::capitalised;

use crate::story::{Happening, RolloutHappening};
use crate::words::count;

const MOST_CHANGES: u64 = 100_000;
const ROLLOUTS: &str = "Rollouts";

#[derive(Debug, Default)]
pub(crate) struct Tracks {
    /// By their chart, and then by name.
    pub charts: BTreeMap<&'static str, BTreeMap<String, Vec<StripChange>>>,
    rollout_kinds: BTreeSet<RolloutKind>,
    /// Each time that a rollout failed or began to roll back.
    setbacks: Vec<(Time, Happening)>,
    seen: u64,
}

/// A state, which lasts until the next.
#[derive(Debug)]
pub(crate) struct StripChange {
    pub t: Time,
    pub state: &'static str,
    /// The name of its colour.
    pub colour: &'static str,
}

impl Tracks {
    pub(super) fn follow(&mut self, t: Time, event: &EventKind) {
        match event {
            EventKind::Alarm { name, to } => {
                let colour = match to {
                    AlarmState::Ok => "service",
                    AlarmState::Alarm => "loss",
                    AlarmState::InsufficientData => "aside",
                };
                self.add("Alarms", name, StripChange { t, state: to.as_str(), colour });
            }
            EventKind::Rollout(change) if change.round.is_none() => {
                let colour = match change.to {
                    RolloutStatus::Successful => "service",
                    RolloutStatus::InProgress => "deregistering",
                    RolloutStatus::Baking | RolloutStatus::CleanupInProgress => "launching",
                    RolloutStatus::Cancelling | RolloutStatus::RollbackInProgress => "held",
                    RolloutStatus::Failed | RolloutStatus::RollbackFailed => "loss",
                    _ => "aside",
                };
                self.rollout_kinds.insert(change.kind);
                self.add(ROLLOUTS, "status", StripChange { t, state: change.to.as_str(), colour });
            }
            EventKind::Outage { zone, until } => {
                self.add("Zone outages", zone, StripChange { t, state: "down", colour: "loss" });
                self.add("Zone outages", zone, StripChange { t: *until, state: "up again", colour: "service" });
            }
            _ => {}
        }
    }

    /// Keeps a happening that says why a strip's state changed.
    pub(super) fn note_happening(&mut self, t: Time, happening: &Happening) {
        let is_setback =
            matches!(happening, Happening::Rollout(RolloutHappening::StatusChange(news)) if news.is_setback());
        if is_setback && self.seen <= MOST_CHANGES {
            self.setbacks.push((t, happening.clone()));
        }
    }

    /// The reasons to give with a chart.
    pub fn remarks_on(&self, chart: &str) -> &[(Time, Happening)] {
        if chart == ROLLOUTS { &self.setbacks } else { &[] }
    }

    /// The title of a chart. Rollouts that are all of one kind go by its name.
    pub fn title(&self, chart: &str) -> String {
        match self.rollout_kinds.first() {
            Some(kind) if chart == ROLLOUTS && self.rollout_kinds.len() == 1 => capitalised(kind.noun()),
            _ => chart.into(),
        }
    }

    pub(super) fn omission(&self) -> Option<String> {
        (self.seen > MOST_CHANGES)
            .then(|| format!("The strips leave out their last {}.", count(self.seen - MOST_CHANGES, "change")))
    }

    fn add(&mut self, chart: &'static str, name: impl ToString, change: StripChange) {
        self.seen += 1;
        if self.seen <= MOST_CHANGES {
            let changes = self.charts.entry(chart).or_default().entry(name.to_string()).or_default();
            // An outage's end is added in advance, so a later outage of that zone must replace it.
            changes.truncate(changes.partition_point(|earlier| earlier.t < change.t));
            changes.push(change);
        }
    }
}
