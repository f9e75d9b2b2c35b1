//! Managed scaling: target tracking on CapacityProviderReservation. The metric has a datapoint each minute, but one is
//! worked out only when it could differ from the last, or lead to something that the last did not.

use std::collections::{BTreeMap, VecDeque};

use asgsim_kernel::{Distribution, Span, Time, TimerId};
use asgsim_scenario::{self as scenario, Command, Ecs, Orchestrator, Process, Scenario};

use crate::act::Act;
use crate::cluster::{Cluster, Resources};
use crate::cx::Cx;
use crate::event::{EventKind, Reservation};
use crate::instances::Instance;
use crate::orchestrator::View;
use crate::order::Caller;
use crate::timer::{EcsTimer, ManagedScalingTimer as Timer};
use crate::work::Meters;

const PERIOD: Span = Span::MINUTE;
/// How long after a scale-out there is no scale-in.
const SCALE_IN_HOLD: Span = Span::from_secs(900);
/// The first step from zero, where nothing is known of what an instance has room for.
const FROM_ZERO: u64 = 2;

#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub view: View<'a>,
    pub ecs: &'a Ecs,
    /// How many instances run a task other than a daemon's.
    pub in_use: u64,
}

#[derive(Clone)]
pub(super) struct ManagedScaling {
    settings: scenario::ManagedScaling,
    metric_delay: Distribution,
    /// A fleet that the scenario does not list has made-up ages, which must not hold a scale-out back.
    knows_starting_ages: bool,
    last_datapoint: Time,
    next_datapoint: Option<TimerId>,
    announced: Option<Reservation>,
    /// The datapoints that the alarms have yet to see, each with its time.
    unseen: VecDeque<(Time, Reservation)>,
    /// The time of the first of the datapoints in a row that are below the target.
    low_since: Option<Time>,
    scales_out_from: Time,
    scales_in_from: Time,
    /// The desired capacity as it was last seen, so that a scale-out by anyone is noticed.
    desired: u64,
}

impl ManagedScaling {
    pub fn new(settings: scenario::ManagedScaling, scenario: &Scenario) -> Self {
        Self {
            settings,
            metric_delay: scenario.timing.metric_delay.clone(),
            knows_starting_ages: !scenario.instances.is_empty(),
            last_datapoint: Time::ZERO,
            next_datapoint: None,
            announced: None,
            unseen: VecDeque::new(),
            low_since: None,
            scales_out_from: Time::ZERO,
            scales_in_from: Time::ZERO,
            desired: u64::MAX,
        }
    }

    /// Something has changed that the metric may depend on.
    pub fn wake(&mut self, cx: &mut Cx) {
        self.plan_datapoint(cx, cx.now());
    }

    pub fn follow_instance(&mut self, cx: &mut Cx, instance: &Instance) {
        let has_real_age =
            self.knows_starting_ages || instance.first_seen > Time::ZERO || instance.state().is_pending();
        if let Some(age) = instance.age_when_first_seen.filter(|_| has_real_age) {
            let warm = instance.first_seen + (self.settings.instance_warmup_period - age);
            self.scales_out_from = self.scales_out_from.max(warm);
        }
        self.wake(cx);
    }

    pub fn follow_settings(&mut self, cx: &mut Cx, view: View<'_>) {
        if std::mem::replace(&mut self.desired, view.settings.desired()) < self.desired {
            self.scales_in_from = cx.now() + SCALE_IN_HOLD;
        }
        self.wake(cx);
    }

    /// Nothing tells it when a queue of jobs grows or shrinks, but that takes a piece of work.
    pub fn follow_jobs(&mut self, cx: &mut Cx, view: View<'_>) {
        if view.work.queued_jobs().next().is_some() && view.work.next_at() != Time::NEVER {
            self.plan_datapoint(cx, view.work.next_at());
        }
    }

    pub fn fire(&mut self, cx: &mut Cx, cluster: &mut Cluster, inputs: Inputs<'_>, timer: Timer) {
        match timer {
            Timer::Datapoint => {
                (self.last_datapoint, self.next_datapoint) = (cx.now(), None);
                self.unseen.push_back((cx.now(), self.measure(cluster, inputs)));
                cx.set_timer_after(self.delay(cx), EcsTimer::Scaling(Timer::Alarm));
            }
            Timer::Alarm => {
                let (measured, reservation) = self.unseen.pop_front().expect("each datapoint has one such timer");
                if self.announced.replace(reservation) != Some(reservation) {
                    cx.emit(EventKind::Reservation(Box::new(reservation)));
                }
                self.decide(cx, cluster, inputs.view, measured, reservation);
            }
        }
    }

    /// From a datapoint to the alarms seeing it, which is the same throughout a run.
    fn delay(&self, cx: &Cx) -> Span {
        cx.dice().latency(cx.seed().named(scenario::ManagedScaling::POLICY), &self.metric_delay)
    }

