//! The work that is in flight at t=0, where a rate has always held.

use asgsim_kernel::Time;

use super::Flow;
use crate::work::Ledger;
use crate::work::station::Piece;

impl Flow {
    /// Puts in flight what a rate that had always held would have left there.
    pub fn fill(&mut self, ledger: &mut Ledger) {
        let load = self.workload.expected_in_flight();
        let open = self.stations.iter().filter(|station| station.open).count() as u64;
        let slots = open * u64::from(self.workload.slots);
        let is_backed_up = self.workload.queue_limit > 0
            && self.seed.named("backlog").stream().chance(chance_of_backlog(load, slots as f64));

        let mut stream = self.seed.named("initial").stream();
        // A Poisson count: how many unit gaps fit in the mean.
        let mut room = load - stream.exponential();
        while (room > 0.0 || is_backed_up) && self.counts.initial < slots {
            let seat = self.roster.choose().expect("a slot is free");
            if self.held_by(seat) == self.workload.slots {
                continue;
            }
            room -= stream.exponential();
            let left = self.workload.service_time.sample_remainder(&mut stream);
            let length = left.max(self.workload.service_time.sample(&mut stream));
            self.counts.initial += 1;
            self.occupy(seat, Piece { arrived: Time::NEVER, length }, Time::ZERO, Time::ZERO + left);
            self.took_one(seat, ledger);
        }
    }
}

/// How often a queue keeps all slots busy, where a Poisson count with a mean of `load` would decide otherwise.
///
/// In M/M/c, the counts below c are in Poisson's proportions. From c on the terms fall off more slowly than Poisson's,
/// by `load / c` each, and what they add is the weight of this case. With it the mean in flight is `load`.
fn chance_of_backlog(load: f64, slots: f64) -> f64 {
    if load >= slots {
        return 1.0;
    }
    let (mut count, mut term, mut poisson_tail) = (slots, 1.0, 0.0);
    while term > f64::EPSILON {
        poisson_tail += term;
        count += 1.0;
        term *= load / count;
    }
    let exactly_full = libm::exp(slots * libm::log(load) - load - libm::lgamma(slots + 1.0));
    let added = exactly_full * (slots / (slots - load) - poisson_tail);
    added / (1.0 + added)
}

#[test]
fn the_fleet_starts_full_as_often_as_erlang_c_says() {
    for (load, slots) in [(0.0, 1), (0.8, 1), (3.6, 4), (30.0, 50), (399.0, 400)] {
        let blocking = (1..=slots).fold(1.0, |earlier, n| load * earlier / (f64::from(n) + load * earlier));
        let erlang_c = blocking / (1.0 - load / f64::from(slots) * (1.0 - blocking));
        let term = |n| (1..=n).fold(libm::exp(-load), |term, k| term * load / f64::from(k));
        let has_room = (1.0 - chance_of_backlog(load, slots.into())) * (0..slots).map(term).sum::<f64>();
        assert!((1.0 - has_room - erlang_c).abs() < 1e-9, "{load} on {slots}");
    }
}
