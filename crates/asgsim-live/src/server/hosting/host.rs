//! The side of a hosted run that starts and stops the handler's program, and judges how it ended.

use std::collections::BTreeSet;
use std::io;
use std::net::Ipv4Addr;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use asgsim_engine::event::SpotPhase;
use asgsim_engine::{Engine, Event, EventKind, HandlerExit, Incomplete};
use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, Scenario};
use tokio::net::TcpSocket;
use tokio::time::sleep;

use super::Hosting;
use super::environment::Addresses;
use super::record::Record;
use crate::server::messaging::target::Target;
use crate::server::metadata::{Port, Service};
use crate::server::{Shared, Unservable};

/// How long the handler is left to run after the run's end, so that it can finish with the last wait or die of it.
const LINGER: Duration = Duration::from_millis(500);
/// How far ahead to look for the first instance to leave, so that the search never delays the start for long.
const MOST_STEPS_AHEAD: u64 = 10_000;

/// The means to start and stop a handler's program. To drop it is to end the run.
pub struct Host {
    server: Arc<Shared>,
    addresses: Addresses,
    instance: Option<InstanceId>,
    _metadata: Option<Port>,
    /// It is bound and never listens, so that nothing else can take its port.
    _closed: TcpSocket,
}

impl Host {
    pub(in crate::server) fn new(
        server: &Arc<Shared>,
        hosting: &Hosting,
        scenario: &Scenario,
    ) -> Result<Self, Unservable> {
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
    /// A handler on an instance exits with status 0 once its work is done, and any handler may die of a call that the
    /// end of the run refused. The rest of the run is then skipped, and fails only if a wait times out.
    pub async fn judge_exit(&self, status: ExitStatus) -> Option<Incomplete> {
        let (at, hosting) = (self.server.group.now().await.ok()?, self.hosting());
        let Record { has_acted, was_cut_off, timeouts, .. } = *hosting.record();
        let fault = match status.code() {
            Some(0) => (!has_acted).then_some(HandlerExit::Unused),
            Some(code) => Some(HandlerExit::Status(code)),
            None => Some(HandlerExit::Killed),
        };
        if let Some(exit) = fault.filter(|_| !was_cut_off) {
            return Some(Incomplete::HandlerDied(at, exit));
        }
        hosting.pacer.note_exit();
        self.server.stop.run_until_cancelled(hosting.finished.cancelled()).await;
        (hosting.record().timeouts > timeouts).then_some(Incomplete::HandlerDied(at, HandlerExit::BeforeTimeout))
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

/// The instance that is asked for. Without one, a trial run finds the first that leaves or gets a Spot notice.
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
