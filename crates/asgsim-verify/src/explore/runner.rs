//! From a case's intents to its actions, one run at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use asgsim_scenario::{Action, Scenario};

use super::intent::Intent;
use super::search::Search;
use super::trial::{self, Ending, IsCancelled, PastRun, Trial};
use super::{Check, Counterexample, Coverage};

/// Past this, the oldest runs are forgotten, and made again if they are needed.
pub(super) const MOST_CACHED_EVENTS: usize = 1_000_000;

/// A run with more events than this keeps none. It is made again, as far as needed, to choose an action. The limit
/// follows the size of the fleet, so that only a long run pays for being made again, and not a large one.
fn event_limit(scenario: &Scenario) -> usize {
    (8 * scenario.footprint.in_events()).clamp(100_000, MOST_CACHED_EVENTS / 2)
}

/// Makes the runs of a case, and can cache them.
pub(super) struct CaseRunner<'a> {
    search: &'a Search<'a>,
    pub coverage: Coverage,
    /// The latest runs, newest first.
    recent: VecDeque<(RunKey, Option<Rc<Trial>>)>,
    cache_size: usize,
    /// How many events a run may keep.
    room: usize,
}

/// All that decides a run: whether it is of the approximation, its seed, and the actions added.
type RunKey = (bool, u64, Vec<Action>);

impl<'a> CaseRunner<'a> {
    pub fn new(search: &'a Search<'a>) -> Self {
        Self {
            search,
            coverage: search.empty_coverage(),
            recent: VecDeque::new(),
            cache_size: 0,
            room: event_limit(search.scenario),
        }
    }

    /// Caches two cases' worth of runs, since most steps of shrinking change an intent but not its action.
    pub fn caching(self) -> Self {
        Self { cache_size: 2 * (self.search.scenario.explore.max_actions as usize + 2), ..self }
    }

    /// Lets each run keep so many events. It changes no result.
    pub fn with_event_limit(self, room: usize) -> Self {
        Self { room, ..self }
    }

    /// Adds an action for each intent, and says whether the check that is `sought` fails or, if none is, any does.
    pub fn try_case(
        &mut self,
        case: u64,
        intents: &[Intent],
        sought: Option<&Check>,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Counterexample> {
        let seed = self.search.seed(case);
        let fails = |trial: &Trial| trial.counterexample(sought, seed, &[]).is_some();
        let approximated = self.search.approximation.as_ref().and_then(|approximation| {
            let (added, _) = self.build(Some(approximation), seed, intents, |_| false, is_cancelled)?;
            self.run(None, seed, &added, is_cancelled).map(|trial| (added, trial))
        });
        // With no approximation, or where its actions do not suit the real scenario, each run is checked and is also
        // used to choose the next action.
        let (added, trial) = approximated.or_else(|| self.build(None, seed, intents, fails, is_cancelled))?;
        self.coverage.add_actions(&added);
        trial.counterexample(sought, seed, &added)
    }

    /// Whether a check fails with just these actions, unless the run has no result.
    pub fn fails(&mut self, check: &Check, seed: u64, added: &[Action], is_cancelled: IsCancelled<'_>) -> Option<bool> {
        self.run(None, seed, added, is_cancelled).map(|trial| trial.counterexample(Some(check), seed, added).is_some())
    }

    /// The counterexample that just these actions make, if the check fails with them.
    pub fn replay(
        &mut self,
        check: &Check,
        seed: u64,
        added: &[Action],
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Counterexample> {
        self.run(None, seed, added, is_cancelled)?.counterexample(Some(check), seed, added)
    }

    /// Adds actions until the intents end or a run is `enough`. Gives them in time order, and their run.
    fn build(
        &mut self,
        approximation: Option<&Scenario>,
        seed: u64,
        intents: &[Intent],
        enough: impl Fn(&Trial) -> bool,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<(Vec<Action>, Rc<Trial>)> {
        let (mut added, mut last) = (Vec::new(), None);
        let mut latest = self.run(approximation, seed, &added, is_cancelled)?;
        for intent in intents {
            if enough(&latest) || is_cancelled() {
                break;
            }
            let (search, scenario) = (self.search, approximation.unwrap_or(self.search.scenario));
            let run = PastRun { trial: &latest, search, scenario, seed, added: &added, is_cancelled };
            let Some(action) = search.resolve(intent, &run, last) else { continue };
            let (at, mut more) = (action.at, added.clone());
            more.insert(added.partition_point(|other| other.at <= at), action);
            if let Some(trial) = self.run(approximation, seed, &more, is_cancelled) {
                (latest, added, last) = (trial, more, Some(at));
            }
        }
        Some((added, latest))
    }

    /// The run with these actions, of the `approximation` or else the scenario, unless it has no result.
    fn run(
        &mut self,
        approximation: Option<&Scenario>,
        seed: u64,
        added: &[Action],
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Rc<Trial>> {
        let key = (approximation.is_some(), seed, added.to_vec());
        let known = self.recent.iter().position(|(past, _)| *past == key).and_then(|at| self.recent.remove(at));
        let trial = known.map_or_else(|| self.simulate(approximation, seed, added, is_cancelled), |(_, trial)| trial);
        self.recent.push_front((key, trial.clone()));
        self.recent.truncate(self.cache_size);
        let events = |(_, trial): &(_, Option<Rc<Trial>>)| trial.as_ref().map_or(0, |trial| trial.log.events_kept());
        while self.recent.iter().map(events).sum::<usize>() > MOST_CACHED_EVENTS {
            self.recent.pop_back();
        }
        trial
    }

    fn simulate(
        &mut self,
        approximation: Option<&Scenario>,
        seed: u64,
        added: &[Action],
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Rc<Trial>> {
        match trial::run(
            self.search,
            approximation.unwrap_or(self.search.scenario),
            seed,
            added,
            self.room,
            is_cancelled,
        ) {
            Ok(Ending::Finished(trial)) => {
                if approximation.is_none() {
                    self.coverage.merge(&trial.log.reached);
                }
                return Some(Rc::from(trial));
            }
            Ok(Ending::ActionRefused) => self.coverage.refused += 1,
            Ok(Ending::Cancelled) => {}
            Err(error) => self.coverage.add_unfinished(seed, error),
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::strategy::ValueTree;

    use super::*;
    use crate::explore::Explorer;

    #[test]
    fn a_run_that_keeps_no_events_gets_the_same_actions_as_one_that_keeps_all() {
        let scenario: Scenario = r#"
            duration = "6h"
            group = { min_size = 1, max_size = 9, desired_capacity = 4, availability_zones = ["a", "b"] }
            lifecycle_hooks = [{ name = "drain", transition = "terminating", heartbeat_timeout = "10m" }]
            faults = [{ do = "crash-instance", every = "3h" }]"#
            .parse()
            .unwrap();
        let explorer = Explorer::new(&scenario);
        let search = Search::new(&explorer).unwrap();
        let mut actions = 0;
        for case in 1..60 {
            let intents = search.intents(case).current();
            let [(added, whole), (added_again, short)] = [usize::MAX, 10].map(|room| {
                let mut runner = CaseRunner::new(&search).with_event_limit(room);
                runner.build(None, search.seed(case), &intents, |_| false, &|| false).unwrap()
            });
            assert!(whole.log.events_kept() > 10 && short.log.events_kept() == 0);
            assert_eq!((&added, &whole.log.reached), (&added_again, &short.log.reached), "case {case}");
            actions += added.len();
        }
        assert!(actions > 100, "{actions}");
    }
}
