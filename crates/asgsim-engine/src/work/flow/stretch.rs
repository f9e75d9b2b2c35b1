//! The fast path: a stretch of time in which nothing reads the work, cuts it or waits on it.
//!
//! A piece that will end within the stretch is sure to complete, so it is counted as soon as it starts, and needs no
//! slot. Arrivals are drawn, and times are recorded, in batches. At its end a stretch leaves the flow as single steps
//! would have, so a result never depends on where the stretches fell.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::WorkKind;

use super::Flow;
use super::endings::{Ending, NO_SLOT};
use crate::notice::Response;
use crate::work::free_times::FreeTimes;
use crate::work::station::Piece;
use crate::work::stopwatch::Served;
use crate::work::{Ledger, Seat};

/// How many arrivals are drawn at once.
const DRAWN_AT_ONCE: usize = 128;

/// With fewer arrivals than this in a stretch, or in a percentile window, single steps are quicker.
const FEWEST_IN_A_BATCH: u32 = 8;

/// A turn has this many arrivals for each slot, so that few of its pieces outlast it.
const ARRIVALS_PER_SLOT: u64 = 64;
const FEWEST_IN_A_TURN: u64 = 1 << 12;
/// The most arrivals that all workloads handle in one round. This keeps a driver responsive, and bounds what the work can
/// gain between two checks of the memory.
const MOST_IN_A_ROUND: u64 = 1 << 20;

#[derive(Clone, Default)]
pub(super) struct Stretch {
    /// Whatever ends before this is sure to complete. Between stretches it is in the past.
    end: Time,
    /// The start of the percentile window of the batch in hand.
    window_starts: Time,
    /// The pieces of that window that have been counted in advance, and are yet to be recorded.
    served: Served,
    /// Lets a test take single steps only.
    #[cfg(test)]
    is_forbidden: bool,
    /// How many pieces have arrived in stretches that ran in order, and in those whose stations were independent.
    #[cfg(test)]
    arrived: [u64; 2],
}

impl Stretch {
    fn last_instant(&self) -> Time {
        self.end - Span::from_nanos(1)
    }
}

/// What the short cut for work that does not wait has left to the general rules.
enum Unhandled {
    Ending(Ending),
    /// The next arrival, with the seat that it is routed to if one has been chosen.
    Arrival(Option<Seat>),
    Nothing,
}

impl Flow {
    #[cfg(test)]
    pub fn forbid_stretches(&mut self) {
        self.stretch.is_forbidden = true;
    }

    #[cfg(test)]
    pub fn arrived_in_stretches(&self) -> [u64; 2] {
        self.stretch.arrived
    }

    /// How far it goes in one turn, in a round of so many workloads.
    pub fn end_of_turn(&self, workloads: usize) -> Time {
        let wanted = self.padded_slot_count().saturating_mul(ARRIVALS_PER_SLOT).max(FEWEST_IN_A_TURN);
        self.arrivals.time_of_about(wanted.min(MOST_IN_A_ROUND.div_ceil(workloads as u64)) as u32)
    }

    /// The end of the stretch that can start now, if one can. Only timed work has stretches: a handler closes connections
    /// in the order of their slots, so each needs one.
    #[inline(always)]
    pub(super) fn end_of_stretch(&self, until: Time) -> Option<Time> {
        #[cfg(test)]
        if self.stretch.is_forbidden {
            return None;
        }
        let soon = until.min(self.arrivals.next + self.stopwatch.as_ref()?.window_length());
        if self.is_watched() || self.arrivals.time_of_about(FEWEST_IN_A_BATCH) >= soon {
            return None;
        }
        Some(until.min(self.end_of_turn(1))).filter(|end| self.arrivals.next < *end && *end != Time::NEVER)
    }

    /// Handles all that is due before `end`, and says how many pieces arrived.
    #[inline(never)]
    pub(super) fn run_stretch(&mut self, end: Time, ledger: &mut Ledger) -> u32 {
        let arrived_before = self.counts.arrived;
        // Until the first batch, every piece that starts is of an earlier one.
        (self.stretch.end, self.stretch.window_starts) = (end, Time::NEVER);
        // The table of free times is filled afresh, which pays only if the stretch has about as many arrivals.
        let is_independent =
            self.are_stations_independent() && self.padded_slot_count() <= self.arrivals.about_how_many_before(end);
        if is_independent {
            self.run_stations_independently(ledger);
        } else {
            self.run_in_order(ledger);
        }
        self.stretch.end = Time::ZERO;
        let arrived = self.counts.arrived - arrived_before;
        #[cfg(test)]
        {
            self.stretch.arrived[usize::from(is_independent)] += arrived;
        }
        arrived as u32
    }

