//! SNS's calls: a queue subscribes to a hook's topic, and a function publishes on it to call itself again.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{Answer, ApiError, Call};
use crate::server::messaging::target::Target;
use crate::server::messaging::topics::MOST_SUBSCRIPTIONS;

/// SNS's own limit.
const LONGEST_MESSAGE: usize = 256 << 10;

pub fn perform(mut call: Call<'_>, action: &str) -> Answer<Value> {
    match action {
        "Subscribe" => subscribe(&mut call),
        "Unsubscribe" => unsubscribe(&mut call),
        "Publish" => publish(&mut call),
        _ => Err(ApiError::unsupported(action)),
    }
}

fn no_topic() -> ApiError {
    ApiError::new("NotFound", "Topic does not exist").with_status(StatusCode::NOT_FOUND)
}

fn subscribe(Call { server, params, .. }: &mut Call<'_>) -> Answer<Value> {
    let (topic, protocol): (String, String) = (params.require("TopicArn")?, params.require("Protocol")?);
    let ("sqs", Ok(Target::Queue(queue))) = (protocol.as_str(), params.require::<String>("Endpoint")?.parse()) else {
        return Err(ApiError::invalid(
            "Only the protocol sqs, with a queue's ARN as its Endpoint, is supported by asgsim.",
        ));
    };
    params.discard(&["ReturnSubscriptionArn"]);
    params.finish()?;
    server.note_busy();
    // To subscribe a queue again gives the same subscription.
    let arn = format!("{topic}:{}", server.account.id(&queue.text, 0));
    if !server.messaging().topics.find(&topic).ok_or_else(no_topic)?.subscribe(arn.clone(), queue.name) {
        let message = format!("A topic can have at most {MOST_SUBSCRIPTIONS} subscriptions in asgsim.");
        return Err(ApiError::new("SubscriptionLimitExceeded", message).with_status(StatusCode::FORBIDDEN));
    }
    Ok(json!({ "SubscriptionArn": arn }))
}

fn unsubscribe(Call { server, params, .. }: &mut Call<'_>) -> Answer<Value> {
    let arn: String = params.require("SubscriptionArn")?;
    params.finish()?;
    let (topic, _) = arn.rsplit_once(':').unwrap_or_default();
    server.messaging().topics.find(topic).ok_or_else(no_topic)?.unsubscribe(&arn);
    Ok(json!({}))
}

fn publish(Call { server, params, .. }: &mut Call<'_>) -> Answer<Value> {
    let (topic, message): (String, String) = (params.require("TopicArn")?, params.require("Message")?);
    let subject = params.get("Subject")?;
    params.finish()?;
    if !(1..=LONGEST_MESSAGE).contains(&message.len()) {
        return Err(ApiError::invalid(format!("Message must have from 1 to {LONGEST_MESSAGE} bytes.")));
    }
    let mut messaging = server.messaging();
    messaging.topics.find(&topic).ok_or_else(no_topic)?;
    let delivery = messaging.delivery(message);
    Ok(json!({ "MessageId": messaging.publish(topic, subject, delivery) }))
}
