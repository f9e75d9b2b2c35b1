//! Finds the smallest value of a key that meets `[expect]` often enough: a coarse scan, a bisection, and steps onward
//! until a value holds on seeds that had no part in the search.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::Span;

use crate::control::ControlPlan;
use crate::error::Stop;
use crate::gate::check_target;
use crate::heartbeats::TunedHook;
use crate::{Axis, Control, Error, Grid, Point, Runner, Search, Settable, Study, Tuning, Verdict, runs_to_show};

/// How often a scan that found nothing looks closer around its best value.
const MOST_REFINEMENTS: usize = 4;

impl Study {
    /// About how many runs [`tune`](Self::tune) makes, if it finds a value and confirms it.
    pub fn runs_to_tune(&self, search: &Search) -> u64 {
        self.runs.saturating_mul(search.tries() + 4)
    }

    /// The files, such as traces, that a search reads besides the scenario.
    pub fn input_files(&self, search: &Search) -> Result<Vec<std::path::PathBuf>, Error> {
        Ok(self.first_point(search)?.input_files().cloned().collect())
    }

    /// Every metric that a search's results will have.
    pub fn metrics(&self, search: &Search) -> Result<Vec<asgsim_scenario::MetricKey>, Error> {
        Ok(self.first_point(search)?.metrics())
    }

    fn first_point(&self, search: &Search) -> Result<Grid, Error> {
        self.grid(&[Axis { key: search.key.clone(), labels: vec![search.label(0)] }])
    }

    /// Looks for the smallest value, or the largest, at which the lower bound of the pass rate reaches `target`.
    pub fn tune(&self, search: &Search, target: f64, runner: &Runner<'_>) -> Result<Tuning, Error> {
        check_target(target)?;
        let mut tuner = Tuner { study: self, search, target, runner, trials: BTreeMap::new(), runs_made: Cell::new(0) };
        let scan = tuner.grid(search.scan())?;
        // A search cannot step over a value. A grid of an invalid one alone gives its error in full.
        if let Some(invalid) = scan.plan.skipped.first() {
            self.grid(&[Axis { key: search.key.clone(), labels: invalid.labels.clone() }])?;
        }
        scan.check_keys_are_modelled()?;
        scan.plan.check_expects()?;
        let (about, scenario) = (scan.plan.about, &scan.scenarios[0]);
        let hook = TunedHook::at(&search.key, &scan.written, scenario);
        let mut tuning = Tuning {
            best: None,
            pass_rate: None,
            verdict: Verdict::TooFewRuns,
            target,
            runs_needed: runs_to_show(target),
            runs_made: 0,
            about,
            largest: search.largest,
            provider_limit: hook.as_ref().map(|hook| hook.limit),
            heartbeat_key: hook.as_ref().map(TunedHook::heartbeat_key),
            confirmation: None,
            today: None,
            fell_short: Vec::new(),
            control: None,
            settable: None,
            reversal: None,
            trials: Vec::new(),
        };
        if self.runs >= tuning.runs_needed {
            tuning.verdict = match tuner.answer(&mut tuning, hook.as_ref()) {
                Ok(verdict) => verdict,
                Err(Stop::Interrupted) => Verdict::Interrupted,
                Err(Stop::Failed(error)) => return Err(error),
            };
        }
        tuning.runs_made = tuner.runs_made.get();
        tuning.trials = tuner.trials.into_values().collect();
        tuning.reversal = reversal(&tuning.trials, target);
        Ok(tuning)
    }
}

/// A value and a later one that does worse: it misses a target that the first reaches, or its whole interval is lower.
fn reversal(trials: &[Point], target: f64) -> Option<(usize, usize)> {
    let mut pairs = (0..trials.len()).flat_map(|later| (0..later).rev().map(move |earlier| (earlier, later)));
    pairs.find(|&(earlier, later)| {
        let (earlier, later) = (&trials[earlier], &trials[later]);
        earlier.reaches(target) && !later.reaches(target) || later.pass_rate.high < earlier.pass_rate.low
    })
}

struct Tuner<'a> {
    study: &'a Study,
    search: &'a Search,
    target: f64,
    runner: &'a Runner<'a>,
    /// What each value gave on the search's seeds, by its rank.
    trials: BTreeMap<u64, Point>,
    runs_made: Cell<u64>,
}

