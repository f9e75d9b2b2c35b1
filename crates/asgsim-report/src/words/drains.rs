//! Who drained a node, what held the drain up, and which replicas were killed.

use asgsim_engine::event::{DrainPhase, Drainer, Hold};
use asgsim_scenario::Words;

use super::{count, length, list};
use crate::line::{BAD, GOOD, Line, PLAIN, WARNING, plain, styled};
use crate::story::{Drain, KillCause, Killer, Kills, StopStage};

pub fn drainer(drainer: Drainer) -> &'static str {
    match drainer {
        Drainer::Handler => "the hook's handler",
        Drainer::TerminationHandler => "the termination handler",
        Drainer::NodeGroup => "EKS",
        Drainer::NodeGroupUpdate => "the node group update",
        Drainer::ClusterAutoscaler => "Cluster Autoscaler",
        Drainer::ManagedDraining => "managed draining",
        Drainer::EcsAgent => "the ECS agent",
        other => other.as_str(),
    }
}

/// `by kubectl failed`
pub fn outcome(by: Drainer, outcome: DrainPhase) -> Line {
    let (style, what) = match outcome {
        DrainPhase::Succeeded => (GOOD, "succeeded"),
        DrainPhase::CutShort => (BAD, "got cut short"),
        DrainPhase::Unfinished => (WARNING, "remained unfinished"),
        DrainPhase::Cancelled => (PLAIN, "ended with a return to ACTIVE"),
        other => (BAD, other.as_str()),
    };
    plain(format!("by {} ", drainer(by))).and(style, what)
}

/// `by kubectl failed after 9m: budget api allowed no eviction for 9m: its replacement fits on no node`
pub fn in_full(drain: &Drain) -> Line {
    // What held an ECS drain up need not be what ended it, as when a handler did not wait for the tasks to stop.
    let is_of_ecs = matches!(drain.hold(), Some(Hold::Service { .. } | Hold::TaskStopping { .. } | Hold::Jobs { .. }));
    let was_ended = matches!(drain.outcome, DrainPhase::CutShort | DrainPhase::Cancelled);
    told(drain, "", if is_of_ecs && was_ended { "; until then, " } else { ": " })
}

/// The same for the longest of several like drains.
pub fn longest(drain: &Drain) -> Line {
    told(drain, "up to ", "; in the longest, ")
}

fn told(drain: &Drain, bound: &str, before_hold: &str) -> Line {
    let time = match drain.attempts {
        1 if drain.lasted.is_zero() => " at once".into(),
        1 => format!(" after {bound}{}", length(drain.lasted)),
        attempts => format!(" after {bound}{} that took {}", count(attempts, "attempt"), length(drain.lasted)),
    };
    let held = drain.hold().map(|it| format!("{before_hold}{it}"));
    outcome(drain.by, drain.outcome).and(PLAIN, time).and(PLAIN, held.unwrap_or_default())
}

/// `as the machine went down`
pub fn killer(KillCause { by, stage }: KillCause, words: Words) -> String {
    let what = match by {
        Killer::Grace if words == Words::ECS => "the stop timeout ran out",
        Killer::Grace => "the grace period ran out",
        Killer::Machine => "the machine went down",
        Killer::Spot => "the Spot notice ran out",
    };
    let when = stage.map_or("", |stage| match stage {
        StopStage::Undrained => ", and nothing had drained the instance",
        StopStage::Kept => ", while still RUNNING on a DRAINING instance",
        StopStage::Deregistering => ", during the deregistration delay and before any SIGTERM",
        StopStage::Signalled => ", after SIGTERM and within the stop timeout",
    });
    format!("as {what}{when}")
}

/// `2 replicas as the machine went down: api-1 and api-2`, with a `verb` after the count.
pub fn kills(kills: &Kills, verb: &str, words: Words) -> Line {
    styled(BAD, format!("{}{verb}", count(kills.count, words.replica)))
        .and(PLAIN, format!(" {}: {}", killer(kills.cause, words), list(&kills.named, kills.count as usize)))
}
