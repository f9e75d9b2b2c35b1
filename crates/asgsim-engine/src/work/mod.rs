//! The work on the fleet. It knows nothing of lifecycles: the engine says what role each instance has, and when to cut.
//!
//! This is the hot loop. A piece of work costs no allocation, timer or event; the engine hears only of losses, and of
//! watched instances turning busy or idle.

mod arrivals;
mod flow;
mod gauges;
mod load;
mod roster;
mod station;

use asgsim_kernel::{Histogram, Seed, Time};
use asgsim_scenario::{Algorithm, Footprint, Name, Scenario, WorkKind};

use self::flow::Flow;
use self::gauges::Headcount;
pub(crate) use self::gauges::{Gauge, Gauges};
use self::load::Load;
use crate::event::{LossCause, Rejections, WorkSummary};
use crate::fleet::Key;

/// An instance's place in every workload's tables. It is reused once the instance is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seat(u32);

impl Seat {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an instance is to the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Role {
    pub takes_jobs: bool,
    pub traffic: Traffic,
    pub response: Response,
    pub in_service: bool,
    /// Whether it counts in the group's CPU metric.
    pub measured: bool,
    /// Whether the engine must hear when it turns busy or idle.
    pub watched: bool,
    /// Whether it must hear that of its jobs, whichever workload they belong to.
    pub has_worker: bool,
}

/// Whether requests and connections are routed to an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Traffic {
    #[default]
    None,
    /// Only while no instance is healthy.
    LastResort,
    Routed,
}

/// What becomes of a request that is routed to an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Response {
    /// Its application has not started.
    #[default]
    Rejected,
    Served,
    /// Its machine is down, which the balancer has yet to find out.
    Lost(LossCause),
}

/// Work that was cut off on one instance.
pub(crate) struct Loss {
    pub seat: Seat,
    pub workload: Name,
    pub count: u64,
    pub cause: LossCause,
}

/// What the workloads write to, together.
#[derive(Default)]
struct Ledger {
    waits: Histogram,
    latencies: Histogram,
    /// Watched instances that have turned busy or idle.
    stirred: Vec<Seat>,
    losses: Vec<Loss>,
    rejections: Vec<Rejections>,
}

pub(crate) struct Work {
    flows: Vec<Flow>,
    loads: Vec<Load>,
    seats: Vec<(Key, Role)>,
    vacant: Vec<Seat>,
    heads: Headcount,
    gauges: Gauges,
    ledger: Ledger,
}

/// How many arrivals and completions one call handles, so that a driver stays responsive.
const BATCH: u32 = 1 << 16;

impl Work {
    pub fn new(scenario: &Scenario, seed: Seed) -> Self {
        let algorithm = scenario.load_balancer.as_ref().map_or(Algorithm::RoundRobin, |balancer| balancer.algorithm);
        let end = scenario.duration.map_or(Time::NEVER, |duration| Time::ZERO + duration);
        let (loads, flows): (Vec<_>, Vec<_>) = scenario.workloads.iter().partition(|load| load.kind == WorkKind::Load);
        let flow = |workload: &asgsim_scenario::Workload| {
            Flow::new(workload, algorithm, end, seed.named("workload").named(workload.name.as_str()))
        };
        Self {
            flows: flows.into_iter().map(flow).collect(),
            loads: loads.into_iter().map(Load::new).collect(),
            seats: Vec::new(),
            vacant: Vec::new(),
            heads: Headcount::default(),
            gauges: Gauges::default(),
            ledger: Ledger::default(),
        }
    }

    pub fn is_modelled(&self) -> bool {
        !self.flows.is_empty() || !self.loads.is_empty()
    }

    /// Gives an instance a seat, with no role yet.
    pub fn seat(&mut self, key: Key) -> Seat {
        let seat = self.vacant.pop().unwrap_or_else(|| {
            self.seats.push((key, Role::default()));
            self.flows.iter_mut().for_each(Flow::add_station);
            Seat(self.seats.len() as u32 - 1)
        });
        self.seats[seat.index()].0 = key;
        seat
    }

    /// Frees the seat of an instance whose work has been cut.
    pub fn vacate(&mut self, seat: Seat, now: Time) {
        self.assign(seat, Role::default(), now);
        self.vacant.push(seat);
    }

    pub fn occupant(&self, seat: Seat) -> Key {
        self.seats[seat.index()].0
    }

    pub fn assign(&mut self, seat: Seat, role: Role, now: Time) {
        let old = self.seats[seat.index()].1;
        if role == old {
            return;
        }
        self.read(now);
        let was_failing_open = self.heads.is_failing_open();
        self.seats[seat.index()].1 = role;
        self.heads.replace(old, role);
        let failing_open = self.heads.is_failing_open();
        let everyone = failing_open != was_failing_open && self.heads.has_last_resorts();
        for index in if everyone { 0..self.seats.len() } else { seat.index()..seat.index() + 1 } {
            let role = self.seats[index].1;
            let routed = role.traffic == Traffic::Routed || (role.traffic == Traffic::LastResort && failing_open);
            for flow in &mut self.flows {
                flow.assign(Seat(index as u32), role, routed, now, &mut self.ledger);
            }
        }
    }

