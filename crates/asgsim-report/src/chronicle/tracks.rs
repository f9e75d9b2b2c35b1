//! What belongs to the whole group and has a state: alarms, refreshes and outages, each a strip under the charts.

use std::collections::BTreeMap;

use asgsim_engine::EventKind;
use asgsim_engine::event::{AlarmState, RefreshStatus};
use asgsim_kernel::Time;

use crate::story::Happening;
use crate::words::count;

const MOST_TURNS: u64 = 100_000;
const REFRESH: &str = "Instance refresh";

#[derive(Debug, Default)]
pub(crate) struct Tracks {
    /// By the title of their chart, and then by name.
    pub charts: BTreeMap<&'static str, BTreeMap<String, Vec<Turn>>>,
    /// Each time that a refresh failed or turned back.
    setbacks: Vec<(Time, Happening)>,
    seen: u64,
}

/// A state, which lasts until the next.
#[derive(Debug)]
pub(crate) struct Turn {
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
                self.add("Alarms", name, Turn { t, state: to.as_str(), colour });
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
                self.add(REFRESH, "status", Turn { t, state: change.to.as_str(), colour });
            }
            EventKind::Outage { zone, until } => {
                self.add("Zone outages", zone, Turn { t, state: "down", colour: "loss" });
                self.add("Zone outages", zone, Turn { t: *until, state: "up again", colour: "service" });
            }
            _ => {}
        }
    }

    /// Keeps a happening that says why a strip turned.
    pub(super) fn hear(&mut self, t: Time, happening: &Happening) {
        if let Happening::Refresh(change, failure) = happening
            && (failure.is_some() || change.to == RefreshStatus::RollbackInProgress)
            && self.seen <= MOST_TURNS
        {
            self.setbacks.push((t, happening.clone()));
        }
    }

    /// The reasons to give with the chart of this title.
    pub fn remarks_on(&self, chart: &str) -> &[(Time, Happening)] {
        if chart == REFRESH { &self.setbacks } else { &[] }
    }

    pub(super) fn omission(&self) -> Option<String> {
        (self.seen > MOST_TURNS)
            .then(|| format!("The strips leave out their last {}.", count(self.seen - MOST_TURNS, "change")))
    }

    fn add(&mut self, chart: &'static str, name: impl ToString, turn: Turn) {
        self.seen += 1;
        if self.seen <= MOST_TURNS {
            let turns = self.charts.entry(chart).or_default().entry(name.to_string()).or_default();
            // A turn can have been entered ahead of its time, and be overtaken.
            turns.truncate(turns.partition_point(|earlier| earlier.t < turn.t));
            turns.push(turn);
        }
    }
}
