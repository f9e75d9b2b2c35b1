//! Groups that cannot keep, add or shed instances.

use asgsim_engine::event::*;
use asgsim_engine::{ById, Engine};
use asgsim_scenario::*;

use super::rollouts::{Rollout, Rollouts};
use super::{Harms, describe_startup, protection, rounded};
use crate::hazard::Hazard;
use crate::probe::Probe;
use crate::startup::Start;
use crate::way::{Way, adds_by_warmup};

/// An overshoot that dies down turns the desired capacity round two or three times, and never this often.
const FLAPPING: u32 = 8;
/// A fleet that scales out for a burst leaves some work unserved, but less than this share of a whole run's.
const OVERLOADED: f64 = 0.25;
const ENOUGH_ARRIVALS: f64 = 100.0;

#[derive(Default)]
pub(super) struct Capacity {
    serving: u64,
    heaviest: u32,
    /// The healthy percentages of the latest refresh.
    band: Option<(u32, u32)>,
    /// The latest departure that was a replacement.
    replacement: Option<(Time, Cause)>,
    /// The instances that have been launched, each with when it entered service, until it is healthy.
    newcomers: ById<Option<Time>>,
    /// The Spot machines under notice, which no setting can keep.
    under_notice: ById<()>,
    /// When newcomers entered service, and when more began to serve.
    entries: Vec<Time>,
    starts: Vec<Time>,
    desired: u32,
    has_been_emptied: bool,
    is_rising: Option<bool>,
    reversals: u32,
    is_blocked: bool,
    is_failing_unnoticed: bool,
}

impl Capacity {
    pub fn observe(
        &mut self,
        event: &EventKind,
        given: &Scenario,
        probe: &Probe,
        rollouts: &Rollouts,
        engine: &Engine,
        harms: &mut Harms,
    ) {
        let (now, is_scale_out) = (harms.now, matches!(probe.way, Way::ScaleOut(_)));
        match event {
            EventKind::State(StateChange { instance, to, cause, details, .. }) => {
                self.heaviest = self.heaviest.max(details.as_ref().map_or(1, |details| details.weight));
                let replaced = cause
                    .filter(|it| (replacement_name(*it).is_some() || *it == Cause::StackUpdate) && to.is_leaving());
                if let Some(cause) = replaced.filter(|_| self.under_notice.swap_remove(instance).is_none()) {
                    self.replacement = Some((now, cause));
                } else if is_scale_out && *cause == Some(Cause::ScaleOut) {
                    self.newcomers.insert(instance.clone(), None);
                } else if let Some(entered @ None) = self.newcomers.get_mut(instance).filter(|_| to.is_in_service()) {
                    *entered = Some(now);
                    self.entries.push(now);
                }
            }
            EventKind::Spot { instance, phase: SpotPhase::Notice } => {
                _ = self.under_notice.insert(instance.clone(), ())
            }
            EventKind::Serving { to } => {
                let before = std::mem::replace(&mut self.serving, *to);
                self.starts.extend((before..*to).filter(|_| !self.entries.is_empty()).map(|_| now));
                match self.replacement.filter(|(at, _)| *at == now && *to < before) {
                    Some((_, Cause::StackUpdate)) if !probe.way.shows_whole_update() => {}
                    Some((_, Cause::StackUpdate)) => self.judge_update(given, rollouts, engine.group(), harms),
                    Some((_, cause)) => self.judge_gap(cause, given, probe, rollouts, engine.group(), harms),
                    None => {}
                }
            }
            EventKind::Refresh(it) => self.band = Some((it.min_healthy_percentage, it.max_healthy_percentage)),
            EventKind::Target { instance, to: TargetState::Healthy } => _ = self.newcomers.swap_remove(instance),
            EventKind::Target { to: TargetState::Unhealthy, .. } => self.is_failing_unnoticed = true,
            EventKind::Health { instance, cause: HealthCause::LoadBalancer, .. } => {
                if let (Some(Some(entered)), Way::ScaleOut(start)) = (self.newcomers.get(instance), &probe.way) {
                    harms.add(Hazard::ShortGrace, || {
                        let (grace, after) = (engine.group().health_check_grace_period, rounded(now - *entered));
                        format!(
                            "{} With a grace period of {grace}, a new instance is marked Unhealthy {after} after \
                             InService, before the balancer has found it healthy. The same happens to its replacement.",
                            describe_startup(given, start)
                        )
                    });
                }
            }
            EventKind::Desired { to, cause, .. } => {
                let is_rising = *to > std::mem::replace(&mut self.desired, *to);
                self.has_been_emptied |= *to == 0;
                if *cause == DesiredCause::Policy && matches!(probe.way, Way::Steady(_)) {
                    self.reversals += u32::from(self.is_rising.replace(is_rising) == Some(!is_rising));
                }
            }
            EventKind::Blocked { reason: Obstacle::Protection, .. } => self.is_blocked = true,
            _ => {}
        }
    }

