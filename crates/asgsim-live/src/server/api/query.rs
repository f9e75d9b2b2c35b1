//! AWS's Query protocol: a form in, XML out.

use std::sync::Arc;

use asgsim_engine::Engine;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::xml::Dialect;
use super::{Answer, ApiError, Call, Params, autoscaling, ec2, elb, sns};
use crate::server::Shared;

/// What a call answers. Some of it is known only once the engine's events have reached the journal.
pub enum Payload {
    Now(Value),
    Later(Box<dyn FnOnce(&Shared) -> Value + Send>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Service {
    AutoScaling,
    Ec2,
    ClassicElb,
    Elb,
    Sns,
    OldSqs,
    Other,
}

impl Service {
    /// Actions collide between services, so it is told by the version. A request made by hand may leave that out.
    fn of(params: &Params) -> Self {
        match params.peek("Version") {
            _ if params.peek("Action") == Some("TerminateInstances") => Self::Ec2,
            Some("2011-01-01") | None => Self::AutoScaling,
            Some("2016-11-15") => Self::Ec2,
            Some("2012-06-01") => Self::ClassicElb,
            Some("2015-12-01") => Self::Elb,
            Some("2010-03-31") => Self::Sns,
            Some("2012-11-05") => Self::OldSqs,
            Some(_) => Self::Other,
        }
    }

    const fn xml(self) -> Dialect {
        let namespace = match self {
            Self::AutoScaling | Self::Other => "http://autoscaling.amazonaws.com/doc/2011-01-01/",
            Self::Ec2 => return Dialect { namespace: "http://ec2.amazonaws.com/doc/2016-11-15/", entry: "item" },
            Self::ClassicElb => "http://elasticloadbalancing.amazonaws.com/doc/2012-06-01/",
            Self::Elb => "http://elasticloadbalancing.amazonaws.com/doc/2015-12-01/",
            Self::Sns => "http://sns.amazonaws.com/doc/2010-03-31/",
            Self::OldSqs => "http://queue.amazonaws.com/doc/2012-11-05/",
        };
        Dialect { namespace, entry: "member" }
    }

    fn perform(self, call: Call<'_>, action: &str) -> Answer<Payload> {
        match self {
            Self::AutoScaling => return autoscaling::perform(call, action),
            Self::Ec2 => ec2::perform(call, action),
            Self::ClassicElb => elb::perform_classic(call, action),
            Self::Elb => elb::perform(call, action),
            Self::Sns => sns::perform(call, action),
            Self::OldSqs => {
                Err(ApiError::new("InvalidAction", "asgsim serves only SQS's JSON protocol. Upgrade the SDK."))
            }
            Self::Other => Err(ApiError::unsupported(action)),
        }
        .map(Payload::Now)
    }

    fn throttled(self) -> ApiError {
        match self {
            Self::Ec2 => ApiError::new("RequestLimitExceeded", "Request limit exceeded.")
                .with_status(StatusCode::SERVICE_UNAVAILABLE),
            _ => ApiError::new("Throttling", "Rate exceeded"),
        }
    }

    fn success(self, action: &str, mut result: Value, request: &str) -> String {
        match self {
            Self::Ec2 => result["requestId"] = request.into(),
            _ => result = json!({ format!("{action}Result"): result, "ResponseMetadata": { "RequestId": request } }),
        }
        self.xml().document(&format!("{action}Response"), &result)
    }

    fn failure(self, error: &ApiError, request: &str) -> String {
        let code = match (self, error.code) {
            (Self::Ec2, ApiError::INVALID) => "InvalidParameterValue",
            (Self::Sns, ApiError::INVALID) => "InvalidParameter",
            (_, code) => code,
        };
        if self == Self::Ec2 {
            let body =
                json!({ "Errors": { "Error": { "Code": code, "Message": error.message } }, "RequestID": request });
            return self.xml().document("Response", &body);
        }
        let fault = error.fault();
        let body = json!({ "Error": { "Type": fault, "Code": code, "Message": error.message }, "RequestId": request });
        self.xml().document("ErrorResponse", &body)
    }
}

pub async fn answer(server: &Arc<Shared>, method: &Method, params: Answer<Params>, request: &str) -> Response {
    let service = params.as_ref().map_or(Service::AutoScaling, Service::of);
    let (status, document) = match perform(server, service, method, params).await {
        Ok((action, result)) => (StatusCode::OK, service.success(&action, result, request)),
        Err(error) => (error.status(), service.failure(&error, request)),
    };
    (status, [(header::CONTENT_TYPE, "text/xml")], document).into_response()
}

/// Returns the action, and its result.
async fn perform(
    server: &Arc<Shared>,
    service: Service,
    method: &Method,
    params: Answer<Params>,
) -> Answer<(String, Value)> {
    let mut params = params?;
    let missing = || ApiError::new("MissingAction", "The request has neither an Action nor an X-Amz-Target header.");
    let action: String = params.get("Action")?.ok_or_else(missing)?;
    // Any page can make a browser send a GET.
    if method != Method::POST && !action.starts_with("Describe") {
        return Err(ApiError::invalid("A call that changes something must be a POST."));
    }
    if server.trouble.throttles(&action) {
        return Err(service.throttled());
    }
    params.discard(&["Version", "X-Amz-*", "AWSAccessKeyId", "Signature*", "Timestamp", "Expires", "SecurityToken"]);
    let (shared, name) = (server.clone(), action.clone());
    let visit = move |engine: &mut Engine| service.perform(Call { engine, server: &shared, params }, &name);
    Ok(match server.group.with_engine(visit).await?? {
        Payload::Now(result) => (action, result),
        Payload::Later(result) => (action, result(server)),
    })
}
