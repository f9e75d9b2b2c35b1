//! What holds in every random scenario, and proof that those scenarios reach the rare cases.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::*;
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::{
    Action, Command, ManagedScaling, ProtectedInstances, Provider, Scaler, Scenario, ScenarioFile, Time, Timing,
};
use asgsim_verify::strategy;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or a different search.
pub fn config() -> ProptestConfig {
    let given = ProptestConfig::default();
    let rng_seed = if given.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { given.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, max_shrink_iters: 20_000, max_shrink_time: 10_000, ..given }
}

pub fn events_of(file: &ScenarioFile) -> Vec<Event> {
    let mut events = Vec::new();
    asgsim_engine::run(&file.check().unwrap(), &mut events).unwrap();
    events
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_run_keeps_the_invariants_and_settles(file in strategy::scenario()) {
        prop_assert_eq!(crate::search::flaw(&file), None);
    }

    #[test]
    fn one_seed_gives_one_byte_sequence(file in strategy::scenario()) {
        let bytes = || serde_json::to_vec(&events_of(&file)).unwrap();
        prop_assert!(bytes() == bytes());
    }

    #[test]
    fn a_refused_command_changes_nothing(file in strategy::scenario()) {
        for pair in events_of(&file).windows(2) {
            // A scheduled action is no command, so nothing announces it.
            if let EventKind::Refused { action, .. } = pair[1].kind && Command::NAMES.contains(&action) {
                prop_assert_eq!(&pair[0].kind, &EventKind::Action { action });
            }
        }
    }
}

#[test]
fn a_run_that_says_it_drew_nothing_is_the_same_with_any_seed() {
    let run = |scenario: &Scenario, seed| {
        let mut events = Vec::<Event>::new();
        let outcome = asgsim_engine::run_seeded(scenario, seed, &mut events);
        let mut events = serde_json::json!(events);
        events.as_array_mut().unwrap().iter_mut().for_each(|event| event["token"] = serde_json::Value::Null);
        (outcome, events)
    };
    let (mut runner, mut seedless) = (TestRunner::new(config()), 0);
    for _ in 0..250 {
        let mut scenario = strategy::scenario().new_tree(&mut runner).unwrap().current().check().unwrap();
        // Most runs would draw a latency at once, which would hide the rarer draws.
        scenario.timing = Timing::default();
        if asgsim_engine::run(&scenario, &mut ()).is_ok_and(|outcome| outcome.depends_on_seed == Some(false)) {
            seedless += 1;
            let first = run(&scenario, scenario.seed);
            assert!([7001, 7002].into_iter().all(|seed| run(&scenario, seed) == first), "{scenario:?}");
        }
    }
    assert!(seedless >= 12, "only {seedless} runs drew nothing");
}

/// The cases that an event is an example of, given the next one.
fn case(event: &Event, next: &Event) -> Option<String> {
    Some(match &event.kind {
        EventKind::Action { action } if !matches!(next.kind, EventKind::Refused { .. }) => format!("accepted {action}"),
        EventKind::State(StateChange { from: Some(from), to, cause, .. }) => match cause {
            Some(cause) => format!("{from} to {to} for {cause}"),
            None => format!("{from} to {to}"),
        },
        EventKind::State(StateChange { from: None, cause: Some(cause), .. }) => format!("joined for {cause}"),
        EventKind::Hook { phase: HookPhase::Ended { by, .. }, .. } => format!("ended by {by}"),
        EventKind::Handler { phase, .. } => format!("handler {phase}"),
        EventKind::Machine { to, .. } => format!("machine {to}"),
        EventKind::Health { cause, .. } => format!("marked for {cause}"),
        EventKind::Blocked { reason, .. } => format!("blocked by {reason}"),
        EventKind::Picked { steps, .. } => {
            format!("picked by {}", steps.iter().rfind(|step| step.kept < step.saw)?.rule)
        }
        EventKind::WorkLost { cause, .. } => format!("lost to {cause}"),
        EventKind::Fault { fault, .. } => format!("struck by {fault}"),
        EventKind::Alarm { to, .. } => format!("alarm {to}"),
        EventKind::Desired { by: Some(by), .. } if *by == ManagedScaling::POLICY => "resized by ECS".into(),
        EventKind::Desired { by: Some(by), .. } if *by == Scaler::NAME => "resized by the scaler".into(),
        EventKind::Desired { cause, .. } => format!("resized by {cause}"),
        EventKind::Work(summary) if summary.workloads.iter().any(|books| books.retried > 0) => "retried".into(),
        EventKind::Refresh(change) => format!("refresh {}", change.to),
        EventKind::Checkpoint { .. } => "checkpoint".into(),
        EventKind::Spot { phase, .. } => format!("spot {phase}"),
        EventKind::LaunchFailed { reason, .. } => format!("launch failed for {reason}"),
        EventKind::Weight { .. } => "reweighed".into(),
        EventKind::Replica(change) => format!("replica ended by {}", change.by?),
        EventKind::Node(change) => format!("node {}", change.to),
        EventKind::Drain(change) => match (&change.held_by, change.phase) {
            (_, DrainPhase::Started) => format!("drained by {}", change.by),
            (Some(Hold::Budget { reason, .. } | Hold::Service { reason, .. }), _) => format!("held as {reason}"),
            (_, phase) => format!("drain {phase}"),
        },
        EventKind::Rollout(change) => {
            format!("{} {}", change.kind, change.error.map_or(change.to.as_str(), |it| it.as_str()))
        }
        EventKind::ResourceSignal { phase, .. } => format!("signal {phase}"),
        EventKind::Forecast { .. } => "forecast".into(),
        _ => return None,
    })
}

