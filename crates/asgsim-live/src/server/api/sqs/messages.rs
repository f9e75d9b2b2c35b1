//! The calls on a queue's messages.

use std::time::Duration;

use jiff::Timestamp;
use md5::{Digest, Md5};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use super::find;
use super::queues::{VISIBILITY_SECS, WAIT_SECS, asked_for, seconds};
use crate::server::Shared;
use crate::server::account::{self, Account};
use crate::server::api::params::in_range;
use crate::server::api::{Answer, ApiError};
use crate::server::messaging::Delivery;
use crate::server::messaging::queue::{QueuedMessage, Receipt};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Send {
    queue_url: String,
    message_body: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Receive {
    queue_url: String,
    max_number_of_messages: Option<u32>,
    wait_time_seconds: Option<u32>,
    visibility_timeout: Option<u32>,
    #[serde(default)]
    attribute_names: Vec<String>,
    #[serde(default)]
    message_system_attribute_names: Vec<String>,
    /// No message here has attributes of its own.
    #[serde(rename = "MessageAttributeNames")]
    _own_attributes: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Delete {
    queue_url: String,
    receipt_handle: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct ChangeVisibility {
    queue_url: String,
    receipt_handle: String,
    visibility_timeout: u32,
}

pub fn send(server: &Shared, request: Send) -> Answer<Value> {
    if request.message_body.is_empty() {
        return Err(ApiError::invalid("MessageBody cannot be empty."));
    }
    let mut messaging = server.messaging();
    let delivery = messaging.delivery(request.message_body);
    let sent = json!({ "MessageId": message_id(&server.account, &delivery), "MD5OfMessageBody": checksum(&delivery) });
    find(&mut messaging, &request.queue_url)?.add(delivery);
    Ok(sent)
}

pub async fn receive(server: &Shared, mut request: Receive) -> Answer<Value> {
    let most = in_range("MaxNumberOfMessages", request.max_number_of_messages, 1..=10)?.unwrap_or(1);
    let wait = seconds("WaitTimeSeconds", request.wait_time_seconds, WAIT_SECS)?;
    let hidden_for = seconds("VisibilityTimeout", request.visibility_timeout, VISIBILITY_SECS)?;
    request.attribute_names.append(&mut request.message_system_attribute_names);
    // The run is brought up to the present, so that a short poll misses nothing that is due.
    server.group.now().await?;
    let messages = poll(server, &request.queue_url, most as usize, wait, hidden_for).await?;
    messages.iter().for_each(|message| server.note_received(&message.delivery));
    let shown: Vec<_> = messages.iter().map(|it| shown(&server.account, it, &request.attribute_names)).collect();
    Ok(json!({ "Messages": (!shown.is_empty()).then_some(shown) }))
}

/// Returns as soon as there are messages, or else when the wait or the run is over.
async fn poll(
    server: &Shared,
    url: &str,
    most: usize,
    wait: Option<Duration>,
    hidden_for: Option<Duration>,
) -> Answer<Vec<QueuedMessage>> {
    let began = Instant::now();
    loop {
        let (changed, look_again) = {
            let mut messaging = server.messaging();
            let queue = find(&mut messaging, url)?;
            server.note_listening();
            let deadline = began + wait.unwrap_or(queue.attributes.receive_wait_time);
            let messages = queue.receive(most, hidden_for.unwrap_or(queue.attributes.visibility_timeout));
            if !messages.is_empty() || Instant::now() >= deadline || server.stop.is_cancelled() {
                return Ok(messages);
            }
            // This is made while the queue is locked, so that no arrival is missed.
            (queue.changed.clone().notified_owned(), queue.next_visible().map_or(deadline, |at| at.min(deadline)))
        };
        tokio::select! {
            () = changed => {}
            () = sleep_until(look_again) => {}
            () = server.stop.cancelled() => {}
        }
    }
}

fn shown(account: &Account, message: &QueuedMessage, names: &[String]) -> Value {
    let QueuedMessage { delivery, receipt, .. } = message;
    let millis = |date: Timestamp| date.as_millisecond().to_string();
    let attributes = [
        ("SenderId", Some(account::NUMBER.into())),
        ("SentTimestamp", Some(millis(message.sent))),
        ("ApproximateReceiveCount", Some(receipt.count.to_string())),
        ("ApproximateFirstReceiveTimestamp", message.first_received.map(millis)),
    ];
    let mut shown = json!({
        "MessageId": message_id(account, delivery),
        "ReceiptHandle": format!("receipt-{}-{}-{}", receipt.delivery, receipt.message, receipt.count),
        "MD5OfBody": checksum(delivery),
        "Body": delivery.body,
    });
    if let Some(attributes) = asked_for(attributes, names) {
        shown["Attributes"] = attributes;
    }
    shown
}

fn message_id(account: &Account, delivery: &Delivery) -> String {
    account.id("message", delivery.number)
}

fn checksum(delivery: &Delivery) -> String {
    hex::encode(Md5::digest(delivery.body.as_bytes()))
}

fn receipt_of(handle: &str) -> Answer<Receipt> {
    let numbers: Option<Vec<u64>> =
        handle.strip_prefix("receipt-").and_then(|rest| rest.split('-').map(|it| it.parse().ok()).collect());
    match numbers.as_deref() {
        Some(&[delivery, message, count]) => Ok(Receipt { delivery, message, count }),
        _ => Err(ApiError::new("ReceiptHandleIsInvalid", format!("The receipt handle \"{handle}\" is not valid."))),
    }
}

pub fn delete(server: &Shared, request: Delete) -> Answer<Value> {
    find(&mut server.messaging(), &request.queue_url)?.delete(receipt_of(&request.receipt_handle)?);
    Ok(json!({}))
}

pub fn change_visibility(server: &Shared, request: ChangeVisibility) -> Answer<Value> {
    let hidden_for =
        seconds("VisibilityTimeout", Some(request.visibility_timeout), VISIBILITY_SECS)?.unwrap_or_default();
    if find(&mut server.messaging(), &request.queue_url)?
        .change_visibility(receipt_of(&request.receipt_handle)?, hidden_for)
    {
        return Ok(json!({}));
    }
    Err(ApiError::new("MessageNotInflight", "The specified message isn't in flight."))
}
