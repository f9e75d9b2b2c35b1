//! Groups that cannot keep, add or shed instances.

use asgsim_engine::event::*;
use asgsim_engine::{ById, Engine};
use asgsim_scenario::*;

use super::{Harms, lengths, protection, replicas, rounded};
use crate::hazard::Hazard;
use crate::probe::Probe;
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
    /// The healthy percentages of the latest rollout.
    rollout: Option<(u32, u32)>,
    is_rolling_out: bool,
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
    pub fn observe(&mut self, event: &EventKind, given: &Scenario, probe: &Probe, engine: &Engine, harms: &mut Harms) {
        let (now, is_scale_out) = (harms.now, probe.way == Way::ScaleOut);
        match event {
            EventKind::State(StateChange { instance, to, cause, details, .. }) => {
                self.heaviest = self.heaviest.max(details.as_ref().map_or(1, |details| details.weight));
                let replaced = cause.filter(|it| replacement_name(*it).is_some() && to.is_leaving());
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
                if let Some((_, cause)) = self.replacement.filter(|(at, _)| *at == now && *to < before) {
                    self.judge_gap(cause, given, probe, engine.group(), harms);
                }
            }
            EventKind::Refresh(it) => {
                self.rollout = Some((it.min_healthy_percentage, it.max_healthy_percentage));
                self.is_rolling_out = !it.to.has_ended();
            }
            EventKind::Rollout(change) if change.kind == RolloutKind::NodeGroupUpdate => {
                self.is_rolling_out = change.to == RolloutStatus::InProgress;
                if change.to == RolloutStatus::Failed {
                    harms.add(Hazard::RolloutFails, || replicas::describe_failure(change, now));
                }
            }
            EventKind::RefreshFailure(failure)
                if probe.way.is_own() && protection::awaited(failure, given).is_none() =>
            {
                harms.add(Hazard::RolloutFails, || {
                    format!("The instance refresh fails at {}: {}.", rounded(now.elapsed()), describe_failure(failure))
                });
            }
            EventKind::Target { instance, to: TargetState::Healthy } => _ = self.newcomers.swap_remove(instance),
            EventKind::Target { to: TargetState::Unhealthy, .. } => self.is_failing_unnoticed = true,
            EventKind::Health { instance, cause: HealthCause::LoadBalancer, .. } => {
                if let Some(Some(entered)) = self.newcomers.get(instance) {
                    harms.add(Hazard::ShortGrace, || {
                        let (grace, after) = (engine.group().health_check_grace_period, rounded(now - *entered));
                        format!(
                            "{} With a grace period of {grace}, a new instance is marked Unhealthy {after} after \
                             InService, before the balancer has found it healthy. Its replacement fares no better.",
                            describe_startup(given)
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

    pub fn is_rolling_out(&self) -> bool {
        self.is_rolling_out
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
    fn judge_gap(&self, cause: Cause, given: &Scenario, probe: &Probe, group: &Group, harms: &mut Harms) {
        let policy = group.instance_maintenance_policy.and_then(MaintenancePolicy::percentages);
        let (min, max) = self.rollout.filter(|_| cause == Cause::InstanceRefresh).or(policy).unwrap_or_default();
        let share = u64::from(group.desired_capacity / self.heaviest.max(1)) * u64::from(min);
        // With no room to launch ahead, the provider takes one instance even if that breaks the rounded-up floor.
        let promised = if max > 100 { share.div_ceil(100) } else { share / 100 };
        // A group of one is bound to be empty while its sick instance is replaced. And the fleet that a workload is
        // probed on may be smaller than the real one.
        let counts_none = group.desired_capacity > 0 && (cause != Cause::Unhealthy || probe.way.is_own());
        if probe.workload.is_none() && self.serving < promised.max(counts_none.into()) {
            let what = replacement_name(cause).expect("it is a replacement");
            harms.add(Hazard::CapacityGap(cause), || {
                let (serving, desired) = (self.serving, group.desired_capacity);
                let promise =
                    if promised > 0 { format!(", though it is to keep {min}% healthy") } else { String::new() };
                let startup = describe_startup(given);
                let whose =
                    if probe.way.is_own() || desired == given.group.desired_capacity { "a" } else { "the probe's" };
                format!("{what} leaves {serving} serving of {whose} desired capacity of {desired}{promise}. {startup}")
            });
        }
    }

    /// Judges what has not happened by the end.
    pub fn conclude(&self, given: &Scenario, probe: &Probe, group: &Group, departures: usize, harms: &mut Harms) {
        let now = harms.now;
        match &probe.way {
            Way::Extended if self.is_rolling_out => harms.add(Hazard::RolloutFails, || {
                format!(
                    "The rollout is still under way at {}. A suspended process can hold it for ever.",
                    now.elapsed()
                )
            }),
            Way::ScaleOut if departures == 0 => self.judge_warmup(given, harms),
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
                    "Under a load that never changes, the policies turn the desired capacity round {FLAPPING} times in \
                     {}: each scale-out leads to a scale-in, and each scale-in to a scale-out.",
                    rounded(now.elapsed())
                )
            }),
            _ => {}
        }
    }

    fn judge_warmup(&self, given: &Scenario, harms: &mut Harms) {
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
                        describe_startup(given)
                    )
                });
            }
        }
    }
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
    let largest = if protects_new { max_size } else { desired_capacity.max(given.instances.len() as u32) };
    largest > min_size
        && !protection::is_managed(given)
        && !given.commands().any(lifts)
        && given.workloads.iter().all(|it| it.worker == Worker::default())
}

fn describe_startup(given: &Scenario) -> String {
    let time = lengths(&given.timing.startup);
    if given.startup_is_assumed() {
        format!("The application is assumed to take {time} to start (the default of `timing.startup`).")
    } else {
        format!("The application takes {time} to start (`timing.startup`).")
    }
}

fn describe_failure(failure: &RefreshFailure) -> String {
    match failure {
        RefreshFailure::Alarm { alarms } => format!("it watches {}, which goes into ALARM", listed(alarms)),
        RefreshFailure::Stalled(stall) => {
            let holders = [
                (&stall.protected, "is protected from scale-in"),
                (&stall.standby, "is in Standby"),
                (&stall.unhealthy, "is Unhealthy and not being replaced"),
                (&stall.not_offered, "is not offered by the custom policy"),
            ];
            let why = holders.into_iter().find_map(|(ids, why)| Some(format!("{} {why}", ids.first()?)));
            format!(
                "for an hour it can replace nobody, as {}",
                why.as_deref().unwrap_or("too little capacity is ready")
            )
        }
        RefreshFailure::NewInstances { .. } => "for an hour no new instance becomes ready".into(),
        _ => "it is still replacing instances after 14 days".into(),
    }
}