    /// Has the first datapoint from this time on worked out, unless an earlier one will be.
    fn plan_datapoint(&mut self, cx: &mut Cx, from: Time) {
        let at = (Time::ZERO + from.max(cx.now()).elapsed().ceil_to(PERIOD)).max(self.last_datapoint + PERIOD);
        if self.next_datapoint.is_none_or(|planned| at < planned.at()) {
            let later = self.next_datapoint.replace(cx.set_timer(at, EcsTimer::Scaling(Timer::Datapoint)));
            cx.cancel(later);
        }
    }

    fn measure(&self, cluster: &Cluster, inputs: Inputs<'_>) -> Reservation {
        let (running, demand) = (inputs.view.fleet.totals().capacity, Demand::of(cluster, inputs));
        let scenario::ManagedScaling { minimum_scaling_step_size: least, maximum_scaling_step_size: most, .. } =
            self.settings;
        let needed = match demand.instances {
            0 => inputs.in_use,
            more => running + more.clamp(least.into(), most.into()),
        };
        let (is_stuck, target) = (demand.waiting == 0 && demand.too_large > 0, self.settings.target_capacity);
        let (percent, asks_for) = match running {
            _ if is_stuck || running + needed == 0 => (target.into(), running),
            0 => (100.0 * FROM_ZERO as f64, FROM_ZERO),
            _ => (100.0 * needed as f64 / running as f64, (100 * needed).div_ceil(target.into())),
        };
        Reservation { percent, needed, running, asks_for, waiting: demand.waiting, too_large: demand.too_large }
    }

    fn decide(&mut self, cx: &mut Cx, cluster: &mut Cluster, view: View<'_>, measured: Time, reservation: Reservation) {
        let (Reservation { percent, running, asks_for, .. }, target) = (reservation, self.settings.target_capacity);
        let (group, desired, delay) = (view.settings.group(), view.settings.desired(), self.delay(cx));
        let within_bounds = |size: u64| size.clamp(group.min_size.into(), group.max_size.into());
        self.low_since = (percent < target.into()).then(|| self.low_since.unwrap_or(measured));
        let (to, from) = match self.low_since {
            Some(since) => {
                let to = within_bounds(asks_for.max(running - (running / 2).max(1))).min(desired);
                let last_datapoint = since + PERIOD * (scenario::ManagedScaling::SCALE_IN_DATAPOINTS - 1);
                (to, self.scales_in_from.max(last_datapoint + delay))
            }
            None if percent > target.into() => (within_bounds(asks_for).max(desired), self.scales_out_from),
            None => return,
        };
        if to == desired || view.settings.suspends(Process::AlarmNotification) {
            // Only a change, which wakes it, can give it anything to do.
        } else if cx.now() < from {
            self.plan_datapoint(cx, from - delay);
        } else {
            let command = Command::SetDesiredCapacity { desired_capacity: to as u32, honor_cooldown: false };
            cluster.act(Act::Call(None, command, Caller::CapacityProvider));
        }
    }
}

/// The tasks in PROVISIONING, and what they ask for.
#[derive(Default)]
struct Demand {
    waiting: u64,
    /// Those that would not fit on the group's smallest type. They are not among `waiting`.
    too_large: u64,
    instances: u64,
}

impl Demand {
    /// Tasks that need the same are packed together, onto the largest type. ECS takes the most instances that any one
    /// such group fills, which is a lower bound on what all of them do.
    fn of(cluster: &Cluster, Inputs { view, ecs, .. }: Inputs<'_>) -> Self {
        let (smallest, largest) = Orchestrator::Ecs(ecs).smallest_and_largest(&view.settings.launches().group);
        let (smallest, largest) = (cluster.room_beside_daemons(smallest), cluster.room_beside_daemons(largest));
        let (mut demand, mut alike) = (Self::default(), BTreeMap::<Resources, u64>::new());
        for (task, count) in cluster.unplaced() {
            let (key, app) = (cluster[task].app, &cluster[cluster[task].app]);
            if ecs.services[key.index()].launch_type.is_some() {
                continue;
            } else if !app.requests.fits_in(smallest) {
                demand.too_large += count;
                continue;
            }
            let (count, together) = (demand.admit(count), alike.entry(app.requests).or_default());
            *together += count;
            let apart = if app.spec.one_per_node { count } else { 0 };
            demand.instances = demand.instances.max(together.div_ceil(app.requests.times_in(largest))).max(apart);
        }
        for (count, slots) in view.work.queued_jobs() {
            demand.instances = demand.instances.max(demand.admit(count).div_ceil(slots.into()));
        }
        demand
    }

    /// Counts as many of these tasks as the cluster still takes, and says how many that is.
    fn admit(&mut self, count: u64) -> u64 {
        let admitted = count.min(Ecs::MOST_PROVISIONING - self.waiting);
        self.waiting += admitted;
        admitted
    }
}
