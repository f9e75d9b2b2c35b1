//! The actions that make an imported scenario's first run show a drain, and how long that run needs.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::*;

use crate::join::Joined;
use crate::plan::{Plan, Purpose, Step};
use crate::refresh_size::{heaviest_weight, longest_timeout};

const TAKE_OUT_AT: Time = Time::from_secs(60);
const NEWCOMER_OUT_AT: Time = Time::from_secs(180);
/// After the slowest launch of the default timing, and before the shortest hook times out.
const ADMIT_AT: Time = Time::from_secs(30);
/// The same for a machine that has to be restarted from the warm pool.
const ADMIT_RESTARTED_AT: Time = Time::from_secs(45);
/// Room for everything but the hooks and the deregistration delay.
const MARGIN: Span = Span::from_secs(600);

pub(crate) fn plan(joined: &Joined) -> Plan {
    let Scenario { provider, group, lifecycle_hooks: hooks, instances, .. } = &joined.scenario;
    let is_resized = may_resize_early(&joined.scenario);
    let fleet = Fleet { provider: *provider, group, hooks, instances, dead: &joined.dead, is_resized };
    let has_generated_instances =
        instances.is_empty() && joined.file.group.desired_capacity != Some(0) && group.desired_capacity > 0;
    let removal = if has_generated_instances {
        let obstacle = group.new_instances_protected_from_scale_in.then_some("instances are protected from scale-in");
        Some(fleet.take_out(group.desired_capacity, obstacle, Target::Id("i-1".into()), fleet.is_unweighted()))
    } else {
        fleet.take_one_out()
    };
    let launches_first = removal.is_none();
    let mut steps = removal.map_or_else(|| fleet.launch_then_take_out(), |step| vec![step]);
    if group.suspended_processes.contains(&Process::ScaleIn) {
        let resume = Command::ResumeProcesses { scaling_processes: vec![Process::ScaleIn] };
        let why = "ScaleIn is suspended, which stops even a removal by hand.";
        steps.insert(steps.len() - 1, Step::new(TAKE_OUT_AT, why, resume));
    }
    if let Some(lower) = fleet.lower_min_size(steps.last()) {
        steps.insert(steps.len() - 1, lower);
    }
    // An instance that has to be launched first must have started before it is worth draining.
    if launches_first {
        let removals = steps.iter_mut().filter(|step| step.action.at == TAKE_OUT_AT);
        removals.for_each(|step| step.action.at = NEWCOMER_OUT_AT);
    }
    let (mut duration, why) = room_for_a_drain(&joined.scenario);
    let mut why = why.to_owned();
    if let Some(rollout) = &joined.rollout {
        let length = rollout.length(&joined.scenario);
        duration = (duration + length).min(limits::DURATION);
        why += &format!(" It includes {length} for the {} at the end of this file.", rollout.noun());
    }
    let in_instances = |capacity: u32| capacity.div_ceil(heaviest_weight(&joined.scenario));
    let serving = if has_generated_instances { in_instances(group.desired_capacity) } else { fleet.serving() };
    let left = steps.iter().fold(group.desired_capacity, |desired, step| desired_after(desired, &step.action.command));
    Plan { purpose: Purpose::FirstDrain, duration, why, serving, left: in_instances(left), steps }
}

/// How long a run must be to hold a drain, and why.
fn room_for_a_drain(scenario: &Scenario) -> (Span, &'static str) {
    let delay = scenario.load_balancer.as_ref().map_or(Span::ZERO, |balancer| balancer.deregistration_delay);
    let before_hooks = longest_timeout(scenario, Transition::Launching) + delay + MARGIN;
    let timeout = longest_timeout(scenario, Transition::Terminating);
    if scenario.load_balancer.is_some() && timeout.is_zero() {
        let why = "Long enough for a drain under this deregistration delay. Arrivals stop here, so lengthen it by as \
                   much as you add to the delay, and by the timeout of any hook that you add.";
        return (before_hooks.ceil_to(Span::MINUTE * 5), why);
    }
    // Arrivals stop at the end of the run, so a later study of longer timeouts needs the room.
    let drain = timeout.max(scenario.provider.rules().longest_heartbeat_timeout);
    let why = "Long enough for a drain under the longest hook timeout that the provider accepts.";
    ((before_hooks + drain).ceil_to(Span::MINUTE * 30), why)
}

