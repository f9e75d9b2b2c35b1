//! The work on the fleet. It knows nothing of lifecycles: it hears what role each instance has, and when to cut.
//!
//! This is the hot loop. A piece of work costs no allocation, timer or event. The other parts hear only of losses, and
//! of the instances that they wait on turning busy or idle.

mod agenda;
mod arrivals;
mod flow;
mod free_times;
mod gauges;
mod load;
mod replicas;
mod roster;
mod station;
mod stopwatch;
#[cfg(test)]
mod stretch_tests;
#[cfg(test)]
mod tests;
mod windows;

use std::collections::BTreeMap;

use asgsim_kernel::{Seed, Time};
use asgsim_scenario::{Algorithm, Footprint, InstanceId, Name, Scenario, WorkKind, Worker};
use indexmap::IndexSet;
use slotmap::SecondaryMap;
use thin_vec::ThinVec;

use self::agenda::Agenda;
use self::flow::Flow;
use self::gauges::Headcount;
pub(crate) use self::gauges::{Gauge, Gauges, Meters};
use self::load::Load;
use self::replicas::SeatedReplica;
use self::stopwatch::{Stopwatch, Windows};
use crate::cx::{Cx, LIFECYCLE_LOG};
use crate::event::{EventKind, LossCause, Rejections, WorkSummary};
use crate::keys::{Key, ReplicaKey};
use crate::notice::{Change, Held, HeldWork, Role, Traffic};

/// How many arrivals and completions one call handles, so that a driver stays responsive.
const BATCH: u32 = 1 << 16;

/// An instance's or a replica's place in every workload's tables. It is reused once that is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Seat(u32);

impl Seat {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// The seats that a workload runs on: those of the instances, or those of one app's replicas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pool(usize);

impl Pool {
    const INSTANCES: Self = Self(0);

    fn of(app: Option<&Name>, serving_apps: &IndexSet<Name>) -> Self {
        app.and_then(|app| serving_apps.get_index_of(app)).map_or(Self::INSTANCES, |index| Self(index + 1))
    }
}

/// The instance in a seat, or a replica on that instance.
#[derive(Clone)]
struct Occupant {
    key: Key,
    pool: Pool,
    seated: Option<Box<SeatedReplica>>,
    role: Role,
    /// Whether a handler has told it to ask for no more jobs. That lasts until it next enters service.
    has_stopped_polling: bool,
}

/// Work that was cut off on one instance.
#[derive(Clone)]
struct Loss {
    seat: Seat,
    workload: Name,
    count: u64,
    cause: LossCause,
}

/// What all the workloads write to.
#[derive(Clone, Default)]
struct Ledger {
    /// The windows of all timed workloads together, if there are several.
    pooled: Option<Windows>,
    /// The instances that have turned busy or idle, of those for which that is reported.
    turned: Vec<Seat>,
    losses: Vec<Loss>,
    rejections: Vec<Rejections>,
}

#[derive(Clone)]
pub(crate) struct Work {
    flows: Vec<Flow>,
    /// When each flow is next due.
    agenda: Agenda,
    /// The sum of the flows' peaks, and the flows that have changed since it was worked out.
    footprint: Footprint,
    changed_flows: Vec<usize>,
    loads: Vec<Load>,
    /// When the rate of any load next changes.
    next_load_change: Time,
    seats: SecondaryMap<Key, Seat>,
    occupants: Vec<Occupant>,
    vacant: Vec<Seat>,
    /// The apps that any workload runs on.
    serving_apps: IndexSet<Name>,
    replica_seats: BTreeMap<ReplicaKey, Seat>,
    /// The seats of the replicas on each instance.
    replica_seats_on: SecondaryMap<Key, ThinVec<Seat>>,
    /// One for each pool.
    heads: Vec<Headcount>,
    gauges: Gauges,
    ledger: Ledger,
}

impl Work {
    pub fn new(scenario: &Scenario, seed: Seed) -> Self {
        let algorithm = scenario.load_balancer.as_ref().map_or(Algorithm::RoundRobin, |balancer| balancer.algorithm);
        let end = scenario.duration.map_or(Time::NEVER, |duration| Time::ZERO + duration);
        let are_jobs_watched = scenario.workloads.iter().any(|workload| workload.worker != Worker::default())
            || scenario.ecs.as_ref().is_some_and(|ecs| ecs.managed_scaling().is_some());
        let (loads, flows): (Vec<_>, Vec<_>) = scenario.workloads.iter().partition(|load| load.kind == WorkKind::Load);
        let serving_apps: IndexSet<_> = scenario.workloads.iter().filter_map(|it| it.served_by.clone()).collect();
        let pool = |workload: &asgsim_scenario::Workload| Pool::of(workload.served_by.as_ref(), &serving_apps);
        let flow = |workload: &asgsim_scenario::Workload| {
            let seed = seed.named("workload").named(workload.name.as_str());
            Flow::new(workload, pool(workload), algorithm, are_jobs_watched, end, scenario.percentile_window, seed)
        };
        let mut work = Self {
            agenda: Agenda::new(flows.len()),
            footprint: Footprint::default(),
            changed_flows: Vec::new(),
            flows: flows.into_iter().map(flow).collect(),
            loads: loads.into_iter().map(|workload| Load::new(workload, pool(workload))).collect(),
            next_load_change: Time::NEVER,
            seats: SecondaryMap::new(),
            occupants: Vec::new(),
            vacant: Vec::new(),
            heads: vec![Headcount::default(); serving_apps.len() + 1],
            serving_apps,
            replica_seats: BTreeMap::new(),
            replica_seats_on: SecondaryMap::new(),
            gauges: Gauges::default(),
            ledger: Ledger::default(),
        };
        if work.stopwatches().count() > 1 {
            work.ledger.pooled = Some(Windows::new(scenario.percentile_window));
        }
        for index in 0..work.flows.len() {
            work.note_changed(index);
        }
        work.plan_load_change();
        work
    }

