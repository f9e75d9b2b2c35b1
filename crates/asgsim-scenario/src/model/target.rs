//! How an action names an instance.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;

use crate::InstanceId;

/// An instance id, or `"idle"`, `"busy"`, `"oldest"` or `"random"` for an instance in service at that moment.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(title = "instance", with = "String", inline, extend("examples" = ["i-1", "idle", "busy", "oldest", "random"]))]
pub enum Target {
    /// This instance.
    Id(InstanceId),
    /// Whichever instance in service fits.
    Any(Choice),
}

keyword_enum! {
    /// A way to choose an instance in service.
    pub enum Choice {
        /// One with no work in flight.
        Idle = "idle",
        /// One with work in flight.
        Busy = "busy",
        Oldest = "oldest",
        Random = "random",
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Choice::parse(text).map_or_else(|| text.parse().map(Self::Id), |choice| Ok(Self::Any(choice)))
    }
}

impl From<InstanceId> for Target {
    fn from(id: InstanceId) -> Self {
        Self::Id(id)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Any(choice) => choice.fmt(f),
        }
    }
}

written_as_text!(Target);
