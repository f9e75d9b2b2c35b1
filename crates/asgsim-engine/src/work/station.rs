//! One workload's work on one instance.

use std::collections::VecDeque;

use asgsim_kernel::{Span, Time};

use crate::notice::Response;

/// A job, request or connection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    /// When it arrived, or [`Time::NEVER`] if that was before the run.
    pub arrived: Time,
    pub length: Span,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    piece: Piece,
    /// When its piece ends, or [`Time::NEVER`] if it is free.
    ends: Time,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Station {
    slots: Vec<Slot>,
    free: Vec<u32>,
    pub running: u32,
    pub queue: VecDeque<Piece>,
    /// Whether new work may come here.
    pub open: bool,
    pub response: Response,
    pub measured: bool,
    pub reports_idle: bool,
    /// Work that was routed here after the machine went down, and has not been reported yet.
    pub lost_unreported: u64,
}

impl Station {
    pub fn held(&self) -> u32 {
        self.running + self.queue.len() as u32
    }

    /// Whether a piece that came now would start.
    #[inline]
    pub fn starts_at_once(&self, slots: u32) -> bool {
        self.response == Response::Served && self.running < slots
    }

    /// Whether it can turn busy or idle, and the engine must hear when it does.
    pub fn is_watched(&self) -> bool {
        self.reports_idle && (self.open || self.held() > 0)
    }

    /// Puts a piece in a slot, and says which.
    #[inline]
    pub fn occupy(&mut self, piece: Piece, ends: Time) -> u32 {
        self.running += 1;
        let Some(index) = self.free.pop() else {
            self.slots.push(Slot { piece, ends });
            return self.slots.len() as u32 - 1;
        };
        self.slots[index as usize] = Slot { piece, ends };
        index
    }

    /// Frees a slot if its piece ends at `ends`. If not, the piece that was meant has been cut since.
    #[inline]
    pub fn release(&mut self, index: u32, ends: Time) -> Option<Piece> {
        let slot = self.slots.get_mut(index as usize).filter(|slot| slot.ends == ends)?;
        slot.ends = Time::NEVER;
        self.running -= 1;
        self.free.push(index);
        Some(slot.piece)
    }

    /// Gives back the memory of its slots, none of which is in use.
    pub fn drop_slots(&mut self) {
        debug_assert_eq!(self.running, 0);
        (self.slots, self.free) = (Vec::new(), Vec::new());
    }

    /// The slots in use, each with the time at which its piece ends.
    pub fn occupied(&self) -> impl Iterator<Item = (u32, Time)> {
        (0..).zip(&self.slots).map(|(index, slot)| (index, slot.ends)).filter(|(_, ends)| *ends != Time::NEVER)
    }
}
