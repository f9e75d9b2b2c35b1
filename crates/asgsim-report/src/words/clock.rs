//! How a view tells the time.

use asgsim_kernel::Time;
use asgsim_scenario::Date;

use super::clock;

/// The clock that a story's times are read on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// A run's, which starts at zero.
    Stopwatch,
    /// A real history's, in UTC. It `shows_day` if the history has more than one.
    Calendar { start: Date, shows_day: bool },
}

impl Clock {
    /// The clock of a history between two dates.
    pub fn between(start: Date, end: Date) -> Self {
        let day = |date: Date| date.0.as_second().div_euclid(86_400);
        Self::Calendar { start, shows_day: day(start) != day(end) }
    }

    /// `0:10:07` on a stopwatch. A calendar gives `18:21:39` or `Nov 14 18:21:39`, cut down to the second as AWS does.
    pub fn show(self, t: Time) -> String {
        let Self::Calendar { start: Date(start), shows_day } = self else { return clock(t) };
        let date = start.checked_add(std::time::Duration::from(t.elapsed())).unwrap_or(start);
        date.strftime(if shows_day { "%b %e %H:%M:%S" } else { "%H:%M:%S" }).to_string()
    }
}
