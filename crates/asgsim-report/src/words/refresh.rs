//! What made an instance refresh fail.

use asgsim_engine::event::{LaunchProblem, RefreshFailure, Stall};
use asgsim_scenario::{InstanceId, Name, Scenario};

use super::{ecs, ids, list, phrases};
use crate::line::{Line, PLAIN, plain};

/// How many of the instances that held a refresh up for one reason are named.
const NAMED: usize = 6;

/// `it ran for 14 days`
pub fn reason(scenario: &Scenario, failure: &RefreshFailure) -> Line {
    match failure {
        RefreshFailure::Alarm { alarms } => {
            let told = |name: &Name| {
                let breach = phrases::breach(scenario, name).map(|breach| format!(" ({breach})"));
                format!("alarm {name} is in ALARM{}", breach.unwrap_or_default())
            };
            plain(list(alarms.iter().map(told), alarms.len()))
        }
        RefreshFailure::Stalled(stall) => plain("for an hour it could replace no instance, as ")
            .then(stall_reasons(stall))
            .and(PLAIN, if stall.protected.is_empty() { "" } else { ecs::protection(scenario) }),
        RefreshFailure::NewInstances { last } => {
            plain("new instances kept failing for an hour; most recently, ").then(problem(last))
        }
        RefreshFailure::Deadline => plain("it ran for 14 days"),
        _ => plain("it could not go on"),
    }
}

fn stall_reasons(stall: &Stall) -> Line {
    let clause = |(instances, what): (&Vec<InstanceId>, &str)| {
        let is = if instances.len() > 1 { "are" } else { "is" };
        ids(&instances[..instances.len().min(NAMED)], instances.len() as u64).and(PLAIN, format!(" {is} {what}"))
    };
    let all = [
        (&stall.protected, "protected from scale-in"),
        (&stall.standby, "in Standby"),
        (&stall.unhealthy, "Unhealthy and not being replaced"),
        (&stall.not_offered, "not offered by the custom policy"),
    ];
    let clauses = all.into_iter().filter(|(instances, _)| !instances.is_empty()).map(clause);
    let told = clauses.reduce(|so_far, next| so_far.and(PLAIN, ", and ").then(next));
    told.unwrap_or_else(|| plain("too little capacity was ready to keep to its healthy percentages"))
}

fn problem(problem: &LaunchProblem) -> Line {
    match problem {
        LaunchProblem::LaunchFailed { zone, reason } => {
            plain(format!("a launch in zone {zone} failed: {}", phrases::launch_failure(*reason)))
        }
        LaunchProblem::LaunchAbandoned { instance } => plain("a launching hook abandoned ").id(instance),
        LaunchProblem::Unhealthy { instance, cause } => {
            Line::default().id(instance).and(PLAIN, format!(" was marked Unhealthy{}", phrases::symptom(*cause)))
        }
        _ => plain("an instance did not come into service"),
    }
}
