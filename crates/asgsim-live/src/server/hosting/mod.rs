//! A run that hosts the user's handler: a program that is started with it, and that it is judged with.

mod environment;
mod host;
mod pacer;
mod record;

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::InstanceId;
use tokio_util::sync::CancellationToken;

pub use self::host::Host;
use self::pacer::Pacer;
use self::record::Record;
use super::messaging::queue::Queue;
use super::{Shared, lock};
use crate::Speed;

/// How to host a handler's program.
#[derive(Clone, Debug)]
pub struct HostOptions {
    /// The instance whose metadata it gets. By default, the first of the starting fleet to leave.
    pub instance: Option<InstanceId>,
    /// Whether the clock skips ahead while no wait is open.
    pub skips: bool,
    /// How long the clock is held for it to start listening.
    pub startup_timeout: Duration,
}

/// The server's side of a hosted run.
pub(super) struct Hosting {
    pub pacer: Pacer,
    options: HostOptions,
    /// Cancelled once the run has come to its end.
    finished: CancellationToken,
    record: Mutex<Record>,
}

impl Hosting {
    pub fn new(options: HostOptions) -> Self {
        Self { pacer: Pacer::new(), options, finished: CancellationToken::new(), record: Mutex::default() }
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        lock(&self.record)
    }

    /// Follows one step of the run. Call it last, since it reads the journal and the messages.
    pub fn observe(&self, server: &Shared, step: &[Event], has_sent: bool) {
        let is_warning = |event: &Event| matches!(event.kind, EventKind::Spot { .. });
        let is_busy = || step.iter().any(is_warning) || has_work(server) || (has_sent && has_backlog(server));
        if self.pacer.has_started() && is_busy() {
            self.pacer.note_busy();
        }
        for event in step {
            self.record().observe(&event.kind);
            if event.kind == (EventKind::Run { phase: RunPhase::Finished }) {
                self.finished.cancel();
            }
        }
    }

    /// Starts the clock once the handler is ready, and paces it from then on. It never returns.
    pub async fn keep_pace(&self, server: &Shared) {
        let HostOptions { startup_timeout: limit, skips, .. } = self.options;
        if !self.pacer.until_ready(limit).await {
            server.warn(&format!(
                "the handler has not asked for messages in {} s, so the clock starts; --startup-timeout gives it longer",
                limit.as_secs_f64()
            ));
        }
        server.messaging().release_topics();
        self.pacer.keep_pace(skips, || has_work(server) || has_backlog(server)).await;
    }
}

/// Whether a wait is open, or a Spot machine is in its last two minutes.
fn has_work(server: &Shared) -> bool {
    let is_under_notice = server.journal().machines.has_any_under_notice();
    let waits = &server.messaging().waits;
    // On a still clock, a notice that takes any time would otherwise never arrive.
    is_under_notice
        || if server.options.speed == Speed::STILL { waits.has_any_announced() } else { waits.has_any_open() }
}

/// Whether skipping has run so far ahead of the handler that the next notice would wait behind old events.
fn has_backlog(server: &Shared) -> bool {
    server.messaging().queues.values().any(Queue::has_reader_catching_up)
}