/// The desired capacity after one of the plan's commands, where an instance weighs 1.
fn desired_after(desired: u32, command: &Command) -> u32 {
    match command {
        Command::SetDesiredCapacity { desired_capacity, .. } => *desired_capacity,
        Command::UpdateAutoScalingGroup(keys) => keys.desired_capacity.unwrap_or(desired),
        Command::TerminateInstanceInAutoScalingGroup { should_decrement_desired_capacity: Some(true), .. } => {
            desired.saturating_sub(1)
        }
        _ => desired,
    }
}

/// Whether a schedule, a forecast, or an alarm that treats missing data as breaching, may change the sizes at about the
/// time of the action.
fn may_resize_early(scenario: &Scenario) -> bool {
    let runs_early = |action: &ScheduledAction| {
        action.next_run(scenario.start, Time::ZERO).is_some_and(|at| at <= TAKE_OUT_AT + Span::MINUTE)
    };
    let mut alarms = scenario.scaling_policies.iter().filter(|policy| policy.enabled).flat_map(ScalingPolicy::alarms);
    let heeds = |process| !scenario.group.suspends(process);
    let has_forecast = |policy: &ScalingPolicy| matches!(policy.acting_forecast(), Some((_, Forecast::Given(_))));
    scenario.scaling_policies.iter().any(has_forecast)
        || (heeds(Process::ScheduledActions) && scenario.scheduled_actions.iter().any(runs_early))
        || (heeds(Process::AlarmNotification) && alarms.any(|alarm| alarm.treat_missing_data == MissingData::Breaching))
}

struct Fleet<'a> {
    provider: Provider,
    /// Whether the sizes may no longer be the imported ones when the action runs.
    is_resized: bool,
    group: &'a Group,
    hooks: &'a [Hook],
    instances: &'a [Instance],
    dead: &'a BTreeSet<InstanceId>,
}

