//! AWS's JSON protocol, which SQS and ECS speak.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Answer, ApiError, ecs, sqs};
use crate::server::Shared;

const SQS: &str = "AmazonSQS.";
const ECS: &str = "AmazonEC2ContainerServiceV20141113.";

pub async fn answer(server: &Arc<Shared>, target: &str, headers: &HeaderMap, body: Answer<Bytes>) -> Response {
    let is_sqs = target.starts_with(SQS);
    let content =
        [(header::CONTENT_TYPE, if is_sqs { "application/x-amz-json-1.0" } else { "application/x-amz-json-1.1" })];
    let error = match perform(server, target, headers, body).await {
        Ok(result) => return (StatusCode::OK, content, without_nulls(result).to_string()).into_response(),
        Err(error) => error,
    };
    let code = match error.code {
        ApiError::INVALID if is_sqs => "InvalidParameterValue",
        ApiError::INVALID => "InvalidParameterException",
        code => code,
    };
    let kind = if is_sqs { format!("com.amazonaws.sqs#{code}") } else { code.into() };
    // SDKs take SQS's codes from this header, as they were in its older protocol.
    let fault = error.fault();
    let old_code = is_sqs.then(|| [("x-amzn-query-error", format!("{};{fault}", sqs::query_code(code)))]);
    (error.status(), content, old_code, json!({ "__type": kind, "message": error.message }).to_string()).into_response()
}

async fn perform(server: &Arc<Shared>, target: &str, headers: &HeaderMap, body: Answer<Bytes>) -> Answer<Value> {
    let (body, throttled) = (body?, |code| Err(ApiError::new(code, "Rate exceeded")));
    match (target.strip_prefix(SQS), target.strip_prefix(ECS)) {
        (Some(_), _) if server.trouble.throttles(target) => throttled("RequestThrottled"),
        (_, Some(_)) if server.trouble.throttles(target) => throttled("ThrottlingException"),
        (Some(action), _) => {
            // A queue's URL must work for the client, which may know the server by another name.
            let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
            sqs::perform(server, action, &body, &format!("http://{host}")).await
        }
        (_, Some(action)) => {
            let (shared, action) = (server.clone(), action.to_owned());
            server.group.with_engine(move |engine| ecs::perform(engine, &shared, &action, &body)).await?
        }
        _ => Err(ApiError::unsupported(target)),
    }
}

/// A request's members. Each type refuses those that it does not have, so that none is passed over in silence.
pub fn read<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    serde_json::from_slice(body)
        .map_err(|error| ApiError::invalid(format!("The request is not valid, or not supported by asgsim: {error}.")))
}

/// AWS leaves out a member that has no value.
fn without_nulls(mut result: Value) -> Value {
    result.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    result
}
