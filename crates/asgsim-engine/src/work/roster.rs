//! The instances that can be given work, and the choice among them, all in constant time.

use asgsim_kernel::Stream;
use asgsim_scenario::Algorithm;

use super::Seat;
use super::station::Station;

const ABSENT: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Roster {
    algorithm: Algorithm,
    /// For least outstanding requests, in rising order of what each holds.
    seats: Vec<Seat>,
    /// Each seat's place in `seats`, or [`ABSENT`].
    places: Vec<u32>,
    /// For least outstanding requests: `at_most[n]` seats hold no more than `n`. Past its end, all do.
    at_most: Vec<u32>,
    /// For least outstanding requests: the least that any seat holds.
    least: u32,
    turn: usize,
    stream: Stream,
    /// Whether a draw has chosen among several seats.
    pub has_broken_tie: bool,
}

impl Roster {
    pub fn new(algorithm: Algorithm, stream: Stream) -> Self {
        Self {
            algorithm,
            seats: Vec::new(),
            places: Vec::new(),
            at_most: Vec::new(),
            least: 0,
            turn: 0,
            stream,
            has_broken_tie: false,
        }
    }

    pub fn add_seat(&mut self) {
        self.places.push(ABSENT);
    }

    /// The seat that gets the next piece.
    #[inline(always)]
    pub fn choose(&mut self) -> Option<Seat> {
        if self.is_empty() {
            return None;
        }
        let place = match self.algorithm {
            Algorithm::RoundRobin => {
                let place = if self.turn < self.seats.len() { self.turn } else { 0 };
                self.turn = place + 1;
                place
            }
            Algorithm::WeightedRandom => self.draw_below(self.seats.len()),
            Algorithm::LeastOutstandingRequests => {
                let tied = self.at_most.get(self.least as usize).map_or(self.seats.len(), |count| *count as usize);
                self.draw_below(tied)
            }
        };
        Some(self.seats[place])
    }

    #[inline]
    fn draw_below(&mut self, tied: usize) -> usize {
        self.has_broken_tie |= tied > 1;
        self.stream.below(tied)
    }

    /// Lists a station or strikes it off. Jobs go only where one of the `job_slots` is free, and other work has none.
    #[inline(always)]
    pub fn relist(&mut self, seat: Seat, station: &Station, job_slots: Option<u32>) {
        self.set(seat, station.open && job_slots.is_none_or(|slots| station.running < slots), station.held());
    }

    /// A station has taken one more piece.
    #[inline(always)]
    pub fn follow_gain(&mut self, seat: Seat, station: &Station, job_slots: Option<u32>) {
        match job_slots {
            None => self.rose_from(seat, station.held() - 1),
            Some(slots) if station.running == slots => self.relist(seat, station, job_slots),
            Some(_) => {}
        }
    }

    /// A station holds one piece less.
    #[inline(always)]
    pub fn follow_loss(&mut self, seat: Seat, station: &Station, job_slots: Option<u32>) {
        match job_slots {
            None => self.fell_to(seat, station.held()),
            Some(slots) if station.running == slots - 1 => self.relist(seat, station, job_slots),
            Some(_) => {}
        }
    }

    /// Lists a seat that holds `held`, or strikes it off. Either is harmless if it is so already.
    #[inline(always)]
    pub fn set(&mut self, seat: Seat, listed: bool, held: u32) {
        let place = self.places[seat.index()];
        if listed && place == ABSENT {
            self.append(seat);
            if self.looks_at_load() {
                self.sink_from_end(seat, held);
            }
        } else if !listed && place != ABSENT {
            if self.looks_at_load() {
                self.raise_to_end(seat, held);
            }
            self.swap(seat, self.seats.len() as u32 - 1);
            self.seats.pop();
            self.places[seat.index()] = ABSENT;
        }
    }

    #[inline(always)]
    fn append(&mut self, seat: Seat) {
        self.places[seat.index()] = self.seats.len() as u32;
        self.seats.push(seat);
    }

    /// A newcomer joins at the end, as if it held the most, and sinks to its level.
    #[inline(never)]
    fn sink_from_end(&mut self, seat: Seat, held: u32) {
        let others = self.seats.len() as u32 - 1;
        self.at_most.resize(self.at_most.len().max(held as usize), others);
        (held..self.at_most.len() as u32).rev().for_each(|level| self.fell_to(seat, level));
        self.least = self.at_most.partition_point(|count| *count == 0) as u32;
    }

    #[inline(never)]
    fn raise_to_end(&mut self, seat: Seat, held: u32) {
        (held..self.at_most.len() as u32).for_each(|level| self.rose_from(seat, level));
    }

    /// A seat that held `held` now holds one more.
    #[inline(always)]
    fn rose_from(&mut self, seat: Seat, held: u32) {
        if self.ranks(seat) {
            if self.at_most.len() == held as usize {
                self.add_level();
            }
            let at_most = &mut self.at_most[held as usize];
            *at_most -= 1;
            let place = *at_most;
            self.least += u32::from(place == 0);
            self.swap(seat, place);
        }
    }

    #[cold]
    fn add_level(&mut self) {
        self.at_most.push(self.seats.len() as u32);
    }

    /// A seat holds one less, and so `held`.
    #[inline(always)]
    fn fell_to(&mut self, seat: Seat, held: u32) {
        if self.ranks(seat) {
            let at_most = &mut self.at_most[held as usize];
            let place = std::mem::replace(at_most, *at_most + 1);
            self.least = self.least.min(held);
            self.swap(seat, place);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.seats.is_empty()
    }

    /// Whether its choices depend on what the seats hold.
    pub fn looks_at_load(&self) -> bool {
        self.algorithm == Algorithm::LeastOutstandingRequests
    }

    #[inline]
    fn ranks(&self, seat: Seat) -> bool {
        self.looks_at_load() && self.places[seat.index()] != ABSENT
    }

    #[inline]
    fn swap(&mut self, seat: Seat, to: u32) {
        let (from, other) = (self.places[seat.index()], self.seats[to as usize]);
        (self.seats[from as usize], self.seats[to as usize]) = (other, seat);
        self.places[other.index()] = from;
        self.places[seat.index()] = to;
    }
}

#[cfg(test)]
mod tests {
    use asgsim_kernel::Seed;

    use super::*;

    #[test]
    fn least_outstanding_chooses_among_exactly_the_seats_that_a_scan_would() {
        let mut random = Seed::new(1).stream();
        let mut roster = Roster::new(Algorithm::LeastOutstandingRequests, Seed::new(2).stream());
        let (mut held, mut listed) = ([0_u32; 6], [false; 6]);
        held.iter().for_each(|_| roster.add_seat());
        for _ in 0..3000 {
            let index = random.below(held.len());
            let seat = Seat(index as u32);
            match random.below(6) {
                0 => {
                    listed[index] ^= true;
                    roster.set(seat, listed[index], held[index]);
                }
                1 | 2 => {
                    roster.rose_from(seat, held[index]);
                    held[index] += 1;
                }
                _ if held[index] > 0 => {
                    held[index] -= 1;
                    roster.fell_to(seat, held[index]);
                }
                _ => {}
            }
            let least = (0..6).filter(|&i| listed[i]).map(|i| held[i]).min();
            let expected: Vec<_> = (0..6).filter(|&i| listed[i] && Some(held[i]) == least).collect();
            let chosen = (0..100).filter_map(|_| roster.choose()).map(Seat::index);
            assert_eq!(Vec::from_iter(chosen.collect::<std::collections::BTreeSet<_>>()), expected);
        }
    }
}
