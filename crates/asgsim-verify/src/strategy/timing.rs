//! Lengths of time.

use asgsim_scenario::{Distribution, Preset, Span, Time, TimingKeys};
use proptest::collection::{SizeRange, vec};
use proptest::prelude::*;
use proptest::sample::select;

use super::sometimes;

/// From no time to five minutes, mostly in steps that make things coincide.
pub(super) fn span() -> impl Strategy<Value = Span> {
    select(&[0, 0, 1, 5, 10, 30, 30, 60, 120, 300]).prop_map(Span::from_secs)
}

/// Times in order, each a [`span`] after the last.
pub(super) fn times(how_many: impl Into<SizeRange>) -> impl Strategy<Value = Vec<Time>> {
    vec(span(), how_many).prop_map(|gaps| {
        let pass = |now: &mut Time, gap| {
            *now = *now + gap;
            Some(*now)
        };
        gaps.into_iter().scan(Time::ZERO, pass).collect()
    })
}

/// A fixed or varying time of at most ten minutes.
pub fn latency() -> impl Strategy<Value = Distribution> {
    prop_oneof![
        4 => span().prop_map(Distribution::fixed),
        1 => (span(), span()).prop_map(|(one, other)| Distribution::uniform(one, other)),
        1 => span().prop_map(|mean| Distribution::exponential(mean + Span::SECOND).capped_at(Span::MINUTE * 10)),
    ]
}

/// Either preset, with some latencies overridden. Failed launches always back off, so no run loops in zero time.
pub fn timing() -> impl Strategy<Value = TimingKeys> {
    let presets = select(&[Preset::Instant, Preset::Typical]);
    (presets, span(), proptest::array::uniform17(sometimes(latency()))).prop_map(|(preset, backoff, latencies)| {
        let [
            reaction,
            launch,
            rejoin,
            health_detection,
            impaired_tolerance,
            notification,
            shutdown,
            startup,
            shutdown_grace,
            launch_delay,
            refresh_delay,
            rebalance_delay,
            metric_delay,
            endpoint_delay,
            stop,
            restart,
            warm_startup,
        ] = latencies;
        TimingKeys {
            endpoint_delay,
            stop,
            restart,
            warm_startup,
            preset: Some(preset),
            reaction,
            launch,
            launch_backoff: Some(backoff + Span::SECOND),
            rejoin,
            health_detection,
            impaired_tolerance,
            notification: notification.map(Some),
            shutdown,
            startup,
            shutdown_grace,
            launch_delay,
            refresh_delay,
            rebalance_delay,
            metric_delay,
        }
    })
}
