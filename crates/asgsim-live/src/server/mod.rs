//! The driver behind AWS's Auto Scaling Query API, with routes of its own for events, faults and the clock.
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
mod causes;
mod control;
mod event_bridge;
mod feed;
mod guard;
mod journal;
mod notify;
mod query;

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use asgsim_engine::{Observer, Outcome, RunError};
use asgsim_scenario::{Command, Name, Provider, RunsOn, Scenario};
use axum::Router;
use axum::routing::{get, post, put};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::{Driver, Group, Speed};
use account::Account;
use guard::Guard;
use journal::Journal;
pub use notify::Webhook;

/// How long responses and webhook deliveries in progress may take to finish once the run is over.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// How to serve.
#[derive(Clone)]
pub struct Options {
    /// Where to listen. There is no authentication, so the default is loopback, on a free port.
    pub address: SocketAddr,
    /// Names that requests may call the server by, besides `localhost` and its addresses.
    pub allowed_hosts: Vec<String>,
    /// How fast virtual time passes.
    pub speed: Speed,
    /// Where to post each EventBridge event.
    pub notify: Option<Webhook>,
    /// Called with warnings for the user, such as a delivery that failed. The text may quote a request.
    pub warn: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        let (address, warn) = (([127, 0, 0, 1], 0).into(), Arc::new(|_: &str| {}));
        Self { address, allowed_hosts: Vec::new(), speed: Speed::REAL, notify: None, warn }
    }
}

/// Why a scenario cannot be served.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unservable {
    /// It is another provider's.
    #[error("the server speaks only AWS's API, and this scenario follows the rules of {}", .0.rules().title)]
    Provider(Provider),
    /// AWS would refuse this hook.
    #[error("hook {0} has a heartbeat timeout above 7200 s, which AWS refuses; longer waits need heartbeats")]
    HeartbeatTimeout(Name),
    /// The address cannot be bound.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
}

/// A server that has its port. Its clock starts, and it answers, when it [`run`](Self::run)s.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    driver: Driver,
    shared: Arc<Shared>,
}

/// What every request can reach.
struct Shared {
    group: Group,
    account: Account,
    journal: Mutex<Journal>,
    /// How many calls there have been, which numbers their ids.
    requests: AtomicU64,
    options: Options,
}

impl Shared {
    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().expect("nothing panics while it is held")
    }
}

impl Server {
    /// Checks that AWS could have this group, and takes the port.
    pub async fn bind(scenario: &Scenario, options: Options) -> Result<Self, Unservable> {
        check(scenario)?;
        let unavailable = |error| Unservable::Listen(options.address, error);
        let listener = TcpListener::bind(options.address).await.map_err(unavailable)?;
        let address = listener.local_addr().map_err(unavailable)?;
        let driver = Driver::new(scenario).speed(options.speed).handler_runs_on(RunsOn::Outside);
        let account = Account::new(scenario);
        let journal = Mutex::new(Journal::new(scenario));
        let shared = Arc::new(Shared { group: driver.group(), account, journal, requests: AtomicU64::new(0), options });
        Ok(Self { listener, address, driver, shared })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// To cancel this is to end the run, and the server with it.
    pub fn stop_token(&self) -> CancellationToken {
        self.driver.stop_token()
    }

    /// Serves until the scenario ends or the stop token is cancelled. `observer` hears every event.
    pub async fn run(self, observer: &mut impl Observer) -> Result<Outcome, RunError> {
        let Self { listener, driver, shared, .. } = self;
        let (stop, tasks, listening) = (driver.stop_token(), TaskTracker::new(), shared.clone());
        shared.group.listen(Box::new(move |notice| {
            listening.journal().announce(notice);
            true
        }));
        if let Some(webhook) = shared.options.notify.clone() {
            let reader = shared.journal().feed.reader();
            tasks.spawn(webhook.deliver(reader, shared.clone()));
        }
        let serving = axum::serve(listener, routes(&shared)).with_graceful_shutdown(stop.clone().cancelled_owned());
        tasks.spawn(serving.into_future());

        let recording = shared.clone();
        let driver = driver.on_step(move |events| {
            // After a stop, the driver finishes the remaining drains at once. Clients must not see those events.
            if !stop.is_cancelled() {
                recording.journal().observe(events);
            }
        });
        let outcome = driver.run(observer).await;
        shared.journal().feed.close();
        tasks.close();
        if tokio::time::timeout(SHUTDOWN_GRACE, tasks.wait()).await.is_err() {
            (shared.options.warn)("the run is over, and a request or a delivery was cut short");
        }
        outcome
    }
}

fn check(scenario: &Scenario) -> Result<(), Unservable> {
    if scenario.provider != Provider::Aws {
        return Err(Unservable::Provider(scenario.provider));
    }
    let listed = scenario.lifecycle_hooks.iter().map(|hook| (&hook.name, hook.heartbeat_timeout));
    let put = scenario.actions.iter().filter_map(|action| match &action.command {
        Command::PutLifecycleHook(put) => Some((&put.lifecycle_hook_name, put.heartbeat_timeout?)),
        _ => None,
    });
    let too_long = listed.chain(put).find(|(_, timeout)| *timeout > Provider::Aws.rules().longest_heartbeat_timeout);
    too_long.map_or(Ok(()), |(name, _)| Err(Unservable::HeartbeatTimeout(name.clone())))
}

fn routes(shared: &Arc<Shared>) -> Router {
    let guard = Guard::new(shared.options.address.ip(), &shared.options.allowed_hosts);
    let routes = Router::new()
        .route("/", post(query::answer).get(query::answer))
        .route("/events", get(control::events))
        .route("/clock", get(control::clock))
        .route("/clock/advance", post(control::advance))
        .route("/faults/{fault}", post(control::fault))
        .route("/instances/{id}", get(control::instance))
        .route("/instances/{id}/latest/api/token", put(control::metadata_token))
        .route("/instances/{id}/latest/meta-data/{*item}", get(control::metadata))
        .fallback(control::unknown)
        .layer(axum::extract::DefaultBodyLimit::max(guard::MAX_BODY_BYTES))
        .layer(axum::middleware::from_fn_with_state(Arc::new(guard), guard::admit))
        .with_state(shared.clone());
    // A layer of the same router would not see the `Allow` header of a 405.
    Router::new().fallback_service(routes).layer(axum::middleware::map_response(control::error_as_json))
}
