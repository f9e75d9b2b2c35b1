//! The routes that AWS has no call for: events, the clock, faults, and what an instance can see of itself.

use std::convert::Infallible;
use std::sync::Arc;

use asgsim_engine::{Engine, InstanceView};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Command, FaultKind, PoolState, Provider, State as Lifecycle};
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};

use super::Shared;
use super::query::{ApiError, Params};

type Server = State<Arc<Shared>>;
type Answer = Result<Response, HttpError>;

pub struct HttpError(StatusCode, String);

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, as_json(&json!({ "error": self.1 }))).into_response()
    }
}

impl<E: Into<ApiError>> From<E> for HttpError {
    fn from(error: E) -> Self {
        let error = error.into();
        Self(error.status(), error.message)
    }
}

fn as_json(value: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], format!("{value}\n")).into_response()
}

fn time(server: &Shared, now: Time) -> Response {
    as_json(&json!({ "t": now, "time": server.account.date(now), "speed": server.options.speed.factor() }))
}

/// Converts plain-text errors, from the guard or from axum itself, to the JSON that all other errors use.
pub async fn error_as_json(response: Response) -> Response {
    let (status, headers) = (response.status(), response.headers());
    let is_bare = headers.get(header::CONTENT_TYPE).is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if !(is_bare && status.is_client_error()) {
        return response;
    }
    if let Some(methods) = headers.get(header::ALLOW) {
        let message = format!("this path takes only {}", String::from_utf8_lossy(methods.as_bytes()));
        return ([(header::ALLOW, methods)], HttpError(status, message)).into_response();
    }
    let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    HttpError(status, String::from_utf8_lossy(&text).into()).into_response()
}

pub async fn unknown() -> HttpError {
    let routes = "the AWS API is at /, beside /events, /clock, /clock/advance, /faults/NAME and /instances/ID";
    HttpError(StatusCode::NOT_FOUND, format!("there is no such path: {routes}"))
}

pub async fn events(State(server): Server, RawQuery(query): RawQuery) -> Answer {
    let mut params = Params::read(query, b"")?;
    let follow = params.get("follow")?.unwrap_or(true);
    params.finish()?;
    server.group.now().await?;
    let reader = if follow { server.journal().feed.reader() } else { server.journal().feed.history() };
    let lines = futures_util::stream::unfold(reader, |mut reader| async {
        Some((Ok::<_, Infallible>(reader.next().await?.into_line()), reader))
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}

pub async fn clock(State(server): Server) -> Answer {
    Ok(time(&server, server.group.now().await?))
}

pub async fn advance(State(server): Server, RawQuery(query): RawQuery, body: Bytes) -> Answer {
    let mut params = Params::read(query, &body)?;
    let by: Span = params.require::<String>("by")?.parse().map_err(ApiError::invalid)?;
    params.finish()?;
    Ok(time(&server, server.group.advance(by).await?))
}

pub async fn fault(State(server): Server, Path(name): Path<String>, RawQuery(query): RawQuery, body: Bytes) -> Answer {
    let keys: Map<_, _> = Params::read(query, &body)?.into_pairs().map(|(key, text)| (key, text.into())).collect();
    let is_fault = |name: &&str| FaultKind::ALL.iter().any(|kind| kind.as_str() == *name);
    if !is_fault(&name.as_str()) {
        let faults: Vec<_> = Command::NAMES.iter().copied().filter(is_fault).collect();
        return Err(HttpError(StatusCode::NOT_FOUND, format!("there is no such fault: try {}", faults.join(", "))));
    }
    let command = serde_json::from_value(json!({ name: keys })).map_err(ApiError::invalid)?;
    server.group.send(command).await?;
    clock(State(server)).await
}

async fn find(server: &Shared, id: &str) -> Result<InstanceView, HttpError> {
    let found = server.group.instance(&id.into()).await?;
    found.ok_or_else(|| HttpError(StatusCode::NOT_FOUND, format!("there is no instance {id}")))
}

pub async fn instance(State(server): Server, Path(id): Path<String>) -> Answer {
    Ok(as_json(&json!(find(&server, &id).await?)))
}

/// Clients of the metadata service ask for a token first. It is never checked.
pub async fn metadata_token(headers: HeaderMap) -> Answer {
    const TTL: &str = "x-aws-ec2-metadata-token-ttl-seconds";
    let ttl = headers.get(TTL).ok_or_else(|| ApiError::invalid(format!("the header {TTL} is missing")))?;
    Ok(([(TTL, ttl.clone())], "asgsim").into_response())
}

pub async fn metadata(State(server): Server, Path((id, item)): Path<(String, String)>) -> Answer {
    let instance = find(&server, &id).await?;
    let pool_state = |engine: &mut Engine| engine.group().warm_pool_configuration.as_ref().map(|pool| pool.pool_state);
    let pool_state = server.group.with_engine(pool_state).await?.unwrap_or(PoolState::Stopped);
    let journal = server.journal();
    let date = |time: Option<Time>| {
        let absent = || HttpError(StatusCode::NOT_FOUND, format!("{id} has had no such warning"));
        time.map(|time| server.account.short_date(time)).ok_or_else(absent)
    };
    let reclaimed = journal.interruption_notices.get(&instance.id).map(|at| *at + Provider::Aws.rules().spot_notice);
    let text = match item.as_str() {
        "autoscaling/target-lifecycle-state" => target_state(instance.state, pool_state).to_string(),
        "instance-id" => id,
        "placement/availability-zone" => instance.zone.to_string(),
        "instance-life-cycle" => instance.market.to_string(),
        "spot/instance-action" => json!({ "action": "terminate", "time": date(reclaimed)? }).to_string(),
        "spot/termination-time" => date(reclaimed)?,
        "events/recommendations/rebalance" => {
            json!({ "noticeTime": date(journal.rebalance_recommendations.get(&instance.id).copied())? }).to_string()
        }
        _ => return Err(HttpError(StatusCode::NOT_FOUND, format!("the metadata item {item} is not supported"))),
    };
    Ok(text.into_response())
}

/// The steady state that an instance is heading for.
fn target_state(state: Lifecycle, pool_state: PoolState) -> Lifecycle {
    use Lifecycle::*;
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