    pub fn is_flapping(&self) -> bool {
        self.reversals >= FLAPPING
    }

    /// Work that goes unserved is an overload, unless the group was meant to be empty or there is too little to tell.
    pub fn judge_load(&self, work: &WorkSummary, harms: &mut Harms) {
        let pieces = work
            .workloads
            .iter()
            .map(|it| (&it.workload, (it.rejected + it.unstarted) as f64, (it.arrived + it.retried) as f64));
        for (name, unserved, arrived) in
            pieces.chain(work.loads.iter().map(|it| (&it.workload, it.dropped, it.arrived)))
        {
            if !self.has_been_emptied && arrived >= ENOUGH_ARRIVALS && unserved > OVERLOADED * arrived {
                let percent = 100.0 * unserved / arrived;
                harms.add(Hazard::Overloaded, || {
                    format!("{percent:.0}% of workload {name} is dropped, turned away or never started.")
                });
            }
        }
    }

    /// A replacement has just taken away an instance that was serving.
    fn judge_gap(
        &self,
        cause: Cause,
        given: &Scenario,
        probe: &Probe,
        rollouts: &Rollouts,
        group: &Group,
        harms: &mut Harms,
    ) {
        let policy = group.instance_maintenance_policy.and_then(MaintenancePolicy::percentages);
        let (min, max) = self.band.filter(|_| cause == Cause::InstanceRefresh).or(policy).unwrap_or_default();
        let share = u64::from(group.desired_capacity / self.heaviest.max(1)) * u64::from(min);
        // With no room to launch ahead, the provider takes one instance even if that breaks the rounded-up floor.
        let promised = if max > 100 { share.div_ceil(100) } else { share / 100 };
        // A group of one is bound to be empty while its sick instance is replaced. And the fleet that a workload is
        // probed on may be smaller than the real one.
        let counts_none = group.desired_capacity > 0 && (cause != Cause::Unhealthy || probe.way.is_own());
        if probe.workload.is_none() && self.serving < promised.max(counts_none.into()) {
            let what = replacement_name(cause).expect("it is a replacement");
            harms.add(gap_of(cause, rollouts.latest.as_ref()), || {
                let (serving, desired) = (self.serving, group.desired_capacity);
                let promise =
                    if promised > 0 { format!(", though it should keep {min}% healthy") } else { String::new() };
                let startup = describe_startup(given, &rollouts.start);
                let whose =
                    if probe.way.is_own() || desired == given.group.desired_capacity { "a" } else { "the probe's" };
                format!("{what} leaves {serving} serving of {whose} desired capacity of {desired}{promise}. {startup}")
            });
        }
    }

    /// A stack update has just taken away an instance that was serving. It is held to half of the group, and a rolling one
    /// to its `min_instances_in_service` too. Both depend on the size, so a stand-in fleet cannot show this.
    fn judge_update(&self, given: &Scenario, rollouts: &Rollouts, group: &Group, harms: &mut Harms) {
        let Some(rollout @ Rollout { update: Some(update), .. }) = &rollouts.latest else { return };
        let desired = rollout.desired_before.min(group.desired_capacity);
        let (kept, how) = match update.method() {
            UpdateMethod::Rolling(it) if it.wait_on_resource_signals => (it.min_instances_in_service, None),
            UpdateMethod::Rolling(it) => (it.min_instances_in_service, Some("It waits for no signal.")),
            UpdateMethod::Replacing(None) => (0, Some("With no `creation_policy`, it waits only for InService.")),
            UpdateMethod::Terraform(it) if !it.create_before_destroy => (0, Some("It destroys the old group first.")),
            UpdateMethod::Terraform(it) if it.min_elb_capacity.or(it.wait_for_elb_capacity).is_none() => {
                (0, Some("With no `min_elb_capacity`, it waits only for InService."))
            }
            _ => (0, None),
        };
        let instances = |capacity: u32| u64::from(capacity.div_ceil(self.heaviest.max(1)));
        let breaks_promise = self.serving < instances(kept.min(desired));
        if !breaks_promise && self.serving >= instances(desired.div_ceil(2)) {
            return;
        }
        harms.add(gap_of(Cause::StackUpdate, Some(rollout)), || {
            let (noun, serving) = (rollout.kind.noun(), self.serving);
            let promise =
                if breaks_promise { format!(", though it should keep {kept} in service") } else { String::new() };
            let has_early_signals = given.load_balancer.is_some()
                && update.terraform.is_none()
                && update.signals_when != Some(SignalsWhen::Healthy)
                && !rollout.is_bad;
            let early = "An instance signals when its application has started, before the balancer finds it healthy.";
            let how = how.or(has_early_signals.then_some(early)).map(|how| format!(" {how}")).unwrap_or_default();
            let startup = describe_startup(given, &rollouts.start);
            format!("The {noun} leaves {serving} serving of a desired capacity of {desired}{promise}.{how} {startup}")
        });
    }

