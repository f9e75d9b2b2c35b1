//! How many replicas of each app and each budget are ready, against how many must be. An ECS service's floor is a
//! budget of its own.

use std::collections::BTreeMap;

use asgsim_engine::event::{AppChange, BudgetChange, ReplicaChange, ReplicaState};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::Name;

/// What a gauge counts the replicas of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    App,
    Budget,
    /// An ECS service, against its floor.
    Floor,
}

/// The ready replicas of one app, or of all the apps of one budget.
#[derive(Debug)]
pub struct Gauge {
    pub scope: Scope,
    pub name: Name,
    /// In the group and outside it.
    pub ready: u32,
    /// How many the app wants, or the budget needs.
    pub target: u32,
    /// The most that were ready at once.
    pub most_ready: u32,
    /// For an ECS service that is no daemon, the fewest healthy tasks that a drain may leave.
    pub floor: Option<u32>,
    /// For an app, how many replicas wait for a node.
    pub pending: u32,
    /// Whether it is a daemon's, whose replicas come and go with the nodes as a matter of course.
    pub follows_nodes: bool,
    ready_elsewhere: u32,
    /// For an app, the places of the budgets that cover it.
    budgets: Vec<usize>,
    /// The least that `ready` has been, as a share of the `target`.
    lowest_share: f64,
    short_since: Option<Time>,
    time_short: Span,
}

/// A gauge for each app and each budget.
#[derive(Debug, Default)]
pub struct Readiness {
    gauges: Vec<Gauge>,
    apps: BTreeMap<Name, usize>,
    budgets: BTreeMap<Name, usize>,
    /// The places of the gauges that the last event changed.
    changed: Vec<usize>,
}

impl Gauge {
    /// Whether the app has no replica ready, or the budget has fewer than it needs.
    pub fn is_short(&self) -> bool {
        self.ready < if self.scope == Scope::App { self.target.min(1) } else { self.target }
    }

    /// For how long it has been short, by `now`.
    pub fn time_short(&self, now: Time) -> Span {
        self.time_short + self.short_since.map_or(Span::ZERO, |since| now - since)
    }

    /// Whether it is that of an app that some disruption budget covers.
    pub fn has_budget(&self) -> bool {
        !self.budgets.is_empty() && self.floor.is_none()
    }

    fn new(scope: Scope, name: Name) -> Self {
        Self {
            scope,
            name,
            ready: 0,
            target: 0,
            most_ready: 0,
            floor: None,
            pending: 0,
            follows_nodes: false,
            ready_elsewhere: 0,
            budgets: Vec::new(),
            lowest_share: f64::INFINITY,
            short_since: None,
            time_short: Span::ZERO,
        }
    }

    /// Takes its counts as they are `now`, and says whether it has become short or ceased to be.
    fn measure(&mut self, now: Time) -> bool {
        let was_short = self.short_since.is_some();
        (self.time_short, self.short_since) = (self.time_short(now), self.is_short().then_some(now));
        self.most_ready = self.most_ready.max(self.ready);
        if self.target > 0 {
            self.lowest_share = self.lowest_share.min(f64::from(self.ready) / f64::from(self.target));
        }
        was_short != self.is_short()
    }
}

impl Readiness {
    /// Each keeps its place for the whole run.
    pub fn gauges(&self) -> &[Gauge] {
        &self.gauges
    }

    /// The places of the gauges that the last event changed.
    pub fn changed(&self) -> &[usize] {
        &self.changed
    }

    pub fn app(&self, name: &Name) -> Option<&Gauge> {
        self.apps.get(name).map(|place| &self.gauges[*place])
    }

    /// The place of the gauge whose chart shows this one. A floor is drawn with its service.
    pub fn charted_with(&self, place: usize) -> usize {
        let gauge = &self.gauges[place];
        if gauge.scope == Scope::Floor { self.apps[&gauge.name] } else { place }
    }

    /// The places of all the gauges: first those that were short for longest, and then those that fell furthest.
    pub fn worst_first(&self, now: Time) -> Vec<usize> {
        let mut places = Vec::from_iter(0..self.gauges.len());
        places.sort_by(|one, other| {
            let (one, other) = (&self.gauges[*one], &self.gauges[*other]);
            other.time_short(now).cmp(&one.time_short(now)).then(one.lowest_share.total_cmp(&other.lowest_share))
        });
        places
    }

    pub(super) fn begin_event(&mut self) {
        self.changed.clear();
    }

    /// The starting replicas have all been listed, so every gauge is to be measured for the first time.
    pub(super) fn start(&mut self) {
        self.changed = Vec::from_iter(0..self.gauges.len());
    }

    pub(super) fn follow_app(&mut self, change: &AppChange) {
        let place = *self.apps.entry(change.app.clone()).or_insert_with(|| {
            self.gauges.push(Gauge::new(Scope::App, change.app.clone()));
            self.gauges.len() - 1
        });
        let gauge = &mut self.gauges[place];
        (gauge.target, gauge.follows_nodes) = (change.replicas, change.kind.is_daemon());
        gauge.floor = change.bounds.map(|bounds| bounds.floor);
        let before = std::mem::replace(&mut gauge.ready_elsewhere, change.ready_elsewhere);
        self.shift(place, change.ready_elsewhere, before);
        if let Some(bounds) = change.bounds {
            self.set_needed(Scope::Floor, &change.app, std::slice::from_ref(&change.app), bounds.floor);
        }
    }

    pub(super) fn follow_budget(&mut self, BudgetChange { budget, needed }: &BudgetChange) {
        self.set_needed(Scope::Budget, &budget.name, &budget.apps, *needed);
    }

    fn set_needed(&mut self, scope: Scope, name: &Name, apps: &[Name], needed: u32) {
        let place = *self.budgets.entry(name.clone()).or_insert_with(|| {
            let (place, mut gauge) = (self.gauges.len(), Gauge::new(scope, name.clone()));
            for app in apps.iter().filter_map(|app| self.apps.get(app)) {
                self.gauges[*app].budgets.push(place);
                gauge.ready += self.gauges[*app].ready;
            }
            self.gauges.push(gauge);
            place
        });
        self.gauges[place].target = needed;
        self.changed.push(place);
    }

    pub(super) fn follow_replica(&mut self, change: &ReplicaChange) {
        let (was_ready, is_ready) = (change.from == Some(ReplicaState::Ready), change.to == ReplicaState::Ready);
        let (was_pending, is_pending) =
            (change.from == Some(ReplicaState::Pending), change.to == ReplicaState::Pending);
        if was_pending != is_pending {
            let gauge = &mut self.gauges[self.apps[&change.app]];
            gauge.pending = gauge.pending + u32::from(is_pending) - u32::from(was_pending);
        }
        if was_ready != is_ready {
            self.shift(self.apps[&change.app], is_ready.into(), was_ready.into());
        }
    }

    /// Measures the gauges that the event has changed, and calls `on_turn` with each that has become short or ceased
    /// to be.
    pub(super) fn measure(&mut self, now: Time, mut on_turn: impl FnMut(&Gauge)) {
        for place in &self.changed {
            if self.gauges[*place].measure(now) {
                on_turn(&self.gauges[*place]);
            }
        }
    }

    fn shift(&mut self, app: usize, gained: u32, lost: u32) {
        self.changed.push(app);
        self.changed.extend(&self.gauges[app].budgets);
        for place in &self.changed {
            self.gauges[*place].ready = self.gauges[*place].ready + gained - lost;
        }
    }
}
