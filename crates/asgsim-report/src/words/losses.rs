//! How much work was lost, where, when, and which timer cut it off.

use asgsim_engine::event::LossCause;
use asgsim_scenario::{Name, Scenario, WorkKind};

use super::{clock, count, number, phrases};
use crate::line::{BAD, FAINT, Line, PLAIN, plain, styled};
use crate::story::{ALWAYS_LISTED, Loss, LossReason, Losses};

/// `3 jobs`, or whatever else a workload's pieces are.
pub fn pieces(scenario: &Scenario, workload: &Name, how_many: u64) -> String {
    let noun = match scenario.workloads.iter().find(|it| it.name == *workload).map(|it| it.kind) {
        Some(WorkKind::Jobs) => "job",
        Some(WorkKind::Connections) => "connection",
        _ => "request",
    };
    count(how_many, noun)
}

pub fn what_and_why(scenario: &Scenario, losses: &Losses) -> Line {
    styled(BAD, pieces(scenario, &losses.workload, losses.count))
        .and(PLAIN, format!(" of workload {}: ", losses.workload))
        .then(why(&losses.cut))
}

fn why(cut: &LossReason) -> Line {
    match cut {
        LossReason::Deregistration(delay) => {
            plain(format!("still open when the deregistration delay of {delay} ended"))
        }
        LossReason::AfterHook(ending) => plain(format!("cut off by shutdown, after hook {} ", ending.hook))
            .then(phrases::ended(ending))
            .then(phrases::timeout_reason(ending)),
        LossReason::NoHook => plain("cut off by shutdown, with no hook to hold the instance"),
        LossReason::ReplicaStopped => plain(
            "still in flight when a replica stopped, which it does `stops_after` SIGTERM, or else at the end of its \
             `termination_grace_period_seconds`",
        ),
        LossReason::StillRouted => plain("sent to a replica whose machine had gone, before the control plane noticed"),
        LossReason::Outside(LossCause::Shutdown) => plain("the machine was shut down behind the group's back"),
        LossReason::Outside(LossCause::Spot) => plain("a Spot interruption took the machine"),
        LossReason::Outside(_) => plain("the machine crashed"),
    }
}

/// `3 on i-1 at 0:10:00`
pub fn one(Loss { t, instance, count }: &Loss) -> Line {
    plain(format!("{} on ", number(count))).id(instance).and(FAINT, format!(" at {}", clock(*t)))
}

/// The first few losses, which a summary names.
pub fn first(losses: &Losses) -> &[Loss] {
    &losses.listed[..losses.listed.len().min(ALWAYS_LISTED)]
}

/// `, and 8 more by 21:36:02`, for what the first few leave out.
pub fn rest(losses: &Losses) -> Line {
    match losses.count - first(losses).iter().map(|loss| loss.count).sum::<u64>() {
        0 => Line::default(),
        rest => styled(FAINT, format!(", and {} more by {}", number(rest), clock(losses.last))),
    }
}

pub fn when_and_where(losses: &Losses) -> Line {
    let told = first(losses).iter().map(one).reduce(|so_far, next| so_far.and(PLAIN, ", ").then(next));
    told.unwrap_or_default().then(rest(losses))
}
