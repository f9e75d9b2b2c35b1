//! The messages that a hook sends to its own queue or topic.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::Notice;
use crate::server::account::{self, Account, transition_name};
use crate::server::dates::to_millisecond;

/// A message, and the subject that it has on a topic.
pub struct HookMessage {
    pub body: Value,
    pub subject: String,
}

/// What a notice says in every shape.
pub fn members_of(account: &Account, notice: &Notice) -> Value {
    let mut members = json!({
        "LifecycleActionToken": notice.token,
        "AutoScalingGroupName": account.group,
        "LifecycleHookName": notice.hook,
        "EC2InstanceId": notice.instance,
        "LifecycleTransition": transition_name(notice.transition),
    });
    if let Some(metadata) = &notice.metadata {
        members["NotificationMetadata"] = metadata.as_str().into();
    }
    members
}

pub fn notice(account: &Account, notice: &Notice, began: Timestamp, number: u64) -> HookMessage {
    let mut body = members_of(account, notice);
    body["Origin"] = notice.origin.as_str().into();
    body["Destination"] = notice.destination.as_str().into();
    let (action, instance) = (notice.transition.as_str().to_uppercase(), &notice.instance);
    // AWS's subject has two spaces.
    let subject = format!("Auto Scaling:  Lifecycle action '{action}' for instance {instance} in progress.");
    HookMessage { body: with_sender(account, body, began, number), subject }
}

/// What a target gets when a hook takes it on.
pub fn test(account: &Account, date: Timestamp, number: u64) -> HookMessage {
    let body = json!({
        "Event": "autoscaling:TEST_NOTIFICATION",
        "AutoScalingGroupName": account.group,
        "AutoScalingGroupARN": account.group_arn(),
    });
    let subject = format!("Auto Scaling: test notification for group \"{}\"", account.group);
    HookMessage { body: with_sender(account, body, date, number), subject }
}

fn with_sender(account: &Account, mut body: Value, date: Timestamp, number: u64) -> Value {
    body["Service"] = "AWS Auto Scaling".into();
    body["Time"] = to_millisecond(date).into();
    body["RequestId"] = account.id("notification", number).into();
    body["AccountId"] = account::NUMBER.into();
    body
}
