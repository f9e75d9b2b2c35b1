//! The instance metadata service: its items, its tokens, and a port for each instance that is asked about.
//!
//! The Go SDKs drop the path of a metadata endpoint, which is why a path on the main port is not enough.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use asgsim_engine::Engine;
use asgsim_kernel::Seed;
use asgsim_scenario::{InstanceId, PoolState, Provider, State};
use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, put};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::dates::{real_now, to_second};
use super::guard::Guard;
use super::http::{Answer, HttpError};
use super::machines::Ec2Instance;
use super::{Shared, account};

const TTL_HEADER: &str = "x-aws-ec2-metadata-token-ttl-seconds";
const TOKEN_HEADER: &str = "x-aws-ec2-metadata-token";
const LONGEST_TTL_SECS: i64 = 21_600;
const TARGET_STATE: &str = "meta-data/autoscaling/target-lifecycle-state";
/// Each port takes a file descriptor, of which a process often has only 1,024.
const MOST_PORTS: usize = 500;

/// One instance's metadata service.
#[derive(Clone)]
pub struct Service {
    pub server: Arc<Shared>,
    pub id: InstanceId,
    /// A hosted handler does not end with its instance, as a real one would, so its service goes on answering.
    pub outlasts_instance: bool,
}

/// A service that is listening. To drop this is to close its port.
pub struct Port {
    address: SocketAddr,
    _closes: DropGuard,
}

impl Port {
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

#[derive(Default)]
pub struct Ports {
    open: BTreeMap<InstanceId, Port>,
    has_warned: bool,
}

impl Ports {
    /// The address of an instance's service, which is opened if it has not been.
    pub fn url_of(&mut self, server: &Arc<Shared>, id: &InstanceId) -> Option<String> {
        if !self.open.contains_key(id) {
            let service = Service { server: server.clone(), id: id.clone(), outlasts_instance: false };
            let too_many = || Err(io::Error::other(format!("{MOST_PORTS} such ports are open")));
            match if self.open.len() < MOST_PORTS { service.listen() } else { too_many() } {
                Ok(port) => _ = self.open.insert(id.clone(), port),
                Err(_) if std::mem::replace(&mut self.has_warned, true) => {}
                Err(why) => server.warn(&format!("{id} has no metadata_url, and others may have none: {why}")),
            }
        }
        self.open.get(id).map(Port::url)
    }

    pub fn close(&mut self, id: &InstanceId) {
        self.open.remove(id);
    }

    pub fn close_all(&mut self) {
        self.open.clear();
    }
}

impl Service {
    /// Serves at the root of a free port on loopback, whatever address the main port has.
    pub fn listen(self) -> io::Result<Port> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (address, closed) = (listener.local_addr()?, CancellationToken::new());
        let (guard, for_token) = (Guard::new(address.ip(), &self.server.options.allowed_hosts), self.clone());
        let routes = Router::new()
            .route("/latest/api/token", put(|headers| for_token.token(headers)))
            .route("/latest/{*path}", get(|Path(path), headers| self.item(path, headers)));
        let serving = axum::serve(TcpListener::from_std(listener)?, guard.around(routes));
        tokio::spawn(serving.with_graceful_shutdown(closed.clone().cancelled_owned()).into_future());
        Ok(Port { address, _closes: closed.drop_guard() })
    }

    pub async fn token(self, headers: HeaderMap) -> Answer {
        // The run may not have told of its starting fleet yet.
        self.server.group.now().await?;
        if self.server.journal().machines.get(self.id.as_str()).is_none() {
            return Err(HttpError(StatusCode::NOT_FOUND, format!("there is no instance {}", self.id)));
        }
        let ttl = headers.get(TTL_HEADER).and_then(|ttl| ttl.to_str().ok()?.parse().ok());
        let ttl: i64 = ttl.filter(|ttl| (1..=LONGEST_TTL_SECS).contains(ttl)).ok_or_else(|| {
            HttpError(StatusCode::BAD_REQUEST, format!("the header {TTL_HEADER} must be from 1 to {LONGEST_TTL_SECS}"))
        })?;
        let token = self.token_until(real_now().as_millisecond() + ttl * 1000);
        Ok(([(TTL_HEADER, ttl.to_string())], token).into_response())
    }

    /// A token holds its own expiry, by the real clock, so that nothing has to be remembered. It is no secret.
    fn token_until(&self, expiry: i64) -> String {
        let check = Seed::new(expiry.unsigned_abs()).named(self.id.as_str()).stream().bits();
        format!("{expiry}-{check:016x}")
    }

