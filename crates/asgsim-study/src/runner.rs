//! Makes runs on many threads, and hands them over in order.

use std::iter;
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use asgsim_engine::event::{Machine, RunPhase};
use asgsim_engine::{Event, EventKind, MemoryBudget, Observer};
use asgsim_scenario::Time;

use crate::{Error, Grid, Row, limits};

/// Runs that each thread makes, on average, before all wait for the slowest. It bounds the results that are held.
const BATCH: usize = 1024;

/// Follows a study from outside. Every thread calls it.
pub trait Watcher: Sync {
    /// Hears that a run has finished.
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
    jobs: usize,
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
        let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self { jobs: jobs.min(limits::JOBS), watcher }
    }

    /// Gives `each` the runs at these places, in order, until it breaks off or a run fails or is interrupted.
    pub(crate) fn run(
        &self,
        grid: &Grid,
        places: Range<u64>,
        mut each: impl FnMut(Row) -> Handled,
    ) -> Result<(), Error> {
        let size = BATCH * self.jobs.min(64);
        for start in places.clone().step_by(size) {
            if self.batch(grid, start..places.end.min(start + size as u64), &mut each)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// The calling thread makes runs too, and between them hands over those that are ready. So a reader sees the first
    /// rows at once, and can stop the rest from being made.
    fn batch(&self, grid: &Grid, places: Range<u64>, each: &mut impl FnMut(Row) -> Handled) -> Handled {
        let results: Vec<_> = places.clone().map(|_| Mutex::new(None)).collect();
        let result = |index: usize| Some(results.get(index)?.lock().unwrap_or_else(PoisonError::into_inner));
        let (next, last_wanted) = (AtomicUsize::new(0), AtomicU64::new(u64::MAX));
        let threads = self.jobs.min(results.len());
        let memory = MemoryBudget::among(threads);
        let run_next = || {
            let index = Some(next.fetch_add(1, Relaxed)).filter(|index| *index < results.len())?;
            let place = places.start + index as u64;
            let unwanted = || self.watcher.interrupted() || last_wanted.load(Relaxed) < place;
            let ran = run_one(grid, place, &memory, &unwanted)?;
            // Runs before a failed one go on, so that the error is the same for any number of threads.
            if ran.is_err() {
                last_wanted.fetch_min(place, Relaxed);
            }
            *result(index)? = Some(ran);
            self.watcher.ran();
            Some(())
        };
        let mut handed = 0;
        let mut hand_over = || -> Handled {
            while let Some(row) = result(handed).and_then(|mut slot| slot.take()) {
                handed += 1;
                if each(row?)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        let stopped = thread::scope(|scope| {
            for _ in 1..threads {
                // If the system refuses a thread, the others do its share.
                _ = thread::Builder::new().spawn_scoped(scope, || iter::from_fn(run_next).count());
            }
            let mut handled = iter::from_fn(run_next).map(|()| hand_over());
            let stopped = handled.find(|handled| !matches!(handled, Ok(ControlFlow::Continue(()))));
            stopped.inspect(|_| last_wanted.store(0, Relaxed))
        });
        let handled = stopped.unwrap_or_else(hand_over)?;
        // Runs beyond a gap are dropped: the quick ones would be overrepresented.
        Ok(if handed < results.len() { ControlFlow::Break(()) } else { handled })
    }
}

/// Whether whoever was given a run wants the next.
type Handled = Result<ControlFlow<()>, Error>;

/// Ends a run early once it is unwanted, and notes what its metrics do not tell.
struct Minder<F> {
    unwanted: F,
    cut_short: bool,
    end: Time,
    drained_past_end: bool,
}

impl<F: Fn() -> bool> Observer for Minder<F> {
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
        self.cut_short |= (self.unwanted)();
        !self.cut_short
    }
}

fn run_one(grid: &Grid, place: u64, memory: &MemoryBudget, unwanted: &impl Fn() -> bool) -> Option<Result<Row, Error>> {
    if unwanted() {
        return None;
    }
    let (point, run, seed) = grid.plan.locate(place);
    let minder = || Minder { unwanted, cut_short: false, end: Time::NEVER, drained_past_end: false };
    Some(match memory.run(&grid.scenarios[point], seed, minder) {
        Ok((_, minder)) if minder.cut_short => return None,
        Ok((outcome, minder)) => {
            let mut findings: Vec<_> = outcome.findings.iter().map(|finding| finding.code.to_owned()).collect();
            findings.sort();
            findings.dedup();
            let (passed, drained_past_end) = (outcome.passed(), minder.drained_past_end);
            Ok(Row { point, run, seed, passed, metrics: outcome.metrics, drained_past_end, findings })
        }
        Err(_) if unwanted() => return None,
        Err(error) => Err(Error::Run { error, replay: grid.plan.replay(point, seed) }),
    })
}
