//! Keeps several runs at once within the limit on memory.

use std::sync::{Condvar, Mutex, PoisonError};

use asgsim_scenario::{Footprint, Scenario};

use crate::run::run_within;
use crate::{Observer, Outcome, RunError};

/// Lets threads make runs side by side in the memory that one run may take.
///
/// A run starts with an equal share. If it outgrows that, it starts again once there is room for twice as much. So large
/// runs take turns, and every result is the same for any number of threads.
pub struct MemoryBudget {
    shares: u64,
    supply: Mutex<Supply>,
    given_back: Condvar,
}

struct Supply {
    free_shares: u64,
    /// A notification is a system call even if nobody waits, and that would slow short runs down.
    threads_waiting: usize,
}

impl MemoryBudget {
    /// Divides the memory among so many threads.
    pub fn among(threads: usize) -> Self {
        let shares = threads.max(1) as u64;
        Self {
            shares,
            supply: Mutex::new(Supply { free_shares: shares, threads_waiting: 0 }),
            given_back: Condvar::new(),
        }
    }

    /// As [`run_seeded`](crate::run_seeded), with a new observer for each try. Returns the one that saw the whole run.
    pub fn run<O: Observer>(
        &self,
        scenario: &Scenario,
        seed: u64,
        new_observer: impl Fn() -> O,
    ) -> Result<(Outcome, O), RunError> {
        let limit = |shares| Footprint::LIMIT.part(shares, self.shares);
        let mut shares = 1;
        loop {
            let is_last_try = shares == self.shares;
            if is_last_try || scenario.footprint <= limit(shares) {
                let (_lease, mut observer) = (self.lease(shares), new_observer());
                match run_within(limit(shares), scenario, seed, &mut observer) {
                    Err(
                        RunError::TooMuchWork { .. }
                        | RunError::TooManyInstances { .. }
                        | RunError::TooManyEvents { .. },
                    ) if !is_last_try => {}
                    ended => return ended.map(|outcome| (outcome, observer)),
                }
            }
            shares = (2 * shares).min(self.shares);
        }
    }

    fn lease(&self, shares: u64) -> Lease<'_> {
        let mut supply = self.supply.lock().unwrap_or_else(PoisonError::into_inner);
        supply.threads_waiting += 1;
        supply =
            self.given_back.wait_while(supply, |it| it.free_shares < shares).unwrap_or_else(PoisonError::into_inner);
        supply.threads_waiting -= 1;
        supply.free_shares -= shares;
        Lease { memory: self, shares }
    }
}

/// Gives its shares back when it is dropped, so that a panic in one run does not leave the others waiting.
struct Lease<'a> {
    memory: &'a MemoryBudget,
    shares: u64,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut supply = self.memory.supply.lock().unwrap_or_else(PoisonError::into_inner);
        supply.free_shares += self.shares;
        if supply.threads_waiting > 0 {
            self.memory.given_back.notify_all();
        }
    }
}
