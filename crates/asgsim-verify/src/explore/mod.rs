//! Searches for a sequence of actions under which a scenario breaks its `[expect]` or an invariant.
//!
//! Case *i* has the seed `seed + i`, and a list of intents that proptest draws from that seed. Each intent becomes a
//! plain timed action by a look at the run so far. The lowest failing case is shrunk, whichever thread found it.
//!
//! ```
//! use asgsim_verify::explore::Explorer;
//!
//! let scenario = r#"
//!     duration = "2h"
//!     group = { min_size = 1, max_size = 4, desired_capacity = 2 }
//!     expect = { min_in_service = { min = 2 } }
//! "#.parse()?;
//! let found = Explorer::new(&scenario).explore(100)?.counterexample.unwrap();
//! assert_eq!(found.added.len(), 1);
//! assert!(!asgsim_engine::run(&found.applied_to(&scenario), &mut ())?.passed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coverage;
mod intent;
mod lab;
mod moments;
mod recurrence;
mod repertoire;
mod scene;
mod search;
mod shrink;
mod trial;
mod unreached;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use asgsim_engine::RunError;
use asgsim_scenario::{Action, Scenario};
pub use coverage::Coverage;
use lab::Lab;
use proptest::strategy::ValueTree;
pub use recurrence::Recurrence;
use search::Search;
pub use trial::Check;
use trial::Ending;
pub use unreached::{Unreached, UnreachedEndings};

/// A search of one scenario, within the limits of its `[explore]` table.
#[derive(Clone, Copy)]
pub struct Explorer<'a> {
    scenario: &'a Scenario,
    jobs: Option<NonZeroUsize>,
    ran: &'a (dyn Fn() + Sync),
    interrupted: &'a (dyn Fn() -> bool + Sync),
}

/// What came of a search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exploration {
    /// How many cases were tried, up to and with the first that failed.
    pub runs: u64,
    /// That case, shrunk.
    pub counterexample: Option<Counterexample>,
    /// How often it fails on other seeds, with its actions and without.
    pub recurrence: Option<Recurrence>,
    /// What was tried and reached, if no case failed.
    pub coverage: Option<Coverage>,
    /// Whether it was cut short. A counterexample is then real, but may not be the first or the simplest.
    pub interrupted: bool,
}

/// A seed and some actions under which a check fails.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counterexample {
    /// The check.
    pub check: Check,
    /// The seed.
    pub seed: u64,
    /// The actions, in time order. They follow the scenario's own in its list.
    pub added: Vec<Action>,
}

impl Counterexample {
    /// The scenario that was explored, with this seed and these actions.
    pub fn applied_to(&self, scenario: &Scenario) -> Scenario {
        trial::amended(scenario, self.seed, &self.added)
    }
}

impl<'a> Explorer<'a> {
    /// A search on every core.
    pub fn new(scenario: &'a Scenario) -> Self {
        Self { scenario, jobs: None, ran: &|| (), interrupted: &|| false }
    }

    /// Uses so many threads, or one for each core. It changes no result.
    #[must_use]
    pub fn jobs(self, jobs: Option<NonZeroUsize>) -> Self {
        Self { jobs, ..self }
    }

    /// Calls `ran` after each case, and stops once `interrupted`, which must then stay true. Every thread calls both.
    #[must_use]
    pub fn watched(self, ran: &'a (dyn Fn() + Sync), interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { ran, interrupted, ..self }
    }

    /// Tries so many cases, of which the first is the scenario as it is. It is an error only if that one cannot run.
    pub fn explore(&self, runs: u64) -> Result<Exploration, RunError> {
        let threads = self.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let search = Search::new(self.scenario, threads)?;
        let (mut coverage, mut failed) = (search.no_coverage(), None);
        let seed = self.scenario.seed;
        if let Ending::Finished(plain) = trial::run(self.scenario, seed, &[], &search.memory, self.interrupted)? {
            coverage.add_run(&plain.events);
            coverage.cases = 1;
            failed = plain.broken.first().map(|&check| (0, Counterexample { check, seed, added: Vec::new() }));
            (self.ran)();
        }
        if failed.is_none() {
            failed = self.first_failure(&search, threads, runs, &mut coverage);
        }
        let Some((case, found)) = failed else {
            let (runs, interrupted) = (coverage.cases, (self.interrupted)());
            return Ok(Exploration {
                runs,
                counterexample: None,
                recurrence: None,
                coverage: Some(coverage),
                interrupted,
            });
        };
        let found = shrink::shrink(&search, case, found, self.interrupted);
        Ok(Exploration {
            runs: case + 1,
            recurrence: Some(recurrence::measure(&search, case, &found, runs, self.interrupted)),
            counterexample: Some(found),
            coverage: None,
            interrupted: (self.interrupted)(),
        })
    }

    fn first_failure(
        &self,
        search: &Search<'_>,
        threads: usize,
        runs: u64,
        total: &mut Coverage,
    ) -> Option<(u64, Counterexample)> {
        let (next, lowest_failed) = (AtomicU64::new(1), AtomicU64::new(u64::MAX));
        let work = || {
            let mut lab = Lab::new(search);
            loop {
                let case = next.fetch_add(1, Relaxed);
                // Cases before a failed one go on, so that the answer is the same for any number of threads.
                let unwanted = || (self.interrupted)() || lowest_failed.load(Relaxed) < case;
                if case >= runs || unwanted() {
                    return (lab.coverage, None);
                }
                if let Some(found) = lab.play(case, &search.intents(case).current(), None, &unwanted) {
                    lowest_failed.fetch_min(case, Relaxed);
                    return (lab.coverage, Some((case, found)));
                }
                lab.coverage.cases += u64::from(!unwanted());
                (self.ran)();
            }
        };
        let shares: Vec<_> = thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let others: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
            let joined =
                others.into_iter().map(|other| other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            [work()].into_iter().chain(joined).collect()
        });
        shares.iter().for_each(|(coverage, _)| total.merge(coverage));
        shares.into_iter().filter_map(|(_, failed)| failed).min_by_key(|(case, _)| *case)
    }
}