    /// Whether what a station holds has no say in where a piece goes, or in whether it is let in.
    fn are_stations_independent(&self) -> bool {
        !self.is_jobs() && !self.roster.looks_at_load() && self.workload.queue_limit == u32::MAX
    }

    fn padded_slot_count(&self) -> u64 {
        FreeTimes::size(self.stations.len(), self.workload.slots)
    }

    /// Handles arrivals and endings in the order of their times.
    #[inline(never)]
    fn run_in_order(&mut self, ledger: &mut Ledger) {
        self.for_each_batch(ledger, |flow, mut times, mut lengths, ledger| {
            loop {
                let (started, unhandled) = if flow.is_jobs() {
                    flow.run_while_nothing_waits::<true>(times, lengths)
                } else {
                    flow.run_while_nothing_waits::<false>(times, lengths)
                };
                flow.stretch.served.latencies.extend_from_slice(&lengths[..started]);
                (times, lengths) = (&times[started..], &lengths[started..]);
                match unhandled {
                    Unhandled::Ending(ending) => flow.handle_ending(ending, ledger),
                    Unhandled::Arrival(seat) => {
                        flow.admit_at(seat, Piece { arrived: times[0], length: lengths[0] }, ledger);
                        (times, lengths) = (&times[1..], &lengths[1..]);
                    }
                    Unhandled::Nothing => return,
                }
            }
        });
        while let Some(ending) = self.endings.pop_by(self.stretch.last_instant()) {
            self.handle_ending(ending, ledger);
        }
    }

    /// A short cut through the two commonest things: a piece starts as it arrives, or leaves a slot that nothing waits
    /// for. It stops at anything else, and says how many arrivals it has started.
    #[inline(never)]
    fn run_while_nothing_waits<const ARE_JOBS: bool>(
        &mut self,
        times: &[Time],
        lengths: &[Span],
    ) -> (usize, Unhandled) {
        let (stations, roster, slots) = (self.stations.as_mut_slice(), &mut self.roster, self.workload.slots);
        let job_slots = ARE_JOBS.then_some(slots);
        for (started, (&arrived, &length)) in times.iter().zip(lengths).enumerate() {
            while let Some(ending) = self.endings.pop_by(arrived) {
                let station = &mut stations[ending.seat.index()];
                let queue = if ARE_JOBS { &self.queue } else { &station.queue };
                if ending.slot != NO_SLOT || !queue.is_empty() {
                    return (started, Unhandled::Ending(ending));
                }
                station.running -= 1;
                roster.follow_loss(ending.seat, station, job_slots);
            }
            let Some(seat) = roster.choose() else { return (started, Unhandled::Arrival(None)) };
            let (station, ends) = (&mut stations[seat.index()], arrived + length);
            if !station.starts_at_once(slots) || ends >= self.stretch.end {
                return (started, Unhandled::Arrival(Some(seat)));
            }
            station.running += 1;
            self.running[usize::from(station.measured)].add_one_for(length);
            roster.follow_gain(seat, station, job_slots);
            self.endings.push(Ending { at: ends, seat, slot: NO_SLOT });
        }
        (times.len(), Unhandled::Nothing)
    }

