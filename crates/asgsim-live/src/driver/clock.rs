//! From tokio's clock to virtual time, and back.

use std::str::FromStr;
use std::time::Duration;

use asgsim_kernel::{Span, Time};
use tokio::time::Instant;

const MILLION: u64 = 1_000_000;
/// Well within the two years or so that tokio can sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(365 * 86_400);

/// How many seconds of virtual time pass in one of tokio's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Speed {
    millionths: u64,
}

impl Speed {
    /// Virtual time is tokio's time.
    pub const REAL: Self = Self { millionths: MILLION };
    /// Time passes only by [`Group::advance`](crate::Group::advance).
    pub const STILL: Self = Self { millionths: 0 };

    /// A speed of 0, or from a thousandth to a million.
    pub fn new(factor: f64) -> Option<Self> {
        let is_valid = factor == 0.0 || (0.001..=1e6).contains(&factor);
        is_valid.then(|| Self { millionths: (factor * 1e6).round() as u64 })
    }

    /// The same as a number.
    pub fn factor(self) -> f64 {
        self.millionths as f64 / 1e6
    }
}

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse().ok().and_then(Self::new).ok_or("a speed is 0, or a number from 0.001 to 1000000")
    }
}

/// How virtual time moves while a handler's program is hosted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// It stands still, because the program is not ready.
    Held,
    /// It follows the clock, at the run's speed.
    Timed,
    /// It goes as fast as the engine can, because the program has nothing to do.
    Skipping,
}

pub(super) struct Clock {
    speed: Speed,
    /// When it was last set, and to what.
    origin: (Instant, Time),
}

impl Clock {
    pub fn new(speed: Speed, to: Time) -> Self {
        Self { speed, origin: (Instant::now(), to) }
    }

    pub fn set(&mut self, to: Time) {
        *self = Self::new(self.speed, to);
    }

    pub fn set_speed(&mut self, speed: Speed) {
        if speed != self.speed {
            *self = Self::new(speed, self.now());
        }
    }

    pub fn is_still(&self) -> bool {
        self.speed == Speed::STILL
    }

    pub fn now(&self) -> Time {
        let passed = self.origin.0.elapsed().as_nanos() * u128::from(self.speed.millionths) / u128::from(MILLION);
        self.origin.1 + Span::from_nanos(passed.min(Span::LONGEST.as_nanos().into()) as u64)
    }

    /// Sleeps until the clock reaches `time`, or for [`LONGEST_SLEEP`] if that is sooner. It never returns if there is
    /// no `time` or the clock is still.
    pub async fn sleep_toward(&self, time: Option<Time>) {
        let Some(time) = time.filter(|_| !self.is_still()) else { return std::future::pending().await };
        let ahead = u128::from((time.max(self.origin.1) - self.origin.1).as_nanos());
        let nanos = (ahead * u128::from(MILLION)).div_ceil(self.speed.millionths.into());
        let longest = self.origin.0.elapsed() + LONGEST_SLEEP;
        tokio::time::sleep_until(self.origin.0 + Duration::from_nanos_u128(nanos.min(longest.as_nanos()))).await;
    }
}
