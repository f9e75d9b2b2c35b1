//! What is worth knowing about a file that was read: its gaps, and how its length suits the run.

use crate::{Counts, Finding, Scenario, Source, Span, Time, TraceSummary};

pub(super) fn findings(scenario: &Scenario) -> Vec<Finding> {
    let mut found = Vec::new();
    let end = scenario.duration.map_or(Time::NEVER, |duration| Time::ZERO + duration);
    for workload in scenario.workloads.iter().filter(|workload| workload.file.is_some()) {
        let subject = format!("The trace of {}", workload.name);
        let (last, is_cut) = match &workload.source {
            Source::Counts(trace) => {
                found.extend(workload.trace.as_ref().and_then(|read| converted_twice(&subject, read)));
                found.extend(gaps(&subject, trace, end));
                (trace.end, trace.end > end)
            }
            Source::Arrivals(times) => times.last().map_or((Time::ZERO, false), |last| (*last, *last >= end)),
            Source::Rates(_) => continue,
        };
        if is_cut {
            let message =
                format!("{subject} runs to {last}, but arrivals stop at {end}. Lengthen `duration` to replay it all.");
            found.push(Finding::new("trace-longer-than-run", message));
        } else if end != Time::NEVER && last.elapsed() * 2 < end.elapsed() {
            let message = format!(
                "{subject} ends at {last}, so nothing arrives for most of the run's {end}, which lowers its averages. \
                 Shorten `duration`."
            );
            found.push(Finding::new("trace-shorter-than-run", message));
        }
    }
    found
}

/// A `trace_scale` equal to the period usually means that the user converted the rate to counts by hand, which asgsim
/// has already done.
fn converted_twice(subject: &str, trace: &TraceSummary) -> Option<Finding> {
    let factor = trace.period?.as_secs_f64() / trace.rate_unit?.as_secs_f64();
    let message = format!(
        "{subject} is a rate, so each value is multiplied by {factor} to give a count. `trace_scale` then multiplies it by \
         {factor} again. Remove `trace_scale`, unless you mean {factor} times the traffic."
    );
    (trace.scale == Some(factor) && factor != 1.0).then(|| Finding::new("trace-converted-twice", message))
}

fn gaps(subject: &str, trace: &Counts, end: Time) -> Option<Finding> {
    let starts = || trace.counts.iter().map(|(start, _)| *start);
    let ends = [Time::ZERO].into_iter().chain(starts().map(|start| start + trace.period));
    let gaps: Vec<_> = ends
        .zip(starts().chain([trace.end]))
        .filter(|(from, to)| from < to && *from < end)
        .map(|(from, to)| (from, to - from))
        .collect();
    let (at, first) = *gaps.first()?;
    let total = gaps.iter().fold(Span::ZERO, |total, (_, length)| total + *length);
    let extent = match gaps.len() {
        1 => format!("a gap of {first} at {at}"),
        count => format!("{count} gaps, {total} in all; the first is {first} long, at {at}"),
    };
    let clocks = if gaps.iter().any(|(_, length)| *length == Span::HOUR) {
        " A gap of 1h can be local clocks going forward; if so, export the times in UTC."
    } else {
        ""
    };
    let message =
        format!("{subject} has {extent}. Nothing arrives in a gap, so fill in any where there was traffic.{clocks}");
    Some(Finding::new("trace-gaps", message))
}
