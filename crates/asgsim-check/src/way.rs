//! The ways in which a scenario is put to the test. Most are ways in which an instance can leave.

use asgsim_scenario::*;

use crate::effort::Effort;
use crate::original::{Original, is_at_stake};
use crate::other_size::worst_size;
use crate::startup::Start;

/// So many different calls and faults are probed one by one. Any others are met only among the scenario's own actions.
const MOST_COMMANDS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Way {
    /// The scenario as it is written.
    Own,
    /// The same, but with requests carried as averages so that it reaches its end, and going on until its rollouts and
    /// its ECS drains do.
    Extended,
    ScaleIn,
    HealthReplacement,
    Rebalancing,
    Lifetime,
    /// One of its calls or faults alone, aimed at a busy instance.
    Command(Command),
    /// The loss of nodes with their pods, in the cluster as it is.
    Node(NodeLoss),
    ScaleOut(Start),
    /// One of its rolling updates, and a scale-out just after that has begun.
    ScaleOutInUpdate(Box<UpdateStack>, ScaledBy),
    /// One of its stack updates, in a group that has scaled to this size.
    UpdateAtSize(Box<UpdateStack>, u32),
    /// Its policies, with work and no instances.
    FromZero,
    /// Its policies under a load that never changes.
    Steady(Level),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeLoss {
    /// kubectl or ECS's own call drains it, which tries its replicas whether or not the group has a drainer.
    Drain,
    /// The group terminates it, and launches another.
    Replacement,
    /// The group terminates it and launches none, as a policy or a schedule that knows nothing of the tasks would.
    ScaleIn,
    Spot,
    /// EKS replaces one node after another, so that a drain can meet the replacements of the one before.
    Update,
    /// So does the group, as they reach their maximum lifetime.
    Lifetime,
}

/// What raises the desired capacity at a moment that no scenario can foresee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaledBy {
    Alarm,
    Scaler,
}

/// Which of a workload's rates is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Lowest,
    Mean,
    Peak,
}

impl Way {
    /// Those that bear on a scenario.
    pub fn all(original: &Original) -> Vec<Self> {
        let Original { scenario, groups, markets, .. } = original;
        let has_replicas = scenario.apps().any(|app| is_at_stake(app, scenario));
        // The probes of policies leave the pods out, so they cannot speak for a group that follows its pods.
        let follows_replicas =
            scenario.workloads.iter().any(|it| it.served_by.is_some()) || is_sized_by_cluster(scenario);
        let any_group = |test: fn(&Group) -> bool| groups.iter().any(test);

        let follows_work =
            !follows_replicas && scenario.scaling_policies.iter().any(|policy| policy.enabled && watches_work(policy));
        // A scaler overrules the policies every few seconds, and counts jobs, which a steady load has none of.
        let has_scaler = scenario.scaler.is_some();
        let has_lifetime = any_group(|group| !group.max_instance_lifetime.is_zero());
        let is_managed = scenario.kubernetes.as_ref().is_some_and(|it| it.managed_node_group.is_some());
        let has_update = scenario.commands().any(|it| matches!(it, Command::UpdateNodegroupVersion { .. }));
        let Scenario { group, actions, scheduled_actions, .. } = scenario;
        let is_left_empty = group.desired_capacity == 0 && actions.is_empty() && scheduled_actions.is_empty();
        let may_empty = any_group(|it| it.min_size == 0) || scheduled_actions.iter().any(|it| it.min_size == Some(0));
        // A probe that leaves the tasks out would find the instances unprotected, and replace them.
        let is_kept_by_tasks = original.has_tasks()
            && scenario.ecs.as_ref().is_some_and(|ecs| ecs.manages_protection())
            && scenario.workloads.iter().all(|it| it.served_by.is_some());
        let outlasts_duration = original.has_rollout() || original.has_tasks();
        let ways = [
            (Self::Own, true),
            (Self::Extended, outlasts_duration || Effort::for_probe(&Self::Own, 1).is_short_of(original)),
            (Self::ScaleIn, true),
            (Self::HealthReplacement, true),
            (Self::Rebalancing, any_group(|group| group.availability_zones.len() > 1 && group.max_size > 1)),
            (Self::Lifetime, has_lifetime && !is_kept_by_tasks),
            (Self::Node(NodeLoss::Replacement), has_replicas),
            (Self::Node(NodeLoss::ScaleIn), original.has_tasks() && shrinks_blindly(scenario)),
            (Self::Node(NodeLoss::Spot), has_replicas && markets.contains(&Market::Spot)),
            (Self::Node(NodeLoss::Drain), has_replicas),
            (Self::Node(NodeLoss::Update), has_replicas && is_managed && !has_update),
            (Self::Node(NodeLoss::Lifetime), has_replicas && has_lifetime),
        ];
        let scale_outs = Start::all(scenario, groups).into_iter().map(|start| (Self::ScaleOut(start), true));
        let moves = follows_work || has_scaler || scenario.has_workers_that_quit() || is_left_empty;
        let from_zero = (Self::FromZero, may_empty && !follows_replicas && moves);
        let steady =
            [Level::Lowest, Level::Mean, Level::Peak].map(|it| (Self::Steady(it), follows_work && !has_scaler));
        let ways = ways.into_iter().chain(scale_outs).chain([from_zero]).chain(steady);
        let (ways, commands) = (ways.filter(|(_, applies)| *applies).map(|(way, _)| way), commands(original));
        let in_updates = scale_outs_in_updates(original, &commands);
        ways.chain(commands.into_iter().map(Self::Command))
            .chain(in_updates)
            .chain(updates_at_other_sizes(scenario))
            .collect()
    }

