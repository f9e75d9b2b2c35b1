//! A study's points, each checked before any is run.

use std::collections::BTreeSet;
use std::iter;
use std::ops::ControlFlow;
use std::path::PathBuf;

use asgsim_engine::{Observer, ObserverFactory};
use asgsim_scenario::{
    AlarmMetric, Document, Expectation, Finding, Invalid, Metric, MetricKey, Override, Scenario, Source, shell_quoted,
};
use asgsim_verify::Invariant;
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::runner::SampleChecker;
use crate::tally::Tally;
use crate::{About, Axis, Error, InvalidPoint, Note, Replay, Row, Runner, Sweep, limits, startup, values};

/// A scenario, and how often to run each variant of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Study {
    /// The scenario before any key is varied.
    pub document: Document,
    /// Runs at each point.
    pub runs: u64,
    /// The first run's seed, in place of the scenario's.
    pub seed: Option<u64>,
    /// The words of a command that runs the scenario, to which a replay adds `--set` and `--seed`.
    pub command: Vec<String>,
    policy: Option<ObserverFactory>,
    checker: SampleChecker,
}

/// Every valid combination of some keys' values, ready to run.
#[derive(Clone, Debug)]
pub struct Grid {
    pub(crate) plan: Plan,
    pub(crate) axes: Vec<Axis>,
    pub(crate) scenarios: Vec<Scenario>,
    /// The scenario's keys at the first point.
    pub(crate) written: serde_json::Value,
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) policy: Option<ObserverFactory>,
    pub(crate) checker: SampleChecker,
}

/// All that a sweep's result says besides what the runs measured. Shards hold it, so a new member needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub about: About,
    pub command: Vec<String>,
    pub points: Vec<Variant>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<InvalidPoint>,
    /// The metrics that any point has for one workload or app. Shards of 0.1.0 have none.
    #[serde(default, rename = "workload_metrics")]
    pub named_metrics: Vec<MetricKey>,
    /// The rate that each point must show. It is asked of a result, so shards leave it to their merge.
    #[serde(skip)]
    pub pass_rate: Option<f64>,
}

/// A point that has not been run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variant {
    /// `KEY=VALUE` for each change to the scenario.
    pub settings: Vec<String>,
    pub labels: Vec<String>,
    pub values: IndexMap<String, serde_json::Value>,
    pub findings: Vec<Note>,
    /// Shards of 0.1.0 do not hold the bounds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<Expectation>,
    /// The command that runs it, if that is not the plan's, as for one side of a comparison.
    #[serde(skip)]
    pub command: Option<Vec<String>>,
}

impl Study {
    /// A study with so many runs at each point, from the scenario's own seed.
    pub fn new(document: Document, runs: u64) -> Self {
        let command = ["asgsim", "run", "FILE"].map(String::from).into();
        Self { document, runs, seed: None, command, policy: None, checker: SampleChecker::default() }
    }

    /// Overrides keys in its scenario, and in its command too.
    pub fn set(&mut self, overrides: &[Override]) -> Result<(), Invalid> {
        self.document.set(overrides)?;
        self.command.extend(overrides.iter().flat_map(Override::words));
        Ok(())
    }

    /// Holds the runs that are checked against asgsim's own invariants to this one too. They are the first at each point,
    /// and then one in 64.
    #[must_use]
    pub fn with_invariant(self, invariant: impl Invariant + 'static) -> Self {
        Self { checker: SampleChecker(self.checker.0.with_invariant(invariant)), ..self }
    }

    /// Has `policy` [answer](Observer::ask_policy) wherever the group asks its custom termination policy.
    ///
    /// Each run is observed by a clone of it. The results repeat if its answers follow from that run alone.
    #[must_use]
    pub fn with_policy(self, policy: impl Observer + Clone + Send + Sync + 'static) -> Self {
        Self { policy: Some(ObserverFactory::new(policy)), ..self }
    }

    /// Checks the scenario at every combination of the axes' values. With no axis, the one point is the scenario itself.
    ///
    /// A combination that is not valid is skipped, unless all are.
    pub fn grid(&self, axes: &[Axis]) -> Result<Grid, Error> {
        let grid = self.valid_points(axes)?;
        startup::require_if_health_checks_vary(axes, &grid.scenarios)?;
        grid.check_policy_is_asked()?;
        Ok(grid)
    }

