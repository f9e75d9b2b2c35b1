//! What studies find. Each type serialises to the command line's JSON.

use asgsim_engine::Metrics;
use asgsim_scenario::{Expectation, Finding, FindingText, MetricKey, Span};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{AcrossRuns, Estimate, Gate, Standing};

/// The results at every point of a grid.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// What was asked.
    #[serde(flatten)]
    pub about: About,
    /// Whether some of the runs that were asked for are missing.
    pub partial: bool,
    /// The verdict on the pass rate, if one was required.
    pub gate: Option<Gate>,
    /// The combinations that are not valid.
    #[serde(flatten)]
    pub skipped: Skipped,
    /// The others in grid order, in which the last key changes fastest.
    pub points: Vec<Point>,
}

/// The combinations of values at which the scenario is not valid, and which were therefore not run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// How many there are.
    #[serde(rename = "skipped")]
    pub count: usize,
    /// Each of them, in grid order.
    #[serde(rename = "skipped_points", skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<InvalidPoint>,
}

impl Skipped {
    pub(crate) fn all(points: Vec<InvalidPoint>) -> Self {
        Self { count: points.len(), points }
    }
}

/// A combination of values at which the scenario is not valid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InvalidPoint {
    /// Each key's value as `--set` takes it.
    pub labels: Vec<String>,
    /// The first thing that is wrong there.
    pub problem: String,
}

/// What every point of a study has in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct About {
    /// The group's name.
    pub group: String,
    /// The varied keys.
    pub keys: Vec<String>,
    /// The seed of each point's first run.
    pub seed: u64,
    /// How many runs were asked for at each point.
    pub runs: u64,
    /// The metrics that `[expect]` bounds. With none, every run passes.
    pub expected: Vec<MetricKey>,
    /// Whether the scenario has `[ecs]`, so that reports use ECS's words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ecs: bool,
}

/// One value for each varied key, and what its runs measured.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// Each key's value, with times as numbers of seconds.
    pub values: IndexMap<String, serde_json::Value>,
    /// Each key's value as `--set` takes it, in the same order.
    pub labels: Vec<String>,
    /// The bounds in `[expect]`, which can be among what is varied, and then the implied ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Expectation>,
    /// How many runs finished.
    pub runs: u64,
    /// How many of them met `[expect]`.
    pub passed: u64,
    /// That share, with Wilson's interval.
    pub pass_rate: Estimate,
    /// The bounds on all of them together, which have no part in the verdict of any one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub across_runs: Vec<AcrossRuns>,
    /// Every metric's mean, over the runs in which it had a value. A plain `Metric` can index it too.
    pub metrics: IndexMap<MetricKey, Estimate>,
    /// In how many runs a machine was still draining at `duration`.
    pub drained_past_end: u64,
    /// This point less the first, seed by seed. The first has none.
    pub difference: Option<Difference>,
    /// The first run that missed `[expect]`.
    pub first_failure: Option<Replay>,
    /// The lint at this point, and what its runs showed.
    pub findings: Vec<Note>,
}

/// The mean of one point's results less another's, over the seeds for which both have a value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// In the share of runs that met `[expect]`.
    pub pass_rate: Estimate,
    /// In every metric.
    pub metrics: IndexMap<MetricKey, Estimate>,
}

/// One run of a study, and how to see it again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// Its seed.
    pub seed: u64,
    /// The command that repeats it, quoted for a POSIX shell.
    pub command: String,
}

/// A [`Finding`] that can be read back from a shard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "crate::shard::StoredNote")]
#[non_exhaustive]
pub struct Note {
    /// A stable name for its kind.
    pub code: String,
    /// What was found.
    pub message: String,
    /// How to remove a hazard, which is also the end of `message`.
    pub fix: Option<String>,
}

impl Note {
    /// Its message, with the fix apart.
    pub fn text(&self) -> FindingText<'_> {
        FindingText::new(&self.message, self.fix.as_deref())
    }
}

impl From<Finding> for Note {
    fn from(finding: Finding) -> Self {
        Self { code: finding.code.into(), message: finding.message, fix: finding.fix }
    }
}

