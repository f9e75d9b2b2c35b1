//! Why a study gave no result.

use asgsim_engine::RunError;
use asgsim_scenario::Invalid;
use asgsim_verify::Violation;

use crate::Replay;

/// Why a study gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scenario is not valid at a point that cannot be skipped.
    #[error("{invalid}")]
    Invalid {
        /// The point, as `KEY=VALUE` for each varied key.
        settings: Vec<String>,
        /// What is wrong.
        invalid: Invalid,
    },
    /// The study, or a set of shards, is not as it must be.
    #[error("{message}")]
    Refused {
        /// What is wrong.
        message: String,
        /// What would put it right.
        help: String,
    },
    /// A run could not go on.
    #[error("the run with seed {} has no result: {error}", replay.seed)]
    Run {
        /// Why not.
        error: RunError,
        /// That run.
        replay: Replay,
    },
    /// A run broke an invariant, so no result of the study can be trusted.
    #[error("the run with seed {} broke an invariant: {}", replay.seed, violations[0])]
    Invariant {
        /// What it broke. There is at least one.
        violations: Vec<Violation>,
        /// That run.
        replay: Replay,
    },
    /// A shard could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn refused(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Refused { message: message.into(), help: help.into() }
    }
}

/// Why a search ends before its answer.
pub(crate) enum Stop {
    Interrupted,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A scenario that is invalid with no key varied.
impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid { settings: Vec::new(), invalid }
    }
}
