//! A story's counts, against the events of random runs.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{EndedBy, RolloutChange, RolloutKind, RolloutStatus, SignalPhase};
use asgsim_verify::strategy;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A kind of happening that the events show by themselves, and whether a timeline must tell every one.
type Kind = (String, bool);

fn kind_of_event(event: &EventKind) -> Option<Kind> {
    Some(match event {
        EventKind::WorkLost { workload, cause, .. } => (format!("{workload} lost to {cause}"), true),
        EventKind::WorkRejected(rejections) => {
            (format!("{} rejected for {}", rejections.workload, rejections.reason), true)
        }
        EventKind::Outage { zone, .. } => (format!("{zone} down"), true),
        EventKind::LaunchFailed { zone, reason } => (format!("no launch in {zone} for {reason}"), true),
        EventKind::Refused { action, .. } => (format!("{action} refused"), true),
        EventKind::Rollout(change) if change.round.is_none() => rollout_kind(change),
        EventKind::ResourceSignal { phase, .. } => signal_kind(*phase),
        EventKind::Hook { hook, phase: HookPhase::Ended { by, .. }, .. } => ending_kind(hook.as_str(), *by),
        EventKind::Health { to, cause, .. } => (format!("{to} for {cause}"), false),
        EventKind::Protection { to, .. } => (format!("protected {to}"), false),
        EventKind::Spot { phase, .. } => (format!("spot {phase}"), false),
        EventKind::Target { to: TargetState::Draining, .. } => ("deregistering".into(), false),
        _ => return None,
    })
}

fn kind_of_happening(happening: &Happening) -> Option<Kind> {
    Some(match happening {
        Happening::WorkLost { workload, cause, .. } => (format!("{workload} lost to {cause}"), true),
        Happening::WorkRejected { workload, reason, .. } => (format!("{workload} rejected for {reason}"), true),
        Happening::Outage { zone, .. } => (format!("{zone} down"), true),
        Happening::LaunchFailed { zone, reason } => (format!("no launch in {zone} for {reason}"), true),
        Happening::Refused { action, .. } => (format!("{action} refused"), true),
        Happening::Rollout(RolloutHappening::StatusChange(news)) => rollout_kind(&news.change),
        Happening::Rollout(RolloutHappening::Recreated) => {
            rollout_kind(&RolloutChange::new(RolloutKind::ReplacingUpdate, RolloutStatus::InProgress, 0))
        }
        Happening::Rollout(RolloutHappening::Signal(phase)) => signal_kind(*phase),
        Happening::WaitEnded(ending) => ending_kind(ending.hook.as_str(), ending.by),
        Happening::Marked(to, cause) => (format!("{to} for {cause}"), false),
        Happening::Protected(to) => (format!("protected {to}"), false),
        Happening::Spot(phase) => (format!("spot {phase}"), false),
        Happening::Deregistering => ("deregistering".into(), false),
        _ => return None,
    })
}

fn rollout_kind(RolloutChange { kind, to, .. }: &RolloutChange) -> Kind {
    (format!("{kind} {to}"), *to == RolloutStatus::Failed || to.as_str().starts_with("Rollback"))
}

fn signal_kind(phase: SignalPhase) -> Kind {
    (format!("signal {phase}"), phase == SignalPhase::Missed)
}

fn ending_kind(hook: &str, by: EndedBy) -> Kind {
    (format!("{hook} ended by {by}"), matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout))
}

/// Requires the story of a run, with room for so many entries, to count what its events do.
fn assert_counts_agree(scenario: &Scenario, room: usize) {
    let mut events = Vec::new();
    asgsim_engine::run(scenario, &mut events).unwrap();
    let mut story = Story { timeline: Timeline::with_room(room), ..Story::new(scenario) };
    events.iter().for_each(|event| story.observe(event));
    // The protection that ECS manages is left out of a timeline on purpose, so that is not counted.
    let is_managed = scenario.ecs.as_ref().is_some_and(|ecs| ecs.manages_protection());
    assert_timeline_agrees(&story.timeline, &events, |(kind, _)| !(is_managed && kind.starts_with("protected")));

    let lost = |event: &Event| if let EventKind::WorkLost { count, .. } = event.kind { Some(count) } else { None };
    let lost: Vec<_> = events.iter().filter_map(lost).collect();
    let entries = story.timeline.entries().into_iter();
    let in_timeline = entries.map(|it| if let Happening::WorkLost { count, .. } = it.happening { count } else { 0 });
    let in_ledger = story.losses().iter().map(|kind| kind.count);
    assert_eq!([in_timeline.sum::<u64>(), in_ledger.sum()], [lost.iter().sum::<u64>(); 2]);
    assert_eq!(story.losses().iter().map(|kind| kind.times).sum::<u64>(), lost.len() as u64);

    let has_left = |event: &&Event| match &event.kind {
        EventKind::State(change) => change.from.is_some_and(State::is_leaving) && !change.to.is_leaving(),
        _ => false,
    };
    let left: Vec<_> = events.iter().filter(has_left).map(|event| event.kind.instance()).collect();
    let different = BTreeSet::from_iter(&left).len();
    assert_eq!([story.departures.count, story.departures.instances], [left.len() as u64, different as u64]);
}

fn assert_timeline_agrees(timeline: &Timeline, events: &[Event], is_counted: impl Fn(&Kind) -> bool) {
    let (entries, mut kinds) = (timeline.entries(), BTreeMap::<Kind, (Vec<&Event>, Vec<&Entry>)>::new());
    for event in events {
        kind_of_event(&event.kind).into_iter().for_each(|kind| kinds.entry(kind).or_default().0.push(event));
    }
    for entry in &entries {
        kind_of_happening(&entry.happening).into_iter().for_each(|kind| kinds.entry(kind).or_default().1.push(entry));
    }
    kinds.retain(|kind, _| is_counted(kind));
    let mut missing = 0;
    for ((kind, is_essential), (events, entries)) in kinds {
        let untold = (events.len() as u64).checked_sub(entries.iter().map(|entry| entry.times).sum()).expect(&kind);
        assert!(untold == 0 || !is_essential, "{untold} of {kind} are left out");
        missing += untold;
        // An entry's events are known by their times, unless another of its kind is from the same stretch.
        let overlapping =
            |entry: &Entry| entries.iter().filter(|it| it.first <= entry.last && entry.first <= it.last).count();
        for entry in entries.iter().filter(|entry| untold == 0 && overlapping(entry) == 1) {
            let own = events.iter().filter(|event| (entry.first..=entry.last).contains(&event.t));
            let instances: BTreeSet<_> = own.filter_map(|event| event.kind.instance()).collect();
            assert_eq!(entry.instances, instances.len() as u64, "{kind}: {entry:?}");
            assert!(entry.named.iter().all(|instance| instances.contains(instance)), "{kind}: {entry:?}");
        }
    }
    assert!(missing <= timeline.omitted(), "{missing} are missing, and {} said to be", timeline.omitted());
}

/// `PROPTEST_CASES` makes a longer search.
fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    /// Random runs are short, so little room makes their timelines as crowded as those of long ones.
    #[test]
    fn a_story_counts_what_the_events_do(file in strategy::scenario(), room in 4..=timeline::ROOM) {
        assert_counts_agree(&file.check().unwrap(), room);
    }
}
