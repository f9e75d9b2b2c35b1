//! The `[[scheduled_actions]]` list: sizes that are set by the calendar.

use std::fmt;
use std::str::FromStr;

use asgsim_kernel::{Span, Time};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cron, Date, GroupKeys, Name};

/// New sizes for the group, once or again and again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduledAction {
    /// Its name.
    pub name: Name,
    /// When it repeats, in five cron fields: minute, hour, day of the month, month and weekday.
    pub recurrence: Option<Cron>,
    /// Whose clocks the recurrence follows, such as `America/New_York`. Default: UTC.
    pub time_zone: Option<TimeZone>,
    /// When it first runs.
    pub start_time: Option<Date>,
    /// When it stops repeating.
    pub end_time: Option<Date>,
    /// The new `min_size`.
    pub min_size: Option<u32>,
    /// The new `max_size`.
    pub max_size: Option<u32>,
    /// The new desired capacity.
    pub desired_capacity: Option<u32>,
    /// Alibaba: how long it retries while another activity blocks it, at most 30m. Default: 10m.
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
