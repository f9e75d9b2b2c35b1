//! Events in the shape that EventBridge gives them.

use asgsim_engine::event::{Machine, SpotPhase};
use asgsim_engine::{Event, EventKind};
use asgsim_kernel::Time;
use asgsim_scenario::{State, Transition};
use serde_json::{Value, json};

use super::account::{self, Account, instance_arn, transition_name};
use super::activities::{Activity, Kind, Status};
use crate::Notice;
use crate::driver::route::{self, Route};

/// An event without its envelope.
pub struct Message {
    source: &'static str,
    kind: String,
    time: Time,
    resources: Vec<String>,
    detail: Value,
}

impl Message {
    pub fn in_envelope(self, account: &Account, number: u64) -> Value {
        json!({
            "version": "0",
            "id": account.id("event", number),
            "detail-type": self.kind,
            "source": self.source,
            "account": account::NUMBER,
            "time": account.short_date(self.time),
            "region": account::REGION,
            "resources": self.resources,
            "detail": self.detail,
        })
    }
}

const fn action(transition: Transition) -> &'static str {
    match transition {
        Transition::Launching => "Launch",
        Transition::Terminating => "Terminate",
    }
}

fn of_group(
    kind: String,
    time: Time,
    resources: Vec<String>,
    (transition, (origin, destination)): (Transition, Route),
    mut detail: Value,
) -> Message {
    detail["Action"] = action(transition).into();
    detail["Origin"] = origin.as_str().into();
    detail["Destination"] = destination.as_str().into();
    Message { source: "aws.autoscaling", kind, time, resources, detail }
}

pub fn notice(account: &Account, notice: &Notice) -> Message {
    let mut detail = json!({
        "LifecycleActionToken": notice.token,
        "AutoScalingGroupName": account.group,
        "LifecycleHookName": notice.hook,
        "EC2InstanceId": notice.instance,
        "LifecycleTransition": transition_name(notice.transition),
    });
    if let Some(metadata) = &notice.metadata {
        detail["NotificationMetadata"] = metadata.as_str().into();
    }
    let kind = format!("EC2 Instance-{} Lifecycle Action", action(notice.transition).to_lowercase());
    of_group(
        kind,
        notice.began,
        vec![account.group_arn()],
        (notice.transition, (notice.origin, notice.destination)),
        detail,
    )
}

/// The outcome of a launch or a termination that has ended.
pub fn outcome(account: &Account, activity: &Activity) -> Option<Message> {
    let transition = match activity.kind {
        Kind::Launch => Transition::Launching,
        Kind::Terminate => Transition::Terminating,
        _ => return None,
    };
    // A success is announced just before it is recorded, so it carries an earlier status.
    let (verdict, status) = match activity.status {
        Status::Successful if activity.was_held && activity.kind == Kind::Terminate => {
            ("Successful", Status::MidTerminatingLifecycleAction)
        }
        Status::Successful => ("Successful", Status::InProgress),
        failure => ("Unsuccessful", failure),
    };
    let (id, ended) = (activity.id(account), activity.ended?);
    let detail = json!({
        "StatusCode": status,
        "Description": activity.description(),
        "AutoScalingGroupName": account.group,
        "ActivityId": id,
        "Details": activity.details(),
        "RequestId": id,
        "StatusMessage": activity.message.as_deref().unwrap_or_default(),
        "StartTime": account.date(activity.began),
        "EndTime": account.date(ended),
        "EC2InstanceId": activity.instance.as_ref().map_or("", |id| id.as_str()),
        "Cause": activity.cause,
    });
    let resources = [account.group_arn()].into_iter().chain(activity.instance.as_ref().map(instance_arn)).collect();
    Some(of_group(
        format!("EC2 Instance {} {verdict}", action(transition)),
        ended,
        resources,
        (transition, activity.pool_route.unwrap_or(route::usual(transition))),
        detail,
    ))
}

/// The event that EC2, rather than Auto Scaling, would send for this one, if any.
pub fn of_machine(event: &Event) -> Option<Message> {
    let id = event.kind.instance()?;
    let state =
        |state: Machine| ("EC2 Instance State-change Notification", json!({ "instance-id": id, "state": state }));
    let (kind, detail) = match &event.kind {
        EventKind::Spot { phase: SpotPhase::Notice, .. } => {
            ("EC2 Spot Instance Interruption Warning", json!({ "instance-id": id, "instance-action": "terminate" }))
        }
        EventKind::Spot { phase: SpotPhase::Recommendation, .. } => {
            ("EC2 Instance Rebalance Recommendation", json!({ "instance-id": id }))
        }
        EventKind::State(change) if change.from == Some(State::WarmedRunning) => return None,
        EventKind::State(change) if Kind::of(change) == Some(Kind::Launch) => state(Machine::Pending),
        // EC2 has no state of its own for a machine that is being hibernated.
        EventKind::Machine { to: Machine::Hibernating, .. } => state(Machine::Stopping),
        EventKind::Machine { to, .. } => state(*to),
        _ => return None,
    };
    Some(Message { source: "aws.ec2", kind: kind.into(), time: event.t, resources: vec![instance_arn(id)], detail })
}
