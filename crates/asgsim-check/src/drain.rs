//! A drain on its own: a few instances, one workload, and one reason to leave, given at a moment when one is busy.

use asgsim_engine::{Engine, InstanceView};
use asgsim_scenario::*;

use crate::effort::Effort;
use crate::original::{Original, SMALL_FLEET};
use crate::probe::Probe;
use crate::stand_in::{NEWCOMERS, StandIn, fitted, set_fleet, set_pool};
use crate::variant::Variant;
use crate::way::{ScaledBy, Way};

/// The most of its slots that an instance is given work for. A queue that grows without end is another finding.
const BUSIEST: f64 = 0.8;
/// Past this, more work makes a probe slower and shows little more.
pub const MOST_PER_SECOND: f64 = 300.0;
/// How often a probe looks for a busy instance before it makes do with an idle one.
const MOST_LOOKS: u32 = 20;
/// Queues are given so many mean service times to form.
const LENGTHS_TO_SETTLE: u64 = 20;
/// Enough for the longest wait of any hook.
pub const LONGEST_DRAIN: Span = Span::from_secs(3 * 86_400);
/// An update begins just before the first datapoint of the alarm that scales the group out in it.
const BEFORE_THE_ALARM: Time = Time::from_secs(59);

pub struct Drain {
    pub variant: Variant,
    /// The variant, with the actions that set the group up. The trigger is added for each seed.
    scenario: Scenario,
    way: Way,
    /// The mean service time of the workload that arrives, if one does.
    mean_length: Option<Span>,
    /// What the trigger restores, where the group starts without it.
    restored: GroupKeys,
    /// Alibaba's call to rebalance, if the scenario makes it.
    rebalances_by_call: bool,
    /// The stack update that the trigger starts, if it starts one.
    update: Option<Command>,
}

impl Drain {
    pub fn new(original: &Original, Probe { way, workload, as_of, .. }: &Probe, effort: Effort) -> Option<Self> {
        let (mut variant, given) = (original.bare(), &original.scenario);
        original.hold_size(&mut variant);
        let workload = workload.map(|index| &given.workloads[index]);
        let mean_length = workload.map(|workload| workload.service_time.mean());
        let most_per_second =
            MOST_PER_SECOND.min(effort.most_in_flight() / mean_length.unwrap_or_default().as_secs_f64());
        let each_second = workload.map_or(0.0, |workload| rate_for_each(original, workload).min(most_per_second));
        let affordable = ((most_per_second / each_second) as u32).clamp(1, SMALL_FLEET);
        let StandIn { instances: size, capacity, restored } = set_fleet(&mut variant, original, way, affordable);
        let mut changes = original.changes_as_of(*as_of);
        set_pool(&mut variant, &given.group, &mut changes, way, capacity);
        // An instance has one worker, which minds the jobs of every workload, whichever of them describes it.
        original.hold_rates(&mut variant, |it| match workload.filter(|arriving| arriving.name == it.name) {
            Some(_) => Some((it.kind, each_second * f64::from(size))),
            None => (it.worker != Worker::default()).then_some((it.kind, 0.0)),
        });
        // Rebalancing waits for a new instance, so one that fails its health checks would hide what the old one loses.
        if *way == Way::Rebalancing && workload.is_some() && given.group.health_check_type.heed_balancer() {
            variant.set("timing.startup", 0);
            variant.clear("versions", &given.versions);
        }
        // The trigger comes while work is in flight, and work that is short and rare would be done by the end of a delay.
        if let Some((key, delay)) = delay_before_termination(way, &given.timing).filter(|_| workload.is_some()) {
            variant.change(key, delay.mean(), Span::ZERO);
        }
        if let Way::ScaleOut(start) = way {
            // A run fits an assumed startup to the health checks, which would hide that they allow less than is usual.
            if given.shortened_startup().is_some() {
                variant.set("timing.startup", Timing::ASSUMED_STARTUP);
            }
            start.impose(&mut variant, given);
        }
        if let Way::ScaleOutInUpdate(_, scaled_by) = way {
            variant.change("group.max_size", given.group.max_size, given.group.max_size.max(capacity + 1));
            if *scaled_by == ScaledBy::Alarm {
                add_alarm(&mut variant, given, capacity + 1);
            }
        }
        let update = match way {
            Way::Command(Command::UpdateStack(update)) | Way::ScaleOutInUpdate(update, _) => {
                Some(fitted(update, &given.group, capacity))
            }
            _ => None,
        };
        variant.set_duration(LONGEST_DRAIN);
        let mut scenario = variant.scenario()?;
        scenario.actions = changes;
        let rebalances_by_call = given.commands().any(|command| matches!(command, Command::RebalanceInstances {}));
        Some(Self { variant, scenario, way: way.clone(), mean_length, restored, rebalances_by_call, update })
    }

