//! The datapoints of ECS's managed scaling over time.

use asgsim_engine::{Event, EventKind};

use super::Steps;

/// Each has no points unless there is managed scaling, and none before the first datapoint.
#[derive(Debug, Default)]
pub(crate) struct Reservations {
    pub running: Steps,
    pub needed: Steps,
    pub waiting: Steps,
    pub too_large: Steps,
}

impl Reservations {
    pub(super) fn follow(&mut self, Event { t, kind }: &Event) {
        if let EventKind::Reservation(reservation) = kind {
            self.running.set(*t, reservation.running.cast_signed());
            self.needed.set(*t, reservation.needed.cast_signed());
            self.waiting.set(*t, reservation.waiting.cast_signed());
            self.too_large.set(*t, reservation.too_large.cast_signed());
        }
    }
}
