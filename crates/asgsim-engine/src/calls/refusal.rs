//! Why the provider would turn a command down.

use asgsim_scenario::Problem;

/// Why the provider would turn a command down.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The kind of error that AWS's API gives.
    pub code: RefusalCode,
    /// The reason, in the provider's words where they are known.
    pub message: String,
}

impl Refusal {
    /// The message for a call that comes after `duration`. It is the simulator's, and no provider would give it.
    pub const RUN_HAS_ENDED: &str = "The run has ended.";
}

/// A kind of error in AWS's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalCode {
    /// The call does not fit the group as it is.
    ValidationError,
    /// The call asks for more than a quota allows.
    LimitExceeded,
    /// The group still has instances.
    ResourceInUse,
    /// The group is in the middle of something.
    ScalingActivityInProgress,
    /// A refresh is already under way.
    InstanceRefreshInProgress,
    /// No refresh is under way.
    ActiveInstanceRefreshNotFound,
    /// The refresh cannot be rolled back.
    IrreversibleInstanceRefresh,
}

impl RefusalCode {
    /// The error code in AWS's API.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::ValidationError => "ValidationError",
            Self::LimitExceeded => "LimitExceeded",
            Self::ResourceInUse => "ResourceInUse",
            Self::ScalingActivityInProgress => "ScalingActivityInProgress",
            Self::InstanceRefreshInProgress => "InstanceRefreshInProgress",
            Self::ActiveInstanceRefreshNotFound => "ActiveInstanceRefreshNotFound",
            Self::IrreversibleInstanceRefresh => "IrreversibleInstanceRefresh",
        }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { code: RefusalCode::ValidationError, message }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        problem.to_string().into()
    }
}

pub(super) type Answer<T = ()> = Result<T, Refusal>;

/// Refuses a call as invalid unless a condition holds.
macro_rules! require {
    ($condition:expr, $code:path, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Refusal { code: $code, message: format!($($message)+) });
        }
    };
    ($condition:expr, $($message:tt)+) => {
        require!($condition, $crate::RefusalCode::ValidationError, $($message)+)
    };
}
pub(super) use require;
