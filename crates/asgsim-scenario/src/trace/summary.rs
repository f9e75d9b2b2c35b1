//! The figures by which a user can tell whether a file was read as it was meant.

use super::Trace;
use crate::{Source, Span, Time, TraceSummary, WorkloadKeys};

impl Trace {
    pub fn summary(&self, keys: &WorkloadKeys) -> Option<TraceSummary> {
        let (period, end, total, peak) = match &self.source {
            Source::Counts(trace) => {
                let counts = || trace.counts.iter().map(|(_, count)| *count);
                (Some(trace.period), trace.end, counts().sum(), counts().fold(0.0, f64::max))
            }
            Source::Arrivals(times) => (None, *times.last()?, times.len() as f64, busiest_minute(times) as f64),
            Source::Rates(_) => return None,
        };
        Some(TraceSummary {
            workload: keys.name.clone(),
            file: keys.file()?.into(),
            column: self.column.clone(),
            rate_unit: self.rate_unit,
            scale: keys.trace_scale,
            period,
            span: end.elapsed(),
            total,
            peak_rate: peak / period.unwrap_or(Span::MINUTE).as_secs_f64(),
        })
    }
}

/// The most arrivals in any whole minute since the first.
fn busiest_minute(times: &[Time]) -> usize {
    let minutes = times.chunk_by(|one, next| one.floor_to(Span::MINUTE) == next.floor_to(Span::MINUTE));
    minutes.map(<[Time]>::len).max().unwrap_or(0)
}
