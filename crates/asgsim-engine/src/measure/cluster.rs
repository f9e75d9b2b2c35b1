//! The metrics of replicas and drains. They count replicas that can really serve, and go on past the run's duration for
//! as long as anything is followed.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{AppKind, Metric, Name};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Metrics;
use crate::event::{AppChange, DrainPhase, ReplicaChange, ReplicaState, RunPhase};
use crate::{Event, EventKind};

#[derive(Clone, Debug, Default)]
pub(super) struct ClusterMeasures {
    apps: IndexMap<Name, App, FxBuildHasher>,
    budgets: IndexMap<Name, Budget, FxBuildHasher>,
    /// How many budgets have fewer ready replicas than they need.
    budgets_short: usize,
    below_budget: Stopwatch,
    evicted: u64,
    killed: u64,
    drains_failed: u64,
    drains_unfinished: u64,
    has_started: bool,
}

#[derive(Clone, Debug, Default)]
struct App {
    is_job: bool,
    is_daemon: bool,
    wanted: u32,
    ready_here: u32,
    ready_elsewhere: u32,
    /// The fewest that were ready while it wanted any.
    fewest: Option<u32>,
    outage: Stopwatch,
    /// The indices of the budgets that cover it.
    budgets: SmallVec<[usize; 1]>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Budget {
    ready: u32,
    needed: u32,
}

/// Sums up the time for which something is so.
#[derive(Clone, Copy, Debug, Default)]
struct Stopwatch {
    total: Span,
    running_since: Option<Time>,
}

impl Stopwatch {
    fn set(&mut self, now: Time, is_running: bool) {
        *self = Self { total: self.read(now), running_since: is_running.then_some(now) };
    }

    fn read(self, now: Time) -> Span {
        self.total + self.running_since.map_or(Span::ZERO, |since| now - since)
    }
}

impl App {
    fn ready(&self) -> u32 {
        self.ready_here + self.ready_elsewhere
    }

    fn measure(&mut self, now: Time) {
        // A Job that wants fewer replicas, as its work is nearly done, is short of none.
        let is_winding_down = self.is_job && self.fewest.is_some() && self.ready() >= self.wanted;
        if self.wanted > 0 && !is_winding_down {
            self.fewest = Some(self.fewest.unwrap_or(u32::MAX).min(self.ready()));
        }
        self.outage.set(now, self.is_down());
    }

    fn is_down(&self) -> bool {
        self.wanted > 0 && self.ready() == 0
    }
}

impl ClusterMeasures {
    pub fn observe(&mut self, Event { t, kind }: &Event) {
        match kind {
            EventKind::App(change) => {
                let AppChange { ref app, kind, replicas, ready_elsewhere, bounds, .. } = **change;
                self.update(*t, app, |it| {
                    (it.is_job, it.is_daemon) = (kind == AppKind::Job, kind.is_daemon());
                    (it.wanted, it.ready_elsewhere) = (replicas, ready_elsewhere);
                });
                // A service's floor is a budget of its own.
                if let Some(bounds) = bounds {
                    self.follow_budget(*t, app, std::slice::from_ref(app), bounds.floor);
                }
            }
            EventKind::Budget(change) => {
                self.follow_budget(*t, &change.budget.name, &change.budget.apps, change.needed)
            }
            EventKind::Replica(change) => self.follow_replica(*t, change),
            EventKind::Drain(change) => {
                self.drains_failed += u64::from(matches!(change.phase, DrainPhase::Failed | DrainPhase::CutShort));
                self.drains_unfinished += u64::from(change.phase == DrainPhase::Unfinished);
            }
            EventKind::Run { phase: RunPhase::Started } => {
                self.has_started = true;
                self.apps.values_mut().for_each(|app| app.measure(*t));
            }
            _ => {}
        }
    }

    fn follow_replica(&mut self, now: Time, change: &ReplicaChange) {
        self.evicted += u64::from(change.is_eviction());
        self.killed += u64::from(change.is_kill() && !self.apps[&change.app].is_daemon);
        let (was_ready, is_ready) = (change.from == Some(ReplicaState::Ready), change.to == ReplicaState::Ready);
        if was_ready != is_ready {
            self.update(now, &change.app, |app| {
                app.ready_here = app.ready_here + u32::from(is_ready) - u32::from(was_ready)
            });
        }
    }

    fn follow_budget(&mut self, now: Time, name: &Name, apps: &[Name], needed: u32) {
        let (entry, mut ready) = (self.budgets.entry(name.clone()), 0);
        let index = entry.index();
        entry.or_insert_with(|| {
            for app in apps {
                self.apps[app].budgets.push(index);
                ready += self.apps[app].ready();
            }
            Budget { ready, needed: 0 }
        });
        self.update_budget(now, index, |budget| budget.needed = needed);
    }

    fn update(&mut self, now: Time, name: &Name, change: impl FnOnce(&mut App)) {
        let app = self.apps.entry(name.clone()).or_default();
        let before = app.ready();
        change(app);
        if self.has_started {
            app.measure(now);
        }
        let after = app.ready();
        for index in app.budgets.clone() {
            self.update_budget(now, index, |budget| budget.ready = budget.ready + after - before);
        }
    }

    fn update_budget(&mut self, now: Time, index: usize, change: impl FnOnce(&mut Budget)) {
        let budget = &mut self.budgets[index];
        self.budgets_short -= usize::from(budget.ready < budget.needed);
        change(budget);
        self.budgets_short += usize::from(budget.ready < budget.needed);
        self.below_budget.set(now, self.budgets_short > 0);
    }

    pub fn finish(self, now: Time, metrics: &mut Metrics) {
        let whole = metrics.whole();
        whole.add(Metric::ReplicasEvicted, self.evicted);
        whole.add(Metric::ReplicasKilled, self.killed);
        whole.add(Metric::DrainsFailed, self.drains_failed);
        whole.add(Metric::DrainsUnfinished, self.drains_unfinished);
        whole.set(
            Metric::TimeBelowBudget,
            (!self.budgets.is_empty()).then(|| self.below_budget.read(now).as_secs_f64()),
        );
        whole.set(Metric::BudgetsUnmet, (!self.budgets.is_empty()).then_some(self.budgets_short as f64));
        whole.add(Metric::OutagesUnfinished, self.apps.values().filter(|app| app.is_down()).count() as u64);
        let kept_apps = self.apps.values().filter(|app| !app.is_daemon);
        whole.set(Metric::MinReady, kept_apps.filter_map(|app| app.fewest).min().map(f64::from));
        for (name, app) in &self.apps {
            let own = metrics.of(name);
            own.set(Metric::OutagesUnfinished, f64::from(u8::from(app.is_down())));
            own.set(Metric::MinReady, app.fewest.map(f64::from));
            own.set(Metric::OutageTime, app.outage.read(now).as_secs_f64());
        }
    }
}
