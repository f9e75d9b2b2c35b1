//! One workload of jobs, requests or connections, piece by piece: what happens as work arrives and ends.

mod control;
mod endings;
mod start;
mod stretch;

use std::collections::{BTreeMap, VecDeque};

use asgsim_kernel::{Seed, Span, Stream, Time};
use asgsim_scenario::{Algorithm, Footprint, WorkKind, Workload};

use self::endings::{Ending, Endings, NO_SLOT};
use self::stretch::Stretch;
use super::arrivals::Arrivals;
use super::gauges::{Counter, Level};
use super::roster::Roster;
use super::station::{Piece, Station};
use super::stopwatch::Stopwatch;
use super::{Ledger, Pool, Seat};
use crate::event::{RejectionReason, Rejections, WorkCounts};
use crate::notice::Response;

#[derive(Clone)]
pub(super) struct Flow {
    pub workload: Workload,
    pub pool: Pool,
    seed: Seed,
    arrivals: Arrivals,
    /// One draw for each arrival, in order, so that every variant of a scenario sees the same lengths.
    lengths: Stream,
    stations: Vec<Station>,
    /// The stations that are open and, for jobs, have a free slot.
    roster: Roster,
    endings: Endings,
    /// Jobs that wait for any instance.
    queue: VecDeque<Piece>,
    /// Connections that will come back, by when and then by number, with the time they have left.
    returning: BTreeMap<(Time, u64), Span>,
    next_return: Time,
    has_drawn_return: bool,
    stopped: bool,
    /// Whether a worker or a capacity provider must hear of every instance's jobs, whichever workload they belong to.
    are_jobs_watched: bool,
    /// How many stations [are watched](Station::is_watched).
    watched: u32,
    stretch: Stretch,
    counts: WorkCounts,
    /// Connections have none, since their length is their user's choice, and no measure of service.
    pub stopwatch: Option<Stopwatch>,
    /// Those that have not been told yet, at most one for each reason.
    rejections: Vec<Rejections>,
    /// Slots in use: on the instances that the CPU metric leaves out, and on those that it measures.
    pub running: [Level; 2],
    pub waiting: Level,
    pub routed: Counter,
    /// The most memory that it has taken.
    pub peak: Footprint,
    /// Whether that may be out of date.
    pub has_changed: bool,
}

impl Flow {
    pub fn new(
        workload: &Workload,
        pool: Pool,
        algorithm: Algorithm,
        are_jobs_watched: bool,
        end: Time,
        window: Span,
        seed: Seed,
    ) -> Self {
        let algorithm = if workload.kind == WorkKind::Jobs { Algorithm::WeightedRandom } else { algorithm };
        Self {
            workload: workload.clone(),
            pool,
            seed,
            arrivals: Arrivals::new(&workload.source, end, seed.named("arrivals").stream()),
            lengths: seed.named("lengths").stream(),
            stations: Vec::new(),
            roster: Roster::new(algorithm, seed.named("routing").stream()),
            endings: Endings::default(),
            queue: VecDeque::new(),
            returning: BTreeMap::new(),
            next_return: Time::NEVER,
            has_drawn_return: false,
            stopped: false,
            are_jobs_watched,
            watched: 0,
            stretch: Stretch::default(),
            counts: WorkCounts::new(workload.name.clone()),
            stopwatch: (workload.kind != WorkKind::Connections).then(|| Stopwatch::new(window)),
            rejections: Vec::new(),
            running: Default::default(),
            waiting: Level::default(),
            routed: Counter::default(),
            peak: Footprint::default(),
            has_changed: false,
        }
    }

    pub fn add_station(&mut self) {
        self.stations.push(Station::default());
        self.roster.add_seat();
    }

    pub fn arrived(&self) -> u64 {
        self.counts.arrived
    }

    /// Whether it has drawn anything that another seed could change. Lengths and arrivals are told from the workload,
    /// so that drawing them costs no more.
    pub fn depends_on_seed(&self) -> bool {
        let has_drawn_length = self.counts.arrived > 0 && self.workload.service_time.varies();
        self.arrivals.are_random() || has_drawn_length || self.roster.has_broken_tie || self.has_drawn_return
    }

    /// Whether the engine may have to step in after any piece.
    pub fn is_watched(&self) -> bool {
        self.watched > 0
    }

    pub fn next_at(&self) -> Time {
        self.endings.next_at().min(self.arrivals.next).min(self.next_return)
    }

