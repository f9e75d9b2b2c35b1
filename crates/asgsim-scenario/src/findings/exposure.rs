//! What can remove a busy instance. Each safeguard protects against some causes only.

use super::departure::Departure;
use super::setup::Setup;
use crate::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Safeguard {
    Suspension,
    Protection,
    /// A custom policy that offers only idle instances.
    IdlePolicy,
    /// Workers terminate their own instances when idle, and nothing else lowers the capacity.
    IdleSelfTermination,
}

/// Evidence that a workload can be running on an instance when it starts to leave.
pub(super) struct Exposure {
    /// Why the scenario's safeguard does not prevent it, as a sentence with a leading space. Empty if there is no
    /// safeguard.
    pub safeguard_note: String,
    pub to_rebalancing: bool,
}

pub(super) fn of(setup: &Setup<'_>, workload: &Workload, departure: &Departure<'_>) -> Option<Exposure> {
    let exposed = |safeguard_note, to_rebalancing| Some(Exposure { safeguard_note, to_rebalancing });
    let Some(safeguard) = safeguard(setup, workload) else { return exposed(String::new(), true) };
    let (is_jobs, stays_protected) = (workload.kind == WorkKind::Jobs, stays_protected(setup));
    let waits_for_idle = safeguard != Safeguard::Suspension && !stays_protected;
    let lag = setup.scenario.workloads.iter().map(|it| it.worker.protection_delay).max().unwrap_or_default();
    if waits_for_idle && is_jobs && !departure.last_job.is_zero() {
        let window = departure.last_job;
        exposed(format!(" Even an instance that is idle when it starts to leave takes jobs for {window} more."), true)
    } else if waits_for_idle && safeguard == Safeguard::Protection && !lag.is_zero() {
        exposed(format!(" A scale-in can come in the {lag} that a worker's protection takes to start."), true)
    } else {
        let rebalanced = safeguard == Safeguard::IdleSelfTermination && rebalances(setup);
        let cause = setup.commands().find_map(|command| call_despite(setup, safeguard, command));
        let cause = cause.or_else(|| fault_despite(setup, safeguard)).or(rebalanced.then_some("zone rebalancing"))?;
        let name = match safeguard {
            Safeguard::Suspension => "Suspending Terminate",
            Safeguard::Protection => "Scale-in protection",
            Safeguard::IdlePolicy => "The custom policy",
            Safeguard::IdleSelfTermination => "Letting idle workers quit",
        };
        exposed(format!(" {name} does not keep {cause} from a busy instance."), rebalanced)
    }
}

fn safeguard(setup: &Setup<'_>, workload: &Workload) -> Option<Safeguard> {
    let workers = || setup.scenario.workloads.iter().filter(|_| workload.kind == WorkKind::Jobs).map(|it| it.worker);
    let offers_idle = |group: &Group| {
        let returns = group.custom_policy.as_ref().map(|policy| &policy.returns);
        group.has_custom_policy() && returns == Some(&TextOrList::Text(InstanceKind::Idle))
    };
    if setup.suspends(Process::Terminate) {
        Some(Safeguard::Suspension)
    } else if stays_protected(setup) {
        Some(Safeguard::Protection)
    } else if setup.groups.iter().all(offers_idle) {
        Some(Safeguard::IdlePolicy)
    } else if workers().any(|worker| worker.protects_while_busy) {
        Some(Safeguard::Protection)
    } else {
        let quits = workers().any(|worker| worker.terminates_when_idle_for.is_some());
        let scales_in = setup.largest_scale_in() > 0 || setup.scenario.scaling_policies.iter().any(may_scale_in);
        (quits && !scales_in).then_some(Safeguard::IdleSelfTermination)
    }
}

fn may_scale_in(policy: &ScalingPolicy) -> bool {
    let lowers = |adjustment: &Adjustment, amount| amount < 0 || adjustment.kind == AdjustmentType::Exact;
    policy.enabled
        && match &policy.rule {
            ScalingRule::Simple { adjustment, amount, .. } => lowers(adjustment, *amount),
            ScalingRule::Step { adjustment, steps, .. } => {
                steps.iter().any(|it| lowers(adjustment, it.scaling_adjustment))
            }
            ScalingRule::TargetTracking { low, .. } => low.is_some(),
            ScalingRule::Predictive => false,
        }
}

