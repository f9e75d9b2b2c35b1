//! A run that hosts the user's handler: a program that is started with it, and that it is judged with.

mod environment;
mod pacer;

use std::collections::BTreeSet;
use std::io;
use std::net::Ipv4Addr;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use asgsim_engine::event::{RunPhase, SpotPhase};
use asgsim_engine::{CutShort, Engine, Event, EventKind, Refusal};
use asgsim_kernel::Time;
use asgsim_scenario::{Finding, InstanceId, Scenario};
use tokio::net::TcpSocket;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::environment::Addresses;
use self::pacer::Pacer;
use super::metadata::{Port, Service};
use super::post::WaitCounts;
use super::post::queue::Queue;
use super::post::target::Target;
use super::{Shared, Unservable};
use crate::Speed;

/// How long the handler is left to run after the run's end, so that it can finish with the last wait or die of it.
const LINGER: Duration = Duration::from_millis(500);
/// How far ahead to look for the first instance to leave, so that the search never delays the start for long.
const MOST_STEPS_AHEAD: u64 = 10_000;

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
    /// Whether a call has been refused only because `duration` was over.
    has_cut_off: AtomicBool,
}

impl Hosting {
    pub fn new(options: HostOptions) -> Self {
        Self { pacer: Pacer::new(), options, finished: CancellationToken::new(), has_cut_off: AtomicBool::new(false) }
    }