    /// Whether any workload has drawn something that another seed could change.
    pub fn depends_on_seed(&self) -> bool {
        self.flows.iter().any(Flow::depends_on_seed)
    }

    /// Puts on the starting fleet the work that would be in flight there.
    pub fn fill(&mut self) {
        self.for_each_flow(Flow::fill);
    }

    /// Follows a change to an instance. Any losses are left to [`announce_losses`](Self::announce_losses).
    #[inline]
    pub fn hear(&mut self, now: Time, key: Key, change: &Change) {
        if !self.serving_apps.is_empty() {
            self.hear_for_replicas(now, key, change);
        }
        match (change, self.seats.get(key).copied()) {
            (Change::Role(role), Some(seat)) => self.assign(seat, *role, now),
            (Change::Role(role), None) if (role.in_service || role.takes_jobs) && self.is_modelled() => {
                let seat = self.take_seat(key, Pool::INSTANCES, None);
                self.seats.insert(key, seat);
                self.assign(seat, *role, now);
            }
            (Change::WorkCutOff(kinds, cause), Some(seat)) => self.cut(seat, kinds, *cause, now),
            (Change::Forgotten, Some(seat)) => {
                debug_assert!(self.held_by(key).is_idle(), "a terminated instance still holds work");
                self.assign(seat, Role::default(), now);
                self.seats.remove(key);
                self.vacant.push(seat);
            }
            _ => {}
        }
    }

    /// Has an instance ask for no more jobs.
    pub fn stop_polling(&mut self, now: Time, key: Key) {
        if let Some(&seat) = self.seats.get(key) {
            let occupant = &mut self.occupants[seat.index()];
            occupant.has_stopped_polling = true;
            let role = occupant.role;
            self.assign(seat, role, now);
        }
    }

    /// Gracefully closes one in `parts` of an instance's connections.
    pub fn close_connections(&mut self, now: Time, key: Key, parts: u32) {
        let Some(&seat) = self.seats.get(key) else { return };
        let mut open = 0;
        self.for_each_flow(|flow, ledger| {
            if flow.workload.kind == WorkKind::Connections {
                let closed_before = open / parts;
                open += flow.held_by(seat);
                flow.close(seat, open / parts - closed_before, now, ledger);
            }
        });
    }

    /// Ends arrivals and counts all work as unfinished, except that on the instances that are followed.
    pub fn stop(&mut self, now: Time, is_followed: impl Fn(Key) -> bool) {
        self.read(now);
        self.loads.iter_mut().for_each(Load::stop);
        self.plan_load_change();
        let is_followed = |it: &Occupant| is_followed(it.key) || it.seated.as_ref().is_some_and(|it| it.is_terminating);
        let followed: Vec<_> = self.occupants.iter().map(is_followed).collect();
        let longest = self.flows.iter().filter_map(|flow| flow.stopwatch.as_ref()?.longest_latency()).max();
        self.for_each_flow(|flow, ledger| flow.stop(now, |seat| followed[seat.index()], longest, ledger));
    }

