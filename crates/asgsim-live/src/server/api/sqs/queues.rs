//! The calls on queues themselves.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::find;
use crate::server::Shared;
use crate::server::api::params::in_range;
use crate::server::api::{Answer, ApiError};
use crate::server::messaging::MOST_QUEUES;
use crate::server::messaging::queue::QueueAttributes;
use crate::server::messaging::target::{QueueArn, Target};

pub const VISIBILITY_SECS: RangeInclusive<u32> = 0..=43_200;
pub const WAIT_SECS: RangeInclusive<u32> = 0..=20;
const RETENTION_SECS: RangeInclusive<u32> = 60..=1_209_600;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Create {
    queue_name: String,
    #[serde(default)]
    attributes: BTreeMap<String, String>,
    #[serde(rename = "tags")]
    _tags: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct ByName {
    queue_name: String,
    #[serde(rename = "QueueOwnerAWSAccountId")]
    _owner: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct ByUrl {
    queue_url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct GetAttributes {
    queue_url: String,
    #[serde(default)]
    attribute_names: Vec<String>,
}

/// A number of seconds that is given, which must be in its range.
pub fn seconds(name: &str, secs: Option<u32>, allowed: RangeInclusive<u32>) -> Answer<Option<Duration>> {
    Ok(in_range(name, secs, allowed)?.map(|secs| Duration::from_secs(secs.into())))
}

fn unsupported(name: &str) -> ApiError {
    ApiError::new("InvalidAttributeName", format!("The attribute {name} is not supported by asgsim."))
}

/// These attributes, with the given ones in their place.
fn updated(mut attributes: QueueAttributes, given: &BTreeMap<String, String>) -> Answer<QueueAttributes> {
    for (name, text) in given {
        let read = |allowed| {
            let length = seconds(name, Some(text.parse().unwrap_or(u32::MAX)), allowed);
            length.map(Option::unwrap_or_default).map_err(|error| ApiError::new("InvalidAttributeValue", error.message))
        };
        match name.as_str() {
            "VisibilityTimeout" => attributes.visibility_timeout = read(VISIBILITY_SECS)?,
            "ReceiveMessageWaitTimeSeconds" => attributes.receive_wait_time = read(WAIT_SECS)?,
            "MessageRetentionPeriod" => attributes.retention_period = read(RETENTION_SECS)?,
            "Policy" => attributes.policy = Some(text.clone()),
            _ => return Err(unsupported(name)),
        }
    }
    Ok(attributes)
}

pub fn create(server: &Shared, request: Create, endpoint: &str) -> Answer<Value> {
    let invalid = |why| ApiError::invalid(format!("The value of QueueName is not valid: {why}."));
    let arn = QueueArn::in_own_account(request.queue_name.parse().map_err(invalid)?);
    let attributes = updated(QueueAttributes::default(), &request.attributes)?;
    server.note_busy();
    let mut messaging = server.messaging();
    if !messaging.has_room_for(&Target::Queue(arn.clone())) {
        return Err(ApiError::new("OverLimit", format!("There can be at most {MOST_QUEUES} queues in asgsim.")));
    }
    let queue = messaging.create_queue(arn, attributes);
    if updated(queue.attributes.clone(), &request.attributes)? != queue.attributes {
        return Err(ApiError::new(
            "QueueNameExists",
            "A queue already exists with the same name and other attributes.",
        ));
    }
    Ok(json!({ "QueueUrl": queue.arn.url(endpoint) }))
}

pub fn url(server: &Shared, request: ByName, endpoint: &str) -> Answer<Value> {
    Ok(json!({ "QueueUrl": find(&mut server.messaging(), &request.queue_name)?.arn.url(endpoint) }))
}

pub fn attributes(server: &Shared, request: GetAttributes) -> Answer<Value> {
    let mut messaging = server.messaging();
    let queue = find(&mut messaging, &request.queue_url)?;
    let ((visible, hidden), attributes) = (queue.counts(), &queue.attributes);
    let secs = |length: Duration| Some(length.as_secs().to_string());
    let all = [
        ("QueueArn", Some(queue.arn.text.clone())),
        ("ApproximateNumberOfMessages", Some(visible.to_string())),
        ("ApproximateNumberOfMessagesNotVisible", Some(hidden.to_string())),
        ("VisibilityTimeout", secs(attributes.visibility_timeout)),
        ("ReceiveMessageWaitTimeSeconds", secs(attributes.receive_wait_time)),
        ("MessageRetentionPeriod", secs(attributes.retention_period)),
        ("Policy", attributes.policy.clone()),
    ];
    let is_known = |name: &&String| *name == "All" || all.iter().any(|(known, _)| known == name);
    if let Some(unknown) = request.attribute_names.iter().find(|name| !is_known(name)) {
        return Err(unsupported(unknown));
    }
    Ok(json!({ "Attributes": asked_for(all, &request.attribute_names) }))
}

/// The attributes that have a value and are named, if any are.
pub fn asked_for(all: impl IntoIterator<Item = (&'static str, Option<String>)>, names: &[String]) -> Option<Value> {
    let asked = all.into_iter().filter(|(name, _)| names.iter().any(|it| it == name || it == "All"));
    let members: Map<_, _> = asked.filter_map(|(name, value)| Some((name.into(), value?.into()))).collect();
    (!members.is_empty()).then(|| members.into())
}

pub fn delete(server: &Shared, request: ByUrl) -> Answer<Value> {
    let mut messaging = server.messaging();
    let queue = find(&mut messaging, &request.queue_url)?;
    queue.changed.notify_waiters();
    let name = queue.arn.name.clone();
    messaging.queues.remove(&name);
    Ok(json!({}))
}