/// One finished run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// Its point's place in the grid, from 0.
    pub point: usize,
    /// Its number at that point, from 0.
    pub run: u64,
    /// Its seed.
    pub seed: u64,
    /// Whether it met `[expect]`.
    pub passed: bool,
    /// What it measured.
    pub metrics: Metrics,
    /// Whether a machine was still draining at `duration`.
    pub drained_past_end: bool,
    /// The codes of its findings, each once.
    pub findings: Vec<String>,
    /// The metrics that are bounded across runs, and that this one could not measure though it should have.
    pub unmeasured: Vec<MetricKey>,
}

/// The search for the smallest value of a key, or the largest, that meets `[expect]` often enough.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The key and that value, if one was found that holds on fresh seeds, and the key was put to the test.
    pub best: Option<IndexMap<String, serde_json::Value>>,
    /// Its pass rate on fresh seeds.
    pub pass_rate: Option<Estimate>,
    /// How the search ended.
    pub verdict: Verdict,
    /// The pass rate that the interval's lower bound had to reach.
    pub target: f64,
    /// The fewest runs that can show that rate, if every one passes.
    pub runs_needed: u64,
    /// How many runs the search made in all.
    pub runs_made: u64,
    /// What was asked. The fresh seeds start at `seed + runs`.
    #[serde(flatten)]
    pub about: About,
    /// Whether the largest value was sought.
    pub largest: bool,
    /// The most that the provider's API accepts, if the key is a hook's heartbeat timeout.
    pub provider_limit: Option<Span>,
    /// The key that makes that hook's handler send heartbeats.
    #[serde(skip)]
    pub heartbeat_key: Option<String>,
    /// The first value that held on fresh seeds, with its results on those. Its `difference` is from `today`.
    pub confirmation: Option<Point>,
    /// The scenario as it stands, on the same fresh seeds. Its value is null and its label empty if it leaves the key out.
    pub today: Option<Point>,
    /// The values that sufficed in the search but not on the fresh seeds, with their results on those, in order.
    pub fell_short: Vec<Point>,
    /// Where no value in the range risks anything: one from beyond it, run to see whether the key matters at all.
    pub control: Option<Control>,
    /// Where the answer is above `provider_limit`: what the provider accepts in its place, if that reaches the target.
    pub settable: Option<Settable>,
    /// The places in `trials` of a value, and of a later one that does worse, if there is such a pair.
    pub reversal: Option<(usize, usize)>,
    /// Every value that the search tried, from the end of the range that is preferred.
    pub trials: Vec<Point>,
}

/// A value that is bolder than any in a search's range, and how it fared on the search's seeds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Control {
    /// The value. For a heartbeat timeout, it is shorter than a scenario may have.
    pub label: String,
    /// How many of its runs met `[expect]`.
    pub passed: u64,
    /// Whether it did so badly that the runs must have put the key to the test.
    pub shows_effect: bool,
}

/// A heartbeat timeout that the provider accepts, and the heartbeats that stretch it to the wait that a search found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Settable {
    /// The hook's timeout.
    pub heartbeat_timeout: Span,
    /// How often its handler sends a heartbeat, unless the timeout suffices alone.
    pub heartbeat_every: Option<Span>,
    /// When the handler stops sending them, where the wait must not outlast the one that was found.
    pub gives_up_after: Option<Span>,
    /// The `--set` options for all of that, quoted for a POSIX shell.
    pub options: String,
    /// Its results on the fresh seeds. Its `difference` is from `today`.
    pub point: Point,
}

/// How a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// A value was found, and its lower bound reaches the target on fresh seeds too.
    Confirmed,
    /// Values sufficed in the search, but none of them did on fresh seeds.
    Unconfirmed,
    /// No value that was tried reaches the target.
    NoValue,
    /// No value came nearer to breaking `[expect]` than another, and nothing shows that the runs put the key to the test.
    Untested,
    /// So few runs cannot show the target, so none was made.
    TooFewRuns,
    /// The search was stopped.
    Interrupted,
}

impl Point {
    /// Whether it passes: the lower bound of its pass rate reaches `target`, and it keeps its bounds across runs.
    pub fn reaches(&self, target: f64) -> bool {
        self.shows_pass_rate(target) && self.unmet_across_runs().is_none()
    }

    /// Whether the lower bound of its pass rate reaches `target`.
    pub fn shows_pass_rate(&self, target: f64) -> bool {
        self.pass_rate.low.is_some_and(|low| low >= target)
    }