    /// Whether it runs the scenario's own actions.
    pub fn is_own(&self) -> bool {
        matches!(self, Self::Own | Self::Extended)
    }

    /// Whether a stack update in it has its own policy, and a size that the group can really have.
    pub fn shows_whole_update(&self) -> bool {
        self.is_own() || matches!(self, Self::UpdateAtSize(..))
    }

    /// Whether it is one trigger on a few instances, with nothing else going on.
    pub fn has_trigger(&self) -> bool {
        self.drains() || matches!(self, Self::ScaleOut(_) | Self::ScaleOutInUpdate(..))
    }

    /// Whether it takes instances away, and so is tried with each workload in turn.
    pub fn drains(&self) -> bool {
        matches!(
            self,
            Self::ScaleIn
                | Self::HealthReplacement
                | Self::Rebalancing
                | Self::Lifetime
                | Self::Command(_)
                | Self::Node(_)
        )
    }

    /// Whether it takes one node after another, and so has no one victim.
    pub fn rolls_nodes(&self) -> bool {
        matches!(self, Self::Node(NodeLoss::Update | NodeLoss::Lifetime))
    }

    /// Whether only a Spot instance can leave in this way.
    pub fn needs_spot(&self) -> bool {
        matches!(self, Self::Command(Command::SpotInterruption { .. } | Command::RebalanceRecommendation { .. }))
    }

    pub fn name(&self, words: Words) -> &'static str {
        let is_ecs = words == Words::ECS;
        match self {
            Self::Own | Self::Extended => "the scenario itself",
            Self::ScaleIn | Self::Node(NodeLoss::ScaleIn) => "a scale-in",
            Self::HealthReplacement => "a health replacement",
            Self::Rebalancing => "zone rebalancing",
            Self::Lifetime | Self::Node(NodeLoss::Lifetime) => "the maximum lifetime",
            Self::Command(command) => command.name(),
            Self::Node(NodeLoss::Drain) if is_ecs => "an instance's drain",
            Self::Node(NodeLoss::Replacement) if is_ecs => "an instance's replacement",
            Self::Node(NodeLoss::Spot) if is_ecs => "an instance's Spot interruption",
            Self::Node(NodeLoss::Drain) => "a node's drain",
            Self::Node(NodeLoss::Replacement) => "a node's replacement",
            Self::Node(NodeLoss::Spot) => "a node's Spot interruption",
            Self::Node(NodeLoss::Update) => "a node group update",
            Self::ScaleOut(start) if start.is_warm => "a warm start",
            Self::ScaleOut(_) => "a scale-out",
            Self::ScaleOutInUpdate(..) => "a scale-out during a rolling update",
            Self::UpdateAtSize(..) => "a stack update after the group has scaled",
            Self::FromZero => "a start from zero",
            Self::Steady(_) => "a steady load",
        }
    }
}

/// Whether Cluster Autoscaler or ECS managed scaling sets the desired capacity.
pub fn is_sized_by_cluster(Scenario { kubernetes, ecs, .. }: &Scenario) -> bool {
    kubernetes.as_ref().is_some_and(|it| it.cluster_autoscaler.is_some())
        || ecs.as_ref().is_some_and(|it| it.managed_scaling().is_some())
}

/// Whether a policy or the scaler lowers the desired capacity when there is little to do.
pub fn scales_in(Scenario { scaling_policies, scaler, .. }: &Scenario) -> bool {
    let shrinks = |policy: &ScalingPolicy| match &policy.rule {
        ScalingRule::Simple { alarm, amount, .. } => alarm.is_some() && *amount < 0,
        ScalingRule::Step { alarm, steps, .. } => alarm.is_some() && steps.iter().any(|it| it.scaling_adjustment < 0),
        rule => matches!(rule, ScalingRule::TargetTracking { low: Some(_), .. }),
    };
    scaling_policies.iter().any(|it| it.enabled && shrinks(it)) || scaler.as_ref().is_some_and(|it| it.scale_in)
}

/// Whether a policy, a schedule or the scaler can take an instance that runs ECS tasks, and leave the group smaller than
/// it starts.
fn shrinks_blindly(scenario @ Scenario { group, scheduled_actions, ecs, .. }: &Scenario) -> bool {
    let by_schedule =
        scheduled_actions.iter().any(|it| it.desired_capacity.is_some_and(|to| to < group.desired_capacity));
    (scales_in(scenario) || by_schedule)
        && group.min_size < group.desired_capacity
        && ecs.as_ref().is_some_and(|ecs| !ecs.manages_protection())
}

