//! What the engine asks of a workload, between pieces. None of it is in the hot loop.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Footprint;

use super::Flow;
use crate::event::{LossCause, WorkCounts};
use crate::notice::{Response, Role};
use crate::work::station::Piece;
use crate::work::stopwatch::Stopwatch;
use crate::work::{Ledger, Loss, Seat};

impl Flow {
    pub fn assign(&mut self, seat: Seat, role: Role, routed: bool, now: Time, ledger: &mut Ledger) {
        self.report_lost(seat, ledger);
        let open = !self.stopped && if self.is_jobs() { role.takes_jobs } else { routed };
        if open && role.response == Response::Served {
            ledger.rejections.append(&mut self.rejections);
        }
        let reports_idle = role.reports_idle || (self.are_jobs_watched && self.is_jobs());
        let station = &mut self.stations[seat.index()];
        self.running[usize::from(station.measured)].shift(-i64::from(station.running), now);
        self.running[usize::from(role.measured)].shift(station.running.into(), now);
        (station.response, station.measured) = (role.response, role.measured);
        self.set_access(seat, open, reports_idle);
        while open && self.stations[seat.index()].running < self.workload.slots {
            let Some(job) = self.queue.pop_front() else { break };
            self.waiting.shift(-1, now);
            self.admit(job, now, ledger);
        }
    }

    fn set_access(&mut self, seat: Seat, open: bool, reports_idle: bool) {
        let station = &mut self.stations[seat.index()];
        self.watched -= u32::from(station.is_watched());
        (station.open, station.reports_idle) = (open, reports_idle);
        self.watched += u32::from(station.is_watched());
        self.relist(seat);
    }

    fn relist(&mut self, seat: Seat) {
        self.roster.relist(seat, &self.stations[seat.index()], self.job_slots());
    }

    pub fn cut(&mut self, seat: Seat, cause: LossCause, now: Time, ledger: &mut Ledger) {
        let running = self.stations[seat.index()].running as usize;
        let mut cut = self.clear(seat, now, ledger);
        if cut.is_empty() {
            return;
        }
        cut[..running].iter().for_each(|(piece, _)| self.forget(*piece, true, ledger));
        cut[running..].iter().for_each(|(piece, _)| self.lose_unstarted(*piece, ledger));
        if self.workload.retry {
            // The oldest goes back first. Which slot a job had depends on where the stretches ended, so it must not count.
            cut.sort_unstable_by_key(|(piece, _)| (piece.arrived != Time::NEVER, piece.arrived, piece.length));
        }
        self.counts.lost += cut.len() as u64;
        ledger.losses.push(Loss { seat, workload: self.workload.name.clone(), count: cut.len() as u64, cause });
        for (number, (piece, left)) in (self.counts.lost - cut.len() as u64..).zip(cut) {
            if self.workload.retry {
                self.counts.retried += 1;
                self.arrive(piece.length, now, ledger);
            } else if let Some(pause) = self.workload.reconnect_after.as_ref().filter(|_| !self.stopped) {
                let at = now + pause.sample(&mut self.seed.named("return").numbered(number).stream());
                self.has_drawn_return |= pause.varies();
                self.returning.insert((at, number), left);
                self.next_return = self.next_return.min(at);
            }
        }
        // After the end, nothing else would tell of a retry that found the queue full.
        if self.stopped {
            ledger.rejections.append(&mut self.rejections);
        }
    }

    /// Ends `count` of a station's pieces early, as completed.
    pub fn close(&mut self, seat: Seat, count: u32, now: Time, ledger: &mut Ledger) {
        let closing: Vec<_> = self.stations[seat.index()].occupied().take(count as usize).collect();
        closing.into_iter().for_each(|(slot, ends)| self.complete(seat, slot, ends, now, ledger));
    }

    /// Ends arrivals. `longest_latency` is that of all the work that has completed, in any workload.
    pub fn stop(
        &mut self,
        now: Time,
        followed: impl Fn(Seat) -> bool,
        longest_latency: Option<Span>,
        ledger: &mut Ledger,
    ) {
        (self.stopped, self.arrivals.next, self.next_return) = (true, Time::NEVER, Time::NEVER);
        ledger.rejections.append(&mut self.rejections);
        self.leave_waiting(None, now, ledger);
        for seat in (0..self.stations.len() as u32).map(Seat) {
            self.report_lost(seat, ledger);
            let is_followed = followed(seat);
            self.set_access(seat, false, is_followed && self.stations[seat.index()].reports_idle);
            if !is_followed {
                self.leave_waiting(Some(seat), now, ledger);
                let running = self.stations[seat.index()].running as usize;
                let unfinished = self.clear(seat, now, ledger);
                self.counts.unfinished += unfinished.len() as u64;
                self.time_overdue(&unfinished[..running], now, longest_latency, ledger);
            }
        }
    }

