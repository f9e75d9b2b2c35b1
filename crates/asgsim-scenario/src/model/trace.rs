//! How a workload's file was read, for the user to check against what they know of their traffic.

use std::fmt;

use asgsim_kernel::Span;
use serde::Serialize;

use crate::Name;
use crate::with_commas;

/// What was taken from a trace or a file of arrivals. It displays as one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceSummary {
    /// The workload that replays it.
    pub workload: Name,
    /// Its path, as written.
    pub file: String,
    /// The column or series of the counts. For a file of arrivals, the column of the times.
    pub column: String,
    /// The length of time that each value is a rate per, if the values were converted from a rate.
    pub rate_unit: Option<Span>,
    /// The workload's `trace_scale`, if it has one.
    pub scale: Option<f64>,
    /// The time that each count covers. A file of arrivals has none.
    pub period: Option<Span>,
    /// The time from its start to the end of its last period, or to its last arrival.
    pub span: Span,
    /// The arrivals in the whole file, after any conversion and scale.
    pub total: f64,
    /// The arrivals per second in its busiest period or, in a file of arrivals, its busiest minute.
    pub peak_rate: f64,
}

impl fmt::Display for TraceSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, file, column, .. } = self;
        let span = if self.span > Span::MINUTE { self.span.round_to(Span::SECOND) } else { self.span };
        write!(f, "Trace of {workload}: {file}, column {column:?}")?;
        if let Some(unit) = self.rate_unit {
            write!(f, " as a rate per {unit}")?;
        }
        if let Some(scale) = self.scale {
            write!(f, " times {scale}")?;
        }
        match self.period {
            Some(period) => write!(f, ", period {period}")?,
            None => write!(f, ", one arrival a row")?,
        }
        let rates = [(1.0, "s"), (60.0, "m"), (3600.0, "h")].map(|(seconds, unit)| (self.peak_rate * seconds, unit));
        let (peak, unit) = rates.into_iter().find(|(rate, _)| *rate >= 1.0).unwrap_or(rates[2]);
        write!(f, ", span {span}, total {}, peak {}/{unit}", figure(self.total), figure(peak))
    }
}

/// `0.25` or `180,000`: a figure under 100 keeps two decimals, and a larger one none.
fn figure(value: f64) -> String {
    if value < 100.0 {
        return ((value * 100.0).round() / 100.0).to_string();
    }
    with_commas(format_args!("{value:.0}"))
}
