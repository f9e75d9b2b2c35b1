//! The group's load over time, as running integrals. The mean over any stretch is the difference of two readings.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Name, WorkKind, WorkMetric};

use super::Pool;
use super::flow::Flow;
use super::load::Load;
use crate::notice::{Response, Role, Traffic};

/// What alarms can see of the work.
pub(crate) trait Meters {
    /// The gauges, brought up to `now`.
    fn read(&mut self, now: Time) -> &Gauges;

    /// When the work next changes by itself.
    fn next_at(&self) -> Time;
    /// How many jobs of this workload are queued or running.
    fn unfinished_jobs(&self, workload: &Name) -> u64;
}

/// Every gauge, from t=0 to one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Gauges {
    at: Time,
    /// Busy slots on measured instances, in percent.
    pub cpu: Gauge,
    /// Requests a minute for each instance that they are routed to.
    pub requests_per_target: Gauge,
    /// Work that waits for a slot.
    pub queue_length: Gauge,
    /// That, for each instance in service.
    pub backlog_per_instance: Gauge,
    /// Jobs that are queued or running.
    pub unfinished_jobs: Gauge,
    /// `cpu`, summed over the measured instances.
    pub total_cpu: Gauge,
    /// Requests a minute, for the whole group.
    pub requests: Gauge,
    /// Arrivals a second of the workloads that are carried as averages.
    pub load_rate: Gauge,
}

/// One quantity summed over time. It is kept in whole billionths, so that a difference has no rounding error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Gauge {
    integral: i128,
    /// The time for which it had a value: there is no CPU, say, without an instance.
    covered: Span,
}

const BILLIONTHS: f64 = 1e9;
/// Ten years of this still fit in the integral.
const GREATEST_VALUE: f64 = 1e11;

impl Gauge {
    /// The time-weighted mean since an earlier reading, if it had a value at any time in between.
    pub fn mean_since(&self, earlier: &Self) -> Option<f64> {
        let nanos = i128::from((self.covered - earlier.covered).as_nanos());
        (self.integral - earlier.integral + nanos / 2).checked_div(nanos).map(|mean| mean as f64 / BILLIONTHS)
    }

    /// The reading `part` of the way to a `later` one, `whole` from this, if the value was level in between.
    pub fn toward(&self, later: &Self, part: Span, whole: Span) -> Self {
        let value = (later.integral - self.integral) / i128::from(whole.as_nanos());
        let covered = if later.covered == self.covered { Span::ZERO } else { part };
        Self { integral: self.integral + value * i128::from(part.as_nanos()), covered: self.covered + covered }
    }

    /// Adds a stretch in which the value was `amount / among`, unless `among` was zero.
    fn extend(&mut self, amount: f64, among: f64, length: Span) {
        if among > 0.0 {
            self.integral +=
                ((amount / among).min(GREATEST_VALUE) * BILLIONTHS).round() as i128 * i128::from(length.as_nanos());
            self.covered += length;
        }
    }
}

impl Gauges {
    #[deny(clippy::wildcard_enum_match_arm, reason = "every metric must have its gauge")]
    pub fn of(&self, metric: WorkMetric) -> Gauge {
        match metric {
            WorkMetric::Cpu => self.cpu,
            WorkMetric::RequestsPerTarget => self.requests_per_target,
            WorkMetric::QueueLength => self.queue_length,
            WorkMetric::BacklogPerInstance => self.backlog_per_instance,
            WorkMetric::UnfinishedJobs => self.unfinished_jobs,
            _ => unreachable!("the engine does not know this metric"),
        }
    }

    /// Takes in the stretch since the last reading, during which no role or rate changed.
    pub(super) fn advance(&mut self, now: Time, heads: &[Headcount], flows: &mut [Flow], loads: &[Load]) {
        if now == self.at {
            return;
        }
        *self = self.extended(now, heads, flows, loads);
        for flow in flows {
            flow.running.iter_mut().for_each(|running| running.restart(now));
            flow.waiting.restart(now);
            flow.routed.restart(now);
        }
    }

