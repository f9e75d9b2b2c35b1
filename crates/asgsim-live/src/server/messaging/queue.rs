//! One SQS queue. Its times are real, since its clients wait in real time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::Delivery;
use super::target::QueueArn;
use crate::server::dates::real_now;

const MOST_MESSAGES: usize = 10_000;
const MOST_BYTES: usize = 16 << 20;
/// A reader that has this many messages still to see, and has asked lately, is taken to be catching up.
const BACKLOG: usize = 100;
const LATELY: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueueAttributes {
    pub visibility_timeout: Duration,
    pub receive_wait_time: Duration,
    pub retention_period: Duration,
    /// It is only read back.
    pub policy: Option<String>,
}

impl Default for QueueAttributes {
    fn default() -> Self {
        Self {
            visibility_timeout: Duration::from_secs(30),
            receive_wait_time: Duration::ZERO,
            retention_period: Duration::from_secs(4 * 86_400),
            policy: None,
        }
    }
}

#[derive(Clone)]
pub struct QueuedMessage {
    pub delivery: Delivery,
    pub sent: Timestamp,
    pub first_received: Option<Timestamp>,
    pub receipt: Receipt,
    expires: Instant,
    visible_from: Instant,
}

/// Names one receipt of one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// Its place among all that were sent, so that a receipt from another queue names nothing here.
    pub delivery: u64,
    /// The message's place in its queue.
    pub message: u64,
    /// How often the message had been received by then.
    pub count: u64,
}

pub struct Queue {
    pub arn: QueueArn,
    pub attributes: QueueAttributes,
    /// Wakes the long polls when a message may have become visible, or the queue is deleted.
    pub changed: Arc<Notify>,
    messages: BTreeMap<u64, QueuedMessage>,
    /// A message that comes again goes behind those that were waiting, so none can keep the others from being seen.
    by_visibility: BTreeSet<(Instant, u64)>,
    /// The messages that are not a hook's notice, which a full queue drops first.
    expendable: BTreeSet<u64>,
    bytes: usize,
    added: u64,
    dropped: u64,
    last_asked: Option<Instant>,
}

impl Queue {
    pub fn new(arn: QueueArn, attributes: QueueAttributes) -> Self {
        Self {
            arn,
            attributes,
            changed: Arc::default(),
            messages: BTreeMap::new(),
            by_visibility: BTreeSet::new(),
            expendable: BTreeSet::new(),
            bytes: 0,
            added: 0,
            dropped: 0,
            last_asked: None,
        }
    }

    pub fn add(&mut self, delivery: Delivery) {
        let (number, now) = (self.added, Instant::now());
        self.added += 1;
        self.bytes += delivery.body.len();
        self.expendable.extend(delivery.wait.is_none().then_some(number));
        self.by_visibility.insert((now, number));
        let message = QueuedMessage {
            receipt: Receipt { delivery: delivery.number, message: number, count: 0 },
            delivery,
            sent: real_now(),
            first_received: None,
            expires: now + self.attributes.retention_period,
            visible_from: now,
        };
        self.messages.insert(number, message);
        while (self.messages.len() > MOST_MESSAGES || self.bytes > MOST_BYTES)
            && let Some(&oldest) = self.expendable.first().or(self.messages.keys().next())
        {
            self.remove(oldest);
            self.dropped += 1;
        }
        self.changed.notify_waiters();
    }

    /// Takes up to `most` visible messages, and hides them for so long.
    pub fn receive(&mut self, most: usize, hidden_for: Duration) -> Vec<QueuedMessage> {
        let now = self.expire();
        self.last_asked = Some(now);
        let numbers: Vec<_> = self.visible(now).take(most).collect();
        let receive = |number| {
            let message = self.hide(number, now + hidden_for);
            message.receipt.count += 1;
            message.first_received.get_or_insert_with(real_now);
            message.clone()
        };
        numbers.into_iter().map(receive).collect()
    }

    /// When a message is next visible, which may be now.
    pub fn next_visible(&self) -> Option<Instant> {
        self.by_visibility.first().map(|(from, _)| *from)
    }

    /// Only the latest receipt deletes. AWS does not promise that an older one does.
    pub fn delete(&mut self, receipt: Receipt) {
        if self.latest(receipt).is_some() {
            self.remove(receipt.message);
        }
    }

    /// Hides a message for so long from now. Says whether it was still hidden by that receipt, as it must be.
    pub fn change_visibility(&mut self, receipt: Receipt, hidden_for: Duration) -> bool {
        let now = self.expire();
        let is_in_flight = self.latest(receipt).is_some_and(|message| message.visible_from > now);
        if is_in_flight {
            self.hide(receipt.message, now + hidden_for);
            self.changed.notify_waiters();
        }
        is_in_flight
    }

