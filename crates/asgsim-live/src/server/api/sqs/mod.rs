//! SQS's calls.

mod messages;
mod queues;

use serde_json::Value;

use super::json::read;
use super::{Answer, ApiError};
use crate::server::Shared;
use crate::server::messaging::Messaging;
use crate::server::messaging::queue::Queue;

/// A queue's URL starts with the `endpoint` that the client called.
pub async fn perform(server: &Shared, action: &str, body: &[u8], endpoint: &str) -> Answer<Value> {
    match action {
        "CreateQueue" => queues::create(server, read(body)?, endpoint),
        "GetQueueUrl" => queues::url(server, read(body)?, endpoint),
        "GetQueueAttributes" => queues::attributes(server, read(body)?),
        "DeleteQueue" => queues::delete(server, read(body)?),
        "SendMessage" => messages::send(server, read(body)?),
        "ReceiveMessage" => messages::receive(server, read(body)?).await,
        "DeleteMessage" => messages::delete(server, read(body)?),
        "ChangeMessageVisibility" => messages::change_visibility(server, read(body)?),
        _ => Err(ApiError::unsupported(action)),
    }
}

/// The code that an error had in the Query protocol.
pub fn query_code(code: &str) -> &str {
    match code {
        "QueueDoesNotExist" => "AWS.SimpleQueueService.NonExistentQueue",
        "MessageNotInflight" => "AWS.SimpleQueueService.MessageNotInflight",
        "QueueNameExists" => "QueueAlreadyExists",
        same => same,
    }
}

/// The queue with this name, or with a URL that ends in it.
fn find<'a>(messaging: &'a mut Messaging, name_or_url: &str) -> Answer<&'a mut Queue> {
    let name = name_or_url.rsplit('/').next().unwrap_or(name_or_url);
    messaging
        .queues
        .get_mut(name)
        .ok_or_else(|| ApiError::new("QueueDoesNotExist", "The specified queue does not exist."))
}