    /// A bound across runs that it is not shown to keep. One that it clearly breaks comes first.
    pub fn unmet_across_runs(&self) -> Option<&AcrossRuns> {
        let with = |standing| self.across_runs.iter().find(|bound| bound.standing == standing);
        with(Standing::Broken).or_else(|| with(Standing::Unsure))
    }

    /// How near it comes to missing `target` or a bound across runs, by the estimates alone. Above 1, it misses.
    pub fn risk(&self, target: f64) -> f64 {
        let times = |value: f64, limit: f64| if value > 0.0 { value / limit.max(f64::MIN_POSITIVE) } else { 0.0 };
        let of_bound =
            |bound @ AcrossRuns { expectation, estimate, unmeasured, standing }: &AcrossRuns| match estimate.mean {
                Some(mean) if *unmeasured == 0 && !bound.cannot_be_shown() => {
                    let above = expectation.max.map_or(0.0, |max| times(mean, max));
                    above.max(expectation.min.map_or(0.0, |min| times(min, mean)))
                }
                _ if *standing == Standing::Held => 0.0,
                _ => f64::INFINITY,
            };
        let failing = 1.0 - self.pass_rate.mean.unwrap_or(0.0);
        self.across_runs.iter().map(of_bound).fold(times(failing, 1.0 - target), f64::max)
    }
}

impl Sweep {
    /// How many runs finished, at all points together.
    pub fn finished_runs(&self) -> u64 {
        self.points.iter().map(|point| point.runs).sum()
    }

    /// How many runs were asked for, at all points together.
    pub fn total_runs(&self) -> u64 {
        self.about.runs * self.points.len() as u64
    }
}

impl Tuning {
    /// The best value, if there is one, on the fresh seeds.
    pub fn answer(&self) -> Option<&Point> {
        self.best.as_ref().and(self.confirmation.as_ref())
    }

    /// The answer, if it is a longer heartbeat timeout than the provider accepts.
    pub fn wait_above_limit(&self) -> Option<Span> {
        let (limit, seconds) = (self.provider_limit?, self.answer()?.values.values().next()?.as_f64()?);
        Some(Span::from_secs_f64(seconds)).filter(|wait| *wait > limit)
    }

    /// Whether every value that was tried, today's included, gave the same in all that `[expect]` judges.
    pub fn changed_nothing(&self) -> bool {
        let alike = |one: &Point, other: &Point| {
            one.passed == other.passed && self.about.expected.iter().all(|it| one.metrics[it] == other.metrics[it])
        };
        self.fell_short.is_empty()
            && self.trials.iter().all(|trial| alike(trial, &self.trials[0]))
            && self.today.iter().zip(&self.confirmation).all(|(today, best)| alike(today, best))
    }

    /// Whether the preferred end of the range comes nearer to breaking `[expect]` than another value does, or today's
    /// value fails more often than the answer. A metric that only gains there, as `cost` does by a shorter drain, shows
    /// nothing of what is risked.
    pub(crate) fn shows_risk(&self) -> bool {
        let is_worse = |one: &Point, other: &Point| {
            let is_nearer = |bound: &Expectation| {
                let mean = |point: &Point| point.metrics.get(&bound.metric)?.mean;
                mean(one).zip(mean(other)).is_some_and(|(one, other)| {
                    bound.max.is_some() && one > other || bound.min.is_some() && one < other
                })
            };
            one.passed != other.passed || one.expect.iter().any(is_nearer)
        };
        let fails_more = |(today, best): (&Point, &Point)| today.passed < best.passed;
        !self.fell_short.is_empty()
            || self.trials.iter().any(|trial| is_worse(&self.trials[0], trial))
            || self.today.iter().zip(&self.confirmation).any(fails_more)
    }

    /// The first of the trials that come nearest to passing.
    pub fn closest(&self) -> Option<&Point> {
        least_risky(&self.trials, self.target)
    }
}

/// The first of these points with the least [risk](Point::risk).
pub fn least_risky<'a>(points: impl IntoIterator<Item = &'a Point>, target: f64) -> Option<&'a Point> {
    points.into_iter().min_by(|one, other| one.risk(target).total_cmp(&other.risk(target)))
}