    /// Times the pieces in flight that are already slower than any that completed. Left out, work that is too long to
    /// end within the run would leave the percentiles to the quick work.
    fn time_overdue(&mut self, in_flight: &[(Piece, Span)], now: Time, longest: Option<Span>, ledger: &mut Ledger) {
        let Some((stopwatch, longest)) = self.stopwatch.as_mut().zip(longest) else { return };
        for (piece, left) in in_flight.iter().filter(|(piece, _)| now - piece.arrived > longest) {
            stopwatch.assume_completion(piece.arrived, now + *left, &mut ledger.pooled);
        }
    }

    /// Counts and times what the end of the run leaves in a station's queue, or else in that of the jobs.
    fn leave_waiting(&mut self, seat: Option<Seat>, now: Time, ledger: &mut Ledger) {
        let queue = seat.map_or(&self.queue, |seat| &self.stations[seat.index()].queue);
        self.counts.unstarted += queue.len() as u64;
        if let Some(stopwatch) = &mut self.stopwatch {
            queue.iter().for_each(|piece| stopwatch.assume_start(piece.arrived, piece.length, now, &mut ledger.pooled));
        }
    }

    /// Takes everything off a station, each piece with the time that it had left. Those in flight come first.
    fn clear(&mut self, seat: Seat, now: Time, ledger: &mut Ledger) -> Vec<(Piece, Span)> {
        let station = &mut self.stations[seat.index()];
        self.roster.set(seat, false, station.held());
        self.running[usize::from(station.measured)].shift(-i64::from(station.running), now);
        self.waiting.shift(-(station.queue.len() as i64), now);
        let running: Vec<_> = station.occupied().collect();
        let running = running.into_iter().filter_map(|(slot, ends)| Some((station.release(slot, ends)?, ends - now)));
        let mut cleared: Vec<_> = running.collect();
        station.drop_slots();
        cleared.extend(std::mem::take(&mut station.queue).into_iter().map(|piece| (piece, piece.length)));
        self.relist(seat);
        self.report_if_turned(seat, !cleared.is_empty(), ledger);
        cleared
    }

    fn report_lost(&mut self, seat: Seat, ledger: &mut Ledger) {
        let station = &mut self.stations[seat.index()];
        if let (count @ 1.., Response::Lost(cause)) = (std::mem::take(&mut station.lost_unreported), station.response) {
            ledger.losses.push(Loss { seat, workload: self.workload.name.clone(), count, cause });
        }
    }

    pub fn held_by(&self, seat: Seat) -> u32 {
        self.stations[seat.index()].held()
    }

    pub fn queued_jobs(&self) -> u64 {
        self.queue.len() as u64
    }

    /// How much is queued or in flight, according to the counts.
    pub fn held(&self) -> u64 {
        let WorkCounts { initial, arrived, retried, completed, lost, rejected, unfinished, .. } = self.counts;
        initial + arrived + retried - completed - lost - rejected - unfinished
    }

    /// Brings its peak up to date. A piece that was cut leaves its ending behind until that is due, and may be waiting to
    /// come back. Each of those takes about what a queued piece does, and an open window what one in flight does.
    pub fn note_peak(&mut self) -> Footprint {
        let queued = self.waiting.count();
        let in_flight = self.held().saturating_sub(queued);
        let left_behind = (self.endings.len() as u64).saturating_sub(in_flight) + self.returning.len() as u64;
        let windows = self.stopwatch.as_ref().map_or(0, Stopwatch::windows_held);
        self.peak = self.peak.max(Footprint::of_work(in_flight + windows, queued + left_behind));
        self.peak
    }

    /// The counts so far. What is unfinished is counted where it lies, so that the sum can be checked.
    pub fn counts(&self) -> WorkCounts {
        let lying =
            self.queue.len() as u64 + self.stations.iter().map(|station| u64::from(station.held())).sum::<u64>();
        let times = self.stopwatch.as_ref().map(Stopwatch::times);
        WorkCounts { unfinished: self.counts.unfinished + lying, times, ..self.counts.clone() }
    }
}