const RARE: &[&str] = &[
    "Pending to Terminating for user",
    "Pending:Wait to Terminating for launch-abandoned",
    "Standby to Terminating for group-deleted",
    "Pending:Wait to Removing for launch-abandoned",
    "InService to Terminating for unhealthy",
    "Standby to Pending for user",
    "Standby to Detaching for user",
    "Detached to Pending for attached",
    "Removing to Detached",
    "Removing:Wait to Removed",
    "marked for not-running",
    "marked for status-check",
    "blocked by protection",
    "blocked by custom-policy",
    "picked by zone-balance",
    "picked by purchase-option",
    "picked by fits",
    "reweighed",
    "checkpoint",
    "InService to Terminating for scale-in",
    "InService to Terminating for zone-rebalance",
    "InService to Terminating for instance-refresh",
    "InService to Terminating for max-lifetime",
    "InService to Terminating for capacity-rebalance",
    "InService to Removing for zone-rebalance",
    "InService to Removing for max-lifetime",
    "InService to Removing for capacity-rebalance",
    "Standby to Terminating for instance-refresh",
    "Terminating:Proceed to Terminating:Retained",
    "Removing:Wait to InService",
    "Stopped to Pending for scale-out",
    "joined for scale-out",
    "joined for zone-rebalance",
    "joined for instance-refresh",
    "joined for capacity-rebalance",
    "joined for unhealthy",
    "lost to spot",
    "struck by spot-interruption",
    "struck by zone-outage",
    "marked for load-balancer",
    "lost to deregistration",
    "lost to shutdown",
    "lost to crash",
    "retried",
    "struck by crash-instance",
    "struck by fail-app",
    "alarm ALARM",
    "alarm INSUFFICIENT_DATA",
    "resized by policy",
    "resized by schedule",
    "lost to replica-stopped",
    "drain cut-short",
    "node-group-update Successful",
    "node-group-update NodeCreationFailure",
    "node-group-update PodEvictionFailure",
    "rolling-update Successful",
    "rolling-update signals-missing",
    "rolling-update RollbackSuccessful",
    "replacing-update Successful",
    "replacing-update RollbackSuccessful",
    "replacing-update delete-timed-out",
    "signal missed",
    "Warmed:Stopped to Pending for scale-out",
    "Warmed:Running to Pending for scale-out",
    "InService to Warmed:Pending for scale-in",
    "Warmed:Pending:Wait to Warmed:Pending:Proceed",
    "Warmed:Terminating to Warmed:Terminating:Wait",
    "machine hibernating",
    "forecast",
    "resized by the scaler",
    "drain cancelled",
    "resized by ECS",
];