    pub(crate) fn valid_points(&self, axes: &[Axis]) -> Result<Grid, Error> {
        self.check_size(axes)?;
        let keys: Vec<_> = axes.iter().map(|axis| axis.key.clone()).collect();
        check_distinct(&keys)?;
        let combinations = axes.iter().fold(vec![Vec::new()], |sofar: Vec<Vec<String>>, axis| {
            let longer = |start: Vec<String>| {
                axis.labels.iter().map(move |last| [&start[..], std::slice::from_ref(last)].concat())
            };
            sofar.into_iter().flat_map(longer).collect()
        });
        let (mut points, mut scenarios, mut files) = (Vec::new(), Vec::new(), BTreeSet::new());
        let (size, mut skipped, mut first_error, mut written) = (combinations.len(), Vec::new(), None, None);
        for labels in combinations {
            let settings: Vec<_> = keys.iter().zip(&labels).map(|(key, label)| format!("{key}={label}")).collect();
            // A value that cannot be read is a typing mistake, so it is refused and not skipped.
            let document =
                self.vary(&settings).map_err(|invalid| Error::Invalid { settings: settings.clone(), invalid })?;
            let scenario = match document.runnable() {
                Ok(scenario) => scenario,
                Err(invalid) if document.file().is_err() => return Err(Error::Invalid { settings, invalid }),
                Err(invalid) => {
                    let problem = invalid.first_problem();
                    skipped.push(InvalidPoint { labels, problem });
                    first_error.get_or_insert(Error::Invalid { settings, invalid });
                    continue;
                }
            };
            check_memory(size, &scenario)?;
            let read = values::as_read(&document);
            let values = keys.iter().cloned().zip(labels.iter().map(|label| values::of_label(label, &read))).collect();
            written.get_or_insert(read);
            let findings = asgsim_scenario::findings(&scenario).into_iter();
            let findings = findings.filter(|finding| self.heeds(finding)).map(Note::from).collect();
            files.extend(document.input_files());
            let expect = scenario.expect.iter().cloned().chain(scenario.implied_expectations()).collect();
            points.push(Variant { settings, labels, values, findings, expect, command: None });
            scenarios.push(scenario);
        }
        if let Some(error) = first_error.filter(|_| points.is_empty()) {
            return Err(error);
        }
        let expected: IndexSet<_> = scenarios.iter().flat_map(|it| &it.expect).map(|it| it.metric.clone()).collect();
        let named_metrics: IndexSet<_> = scenarios.iter().flat_map(Scenario::named_metrics).collect();
        let named_metrics = named_metrics.into_iter().collect();
        let about = About {
            group: scenarios[0].group.name.to_string(),
            keys,
            seed: self.seed.unwrap_or(scenarios[0].seed),
            runs: self.runs,
            expected: expected.into_iter().collect(),
            ecs: scenarios.iter().any(|scenario| scenario.ecs.is_some()),
        };
        Ok(Grid {
            plan: Plan { about, command: self.command.clone(), points, skipped, named_metrics, pass_rate: None },
            axes: axes.into(),
            scenarios,
            written: written.unwrap_or_default(),
            files,
            policy: self.policy.clone(),
            checker: self.checker.clone(),
        })
    }

    /// Whether a finding applies. The one about an unanswered custom policy does not, if the study has a policy.
    pub(crate) fn heeds(&self, finding: &Finding) -> bool {
        self.policy.is_none() || finding.code != Finding::UNANSWERED_POLICY
    }

    fn vary(&self, settings: &[String]) -> Result<Document, Invalid> {
        let parsed = |setting: &String| setting.parse::<Override>().expect("an axis checks its values");
        let mut document = self.document.clone();
        document.set(&settings.iter().map(parsed).collect::<Vec<_>>())?;
        Ok(document)
    }