    /// Handles what is due by `until`, unless the budget runs out or an instance turns busy or idle. Says how far it came.
    pub fn advance(&mut self, until: Time, budget: &mut u32, ledger: &mut Ledger) -> Time {
        let mut reached = Time::ZERO;
        loop {
            let now = self.next_at();
            if now > until || now == Time::NEVER {
                return reached;
            }
            if let Some(end) = self.end_of_stretch(until) {
                (reached, *budget) = (end, budget.saturating_sub(self.run_stretch(end, ledger)));
            } else {
                self.step(now, ledger);
                (reached, *budget) = (now, *budget - 1);
            }
            if *budget == 0 || !ledger.turned.is_empty() {
                return reached;
            }
        }
    }

    /// Handles the first thing that is due `now`.
    #[inline(always)]
    fn step(&mut self, now: Time, ledger: &mut Ledger) {
        if let Some(ending) = self.endings.pop_by(now) {
            self.handle_ending(ending, ledger);
        } else if now == self.arrivals.next {
            self.arrivals.advance();
            self.counts.arrived += 1;
            let length = self.workload.service_time.sample(&mut self.lengths);
            self.arrive(length, now, ledger);
        } else {
            self.reconnect(now, ledger);
        }
    }

    #[inline(always)]
    fn handle_ending(&mut self, Ending { at, seat, slot }: Ending, ledger: &mut Ledger) {
        if slot == NO_SLOT {
            self.stations[seat.index()].running -= 1;
            self.start_next(seat, at, ledger);
        } else {
            self.complete(seat, slot, at, at, ledger);
        }
    }

    fn reconnect(&mut self, now: Time, ledger: &mut Ledger) {
        let (_, length) = self.returning.pop_first().expect("a return is due");
        self.next_return = self.returning.first_key_value().map_or(Time::NEVER, |((at, _), _)| *at);
        self.counts.retried += 1;
        self.arrive(length, now, ledger);
    }

