//! Who drained a node, what held the drain up, and which replicas were killed.

use asgsim_engine::event::{DrainPhase, Drainer, ReplicaEnd};

use super::{count, length, list};
use crate::line::{BAD, GOOD, Line, PLAIN, WARNING, plain, styled};
use crate::story::{Drain, Kills};

pub fn drainer(drainer: Drainer) -> &'static str {
    match drainer {
        Drainer::Handler => "the hook's handler",
        Drainer::TerminationHandler => "the termination handler",
        Drainer::NodeGroup => "EKS",
        Drainer::NodeGroupUpdate => "the node group update",
        Drainer::ClusterAutoscaler => "Cluster Autoscaler",
        other => other.as_str(),
    }
}

/// `by kubectl failed`
pub fn outcome(by: Drainer, outcome: DrainPhase) -> Line {
    let (style, what) = match outcome {
        DrainPhase::Succeeded => (GOOD, "succeeded"),
        DrainPhase::CutShort => (BAD, "got cut short"),
        DrainPhase::Unfinished => (WARNING, "remained unfinished"),
        other => (BAD, other.as_str()),
    };
    plain(format!("by {} ", drainer(by))).and(style, what)
}

/// `by kubectl failed after 9m: budget api allowed no eviction for 9m: its replacement fits on no node`
pub fn in_full(drain: &Drain) -> Line {
    told(drain, "", ": ")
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
pub fn killer(by: ReplicaEnd) -> &'static str {
    match by {
        ReplicaEnd::Grace => "as the grace period ran out",
        _ => "as the machine went down",
    }
}

/// `2 replicas as the machine went down: api-1 and api-2`, with a `verb` after the count.
pub fn kills(kills: &Kills, verb: &str) -> Line {
    styled(BAD, format!("{}{verb}", count(kills.count, "replica")))
        .and(PLAIN, format!(" {}: {}", killer(kills.by), list(&kills.named, kills.count as usize)))
}