    fn check_size(&self, axes: &[Axis]) -> Result<(), Error> {
        let (runs, points) = (self.runs, axes.iter().map(|axis| axis.labels.len()).fold(1, usize::saturating_mul));
        let (message, help) = if !(1..=limits::RUNS).contains(&runs) {
            (format!("a point takes from 1 to {} runs, not {runs}", limits::RUNS), "change --runs")
        } else if points > limits::POINTS {
            (format!("the grid has {points} points, past the limit of {}", limits::POINTS), "vary fewer values")
        } else if points as u64 * runs > limits::TOTAL_RUNS {
            let limit = limits::TOTAL_RUNS;
            (format!("{points} points of {runs} runs are past the limit of {limit} runs"), "lower --runs")
        } else {
            return Ok(());
        };
        Err(Error::refused(message, help))
    }
}

/// Refuses a grid of so many points, if each were to hold a scenario as large as this.
fn check_memory(points: usize, scenario: &Scenario) -> Result<(), Error> {
    // A time or a reading is far smaller than a table of keys.
    const SMALL_ENTRIES_TO_ONE: usize = 20;
    let written = scenario.workloads.iter().filter(|workload| workload.file.is_none());
    let times = written.map(|workload| match &workload.source {
        Source::Arrivals(times) => times.len(),
        Source::Rates(steps) => steps.len(),
        Source::Counts(_) => 0,
    });
    let readings = scenario.all_alarms().map(|alarm| match &alarm.metric {
        AlarmMetric::Signal(signal) => signal.points.len(),
        _ => 0,
    });
    let tables =
        scenario.instances.len() + scenario.actions.len() + scenario.scheduled_actions.len() + scenario.faults.len();
    // A point's estimates of one metric take about half of what a table does.
    let estimates = scenario.named_metrics().count() / 2;
    let entries = tables
        + estimates
        + scenario.all_alarms().count()
        + times.chain(readings).sum::<usize>() / SMALL_ENTRIES_TO_ONE;
    if points > 1 && points * entries > limits::LIST_ENTRIES {
        let limit = limits::LIST_ENTRIES;
        let message =
            format!("{points} points with {entries} entries in their lists are past the limit of {limit} entries");
        return Err(Error::refused(message, "vary fewer values, or list fewer instances and actions"));
    }
    Ok(())
}

/// A later key must not undo an earlier one, or points would differ only in their labels.
fn check_distinct(keys: &[String]) -> Result<(), Error> {
    for (index, later) in keys.iter().enumerate() {
        if keys[..index].contains(later) {
            return Err(Error::refused(format!("`{later}` is varied twice"), "list its values in one --vary"));
        }
        if let Some(inner) = keys[..index].iter().find(|key| key.starts_with(&format!("{later}."))) {
            return Err(Error::refused(format!("varying `{later}` would undo `{inner}`"), "vary the table first"));
        }
    }
    Ok(())
}

impl Grid {
    pub(crate) fn check_policy_is_asked(&self) -> Result<(), Error> {
        if self.policy.is_none() || self.scenarios.iter().any(Scenario::has_custom_policy) {
            return Ok(());
        }
        Err(Error::refused(
            "the group has no custom policy at any point, so the one that was given would never be asked",
            "put \"Custom\" first in `termination_policies`, or \"CustomPolicy\" first in `removal_policies`",
        ))
    }

    /// A search of a key that no run reads would recommend its boldest value.
    pub(crate) fn check_keys_are_modelled(&self) -> Result<(), Error> {
        let is_ignored = |key: &&String| self.scenarios.iter().all(|scenario| scenario.ignores(key));
        let Some(key) = self.keys().iter().find(is_ignored) else { return Ok(()) };
        let message = format!("`{key}` is read but not modelled, so every value would give the same runs");
        Err(Error::refused(message, "`asgsim check` says what a run does in its place"))
    }

    /// A grid of one of its points.
    pub(crate) fn only(&self, point: usize) -> Self {
        let Plan { about, command, points, named_metrics, .. } = &self.plan;
        let plan = Plan {
            about: about.clone(),
            command: command.clone(),
            points: vec![points[point].clone()],
            skipped: Vec::new(),
            named_metrics: named_metrics.clone(),
            pass_rate: None,
        };
        Self {
            plan,
            axes: self.axes.clone(),
            scenarios: vec![self.scenarios[point].clone()],
            written: self.written.clone(),
            files: self.files.clone(),
            policy: self.policy.clone(),
            checker: self.checker.clone(),
        }
    }