    /// Works out when each piece will start as soon as it arrives, with no queue of endings. Pieces start in the order of
    /// their arrival, so each takes the slot that comes free first.
    #[inline(never)]
    fn run_stations_independently(&mut self, ledger: &mut Ledger) {
        let (end, mut free) = (self.stretch.end, FreeTimes::new(&self.stations, self.workload.slots));
        while let Some(Ending { at, seat, slot }) = self.endings.pop_by(self.stretch.last_instant()) {
            self.release(seat, slot, at, at, ledger);
        }
        for seat in (0..self.stations.len() as u32).map(Seat) {
            while let Some(piece) = self.stations[seat.index()].queue.pop_front_if(|_| free.first(seat) < end) {
                self.waiting.shift(-1, free.first(seat));
                self.start_in_first_free(seat, piece, &mut free, ledger);
            }
        }
        self.for_each_batch(ledger, |flow, times, lengths, ledger| {
            for (&arrived, &length) in times.iter().zip(lengths) {
                let piece = Piece { arrived, length };
                match flow.roster.choose() {
                    Some(seat)
                        if flow.stations[seat.index()].response == Response::Served && free.first(seat) < end =>
                    {
                        let starts = flow.start_in_first_free(seat, piece, &mut free, ledger);
                        flow.waiting.add_one_for(starts - arrived);
                    }
                    seat => flow.admit_at(seat, piece, ledger),
                }
            }
        });
    }

    #[inline(always)]
    fn start_in_first_free(&mut self, seat: Seat, piece: Piece, free: &mut FreeTimes, ledger: &mut Ledger) -> Time {
        let starts = free.first(seat).max(piece.arrived);
        free.take_first(seat, starts + piece.length);
        if !self.count_in_advance(seat, piece, starts, ledger) {
            self.start_in_slot(seat, piece, starts, ledger);
        }
        starts
    }

    /// Gives an arrival, for which the roster has been asked, to the rules of a single step.
    #[inline(never)]
    fn admit_at(&mut self, seat: Option<Seat>, piece: Piece, ledger: &mut Ledger) {
        match seat {
            Some(seat) => self.deliver(seat, piece, piece.arrived, ledger),
            None => self.admit(piece, piece.arrived, ledger),
        }
    }

    /// Draws the stretch's arrivals and their lengths in batches, each within one percentile window.
    #[inline(always)]
    fn for_each_batch(
        &mut self,
        ledger: &mut Ledger,
        mut handle: impl FnMut(&mut Self, &[Time], &[Span], &mut Ledger),
    ) {
        let (mut times, mut lengths) = ([Time::ZERO; DRAWN_AT_ONCE], [Span::ZERO; DRAWN_AT_ONCE]);
        while self.arrivals.next < self.stretch.end {
            let stopwatch = self.stopwatch.as_mut().expect("only connections are not timed");
            let window = stopwatch.window_of(self.arrivals.next);
            let count = self.arrivals.take_before(window.end.min(self.stretch.end), &mut times);
            self.workload.service_time.sample_all(&mut self.lengths, &mut lengths[..count]);
            stopwatch.arrive(times[0], count as u64, &mut ledger.pooled);
            self.counts.arrived += count as u64;
            // Only requests are measured by this, and the seats that take them cannot change within a stretch.
            if self.workload.kind == WorkKind::Requests && !self.roster.is_empty() {
                self.routed.count_all(&times[..count]);
            }
            self.stretch.window_starts = window.start;
            handle(self, &times[..count], &lengths[..count], ledger);
            self.stretch.window_starts = Time::NEVER;
            self.counts.completed += self.stretch.served.latencies.len() as u64;
            if let Some(stopwatch) = &mut self.stopwatch {
                stopwatch.serve_latest(&mut self.stretch.served, &mut ledger.pooled);
            }
        }
    }

    /// Counts a piece as completed if it will be within the stretch, and says whether it did.
    #[inline(always)]
    pub(super) fn count_in_advance(&mut self, seat: Seat, piece: Piece, starts: Time, ledger: &mut Ledger) -> bool {
        let ends = starts + piece.length;
        if ends >= self.stretch.end {
            return false;
        }
        self.running[usize::from(self.stations[seat.index()].measured)].add_one_for(piece.length);
        if piece.arrived >= self.stretch.window_starts {
            self.stretch.served.waits.push(starts - piece.arrived);
            self.stretch.served.latencies.push(ends - piece.arrived);
        } else {
            self.time_apart_from_batch(piece.arrived, starts, ends, ledger);
        }
        true
    }

    #[inline(never)]
    fn time_apart_from_batch(&mut self, arrived: Time, starts: Time, ends: Time, ledger: &mut Ledger) {
        self.counts.completed += 1;
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.start(arrived, starts, &mut ledger.pooled);
            stopwatch.complete(arrived, ends, &mut ledger.pooled);
        }
    }
}
