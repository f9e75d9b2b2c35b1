//! Makes runs on many threads, and hands them over in order.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

use asgsim_engine::event::{Machine, RunPhase};
use asgsim_engine::{Event, EventKind, MemoryBudget, Observer, ObserverFactory};
use asgsim_pool::{Pool, Task};
use asgsim_scenario::Time;
use asgsim_verify::Checker;

use crate::{Error, Grid, Row};

/// At each point, the first run and then one in so many is checked against the invariants, which slows a run down.
const CHECKED_EVERY: u64 = 64;

/// What the sample of runs is checked by.
#[derive(Clone, Default)]
pub(crate) struct SampleChecker(pub Checker);

impl fmt::Debug for SampleChecker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SampleChecker").finish_non_exhaustive()
    }
}

/// Follows a study from outside. Every thread calls it.
pub trait Watcher: Sync {
    /// Is called when a run has finished.
    fn ran(&self) {}

    /// Whether to stop. It is asked very often, and once true it must stay so.
    fn interrupted(&self) -> bool {
        false
    }
}

impl Watcher for () {}

/// The threads that a study runs on. By default there is one for each core, and nobody watches.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pool: Pool,
    watcher: &'a dyn Watcher,
}

impl Default for Runner<'_> {
    fn default() -> Self {
        Self::new(None, &())
    }
}

impl<'a> Runner<'a> {
    /// A runner with so many threads, or one for each core.
    pub fn new(jobs: Option<NonZeroUsize>, watcher: &'a dyn Watcher) -> Self {
        Self { pool: Pool::new(jobs), watcher }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.watcher.interrupted()
    }

    /// Gives `each` the runs at these places, in order, until it breaks off or a run fails or is interrupted.
    pub(crate) fn run(
        &self,
        grid: &Grid,
        places: Range<u64>,
        each: impl FnMut(Row) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let locate = |place| {
            let (point, run, _) = grid.plan.locate(place);
            (point, run)
        };
        self.run_located(grid, places, locate, each)
    }

    /// Gives `each` these runs, in order. Each is a point's place and a run's number. Returns whether all were made.
    pub(crate) fn run_listed(
        &self,
        grid: &Grid,
        runs: &[(usize, u64)],
        mut each: impl FnMut(Row),
    ) -> Result<bool, Error> {
        let mut made = 0;
        let take = |row| {
            made += 1;
            each(row);
            Ok(ControlFlow::Continue(()))
        };
        self.run_located(grid, 0..runs.len() as u64, |place| runs[place as usize], take)?;
        Ok(made == runs.len())
    }

    fn run_located(
        &self,
        grid: &Grid,
        places: Range<u64>,
        locate: impl Fn(u64) -> (usize, u64) + Sync,
        each: impl FnMut(Row) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let memory = MemoryBudget::among((places.end - places.start).min(self.pool.threads() as u64) as usize);
        let run = |task: &Task<'_>| {
            let is_cancelled = || self.watcher.interrupted() || task.is_cancelled();
            let row = run_one(grid, locate(task.index()), &memory, &is_cancelled)?;
            self.watcher.ran();
            Some(row)
        };
        self.pool.map_in_order(places, run, each)
    }
}

/// Ends a run early once it is cancelled, and notes whether a drain outlasted its duration, which no metric says.
struct RunMonitor<F> {
    is_cancelled: F,
    cut_short: bool,
    end: Time,
    drained_past_end: bool,
}

impl<F: Fn() -> bool> Observer for RunMonitor<F> {
    fn observe(&mut self, event: &Event) {
        match event.kind {
            EventKind::Run { phase: RunPhase::Stopped } => self.end = event.t,
            EventKind::Machine { to: Machine::ShuttingDown | Machine::Stopped, .. } => {
                self.drained_past_end |= event.t > self.end;
            }
            _ => {}
        }
    }

    fn keep_going(&mut self, _: Time) -> bool {
        self.cut_short |= (self.is_cancelled)();
        !self.cut_short
    }
}

fn run_one(
    grid: &Grid,
    (point, run): (usize, u64),
    memory: &MemoryBudget,
    is_cancelled: &impl Fn() -> bool,
) -> Option<Result<Row, Error>> {
    if is_cancelled() {
        return None;
    }
    let seed = grid.plan.about.seed.wrapping_add(run);
    let checker = || run.is_multiple_of(CHECKED_EVERY).then(|| grid.checker.0.clone());
    let monitor = || RunMonitor { is_cancelled, cut_short: false, end: Time::NEVER, drained_past_end: false };
    // The policy comes first, so that if it interrupts the study, the monitor sees that in the same step.
    let observers = || (grid.policy.as_ref().map(ObserverFactory::make), monitor(), checker());
    Some(match memory.run(&grid.scenarios[point], seed, observers) {
        Ok((_, (_, monitor, _))) if monitor.cut_short => return None,
        Ok((outcome, (_, monitor, checker))) => {
            if let Some(violations) = checker.map(Checker::finish).filter(|violations| !violations.is_empty()) {
                return Some(Err(Error::Invariant { violations, replay: grid.plan.replay(point, seed) }));
            }
            let mut findings: Vec<_> = outcome.findings.iter().map(|finding| finding.code.to_owned()).collect();
            findings.sort();
            findings.dedup();
            let (passed, drained_past_end) = (outcome.passed(), monitor.drained_past_end);
            let unmeasured = outcome.unjudged.into_iter().filter(|bound| bound.unmeasured.is_some());
            let unmeasured = unmeasured.map(|bound| bound.expectation.metric).collect();
            Ok(Row { point, run, seed, passed, metrics: outcome.metrics, drained_past_end, findings, unmeasured })
        }
        Err(_) if is_cancelled() => return None,
        Err(error) => Err(Error::Run { error, replay: grid.plan.replay(point, seed) }),
    })
}