    /// Puts on the starting fleet the work that would be in flight there.
    pub fn fill(&mut self) {
        self.flows.iter_mut().for_each(|flow| flow.fill(&mut self.ledger));
    }

    /// When the work next changes by itself.
    pub fn next_at(&self) -> Time {
        let flows = self.flows.iter().map(Flow::next_at);
        flows.chain(self.loads.iter().map(Load::next_at)).min().unwrap_or(Time::NEVER)
    }

    /// Does the work that is due by `until`. Returns the time at which it broke off, if it did: for the engine to hear
    /// of something, or after a batch.
    pub fn advance(&mut self, until: Time) -> Option<Time> {
        let mut budget = BATCH;
        loop {
            let at = self.next_at();
            if at > until || at == Time::NEVER {
                return None;
            }
            let Some(first) = self.flows.iter().position(|flow| flow.next_at() == at) else {
                self.read(at);
                self.loads.iter_mut().for_each(|load| load.advance(at));
                return Some(at);
            };
            // No workload may pass another, since the engine may have to step in after any event.
            let others =
                self.flows.iter().enumerate().filter(|(index, _)| *index != first).map(|(_, flow)| flow.next_at());
            let horizon = others.chain(self.loads.iter().map(Load::next_at)).fold(until, Time::min);
            let reached = self.flows[first].advance(horizon, &mut budget, &mut self.ledger);
            if budget == 0 || !self.ledger.stirred.is_empty() {
                return Some(reached);
            }
        }
    }

    /// How much work of some kinds is queued or in flight on an instance.
    pub fn held_by(&self, seat: Seat, kinds: &[WorkKind]) -> u64 {
        self.flows
            .iter()
            .filter(|flow| kinds.contains(&flow.workload.kind))
            .map(|flow| u64::from(flow.held_by(seat)))
            .sum()
    }

    /// How many workloads are counted piece by piece, and so keep something for each instance.
    pub fn counted_workloads(&self) -> usize {
        self.flows.len()
    }

    /// The memory that the work takes. A workload's tables do not shrink, so each counts at its peak.
    pub fn footprint(&mut self) -> Footprint {
        self.flows.iter_mut().fold(Footprint::default(), |sum, flow| sum + flow.note_peak())
    }

    /// The workload with the greatest part in that.
    pub fn largest(&self) -> Option<&Name> {
        self.flows.iter().max_by_key(|flow| flow.peak).map(|flow| &flow.workload.name)
    }

    /// Cuts off an instance's work of some kinds. It must have lost its role first, or a retry would come back to it.
    pub fn cut(&mut self, seat: Seat, kinds: &[WorkKind], cause: LossCause, now: Time) {
        for flow in self.flows.iter_mut().filter(|flow| kinds.contains(&flow.workload.kind)) {
            flow.cut(seat, cause, now, &mut self.ledger);
        }
    }

    /// Gracefully closes one in `parts` of an instance's connections.
    pub fn close_connections(&mut self, seat: Seat, parts: u32, now: Time) {
        let mut open = 0;
        for flow in self.flows.iter_mut().filter(|flow| flow.workload.kind == WorkKind::Connections) {
            let closed_before = open / parts;
            open += flow.held_by(seat);
            flow.close(seat, open / parts - closed_before, now, &mut self.ledger);
        }
    }

    /// Ends arrivals and counts all work as unfinished, except that on the instances that are followed.
    pub fn stop(&mut self, now: Time, followed: impl Fn(Key) -> bool) {
        self.read(now);
        self.loads.clear();
        for flow in &mut self.flows {
            flow.stop(now, |seat| followed(self.seats[seat.index()].0), &mut self.ledger);
        }
    }

    pub fn take_stirred(&mut self) -> Vec<Seat> {
        std::mem::take(&mut self.ledger.stirred)
    }

    pub fn take_losses(&mut self) -> Vec<Loss> {
        std::mem::take(&mut self.ledger.losses)
    }

    pub fn take_rejections(&mut self) -> Vec<Rejections> {
        std::mem::take(&mut self.ledger.rejections)
    }

    /// The gauges, brought up to `now`.
    pub fn read(&mut self, now: Time) -> &Gauges {
        self.gauges.advance(now, &self.heads, &mut self.flows, &self.loads);
        &self.gauges
    }

    /// The gauges as [`read`](Self::read) would give them. Every reading rounds, so this one leaves no trace.
    pub fn peek(&self, now: Time) -> Gauges {
        self.gauges.extended(now, &self.heads, &self.flows, &self.loads)
    }

    /// How many pieces have arrived so far.
    pub fn arrived(&self) -> u64 {
        self.flows.iter().map(Flow::arrived).sum()
    }

    /// What became of the work so far, if there is any to count.
    pub fn summary(&self) -> Option<WorkSummary> {
        let Ledger { waits, latencies, .. } = &self.ledger;
        (!self.flows.is_empty()).then(|| WorkSummary {
            workloads: self.flows.iter().map(Flow::counts).collect(),
            wait_mean: waits.mean(),
            wait_p99: waits.percentile(99),
            latency_p50: latencies.percentile(50),
            latency_p99: latencies.percentile(99),
        })
    }
}
