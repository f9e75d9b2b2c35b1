//! How a rollout went, whoever carried it out.

use std::collections::BTreeMap;

use asgsim_engine::event::{RolloutError, RolloutKind, RolloutStatus, SignalPhase};
use asgsim_scenario::{Scenario, UpdateMethod, UpdateStack};

use super::{count, number, refresh};
use crate::line::{BAD, GOOD, Line, PLAIN, STRONG, WARNING, plain, styled};
use crate::story::{Happening, RolloutHappening, Rounds, StatusChange, Timeline};

/// The sentence for a happening, which is about `who`, if about any instances. They may be `several`.
pub fn sentence(scenario: &Scenario, happening: &RolloutHappening, who: Line, several: bool) -> Line {
    let (s, is) = if several { ("", "are") } else { ("s", "is") };
    match happening {
        RolloutHappening::StatusChange(news) => change(scenario, news),
        RolloutHappening::Checkpoint(percentage) => {
            plain(format!("the instance refresh reaches its {percentage}% checkpoint"))
        }
        RolloutHappening::Raised(kept) => {
            let kept = number(*kept);
            plain(format!("the rolling update raises the sizes first, so that a round leaves {kept} in service"))
        }
        RolloutHappening::Rounds(rounds) => styled(STRONG, what_rounds_do(rounds)),
        RolloutHappening::Signal(SignalPhase::Received) => who.and(PLAIN, format!(" signal{s} success")),
        RolloutHappening::Signal(SignalPhase::Missed) => who.and(BAD, format!(" send{s} no signal in time")),
        RolloutHappening::Superseded => who.and(PLAIN, format!(" {is} superseded, as part of the old group")),
        RolloutHappening::Discarded => who.and(PLAIN, format!(" {is} given up, as part of the new group")),
        RolloutHappening::Restored => who.and(PLAIN, format!(" {is} kept, as part of the old group")),
        RolloutHappening::BlocksDeletion => who
            .and(WARNING, format!(" block{s} the deletion"))
            .and(PLAIN, ": CloudFormation waits until scale-in protection is lifted"),
        RolloutHappening::Recreated => styled(STRONG, "the old group is gone, and Terraform creates the new one"),
        RolloutHappening::Unfinished(kind, status) => {
            let doing = match status {
                RolloutStatus::RollbackInProgress => "rolling back",
                RolloutStatus::CleanupInProgress => "deleting the old group",
                RolloutStatus::Baking => "in its bake time",
                RolloutStatus::Cancelling => "being cancelled",
                _ => "under way",
            };
            styled(WARNING, format!("the {} is still {doing} as the duration ends", kind.noun()))
        }
    }
}

/// `round 2 terminates 3 instances, and replaces none`
fn what_rounds_do(&Rounds { first, last, is_rollback, terminates, replaces, largest }: &Rounds) -> String {
    let (which, s, pace) = match largest {
        _ if first == last => (format!("round {}", number(first)), "s", String::new()),
        1 => (format!("rounds {} to {}", number(first), number(last)), "", " one at a time".into()),
        _ => (format!("rounds {} to {}", number(first), number(last)), "", format!(", up to {largest} at a time")),
    };
    let replaced = match replaces {
        0 => "none".into(),
        some if some < terminates => number(some),
        1 => "it".into(),
        _ => "them".into(),
    };
    let (whose, terminated) = (if is_rollback { "rollback" } else { "update" }, count(terminates, "instance"));
    format!("{which} of the {whose} terminate{s} {terminated}{pace}, and replace{s} {replaced}")
}

/// `the instance refresh fails at 30%: it ran for 14 days`
fn change(scenario: &Scenario, news: &StatusChange) -> Line {
    let (kind, done) = (news.change.kind, news.change.percentage_complete);
    // An update of the whole group is never partly done, and only a refresh can succeed short of 100%.
    let share = |word| if kind == RolloutKind::ReplacingUpdate { String::new() } else { format!(" {word} {done}%") };
    let (style, what) = match news.change.to {
        RolloutStatus::Pending | RolloutStatus::InProgress => (STRONG, format!("starts{}", plan(news))),
        RolloutStatus::Baking => (PLAIN, "starts its bake time".into()),
        RolloutStatus::Cancelling => (WARNING, "is being cancelled".into()),
        RolloutStatus::CleanupInProgress => (STRONG, "has its new group, and starts to delete the old one".into()),
        RolloutStatus::RollbackInProgress => (WARNING, format!("starts to roll back{}", share("from"))),
        RolloutStatus::Successful if kind == RolloutKind::InstanceRefresh => (GOOD, format!("succeeds at {done}%")),
        RolloutStatus::Successful => (GOOD, "succeeds".into()),
        RolloutStatus::Failed => (BAD, format!("fails{}{}", share("at"), error_code(news))),
        RolloutStatus::Cancelled => (WARNING, format!("is cancelled{}", share("at"))),
        RolloutStatus::RollbackSuccessful => (WARNING, "is rolled back".into()),
        RolloutStatus::RollbackFailed => (BAD, "fails to roll back".into()),
        other => (PLAIN, format!("is {other}")),
    };
    let why = reason(scenario, news).map(|reason| plain(": ").then(reason));
    styled(style, format!("the {} {what}", kind.noun())).then(why.unwrap_or_default())
}

