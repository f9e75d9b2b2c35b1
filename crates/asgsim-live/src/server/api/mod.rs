//! AWS's APIs, all at one address. A JSON request names its service in a header, and a Query request by its version.

mod autoscaling;
mod ec2;
mod ecs;
mod elb;
mod error;
mod filters;
mod json;
mod paging;
mod params;
mod query;
mod sns;
mod sqs;
mod xml;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use asgsim_engine::Engine;
use asgsim_scenario::Command;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};

use self::error::Answer;
pub use self::error::ApiError;
pub use self::params::Params;
use super::Shared;

/// One call of a Query API, with exclusive access to the engine.
struct Call<'a> {
    engine: &'a mut Engine,
    server: &'a Shared,
    params: Params,
}

/// Carries out a client's call.
fn apply(engine: &mut Engine, server: &Shared, command: &Command) -> Answer<()> {
    engine.apply(command).map_err(ApiError::in_api_words)?;
    server.note_acted();
    Ok(())
}

pub async fn answer(
    State(server): State<Arc<Shared>>,
    method: Method,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let request = server.account.id("request", server.requests.fetch_add(1, Relaxed));
    let body = body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            ApiError::new("RequestEntityTooLarge", "A request can have at most 1 MiB.").with_status(status)
        }
        _ => ApiError::new("MalformedQueryString", rejection.body_text()),
    });
    let response = match headers.get("x-amz-target").filter(|_| method == Method::POST) {
        Some(target) => json::answer(&server, &String::from_utf8_lossy(target.as_bytes()), &headers, body).await,
        None => query::answer(&server, &method, body.and_then(|body| Params::read(query, &body)), &request).await,
    };
    ([("x-amzn-requestid", request)], response).into_response()
}
