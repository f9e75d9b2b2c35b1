//! AWS's Query protocol: a form in, XML out.

mod calls;
mod describe;
mod ec2;
mod paging;
mod params;
mod settings;
mod shapes;
mod xml;

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use asgsim_engine::{Engine, Refusal};
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{RawQuery, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Shared;
use crate::CallError;
pub use params::Params;

const XML: xml::Dialect =
    xml::Dialect { namespace: "http://autoscaling.amazonaws.com/doc/2011-01-01/", entry: "member" };

/// An error, as AWS's API gives one.
#[derive(Debug)]
pub struct ApiError {
    code: &'static str,
    status: StatusCode,
    pub message: String,
}

type Answer<T> = Result<T, ApiError>;

impl ApiError {
    fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, status: StatusCode::BAD_REQUEST, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new("ValidationError", message)
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.code.as_str(), refusal.message)
    }
}

impl From<CallError> for ApiError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Refused(refusal) => refusal.into(),
            CallError::Over => {
                Self::new("ServiceUnavailable", "The run is over.").with_status(StatusCode::SERVICE_UNAVAILABLE)
            }
        }
    }
}

/// One API call, with exclusive access to the engine.
struct Call<'a> {
    engine: &'a mut Engine,
    server: &'a Shared,
    params: Params,
}

/// What a call answers. Some of it is known only once the engine's events have reached the journal.
enum Payload {
    Now(Value),
    Later(Box<dyn FnOnce(&Shared) -> Value + Send>),
}

pub async fn answer(
    State(server): State<Arc<Shared>>,
    method: Method,
    RawQuery(query): RawQuery,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let request = server.account.id("request", server.requests.fetch_add(1, Relaxed));
    let (status, document) = match read(&method, query, body) {
        Ok((action, params)) if ec2::is_ec2_request(&action, &params) => {
            ec2::answer(&server, &action, params, &request).await
        }
        Ok((action, params)) => match perform(&server, action.clone(), params).await {
            Ok(result) => {
                let body = json!({ format!("{action}Result"): result, "ResponseMetadata": { "RequestId": request } });
                (StatusCode::OK, XML.document(&format!("{action}Response"), &body))
            }
            Err(error) => failure(&error, &request),
        },
        Err(error) => failure(&error, &request),
    };
    (status, [(header::CONTENT_TYPE.as_str(), "text/xml"), ("x-amzn-requestid", &request)], document).into_response()
}

fn failure(error: &ApiError, request: &str) -> (StatusCode, String) {
    let fault = if error.status().is_server_error() { "Receiver" } else { "Sender" };
    let body =
        json!({ "Error": { "Type": fault, "Code": error.code, "Message": error.message }, "RequestId": request });
    (error.status(), XML.document("ErrorResponse", &body))
}

fn read(method: &Method, query: Option<String>, body: Result<Bytes, BytesRejection>) -> Answer<(String, Params)> {
    let body = body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            ApiError::new("RequestEntityTooLarge", "A request can have at most 1 MiB.").with_status(status)
        }
        _ => ApiError::new("MalformedQueryString", rejection.body_text()),
    })?;
    let mut params = Params::read(query, &body)?;
    let missing =
        || ApiError::new("MissingAction", "The request has no Action. Only AWS's Query protocol is supported.");
    let action: String = params.get("Action")?.ok_or_else(missing)?;
    // Any page can make a browser send a GET.
    if method != Method::POST && !action.starts_with("Describe") {
        return Err(ApiError::invalid("A call that changes something must be a POST."));
    }
    params.discard(&["X-Amz-*", "AWSAccessKeyId", "Signature*", "Timestamp", "Expires", "SecurityToken"]);
    Ok((action, params))
}

async fn perform(server: &Arc<Shared>, action: String, mut params: Params) -> Answer<Value> {
    params.discard(&["Version"]);
    let shared = server.clone();
    let visit = move |engine: &mut Engine| {
        let call = Call { engine, server: &shared, params };
        if action.starts_with("Describe") { call.describe(&action).map(Payload::Now) } else { call.change(&action) }
    };
    Ok(match server.group.with_engine(visit).await?? {
        Payload::Now(result) => result,
        Payload::Later(result) => result(server),
    })
}

fn unsupported(action: &str) -> ApiError {
    ApiError::new("InvalidAction", format!("The action {action} is not supported by asgsim."))
}

impl Call<'_> {
    /// Requires the call to name the group.
    fn require_group_name(&mut self) -> Answer<()> {
        let (named, name) = (self.params.require::<String>("AutoScalingGroupName")?, &self.server.account.group);
        if *name == named.as_str() {
            return Ok(());
        }
        Err(ApiError::invalid(format!("AutoScalingGroup name not found - {named} is not the simulated group, {name}.")))
    }

    fn check_group_name(&mut self) -> Answer<()> {
        if self.params.has("AutoScalingGroupName") { self.require_group_name() } else { Ok(()) }
    }
}
