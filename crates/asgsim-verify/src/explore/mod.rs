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

mod actions;
mod coverage;
mod intent;
mod log;
mod moments;
mod recurrence;
mod runner;
mod search;
mod shrink;
mod snapshot;
mod trial;
mod unreached;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use asgsim_engine::{Observer, ObserverFactory, RunError};
use asgsim_pool::{Pool, Task};
use asgsim_scenario::{Action, Scenario};
pub use coverage::Coverage;
use proptest::strategy::ValueTree;
pub use recurrence::Recurrence;
use runner::CaseRunner;
use search::Search;
pub use trial::Check;
use trial::{Ending, Invariants};
pub use unreached::{Unreached, UnreachedEndings};

use crate::{Invariant, Violation};

/// A search of one scenario, within the limits of its `[explore]` table.
#[derive(Clone)]
pub struct Explorer<'a> {
    scenario: &'a Scenario,
    invariants: Invariants,
    policy: Option<ObserverFactory>,
    pool: Pool,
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
    /// If the check is an invariant, when and how it is first broken.
    pub violation: Option<Violation>,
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
        Self {
            scenario,
            invariants: Invariants::default(),
            policy: None,
            pool: Pool::new(None),
            ran: &|| (),
            interrupted: &|| false,
        }
    }

    /// Uses so many threads, or one for each core. It changes no result.
    #[must_use]
    pub fn jobs(self, jobs: Option<NonZeroUsize>) -> Self {
        Self { pool: Pool::new(jobs), ..self }
    }

    /// Also looks for a run that breaks an invariant of your own. Each run checks a clone of it.
    #[must_use]
    pub fn with_invariant(self, invariant: impl Invariant + 'static) -> Self {
        Self { invariants: self.invariants.with_invariant(invariant), ..self }
    }

    /// Has `policy` [answer](Observer::ask_policy) wherever the group asks its custom termination policy.
    ///
    /// Each run is observed by a clone of it. Shrinking repeats runs, so its answers must follow from that run alone.
    #[must_use]
    pub fn with_policy(self, policy: impl Observer + Clone + Send + Sync + 'static) -> Self {
        Self { policy: Some(ObserverFactory::new(policy)), ..self }
    }

    /// Calls `ran` after each case, and stops once `interrupted`, which must then stay true. Every thread calls both.
    #[must_use]
    pub fn watched(self, ran: &'a (dyn Fn() + Sync), interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { ran, interrupted, ..self }
    }

    /// Tries so many cases, of which the first is the scenario as it is. It is an error only if that one cannot run.
    pub fn explore(&self, runs: u64) -> Result<Exploration, RunError> {
        let search = Search::new(self)?;
        let (mut coverage, mut failed) = (search.empty_coverage(), None);
        let seed = self.scenario.seed;
        if let Ending::Finished(plain) = trial::run(&search, self.scenario, seed, &[], 0, self.interrupted)? {
            coverage.merge(&plain.log.reached);
            coverage.cases = 1;
            failed = plain.counterexample(None, seed, &[]).map(|found| (0, found));
            (self.ran)();
        }
        if failed.is_none() {
            failed = self.first_failure(&search, runs, &mut coverage);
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

    /// Tries the cases after the first, and adds those that pass to the `total`. Returns the lowest that fails.
    fn first_failure(&self, search: &Search<'_>, runs: u64, total: &mut Coverage) -> Option<(u64, Counterexample)> {
        // These are kept apart from the pool's results, so that one is not lost if an earlier case is interrupted.
        let failures = Mutex::new(Vec::new());
        let try_case = |task: &Task<'_>| {
            let (case, mut runner) = (task.index(), CaseRunner::new(search));
            let is_cancelled = || (self.interrupted)() || task.is_cancelled();
            if let Some(found) = runner.try_case(case, &search.intents(case).current(), None, &is_cancelled) {
                failures.lock().unwrap_or_else(PoisonError::into_inner).push((case, found));
                return Some(Err(()));
            }
            (self.ran)();
            (!is_cancelled()).then_some(Ok(Coverage { cases: 1, ..runner.coverage }))
        };
        _ = self.pool.map_in_order(1..runs, try_case, |coverage| {
            total.merge(&coverage);
            Ok(ControlFlow::Continue(()))
        });
        failures.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().min_by_key(|(case, _)| *case)
    }
}