    /// The scenario of one seed, and the instances that should leave in it.
    pub fn with_trigger(&self, seed: u64, effort: &mut Effort) -> (Scenario, Vec<InstanceId>) {
        let (at, fleet) = self.busy_moment(seed, effort);
        let (commands, victims) = self.trigger(&fleet, seed as usize);
        let mut scenario = self.scenario.clone();
        scenario.actions.extend(commands.into_iter().map(|command| Action::new(at, command)));
        scenario.duration = Some(at.elapsed() + LONGEST_DRAIN);
        (scenario, victims.iter().map(|victim| victim.id.clone()).collect())
    }

    /// The first moment at which work is in flight, once queues have had time to form, and who is in service then.
    fn busy_moment(&self, seed: u64, effort: &mut Effort) -> (Time, Vec<InstanceView>) {
        let mut engine = Engine::new(&self.scenario, seed);
        let length = self.mean_length.unwrap_or_default();
        let mut at = Time::ZERO + (length * LENGTHS_TO_SETTLE).ceil_to(Span::SECOND).clamp(Span::SECOND, Span::HOUR);
        if matches!(self.way, Way::ScaleOutInUpdate(_, ScaledBy::Alarm)) {
            at = BEFORE_THE_ALARM;
        }
        let mut looks = 0..MOST_LOOKS;
        loop {
            while engine.step(at) == Ok(true) && effort.spend_on_step(&self.scenario, engine.events().count()) {}
            let mut fleet = engine.view().instances;
            fleet.retain(|it| it.state.is_in_service() && (it.market == Market::Spot || !self.way.needs_spot()));
            let awaits_work = self.mean_length.is_some() && fleet.iter().all(|it| it.work_in_flight == 0);
            match engine.next_deadline().filter(|next| awaits_work && next.elapsed() < LONGEST_DRAIN) {
                Some(next) if looks.next().is_some() => at = Time::ZERO + next.elapsed().ceil_to(Span::from_millis(1)),
                _ => {
                    effort.spend_on_work(&self.scenario, at);
                    return (at, fleet);
                }
            }
        }
    }

