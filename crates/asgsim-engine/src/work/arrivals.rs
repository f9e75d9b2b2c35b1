//! When work arrives. The times depend on the seed and the workload alone, never on the fleet.

use std::sync::Arc;

use asgsim_kernel::{Span, Stream, Time};
use asgsim_scenario::{Counts, Rate, Source};

#[derive(Clone)]
pub(super) struct Arrivals {
    /// The next arrival, or [`Time::NEVER`].
    pub next: Time,
    /// Arrivals stop here.
    end: Time,
    stream: Stream,
    plan: Plan,
}

#[derive(Clone)]
enum Plan {
    /// The step in force ends at `until`, and `steps[coming]` follows it.
    Poisson {
        steps: Arc<[(Time, Rate)]>,
        coming: usize,
        mean_gap_nanos: f64,
        until: Time,
    },
    Listed {
        times: Arc<[Time]>,
        coming: usize,
    },
    /// The period in force has `left` to come before `until`. Fractions are `carried` over to the next.
    Counted {
        trace: Arc<Counts>,
        coming: usize,
        left: u64,
        until: Time,
        carried: f64,
    },
}

impl Arrivals {
    pub fn new(source: &Source, end: Time, stream: Stream) -> Self {
        let plan = match source.clone() {
            Source::Rates(steps) => {
                Plan::Poisson { steps, coming: 0, mean_gap_nanos: f64::INFINITY, until: Time::ZERO }
            }
            Source::Arrivals(times) => Plan::Listed { times, coming: 0 },
            Source::Counts(trace) => Plan::Counted { trace, coming: 0, left: 0, until: Time::ZERO, carried: 0.0 },
        };
        let mut arrivals = Self { next: Time::ZERO, end, stream, plan };
        arrivals.advance();
        arrivals
    }

    /// Moves on to the arrival after `next`.
    #[inline(always)]
    pub fn advance(&mut self) {
        let next = self.draw(self.next);
        self.next = if next < self.end { next } else { Time::NEVER };
    }

    /// Takes the arrivals before `end`, as far as there is room for them, and says how many it took.
    #[inline(never)]
    pub fn take_before(&mut self, end: Time, times: &mut [Time]) -> usize {
        let mut taken = 0;
        while taken < times.len() && self.next < end {
            times[taken] = self.next;
            taken += 1;
            taken += self.take_following_at_one_rate(end, &mut times[taken..]);
            self.advance();
        }
        taken
    }

    /// Takes some of the Poisson arrivals that follow `next`, before `end` and before the rate changes. The last of them
    /// becomes `next`.
    fn take_following_at_one_rate(&mut self, end: Time, times: &mut [Time]) -> usize {
        let Plan::Poisson { mean_gap_nanos, until, .. } = self.plan else { return 0 };
        let (end, mut ahead) = (end.min(until).min(self.end), self.stream.clone());
        let mut gaps = [0.0; 64];
        let count = gaps.len().min(times.len()).min(self.about_how_many_before(end) as usize);
        let gaps = &mut gaps[..count];
        ahead.fill_exponential(gaps);
        let mut at = self.next;
        for (time, gap) in times.iter_mut().zip(&*gaps) {
            at = at + Span::from_nanos_f64(mean_gap_nanos * gap);
            *time = at;
        }
        let mut taken = count;
        if at < end {
            self.stream = ahead;
        } else {
            // The draws that went too far are left in the stream, to be made again.
            taken = times[..taken].partition_point(|time| *time < end);
            (0..taken).for_each(|_| _ = self.stream.bits());
        }
        self.next = times[..taken].last().copied().unwrap_or(self.next);
        taken
    }

    /// Whether another seed could give other times.
    pub fn are_random(&self) -> bool {
        match &self.plan {
            Plan::Poisson { steps, .. } => steps.iter().any(|(from, rate)| *from < self.end && rate.per_second() > 0.0),
            Plan::Listed { .. } => false,
            Plan::Counted { trace, .. } => {
                let counts = trace.counts.iter().filter(|(from, _)| *from < self.end).map(|(_, count)| count);
                counts.sum::<f64>().round() > 0.0
            }
        }
    }

    /// A time by which no more than about `count` will have arrived.
    #[inline]
    pub fn time_of_about(&self, count: u32) -> Time {
        match &self.plan {
            _ if self.next == Time::NEVER => Time::NEVER,
            Plan::Poisson { mean_gap_nanos, until, .. } => {
                (self.next + Span::from_nanos_f64(mean_gap_nanos * f64::from(count))).min(*until)
            }
            Plan::Listed { times, coming } => times.get(coming + count as usize).copied().unwrap_or(Time::NEVER),
            Plan::Counted { left, until, .. } => {
                let share = (f64::from(count) / *left as f64).min(1.0);
                self.next + Span::from_nanos_f64((*until - self.next).as_nanos() as f64 * share)
            }
        }
    }

    /// About how many will arrive before `end`. That must be within the present rate step, or period of a trace.
    pub fn about_how_many_before(&self, end: Time) -> u64 {
        let nanos_to = |end: Time| (end - self.next).as_nanos() as f64;
        match &self.plan {
            Plan::Poisson { mean_gap_nanos, .. } => (nanos_to(end) / mean_gap_nanos) as u64,
            Plan::Listed { times, coming } => times[*coming..].partition_point(|time| *time < end) as u64,
            Plan::Counted { left, until, .. } => (*left as f64 * nanos_to(end) / nanos_to(*until)) as u64,
        }
    }

    #[inline(always)]
    fn draw(&mut self, mut from: Time) -> Time {
        match &mut self.plan {
            // A gap that crosses into the next step is drawn afresh there, which a Poisson process cannot tell.
            Plan::Poisson { steps, coming, mean_gap_nanos, until } => loop {
                let at = from + Span::from_nanos_f64(*mean_gap_nanos * self.stream.exponential());
                if at < *until && mean_gap_nanos.is_finite() {
                    return at;
                }
                let Some((start, rate)) = steps.get(*coming) else { return Time::NEVER };
                *coming += 1;
                (from, *mean_gap_nanos) = (*start, 1e9 / rate.per_second());
                *until = steps.get(*coming).map_or(Time::NEVER, |(next, _)| *next);
            },
            Plan::Listed { times, coming } => {
                *coming += 1;
                times.get(*coming - 1).copied().unwrap_or(Time::NEVER)
            }
            Plan::Counted { trace, coming, left, until, carried } => {
                while *left == 0 {
                    let Some((start, count)) = trace.counts.get(*coming) else { return Time::NEVER };
                    *coming += 1;
                    *left = (*carried + count).round() as u64;
                    *carried += count - *left as f64;
                    (from, *until) = (*start, *start + trace.period);
                }
                // The earliest of `left` uniform times in what remains of the period.
                let share = -libm::expm1(-self.stream.exponential() / *left as f64);
                *left -= 1;
                from + Span::from_nanos(((*until - from).as_nanos().saturating_sub(1) as f64 * share) as u64)
            }
        }
    }
}
