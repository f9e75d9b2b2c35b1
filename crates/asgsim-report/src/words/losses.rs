//! How much work was lost, where, when, and which timer cut it off.

use asgsim_engine::event::LossCause;
use asgsim_kernel::Span;
use asgsim_scenario::{AnyApp, Name, Scenario, Service, WorkKind};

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
        .then(match scenario.app_serving(&losses.workload) {
            Some(AnyApp::Ecs(service)) => why_on_tasks(scenario, service, losses),
            _ => why(scenario, &losses.cut),
        })
}

/// Work that an ECS service serves goes by that service's timers.
fn why_on_tasks(scenario: &Scenario, service: &Service, losses: &Losses) -> Line {
    let name = &service.name;
    let is_routed = scenario.workloads.iter().any(|it| it.name == losses.workload && it.kind != WorkKind::Jobs);
    match &losses.cut {
        LossReason::Deregistration => {
            let delay = service.deregistration_delay.unwrap_or_default();
            plain(format!("still open on a task of service {name} when its deregistration delay of {delay} ended"))
        }
        LossReason::ReplicaStopped => {
            let timeout = format!("the end of its stop timeout of {}", service.stop_timeout);
            let when =
                if service.stops_after.is_some() { ", which it does `stops_after` SIGTERM, or else" } else { "" };
            plain(format!("still in flight when a task of service {name} stopped{when} at {timeout}"))
        }
        LossReason::StillRouted => {
            plain("sent to a task whose machine had gone, which ECS notices only after `timing.health_detection`")
        }
        // After a Spot notice the tasks may well have been deregistering, which their own story tells.
        cut @ (LossReason::NoHook | LossReason::Outside(LossCause::Crash | LossCause::Shutdown)) if is_routed => why(
            scenario, cut,
        )
        .and(PLAIN, "; a task that dies healthy gets traffic until ECS notices, after `timing.health_detection`"),
        cut => why(scenario, cut),
    }
}

fn why(scenario: &Scenario, cut: &LossReason) -> Line {
    match cut {
        LossReason::Deregistration => {
            let delay = scenario.load_balancer.as_ref().map_or(Span::ZERO, |it| it.deregistration_delay);
            plain(format!("still open when the deregistration delay of {delay} ended"))
        }
        LossReason::AfterHook(ending) => plain(format!("cut off by shutdown, after hook {} ", ending.hook))
            .then(phrases::ended(ending))
            .then(phrases::reason(ending)),
        LossReason::NoHook => plain("cut off by shutdown, with no hook to hold the instance"),
        LossReason::ReplicaStopped => plain(
            "still in flight when a replica stopped, which it does `stops_after` SIGTERM, or else at the end of its \
             `termination_grace_period_seconds`",
        ),
        LossReason::StillRouted => plain("sent to a replica whose machine had gone, before the control plane noticed"),
        LossReason::Outside(LossCause::Shutdown) => plain("the machine was shut down outside Auto Scaling"),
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
