//! The SNS topics, and the queues that are subscribed to them.

use std::collections::BTreeMap;

use super::publication::Publication;
use super::target::QueueName;

pub const MOST_TOPICS: usize = 1000;
pub const MOST_SUBSCRIPTIONS: usize = 1000;
const MOST_HELD: usize = 10_000;

#[derive(Default)]
pub struct Topics {
    by_arn: BTreeMap<String, Topic>,
    /// The notices that were published while a hosted handler may still have been subscribing.
    held: Option<Vec<Publication>>,
}

/// A topic's subscriptions, by ARN.
#[derive(Default)]
pub struct Topic(BTreeMap<String, QueueName>);

impl Topic {
    /// Says whether there was room for it.
    pub fn subscribe(&mut self, subscription: String, queue: QueueName) -> bool {
        let has_room = self.0.len() < MOST_SUBSCRIPTIONS || self.0.contains_key(&subscription);
        self.0.extend(has_room.then_some((subscription, queue)));
        has_room
    }

    pub fn unsubscribe(&mut self, subscription: &str) {
        self.0.remove(subscription);
    }
}

impl Topics {
    pub fn create(&mut self, arn: String) {
        self.by_arn.entry(arn).or_default();
    }

    pub fn has_room_for(&self, arn: &str) -> bool {
        self.by_arn.len() < MOST_TOPICS || self.by_arn.contains_key(arn)
    }

    pub fn find(&mut self, arn: &str) -> Option<&mut Topic> {
        self.by_arn.get_mut(arn)
    }

    pub fn subscribers(&self, arn: &str) -> impl Iterator<Item = &QueueName> {
        self.by_arn.get(arn).into_iter().flat_map(|topic| topic.0.values())
    }

    pub fn has_any_without_subscriber(&self) -> bool {
        self.by_arn.values().any(|topic| topic.0.is_empty())
    }

    /// Keeps notices back until they are released, since a topic remembers nothing for a later subscriber.
    pub fn hold(&mut self) {
        self.held = Some(Vec::new());
    }

    /// Returns the publication, unless it is kept back.
    pub fn admit(&mut self, publication: Publication) -> Option<Publication> {
        let Some(held) =
            self.held.as_mut().filter(|held| publication.delivery.wait.is_some() && held.len() < MOST_HELD)
        else {
            return Some(publication);
        };
        held.push(publication);
        None
    }

    pub fn release(&mut self) -> Vec<Publication> {
        self.held.take().unwrap_or_default()
    }
}
