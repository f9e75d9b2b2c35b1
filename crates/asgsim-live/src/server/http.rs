//! The answers and errors of the routes that are not AWS's API.

use axum::body::to_bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::api::ApiError;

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

pub fn as_json(value: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], format!("{value}\n")).into_response()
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
