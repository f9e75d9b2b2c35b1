//! Guesses at what would end each hazard, the smallest change first. None is offered until probes have tried it.

use asgsim_engine::event::Cause;
use asgsim_scenario::*;

use crate::hazard::{Harm, Hazard};
use crate::hook_remedies::{self, ON_NOTICE};
use crate::original::also_suspended;
use crate::stack_remedies::{self, launching_first};
use crate::startup::{longest_startup, slowest_start};
use crate::way::adds_by_warmup;
use crate::{ecs_remedies, kubernetes_remedies};

const LONGEST_WARMUP: Span = Span::HOUR;
/// Work up to this long can be finished while the machine shuts down.
const LONGEST_GRACE: Span = Span::from_secs(30);
/// A fix lists at most this many instances.
const MOST_NAMED: usize = 4;
const LAUNCH_AHEAD: &str = "launch each replacement before terminating the old instance";
const RENEW_POOL: &str = "follow each new version with an instance refresh, which replaces the pool too";

/// The fixes to try for the harms of one hazard.
pub fn guesses(given: &Scenario, harms: &[&Harm]) -> Vec<Fix> {
    let loses = |workload: &&Workload| harms.iter().any(|harm| harm.workload.as_ref() == Some(&workload.name));
    let need = given.workloads.iter().filter(loses).map(|workload| nearly_longest(&workload.service_time)).max();
    // Requests may have to queue first, for a time that only a run can tell.
    let needs = || need.into_iter().flat_map(|need| [1, 2, 4, 16].map(|times| round_up(need * times)));
    let graces = needs().filter(|need| *need <= LONGEST_GRACE).map(|need| {
        advice("have the application finish its work as the machine shuts down").set_time("timing.shutdown_grace", need)
    });
    let holds = || needs().flat_map(|need| hook_remedies::hold_until_idle(given, need));
    let hazard = &harms[0].hazard;
    let for_others = [
        kubernetes_remedies::guesses(given, hazard, needs()),
        ecs_remedies::guesses(given, hazard, needs()),
        stack_remedies::guesses(given, hazard),
    ];
    let for_group = match hazard {
        Hazard::NoHook => graces.chain(holds()).collect(),
        Hazard::OutlastsHook(_) if need.is_some() => holds().chain(graces).collect(),
        Hazard::OutlastsDeregistration => {
            let delays = needs()
                .filter(|need| *need < LoadBalancer::LONGEST_DEREGISTRATION_DELAY)
                .chain([LoadBalancer::LONGEST_DEREGISTRATION_DELAY]);
            let delays =
                delays.map(|it| advice("lengthen the delay").set_time("load_balancer.deregistration_delay", it));
            let open =
                advice("use a balancer that leaves them open").set("load_balancer.connection_termination", false);
            let held = holds().map(|hold| open.clone().and(&hold));
            delays.chain(hook_remedies::close_in_time(given)).chain([open.clone()]).chain(held).collect()
        }
        Hazard::Rebalancing | Hazard::RebalancesAgainstAutoscaler => {
            let suspended = also_suspended(&given.group, Process::AzRebalance);
            let fix = advice("keep the group from rebalancing");
            vec![fix.clone().set("group.suspended_processes", suspended), fix.set("group.auto_rebalance", false)]
        }
        Hazard::Spot | Hazard::WarnedSpot => against_spot(given),
        Hazard::SkipsHooks => graces.chain([through_the_group(given)]).collect(),
        Hazard::ShortGrace => with_grace(given, &Fix::default()),
        Hazard::BalancerChecksOff => heeding_balancer(given),
        Hazard::CapacityGap(Cause::StackUpdate) => Vec::new(),
        Hazard::CapacityGap(_) => against_gap(given),
        Hazard::BadRelease => against_bad_refresh(given),
        Hazard::StalePool => refreshing_after_change(given),
        Hazard::MissesWarmStart(hook) => hook_remedies::let_finish_warm_start(given, hook),
        Hazard::ShortWarmup(_) => with_warmup(given, &Fix::default(), time_to_show_in_metrics(given)),
        Hazard::RolloutFails => refresh_keys(given)
            .flat_map(|key| {
                let leave = |whom, which: &str| {
                    advice(format!("have it leave {whom} as they are")).set(format!("{key}.{which}"), "Ignore")
                };
                let (protected, standby) = (
                    leave("protected instances", "scale_in_protected_instances"),
                    leave("those in Standby", "standby_instances"),
                );
                [protected.clone(), standby.clone(), protected.and(&standby)]
            })
            .collect(),
        Hazard::StuckAtZero => {
            let fix = advice("keep one instance, or scale out on a metric that needs none, such as QueueLength");
            vec![fix.set("group.min_size", 1).set("group.desired_capacity", given.group.desired_capacity.max(1))]
        }
        Hazard::Flapping => against_flapping(given),
        Hazard::AllProtected => vec![unprotected(given)],
        Hazard::OutlastsHook(hook)
        | Hazard::SlowHeartbeat(hook)
        | Hazard::GlobalTimeout(hook)
        | Hazard::NeverCompleted(hook)
        | Hazard::FallsBehind(hook) => hook_remedies::let_finish(given, hook),
        Hazard::BudgetBlocks(_)
        | Hazard::CannotDrain(_)
        | Hazard::NoNodeDrainer
        | Hazard::NoSpotDrainer
        | Hazard::NoRoom
        | Hazard::OutlastsGrace(_)
        | Hazard::StopsListeningEarly(_)
        | Hazard::OutlastsReplica(_)
        | Hazard::OutlastsTaskDelay(_)
        | Hazard::TrustsRunningCount(_)
        | Hazard::DrainOutlastsHook(_)
        | Hazard::DeregistrationOutlastsSpot
        | Hazard::DrainOutlastsSpot
        | Hazard::ProtectionStalls(_) => Vec::new(),
        Hazard::SlowDeletion
        | Hazard::DrainsOverlap
        | Hazard::KeepsRaisedCapacity
        | Hazard::UndoesScaling { .. }
        | Hazard::StartsSmaller => Vec::new(),
        Hazard::Crash | Hazard::StallsScaling(_) | Hazard::Overloaded | Hazard::StaysDown(_) => Vec::new(),
    };
    for_others.into_iter().flatten().chain(for_group).collect()
}

