//! The `[[scheduled_actions]]` list: sizes that are set by the calendar.

use std::fmt;
use std::str::FromStr;

use asgsim_kernel::{Span, Time};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cron, Date, GroupKeys, Name};

/// A change to the group's sizes, once or on a recurring schedule. It needs a `recurrence` or a `start_time`, and at
/// least one of the three sizes. A group can have up to 125.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduledAction {
    /// The scheduled action's name, which must be unique.
    pub name: Name,
    /// When the action repeats, as five cron fields: minute, hour, day of the month, month and weekday. Both 0 and 7
    /// mean Sunday. If both day fields are restricted, a day that matches either one counts. Default: it runs once.
    pub recurrence: Option<Cron>,
    /// The IANA time zone of the recurrence, such as `America/New_York`. When the clocks change, a local time that is
    /// skipped has no run, and one that is repeated has a single run. Default: UTC.
    pub time_zone: Option<TimeZone>,
    /// The time of the first run, which is the only run if there is no recurrence. No two scheduled actions can have
    /// the same start time. Default: none.
    pub start_time: Option<Date>,
    /// The recurrence stops before this time. The earlier sizes are not restored. Default: none.
    pub end_time: Option<Date>,
    /// The group's new `min_size`. Default: unchanged.
    pub min_size: Option<u32>,
    /// The group's new `max_size`. Default: unchanged.
    pub max_size: Option<u32>,
    /// The new desired capacity. Default: unchanged, unless a bound moves past it.
    pub desired_capacity: Option<u32>,
    /// Alibaba only. How long the action retries while another scaling activity blocks it. Range: 0 to 30m. Default:
    /// `"10m"`.
    pub launch_expiration_time: Option<Span>,
}

impl ScheduledAction {
    /// Its first run at or after `from`, in a scenario that starts on `start`.
    pub fn next_run(&self, start: Date, from: Time) -> Option<Time> {
        let from = start.0.checked_add(SignedDuration::from_nanos(from.as_nanos().try_into().ok()?)).ok()?;
        let next = match self.start_time {
            Some(first) if first.0 >= from => first.0,
            _ => {
                let zone = self.time_zone.as_ref().map_or(jiff::tz::TimeZone::UTC, |zone| zone.0.clone());
                let next = self.recurrence.as_ref()?.next(from, &zone)?;
                self.end_time.is_none_or(|end| next < end.0).then_some(next)?
            }
        };
        Some(Time::ZERO + Span::from_nanos(next.duration_since(start.0).as_nanos().try_into().ok()?))
    }

    /// The update that it makes to the group.
    pub fn keys(&self) -> GroupKeys {
        let Self { min_size, max_size, desired_capacity, .. } = *self;
        GroupKeys { min_size, max_size, desired_capacity, ..GroupKeys::default() }
    }
}

/// A time zone, by its IANA name.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct TimeZone(jiff::tz::TimeZone);

impl FromStr for TimeZone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        jiff::tz::TimeZone::get(text.trim()).ok().filter(|zone| !zone.is_unknown()).map(Self).ok_or_else(|| {
            format!("{text:?} is not a time zone: give an IANA name, such as \"America/New_York\" or \"Etc/UTC\"")
        })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.iana_name().unwrap_or("UTC"))
    }
}

written_as_text!(TimeZone);
