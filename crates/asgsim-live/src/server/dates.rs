//! The dates that clients see.

use std::time::Duration;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Scenario;
use jiff::Timestamp;

use crate::Speed;

/// Which clock the dates in answers and messages come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dates {
    /// The machine's. Real programs compare a date with their own clock, and wait for it or ignore it.
    #[default]
    Real,
    /// The run's, which counts from the scenario's `start`.
    Virtual,
}

#[derive(Clone, Copy)]
pub enum Calendar {
    Real(Speed),
    Virtual { start: Timestamp },
}

impl Calendar {
    pub fn new(dates: Dates, speed: Speed, scenario: &Scenario) -> Self {
        match dates {
            Dates::Real => Self::Real(speed),
            Dates::Virtual => Self::Virtual { start: scenario.start.0 },
        }
    }

    /// The date of something that is happening at the run's time `now`. A real one cannot be worked out later, since
    /// the run's clock jumps, so keep it.
    pub fn date(self, now: Time) -> Timestamp {
        match self {
            Self::Real(_) => real_now(),
            Self::Virtual { start } => self.date_after(start, now.elapsed()),
        }
    }

    /// The date at which so much virtual time will have passed, if the clock does not jump.
    pub fn date_after(self, date: Timestamp, span: Span) -> Timestamp {
        let length = match self {
            Self::Real(speed) if speed != Speed::STILL => Duration::from(span).div_f64(speed.factor()),
            _ => span.into(),
        };
        date.checked_add(length).unwrap_or(Timestamp::MAX)
    }
}

#[expect(clippy::disallowed_methods, reason = "real clients go by the real clock, and the engine never sees it")]
pub fn real_now() -> Timestamp {
    Timestamp::now()
}

/// As the API's fields have it.
pub fn to_millisecond(date: Timestamp) -> String {
    format!("{date:.3}")
}

/// As EventBridge's envelope and the instance metadata have it.
pub fn to_second(date: Timestamp) -> String {
    format!("{date:.0}")
}
