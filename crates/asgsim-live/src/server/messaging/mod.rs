//! How messages reach a handler: by SQS queues, SNS topics, the stream of events and a webhook.

pub mod event_bridge;
pub mod feed;
mod hook_messages;
pub mod notify;
mod publication;
pub mod queue;
pub mod target;
pub mod topics;
mod waits;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use asgsim_engine::event::{RunPhase, Token};
use asgsim_engine::{Engine, Event, EventKind};
use asgsim_kernel::{Time, Timers};
use asgsim_scenario::Name;

use self::event_bridge::{DetailType, Message};
use self::feed::Feed;
use self::hook_messages::HookMessage;
use self::publication::Publication;
use self::queue::{Queue, QueueAttributes};
use self::target::{QueueArn, QueueName, Target};
use self::topics::Topics;
use self::waits::Waits;
use super::account::Account;
use super::trouble::Troublemaker;
use super::{NotifyAs, Options};
use crate::Notice;
use crate::driver::notices::WaitId;

pub const MOST_QUEUES: usize = 1000;
/// Any more messages that are to be late are delivered at once.
const MOST_DELAYED: usize = 10_000;

/// A message, as it is delivered.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    /// Its place among all that were sent. Its copies share it.
    pub number: u64,
    pub body: Arc<str>,
    /// The wait that it is the notice of, if it is one.
    pub wait: Option<WaitId>,
}

impl Delivery {
    fn new(number: u64, body: impl Display) -> Self {
        Self { number, body: body.to_string().into(), wait: None }
    }

    fn token(&self) -> Option<Token> {
        self.wait.as_ref().map(|wait| wait.token)
    }

    fn with_body(&self, body: impl Display) -> Self {
        Self { wait: self.wait.clone(), ..Self::new(self.number, body) }
    }
}

/// Which EventBridge events go where, besides the stream that has them all.
struct Rule {
    /// If there are none, it matches every event.
    detail_types: Vec<DetailType>,
    targets: BTreeSet<Recipient>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Recipient {
    Events,
    Webhook,
    Queue(QueueName),
}

pub struct Messaging {
    /// The EventBridge events.
    pub events: Feed,
    /// What `--notify` is to post, if it is given.
    pub webhook: Option<Feed>,
    pub queues: BTreeMap<QueueName, Queue>,
    pub topics: Topics,
    /// How many notices were published on a topic that had no subscriber.
    pub unheard_notices: u64,
    pub waits: Waits,
    account: Account,
    trouble: Arc<Troublemaker>,
    rule: Rule,
    notify_as: Option<NotifyAs>,
    /// The target of each hook that has one, which has had its test message.
    hook_targets: BTreeMap<Name, String>,
    late: Timers<(Recipient, Delivery)>,
    now: Time,
    sent: u64,
}

impl Messaging {
    pub fn new(account: Account, trouble: Arc<Troublemaker>, options: &Options) -> Self {
        let notify_as = options.notify.as_ref().map(|_| options.notify_as);
        let mut targets: BTreeSet<_> = options.queues.iter().cloned().map(Recipient::Queue).collect();
        targets.extend((notify_as == Some(NotifyAs::EventBridge)).then_some(Recipient::Webhook));
        Self {
            events: Feed::default(),
            webhook: notify_as.map(|_| Feed::default()),
            queues: BTreeMap::new(),
            topics: Topics::default(),
            unheard_notices: 0,
            waits: Waits::default(),
            account,
            trouble,
            rule: Rule { detail_types: options.detail_types.clone(), targets },
            notify_as,
            hook_targets: BTreeMap::new(),
            late: Timers::new(),
            now: Time::ZERO,
            sent: 0,
        }
    }

    /// Makes a queue or a topic exist.
    pub fn create(&mut self, target: Target) {
        match target {
            Target::Queue(arn) => _ = self.create_queue(arn, QueueAttributes::default()),
            Target::Topic(arn) => self.topics.create(arn),
        }
    }

    /// The queue of this name, which is a new one only if there was none.
    pub fn create_queue(&mut self, arn: QueueArn, attributes: QueueAttributes) -> &Queue {
        self.queues.entry(arn.name.clone()).or_insert_with(|| Queue::new(arn, attributes))
    }

    pub fn has_room_for(&self, target: &Target) -> bool {
        match target {
            Target::Queue(arn) => self.queues.len() < MOST_QUEUES || self.queues.contains_key(&arn.name),
            Target::Topic(arn) => self.topics.has_room_for(arn),
        }
    }

    /// Takes one step of the run, with its EventBridge events. Returns when a late message is next due.
    pub fn observe(&mut self, engine: &Engine, step: &[Event], messages: Vec<Message>) -> Option<Time> {
        self.now = engine.now();
        for event in step {
            for token in self.waits.observe(self.account.calendar, event) {
                [&self.events].into_iter().chain(&self.webhook).for_each(|feed| feed.unpin(token));
            }
            if matches!(event.kind, EventKind::Run { phase: RunPhase::Started } | EventKind::Action { .. }) {
                self.send_test_messages(engine);
            }
        }
        messages.into_iter().for_each(|message| self.send_event(message));
        while self.late.next_at().is_some_and(|at| at <= self.now) {
            let (_, (recipient, delivery)) = self.late.pop().expect("one is due");
            self.deliver(&recipient, delivery);
        }
        self.late.next_at()
    }