/// Protects every newcomer, and has each refresh wait for protected instances and roll back if it can.
fn with_rollbacks_that_wait(mut file: ScenarioFile) -> ScenarioFile {
    file.group.new_instances_protected_from_scale_in = Some(true);
    for action in &mut file.actions {
        if let Command::StartInstanceRefresh { desired_configuration, preferences, .. } = &mut action.command {
            preferences.scale_in_protected_instances = ProtectedInstances::Wait;
            preferences.auto_rollback = desired_configuration.is_some();
        }
    }
    file
}

/// Asks for a rebalance before anything has evened out the starting fleet.
fn with_a_rebalance_first(mut file: ScenarioFile) -> ScenarioFile {
    file.actions.insert(0, Action::new(Time::ZERO, Command::RebalanceInstances {}));
    file
}

/// Updates the node group, if there is a cluster, before any other action has drained or deleted it.
fn with_an_update_first(mut file: ScenarioFile) -> ScenarioFile {
    // A managed node group has no weights.
    if file.check().is_ok_and(|scenario| scenario.group.has_weights()) {
        return file;
    }
    if let Some(kubernetes) = &mut file.kubernetes {
        kubernetes.managed_node_group.get_or_insert_default();
        let update = Command::UpdateNodegroupVersion { launch_template: None, force: false, update_config: None };
        file.actions.insert(0, Action::new(Time::ZERO, update));
    }
    file
}

#[test]
fn random_scenarios_sometimes_reach_every_rare_case() {
    const SCENARIOS: usize = 1000;
    const OFTEN_ENOUGH: usize = 2;
    let (mut runner, scenarios) = (TestRunner::deterministic(), strategy::scenario());
    let mut counts = BTreeMap::new();
    // Few refreshes get as far as a rollback that fails, few calls to rebalance are accepted, and few updates meet a
    // budget, so some more scenarios are drawn from those that could.
    let likelier = prop_oneof![
        strategy::scenario_for(Provider::Aws).prop_map(with_rollbacks_that_wait),
        strategy::scenario_for(Provider::Alibaba).prop_map(with_a_rebalance_first),
        strategy::scenario_for(Provider::Aws).prop_map(with_an_update_first),
    ];
    for drawn in 0..SCENARIOS + 3 * SCENARIOS / 4 {
        let file = if drawn < SCENARIOS {
            scenarios.new_tree(&mut runner).unwrap().current()
        } else {
            likelier.new_tree(&mut runner).unwrap().current()
        };
        let events = events_of(&file);
        let cases: BTreeSet<_> = events.windows(2).filter_map(|pair| case(&pair[0], &pair[1])).collect();
        cases.into_iter().for_each(|case| *counts.entry(case).or_insert(0) += 1);
    }
    // Only a real history has a refused launch, or a cause that is none of the model's.
    let wanted = (RARE.iter().map(|case| case.to_string()))
        .chain(Command::NAMES.iter().map(|name| format!("accepted {name}")))
        .chain(EndedBy::ALL.iter().map(|by| format!("ended by {by}")))
        .chain(HandlerPhase::ALL.iter().map(|phase| format!("handler {phase}")))
        .chain(
            RefreshStatus::ALL
                .iter()
                .filter(|it| **it != RolloutStatus::CleanupInProgress)
                .map(|status| format!("refresh {status}")),
        )
        .chain(ReplicaEnd::ALL.iter().map(|by| format!("replica ended by {by}")))
        .chain(NodeState::ALL.iter().map(|to| format!("node {to}")))
        .chain(Drainer::ALL.iter().map(|by| format!("drained by {by}")))
        .chain(HoldReason::ALL.iter().map(|reason| format!("held as {reason}")))
        .chain(SpotPhase::ALL.iter().map(|phase| format!("spot {phase}")))
        .chain(
            LaunchFailure::ALL
                .iter()
                .filter(|it| **it != LaunchFailure::Refused)
                .map(|reason| format!("launch failed for {reason}")),
        )
        .chain([format!("machine {}", Machine::Stopped)]);
    let missed: Vec<_> = wanted.filter(|case| counts.get(case).is_none_or(|count| *count < OFTEN_ENOUGH)).collect();
    let is_reached = |cause: &&Cause| counts.keys().any(|case| case.ends_with(&format!(" for {cause}")));
    assert_eq!(Cause::ALL.iter().find(|cause| **cause != Cause::Other && !is_reached(cause)), None);
    assert!(missed.is_empty(), "seldom or never reached: {missed:#?}\nreached: {counts:#?}");
}
