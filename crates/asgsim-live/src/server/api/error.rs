//! An error, as AWS's APIs give one.

use std::fmt::Display;

use asgsim_engine::Refusal;
use axum::http::StatusCode;
use heck::ToPascalCase;

use crate::CallError;

#[derive(Debug)]
pub struct ApiError {
    pub(super) code: &'static str,
    status: StatusCode,
    pub message: String,
}

pub type Answer<T> = Result<T, ApiError>;

impl ApiError {
    pub(super) fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, status: StatusCode::BAD_REQUEST, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(Self::INVALID, message)
    }

    pub(super) const INVALID: &str = "ValidationError";

    pub(super) fn unsupported(action: &str) -> Self {
        Self::new("InvalidAction", format!("The action {action} is not supported by asgsim."))
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// Whose fault it is, in the Query protocol's word.
    pub(super) fn fault(&self) -> &'static str {
        if self.status.is_server_error() { "Receiver" } else { "Sender" }
    }

    pub(super) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// A refusal of the engine's, with the API's members where it names a scenario's keys.
    pub(super) fn in_api_words(Refusal { code, message }: Refusal) -> Self {
        let is_key = |text: &str| {
            let is_in_path = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_.[]".contains(c);
            text.starts_with(|c: char| c.is_ascii_lowercase()) && text.chars().all(is_in_path)
        };
        // The engine quotes keys in backticks, and a problem with one key starts with its path.
        let reworded = |text: &str| -> String {
            let quoted = |word| if is_key(word) && word.contains('_') { member(word) } else { format!("'{word}'") };
            text.split('`')
                .enumerate()
                .map(|(place, part)| if place % 2 == 1 { quoted(part) } else { part.into() })
                .collect()
        };
        let message = match message.split_once(": ").filter(|(path, _)| is_key(path)) {
            Some((path, why)) => format!("The value of {} is not valid: {}.", member(path), reworded(why)),
            None => reworded(&message.replacen("the key `", "The parameter `", 1)),
        };
        Self::new(code.as_str(), message)
    }
}

/// The name of the parameter for a scenario's key: `preferences.checkpoint_percentages[0]` is
/// `Preferences.CheckpointPercentages.member.1`.
fn member(path: &str) -> String {
    let step = |step: &str| {
        if step == "launch_configuration" { "LaunchConfigurationName".into() } else { step.to_pascal_case() }
    };
    let step =
        |text: &str| text.split_once('[').map_or_else(|| step(text), |(key, index)| format!("{}[{index}", step(key)));
    as_parameter(&Vec::from_iter(path.split('.').map(step)).join("."))
}

/// A path of members, with the entries of its lists numbered as a request numbers them.
pub(super) fn as_parameter(path: &str) -> String {
    // This one is a list only inside asgsim.
    if path.starts_with("HealthCheckType[") {
        return "HealthCheckType".into();
    }
    let part = |(place, part): (usize, &str)| match part.parse::<usize>() {
        Ok(index) if place % 2 == 1 => format!(".member.{}", index + 1),
        _ => part.into(),
    };
    path.split(['[', ']']).enumerate().map(part).collect()
}

impl From<CallError> for ApiError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Refused(refusal) => Self::new(refusal.code.as_str(), refusal.message),
            CallError::Over => {
                Self::new("ServiceUnavailable", "The run is over.").with_status(StatusCode::SERVICE_UNAVAILABLE)
            }
        }
    }
}