    /// How many messages are visible, and how many are hidden.
    pub fn counts(&mut self) -> (usize, usize) {
        let now = self.expire();
        let visible = self.visible(now).count();
        (visible, self.messages.len() - visible)
    }

    /// How many messages were dropped because it was full.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    pub fn has_reader_catching_up(&self) -> bool {
        let now = Instant::now();
        self.last_asked.is_some_and(|at| now < at + LATELY) && self.visible(now).nth(BACKLOG).is_some()
    }

    fn visible(&self, now: Instant) -> impl Iterator<Item = u64> {
        self.by_visibility.range(..=(now, u64::MAX)).map(|(_, number)| *number)
    }

    fn latest(&self, receipt: Receipt) -> Option<&QueuedMessage> {
        self.messages.get(&receipt.message).filter(|message| message.receipt == receipt)
    }

    fn hide(&mut self, number: u64, until: Instant) -> &mut QueuedMessage {
        let message = self.messages.get_mut(&number).expect("only a message in the queue is hidden");
        self.by_visibility.remove(&(std::mem::replace(&mut message.visible_from, until), number));
        self.by_visibility.insert((until, number));
        message
    }

    /// Drops the messages whose retention period is over, and returns the time.
    fn expire(&mut self) -> Instant {
        let now = Instant::now();
        while let Some((&oldest, _)) = self.messages.first_key_value().filter(|(_, message)| message.expires <= now) {
            self.remove(oldest);
        }
        now
    }

    fn remove(&mut self, number: u64) {
        if let Some(message) = self.messages.remove(&number) {
            self.bytes -= message.delivery.body.len();
            self.by_visibility.remove(&(message.visible_from, number));
            self.expendable.remove(&number);
        }
    }
}

#[cfg(test)]
mod tests {
    use asgsim_engine::event::Token;
    use tokio::time::advance;

    use super::*;
    use crate::driver::notices::WaitId;

    const MINUTE: Duration = Duration::from_secs(60);

    fn queue_of(bodies: &[&str]) -> Queue {
        let mut queue = Queue::new(QueueArn::in_own_account("q".parse().unwrap()), QueueAttributes::default());
        bodies.iter().for_each(|body| queue.add(Delivery::new(0, body)));
        queue
    }

    fn bodies(messages: Vec<QueuedMessage>) -> Vec<String> {
        messages.iter().map(|message| message.delivery.body.to_string()).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_message_comes_again_behind_the_others_and_only_its_latest_receipt_deletes_it() {
        let mut queue = queue_of(&["a", "b"]);
        let first = queue.receive(1, MINUTE)[0].receipt;
        advance(MINUTE).await;
        let again = queue.receive(10, MINUTE);
        queue.delete(first);
        assert!(!queue.change_visibility(first, Duration::ZERO));
        assert_eq!(queue.counts(), (0, 2));
        queue.delete(again[1].receipt);
        assert_eq!((bodies(again), queue.counts()), (vec!["b".into(), "a".into()], (0, 1)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_change_of_visibility_counts_from_the_call_and_a_message_is_kept_for_four_days() {
        let mut queue = queue_of(&["a"]);
        let receipt = queue.receive(1, MINUTE)[0].receipt;
        advance(MINUTE / 2).await;
        assert!(queue.change_visibility(receipt, MINUTE));
        assert_eq!(queue.next_visible(), Some(Instant::now() + MINUTE));
        advance(MINUTE * (4 * 24 * 60 - 1)).await;
        assert_eq!(queue.counts(), (1, 0));
        advance(MINUTE).await;
        assert_eq!(queue.counts(), (0, 0));
    }

    #[test]
    fn a_full_queue_drops_its_oldest_messages_but_keeps_notices() {
        let mut queue = queue_of(&[]);
        let wait = Some(WaitId { instance: "i-1".into(), token: Token([1, 1]) });
        queue.add(Delivery { wait, ..Delivery::new(0, "notice") });
        (0..MOST_MESSAGES + 1).for_each(|number| queue.add(Delivery::new(0, number)));
        assert_eq!((bodies(queue.receive(2, MINUTE)), queue.dropped()), (vec!["notice".into(), "2".into()], 2));
        (0..20).for_each(|_| queue.add(Delivery::new(0, "x".repeat(1 << 20))));
        assert_eq!(queue.counts(), (15, 1));
    }
}
