//! Replays a counterexample on other seeds, to tell whether its actions or an unlucky seed made it fail.

use super::Counterexample;
use super::runner::CaseRunner;
use super::search::Search;
use super::trial::IsCancelled;

const SEEDS: u64 = 100;
/// Where each run carries heavy traffic.
const FEWER_SEEDS: u64 = 20;

/// How often a counterexample's check fails on other seeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Recurrence {
    /// The seeds on which it was judged.
    pub seeds: u64,
    /// How many of them fail with its actions.
    pub with_actions: u64,
    /// How many of them fail with none added.
    pub without_actions: u64,
    /// Further seeds, on which an added action was refused or went past `[explore]`'s limits.
    pub refused: u64,
    /// Further seeds, on which a run could not be finished.
    pub unfinished: u64,
}

impl Recurrence {
    /// How many seeds were tried, judged or not.
    pub fn tried(&self) -> u64 {
        self.seeds + self.refused + self.unfinished
    }

    /// Whether the actions add few failures: on under half of the seeds, and within two standard deviations of none.
    pub fn is_luck(&self) -> bool {
        let excess = self.with_actions.saturating_sub(self.without_actions);
        2 * excess < self.seeds && excess.pow(2) <= 4 * (self.with_actions + self.without_actions)
    }
}

/// Replays a counterexample on the seeds after its case's, and on no more than `most`.
pub(super) fn measure(
    search: &Search<'_>,
    case: u64,
    found: &Counterexample,
    most: u64,
    stop: IsCancelled<'_>,
) -> Recurrence {
    let (mut runner, mut recurrence) = (CaseRunner::new(search).caching().with_event_limit(0), Recurrence::default());
    let seeds = most.min(if search.approximation.is_some() { FEWER_SEEDS } else { SEEDS });
    for seed in (1..=seeds).map(|later| search.seed(case + later)).take_while(|_| !stop()) {
        let Some(with) = runner.fails(&found.check, seed, &found.added, stop) else { continue };
        let Some(without) = runner.fails(&found.check, seed, &[], stop) else { continue };
        recurrence.seeds += 1;
        recurrence.with_actions += u64::from(with);
        recurrence.without_actions += u64::from(without);
    }
    Recurrence { refused: runner.coverage.refused, unfinished: runner.coverage.unfinished, ..recurrence }
}

#[test]
fn actions_are_blamed_only_for_a_clear_rise_in_failures() {
    let is_luck = |(seeds, with_actions, without_actions)| {
        Recurrence { seeds, with_actions, without_actions, ..Recurrence::default() }.is_luck()
    };
    assert_eq!([(100, 0, 0), (100, 35, 31), (100, 9, 0), (3, 3, 0)].map(is_luck), [true, true, false, false]);
}