    /// Puts the points of `first` before its own, so that its differences are from them.
    pub(crate) fn with_baseline(mut self, mut first: Self) -> Self {
        fn unite(own: &mut Vec<MetricKey>, others: Vec<MetricKey>) {
            *own = own.drain(..).chain(others).collect::<IndexSet<_>>().into_iter().collect();
        }
        unite(&mut self.plan.named_metrics, first.plan.named_metrics);
        unite(&mut self.plan.about.expected, first.plan.about.expected);
        first.plan.points.iter_mut().for_each(|point| point.command = Some(first.plan.command.clone()));
        self.plan.points.splice(..0, first.plan.points);
        self.scenarios.splice(..0, first.scenarios);
        self.files.extend(first.files);
        self
    }

    /// How many runs it has in all.
    pub fn total_runs(&self) -> u64 {
        self.plan.total_runs()
    }

    /// The traces and files of arrivals that its points read.
    pub fn input_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter()
    }

    /// The varied keys.
    pub fn keys(&self) -> &[String] {
        &self.plan.about.keys
    }

    /// Every metric that its results will have.
    pub fn metrics(&self) -> Vec<MetricKey> {
        self.plan.metrics()
    }

    /// Gives its sweep a [`Gate`](crate::Gate) at this pass rate. A point that expects nothing is refused.
    pub fn require_pass_rate(&mut self, target: f64) -> Result<(), Error> {
        self.plan.require_pass_rate(target)
    }

    /// Makes every run and sums them up. `each` gets them in order: run 0 of every point, then run 1.
    pub fn sweep(&self, runner: &Runner<'_>, mut each: impl FnMut(Finished<'_>)) -> Result<Sweep, Error> {
        self.sweep_until(runner, |run| {
            each(run);
            ControlFlow::Continue(())
        })
    }

    /// As [`sweep`](Self::sweep), until `each` breaks off. The result is then partial.
    pub fn sweep_until(
        &self,
        runner: &Runner<'_>,
        mut each: impl FnMut(Finished<'_>) -> ControlFlow<()>,
    ) -> Result<Sweep, Error> {
        let mut tally = Tally::new(&self.plan);
        runner.run(self, 0..self.total_runs(), |row| {
            tally.add(&row);
            Ok(each(self.plan.finished(&row)))
        })?;
        Ok(tally.finish())
    }
}

/// A run, with the values of its point.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Finished<'a> {
    /// Each varied key's value, with times as numbers of seconds.
    pub values: &'a IndexMap<String, serde_json::Value>,
    /// What came of the run.
    pub row: &'a Row,
}

impl Plan {
    pub fn total_runs(&self) -> u64 {
        self.about.runs * self.points.len() as u64
    }

    pub fn metrics(&self) -> Vec<MetricKey> {
        Metric::ALL.iter().map(|&metric| metric.into()).chain(self.named_metrics.iter().cloned()).collect()
    }

    /// The point, run and seed at a place in the order of all runs. Points take turns, so a part is spread over all.
    pub fn locate(&self, place: u64) -> (usize, u64, u64) {
        let (run, point) = (place / self.points.len() as u64, place % self.points.len() as u64);
        (point as usize, run, self.about.seed.wrapping_add(run))
    }

    pub fn finished<'a>(&'a self, row: &'a Row) -> Finished<'a> {
        Finished { values: &self.points[row.point].values, row }
    }

    pub fn replay(&self, point: usize, seed: u64) -> Replay {
        let point = &self.points[point];
        let words = point.command.as_ref().unwrap_or(&self.command).iter().map(|word| shell_quoted(word));
        let words = words.chain(point.options());
        let command = words.chain(iter::once(format!("--seed {seed}"))).collect::<Vec<_>>().join(" ");
        Replay { seed, command }
    }
}

impl Variant {
    /// A `--set` option for each of its settings, quoted for a shell.
    pub fn options(&self) -> impl Iterator<Item = String> {
        self.settings.iter().map(|setting| format!("--set {}", shell_quoted(setting)))
    }
}
