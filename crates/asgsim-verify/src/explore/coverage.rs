//! What a search tried and reached, so that a clean result can say what it leaves open.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{Cause, EndedBy, HookPhase};
use asgsim_engine::{Event, EventKind, RunError};
use asgsim_scenario::{Action, HookResult, Name, State};

/// The sum of a search's runs. It is the same in whatever order they were made.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// Each action that could be added, and how often it was.
    pub actions: BTreeMap<&'static str, u64>,
    /// Actions that were left out, because the provider refused them or they went past `[explore]`'s limits.
    pub refused: u64,
    /// Runs that could not be finished, and so were not judged.
    pub unfinished: u64,
    /// The lowest seed of those, and what stopped it.
    pub first_unfinished: Option<(u64, RunError)>,
    pub(super) cases: u64,
    pub(super) states: BTreeSet<State>,
    pub(super) causes: BTreeSet<Cause>,
    pub(super) endings: BTreeSet<(Name, EndedBy, HookResult)>,
}

impl Coverage {
    pub(super) fn new(allowed: &[&'static str]) -> Self {
        Self { actions: allowed.iter().map(|name| (*name, 0)).collect(), ..Self::default() }
    }

    pub(super) fn add_actions(&mut self, added: &[Action]) {
        added.iter().for_each(|action| *self.actions.entry(action.command.name()).or_default() += 1);
    }

    pub(super) fn add_event(&mut self, event: &Event) {
        match &event.kind {
            EventKind::State(change) => {
                self.states.insert(change.to);
                self.causes.extend(change.cause);
            }
            EventKind::Hook { hook, phase: HookPhase::Ended { result, by }, .. } => {
                self.endings.insert((hook.clone(), *by, *result));
            }
            _ => {}
        }
    }

    pub(super) fn add_unfinished(&mut self, seed: u64, error: RunError) {
        self.merge(&Self { unfinished: 1, first_unfinished: Some((seed, error)), ..Self::default() });
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.actions.iter().for_each(|(name, times)| *self.actions.entry(name).or_default() += times);
        self.refused += other.refused;
        self.unfinished += other.unfinished;
        let firsts = self.first_unfinished.take().into_iter().chain(other.first_unfinished.clone());
        self.first_unfinished = firsts.min_by_key(|(seed, _)| *seed);
        self.cases += other.cases;
        self.states.extend(&other.states);
        self.causes.extend(&other.causes);
        self.endings.extend(other.endings.iter().cloned());
    }
}
