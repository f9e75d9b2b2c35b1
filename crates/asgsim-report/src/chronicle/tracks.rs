//! What belongs to the whole group and has a state: alarms, rollouts and outages, each a strip under the charts.

use std::collections::BTreeMap;

use asgsim_engine::EventKind;
use asgsim_engine::event::{AlarmState, RefreshStatus, RolloutKind, RolloutStatus};
use asgsim_kernel::Time;

use crate::story::{ClusterHappening, Happening};
use crate::words::count;

const MOST_CHANGES: u64 = 100_000;
const REFRESH: &str = "Instance refresh";
const UPDATE: &str = "Node group update";

#[derive(Debug, Default)]
pub(crate) struct Tracks {
    /// By the title of their chart, and then by name.
    pub charts: BTreeMap<&'static str, BTreeMap<String, Vec<StripChange>>>,
    /// Each time that a rollout failed or began to roll back, by the title of its chart.
    failures: BTreeMap<&'static str, Vec<(Time, Happening)>>,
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
            EventKind::Refresh(change) => {
                let colour = match change.to {
                    RefreshStatus::Successful => "service",
                    RefreshStatus::Pending | RefreshStatus::InProgress => "deregistering",
                    RefreshStatus::Baking => "launching",
                    RefreshStatus::Cancelling | RefreshStatus::RollbackInProgress => "held",
                    RefreshStatus::Failed | RefreshStatus::RollbackFailed => "loss",
                    _ => "aside",
                };
                self.add(REFRESH, "status", StripChange { t, state: change.to.as_str(), colour });
            }
            EventKind::Rollout(change) if change.kind == RolloutKind::NodeGroupUpdate => {
                let colour = match change.to {
                    RolloutStatus::Successful => "service",
                    RolloutStatus::InProgress => "deregistering",
                    RolloutStatus::Failed => "loss",
                    _ => "aside",
                };
                self.add(UPDATE, "status", StripChange { t, state: change.to.as_str(), colour });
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
        let chart = match happening {
            Happening::Refresh(_, Some(_)) => REFRESH,
            Happening::Refresh(change, _) if change.to == RefreshStatus::RollbackInProgress => REFRESH,
            Happening::Cluster(ClusterHappening::Update(change)) if change.to == RolloutStatus::Failed => UPDATE,
            _ => return,
        };
        if self.seen <= MOST_CHANGES {
            self.failures.entry(chart).or_default().push((t, happening.clone()));
        }
    }

    /// The reasons to give with the chart of this title.
    pub fn remarks_on(&self, chart: &str) -> &[(Time, Happening)] {
        self.failures.get(chart).map_or(&[], Vec::as_slice)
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
