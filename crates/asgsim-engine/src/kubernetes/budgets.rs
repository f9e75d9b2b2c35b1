//! Disruption budgets: what each allows, and the evictions that wait for it.
//!
//! A drain retries a refused eviction every few seconds, but no timer runs for that while the answer cannot change. Once
//! a budget would allow one, it sets one timer, for the moment at which the first of the waiting evictions is retried.

use std::collections::BTreeSet;

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{AppKind, DisruptionBudget, Kubernetes, Name, UnhealthyPodEvictionPolicy};
use smallvec::SmallVec;

use crate::cluster::{App, Cluster, Phase};
use crate::cx::Cx;
use crate::event::{BudgetChange, EventKind, Hold, HoldReason};
use crate::keys::{AppKey, BudgetKey, DrainKey, ReplicaKey};
use crate::orchestrator::{Blockage, Limits};
use crate::timer::KubernetesTimer;

/// Every drain's time between retries divides this, so the retries repeat with this period.
const CYCLE: Span = Span::from_secs(10);

#[derive(Clone)]
pub(super) struct Budgets {
    budgets: Vec<Budget>,
    /// For each app, the budgets that cover it and what it last added to their counts.
    of_app: Vec<(SmallVec<[BudgetKey; 1]>, Counts)>,
}

#[derive(Clone)]
pub(super) struct Budget {
    settings: DisruptionBudget,
    /// Whether it takes a share of a controller that has no scale, and so allows nothing.
    lacks_scale: bool,
    counts: Counts,
    announced: Option<u32>,
    /// The refused evictions of replicas that are not Ready, and of those that are, by when in the cycle they are retried.
    waiting: [BTreeSet<(Span, Eviction)>; 2],
    retry: Option<TimerId>,
    last_refusal: Option<Time>,
    blockage: Blockage,
}

/// One drain's attempt to evict one replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Eviction {
    /// Of those that are tried at one instant, the lowest goes first.
    pub lot: u64,
    pub replica: ReplicaKey,
    pub drain: DrainKey,
    pub is_ready: bool,
    pub first_tried: Time,
    pub retried_every: Span,
}

/// The answer to an eviction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Granted,
    /// It may be granted later.
    Refused(BudgetKey),
    /// Several budgets cover the replica, which is an error however generous they are.
    Overlap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Counts {
    /// The replicas that its apps' controllers want. Bare pods add nothing.
    scale: u32,
    /// All that its apps want.
    wanted: u32,
    healthy: u32,
    pending: u32,
    /// Those that are starting, and those whose replacement waits for them to stop.
    coming: u32,
}

impl Counts {
    fn of(app: &App) -> Self {
        let awaited = if app.spec.kind == AppKind::StatefulSet { app.count(Phase::Terminating) } else { 0 };
        Self {
            scale: if app.spec.kind.is_scalable() { app.wanted() } else { 0 },
            wanted: app.wanted(),
            healthy: app.ready(),
            pending: app.count(Phase::Pending),
            coming: app.on_their_way() + awaited,
        }
    }

    /// These sums, with one app's part changed from `old` to `new`.
    fn replacing(self, old: Self, new: Self) -> Self {
        let sum = |part: fn(Self) -> u32| part(self) - part(old) + part(new);
        Self {
            scale: sum(|it| it.scale),
            wanted: sum(|it| it.wanted),
            healthy: sum(|it| it.healthy),
            pending: sum(|it| it.pending),
            coming: sum(|it| it.coming),
        }
    }
}

impl Budget {
    pub fn name(&self) -> &Name {
        &self.settings.name
    }

    fn needed(&self) -> u32 {
        self.settings.needed_of(self.counts.scale)
    }

    fn can_be_worked_out(&self) -> bool {
        !self.settings.needs_scale() || (!self.lacks_scale && self.counts.scale > 0)
    }

    pub fn allowed(&self) -> u32 {
        if self.can_be_worked_out() { self.counts.healthy.saturating_sub(self.needed()) } else { 0 }
    }

