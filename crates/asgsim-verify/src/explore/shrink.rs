//! Makes a counterexample short and round, while the same check fails.

use asgsim_scenario::{Action, Span, Time};
use proptest::strategy::ValueTree;

use super::Counterexample;
use super::runner::{CaseRunner, MOST_CACHED_EVENTS};
use super::search::Search;
use super::trial::IsCancelled;

/// Bounds the work of simplifying intents. What is left over is still pruned and rounded.
const MOST_STEPS: usize = 1000;

/// The units to which a time is rounded, in seconds, roundest first.
const ROUNDING_UNITS: [u64; 9] = [86_400, 3600, 1800, 600, 300, 60, 30, 10, 5];

pub(super) fn shrink(
    search: &Search<'_>,
    case: u64,
    mut best: Counterexample,
    stop: IsCancelled<'_>,
) -> Counterexample {
    // Shrinking reads the same runs hundreds of times, and on one thread, so it gives their events more room.
    let mut runner = CaseRunner::new(search).caching().with_event_limit(MOST_CACHED_EVENTS / 2);
    let mut intents = search.intents(case);
    let mut goes_on = !best.added.is_empty() && intents.simplify();
    for _ in 0..MOST_STEPS {
        if !goes_on || stop() {
            break;
        }
        let found = runner.try_case(case, &intents.current(), Some(&best.check), stop);
        goes_on = match found.filter(|found| found.added.len() <= best.added.len()) {
            Some(found) => {
                best = found;
                intents.simplify()
            }
            None => intents.complicate(),
        };
    }

    let check = &best.check.clone();
    let mut replay = |seed, added: &[Action]| {
        let in_order = added.is_sorted_by_key(|action| action.at);
        let allowed = in_order && added.iter().all(|action| search.window.contains(&action.at)) && !stop();
        allowed.then(|| runner.replay(check, seed, added, stop)).flatten()
    };
    best = replay(search.scenario.seed, &best.added).unwrap_or(best);
    while let Some(simpler) = simpler(&best.added).iter().find_map(|added| replay(best.seed, added)) {
        best = simpler;
    }
    best
}

/// Lists that are shorter, or whose first changed time is rounder. Each is strictly simpler, so shrinking ends.
fn simpler(added: &[Action]) -> Vec<Vec<Action>> {
    let mut lists = Vec::new();
    // Actions are dropped in pairs too, since one may undo another.
    for (first, second) in (0..added.len()).flat_map(|first| (first..added.len()).map(move |second| (first, second))) {
        let kept = added.iter().enumerate().filter(|(index, _)| ![first, second].contains(index));
        lists.push(kept.map(|(_, action)| action.clone()).collect());
    }
    for (index, action) in added.iter().enumerate() {
        let at = action.at.elapsed();
        for unit in ROUNDING_UNITS.map(Span::from_secs).into_iter().take_while(|unit| at.floor_to(*unit) != at) {
            for rounded in [at.floor_to(unit), at.ceil_to(unit)] {
                // The later actions stay, or move along where it is their distance that matters.
                for end in [index + 1, added.len()] {
                    let mut list = added.to_vec();
                    list[index..end].iter_mut().for_each(|it| it.at = Time::ZERO + rounded + (it.at - action.at));
                    lists.push(list);
                }
            }
        }
    }
    lists.dedup();
    lists
}