    /// The commands that make instances leave, and which ones may.
    fn trigger<'a>(&self, fleet: &'a [InstanceView], turn: usize) -> (Vec<Command>, Vec<&'a InstanceView>) {
        let (group, everyone) = (&self.scenario.group, Vec::from_iter(fleet));
        let busy: Vec<_> = fleet.iter().filter(|it| it.work_in_flight > 0).collect();
        let candidates = if busy.is_empty() { &everyone } else { &busy };
        let update = |keys| Command::UpdateAutoScalingGroup(Box::new(keys));
        let resize = |size: u32| {
            let (min_size, max_size) =
                ((size < group.min_size).then_some(size), (size > group.max_size).then_some(size));
            update(GroupKeys { min_size, max_size, desired_capacity: Some(size), ..GroupKeys::default() })
        };
        let mut command = match &self.way {
            Way::ScaleOut(_) => return (vec![resize(group.desired_capacity + NEWCOMERS)], Vec::new()),
            Way::ScaleOutInUpdate(_, scaled_by) => {
                let desired_capacity = group.desired_capacity + 1;
                let call = Command::SetDesiredCapacity { desired_capacity, honor_cooldown: false };
                let call = (*scaled_by == ScaledBy::Scaler).then_some(call);
                return (self.update.iter().cloned().chain(call).collect(), Vec::new());
            }
            Way::Command(Command::UpdateStack(_)) => return (Vec::from_iter(self.update.clone()), everyone),
            // No more leave than a handler takes at once. Whether its queue is too long depends on the real scale-in.
            Way::ScaleIn => {
                let handlers = self.scenario.lifecycle_hooks.iter().filter_map(|hook| hook.handler.as_ref());
                let at_once = handlers.filter_map(|handler| handler.concurrency).min().unwrap_or(u32::MAX);
                return (vec![resize(group.desired_capacity.saturating_sub(at_once))], everyone);
            }
            Way::Rebalancing | Way::Lifetime => {
                let call =
                    (self.way == Way::Rebalancing && self.rebalances_by_call).then_some(Command::RebalanceInstances {});
                return ([update(self.restored.clone())].into_iter().chain(call).collect(), everyone);
            }
            Way::Command(all @ (Command::StartInstanceRefresh { .. } | Command::DeleteAutoScalingGroup { .. })) => {
                return (vec![all.clone()], everyone);
            }
            Way::Command(command) => command.clone(),
            Way::Own | Way::Extended | Way::FromZero | Way::Steady(_) | Way::UpdateAtSize(..) | Way::Node(_) => {
                unreachable!("these have no such trigger")
            }
            Way::HealthReplacement => Command::SetInstanceHealth {
                instance_id: Target::Any(Choice::Busy),
                health_status: Health::Unhealthy,
                should_respect_grace_period: None,
            },
        };
        let Some(&victim) = candidates.get(turn % candidates.len().max(1)) else { return Default::default() };
        if let Command::ZoneOutage { zone, .. } = &mut command {
            zone.clone_from(&victim.zone);
        }
        // A call that lowers the desired capacity is refused at `min_size`.
        let needs_room = matches!(self.way, Way::Command(_)) && !command.is_fault() && group.min_size > 0;
        let room = needs_room.then(|| update(GroupKeys { min_size: Some(0), ..GroupKeys::default() }));
        (room.into_iter().chain([command.aimed_at(victim.id.clone().into())]).collect(), vec![victim])
    }
}

/// Adds a policy that takes the group to this `capacity` after a minute, in place of those whose alarms no probe can set
/// off.
fn add_alarm(variant: &mut Variant, given: &Scenario, capacity: u32) {
    let alarm = r#"{metric="surge",comparison_operator=">",threshold=0,period=60}"#;
    let step = format!("{{metric_interval_lower_bound=0,scaling_adjustment={capacity}}}");
    let rule = format!(r#"policy_type="StepScaling",adjustment_type="ExactCapacity",step_adjustments=[{step}]"#);
    variant.set("signals", r#"[{name="surge",points=[[0,1]]}]"#);
    variant.set("scaling_policies", format!(r#"[{{name="grow",{rule},alarm={alarm}}}]"#));
    variant.change("timing.metric_delay", given.timing.metric_delay.mean(), Span::ZERO);
}

/// The key of the wait that comes before an instance leaves in this way, and its length.
fn delay_before_termination<'a>(way: &Way, timing: &'a Timing) -> Option<(&'static str, &'a Distribution)> {
    match way {
        Way::Rebalancing => Some(("timing.rebalance_delay", &timing.rebalance_delay)),
        Way::Command(Command::StartInstanceRefresh { .. }) => Some(("timing.refresh_delay", &timing.refresh_delay)),
        _ => None,
    }
}

/// What one instance gets in a second when the workload is at its peak.
fn rate_for_each(original: &Original, workload: &Workload) -> f64 {
    let group = &original.scenario.group;
    let weights = group.instance_types().iter().filter_map(|it| it.weighted_capacity);
    let fleet = group.desired_capacity.div_ceil(weights.max().unwrap_or(1)).max(1);
    let room = BUSIEST * f64::from(workload.slots) / workload.service_time.mean().as_secs_f64();
    (original.peak_rate(workload) / f64::from(fleet)).min(room)
}