    /// Takes in a piece that is new, or has come back.
    #[inline(always)]
    fn arrive(&mut self, length: Span, now: Time, ledger: &mut Ledger) {
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.arrive(now, 1, &mut ledger.pooled);
        }
        self.admit(Piece { arrived: now, length }, now, ledger);
    }

    /// Finds a place for a piece: a slot, a queue or none.
    #[inline(always)]
    fn admit(&mut self, piece: Piece, now: Time, ledger: &mut Ledger) {
        let Some(seat) = self.roster.choose() else {
            if self.is_jobs() && self.queue.len() < self.workload.queue_limit as usize {
                self.queue.push_back(piece);
                self.waiting.shift(1, now);
            } else {
                let reason = if self.is_jobs() { RejectionReason::Full } else { RejectionReason::NoInstance };
                self.reject(piece, reason, now, ledger);
            }
            return;
        };
        self.routed.count(now);
        self.deliver(seat, piece, now, ledger);
    }

    /// What a station does with a piece that is routed to it.
    #[inline(always)]
    fn deliver(&mut self, seat: Seat, piece: Piece, now: Time, ledger: &mut Ledger) {
        let station = &mut self.stations[seat.index()];
        match station.response {
            _ if station.starts_at_once(self.workload.slots) => self.start(seat, piece, now, ledger),
            Response::Served if station.queue.len() < self.workload.queue_limit as usize => {
                station.queue.push_back(piece);
                self.waiting.shift(1, now);
            }
            Response::Served => return self.reject(piece, RejectionReason::Full, now, ledger),
            Response::Rejected => return self.reject(piece, RejectionReason::NotStarted, now, ledger),
            Response::Stopping => return self.reject(piece, RejectionReason::Stopping, now, ledger),
            Response::Lost(_) => {
                station.lost_unreported += 1;
                self.counts.lost += 1;
                return self.lose_unstarted(piece, ledger);
            }
        }
        self.took_one(seat, ledger);
    }

    #[cold]
    fn reject(&mut self, piece: Piece, reason: RejectionReason, now: Time, ledger: &mut Ledger) {
        self.forget(piece, false, ledger);
        self.counts.rejected += 1;
        match self.rejections.iter_mut().find(|spell| spell.reason == reason) {
            Some(spell) => (spell.count, spell.last) = (spell.count + 1, now),
            None => {
                let workload = self.workload.name.clone();
                self.rejections.push(Rejections { workload, count: 1, reason, first: now, last: now });
            }
        }
    }

    #[cold]
    fn lose_unstarted(&mut self, piece: Piece, ledger: &mut Ledger) {
        self.counts.unstarted += 1;
        self.forget(piece, false, ledger);
    }

    /// Stops timing a piece that will not complete.
    fn forget(&mut self, piece: Piece, has_started: bool, ledger: &mut Ledger) {
        if let Some(stopwatch) = self.stopwatch.as_mut().filter(|_| piece.arrived != Time::NEVER) {
            stopwatch.forget(piece.arrived, has_started, &mut ledger.pooled);
        }
    }

    #[inline(always)]
    fn start(&mut self, seat: Seat, piece: Piece, now: Time, ledger: &mut Ledger) {
        if self.count_in_advance(seat, piece, now, ledger) {
            self.stations[seat.index()].running += 1;
            self.endings.push(Ending { at: now + piece.length, seat, slot: NO_SLOT });
        } else {
            self.start_in_slot(seat, piece, now, ledger);
        }
    }

    #[inline(never)]
    fn start_in_slot(&mut self, seat: Seat, piece: Piece, now: Time, ledger: &mut Ledger) {
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.start(piece.arrived, now, &mut ledger.pooled);
        }
        self.occupy(seat, piece, now, now + piece.length);
    }

    #[inline(always)]
    fn occupy(&mut self, seat: Seat, piece: Piece, now: Time, ends: Time) {
        let station = &mut self.stations[seat.index()];
        let slot = station.occupy(piece, ends);
        self.running[usize::from(station.measured)].shift(1, now);
        self.endings.push(Ending { at: ends, seat, slot });
    }

    /// Completes the piece in a slot, if it is the one that was to end at `ends`, and starts the next in line.
    #[inline(never)]
    fn complete(&mut self, seat: Seat, slot: u32, ends: Time, now: Time, ledger: &mut Ledger) {
        if self.release(seat, slot, ends, now, ledger) {
            self.start_next(seat, now, ledger);
        }
    }

    /// Counts the piece in a slot as completed, and frees the slot. Returns false if that piece has been cut since.
    #[inline(always)]
    fn release(&mut self, seat: Seat, slot: u32, ends: Time, now: Time, ledger: &mut Ledger) -> bool {
        let station = &mut self.stations[seat.index()];
        let Some(piece) = station.release(slot, ends) else { return false };
        self.running[usize::from(station.measured)].shift(-1, now);
        self.counts.completed += 1;
        if let Some(stopwatch) = self.stopwatch.as_mut().filter(|_| piece.arrived != Time::NEVER) {
            stopwatch.complete(piece.arrived, now, &mut ledger.pooled);
        }
        true
    }

    /// Gives a slot that has come free to the next piece in line.
    #[inline(always)]
    fn start_next(&mut self, seat: Seat, now: Time, ledger: &mut Ledger) {
        let takes_jobs = self.is_jobs() && self.stations[seat.index()].open;
        let station = &mut self.stations[seat.index()];
        let next = if takes_jobs { self.queue.pop_front() } else { station.queue.pop_front() };
        if let Some(next) = next {
            self.waiting.shift(-1, now);
            self.start(seat, next, now, ledger);
        }
        if next.is_none() || !takes_jobs {
            self.gave_one(seat, ledger);
        }
    }

    /// A station holds one more.
    #[inline(always)]
    fn took_one(&mut self, seat: Seat, ledger: &mut Ledger) {
        let station = &self.stations[seat.index()];
        self.roster.follow_gain(seat, station, self.job_slots());
        self.report_if_turned(seat, station.held() == 1, ledger);
    }

    /// A station holds one less.
    #[inline(always)]
    fn gave_one(&mut self, seat: Seat, ledger: &mut Ledger) {
        let station = &self.stations[seat.index()];
        self.roster.follow_loss(seat, station, self.job_slots());
        self.report_if_turned(seat, station.held() == 0, ledger);
    }

    #[inline(always)]
    fn report_if_turned(&mut self, seat: Seat, turned: bool, ledger: &mut Ledger) {
        let station = &self.stations[seat.index()];
        if station.reports_idle && turned {
            ledger.turned.push(seat);
            self.watched -= u32::from(!station.is_watched());
        }
    }

    fn job_slots(&self) -> Option<u32> {
        self.is_jobs().then_some(self.workload.slots)
    }

    fn is_jobs(&self) -> bool {
        self.workload.kind == WorkKind::Jobs
    }
}
