//! From a case's intents to its actions, one run at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use asgsim_scenario::{Action, Scenario};

use super::intent::Intent;
use super::search::Search;
use super::trial::{self, Ending, Trial, Unwanted};
use super::{Check, Counterexample, Coverage};

/// Past this, the oldest runs are forgotten, and made again if they are needed.
const EVENTS_REMEMBERED: usize = 1_000_000;

/// Makes the runs of a case, and can cache them.
pub(super) struct Lab<'a> {
    search: &'a Search<'a>,
    pub coverage: Coverage,
    /// The latest runs, newest first.
    recent: VecDeque<(Setup, Option<Rc<Trial>>)>,
    cache_size: usize,
}

/// All that decides a run: whether it is of the approximation, its seed, and the actions added.
type Setup = (bool, u64, Vec<Action>);

impl<'a> Lab<'a> {
    pub fn new(search: &'a Search<'a>) -> Self {
        Self { search, coverage: search.no_coverage(), recent: VecDeque::new(), cache_size: 0 }
    }

    /// Caches two cases' worth of runs, since most steps of shrinking change an intent but not its action.
    pub fn remembering(self) -> Self {
        Self { cache_size: 2 * (self.search.scenario.explore.max_actions as usize + 2), ..self }
    }

    /// Adds an action for each intent, and says whether the check that is `sought` fails or, if none is, any does.
    pub fn play(
        &mut self,
        case: u64,
        intents: &[Intent],
        sought: Option<Check>,
        unwanted: Unwanted<'_>,
    ) -> Option<Counterexample> {
        let seed = self.search.seed(case);
        let fails = |trial: &Trial| trial.counterexample(sought, seed, &[]).is_some();
        let sketched = self.search.sketch.as_ref().and_then(|sketch| {
            let (added, _) = self.build(Some(sketch), seed, intents, |_| false, unwanted)?;
            self.run(None, seed, &added, unwanted).map(|trial| (added, trial))
        });
        // With no approximation, or where its actions do not suit the real scenario, each run is checked and is also
        // used to choose the next action.
        let (added, trial) = sketched.or_else(|| self.build(None, seed, intents, fails, unwanted))?;
        self.coverage.add_actions(&added);
        trial.counterexample(sought, seed, &added)
    }

    /// Whether a check fails with just these actions, unless the run has no result.
    pub fn fails(&mut self, check: Check, seed: u64, added: &[Action], unwanted: Unwanted<'_>) -> Option<bool> {
        self.run(None, seed, added, unwanted).map(|trial| trial.counterexample(Some(check), seed, added).is_some())
    }

    /// The counterexample that just these actions make, if the check fails with them.
    pub fn replay(
        &mut self,
        check: Check,
        seed: u64,
        added: &[Action],
        unwanted: Unwanted<'_>,
    ) -> Option<Counterexample> {
        self.run(None, seed, added, unwanted)?.counterexample(Some(check), seed, added)
    }

    /// Adds actions until the intents end or a run is `enough`. Gives them in time order, and their run.
    fn build(
        &mut self,
        sketch: Option<&Scenario>,
        seed: u64,
        intents: &[Intent],
        enough: impl Fn(&Trial) -> bool,
        unwanted: Unwanted<'_>,
    ) -> Option<(Vec<Action>, Rc<Trial>)> {
        let (mut added, mut last) = (Vec::new(), None);
        let mut latest = self.run(sketch, seed, &added, unwanted)?;
        for intent in intents {
            if enough(&latest) || unwanted() {
                break;
            }
            let Some(action) = self.search.resolve(intent, &latest.events, last) else { continue };
            let (at, mut more) = (action.at, added.clone());
            more.insert(added.partition_point(|other| other.at <= at), action);
            if let Some(trial) = self.run(sketch, seed, &more, unwanted) {
                (latest, added, last) = (trial, more, Some(at));
            }
        }
        Some((added, latest))
    }

    /// The run with these actions, of the `sketch` or else the scenario, unless it has no result.
    fn run(
        &mut self,
        sketch: Option<&Scenario>,
        seed: u64,
        added: &[Action],
        unwanted: Unwanted<'_>,
    ) -> Option<Rc<Trial>> {
        let setup = (sketch.is_some(), seed, added.to_vec());
        let known = self.recent.iter().position(|(past, _)| *past == setup).and_then(|at| self.recent.remove(at));
        let trial = known.map_or_else(|| self.simulate(sketch, seed, added, unwanted), |(_, trial)| trial);
        self.recent.push_front((setup, trial.clone()));
        self.recent.truncate(self.cache_size);
        let events = |(_, trial): &(_, Option<Rc<Trial>>)| trial.as_ref().map_or(0, |trial| trial.events.len());
        while self.recent.iter().map(events).sum::<usize>() > EVENTS_REMEMBERED {
            self.recent.pop_back();
        }
        trial
    }

    fn simulate(
        &mut self,
        sketch: Option<&Scenario>,
        seed: u64,
        added: &[Action],
        unwanted: Unwanted<'_>,
    ) -> Option<Rc<Trial>> {
        match trial::run(self.search, sketch.unwrap_or(self.search.scenario), seed, added, unwanted) {
            Ok(Ending::Finished(trial)) => {
                if sketch.is_none() {
                    self.coverage.add_run(&trial.events);
                }
                return Some(Rc::new(trial));
            }
            Ok(Ending::Unfair) => self.coverage.refused += 1,
            Ok(Ending::Unwanted) => {}
            Err(error) => self.coverage.add_unfinished(seed, error),
        }
        None
    }
}
