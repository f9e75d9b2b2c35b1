//! The group's own latencies, beside what the model's defaults give for its settings.

use asgsim_history::{Activity, History, Latency, Settings};
use asgsim_scenario::{Distribution, PoolState, Span, Transition};
use serde::Serialize;

/// A cause's times and an activity's end are cut down to the second.
const PRECISION: Span = Span::SECOND;

/// What a history says of one latency.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// Which.
    #[serde(skip)]
    pub latency: Latency,
    /// How many times it was measured.
    pub n: usize,
    /// The shortest.
    pub min: Option<Span>,
    /// The middle one, or the mean of the middle two.
    pub median: Option<Span>,
    /// The longest.
    pub max: Option<Span>,
    /// The shortest that the model gives.
    pub model_min: Span,
    /// The longest that the model gives, if every hook waits out its heartbeat timeout once.
    pub model_max: Span,
    /// Whether the median is within those two. It is not told if the median is above them and settings that would
    /// lengthen the step are not in the files.
    pub fits: Option<bool>,
}

pub(crate) fn all(history: &History, settings: &Settings) -> Vec<Measured> {
    Latency::ALL.into_iter().map(|latency| measure(latency, &history.samples(latency), settings)).collect()
}

fn measure(latency: Latency, samples: &[(Span, &Activity)], settings: &Settings) -> Measured {
    let mut lengths: Vec<_> = samples.iter().map(|(length, _)| *length).collect();
    lengths.sort_unstable();
    let n = lengths.len();
    let median = (n > 0).then(|| Span::from_nanos(lengths[(n - 1) / 2].as_nanos().midpoint(lengths[n / 2].as_nanos())));
    let Modelled { least: model_min, most: model_max, is_whole } = modelled(latency, samples, settings);
    let fits = median.filter(|median| is_whole || *median <= model_max + PRECISION);
    let fits = fits.map(|median| model_min <= median + PRECISION && median <= model_max + PRECISION);
    Measured {
        latency,
        n,
        min: lengths.first().copied(),
        median,
        max: lengths.last().copied(),
        model_min,
        model_max,
        fits,
    }
}

/// How long the model takes over a step.
struct Modelled {
    least: Span,
    most: Span,
    /// Whether the files give all the settings that add to it.
    is_whole: bool,
}

impl Modelled {
    /// A time with no longest draw is taken to end at its 99th percentile.
    fn of(time: &Distribution) -> Self {
        Self { least: time.shortest(), most: time.longest().unwrap_or_else(|| time.quantile(0.99)), is_whole: true }
    }

    fn plus(self, least: Span, most: Span, is_whole: bool) -> Self {
        Self { least: self.least + least, most: self.most + most, is_whole }
    }
}

fn modelled(latency: Latency, samples: &[(Span, &Activity)], settings: &Settings) -> Modelled {
    let (timing, known) = (&settings.scenario.timing, settings.known);
    let timeout = |transition| settings.longest_hook(transition).map_or(Span::ZERO, |hook| hook.heartbeat_timeout);
    match latency {
        Latency::Reaction => Modelled::of(&timing.reaction),
        Latency::LaunchDelay => Modelled::of(&timing.launch_delay),
        Latency::Rejoin => Modelled::of(&timing.rejoin),
        Latency::RefreshDelay => Modelled::of(&timing.refresh_delay),
        Latency::RebalanceDelay => Modelled::of(&timing.rebalance_delay),
        Latency::Launch | Latency::WarmStart => {
            let start = match settings.pool_state() {
                _ if latency == Latency::Launch => &timing.launch,
                PoolState::Running => &timing.rejoin,
                PoolState::Stopped | PoolState::Hibernated => &timing.restart,
            };
            let warmups = || samples.iter().map(|(_, launch)| settings.warmup_of(launch));
            let [least, most] = [warmups().min(), warmups().max()].map(Option::unwrap_or_default);
            Modelled::of(start).plus(least, most + timeout(Transition::Launching), known.group_and_hooks())
        }
        Latency::Termination => {
            let delay = settings.deregistration_delay();
            let (least, most) =
                (if known.draining { delay } else { Span::ZERO }, delay + timeout(Transition::Terminating));
            Modelled::of(&timing.shutdown).plus(least, most, known.hooks && known.draining)
        }
    }
}
