//! The words for causes and outcomes, alike in every section.

use asgsim_engine::event::{Cause, EndedBy, HealthCause, LaunchFailure};
use asgsim_scenario::{Comparison, HookResult, Name, Scenario, State};

use super::drains::drainer;
use crate::line::{BAD, GOOD, Line, PLAIN, WARNING, plain, styled};
use crate::story::{Completer, Ending, Motive, Stage, TimeoutReason};

/// Why an instance leaves.
pub fn motive(motive: Motive) -> String {
    match motive {
        Motive::Unknown => "already leaving at the start".into(),
        Motive::Cause(it) => cause(it).into(),
        Motive::Controller(controller) => format!("removed by {}", drainer(controller)),
    }
}

pub fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Unhealthy => "marked Unhealthy",
        Cause::User => "named in a call",
        Cause::LaunchAbandoned => "launch abandoned",
        Cause::GroupDeleted => "group deleted",
        Cause::ZoneRebalance => "zone rebalancing",
        Cause::InstanceRefresh => "instance refresh",
        Cause::MaxLifetime => "maximum lifetime reached",
        Cause::CapacityRebalance => "Spot capacity at risk",
        Cause::StackUpdate => "stack update",
        Cause::WarmPool => "not needed there",
        Cause::Other => "a reason that asgsim does not know",
        other => other.as_str(),
    }
}

/// Why an instance is launched ahead of the one that it replaces.
pub fn purpose(cause: Cause) -> &'static str {
    match cause {
        Cause::ZoneRebalance => "to even out the zones",
        Cause::InstanceRefresh => "for the instance refresh",
        Cause::MaxLifetime => "to replace what has reached its lifetime",
        Cause::CapacityRebalance => "to replace Spot capacity at risk",
        Cause::Unhealthy => "to replace what is Unhealthy",
        Cause::ScaleIn => "to meet the new split between On-Demand and Spot",
        _ => "as a replacement",
    }
}

/// `in the warm pool, stopped`
pub fn in_pool(state: State) -> &'static str {
    match state {
        State::WarmedRunning => "in the warm pool, running",
        State::WarmedHibernated => "in the warm pool, hibernated",
        _ => "in the warm pool, stopped",
    }
}

/// Why a launch could not be made.
pub fn launch_failure(reason: LaunchFailure) -> &'static str {
    match reason {
        LaunchFailure::ZoneOutage => "the zone is down",
        LaunchFailure::Refused => "EC2 refuses it",
        other => other.as_str(),
    }
}

/// `: not running`, if there is more to say of why an instance is Unhealthy.
pub fn symptom(cause: HealthCause) -> &'static str {
    match cause {
        HealthCause::Listed => " from the start",
        HealthCause::NotRunning => ": not running",
        HealthCause::StatusCheck => ": the status check fails",
        HealthCause::LoadBalancer => ": the load balancer's probes fail",
        _ => "",
    }
}

/// `QueueLength is above 50 for 3m`
pub fn breach(scenario: &Scenario, alarm: &Name) -> Option<String> {
    let alarm = scenario.all_alarms().find(|it| it.name == *alarm)?;
    let side = match alarm.comparison_operator {
        Comparison::Above => "above",
        Comparison::AtOrAbove => "at least",
        Comparison::Below => "below",
        Comparison::AtOrBelow => "at most",
    };
    let [breaching, window] = [alarm.datapoints_to_alarm, alarm.evaluation_periods].map(|n| alarm.period * n.into());
    let how_long = if breaching == window { window.to_string() } else { format!("{breaching} of {window}") };
    // A threshold that is a product, such as 0.7 of a target, has noise in its last digits.
    Some(format!("{} is {side} {} for {how_long}", alarm.metric.name(), alarm.threshold as f32))
}

/// What an instance in a stage is doing.
pub fn stage(stage: Stage) -> &'static str {
    match stage {
        Stage::Deregistering => "deregistering",
        Stage::Waiting => "held by hooks",
        Stage::ShuttingDown => "shutting down",
        Stage::Undivided => "terminating",
    }
}

/// `drain timed out → ABANDON: it has no handler`
pub fn ending(ending: &Ending) -> Line {
    plain(format!("{} ", ending.hook)).then(ended(ending)).then(result(ending)).then(reason(ending))
}

/// `timed out`, or whatever else became of a hook.
pub fn ended(ending: &Ending) -> Line {
    match ending.by {
        EndedBy::Handler if ending.completer == Completer::Ecs => styled(GOOD, "completed").and(PLAIN, " by ECS"),
        EndedBy::Handler if ending.completer == Completer::HastyHandler => {
            styled(WARNING, "completed early").and(PLAIN, " by its handler")
        }
        EndedBy::GlobalTimeout if ending.timeout_reason == Some(TimeoutReason::DrainLimit) => {
            styled(BAD, "hit the 48-hour limit")
        }
        EndedBy::Handler => styled(GOOD, "completed").and(PLAIN, " by its handler"),
        EndedBy::Action => styled(PLAIN, "ended by a call"),
        EndedBy::HeartbeatTimeout => styled(BAD, "timed out"),
        EndedBy::GlobalTimeout => styled(BAD, "hit the global timeout"),
        EndedBy::Cancelled => styled(WARNING, "cancelled"),
        other => plain(format!("ended by {other}")),
    }
}

/// ` → ABANDON`. A cancelled hook has no result of its own.
pub fn result(ending: &Ending) -> Line {
    match (ending.by, ending.result) {
        (EndedBy::Cancelled, _) => Line::default(),
        (_, result) => styled(PLAIN, " → ").and(if result == HookResult::Continue { PLAIN } else { WARNING }, result),
    }
}

/// `: it has no handler`, if the hook timed out or was completed too soon.
pub fn reason(ending: &Ending) -> Line {
    let is_managed = ending.completer == Completer::Ecs;
    let why = match ending.timeout_reason {
        None if ending.completer == Completer::HastyHandler => "no task was RUNNING, but some had not stopped yet",
        None => return Line::default(),
        Some(TimeoutReason::Draining) if is_managed => "the instance was not drained yet",
        Some(TimeoutReason::DrainLimit) => "the instance was not drained yet",
        Some(_) if is_managed => "ECS had not acted on it yet",
        Some(TimeoutReason::NoHandler) => "it has no handler",
        Some(TimeoutReason::NotStarted) => "its handler had not started",
        Some(TimeoutReason::Missed) => "its handler missed the notice",
        Some(TimeoutReason::Queued) => "its handler was busy with other instances",
        Some(TimeoutReason::Unfinished) if ending.by == EndedBy::GlobalTimeout => "its handler was not done",
        Some(TimeoutReason::Unfinished) => "its handler sent no heartbeat or result in time",
        Some(TimeoutReason::Draining) => "the node was not drained yet",
        Some(TimeoutReason::GaveUp) => "its handler had given up",
        Some(TimeoutReason::Died) => "its handler died with the machine",
    };
    styled(PLAIN, format!(": {why}"))
}
