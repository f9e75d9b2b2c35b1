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

    pub(super) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// A refusal of the engine's, with the API's members where it names a scenario's keys.
    pub(super) fn in_api_words(Refusal { code, message }: Refusal) -> Self {
        let is_key =
            |text: &str| text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_.[]".contains(c));
        // The engine quotes keys in backticks, and a problem with one key starts with its path.
        let reworded = |text: &str| -> String {
            let word = |(place, word)| {
                if place % 2 == 1 && is_key(word) && word.contains('_') { member(word) } else { word.into() }
            };
            text.split('`').enumerate().map(word).collect()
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
    let step = |step: &str| match step.strip_suffix(']').and_then(|index| index.parse::<usize>().ok()) {
        Some(index) => format!("member.{}", index + 1),
        None if step == "launch_configuration" => "LaunchConfigurationName".into(),
        None => step.to_pascal_case(),
    };
    Vec::from_iter(path.split(['.', '[']).map(step)).join(".")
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