/// How a rollout is going to go about it.
fn plan(news: &StatusChange) -> String {
    match (news.band, news.method()) {
        (Some((min, max)), _) => format!(", keeping {min}% to {max}% of the desired capacity"),
        (_, Some(UpdateMethod::LeaveInstances)) => ", and leaves the running instances as they are".into(),
        (_, Some(UpdateMethod::Rolling(policy))) => {
            let wait = match policy.pause() {
                pause if policy.wait_on_resource_signals => format!("waiting up to {pause} for signals"),
                pause if pause.is_zero() => "waiting only for InService".into(),
                pause => format!("pausing for {pause} after each"),
            };
            let (most, kept) = (policy.max_batch_size, number(policy.min_instances_in_service));
            format!(", in rounds of at most {most}, keeping {kept} in service and {wait}")
        }
        (_, Some(UpdateMethod::Replacing(_))) => ": CloudFormation creates a new group beside the old one".into(),
        (_, Some(UpdateMethod::Terraform(terraform))) if terraform.create_before_destroy => {
            ": Terraform creates a new group beside the old one".into()
        }
        (_, Some(UpdateMethod::Terraform(_))) => {
            ": Terraform destroys the old group first, so nothing is launched until that is gone".into()
        }
        (None, None) => String::new(),
    }
}

/// Only EKS has codes of its own for what went wrong.
fn error_code(news: &StatusChange) -> String {
    let error = news.change.error.filter(|_| news.change.kind == RolloutKind::NodeGroupUpdate);
    error.map(|error| format!(" with {error}")).unwrap_or_default()
}

/// Why a rollout failed or turned back, with the setting that it ran into if that is known.
fn reason(scenario: &Scenario, news: &StatusChange) -> Option<Line> {
    if let Some(failure) = &news.failure {
        return Some(refresh::reason(scenario, failure));
    }
    if let Some(instance) = &news.change.instance {
        return Some(Line::default().id(instance).and(PLAIN, " could not be drained"));
    }
    let error = news.change.error?;
    let more = match (error, news.method()) {
        (RolloutError::SignalsMissing, Some(UpdateMethod::Rolling(policy))) => {
            format!(" ({}% must, within the pause_time of {})", policy.min_successful_instances_percent, policy.pause())
        }
        (RolloutError::SignalsMissing, Some(UpdateMethod::Replacing(Some(policy)))) => {
            let [received, needed] = [news.signals, policy.signals_needed()].map(number);
            format!(" ({received} of the {needed} needed, within {})", policy.resource_signal.timeout.0)
        }
        (RolloutError::NotInService, Some(UpdateMethod::Rolling(_) | UpdateMethod::Replacing(_))) => {
            format!(" (CloudFormation waits for {})", UpdateStack::IN_SERVICE_TIMEOUT)
        }
        (RolloutError::DeleteTimedOut, Some(UpdateMethod::Terraform(terraform))) => {
            let sequel = if terraform.create_before_destroy { "" } else { ", and no new group is created" };
            format!(" (timeouts.delete is {}); its drains go on{sequel}", terraform.timeouts.delete)
        }
        (RolloutError::DeletionProtected, _) => String::new(),
        (_, Some(UpdateMethod::Terraform(terraform))) => {
            let left = if terraform.create_before_destroy { "both groups" } else { "the new group" };
            format!(" (wait_for_capacity_timeout is {}); Terraform leaves {left}", terraform.wait_for_capacity_timeout)
        }
        _ => String::new(),
    };
    Some(plain(format!("{}{more}", error.reason())))
}

/// `an instance refresh failed`, for each kind of rollout that failed, was rolled back or did not finish. A timeline
/// leaves out none of those.
pub fn failures(timeline: &Timeline) -> Vec<String> {
    use RolloutStatus::*;
    let entries = timeline.entries();
    let (mut changes, mut unfinished) = (BTreeMap::<_, Vec<_>>::new(), None);
    for entry in &entries {
        match &entry.happening {
            Happening::Rollout(RolloutHappening::StatusChange(news)) => {
                changes.entry(news.change.kind).or_default().push((news, entry.times));
            }
            Happening::Rollout(RolloutHappening::Unfinished(kind, status)) if *status != RollbackInProgress => {
                unfinished = Some(format!("{} did not finish", one(*kind)));
            }
            _ => {}
        }
    }
    let summary = |(kind, changes): (RolloutKind, Vec<(&Box<StatusChange>, u64)>)| {
        let with = |status| changes.iter().filter(move |(news, _)| news.change.to == status);
        let times = |status| with(status).map(|(_, times)| times).sum::<u64>();
        let what = match [Failed, RollbackInProgress].map(times) {
            [0, 0] => return None,
            [1, 0] => format!("failed{}", error_code(with(Failed).next()?.0)),
            [0, 1] if times(RollbackSuccessful) > 0 => "was rolled back".into(),
            [0, 1] if times(RollbackFailed) > 0 => "failed to roll back".into(),
            [0, 1] => "began to roll back".into(),
            [failed, 0] => return Some(format!("{} failed", several(failed, kind))),
            [failed, turned] => return Some(format!("{} failed or rolled back", several(failed + turned, kind))),
        };
        Some(format!("{} {what}", one(kind)))
    };
    changes.into_iter().filter_map(summary).chain(unfinished).collect()
}

fn one(kind: RolloutKind) -> String {
    format!("{} {}", if kind == RolloutKind::InstanceRefresh { "an" } else { "a" }, kind.noun())
}

fn several(how_many: u64, kind: RolloutKind) -> String {
    format!("{} {}{}", number(how_many), kind.noun(), if kind == RolloutKind::InstanceRefresh { "es" } else { "s" })
}
