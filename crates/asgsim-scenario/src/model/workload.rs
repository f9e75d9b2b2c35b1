//! The `[[workloads]]` list: the work that the group does, and where it comes from.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use asgsim_kernel::{Distribution, Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Name, TextOrList, TraceSummary};

/// A stream of jobs, requests or connections. A workload needs exactly one source of arrivals: `rate`, `arrivals` or
/// `trace`. A scenario can have up to 100 workloads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkloadKeys {
    /// The workload's name, which must be unique.
    pub name: Name,
    /// How work reaches an instance. `jobs` wait in one shared queue, and go to a random instance with a free slot.
    /// `requests` are routed by the load balancer, and queue on their instance. `connections` are routed too, but never
    /// queue and use no CPU. `load` models requests as an average, to drive scaling at any rate: what does not fit is
    /// dropped, only `unserved_share` measures it, and it never delays a drain.
    pub kind: WorkKind,
    /// How long one job or request takes, or how long one connection lasts.
    pub service_time: Distribution,
    /// The Kubernetes app or ECS service on whose ready replicas the work runs. Default: the instances themselves.
    pub served_by: Option<Name>,
    /// How many jobs, requests or connections one instance or replica handles at once. Each workload has its own slots.
    /// Range: at least 1. Default: `1`; no limit for `connections`.
    pub slots: Option<u32>,
    /// Random (Poisson) arrivals at a rate such as `"200/s"`, or at rates that change in steps, such as
    /// `[["0s", "10/s"], ["1h", "50/s"]]`. Nothing arrives before the first step. Default: none.
    pub rate: Option<Rates>,
    /// The time of each arrival, as a list such as `["1m", "90s"]` or as the path of a CSV file with a time on each
    /// row. The file's other columns are ignored. Default: none.
    pub arrivals: Option<Arrivals>,
    /// The path of a CSV or JSON file of counts per period, or of rates whose column names their unit. Default: none.
    pub trace: Option<String>,
    /// The trace's column of counts, by name or by its number from 1 as a string (`"2"`). In CloudWatch JSON, give a
    /// series' Id or Label, or a statistic. Default: the only column of numbers, the only series, or the one named
    /// `Sum`.
    pub trace_column: Option<String>,
    /// A factor by which every count is multiplied. If `trace_column` is set too, the values are taken as counts
    /// whatever the file calls them. Default: 1.
    pub trace_scale: Option<f64>,
    /// The time that each count covers. Default: the median step between rows.
    pub trace_period: Option<Span>,
    /// The column of times in a trace or a file of arrivals, by name or number. Default: the column of dates, or of
    /// numbers under a name such as `time`, `t` or `seconds`.
    pub trace_time_column: Option<String>,
    /// How to read an ambiguous date such as `03/04/2026` in a trace or a file of arrivals. `year-first` is for dates
    /// such as `26/01/05`. Default: inferred from the file's dates.
    pub trace_date_order: Option<DateOrder>,
    /// The decimal mark in a trace or a file of arrivals. Default: inferred from any number such as `0,5` or `1,234.5`.
    pub trace_decimal_mark: Option<DecimalMark>,
    /// Whether the run starts with work in flight. `steady` starts as if the first rate had always applied, and needs a
    /// `rate`. Default: `"steady"` for a `rate`.
    pub initial: Option<Initial>,
    /// How many jobs can wait in the shared queue, or how many requests on each instance. Any more are rejected.
    /// Default: no limit.
    pub queue_limit: Option<u32>,
    /// Jobs only. Whether a lost job goes to the back of the queue and starts again from its beginning.
    #[serde(default)]
    pub retry: bool,
    /// Connections only. A connection that is cut off reconnects once, after this long, for the rest of its time.
    /// Default: never.
    pub reconnect_after: Option<Distribution>,
    /// Jobs only. The calls that the worker on each instance makes to the group.
    pub worker: Option<Worker>,
}

impl WorkloadKeys {
    /// The path of its trace or its file of arrivals, as written.
    pub fn file(&self) -> Option<&str> {
        match &self.arrivals {
            Some(TextOrList::Text(path)) if self.trace.is_none() => Some(path),
            _ => self.trace.as_deref(),
        }
    }
}

keyword_enum! {
    /// Which comes first in a date such as 03/04/2026.
    pub enum DateOrder {
        /// It is 3 April.
        DayFirst = "day-first",
        /// It is 4 March.
        MonthFirst = "month-first",
        /// It is for years of two digits: 26/03/04 is 4 March 2026.
        YearFirst = "year-first",
    }
}

keyword_enum! {
    /// What stands before a number's fraction.
    pub enum DecimalMark {
        /// As in 1,234.5.
        Point = "point",
        /// As in 1.234,5.
        Comma = "comma",
    }
}

/// A workload, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workload {
    /// Its name.
    pub name: Name,
    /// How its work reaches an instance.
    pub kind: WorkKind,
    /// How long one piece of work takes.
    pub service_time: Distribution,
    /// The app on whose replicas it runs, unless it runs on the instances themselves.
    pub served_by: Option<Name>,
    /// How many pieces an instance, or a replica, works on at once; `u32::MAX` is no limit.
    pub slots: u32,
    /// Where its work comes from.
    pub source: Source,
    /// The file that its source was read from, as written.
    pub file: Option<String>,
    /// How that file was read.
    pub trace: Option<TraceSummary>,
    /// Whether it starts with work in flight.
    pub initial: Initial,
    /// How many can wait; `u32::MAX` is no limit.
    pub queue_limit: u32,
    /// Whether a lost job goes back in the queue.
    pub retry: bool,
    /// How long after being cut a connection comes back.
    pub reconnect_after: Option<Distribution>,
    /// What the worker on each instance does for itself.
    pub worker: Worker,
}

