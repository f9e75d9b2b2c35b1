//! What every request can reach, and how it follows the run.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};

use asgsim_engine::event::Machine;
use asgsim_engine::{Engine, Event, EventKind, InstanceView};
use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, Scenario, count};
use tokio_util::sync::CancellationToken;

use super::account::Account;
use super::dates::Calendar;
use super::hosting::Hosting;
use super::journal::Journal;
use super::messaging::target::Target;
use super::messaging::{Delivery, Messaging};
use super::metadata::Ports;
use super::trouble::Troublemaker;
use super::{Options, lock};
use crate::driver::group::read_instance;
use crate::{Driver, Group};

/// No code holds more than one of its three locks.
pub struct Shared {
    pub group: Group,
    pub stop: CancellationToken,
    pub account: Account,
    pub options: Options,
    /// Where a client on this machine reaches the server.
    pub address: SocketAddr,
    /// The queues and topics that exist from the start.
    pub targets: Vec<Target>,
    pub trouble: Arc<Troublemaker>,
    pub(super) hosting: Option<Hosting>,
    /// How many calls there have been, which numbers their ids.
    pub requests: AtomicU64,
    journal: Mutex<Journal>,
    messaging: Mutex<Messaging>,
    ports: Mutex<Ports>,
}

impl Shared {
    pub fn new(
        scenario: &Scenario,
        options: Options,
        targets: Vec<Target>,
        bound: SocketAddr,
        driver: &Driver,
    ) -> Self {
        let account = Account::new(scenario, Calendar::new(options.dates, options.speed, scenario));
        let trouble = Arc::new(Troublemaker::new(options.trouble, scenario.seed));
        let mut messaging = Messaging::new(account.clone(), trouble.clone(), &options);
        targets.iter().for_each(|target| messaging.create(target.clone()));
        if options.host.is_some() {
            messaging.topics.hold();
        }
        let address = match bound {
            SocketAddr::V4(_) if bound.ip().is_unspecified() => (Ipv4Addr::LOCALHOST, bound.port()).into(),
            SocketAddr::V6(_) if bound.ip().is_unspecified() => (Ipv6Addr::LOCALHOST, bound.port()).into(),
            _ => bound,
        };
        Self {
            group: driver.group(),
            stop: driver.stop_token(),
            hosting: options.host.clone().map(Hosting::new),
            requests: AtomicU64::new(0),
            journal: Mutex::new(Journal::new(scenario, &account)),
            messaging: Mutex::new(messaging),
            ports: Mutex::default(),
            account,
            options,
            address,
            targets,
            trouble,
        }
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        lock(&self.journal)
    }

    pub fn messaging(&self) -> MutexGuard<'_, Messaging> {
        lock(&self.messaging)
    }

    pub fn ports(&self) -> MutexGuard<'_, Ports> {
        lock(&self.ports)
    }

    pub fn warn(&self, text: &str) {
        (self.options.warn)(text);
    }

    /// Takes one step of the run. Returns when it next has something to do of its own.
    pub fn observe(&self, engine: &Engine, step: &[Event]) -> Option<Time> {
        // After a stop, the driver finishes the remaining drains at once. Clients must not see those events.
        if self.stop.is_cancelled() {
            return None;
        }
        let messages = self.journal().observe(&self.account, step);
        let has_sent = !messages.is_empty();
        let due = self.messaging().observe(engine, step, messages);
        for event in step {
            if let EventKind::Machine { instance, to: Machine::Terminated } = &event.kind {
                self.ports().close(instance);
            }
        }
        self.hosting.iter().for_each(|hosting| hosting.observe(self, step, has_sent));
        due
    }

    /// A client has asked for messages.
    pub fn note_listening(&self) {
        self.hosting.iter().for_each(|hosting| hosting.pacer.note_listening());
    }

    /// A client has looked at the group. That is its way to listen, unless it may yet subscribe to a topic.
    pub fn note_polling(&self) {
        let is_starting = self.hosting.as_ref().is_some_and(|hosting| !hosting.pacer.has_started());
        if is_starting && !self.messaging().topics.has_any_without_subscriber() {
            self.note_listening();
        }
    }

    /// A client has changed the group, or has reacted to a Spot notice.
    pub fn note_acted(&self) {
        self.hosting.iter().for_each(|hosting| hosting.record().has_acted = true);
    }

    /// A client has set something up, or has been given something to act on.
    pub fn note_busy(&self) {
        self.hosting.iter().for_each(|hosting| hosting.pacer.note_busy());
    }

    /// A client has a message. If that is a hook's notice, its instance takes no more jobs.
    pub fn note_received(&self, delivery: &Delivery) {
        delivery.wait.iter().for_each(|wait| self.group.acknowledge(wait.clone()));
    }

    /// An instance, for a client that asks about it alone. If it is leaving or under a Spot notice, it takes no more jobs.
    pub fn read_instance(&self, engine: &mut Engine, id: &InstanceId) -> Option<InstanceView> {
        self.note_asked_about(engine, id);
        read_instance(engine, id)
    }

    /// A client has asked about one instance. If that has had a Spot notice, it takes no more jobs.
    ///
    /// To receive the warning shows nothing, since a handler may discard it, and no timeout would then tell.
    pub fn note_asked_about(&self, engine: &mut Engine, id: &InstanceId) {
        if self.journal().machines.is_under_notice(id) {
            self.note_acted();
            engine.stop_polling(id);
        }
    }

    /// Ends the streams and closes the metadata ports, and tells what went wrong on the way.
    pub fn close(&self) {
        self.ports().close_all();
        let messaging = self.messaging();
        messaging.close();
        for queue in messaging.queues.values().filter(|queue| queue.dropped() > 0) {
            self.warn(&format!(
                "the queue {} was full, and dropped {}",
                queue.arn.name,
                count(queue.dropped(), "message")
            ));
        }
        if messaging.unheard_notices > 0 {
            self.warn(&format!(
                "{} went to a topic that had no subscriber",
                count(messaging.unheard_notices, "notice")
            ));
        }
        self.trouble.summary().inspect(|summary| self.warn(summary));
    }
}