/// What to do about a hazard that no setting ends.
pub fn untried_advice(given: &Scenario, hazard: &Hazard) -> Option<&'static str> {
    Some(match hazard {
        Hazard::Crash => "no setting saves work from a crash, so make the work safe to repeat",
        Hazard::Overloaded => "keep the group larger, or have it grow sooner",
        Hazard::SkipsHooks => "remove instances by a call that runs the hooks",
        Hazard::OutlastsDeregistration | Hazard::OutlastsTaskDelay(_) => {
            "lengthen the delay, which is at most 1h, and keep the longest work within it"
        }
        Hazard::BudgetBlocks(_) => "give each pod one budget, with a replica to spare and room for its replacement",
        Hazard::NoRoom => "keep room for one instance's tasks, or let managed scaling add instances that they fit on",
        Hazard::DrainOutlastsHook(_) if given.ecs.is_some() => {
            "keep the instance DRAINING and held until its tasks have stopped, and end every hook with CONTINUE"
        }
        Hazard::TrustsRunningCount(_) => "have the handler wait until every task is STOPPED",
        Hazard::ProtectionStalls(Cause::MaxLifetime) => {
            "replace old instances by a regular instance refresh, with `scale_in_protected_instances` set to Refresh"
        }
        Hazard::ProtectionStalls(_) => "start the refresh with `scale_in_protected_instances` set to Refresh",
        Hazard::DeregistrationOutlastsSpot => "shorten the delay until a task can stop in time, or run it On-Demand",
        Hazard::NoNodeDrainer | Hazard::NoSpotDrainer if given.ecs.is_some() => {
            "have managed draining or a hook's handler drain the instance"
        }
        Hazard::NoNodeDrainer | Hazard::NoSpotDrainer => {
            "have a hook's handler, the termination handler or EKS drain the node"
        }
        Hazard::Spot | Hazard::WarnedSpot | Hazard::DrainOutlastsSpot => {
            "make the drain short enough, or run it On-Demand"
        }
        Hazard::BadRelease => {
            "have the rollout wait for a signal, a balancer's health checks or an alarm, from instances of the new version"
        }
        Hazard::DrainsOverlap => {
            "no pause is long enough, so allow for the overlap, or have the handlers take turns (`concurrency`)"
        }
        Hazard::UndoesScaling { .. } => {
            "update while nothing scales the group, or use an instance refresh, which leaves the desired capacity alone"
        }
        Hazard::StartsSmaller => {
            "set the template's desired capacity to the group's current one before each update, or replace the \
             instances in place"
        }
        Hazard::KeepsRaisedCapacity => "state the desired capacity in the template, or set it again after a rollback",
        Hazard::StalePool => RENEW_POOL,
        Hazard::StallsScaling(_) if given.provider.rules().all_policies_wait_for_activity => {
            "have the hook end sooner, since every kind of scaling rule waits for it"
        }
        Hazard::StallsScaling(_) => "use target tracking or step scaling, which do not wait for a hook to scale out",
        _ => return None,
    })
}