    fn accepts(&self, token: &str) -> bool {
        let expiry = token.split_once('-').and_then(|(expiry, _)| expiry.parse().ok());
        expiry.is_some_and(|expiry| real_now().as_millisecond() < expiry && token == self.token_until(expiry))
    }

    /// Answers for a path under `/latest/`. A request without a token is IMDSv1's, and is allowed.
    pub async fn item(self, path: String, headers: HeaderMap) -> Answer {
        if headers.get(TOKEN_HEADER).is_some_and(|token| !token.to_str().is_ok_and(|token| self.accepts(token))) {
            return Err(HttpError(StatusCode::UNAUTHORIZED, "the token is not this instance's, or has expired".into()));
        }
        let group = self.server.group.clone();
        let text = group.with_engine(move |engine| self.read(engine, path.trim_end_matches('/'))).await?;
        Ok(text.map_err(|why| HttpError(StatusCode::NOT_FOUND, why))?.into_response())
    }

    fn read(&self, engine: &mut Engine, path: &str) -> Result<String, String> {
        // These are what a handler polls. It reads the other items once, as it starts.
        if path == TARGET_STATE || path.starts_with("meta-data/spot/") || path.starts_with("meta-data/events/") {
            self.server.note_polling();
        }
        let text = self.text_of(engine, path)?;
        if path.starts_with("meta-data/spot/") {
            self.server.note_asked_about(engine, &self.id);
        }
        Ok(text)
    }

    fn text_of(&self, engine: &mut Engine, path: &str) -> Result<String, String> {
        let (journal, id) = (self.server.journal(), &self.id);
        let is_there = self.outlasts_instance || engine.instance(id).is_some();
        let instance = journal.machines.get(id.as_str()).filter(|_| is_there);
        let instance = instance.ok_or_else(|| format!("there is no instance {id}"))?;
        let no_warning = || format!("{id} has had no such warning");
        let reclaimed = instance.interruption_notice.map(|notice| {
            to_second(self.server.account.calendar.date_after(notice, Provider::Aws.rules().spot_notice))
        });
        Ok(match path {
            TARGET_STATE => target_state(engine, id).to_string(),
            "dynamic/instance-identity/document" => identity(instance),
            "meta-data/instance-id" => id.to_string(),
            "meta-data/instance-life-cycle" => instance.market.to_string(),
            "meta-data/instance-type" => instance.instance_type.to_string(),
            "meta-data/local-hostname" => instance.private_dns_name(),
            "meta-data/local-ipv4" => instance.private_ip().to_string(),
            "meta-data/placement/availability-zone" => instance.zone.to_string(),
            "meta-data/placement/region" => account::REGION.into(),
            "meta-data/events/maintenance/scheduled" => "[]".into(),
            "meta-data/events/recommendations/rebalance" => {
                json!({ "noticeTime": to_second(instance.rebalance_recommendation.ok_or_else(no_warning)?) })
                    .to_string()
            }
            "meta-data/spot/instance-action" => {
                json!({ "action": "terminate", "time": reclaimed.ok_or_else(no_warning)? }).to_string()
            }
            "meta-data/spot/termination-time" => reclaimed.ok_or_else(no_warning)?,
            _ => return Err(format!("the metadata item {path} is not supported")),
        })
    }
}

fn identity(instance: &Ec2Instance) -> String {
    let document = json!({
        "accountId": account::NUMBER,
        "architecture": "x86_64",
        "availabilityZone": instance.zone,
        "imageId": account::IMAGE,
        "instanceId": instance.id,
        "instanceType": instance.instance_type,
        "pendingTime": to_second(instance.launch_time),
        "privateIp": instance.private_ip(),
        "region": account::REGION,
        "version": "2017-09-30",
    });
    format!("{document:#}")
}

/// The steady state that an instance is heading for.
fn target_state(engine: &mut Engine, id: &InstanceId) -> State {
    use State::*;
    let pool_state = engine.group().warm_pool_configuration.as_ref().map_or(PoolState::Stopped, |pool| pool.pool_state);
    let state = engine.instance(id).map_or(Terminated, |instance| instance.state);
    if state.is_leaving() {
        engine.stop_polling(id);
    }
    match state {
        EnteringStandby | Standby => Standby,
        Detaching | Detached => Detached,
        _ if state.is_pending() || state.is_in_service() => InService,
        _ if state.is_warm() => state,
        _ if state.is_warming() || state.is_returning() => pool_state.lifecycle_state(),
        _ if state.is_pooled() => WarmedTerminated,
        _ => Terminated,
    }
}
