//! Makes random draws, and remembers whether any had more than one possible outcome.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use asgsim_kernel::{Distribution, Seed, Span, Stream};

/// Every draw that can change a run goes through one of these, except those of the work, which are too many.
#[derive(Default)]
pub(crate) struct Dice {
    /// It is atomic because parts also draw through read-only views, and threads may share an engine to fork it.
    had_choice: AtomicBool,
}

impl Clone for Dice {
    fn clone(&self) -> Self {
        Self { had_choice: self.had_choice().into() }
    }
}

impl Dice {
    /// Whether another seed could have made any draw so far come out otherwise.
    pub fn had_choice(&self) -> bool {
        self.had_choice.load(Relaxed)
    }

    /// Notes a draw that was made elsewhere, such as lots that put some things in order.
    pub fn note(&self, has_choice: bool) {
        if has_choice {
            self.had_choice.store(true, Relaxed);
        }
    }

    /// A varying latency is rounded to the millisecond, which keeps timelines readable. A stated one is kept as it is.
    #[inline]
    pub fn latency(&self, seed: Seed, latency: &Distribution) -> Span {
        latency.as_fixed().unwrap_or_else(|| {
            self.note(latency.varies());
            let drawn = latency.sample(&mut seed.stream());
            let longest = latency.longest().unwrap_or(Span::LONGEST);
            if drawn == longest { drawn } else { drawn.round_to(Span::from_millis(1)).min(longest) }
        })
    }

    /// An index below `len`.
    pub fn below(&self, stream: &mut Stream, len: usize) -> usize {
        self.note(len > 1);
        stream.below(len)
    }

    /// True with the given probability.
    pub fn chance(&self, seed: Seed, probability: f64) -> bool {
        self.note(probability > 0.0 && probability < 1.0);
        seed.stream().chance(probability)
    }

    /// An exponential draw with mean 1.
    pub fn exponential(&self, seed: Seed) -> f64 {
        self.note(true);
        seed.stream().exponential()
    }
}
