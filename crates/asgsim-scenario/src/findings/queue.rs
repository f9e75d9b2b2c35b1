//! How long requests wait for a slot on their instance. A drain must last until that queue is empty too.

use crate::*;

const QUANTILES: u32 = 256;

/// By Allen and Cunneen's approximation: a request waits with some chance, and then for an exponential time.
#[derive(Default)]
pub(super) struct Queue {
    chance: f64,
    mean_secs_if_any: f64,
    /// What a `queue_limit` allows.
    longest_secs: f64,
}

impl Queue {
    /// The queue on one of `instances` instances, each with `load` slots' worth of work. An overload is left to its own
    /// finding.
    pub fn new(scenario: &Scenario, workload: &Workload, load: f64, instances: u32) -> Self {
        let (time, slots) = (&workload.service_time, f64::from(workload.slots));
        if workload.kind != WorkKind::Requests || load == 0.0 || load >= slots {
            return Self::default();
        }
        let mean = time.mean().as_secs_f64();
        let deviation = |n| time.quantile((f64::from(n) + 0.5) / f64::from(QUANTILES)).as_secs_f64() / mean - 1.0;
        let of_lengths = (0..QUANTILES).map(deviation).map(|it| it * it).sum::<f64>() / f64::from(QUANTILES);
        // Round robin spreads arrivals evenly, which lowers their variance on each instance.
        let is_random = scenario.load_balancer.as_ref().is_some_and(|it| it.algorithm == Algorithm::WeightedRandom);
        let of_arrivals = if is_random { 1.0 } else { 1.0 / f64::from(instances) };
        Self {
            chance: erlang_c(load, workload.slots),
            mean_secs_if_any: mean / (slots - load) * (of_arrivals + of_lengths) / 2.0,
            longest_secs: mean * (f64::from(workload.queue_limit) / slots).ceil(),
        }
    }

    /// In whole seconds.
    pub fn mean_wait(&self) -> Span {
        self.capped(self.chance * self.mean_secs_if_any).floor_to(Span::SECOND)
    }

    /// The wait that only this share of the requests exceed.
    pub fn wait_exceeded_by(&self, share: f64) -> Span {
        self.capped(self.mean_secs_if_any * libm::log(self.chance / share).max(0.0))
    }

    fn capped(&self, secs: f64) -> Span {
        Span::from_secs_f64(secs.min(self.longest_secs))
    }
}

/// The chance that all slots are busy, by way of the recurrence for Erlang's loss formula.
fn erlang_c(load: f64, slots: u32) -> f64 {
    let next = |lost: f64, n| Some(load * lost / (f64::from(n) + load * lost)).filter(|lost| *lost > f64::EPSILON);
    (1..=slots).try_fold(1.0, next).map_or(0.0, |lost| lost / (1.0 - load / f64::from(slots) * (1.0 - lost)))
}
