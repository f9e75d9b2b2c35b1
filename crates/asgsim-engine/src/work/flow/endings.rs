//! When the pieces in flight end.

use asgsim_kernel::{Calendar, Time};

use crate::work::Seat;

/// Stands for the slot of a piece that a stretch has already counted as completed, and that needs none.
pub(super) const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub at: Time,
    pub seat: Seat,
    pub slot: u32,
}

/// Endings come out by time, and at one time by seat. That of a piece that was cut stays until it is due.
#[derive(Clone, Default)]
pub(super) struct Endings(Calendar);

impl Endings {
    #[inline(always)]
    pub fn push(&mut self, Ending { at, seat, slot }: Ending) {
        self.0.push(at, u64::from(seat.0) << 32 | u64::from(slot));
    }

    /// Takes out the first, if it is due by `until`.
    #[inline(always)]
    pub fn pop_by(&mut self, until: Time) -> Option<Ending> {
        self.0.pop_by(until).map(|(at, entry)| Ending { at, seat: Seat((entry >> 32) as u32), slot: entry as u32 })
    }

    #[inline(always)]
    pub fn next_at(&self) -> Time {
        self.0.next_at()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
