//! The routes that AWS has no call for: events, the clock, faults and instances.

use std::convert::Infallible;
use std::sync::Arc;

use asgsim_engine::Engine;
use asgsim_engine::event::Machine;
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Command, FaultKind, InstanceId};
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};

use super::Shared;
use super::api::{ApiError, Params};
use super::dates::to_millisecond;
use super::metadata::Service;
use super::post::feed::Item;
use crate::driver::group::read_instance;

type Server = State<Arc<Shared>>;
pub type Answer = Result<Response, HttpError>;

pub struct HttpError(pub StatusCode, pub String);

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
    let date = to_millisecond(server.account.calendar.date(now));
    as_json(&json!({ "t": now, "time": date, "speed": server.options.speed.factor() }))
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
    server.note_listening();
    let reader = if follow { server.post().events.reader() } else { server.post().events.history() };
    let lines = futures_util::stream::unfold((reader, server), move |(mut reader, server)| async move {
        let item = reader.next().await?;
        // The history is for looking back, so only the stream counts as a delivery.
        if let (Item::Event(letter), true) = (&item, follow) {
            server.note_received(letter);
        }
        Some((Ok::<_, Infallible>(item.into_line()), (reader, server)))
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
    server.note_listening();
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

pub async fn instance(State(server): Server, Path(id): Path<String>) -> Answer {
    let (id, group) = (InstanceId::from(id.as_str()), server.group.clone());
    let describe = move |engine: &mut Engine| {
        let missing = || HttpError(StatusCode::NOT_FOUND, format!("there is no instance {id}"));
        let instance = read_instance(engine, &id).ok_or_else(missing)?;
        let url = (instance.machine != Machine::Terminated).then(|| server.ports().url_of(&server, &id));
        let mut answer = json!(instance);
        answer["metadata_url"] = url.flatten().into();
        Ok(as_json(&answer))
    };
    group.with_engine(describe).await?
}

fn metadata_of(server: Arc<Shared>, id: &str) -> Service {
    Service { server, id: id.into(), outlasts_instance: false }
}

pub async fn metadata_token(State(server): Server, Path(id): Path<String>, headers: HeaderMap) -> Answer {
    metadata_of(server, &id).token(&headers)
}

pub async fn metadata(State(server): Server, Path((id, path)): Path<(String, String)>, headers: HeaderMap) -> Answer {
    metadata_of(server, &id).item(path, headers).await
}