/// Whether every instance that the group starts with is protected, and nothing lifts that.
pub(super) fn starts_permanently_protected(setup: &Setup<'_>) -> bool {
    let Scenario { instances, group, workloads, provider, .. } = setup.scenario;
    let mut counted = instances.iter().filter(|instance| instance.state.counts(*provider)).peekable();
    let protected = match counted.peek() {
        None => group.new_instances_protected_from_scale_in,
        Some(_) => counted.all(|instance| instance.protected || instance.state == State::Protected),
    };
    let lifts =
        |command: &Command| matches!(command, Command::SetInstanceProtection { protected_from_scale_in: false, .. });
    protected && !setup.commands().any(lifts) && !workloads.iter().any(|it| it.worker.protects_while_busy)
}

fn stays_protected(setup: &Setup<'_>) -> bool {
    starts_permanently_protected(setup) && setup.groups.iter().all(|group| group.new_instances_protected_from_scale_in)
}

/// Whether the group evens out its zones by itself.
pub(super) fn rebalances(setup: &Setup<'_>) -> bool {
    let Scenario { provider, instances, group: start, .. } = setup.scenario;
    let has_other_zone = |group: &Group| match &group.availability_zones[..] {
        [only] => start.availability_zones[0] != *only || instances.iter().any(|instance| instance.zone != *only),
        _ => true,
    };
    provider.rules().processes.contains(&Process::AzRebalance)
        && setup.groups.iter().any(has_other_zone)
        && ![Process::AzRebalance, Process::Launch, Process::Terminate].into_iter().any(|it| setup.suspends(it))
}

fn call_despite(setup: &Setup<'_>, safeguard: Safeguard, command: &Command) -> Option<&'static str> {
    let fault = |kind| replacement_despite(setup, safeguard, kind);
    match command {
        Command::TerminateInstanceInAutoScalingGroup { instance_id, .. } => {
            (*instance_id != Target::Any(Choice::Idle)).then_some(command.name())
        }
        Command::DeleteAutoScalingGroup { force_delete: true } => Some("a forced deletion"),
        Command::StartInstanceRefresh { preferences, .. } => {
            let takes_protected = preferences.scale_in_protected_instances == ProtectedInstances::Refresh;
            (safeguard == Safeguard::IdleSelfTermination || (safeguard == Safeguard::Protection && takes_protected))
                .then_some("the instance refresh")
        }
        Command::SetInstanceHealth { health_status: Health::Unhealthy, .. } | Command::ImpairInstance { .. } => {
            fault(FaultKind::ImpairInstance)
        }
        Command::FailApp { .. } => fault(FaultKind::FailApp),
        Command::RebalanceRecommendation { .. } => fault(FaultKind::RebalanceRecommendation),
        _ => None,
    }
}

fn fault_despite(setup: &Setup<'_>, safeguard: Safeguard) -> Option<&'static str> {
    let expires = safeguard == Safeguard::IdleSelfTermination
        && setup.groups.iter().any(|group| !group.max_instance_lifetime.is_zero());
    let fault = setup.scenario.faults.iter().find_map(|fault| replacement_despite(setup, safeguard, fault.kind));
    fault.or(expires.then_some("the maximum lifetime"))
}

/// The replacement that a fault causes, if the machine is still working by then and the safeguard does not prevent it.
fn replacement_despite(setup: &Setup<'_>, safeguard: Safeguard, fault: FaultKind) -> Option<&'static str> {
    let any_group = |test: fn(&Group) -> bool| setup.groups.iter().any(test);
    let probed = setup.scenario.load_balancer.is_some() && any_group(|group| group.health_check_type.heed_balancer());
    match fault {
        _ if safeguard == Safeguard::Suspension => None,
        _ if safeguard == Safeguard::Protection && !setup.rules.checks_health_of_protected => None,
        FaultKind::FailApp if !probed => None,
        FaultKind::FailApp | FaultKind::ImpairInstance => {
            (!setup.suspends(Process::ReplaceUnhealthy)).then_some("a health replacement")
        }
        FaultKind::RebalanceRecommendation if safeguard != Safeguard::Protection => {
            any_group(|group| group.capacity_rebalance).then_some("Capacity Rebalancing")
        }
        _ => None,
    }
}
