//! Sequences of actions. Commands drawn one by one seldom catch an instance in a passing state, so some come as a
//! sequence: one command changes an instance's state, and the next ones name the same instance.

use asgsim_scenario::{Action, Command, InstanceId, Provider, Span, Target, Time};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::commands::{on_hooks, on_instances, on_machines};
use super::fleet::instance_id;
use super::{command, refresh, timing};

/// A command, and the time since the one before.
type Step = (Span, Command);

/// A few dozen actions at most, in time order and close enough together to overlap.
pub fn actions(provider: Provider) -> impl Strategy<Value = Vec<Action>> {
    let lone = (timing::span(), command(provider)).prop_map(|step| vec![step]);
    let stories = if provider == Provider::Aws {
        prop_oneof![5 => story(provider), 1 => second_thoughts()].boxed()
    } else {
        prop_oneof![8 => story(provider), 1 => pause()].boxed()
    };
    vec(prop_oneof![4 => lone.boxed(), 1 => stories], 0..=16).prop_map(|stories| {
        let mut at = Time::ZERO;
        let place = |(gap, command)| {
            at = at + gap;
            Action::new(at, command)
        };
        stories.into_iter().flatten().map(place).collect()
    })
}

/// A refresh that is soon cancelled or rolled back.
fn second_thoughts() -> impl Strategy<Value = Vec<Step>> {
    (refresh::start(), timing::span(), refresh::stop())
        .prop_map(|(start, gap, stop)| vec![(Span::ZERO, start), (gap, stop)])
}

/// A group that is disabled for a while.
fn pause() -> impl Strategy<Value = Vec<Step>> {
    timing::span()
        .prop_map(|gap| vec![(Span::ZERO, Command::DisableScalingGroup {}), (gap, Command::EnableScalingGroup {})])
}

fn story(provider: Provider) -> impl Strategy<Value = Vec<Step>> {
    let soon = select(&[0, 0, 1, 5, 30]).prop_map(Span::from_secs);
    let sequel = prop_oneof![2 => on_instances(provider), 2 => on_hooks(provider), 1 => on_machines(provider)];
    (instance_id(), select(openings(provider)), vec((soon, sequel), 1..=3)).prop_map(|(id, opening, sequels)| {
        let steps = opening.into_iter().map(|command| (Span::ZERO, command)).chain(sequels);
        steps.map(|(gap, command)| (gap, aimed_at(&id, command))).collect()
    })
}

/// Commands that change an instance's state. The instance is filled in later.
fn openings(provider: Provider) -> Vec<Vec<Command>> {
    let stand_by = Command::EnterStandby {
        instance_ids: Vec::new(),
        should_decrement_desired_capacity: (provider == Provider::Aws).then_some(false),
    };
    let detach = Command::DetachInstances {
        instance_ids: Vec::new(),
        should_decrement_desired_capacity: Some(false),
        lifecycle_hook: false,
    };
    let terminate = Command::TerminateInstanceInAutoScalingGroup {
        instance_id: InstanceId::from("i-1").into(),
        should_decrement_desired_capacity: Some(false),
    };
    vec![
        vec![],
        vec![terminate.clone()],
        vec![Command::SpotInterruption { instance_id: InstanceId::from("i-1").into() }],
        vec![stand_by.clone()],
        vec![stand_by.clone(), Command::ExitStandby { instance_ids: Vec::new() }],
        vec![stand_by, Command::ExitStandby { instance_ids: Vec::new() }, terminate],
        vec![detach, Command::AttachInstances { instance_ids: Vec::new(), entrusted: false, lifecycle_hook: false }],
    ]
}

fn aimed_at(id: &InstanceId, mut command: Command) -> Command {
    if let Command::AttachInstances { instance_ids, .. } = &mut command {
        *instance_ids = vec![id.clone()];
    }
    command.aimed_at(Target::Id(id.clone()))
}