    /// Does the work that is due by `until`. Returns the time at which it broke off, if it did: for the other parts to
    /// hear of something, or after a batch.
    pub fn advance(&mut self, until: Time) -> Option<Time> {
        let (mut budget, mut may_be_interrupted) = (BATCH, None);
        loop {
            let at = self.next_at();
            if at > until || at == Time::NEVER {
                return None;
            }
            if at < self.agenda.next_at() {
                self.read(at);
                self.loads.iter_mut().for_each(|load| load.advance(at));
                self.plan_load_change();
                return Some(at);
            }
            // Workloads take turns, so only between turns is it known that none has an earlier arrival to come.
            if let Some(pooled) = &mut self.ledger.pooled {
                pooled.pass(at);
            }
            let horizon = until.min(self.next_load_change);
            let reached = if *may_be_interrupted.get_or_insert_with(|| self.flows.iter().any(Flow::is_watched))
                || self.flows.len() == 1
            {
                self.advance_first(horizon, &mut budget)
            } else {
                self.advance_each(horizon, &mut budget)
            };
            if budget == 0 || !self.ledger.turned.is_empty() {
                return Some(reached);
            }
        }
    }

    /// Advances the workload that is due first. It may not pass another, since the engine may have to step in after any
    /// piece.
    fn advance_first(&mut self, until: Time, budget: &mut u32) -> Time {
        let (first, others_due) = self.agenda.first();
        let reached = self.flows[first].advance(until.min(others_due), budget, &mut self.ledger);
        self.note_changed(first);
        reached
    }

    /// Advances each workload in turn through the same stretch of time, which keeps its tables in the processor's cache.
    fn advance_each(&mut self, until: Time, budget: &mut u32) -> Time {
        let until = self.flows.iter().map(|flow| flow.end_of_turn(self.flows.len())).fold(until, Time::min);
        let (mut reached, mut unspent) = (Time::ZERO, u32::MAX);
        self.for_each_flow(|flow, ledger| reached = reached.max(flow.advance(until, &mut unspent, ledger)));
        *budget = budget.saturating_sub(u32::MAX - unspent);
        reached
    }

    /// Emits the losses and the rejections since the last call.
    pub fn announce_losses(&mut self, cx: &mut Cx, id_of: impl Fn(Key) -> InstanceId) {
        if self.ledger.losses.is_empty() && self.ledger.rejections.is_empty() {
            return;
        }
        for Loss { seat, workload, count, cause } in self.ledger.losses.drain(..) {
            let occupant = &self.occupants[seat.index()];
            let instance =
                occupant.seated.as_ref().map_or_else(|| id_of(occupant.key), |seated| seated.instance.clone());
            tracing::info!(target: LIFECYCLE_LOG, %instance, %workload, count, %cause, "work is lost");
            cx.emit(EventKind::WorkLost { instance, workload, count, cause });
        }
        self.ledger.rejections.drain(..).for_each(|rejections| cx.emit(EventKind::WorkRejected(rejections)));
    }

    /// The instances that have turned busy or idle since the last call. Some may be gone since.
    pub fn take_idle_changes(&mut self) -> Vec<Key> {
        self.ledger.turned.drain(..).map(|seat| self.occupants[seat.index()].key).collect()
    }

    /// The memory that the work takes. A workload's tables do not shrink, so each counts at its peak.
    pub fn footprint(&mut self) -> Footprint {
        while let Some(index) = self.changed_flows.pop() {
            let flow = &mut self.flows[index];
            flow.has_changed = false;
            self.footprint = self.footprint - flow.peak + flow.note_peak();
        }
        self.footprint
    }

    fn take_seat(&mut self, key: Key, pool: Pool, seated: Option<Box<SeatedReplica>>) -> Seat {
        let occupant = Occupant { key, pool, seated, role: Role::default(), has_stopped_polling: false };
        let seat = self.vacant.pop().unwrap_or(Seat(self.occupants.len() as u32));
        if seat.index() < self.occupants.len() {
            self.occupants[seat.index()] = occupant;
        } else {
            self.occupants.push(occupant);
            self.flows.iter_mut().for_each(Flow::add_station);
        }
        seat
    }

    fn assign(&mut self, seat: Seat, mut role: Role, now: Time) {
        let occupant = &mut self.occupants[seat.index()];
        let (old, pool) = (occupant.role, occupant.pool);
        let enters_service = role.in_service && !old.in_service;
        if enters_service {
            occupant.has_stopped_polling = false;
        }
        role.takes_jobs &= !occupant.has_stopped_polling;
        if role == old {
            return;
        }
        occupant.role = role;
        self.read(now);
        let heads = &mut self.heads[pool.0];
        let was_failing_open = heads.is_failing_open();
        heads.replace(old, role);
        let failing_open = heads.is_failing_open();
        let affects_everyone = failing_open != was_failing_open && heads.has_last_resorts();
        for index in if affects_everyone { 0..self.occupants.len() } else { seat.index()..seat.index() + 1 } {
            let Occupant { role, pool, .. } = self.occupants[index];
            let routed = role.traffic == Traffic::Routed || (role.traffic == Traffic::LastResort && failing_open);
            self.for_each_flow(|flow, ledger| {
                if flow.pool == pool {
                    flow.assign(Seat(index as u32), role, routed, now, ledger)
                }
            });
        }
    }