impl Tuner<'_> {
    fn answer(&mut self, tuning: &mut Tuning, hook: Option<&TunedHook>) -> Result<Verdict, Stop> {
        let Some(first) = self.first_that_suffices()? else { return Ok(Verdict::NoValue) };
        let fresh = tuning.about.seed.wrapping_add(self.study.runs);
        let Some((today, best)) = self.first_that_holds(first, fresh, &mut tuning.fell_short)? else {
            return Ok(Verdict::Unconfirmed);
        };
        let (values, pass_rate) = (best.values.clone(), best.pass_rate);
        (tuning.confirmation, tuning.today) = (Some(best), today);
        tuning.trials = self.trials.values().cloned().collect();
        if !tuning.shows_risk() {
            tuning.control = self.control(hook)?;
            if !tuning.control.as_ref().is_some_and(|control| control.shows_effect) {
                return Ok(Verdict::Untested);
            }
        }
        (tuning.best, tuning.pass_rate) = (Some(values), Some(pass_rate));
        if let Some((hook, wait)) = hook.zip(tuning.wait_above_limit()) {
            tuning.settable = self.settable(hook, wait, fresh)?;
        }
        Ok(Verdict::Confirmed)
    }

    fn first_that_suffices(&mut self) -> Result<Option<u64>, Stop> {
        let mut next = self.search.scan();
        for _ in 0..=MOST_REFINEMENTS {
            for rank in next {
                self.suffices(rank)?;
            }
            if let Some((&enough, _)) = self.trials.iter().find(|(_, trial)| trial.reaches(self.target)) {
                let Some((&short, _)) = self.trials.range(..enough).next_back() else { return Ok(Some(enough)) };
                return self.bisect(short, enough).map(Some);
            }
            next = self.around_peak();
        }
        Ok(None)
    }

    /// The first rank after `short` that suffices, given that `enough` does and that there is one change between them.
    fn bisect(&mut self, mut short: u64, mut enough: u64) -> Result<u64, Stop> {
        while enough - short > 1 {
            let middle = self.search.between(short, enough);
            if self.suffices(middle)? { enough = middle } else { short = middle }
        }
        Ok(enough)
    }

    /// Where the pass rate peaks inside the range, the values halfway to the peak's neighbours.
    fn around_peak(&self) -> BTreeSet<u64> {
        let risk = |rank: &u64| self.trials[rank].risk(self.target);
        let peak = self.trials.keys().rev().min_by(|one, other| risk(one).total_cmp(&risk(other)));
        let peak = *peak.expect("the scan came first");
        let Some(after) = self.trials.range(peak + 1..).next() else { return BTreeSet::new() };
        let before = self.trials.range(..peak).next_back();
        before.into_iter().chain([after]).map(|(rank, _)| self.search.between(*rank, peak)).collect()
    }

    /// Steps on from `first` until a value suffices on the fresh seeds too, and gives today's results there and its own.
    ///
    /// All values get the same fresh seeds. Where bolder values only do worse, a value that is too bold then holds only
    /// if the last such value would, which is one chance in 40 at most. New seeds for each would give each that chance.
    fn first_that_holds(
        &mut self,
        first: u64,
        fresh: u64,
        fell_short: &mut Vec<Point>,
    ) -> Result<Option<(Option<Point>, Point)>, Stop> {
        let mut next = Some(first);
        while let Some(rank) = next {
            if self.suffices(rank)? {
                let point = self.run(self.grid([rank])?, Some(fresh))?.remove(0);
                if point.reaches(self.target) {
                    return self.compare_with_current(self.grid([rank])?, fresh).map(Some);
                }
                fell_short.push(point);
            }
            next = self.step_on(first, rank);
        }
        Ok(None)
    }

    /// The rank to try after `from`: about twice as far from `first`, or an earlier one that the search has tried. The
    /// scan tried the end of the range, so the steps lead there.
    fn step_on(&self, first: u64, from: u64) -> Option<u64> {
        let (&tried, _) = self.trials.range(from + 1..).next()?;
        let stride = (from - first).max(1);
        Some(if tried - from <= 2 * stride { tried } else { self.search.between(from, from + 2 * stride) })
    }

    /// How a value from beyond the range fares, if the scenario can be run with one.
    fn control(&self, hook: Option<&TunedHook>) -> Result<Option<Control>, Stop> {
        let Some(plan) = ControlPlan::new(self.study, self.search, hook)? else { return Ok(None) };
        match self.run(plan.grid.clone(), None) {
            Ok(points) => Ok(Some(plan.judge(&points[0], &self.trials[&0], self.target))),
            // The user did not ask for this value, so a run that cannot finish with it is no error of theirs.
            Err(Stop::Failed(Error::Run { .. })) => Ok(None),
            Err(stop) => Err(stop),
        }
    }

    /// The first way to get a `wait` within the provider's limit that reaches the target on the fresh seeds.
    fn settable(&self, hook: &TunedHook, wait: Span, fresh: u64) -> Result<Option<Settable>, Stop> {
        for way in hook.ways_to_wait(wait, self.search.largest) {
            // A scenario that cannot take these keys has no such way, which is no fault of the search's.
            let Ok(grid) = self.study.grid(&hook.axes(way)) else { continue };
            let options = grid.plan.points[0].options().collect::<Vec<_>>().join(" ");
            let (_, point) = self.compare_with_current(grid, fresh)?;
            if point.reaches(self.target) {
                let (heartbeat_timeout, heartbeat_every, gives_up_after) = (hook.limit, way.every, way.gives_up_after);
                return Ok(Some(Settable { heartbeat_timeout, heartbeat_every, gives_up_after, options, point }));
            }
        }
        Ok(None)
    }

    /// The scenario as it stands, and the results of a grid's one point with their difference from it.
    fn compare_with_current(&self, grid: Grid, seed: u64) -> Result<(Option<Point>, Point), Stop> {
        let today = self.study.today(&grid, std::slice::from_ref(&self.search.key));
        let mut points = self.run(today.into_iter().fold(grid, Grid::with_baseline), Some(seed))?;
        let point = points.pop().expect("the value is the last point");
        Ok((points.pop(), point))
    }

    fn suffices(&mut self, rank: u64) -> Result<bool, Stop> {
        if !self.trials.contains_key(&rank) {
            let point = self.run(self.grid([rank])?, None)?.remove(0);
            self.trials.insert(rank, point);
        }
        Ok(self.trials[&rank].reaches(self.target))
    }

    fn grid(&self, ranks: impl IntoIterator<Item = u64>) -> Result<Grid, Error> {
        let labels = ranks.into_iter().map(|rank| self.search.label(rank)).collect();
        self.study.grid(&[Axis { key: self.search.key.clone(), labels }])
    }

    fn run(&self, mut grid: Grid, seed: Option<u64>) -> Result<Vec<Point>, Stop> {
        grid.plan.about.seed = seed.unwrap_or(grid.plan.about.seed);
        let sweep = grid.sweep(self.runner, |_| {})?;
        self.runs_made.update(|runs| runs + sweep.finished_runs());
        if sweep.partial { Err(Stop::Interrupted) } else { Ok(sweep.points) }
    }
}
