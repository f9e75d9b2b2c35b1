//! The selector through its public API. One binary, so that it links once.

mod alibaba;
mod aws;
mod custom;
mod explain;
mod index;
mod naive;
mod properties;

use std::time::Duration;

use asgsim_select::{Age, Instance, Policy, Rule, Selector, Source, Step};

fn known(minutes: u64) -> Age {
    Age::Known(Duration::from_mins(minutes))
}

fn at_least(minutes: u64) -> Age {
    Age::AtLeast(Duration::from_mins(minutes))
}

fn aged(zone: &str, minutes: u64) -> Instance<'_> {
    Instance::new(zone, known(minutes))
}

fn launched(source: Source<'_>, minutes: u64) -> Instance<'_> {
    Instance { source, ..aged("a", minutes) }
}

fn template(name: &str, version: u64) -> Source<'_> {
    Source::Template { name, version: Some(version) }
}

/// The ties of each pick in turn, when every draw takes the first.
fn ties(policy: &Policy, fleet: &[Instance], amount: u64) -> Vec<Vec<usize>> {
    let picks = Selector::new(policy, fleet).explain().select(amount, |_| 0).picks;
    picks.into_iter().map(|pick| pick.tied.unwrap()).collect()
}

/// Who goes, where nothing may be left to chance.
#[track_caller]
fn order(policy: &Policy, fleet: &[Instance], amount: u64) -> Vec<usize> {
    let selection = Selector::new(policy, fleet).select(amount, |n| panic!("{n} tied"));
    selection.picks.iter().map(|pick| pick.instance).collect()
}

fn counts(steps: &[Step]) -> Vec<(Rule, usize, usize)> {
    steps.iter().map(|step| (step.rule, step.saw, step.kept)).collect()
}