pub fn advice(step: impl Into<String>) -> Fix {
    Fix::default().advise(step)
}

/// The longest draw or, if the tail has no end, one far rarer than probes could show to be too short.
pub fn nearly_longest(time: &Distribution) -> Span {
    time.quantile(1.0 - 1e-7)
}

/// A time that is at least as long, and that a person would type.
pub fn round_up(time: Span) -> Span {
    time.ceil_to(if time > Span::MINUTE * 5 { Span::MINUTE } else { Span::SECOND }).max(Span::SECOND)
}

/// Ever longer times for a new instance of any version to begin serving, however it starts.
pub fn times_to_serve(given: &Scenario) -> impl Iterator<Item = Span> + use<> {
    let time = slowest_start(given) + time_to_pass_probes(given);
    [1, 2].into_iter().map(move |times| round_up(time * times))
}

/// The time for a warm start, which is all that some groups need, and then ever longer times for any start.
fn startups(given: &Scenario) -> impl Iterator<Item = Span> {
    let warm = longest_startup(given, true).map(|time| round_up(time + time_to_pass_probes(given)));
    warm.into_iter().chain(times_to_serve(given))
}

fn time_to_pass_probes(given: &Scenario) -> Span {
    let balancer = given.load_balancer.as_ref();
    balancer.map_or(Span::ZERO, |it| it.health_check_interval * (it.first_healthy_threshold() + 1).into())
}

fn heeding_balancer(given: &Scenario) -> Vec<Fix> {
    let heed =
        |checks| advice("have the group use the load balancer's health checks").set("group.health_check_type", checks);
    ["ELB", "ECS,LOAD_BALANCER"]
        .map(heed)
        .iter()
        .flat_map(|fix| [vec![fix.clone()], with_grace(given, fix)].concat())
        .collect()
}

/// A refresh learns of a failed application only from a balancer's checks, and only while the newcomer is warming up.
fn against_bad_refresh(given: &Scenario) -> Vec<Fix> {
    let Some(balancer) = given.load_balancer.as_ref().filter(|_| refresh_keys(given).next().is_some()) else {
        return Vec::new();
    };
    let (mut grace, mut heeding) = (given.group.health_check_grace_period, Fix::default());
    if !given.group.health_check_type.heed_balancer() {
        grace = grace.max(times_to_serve(given).next().unwrap_or_default());
        heeding = advice("have the group use the load balancer's health checks")
            .set("group.health_check_type", "ELB")
            .set_time("group.health_check_grace_period", grace);
    }
    let to_fail = balancer.health_check_interval * (balancer.unhealthy_threshold + 1).into();
    let warming = [1, 2].map(|times| {
        let fix = heeding.clone().advise("keep each new instance warming up until its health checks count");
        let warmup = round_up((grace + to_fail + Span::MINUTE) * times);
        refresh_keys(given).fold(fix, |fix, key| fix.set_time(format!("{key}.instance_warmup"), warmup))
    });
    let fixes = [heeding].into_iter().chain(warming);
    fixes.flat_map(|fix| [fix.clone(), fix.and(&refreshing_ahead(given))]).collect()
}