    /// These gauges with that stretch added.
    pub(super) fn extended(mut self, now: Time, heads: &[Headcount], flows: &[Flow], loads: &[Load]) -> Self {
        let length = now - std::mem::replace(&mut self.at, now);
        if length.is_zero() {
            return self;
        }
        let instances = &heads[Pool::INSTANCES.0];
        let measured_slots = |slots: u32, pool: Pool| f64::from(slots) * f64::from(heads[pool.0].measured);
        let (mut slots, mut busy, mut waiting, mut per_second, mut jobs) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for flow in flows.iter().filter(|flow| flow.workload.kind != WorkKind::Connections) {
            slots += measured_slots(flow.workload.slots, flow.pool);
            let ([unmeasured, measured], queued) = (&flow.running, flow.waiting.mean(now, length));
            let running = measured.mean(now, length);
            (busy, waiting) = (busy + running, waiting + queued);
            if flow.workload.kind == WorkKind::Requests {
                per_second += flow.routed.count_before(now) as f64 / length.as_secs_f64();
            } else {
                jobs += queued + running + unmeasured.mean(now, length);
            }
        }
        for load in loads {
            let sharing = heads[load.pool.0].sharing_traffic();
            slots += measured_slots(load.slots, load.pool);
            busy += load.busy_slots_each(sharing.all) * f64::from(sharing.measured_and_serving);
            per_second += load.per_second;
        }
        self.cpu.extend(100.0 * busy, slots, length);
        self.requests_per_target.extend(60.0 * per_second, instances.sharing_traffic().all.into(), length);
        self.queue_length.extend(waiting, 1.0, length);
        self.backlog_per_instance.extend(waiting, instances.in_service.into(), length);
        self.unfinished_jobs.extend(jobs, 1.0, length);
        self.total_cpu.extend(100.0 * busy * f64::from(instances.measured), slots.max(1.0), length);
        self.requests.extend(60.0 * per_second, 1.0, length);
        self.load_rate.extend(loads.iter().map(|load| load.per_second).sum(), 1.0, length);
        self
    }
}

/// How many instances have each role.
#[derive(Clone, Debug, Default)]
pub(super) struct Headcount {
    in_service: u32,
    measured: u32,
    routed: Sharing,
    last_resorts: Sharing,
}

/// The instances among which traffic is shared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sharing {
    pub all: u32,
    pub serving: u32,
    measured_and_serving: u32,
}

impl Headcount {
    pub fn replace(&mut self, old: Role, new: Role) {
        for (role, sign) in [(old, -1), (new, 1)] {
            let add = |count: &mut u32, applies: bool| *count = count.strict_add_signed(sign * i32::from(applies));
            add(&mut self.in_service, role.in_service);
            add(&mut self.measured, role.measured);
            for (sharing, traffic) in
                [(&mut self.routed, Traffic::Routed), (&mut self.last_resorts, Traffic::LastResort)]
            {
                let shares = role.traffic == traffic;
                add(&mut sharing.all, shares);
                add(&mut sharing.serving, shares && role.response == Response::Served);
                add(&mut sharing.measured_and_serving, shares && role.measured && role.response == Response::Served);
            }
        }
    }

    pub fn is_failing_open(&self) -> bool {
        self.routed.all == 0
    }

    pub fn has_last_resorts(&self) -> bool {
        self.last_resorts.all > 0
    }

    pub fn sharing_traffic(&self) -> Sharing {
        if self.is_failing_open() { self.last_resorts } else { self.routed }
    }
}

/// A count whose integral costs one addition for each change.
#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    count: i64,
    /// The integral since the last reading is this plus the count times the time.
    offset: i128,
}

impl Level {
    #[inline]
    pub fn shift(&mut self, by: i64, now: Time) {
        self.count += by;
        self.offset -= i128::from(by) * i128::from(now.as_nanos());
    }

    /// Counts one more for a time that is over by the next reading.
    #[inline]
    pub fn add_one_for(&mut self, length: Span) {
        self.offset += i128::from(length.as_nanos());
    }

    pub fn count(&self) -> u64 {
        self.count.unsigned_abs()
    }

    fn mean(&self, now: Time, length: Span) -> f64 {
        (self.offset + i128::from(self.count) * i128::from(now.as_nanos())) as f64 / length.as_nanos() as f64
    }

    fn restart(&mut self, now: Time) {
        self.offset = -i128::from(self.count) * i128::from(now.as_nanos());
    }
}

/// A count that keeps the latest instant apart, because a period does not include its own end.
#[derive(Clone, Debug, Default)]
pub(super) struct Counter {
    total: u64,
    latest: Time,
    before_latest: u64,
    taken: u64,
}

impl Counter {
    #[inline]
    pub fn count(&mut self, now: Time) {
        self.before_latest = if now == self.latest { self.before_latest } else { self.total };
        (self.latest, self.total) = (now, self.total + 1);
    }

    /// Counts one at each of these times, which are in order.
    pub fn count_all(&mut self, times: &[Time]) {
        let earlier = times.partition_point(|time| Some(time) < times.last());
        self.total += earlier as u64;
        times[earlier..].iter().for_each(|time| self.count(*time));
    }

    fn count_before(&self, now: Time) -> u64 {
        (if now == self.latest { self.before_latest } else { self.total }) - self.taken
    }

    fn restart(&mut self, now: Time) {
        self.taken += self.count_before(now);
    }
}
