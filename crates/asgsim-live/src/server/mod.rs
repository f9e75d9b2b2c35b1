//! The driver behind as much of AWS's API as drain handlers use, with routes of its own for events, faults and the clock.
//!
//! ```
//! use asgsim_live::server::{Options, Server};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let scenario = "group = { min_size = 1, max_size = 4 }".parse()?;
//! let server = Server::bind(&scenario, Options::default()).await?;
//! let (endpoint, stop) = (format!("http://{}", server.address()), server.stop_token());
//! tokio::spawn(async move {
//!     println!("point an AWS client at {endpoint}");
//!     stop.cancel();
//! });
//! assert!(server.run(&mut ()).await?.passed());
//! # Ok(())
//! # }
//! ```

mod account;
mod activities;
mod api;
mod causes;
mod control;
mod dates;
mod guard;
mod hosting;
mod http;
mod journal;
mod machines;
mod messaging;
mod metadata;
mod options;
mod shared;
mod trouble;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use asgsim_engine::{Observer, Outcome, RunError};
use asgsim_scenario::{RunsOn, Scenario};
use axum::Router;
use axum::routing::{get, post, put};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::Driver;
pub use dates::Dates;
use guard::Guard;
pub use hosting::{Host, HostOptions};
pub use messaging::event_bridge::DetailType;
pub use messaging::notify::{NotifyAs, Webhook};
pub use messaging::target::QueueName;
use options::hook_targets;
pub use options::{Options, Unservable};
use shared::Shared;
pub use trouble::Trouble;

/// How long responses and webhook deliveries in progress may take to finish once the run is over.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// A server that has its port. Its clock starts, and it answers, when it [`run`](Self::run)s.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    driver: Driver,
    shared: Arc<Shared>,
    host: Option<Host>,
}

impl Server {
    /// Checks that AWS could have this group, and takes the port.
    pub async fn bind(scenario: &Scenario, mut options: Options) -> Result<Self, Unservable> {
        options.check(scenario)?;
        let mut scenario = scenario.clone();
        if options.host.is_some() {
            scenario.imply_no_hook_timeouts();
        }
        let (targets, scenario) = (options.starting_targets(hook_targets(&scenario)?), &scenario);
        let unavailable = |error| Unservable::Listen(options.address, error);
        let listener = TcpListener::bind(options.address).await.map_err(unavailable)?;
        let address = listener.local_addr().map_err(unavailable)?;
        let driver = Driver::new(scenario).speed(options.speed).handler_runs_on(RunsOn::Outside);
        let shared = Arc::new(Shared::new(scenario, options, targets, address, &driver));
        let host = shared.hosting.as_ref().map(|hosting| Host::new(&shared, hosting, scenario)).transpose()?;
        let driver = driver.paced_by(shared.hosting.as_ref().map(|hosting| hosting.pacer.pace()));
        Ok(Self { listener, address, driver, shared, host })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// To cancel this is to end the run, and the server with it.
    pub fn stop_token(&self) -> CancellationToken {
        self.driver.stop_token()
    }

    /// Takes the means to start and stop the handler's program, if [`Options::host`] is set. The server then runs until
    /// this is dropped.
    pub fn take_host(&mut self) -> Option<Host> {
        self.host.take()
    }

    /// Serves until the scenario ends or the stop token is cancelled. `observer` hears every event.
    pub async fn run(self, observer: &mut impl Observer) -> Result<Outcome, RunError> {
        let Self { listener, driver, shared, host, .. } = self;
        drop(host);
        let (stop, tasks) = (driver.stop_token(), TaskTracker::new());
        let (listening, recording, pacing) = (shared.clone(), shared.clone(), shared.clone());
        shared.group.listen(Box::new(move |notice, now| {
            listening.messaging().announce(notice, now);
            true
        }));
        if let (Some(webhook), Some(feed)) = (shared.options.notify.clone(), &shared.messaging().webhook) {
            tasks.spawn(webhook.deliver(feed.reader(), shared.clone()));
        }
        tasks.spawn(stop.clone().run_until_cancelled_owned(async move {
            if let Some(hosting) = &pacing.hosting {
                hosting.keep_pace(&pacing).await;
            }
        }));
        tasks
            .spawn(axum::serve(listener, routes(&shared)).with_graceful_shutdown(stop.cancelled_owned()).into_future());

        let mut outcome = driver.on_step(move |engine, step| recording.observe(engine, step)).run(observer).await;
        shared.close();
        tasks.close();
        if tokio::time::timeout(SHUTDOWN_GRACE, tasks.wait()).await.is_err() {
            shared.warn("the run is over, and a request or a delivery was cut short");
        }
        if let (Ok(outcome), Some(hosting)) = (&mut outcome, &shared.hosting) {
            outcome.incomplete = outcome.incomplete.take().or_else(|| hosting.record().untested());
        }
        outcome
    }
}

fn routes(shared: &Arc<Shared>) -> Router {
    let routes = Router::new()
        .route("/", post(api::answer).get(api::answer))
        .route("/events", get(control::events))
        .route("/clock", get(control::clock))
        .route("/clock/advance", post(control::advance))
        .route("/faults/{fault}", post(control::fault))
        .route("/instances/{id}", get(control::instance))
        .route("/instances/{id}/latest/api/token", put(control::metadata_token))
        .route("/instances/{id}/latest/{*path}", get(control::metadata))
        .fallback(control::unknown)
        .with_state(shared.clone());
    Guard::new(shared.options.address.ip(), &shared.options.allowed_hosts).around(routes)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}