/// Whether a policy scales out from the capacity that is warm.
pub fn adds_by_warmup(policy: &ScalingPolicy) -> bool {
    match &policy.rule {
        ScalingRule::Step { alarm, steps, .. } => alarm.is_some() && steps.iter().any(|it| it.scaling_adjustment > 0),
        rule => matches!(rule, ScalingRule::TargetTracking { .. }),
    }
}

pub fn watches_work(policy: &ScalingPolicy) -> bool {
    policy.alarms().any(|alarm| matches!(alarm.metric, AlarmMetric::Work(_)))
}

/// A schedule and a forecast have their times, so the scenario's own run shows whether those meet its update.
fn scale_outs_in_updates(Original { scenario, groups, .. }: &Original, commands: &[Command]) -> Vec<Way> {
    let adds = |policy: &ScalingPolicy| match &policy.rule {
        ScalingRule::Simple { alarm, amount, .. } => alarm.is_some() && *amount > 0,
        _ => adds_by_warmup(policy),
    };
    let by_alarm = scenario.scaling_policies.iter().any(|policy| policy.enabled && adds(policy));
    let has_room = groups.iter().any(|group| group.min_size < group.max_size);
    let sources = [(ScaledBy::Alarm, by_alarm), (ScaledBy::Scaler, scenario.scaler.is_some())];
    let sources = sources.into_iter().filter(|(_, applies)| *applies && has_room).map(|(scaled_by, _)| scaled_by);
    let rolling = commands.iter().filter_map(|command| match command {
        Command::UpdateStack(update) if matches!(update.method(), UpdateMethod::Rolling(_)) => Some(update),
        _ => None,
    });
    rolling
        .flat_map(|update| sources.clone().map(|scaled_by| Way::ScaleOutInUpdate(update.clone(), scaled_by)))
        .collect()
}

fn updates_at_other_sizes(scenario: &Scenario) -> impl Iterator<Item = Way> {
    let ways =
        scenario.stack_updates().filter_map(|it| Some(Way::UpdateAtSize(it.clone().into(), worst_size(scenario, it)?)));
    ways.take(MOST_COMMANDS)
}

/// The different calls and faults that can cost the scenario an instance. Spot can always be interrupted, and an
/// application behind a balancer can always fail.
fn commands(Original { scenario, markets, .. }: &Original) -> Vec<Command> {
    let has_spot = markets.contains(&Market::Spot);
    let implied = [(FaultKind::SpotInterruption, has_spot), (FaultKind::FailApp, scenario.load_balancer.is_some())];
    let busy = || Target::Any(Choice::Busy);
    let implied =
        implied.into_iter().filter(|(_, applies)| *applies).filter_map(|(it, _)| it.on_instance(busy(), None));
    let faults = implied.chain(scenario.faults.iter().filter_map(|fault| match fault.kind {
        FaultKind::ZoneOutage => Some(Command::ZoneOutage { zone: "any".into(), lasts: fault.lasts? }),
        _ => fault.on_instance(busy()),
    }));
    let mut distinct = Vec::new();
    for command in faults.chain(scenario.commands().filter(|it| removes(it)).cloned()).map(generalised) {
        let is_possible = has_spot || !Way::Command(command.clone()).needs_spot();
        if is_possible && distinct.len() < MOST_COMMANDS && !distinct.contains(&command) {
            distinct.push(command);
        }
    }
    distinct
}

/// Whether a command can take an instance away. A call on an `"idle"` one says that its caller takes care not to hit
/// work, so that is left to the scenario's own run.
fn removes(command: &Command) -> bool {
    use Command::*;
    let may_be_busy = |target: &Target| *target != Target::Any(Choice::Idle);
    match command {
        TerminateInstanceInAutoScalingGroup { instance_id, .. } => may_be_busy(instance_id),
        TerminateInstances { instance_ids, .. }
        | RemoveInstances { instance_ids, .. }
        | EnterStandby { instance_ids, .. }
        | DetachInstances { instance_ids, .. } => instance_ids.iter().any(may_be_busy),
        DeleteAutoScalingGroup { force_delete } => *force_delete,
        StartInstanceRefresh { .. } => true,
        UpdateStack(update) => update.method() != UpdateMethod::LeaveInstances,
        other => other.is_fault(),
    }
}

/// A command without what ties it to one moment of the scenario: its instance, its zone, the alarms that it watches,
/// and a template that the group may have already.
fn generalised(mut command: Command) -> Command {
    match &mut command {
        Command::StartInstanceRefresh { preferences, .. } => preferences.alarm_specification.alarms.clear(),
        Command::ZoneOutage { zone, .. } => *zone = "any".into(),
        Command::UpdateStack(update) => (update.launch_template, update.launch_configuration) = (None, None),
        _ => {}
    }
    command.aimed_at(Target::Any(Choice::Busy))
}