keyword_enum! {
    /// How work reaches an instance.
    #[non_exhaustive]
    pub enum WorkKind {
        /// They wait in one shared queue, and go to a random instance with a free slot.
        Jobs = "jobs",
        /// They are routed by the load balancer, and queue on their instance.
        Requests = "requests",
        /// They are routed likewise, but never queue and use no CPU.
        Connections = "connections",
        /// Requests carried as averages: they drive scaling, and are not counted.
        Load = "load",
    }
}

keyword_enum! {
    /// What is in flight at t=0.
    pub enum Initial {
        /// As much as if the first rate had always held.
        Steady = "steady",
        Empty = "empty",
    }
}

/// Makes the worker on each instance of a `jobs` workload protect or terminate its own instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Worker {
    /// Whether the worker turns scale-in protection on when it has a job, and off when it has none.
    pub protects_while_busy: bool,
    /// How long each change of protection takes to apply. A scale-in during that gap can still choose the instance and
    /// cut off its job.
    pub protection_delay: Span,
    /// After this long without a job, the worker terminates its instance and decrements the desired capacity. Range: at
    /// least 1s. Default: never.
    pub terminates_when_idle_for: Option<Span>,
}

/// Where work comes from. Each list is in time order.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Poisson arrivals at each rate from its time on, and none before the first.
    Rates(Arc<[(Time, Rate)]>),
    /// One arrival at each time.
    Arrivals(Arc<[Time]>),
    /// So many arrivals in each period.
    Counts(Arc<Counts>),
}

/// Arrivals counted by period.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    /// The length of every period.
    pub period: Span,
    /// Each period's start and its count, which may have a fraction. Periods do not overlap, and gaps are empty.
    pub counts: Vec<(Time, f64)>,
    /// The end of the last period, even if its count is missing.
    pub end: Time,
}

impl Source {
    /// How many arrivals to expect before `end`.
    pub fn expected_before(&self, end: Time) -> f64 {
        match self {
            Self::Rates(steps) => {
                let ends = steps.iter().skip(1).map(|(next, _)| end.min(*next)).chain([end]);
                steps.iter().zip(ends).map(|((from, rate), to)| rate.per_second() * (to - *from).as_secs_f64()).sum()
            }
            Self::Arrivals(times) => times.partition_point(|time| *time < end) as f64,
            Self::Counts(trace) => trace.counts.iter().filter(|(from, _)| *from < end).map(|(_, count)| count).sum(),
        }
    }
}

impl Workload {
    /// The most that arrive in a second before `end`. Listed arrivals are spread over the time that they span.
    pub fn peak_rate(&self, end: Time) -> f64 {
        let highest = |peak: f64, (from, rate): (Time, f64)| if from < end { peak.max(rate) } else { peak };
        match &self.source {
            Source::Rates(steps) => steps.iter().map(|(from, rate)| (*from, rate.per_second())).fold(0.0, highest),
            Source::Counts(trace) => trace.counts.iter().copied().fold(0.0, highest) / trace.period.as_secs_f64(),
            Source::Arrivals(times) => times.first().zip(times.last()).map_or(0.0, |(first, last)| {
                times.len() as f64 / (*last - *first).max(self.service_time.mean()).max(Span::SECOND).as_secs_f64()
            }),
        }
    }

    /// How much work would be in flight at t=0, on average, if there were slots for all of it.
    pub fn expected_in_flight(&self) -> f64 {
        match (&self.source, self.initial) {
            (Source::Rates(steps), Initial::Steady) => steps.first().filter(|(from, _)| *from == Time::ZERO),
            _ => None,
        }
        .map_or(0.0, |(_, rate)| rate.per_second() * self.service_time.mean().as_secs_f64())
    }
}

/// So many in a length of time, written `"200/s"`, `"8/m"` or `"30/h"`.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(title = "rate", with = "String", inline, extend("examples" = ["200/s", "8/m", "30/h"]))]
pub struct Rate {
    count: f64,
    per: Span,
}

impl Rate {
    /// `count` in every `per`, if the count is zero or more and the length is above zero.
    pub fn new(count: f64, per: Span) -> Option<Self> {
        (count.is_finite() && count >= 0.0 && !per.is_zero()).then_some(Self { count, per })
    }

    /// How many in a second.
    pub fn per_second(self) -> f64 {
        self.count / self.per.as_secs_f64()
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (count, unit) = text.split_once('/').unwrap_or((text, ""));
        let unit = unit.trim();
        let per = if unit.starts_with(char::is_alphabetic) { format!("1{unit}").parse() } else { unit.parse() };
        let rate =
            count.trim().replace('_', "").parse().ok().zip(per.ok()).and_then(|(count, per)| Self::new(count, per));
        rate.ok_or_else(|| format!(r#"{text:?} is not a rate: write it like "200/s", "8/m" or "30/h""#))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let per = self.per.to_string();
        write!(f, "{}/{}", self.count, per.strip_prefix('1').filter(|unit| unit.len() == 1).unwrap_or(&per))
    }
}

written_as_text!(Rate);

/// A rate that may change in steps.
pub type Rates = TextOrList<Rate, (Time, Rate)>;

/// The path of a file of arrivals, or their times.
pub type Arrivals = TextOrList<String, Time>;
