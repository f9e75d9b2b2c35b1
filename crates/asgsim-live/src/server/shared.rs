//! What every request can reach, and how it follows the run.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};

use asgsim_engine::event::Machine;
use asgsim_engine::{Engine, Event, EventKind};
use asgsim_kernel::Time;
use asgsim_scenario::{Scenario, count};
use tokio_util::sync::CancellationToken;

use super::account::Account;
use super::dates::Calendar;
use super::hosting::Hosting;
use super::journal::Journal;
use super::metadata::Ports;
use super::post::target::Target;
use super::post::{Letter, Post};
use super::trouble::Troublemaker;
use super::{Options, lock};
use crate::{Driver, Group};

/// No code holds two of its locks at once.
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
    post: Mutex<Post>,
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
        let mut post = Post::new(account.clone(), trouble.clone(), &options);
        targets.iter().for_each(|target| post.create(target.clone()));
        if options.host.is_some() {
            post.hold_topics();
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
            post: Mutex::new(post),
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

    pub fn post(&self) -> MutexGuard<'_, Post> {
        lock(&self.post)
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
        let due = self.post().observe(engine, step, messages);
        for event in step {
            if let EventKind::Machine { instance, to: Machine::Terminated } = &event.kind {
                self.ports().close(instance);
            }
        }
        self.hosting.iter().for_each(|hosting| hosting.observe(self, step, has_sent));
        due
    }

    /// A client has asked for news of the group.
    pub fn note_listening(&self) {
        self.hosting.iter().for_each(|hosting| hosting.pacer.note_listening());
    }

    /// A client has set something up, or has been given something to act on.
    pub fn note_busy(&self) {
        self.hosting.iter().for_each(|hosting| hosting.pacer.note_busy());
    }

    /// A client has a message. If that is a notice, its instance takes no more jobs.
    pub fn note_received(&self, letter: &Letter) {
        letter.wait.iter().for_each(|wait| self.group.acknowledge(wait.clone()));
    }

    /// Ends the streams and closes the metadata ports, and tells what went wrong on the way.
    pub fn close(&self) {
        self.ports().close_all();
        let post = self.post();
        post.close();
        for queue in post.queues.values().filter(|queue| queue.dropped() > 0) {
            self.warn(&format!(
                "the queue {} was full, and dropped {}",
                queue.arn.name,
                count(queue.dropped(), "message")
            ));
        }
        self.trouble.summary().inspect(|summary| self.warn(summary));
    }
}
