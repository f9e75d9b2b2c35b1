//! How an instance refresh went, and what made it fail.

use asgsim_engine::event::{LaunchProblem, RefreshChange, RefreshFailure, RefreshStatus, Stall};
use asgsim_scenario::{InstanceId, Name, Scenario};

use super::{ecs, ids, list, number, phrases};
use crate::line::{BAD, GOOD, Line, PLAIN, STRONG, WARNING, plain, styled};
use crate::story::{Happening, Timeline};

/// How many of the instances that held a refresh up for one reason are named.
const NAMED: usize = 6;

/// `the instance refresh fails at 30%: it ran for 14 days`
pub fn change(scenario: &Scenario, change: &RefreshChange, failure: Option<&RefreshFailure>) -> Line {
    let (done, min, max) = (change.percentage_complete, change.min_healthy_percentage, change.max_healthy_percentage);
    let (style, what) = match change.to {
        RefreshStatus::Pending | RefreshStatus::InProgress => {
            (STRONG, format!("starts, keeping {min}% to {max}% of the desired capacity"))
        }
        RefreshStatus::Baking => (PLAIN, "starts its bake time".into()),
        RefreshStatus::Cancelling => (WARNING, "is being cancelled".into()),
        RefreshStatus::RollbackInProgress => (WARNING, format!("starts to roll back from {done}%")),
        RefreshStatus::Successful => (GOOD, format!("succeeds at {done}%")),
        RefreshStatus::Failed => (BAD, format!("fails at {done}%")),
        RefreshStatus::Cancelled => (WARNING, format!("is cancelled at {done}%")),
        RefreshStatus::RollbackSuccessful => (WARNING, "is rolled back".into()),
        RefreshStatus::RollbackFailed => (BAD, "fails to roll back".into()),
        other => (PLAIN, format!("is {other}")),
    };
    let why = failure.map(|failure| plain(": ").then(reason(scenario, failure)));
    styled(style, format!("the instance refresh {what}")).then(why.unwrap_or_default())
}

fn reason(scenario: &Scenario, failure: &RefreshFailure) -> Line {
    match failure {
        RefreshFailure::Alarm { alarms } => {
            let told = |name: &Name| {
                let breach = phrases::breach(scenario, name).map(|breach| format!(" ({breach})"));
                format!("alarm {name} is in ALARM{}", breach.unwrap_or_default())
            };
            plain(list(alarms.iter().map(told), alarms.len()))
        }
        RefreshFailure::Stalled(stall) => plain("for an hour it could replace nobody, as ")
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

/// `the instance refresh failed`, if any did or was rolled back. A timeline leaves out none of those.
pub fn failure_summary(timeline: &Timeline) -> Option<String> {
    let entries = timeline.entries();
    let times = |status| -> u64 {
        let fits = |happening: &Happening| matches!(happening, Happening::Refresh(change, _) if change.to == status);
        entries.iter().filter(|entry| fits(&entry.happening)).map(|entry| entry.times).sum()
    };
    let what = match [RefreshStatus::Failed, RefreshStatus::RollbackInProgress].map(times) {
        [0, 0] => return None,
        [1, 0] => "failed",
        [0, 1] if times(RefreshStatus::RollbackSuccessful) > 0 => "was rolled back",
        [0, 1] if times(RefreshStatus::RollbackFailed) > 0 => "failed to roll back",
        [0, 1] => "began to roll back",
        [failed, turned] => {
            return Some(format!("{} instance refreshes failed or turned back", number(failed + turned)));
        }
    };
    Some(format!("an instance refresh {what}"))
}