    fn grants(&self, is_ready: bool) -> bool {
        let always = self.settings.unhealthy_pod_eviction_policy == UnhealthyPodEvictionPolicy::AlwaysAllow;
        let is_healthy = self.can_be_worked_out() && (1..=self.counts.healthy).contains(&self.needed());
        self.allowed() > 0 || (!is_ready && (always || is_healthy))
    }

    /// Why it allows no eviction, unless it allows one.
    fn reason(&self) -> Option<HoldReason> {
        Some(match self.counts {
            _ if self.allowed() > 0 => return None,
            Counts { wanted, .. } if !self.can_be_worked_out() || self.needed() >= wanted => HoldReason::NeedsAll,
            Counts { coming: 1.., .. } => HoldReason::Starting,
            Counts { pending: 1.., .. } => HoldReason::NoRoom,
            _ => HoldReason::Unhealthy,
        })
    }

    /// The first waiting eviction that it would grant, from a moment on, and when that is retried.
    fn next_retry(&self, from: Time) -> Option<(Time, Eviction)> {
        let cycle_began = from.floor_to(CYCLE);
        let first_of = |is_ready: bool| {
            let waiting = Some(&self.waiting[usize::from(is_ready)]).filter(|_| self.grants(is_ready))?;
            let (_, first) = *waiting.first()?;
            let in_this_cycle = waiting.range((from - cycle_began, Eviction::before_all(first))..).next();
            let (began, (offset, eviction)) = match in_this_cycle {
                Some(next) => (cycle_began, *next),
                None => (cycle_began + CYCLE, *waiting.first()?),
            };
            Some((began + offset, eviction))
        };
        first_of(false).into_iter().chain(first_of(true)).min()
    }

    fn plan_retry(&mut self, cx: &mut Cx, key: BudgetKey) {
        let from = cx.now() + Span::from_nanos((self.last_refusal == Some(cx.now())).into());
        let at = self.next_retry(from).map(|(at, _)| at);
        if at != self.retry.map(TimerId::at) {
            cx.cancel(self.retry.take());
            self.retry = at.map(|at| cx.set_timer(at, KubernetesTimer::Retry(key)));
        }
    }
}

impl Eviction {
    /// No eviction that a budget refuses has this lot.
    fn before_all(like: Self) -> Self {
        Self { lot: 0, ..like }
    }

    /// When in the cycle it is retried.
    fn offsets(self) -> impl Iterator<Item = Span> {
        let first = self.first_tried - self.first_tried.floor_to(self.retried_every);
        (0..).map(move |retries| first + self.retried_every * retries).take_while(|offset| *offset < CYCLE)
    }
}

impl Budgets {
    pub fn new(kubernetes: &Kubernetes, cluster: &Cluster) -> Self {
        let index_of = |app: &Name| cluster.find_app(app).expect("a budget's apps exist").index();
        let mut of_app = vec![(SmallVec::new(), Counts::default()); kubernetes.apps.len()];
        let budget = |(key, settings): (u32, &DisruptionBudget)| {
            settings.apps.iter().for_each(|app| of_app[index_of(app)].0.push(BudgetKey(key)));
            let mut kinds = settings.apps.iter().map(|app| kubernetes.apps[index_of(app)].kind);
            Budget {
                settings: settings.clone(),
                lacks_scale: kinds.any(|kind| !kind.is_scalable() && kind != AppKind::Pod),
                counts: Counts::default(),
                announced: None,
                waiting: Default::default(),
                retry: None,
                last_refusal: None,
                blockage: Blockage::default(),
            }
        };
        Self { budgets: (0..).zip(&kubernetes.pod_disruption_budgets).map(budget).collect(), of_app }
    }

    /// Counts the starting replicas, and tells of each budget.
    pub fn start(&mut self, cx: &mut Cx, cluster: &Cluster) {
        cluster.apps().for_each(|(app, _)| _ = self.recount(cx.now(), cluster, app));
        (0..self.budgets.len() as u32).for_each(|key| self.review(cx, BudgetKey(key)));
    }