    /// Judges what has not happened by the end.
    pub fn conclude(&self, given: &Scenario, probe: &Probe, group: &Group, departures: usize, harms: &mut Harms) {
        let now = harms.now;
        match &probe.way {
            Way::ScaleOut(start) if departures == 0 && (start.is_warm || scales_out_cold(&given.group)) => {
                self.judge_warmup(given, start, harms);
            }
            Way::ScaleIn
                if self.is_blocked && departures == 0 && probe.workload.is_none() && stays_protected(given) =>
            {
                harms.add(Hazard::AllProtected, || {
                    "Every instance is protected from scale-in, and nothing in the scenario lifts that. The desired \
                     capacity can fall, but the instances stay, and are billed."
                        .into()
                });
            }
            Way::Command(Command::FailApp { lasts: None, .. })
                if self.is_failing_unnoticed && departures == 0 && !group.health_check_type.heed_balancer() =>
            {
                harms.add(Hazard::BalancerChecksOff, || {
                    "An instance whose application has failed is never replaced: the balancer finds it unhealthy, but the \
                     group's `health_check_type` does not ask the balancer.".into()
                });
            }
            Way::FromZero if self.desired == 0 && given.workloads.iter().any(|it| it.peak_rate(Time::NEVER) > 0.0) => {
                harms.add(Hazard::StuckAtZero, || {
                    format!(
                        "`min_size` is 0, and a group that is at zero stays there: nothing scales it out in {} of \
                         arriving work. A metric that is per instance has no data without one.",
                        now.elapsed()
                    )
                });
            }
            Way::Steady(_) if self.is_flapping() => harms.add(Hazard::Flapping, || {
                format!(
                    "Under a load that never changes, the policies reverse the desired capacity {FLAPPING} times in \
                     {}: each scale-out leads to a scale-in, and each scale-in to a scale-out.",
                    rounded(now.elapsed())
                )
            }),
            _ => {}
        }
    }

    fn judge_warmup(&self, given: &Scenario, start: &Start, harms: &mut Harms) {
        let middle = self.entries.len() / 2;
        let Some((entered, started)) = self.entries.get(middle).zip(self.starts.get(middle)) else { return };
        // A balancer notices a start only at its next probe.
        let slack = given.load_balancer.as_ref().map_or(Span::ZERO, |balancer| balancer.health_check_interval);
        let (lag, group) = (rounded(*started - *entered), &given.group);
        for policy in given.scaling_policies.iter().filter(|policy| policy.enabled && adds_by_warmup(policy)) {
            let stated = policy.estimated_instance_warmup.or(group.default_instance_warmup.0);
            let warmup = stated.unwrap_or(group.default_cooldown);
            if lag > warmup + slack {
                harms.add(Hazard::ShortWarmup(policy.name.clone()), || {
                    format!(
                        "Policy {} counts a new instance as warm {warmup} after InService, but it serves only after \
                         {lag}. Meanwhile the policy adds more for the same load. {}",
                        policy.name,
                        describe_startup(given, start)
                    )
                });
            }
        }
    }
}

/// A gap that a rollout of a failing version leaves is that release's doing.
fn gap_of(cause: Cause, rollout: Option<&Rollout>) -> Hazard {
    let is_by_rollout = matches!(cause, Cause::InstanceRefresh | Cause::StackUpdate);
    if is_by_rollout && rollout.is_some_and(|it| it.is_bad) { Hazard::BadRelease } else { Hazard::CapacityGap(cause) }
}

/// Whether a policy can ask for more than a warm pool holds.
fn scales_out_cold(group: &Group) -> bool {
    group.warm_pool_configuration.as_ref().is_none_or(|pool| pool.prepared_capacity(group) < group.max_size)
}

fn replacement_name(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::Unhealthy => "A health replacement",
        Cause::ZoneRebalance => "Zone rebalancing",
        Cause::InstanceRefresh => "The instance refresh",
        Cause::MaxLifetime => "The maximum lifetime",
        Cause::CapacityRebalance => "Capacity Rebalancing",
        _ => return None,
    })
}

/// Whether the group has protected instances to spare, and no action, worker or capacity provider that would let one go.
fn stays_protected(given: &Scenario) -> bool {
    let Group { min_size, max_size, desired_capacity, new_instances_protected_from_scale_in: protects_new, .. } =
        given.group;
    let lifts = |it: &Command| matches!(it, Command::SetInstanceProtection { protected_from_scale_in: false, .. });
    let largest = if protects_new { max_size } else { desired_capacity.max(given.listed_outside_pool()) };
    largest > min_size
        && !protection::is_managed(given)
        && !given.commands().any(lifts)
        && given.workloads.iter().all(|it| it.worker == Worker::default())
}