    fn cut(&mut self, seat: Seat, kinds: &[WorkKind], cause: LossCause, now: Time) {
        self.for_each_flow(|flow, ledger| {
            if kinds.contains(&flow.workload.kind) {
                flow.cut(seat, cause, now, ledger);
            }
        });
    }

    fn for_each_flow(&mut self, mut change: impl FnMut(&mut Flow, &mut Ledger)) {
        for index in 0..self.flows.len() {
            change(&mut self.flows[index], &mut self.ledger);
            self.note_changed(index);
        }
    }

    /// Keeps the agenda and the footprint in step with a flow, so that a step need not look at all the others.
    fn note_changed(&mut self, index: usize) {
        let flow = &mut self.flows[index];
        self.agenda.set(index, flow.next_at());
        if !std::mem::replace(&mut flow.has_changed, true) {
            self.changed_flows.push(index);
        }
    }

    fn stopwatches(&self) -> impl Iterator<Item = &Stopwatch> {
        self.flows.iter().filter_map(|flow| flow.stopwatch.as_ref())
    }

    fn plan_load_change(&mut self) {
        self.next_load_change = self.loads.iter().map(Load::next_at).min().unwrap_or(Time::NEVER);
    }
}

/// What the other parts read.
impl Work {
    pub fn is_modelled(&self) -> bool {
        !self.flows.is_empty() || !self.loads.is_empty()
    }

    /// How many workloads are counted piece by piece, and so keep something for each instance.
    pub fn counted_workloads(&self) -> usize {
        self.flows.len()
    }

    /// How many jobs an instance runs itself, and not on a replica.
    pub fn jobs_on(&self, key: Key) -> u32 {
        self.seats.get(key).map_or(0, |seat| self.jobs_of_instances().map(|flow| flow.held_by(*seat)).sum())
    }

    /// For each workload of such jobs, how many wait, and how many an instance runs at once.
    pub fn queued_jobs(&self) -> impl Iterator<Item = (u64, u32)> {
        self.jobs_of_instances().map(|flow| (flow.queued_jobs(), flow.workload.slots))
    }

    fn jobs_of_instances(&self) -> impl Iterator<Item = &Flow> {
        self.flows.iter().filter(|flow| flow.workload.kind == WorkKind::Jobs && flow.pool == Pool::INSTANCES)
    }

    pub fn seated_replicas(&self) -> u64 {
        self.replica_seats.len() as u64
    }

    /// The workload that has taken the most memory.
    pub fn largest(&self) -> Option<&Name> {
        self.flows.iter().max_by_key(|flow| flow.peak).map(|flow| &flow.workload.name)
    }

    /// Like [`read`](Meters::read), but it stores nothing, because each stored reading adds a rounding.
    pub fn peek(&self, now: Time) -> Gauges {
        self.gauges.extended(now, &self.heads, &self.flows, &self.loads)
    }

    /// How many pieces have arrived so far.
    pub fn arrived(&self) -> u64 {
        self.flows.iter().map(Flow::arrived).sum()
    }

    /// What became of the work so far, if there is any.
    pub fn summary(&self) -> Option<WorkSummary> {
        let workloads: Vec<_> = self.flows.iter().map(Flow::counts).collect();
        let times = match &self.ledger.pooled {
            Some(pooled) => Stopwatch::merged(self.stopwatches(), pooled.clone()).times(),
            None => workloads.iter().find_map(|counts| counts.times).unwrap_or_default(),
        };
        self.is_modelled().then(|| WorkSummary {
            workloads,
            loads: self.loads.iter().map(Load::totals).collect(),
            times,
        })
    }
}

impl Meters for Work {
    fn read(&mut self, now: Time) -> &Gauges {
        self.loads.iter_mut().for_each(|load| load.count_until(now, self.heads[load.pool.0].sharing_traffic()));
        self.gauges.advance(now, &self.heads, &mut self.flows, &self.loads);
        &self.gauges
    }

    fn next_at(&self) -> Time {
        self.agenda.next_at().min(self.next_load_change)
    }

    fn unfinished_jobs(&self, workload: &Name) -> u64 {
        self.flows.iter().find(|flow| flow.workload.name == *workload).map_or(0, Flow::held)
    }
}

impl HeldWork for Work {
    fn held_by(&self, key: Key) -> Held {
        let mut held = Held::default();
        for seat in self.seats.get(key).into_iter().chain(self.replica_seats_on.get(key).into_iter().flatten()) {
            for flow in &self.flows {
                *match flow.workload.kind {
                    WorkKind::Jobs => &mut held.jobs,
                    WorkKind::Connections => &mut held.connections,
                    _ => &mut held.requests,
                } += u64::from(flow.held_by(*seat));
            }
        }
        held
    }
}
