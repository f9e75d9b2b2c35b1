//! Events in the shape that EventBridge gives them.

use std::str::FromStr;

use asgsim_engine::event::{Machine, SpotPhase};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{State, Transition};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::hook_messages::members_of;
use crate::Notice;
use crate::driver::notices::WaitId;
use crate::driver::route::{self, Route};
use crate::server::account::{self, Account, instance_arn};
use crate::server::activities::{Activity, Kind, Status};
use crate::server::dates::{to_millisecond, to_second};

/// A kind of event, as an EventBridge rule matches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DetailType(&'static str);

impl DetailType {
    const LAUNCH_ACTION: Self = Self("EC2 Instance-launch Lifecycle Action");
    const TERMINATE_ACTION: Self = Self("EC2 Instance-terminate Lifecycle Action");
    const LAUNCHED: Self = Self("EC2 Instance Launch Successful");
    const NOT_LAUNCHED: Self = Self("EC2 Instance Launch Unsuccessful");
    const TERMINATED: Self = Self("EC2 Instance Terminate Successful");
    const NOT_TERMINATED: Self = Self("EC2 Instance Terminate Unsuccessful");
    const INTERRUPTION: Self = Self("EC2 Spot Instance Interruption Warning");
    const RECOMMENDATION: Self = Self("EC2 Instance Rebalance Recommendation");
    const STATE_CHANGE: Self = Self("EC2 Instance State-change Notification");
    const ALL: [Self; 9] = [
        Self::LAUNCH_ACTION,
        Self::TERMINATE_ACTION,
        Self::LAUNCHED,
        Self::NOT_LAUNCHED,
        Self::TERMINATED,
        Self::NOT_TERMINATED,
        Self::INTERRUPTION,
        Self::RECOMMENDATION,
        Self::STATE_CHANGE,
    ];
}

impl FromStr for DetailType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|kind| kind.0.eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| format!("the kinds of event are {}", Self::ALL.map(|kind| kind.0).join(", ")))
    }
}

/// An event without its envelope.
pub struct Message {
    source: &'static str,
    pub detail_type: DetailType,
    pub wait: Option<WaitId>,
    time: Timestamp,
    resources: Vec<String>,
    detail: Value,
}

impl Message {
    pub fn in_envelope(self, account: &Account, number: u64) -> Value {
        json!({
            "version": "0",
            "id": account.id("event", number),
            "detail-type": self.detail_type.0,
            "source": self.source,
            "account": account::NUMBER,
            "time": to_second(self.time),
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
    detail_type: DetailType,
    time: Timestamp,
    resources: Vec<String>,
    (transition, (origin, destination)): (Transition, Route),
    mut detail: Value,
) -> Message {
    detail["Action"] = action(transition).into();
    detail["Origin"] = origin.as_str().into();
    detail["Destination"] = destination.as_str().into();
    Message { source: "aws.autoscaling", detail_type, wait: None, time, resources, detail }
}

pub fn notice(account: &Account, notice: &Notice, began: Timestamp) -> Message {
    let detail = members_of(account, notice);
    let kind = match notice.transition {
        Transition::Launching => DetailType::LAUNCH_ACTION,
        Transition::Terminating => DetailType::TERMINATE_ACTION,
    };
    let route = (notice.transition, (notice.origin, notice.destination));
    Message { wait: Some(notice.wait()), ..of_group(kind, began, vec![account.group_arn()], route, detail) }
}

/// The outcome of a launch or a termination that has ended.
pub fn outcome(account: &Account, activity: &Activity) -> Option<Message> {
    let (transition, successful, unsuccessful) = match activity.kind {
        Kind::Launch => (Transition::Launching, DetailType::LAUNCHED, DetailType::NOT_LAUNCHED),
        Kind::Terminate => (Transition::Terminating, DetailType::TERMINATED, DetailType::NOT_TERMINATED),
        _ => return None,
    };
    // A success is announced just before it is recorded, so it carries an earlier status.
    let (kind, status) = match activity.status {
        Status::Successful if activity.was_held && activity.kind == Kind::Terminate => {
            (successful, Status::MidTerminatingLifecycleAction)
        }
        Status::Successful => (successful, Status::InProgress),
        failure => (unsuccessful, failure),
    };
    let (id, ended) = (activity.id(account), activity.end_time?);
    let detail = json!({
        "StatusCode": status,
        "Description": activity.description(),
        "AutoScalingGroupName": account.group,
        "ActivityId": id,
        "Details": activity.details(),
        "RequestId": id,
        "StatusMessage": activity.message.as_deref().unwrap_or_default(),
        "StartTime": to_millisecond(activity.start_time),
        "EndTime": to_millisecond(ended),
        "EC2InstanceId": activity.instance.as_ref().map_or("", |id| id.as_str()),
        "Cause": activity.cause,
    });
    let resources = [account.group_arn()].into_iter().chain(activity.instance.as_ref().map(instance_arn)).collect();
    Some(of_group(
        kind,
        ended,
        resources,
        (transition, activity.pool_route.unwrap_or(route::usual(transition))),
        detail,
    ))
}

/// The event that EC2, rather than Auto Scaling, would send for this one, if any.
pub fn of_machine(account: &Account, event: &Event) -> Option<Message> {
    let id = event.kind.instance()?;
    let state = |state: Machine| (DetailType::STATE_CHANGE, json!({ "instance-id": id, "state": state }));
    let (detail_type, detail) = match &event.kind {
        EventKind::Spot { phase: SpotPhase::Notice, .. } => {
            (DetailType::INTERRUPTION, json!({ "instance-id": id, "instance-action": "terminate" }))
        }
        EventKind::Spot { phase: SpotPhase::Recommendation, .. } => {
            (DetailType::RECOMMENDATION, json!({ "instance-id": id }))
        }
        EventKind::State(change) if change.from == Some(State::WarmedRunning) => return None,
        EventKind::State(change) if Kind::of(change) == Some(Kind::Launch) => state(Machine::Pending),
        // EC2 has no state of its own for a machine that is being hibernated.
        EventKind::Machine { to: Machine::Hibernating, .. } => state(Machine::Stopping),
        EventKind::Machine { to, .. } => state(*to),
        _ => return None,
    };
    let time = account.calendar.date(event.t);
    Some(Message { source: "aws.ec2", detail_type, wait: None, time, resources: vec![instance_arn(id)], detail })
}