    /// Follows a change to an app's replicas, or to how many it wants.
    pub fn follow(&mut self, cx: &mut Cx, cluster: &Cluster, app: AppKey) {
        if self.recount(cx.now(), cluster, app) {
            self.of_app[app.index()].0.clone().into_iter().for_each(|key| self.review(cx, key));
        }
    }

    /// Says whether any count has changed.
    fn recount(&mut self, now: Time, cluster: &Cluster, app: AppKey) -> bool {
        let (keys, counts) = &mut self.of_app[app.index()];
        let old = std::mem::replace(counts, Counts::of(&cluster[app]));
        for key in keys {
            let budget = &mut self.budgets[key.index()];
            budget.counts = budget.counts.replacing(old, *counts);
            budget.blockage.set(now, budget.reason());
        }
        old != *counts
    }

    fn review(&mut self, cx: &mut Cx, key: BudgetKey) {
        let budget = &mut self.budgets[key.index()];
        let needed = budget.needed();
        if budget.announced.replace(needed) != Some(needed) {
            cx.emit(EventKind::Budget(Box::new(BudgetChange { budget: budget.settings.clone(), needed })));
        }
        budget.plan_retry(cx, key);
    }

    pub fn get(&self, key: BudgetKey) -> &Budget {
        &self.budgets[key.index()]
    }

    pub fn covering(&self, app: AppKey) -> impl ExactSizeIterator<Item = &Budget> {
        self.of_app[app.index()].0.iter().map(|key| self.get(*key))
    }

    /// What the eviction of a replica would be told now.
    pub fn answer(&self, cluster: &Cluster, key: ReplicaKey) -> Answer {
        let replica = &cluster[key];
        match self.of_app[replica.app.index()].0[..] {
            _ if !replica.has_started() || replica.phase == Phase::Terminating => Answer::Granted,
            [] => Answer::Granted,
            [budget] if self.get(budget).grants(replica.phase == Phase::Ready) => Answer::Granted,
            [budget] => Answer::Refused(budget),
            _ => Answer::Overlap,
        }
    }

    /// Has a refused eviction wait until its budget would grant it.
    pub fn enqueue(&mut self, cx: &mut Cx, key: BudgetKey, eviction: Eviction) {
        let budget = &mut self.budgets[key.index()];
        if eviction.first_tried == cx.now() {
            budget.last_refusal = Some(cx.now());
        }
        cx.dice().note(budget.waiting.iter().any(|others| !others.is_empty()));
        budget.waiting[usize::from(eviction.is_ready)].extend(eviction.offsets().map(|offset| (offset, eviction)));
        budget.plan_retry(cx, key);
    }

    pub fn dequeue(&mut self, cx: &mut Cx, key: BudgetKey, eviction: Eviction) {
        let budget = &mut self.budgets[key.index()];
        for offset in eviction.offsets() {
            budget.waiting[usize::from(eviction.is_ready)].remove(&(offset, eviction));
        }
        budget.plan_retry(cx, key);
    }

    /// The next eviction that is retried now and granted. Once there is none, the others have been refused again.
    pub fn next_granted(&mut self, cx: &mut Cx, key: BudgetKey) -> Option<Eviction> {
        let (budget, now) = (&mut self.budgets[key.index()], cx.now());
        let granted = budget.next_retry(now).filter(|(at, _)| *at == now).map(|(_, eviction)| eviction);
        if granted.is_none() {
            budget.last_refusal = Some(now);
            budget.plan_retry(cx, key);
        }
        granted
    }
}

impl Limits for Budgets {
    type Key = BudgetKey;

    fn blockage(&self, key: BudgetKey) -> &Blockage {
        &self.get(key).blockage
    }

    fn hold(&self, key: BudgetKey, lasted: Span, reason: HoldReason) -> Hold {
        Hold::Budget { budget: self.get(key).name().clone(), lasted, reason }
    }
}