    /// Takes a step of the run, after the journal and the post have.
    pub fn observe(&self, server: &Shared, step: &[Event], has_sent: bool) {
        let is_warning = |event: &Event| matches!(event.kind, EventKind::Spot { .. });
        let is_busy = || step.iter().any(is_warning) || has_work(server) || (has_sent && has_backlog(server));
        if self.pacer.has_started() && is_busy() {
            self.pacer.note_busy();
        }
        for event in step {
            match &event.kind {
                EventKind::Run { phase: RunPhase::Finished } => self.finished.cancel(),
                EventKind::Refused { reason, .. } if reason == Refusal::RUN_HAS_ENDED => {
                    self.has_cut_off.store(true, Relaxed)
                }
                _ => {}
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
        server.post().release_topics();
        self.pacer.keep_pace(skips, || has_work(server) || has_backlog(server)).await;
    }

    /// What to say of a run in which the handler had no wait to act on.
    pub fn findings(&self, server: &Shared) -> Option<Finding> {
        let message = "No hook held an instance, so the handler had no wait to act on. To test it, add an action \
                       that takes an instance out, such as set-desired-capacity.";
        (server.post().waits.counts.begun == 0).then(|| Finding::new("handler-untested", message))
    }
}

/// Whether a wait is open, or a Spot machine is in its last two minutes.
fn has_work(server: &Shared) -> bool {
    let is_under_notice = server.journal().machines.has_any_under_notice();
    let waits = &server.post().waits;
    // On a still clock, a notice that takes any time would otherwise never arrive.
    is_under_notice
        || if server.options.speed == Speed::STILL { waits.has_any_announced() } else { waits.has_any_open() }
}

/// Whether skipping has run so far ahead of the handler that the next notice would wait behind old events.
fn has_backlog(server: &Shared) -> bool {
    server.post().queues.values().any(Queue::has_reader_catching_up)
}

/// The side of a hosted run that starts and stops the program. To drop it is to end the run.
pub struct Host {
    server: Arc<Shared>,
    addresses: Addresses,
    instance: Option<InstanceId>,
    _metadata: Option<Port>,
    /// It is bound and never listens, so that nothing else can take its port.
    _closed: TcpSocket,
}

impl Host {
    pub(super) fn new(server: &Arc<Shared>, hosting: &Hosting, scenario: &Scenario) -> Result<Self, Unservable> {
        let instance = choose_instance(scenario, hosting.options.instance.as_ref())?;
        let any_port = (Ipv4Addr::LOCALHOST, 0).into();
        let unavailable = |error: io::Error| Unservable::Listen(any_port, error);
        let closed = TcpSocket::new_v4().and_then(|it| it.bind(any_port).map(|()| it)).map_err(unavailable)?;
        let closed_url = format!("http://{}", closed.local_addr().map_err(unavailable)?);
        let service = |id| Service { server: server.clone(), id, outlasts_instance: true };
        let metadata = instance.clone().map(|id| service(id).listen()).transpose().map_err(unavailable)?;
        let endpoint = format!("http://{}", server.address);
        let topic_arn = server.targets.iter().find_map(|it| if let Target::Topic(arn) = it { Some(arn) } else { None });
        let queue = server.targets.iter().find_map(|it| if let Target::Queue(arn) = it { Some(arn) } else { None });
        let addresses = Addresses {
            queue_url: queue.map(|arn| arn.url(&endpoint)),
            topic_arn: topic_arn.cloned(),
            metadata_url: metadata.as_ref().map_or_else(|| closed_url.clone(), Port::url),
            host: server.address.ip().to_string(),
            endpoint,
            closed_url,
        };
        Ok(Self { server: server.clone(), addresses, instance, _metadata: metadata, _closed: closed })
    }

    /// Gives the program its environment.
    pub fn prepare(&self, command: &mut Command) {
        self.addresses.set_in(command);
    }

    /// The instance whose metadata the program gets, unless the group starts empty.
    pub fn instance(&self) -> Option<&InstanceId> {
        self.instance.as_ref()
    }

    /// Waits until it is time to stop the program.
    pub async fn until_over(&self) {
        let ended = async {
            self.hosting().finished.cancelled().await;
            sleep(LINGER).await;
        };
        self.server.stop.run_until_cancelled(ended).await;
    }

    /// Takes the program's exit, and says whether that fails the run.
    ///
    /// A handler on an instance exits with status 0 once it has completed its wait, and any handler may die of a call
    /// that the end of the run refused. The rest of the run is then skipped, and fails only if a wait times out.
    pub async fn judge_exit(&self, status: ExitStatus) -> Option<CutShort> {
        let (at, hosting) = (self.server.group.now().await.ok()?, self.hosting());
        let WaitCounts { completed_by_call, timed_out, .. } = self.server.post().waits.counts;
        let is_done = status.success() && (completed_by_call > 0 || hosting.finished.is_cancelled());
        let how = match status.code() {
            _ if is_done || hosting.has_cut_off.load(Relaxed) => {
                hosting.pacer.note_exit();
                self.server.stop.run_until_cancelled(hosting.finished.cancelled()).await;
                let was_missed = self.server.post().waits.counts.timed_out > timed_out;
                was_missed.then(|| "exited, and a wait then timed out".into())?
            }
            Some(0) => "exited, and had completed no lifecycle action".into(),
            Some(code) => format!("exited with status {code}"),
            None => format!("was killed ({status})"),
        };
        Some(CutShort::HandlerDied { at, how })
    }

    fn hosting(&self) -> &Hosting {
        self.server.hosting.as_ref().expect("only a server that hosts has a host")
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.server.stop.cancel();
    }
}

/// The instance that is asked for or else, by a run without the handler, the first that leaves or is interrupted.
fn choose_instance(scenario: &Scenario, asked: Option<&InstanceId>) -> Result<Option<InstanceId>, Unservable> {
    let mut engine = Engine::new(scenario, scenario.seed);
    let starting: Vec<_> = engine.view().instances.into_iter().map(|instance| instance.id).collect();
    let known = BTreeSet::from_iter(&starting);
    if let Some(id) = asked {
        return if known.contains(id) { Ok(Some(id.clone())) } else { Err(Unservable::Instance(id.clone())) };
    }
    let leaver = |event: Event| match event.kind {
        EventKind::State(change) if change.to.is_leaving() => Some(change.instance),
        EventKind::Spot { instance, phase: SpotPhase::Notice } => Some(instance),
        _ => None,
    };
    loop {
        if let Some(id) = engine.events().filter_map(leaver).find(|id| known.contains(id)) {
            return Ok(Some(id));
        }
        if engine.steps() >= MOST_STEPS_AHEAD || engine.step(Time::NEVER) != Ok(true) {
            return Ok(starting.first().cloned());
        }
    }
}
