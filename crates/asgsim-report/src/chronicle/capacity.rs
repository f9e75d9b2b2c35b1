//! Desired, in-service and leaving capacity over time, and the warm pool, exactly as the events tell it.

use asgsim_engine::EventKind;
use asgsim_engine::event::{FleetTotals, Member};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::State;

/// How many changes of one quantity are kept in full.
const MOST_STEPS: usize = 20_000;

#[derive(Debug, Default)]
pub(crate) struct Capacity {
    pub desired: Steps,
    pub in_service: Steps,
    pub leaving: Steps,
    /// The instances that the warm pool is to hold, that it holds ready, and that are being launched into it.
    pub pool_size: Steps,
    pub warm: Steps,
    pub warming: Steps,
}

/// A quantity that holds each value until the next. Past a limit, each grain of time keeps only its lowest, highest
/// and last value, so that a dip still shows.
#[derive(Debug)]
pub(crate) struct Steps {
    pub points: Vec<(Time, i64)>,
    grain: Span,
    room: usize,
}

impl Default for Steps {
    fn default() -> Self {
        Self::with_room(MOST_STEPS)
    }
}

impl Capacity {
    /// Takes an event, the instance that it is about as that was `before` it, and the fleet's totals after it.
    pub(super) fn follow(&mut self, t: Time, event: &EventKind, before: Option<Member>, totals: FleetTotals) {
        if let EventKind::State(change) = event {
            for (steps, counts) in
                [(&mut self.warm, State::is_warm as fn(_) -> _), (&mut self.warming, State::is_warming)]
            {
                let gain = i64::from(counts(change.to)) - i64::from(before.is_some_and(|it| counts(it.state)));
                steps.set(t, steps.last() + gain);
            }
        }
        match event {
            EventKind::WarmPool { size } => self.pool_size.set(t, (*size).into()),
            EventKind::Desired { to, .. } => self.desired.set(t, (*to).into()),
            EventKind::State(_) | EventKind::Weight { .. } => {
                self.in_service.set(t, totals.in_service_capacity.cast_signed());
                self.leaving.set(t, totals.leaving_capacity.cast_signed());
            }
            _ => {}
        }
    }
}

impl Steps {
    pub(super) fn with_room(room: usize) -> Self {
        Self { points: Vec::new(), grain: Span::ZERO, room }
    }

    pub fn is_ever_above_zero(&self) -> bool {
        self.points.iter().any(|(_, value)| *value > 0)
    }

    fn last(&self) -> i64 {
        self.points.last().map_or(0, |(_, value)| *value)
    }

    pub(super) fn set(&mut self, t: Time, value: i64) {
        self.points.pop_if(|(at, _)| *at == t);
        if self.points.is_empty() || self.last() != value {
            self.points.push((t, value));
        }
        while self.points.len() > self.room {
            self.grain = (self.grain * 2).max(Span::SECOND);
            let grain_of = |point: &(Time, i64)| point.0.elapsed().floor_to(self.grain);
            self.points = self.points.chunk_by(|a, b| grain_of(a) == grain_of(b)).flat_map(outline).collect();
        }
    }
}

fn outline(points: &[(Time, i64)]) -> Vec<(Time, i64)> {
    let (lowest, highest) = (points.iter().min_by_key(|it| it.1), points.iter().max_by_key(|it| it.1));
    let mut kept: Vec<_> = lowest.into_iter().chain(highest).chain(points.last()).copied().collect();
    kept.sort();
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thinned_series_keeps_its_dip_its_peak_and_its_last_value() {
        let mut steps = Steps::default();
        for second in 0..100_000 {
            let value = match second {
                777 => 1,
                55_555 => 99,
                _ => 10 + second % 3,
            };
            steps.set(Time::from_secs(second as u64), value);
        }
        assert!(steps.points.len() <= MOST_STEPS);
        for (second, value) in [(777, 1), (55_555, 99), (99_999, 10)] {
            assert!(steps.points.contains(&(Time::from_secs(second), value)), "{second}");
        }
    }
}