    /// Sends a hook's notice, which has taken its time to arrive, by EventBridge and to the hook's own target.
    pub fn announce(&mut self, notice: &Notice, now: Time) {
        self.now = now;
        let began = self.waits.announce(notice).unwrap_or_else(|| self.account.calendar.date(notice.began));
        self.send_event(event_bridge::notice(&self.account, notice, began));
        if let Some(target) = notice.target_arn.as_ref().and_then(|arn| arn.parse().ok()) {
            let number = self.next_number();
            let message = hook_messages::notice(&self.account, notice, began, number);
            self.send_to_target(target, message, number, Some(notice.wait()));
        }
    }

    /// Numbers a message that a client sends or publishes.
    pub fn delivery(&mut self, body: String) -> Delivery {
        Delivery::new(self.next_number(), body)
    }

    /// Sends a message to a topic's subscribers, and returns its id.
    pub fn publish(&mut self, topic: String, subject: Option<String>, delivery: Delivery) -> String {
        let publication = Publication { topic, subject, delivery, date: self.account.calendar.date(self.now) };
        let id = publication.id(&self.account);
        self.topics.admit(publication).inspect(|publication| self.fan_out(publication));
        id
    }

    pub fn release_topics(&mut self) {
        self.topics.release().iter().for_each(|publication| self.fan_out(publication));
    }

    pub fn close(&self) {
        [&self.events].into_iter().chain(&self.webhook).for_each(Feed::close);
    }

    fn next_number(&mut self) -> u64 {
        self.sent += 1;
        self.sent - 1
    }

    /// Creates each queue or topic that is new to its hook, and sends it the test message.
    fn send_test_messages(&mut self, engine: &Engine) {
        let earlier = std::mem::take(&mut self.hook_targets);
        for hook in engine.lifecycle_hooks() {
            let Some(arn) = &hook.notification_target_arn else { continue };
            self.hook_targets.insert(hook.name.clone(), arn.clone());
            if earlier.get(&hook.name) != Some(arn)
                && let Ok(target) = arn.parse::<Target>()
            {
                self.create(target.clone());
                let number = self.next_number();
                let message = hook_messages::test(&self.account, self.account.calendar.date(self.now), number);
                self.send_to_target(target, message, number, None);
            }
        }
    }

    fn send_to_target(&mut self, target: Target, message: HookMessage, number: u64, wait: Option<WaitId>) {
        let delivery = Delivery { wait, ..Delivery::new(number, message.body) };
        match target {
            Target::Queue(arn) => self.send(Recipient::Queue(arn.name), delivery),
            Target::Topic(arn) => _ = self.publish(arn, Some(message.subject), delivery),
        }
    }

    fn send_event(&mut self, mut message: Message) {
        let (number, wait) = (self.next_number(), message.wait.take());
        let Rule { detail_types, targets } = &self.rule;
        let is_matched = detail_types.is_empty() || detail_types.contains(&message.detail_type);
        let delivery = Delivery { wait, ..Delivery::new(number, message.in_envelope(&self.account, number)) };
        for target in Vec::from_iter(targets.iter().filter(|_| is_matched).cloned()) {
            self.send(target, delivery.clone());
        }
        self.send(Recipient::Events, delivery);
    }

    fn fan_out(&mut self, publication: &Publication) {
        let subscribers = Vec::from_iter(self.topics.subscribers(&publication.topic).cloned());
        let is_heard = !subscribers.is_empty() || self.notify_as == Some(NotifyAs::Sns);
        self.unheard_notices += u64::from(!is_heard && publication.delivery.wait.is_some());
        let delivery = publication.for_queue(&self.account);
        subscribers.into_iter().for_each(|name| self.send(Recipient::Queue(name), delivery.clone()));
        if self.notify_as == Some(NotifyAs::Sns) {
            self.send(Recipient::Webhook, publication.for_function(&self.account));
        }
    }

    /// The last leg of a message's way, on which it may be lost, doubled or late.
    fn send(&mut self, recipient: Recipient, delivery: Delivery) {
        let (name, has_reader) = match &recipient {
            Recipient::Events => ("/events", self.events.has_reader()),
            Recipient::Webhook => ("/webhook", true),
            Recipient::Queue(name) => (name.as_str(), true),
        };
        // A notice is known by its token, so that what else has been sent does not change its fate.
        let key = delivery.token().map_or(delivery.number, |token| token.0[0]);
        for delay in self.trouble.delays_of_copies(name, has_reader, key) {
            if delay.is_zero() || self.late.count() >= MOST_DELAYED {
                self.deliver(&recipient, delivery.clone());
            } else {
                self.late.set(self.now + delay, 0, (recipient.clone(), delivery.clone()));
            }
        }
    }

    fn deliver(&mut self, recipient: &Recipient, delivery: Delivery) {
        let pin = delivery.token().filter(|token| self.waits.is_open_and_announced(*token));
        match recipient {
            Recipient::Events => self.events.push(delivery, pin),
            Recipient::Webhook => self.webhook.iter().for_each(|feed| feed.push(delivery.clone(), pin)),
            Recipient::Queue(name) => {
                self.queues.get_mut(name).into_iter().for_each(|queue| queue.add(delivery.clone()))
            }
        }
    }
}
