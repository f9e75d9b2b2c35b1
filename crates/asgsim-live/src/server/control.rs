//! The routes that AWS has no call for: events, the clock, faults and instances.

use std::convert::Infallible;
use std::sync::Arc;

use asgsim_engine::Engine;
use asgsim_engine::event::Machine;
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Command, FaultKind, InstanceId};
use axum::body::{Body, Bytes};
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, json};

use super::Shared;
use super::api::{ApiError, Params};
use super::dates::to_millisecond;
use super::http::{Answer, HttpError, as_json};
use super::messaging::feed::Item;
use super::metadata::Service;

type Server = State<Arc<Shared>>;

fn time(server: &Shared, now: Time) -> Response {
    let date = to_millisecond(server.account.calendar.date(now));
    as_json(&json!({ "t": now, "time": date, "speed": server.options.speed.factor() }))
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
    let reader = if follow { server.messaging().events.reader() } else { server.messaging().events.history() };
    let lines = futures_util::stream::unfold((reader, server), move |(mut reader, server)| async move {
        let item = reader.next().await?;
        // The history is for looking back, so only the stream counts as a delivery.
        if let (Item::Event(delivery), true) = (&item, follow) {
            server.note_received(delivery);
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
    // Whoever moves the clock is ready for what that brings.
    server.note_listening();
    server.messaging().release_topics();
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
        let instance = server.read_instance(engine, &id).ok_or_else(missing)?;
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
    metadata_of(server, &id).token(headers).await
}

pub async fn metadata(State(server): Server, Path((id, path)): Path<(String, String)>, headers: HeaderMap) -> Answer {
    metadata_of(server, &id).item(path, headers).await
}