/// Starts a refresh after the last call that changes what the group launches, or else at once.
fn refreshing_after_change(given: &Scenario) -> Vec<Fix> {
    let changes = |action: &&Action| match &action.command {
        Command::UpdateAutoScalingGroup(keys) => keys.launch_template.is_some() || keys.launch_configuration.is_some(),
        _ => false,
    };
    let at = given.actions.iter().filter(changes).map(|action| action.at).max().unwrap_or(Time::ZERO);
    let refresh = |warmup| {
        let action = format!(r#"{{at="{at}",do="start-instance-refresh",{}}}"#, launching_first(warmup));
        advice(RENEW_POOL).set("actions.renew", action)
    };
    times_to_serve(given).map(refresh).collect()
}

fn with_grace(given: &Scenario, first: &Fix) -> Vec<Fix> {
    let fix = first.clone().advise("give new instances a grace period in which to start");
    let graces = startups(given).map(|time| fix.clone().set_time("group.health_check_grace_period", time));
    graces.chain([with_launching_hook(given, first)]).collect()
}

/// Alibaba has neither a grace period nor a warmup for the group.
pub fn with_launching_hook(given: &Scenario, first: &Fix) -> Fix {
    let time = round_up(longest_startup(given, false).unwrap_or_default());
    let warm = longest_startup(given, true).map(|time| format!(r#",warm_completes_after="{}""#, round_up(time)));
    let hook = format!(
        r#"{{transition="launching",heartbeat_timeout="{}",handler={{completes_after="{time}"{}}}}}"#,
        round_up(slowest_start(given)) + Span::MINUTE * 5,
        warm.unwrap_or_default()
    );
    first
        .clone()
        .advise("hold new instances with a hook until they have started")
        .set("lifecycle_hooks.await-startup", hook)
}

/// From a newcomer serving until every policy has seen a whole period of that. One that counts it as warm sooner can
/// still add more for the same load.
fn time_to_show_in_metrics(given: &Scenario) -> Span {
    let alarms = given.scaling_policies.iter().filter(|policy| adds_by_warmup(policy)).flat_map(ScalingPolicy::alarms);
    alarms.map(|alarm| alarm.period).max().unwrap_or_default() + nearly_longest(&given.timing.metric_delay)
}

/// Sets the group's warmup to cover the startup and a `margin`, and each shorter one that would take its place.
fn with_warmup(given: &Scenario, first: &Fix, margin: Span) -> Vec<Fix> {
    let policies = given.scaling_policies.iter().enumerate().map(|(index, policy)| {
        let key = entry_key("scaling_policies", policy.name.as_str(), index);
        (format!("{key}.estimated_instance_warmup"), policy.estimated_instance_warmup)
    });
    let refreshes = given.actions.iter().enumerate().filter_map(|(index, action)| match &action.command {
        Command::StartInstanceRefresh { preferences, .. } => {
            Some((format!("actions.{index}.preferences.instance_warmup"), preferences.instance_warmup))
        }
        _ => None,
    });
    let stated: Vec<_> = policies.chain(refreshes).collect();
    let fixes = |time: Span| {
        let shorter = stated.iter().filter(|(_, warmup)| warmup.is_some_and(|warmup| warmup < time));
        let fix = first.clone().advise("make the warmup cover the startup");
        let own = shorter.fold(fix, |fix, (key, _)| fix.set_time(key, time));
        [own.clone(), own.set_time("group.default_instance_warmup", time.min(LONGEST_WARMUP))]
    };
    let warmups = startups(given).map(|time| round_up(time + margin));
    let warmups = warmups.flat_map(fixes).filter(|fix| fix.changes() != first.changes());
    warmups.chain([with_launching_hook(given, first)]).collect()
}

fn refreshing_ahead(given: &Scenario) -> Fix {
    refresh_keys(given).fold(advice(LAUNCH_AHEAD), |fix, key| {
        fix.set(format!("{key}.min_healthy_percentage"), 100).set(format!("{key}.max_healthy_percentage"), 200)
    })
}

fn against_gap(given: &Scenario) -> Vec<Fix> {
    let policy = "{min_healthy_percentage=100,max_healthy_percentage=200}";
    let by_policy = advice(LAUNCH_AHEAD).set("group.instance_maintenance_policy", policy);
    let by_refresh = Some(refreshing_ahead(given)).filter(|fix| !fix.changes().is_empty());
    let bands = [Some(Fix::default()), by_refresh, Some(by_policy)].into_iter().flatten();
    bands.flat_map(|band| [vec![band.clone()], with_warmup(given, &band, Span::ZERO)].concat()).collect()
}

pub fn refresh_keys(given: &Scenario) -> impl Iterator<Item = String> {
    let starts = |index: &usize| matches!(given.actions[*index].command, Command::StartInstanceRefresh { .. });
    (0..given.actions.len()).filter(starts).map(|index| format!("actions.{index}.preferences"))
}

fn against_flapping(given: &Scenario) -> Vec<Fix> {
    let lowered = |share: f64| {
        let lower = |fix: Fix, (index, policy): (usize, &ScalingPolicy)| {
            let key = entry_key("scaling_policies", policy.name.as_str(), index);
            let is_low =
                |alarm: &&Alarm| matches!(alarm.comparison_operator, Comparison::Below | Comparison::AtOrBelow);
            match (&policy.rule, policy.alarms().find(is_low)) {
                (_, None) => fix,
                (ScalingRule::TargetTracking { .. }, _) => fix.set(format!("{key}.scale_in_ratio"), share),
                (_, Some(low)) => {
                    fix.set(format!("{key}.alarm.threshold"), (low.threshold * share * 100.0).round() / 100.0)
                }
            }
        };
        given.scaling_policies.iter().enumerate().fold(advice("scale in only at a lower load"), lower)
    };
    with_warmup(given, &Fix::default(), time_to_show_in_metrics(given))
        .into_iter()
        .take(2)
        .chain([0.7, 0.5, 0.3].map(lowered))
        .collect()
}

fn against_spot(given: &Scenario) -> Vec<Fix> {
    let drain = advice("have the group drain the instance at the first warning");
    let by_group =
        ["capacity_rebalance", "spot_instance_remedy"].map(|key| drain.clone().set(format!("group.{key}"), true));
    let by_handler = hook_remedies::with_handler(given, "start a handler at the notice", "starts_on", ON_NOTICE);
    let by_both = by_group.clone().map(|fix| fix.and(&by_handler));
    let on_demand = on_demand(given, "make the work short enough, or run it On-Demand");
    [by_handler].into_iter().chain(by_group).chain(by_both).chain([on_demand]).collect()
}

/// Has the group use no Spot, with `step` as the advice.
pub fn on_demand(given: &Scenario, step: &str) -> Fix {
    let listed: Vec<_> = given.instances.iter().enumerate().filter(|(_, it)| it.market == Market::Spot).collect();
    let mut on_demand = advice(step);
    if given.group.launches_spot() {
        let table =
            given.group.mixed_instances_policy.as_ref().map(|_| ".mixed_instances_policy.instances_distribution");
        on_demand =
            on_demand.set(format!("group{}.on_demand_percentage_above_base_capacity", table.unwrap_or_default()), 100);
    }
    listed.iter().take(MOST_NAMED).fold(on_demand, |fix, (index, instance)| {
        fix.set(format!("{}.market", entry_key("instances", instance.id.as_str(), *index)), Market::OnDemand)
    })
}

/// Turns each of EC2's terminate calls on one instance into the group's own, which runs the hooks.
fn through_the_group(given: &Scenario) -> Fix {
    let call = "terminate-instance-in-auto-scaling-group";
    let replace = |fix: Fix, (index, action): (usize, &Action)| match &action.command {
        Command::TerminateInstances { instance_ids, .. } if instance_ids.len() == 1 => {
            let (instance_id, should_decrement_desired_capacity) = (instance_ids[0].clone(), Some(false));
            let command =
                Command::TerminateInstanceInAutoScalingGroup { instance_id, should_decrement_desired_capacity };
            fix.set(format!("actions.{index}"), toml::Value::from(Action::new(action.at, command).entry()))
        }
        _ => fix,
    };
    given.actions.iter().enumerate().fold(advice(format!("call {call}, which waits for the hooks")), replace)
}

pub fn unprotected(given: &Scenario) -> Fix {
    let mut fix = advice("have idle instances lift their protection (`worker.protects_while_busy`), or protect fewer");
    if given.group.new_instances_protected_from_scale_in {
        fix = fix.set("group.new_instances_protected_from_scale_in", false);
    }
    if let Some((index, instance)) = given.instances.iter().enumerate().find(|(_, it)| it.state.is_in_service()) {
        let key = entry_key("instances", instance.id.as_str(), index);
        fix = if instance.state == State::Protected { fix.set(format!("{key}.state"), State::InService) } else { fix };
        fix = fix.set(format!("{key}.protected"), false);
    }
    fix
}