impl Fleet<'_> {
    fn counted(&self) -> impl Iterator<Item = &Instance> {
        self.instances.iter().filter(|instance| instance.state.counts(self.provider))
    }

    fn capacity(&self) -> u32 {
        self.counted().map(|instance| instance.weight).sum()
    }

    fn serving(&self) -> u32 {
        let serves = |instance: &&Instance| self.serves(instance) && !self.dead.contains(&instance.id);
        self.instances.iter().filter(serves).count() as u32
    }

    fn is_unweighted(&self) -> bool {
        self.counted().all(|instance| instance.weight == 1)
            && self
                .group
                .instance_types()
                .iter()
                .all(|listed| listed.weighted_capacity.is_none_or(|weight| weight == 1))
    }

    /// Whether it is in service, and not about to be replaced for its health.
    fn serves(&self, instance: &Instance) -> bool {
        let suspends = |process| self.group.suspends(process);
        let is_noticed = self.dead.contains(&instance.id) && !suspends(Process::HealthCheck);
        let is_replaced = (is_noticed || instance.health == Health::Unhealthy)
            && !suspends(Process::ReplaceUnhealthy)
            && !suspends(Process::Terminate);
        instance.state.is_in_service() && !is_replaced
    }

    fn take_one_out(&self) -> Option<Step> {
        let (group, capacity) = (self.group, self.capacity());
        let desired = group.desired_capacity;
        let mut sizes: BTreeMap<_, u32> = group.availability_zones.iter().map(|zone| (zone, 0)).collect();
        for instance in self.counted() {
            sizes.entry(&instance.zone).and_modify(|size| *size += instance.weight);
        }
        let emptiest = sizes.values().copied().min().unwrap_or(0);
        // The group may take such an instance by itself before the action names it.
        let may_go_first = |instance: &Instance| {
            let rebalances = self.provider.rules().processes.contains(&Process::AzRebalance) || group.auto_rebalance;
            let crowded = rebalances && sizes.get(&instance.zone).is_none_or(|size| *size > emptiest + 1);
            let lifetime = group.max_instance_lifetime;
            let expired = !lifetime.is_zero() && instance.age.is_some_and(|age| age + Span::MINUTE >= lifetime);
            let is_removable = capacity > desired || expired || (crowded && !group.suspends(Process::AzRebalance));
            is_removable && !instance.protected && !group.suspends(Process::Terminate)
        };
        let serving = || self.instances.iter().filter(|instance| self.serves(instance));
        let chosen = serving().min_by_key(|instance| {
            let fullness = std::cmp::Reverse(sizes.get(&instance.zone));
            (may_go_first(instance), self.dead.contains(&instance.id), instance.protected, fullness)
        })?;

        let unprotected = || serving().filter(|instance| !instance.protected);
        let surplus = capacity.saturating_sub(desired);
        let obstacle = if unprotected().next().is_none() {
            Some("every healthy instance in service is protected from scale-in")
        } else if capacity < desired
            || self.counted().any(|instance| !self.serves(instance) && instance.state != State::Standby)
        {
            Some("the group is launching or replacing instances")
        } else if !self.is_unweighted() && unprotected().all(|instance| instance.weight > 1) {
            Some("an instance weighs more than one unit")
        } else if unprotected().filter(|instance| instance.weight == 1).count() <= surplus as usize {
            Some("the group is scaling in already")
        } else {
            None
        };
        let (target, weight) = if may_go_first(chosen) {
            (Target::Any(Choice::Random), self.counted().map(|instance| instance.weight).max().unwrap_or(1))
        } else {
            (chosen.id.clone().into(), chosen.weight)
        };
        Some(self.take_out(desired, obstacle, target, desired >= group.min_size + weight))
    }

    fn launch_then_take_out(&self) -> Vec<Step> {
        let (group, mut steps) = (self.group, Vec::new());
        let mut desired = group.desired_capacity;
        let pending = self.instances.iter().find(|instance| instance.state.is_pending());
        if pending.is_none() {
            let launch = group.suspended_processes.iter().find(|process| process.in_aws_terms() == Process::Launch);
            if let Some(launch) = launch {
                let resume = Command::ResumeProcesses { scaling_processes: vec![*launch] };
                steps.push(Step::new(
                    Time::ZERO,
                    format!("{launch} is suspended, and there is no instance to drain."),
                    resume,
                ));
            }
            if self.capacity() >= desired {
                desired = self.capacity() + 1;
                let max_size = Some(desired).filter(|desired| *desired > group.max_size);
                let grow = GroupKeys { max_size, desired_capacity: Some(desired), ..GroupKeys::default() };
                let why = "No healthy instance is in service, so launch one to have something to drain.";
                steps.push(Step::new(Time::ZERO, why, Command::UpdateAutoScalingGroup(Box::new(grow))));
            }
        }
        let (id, admit_at) = pending.map_or_else(|| self.next_launch(), |instance| (instance.id.clone(), ADMIT_AT));
        let target = Target::Id(id);
        let will_wait = pending.is_none_or(|instance| instance.state != State::PendingProceed);
        for hook in self.hooks.iter().filter(|hook| will_wait && hook.transition == Transition::Launching) {
            let complete = Command::CompleteLifecycleAction {
                lifecycle_hook_name: hook.name.clone(),
                instance_id: Some(target.clone()),
                lifecycle_action_token: None,
                lifecycle_action_result: Some(HookResult::Continue),
            };
            steps.push(Step::new(
                admit_at,
                "Let the new instance into service, as the hook's handler would.",
                complete,
            ));
        }
        let obstacle = if pending.map_or(group.new_instances_protected_from_scale_in, |instance| instance.protected) {
            Some("the new instance is protected from scale-in")
        } else if !self.is_unweighted() {
            Some("an instance may weigh more than one unit")
        } else {
            (desired > 1 || self.counted().count() > 1).then_some("the group is launching or replacing instances")
        };
        steps.push(self.take_out(desired, obstacle, target, self.is_unweighted()));
        steps
    }

    /// The step that lowers `min_size` first, if the provider would otherwise refuse the `removal`.
    fn lower_min_size(&self, removal: Option<&Step>) -> Option<Step> {
        let is_by_hand = matches!(removal?.action.command, Command::TerminateInstanceInAutoScalingGroup { .. });
        let heaviest = self.group.instance_types().iter().filter_map(|listed| listed.weighted_capacity);
        let heaviest = self.counted().map(|instance| instance.weight).chain(heaviest).max().unwrap_or(1);
        let left = self.group.desired_capacity.saturating_sub(heaviest);
        let ProviderRules { title, manual_removal_keeps_min_size, .. } = *self.provider.rules();
        (manual_removal_keeps_min_size && is_by_hand && left < self.group.min_size).then(|| {
            let lower = GroupKeys { min_size: Some(left), ..GroupKeys::default() };
            let why = format!("{title} refuses a removal that would leave fewer than min_size, so lower that first.");
            Step::new(TAKE_OUT_AT, why, Command::UpdateAutoScalingGroup(Box::new(lower)))
        })
    }

    /// The instance that the first launch brings, and when it waits for its hooks. A warm pool gives its oldest.
    fn next_launch(&self) -> (InstanceId, Time) {
        let pooled = || self.instances.iter().filter(|instance| instance.state.is_pooled());
        let usable = pooled().filter(|instance| instance.state.is_warm() && instance.health == Health::Healthy);
        let oldest = usable.min_by_key(|instance| std::cmp::Reverse(instance.age.unwrap_or_default()));
        // A pool that is not listed starts full, and its instances take the first ids.
        let generated = (self.group.warm_pool_configuration.as_ref())
            .filter(|_| pooled().next().is_none() && self.group.warm_pool_size() > 0);
        let state = oldest.map(|instance| instance.state).or(generated.map(|pool| pool.pool_state.lifecycle_state()));
        let at = if state.is_some_and(|state| state != State::WarmedRunning) { ADMIT_RESTARTED_AT } else { ADMIT_AT };
        (oldest.map_or_else(|| self.next_id(), |instance| instance.id.clone()), at)
    }

    /// The id that the first new machine takes.
    fn next_id(&self) -> InstanceId {
        let used: BTreeSet<_> = self.instances.iter().map(|instance| instance.id.as_str()).collect();
        let free = (1..).map(|number| format!("i-{number}")).find(|id| !used.contains(id.as_str()));
        free.expect("only so many ids are used").as_str().into()
    }

    /// The step that removes one instance. It lowers `desired` by one, unless the group's settings or `obstacle` would
    /// keep that from removing anything. In that case it terminates `target`, and also lowers `desired` if `fits` and
    /// `min_size` allows.
    fn take_out(&self, desired: u32, obstacle: Option<&str>, target: Target, fits: bool) -> Step {
        let group = self.group;
        let (target, fits) = if self.is_resized { (Target::Any(Choice::Random), false) } else { (target, fits) };
        let settings = [
            (self.is_resized, "a schedule or a policy may change the sizes first"),
            (desired <= group.min_size, "the group is at its min_size"),
            (group.suspended_processes.contains(&Process::Terminate), "Terminate is suspended"),
            (group.has_custom_policy(), "the custom termination policy has no answer yet"),
        ];
        let obstacle = settings.into_iter().find_map(|(holds, why)| holds.then_some(why)).or(obstacle);
        let Some(obstacle) = obstacle.or((!fits).then_some("instances are weighted")) else {
            let lower = Command::SetDesiredCapacity { desired_capacity: desired - 1, honor_cooldown: false };
            return Step::new(
                TAKE_OUT_AT,
                "Scale in by one, to show a drain. Replace this with what you want to try.",
                lower,
            );
        };
        let decrements = fits && desired > group.min_size;
        let gap = if desired == 1 && !decrements { " Nothing serves until its replacement is ready." } else { "" };
        let why = format!(
            "Take one instance out, to show a drain. Lowering the desired capacity would not do, as {obstacle}.{gap} \
             Replace this with what you want to try."
        );
        let terminate = Command::TerminateInstanceInAutoScalingGroup {
            instance_id: target,
            should_decrement_desired_capacity: Some(decrements),
        };
        Step::new(TAKE_OUT_AT, why, terminate)
    }
}
