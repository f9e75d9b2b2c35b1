//! Replicas that are cut off, and drains that cannot finish. The reasons that only ECS has are in `tasks`.

use asgsim_engine::event::*;
use asgsim_engine::{Engine, EventKind};
use asgsim_scenario::*;

use super::drain_progress::DrainProgress;
use super::losses::{Release, skipping_hooks, taken_back};
use super::tasks::Judge;
use super::{Harms, History, lengths};
use crate::hazard::{Harm, Hazard};
use crate::original::is_at_stake;
use crate::way::{NodeLoss, Way};

/// What is still waiting when a run ends is taken to wait for good only after this long.
pub(super) const LONG_WAIT: Span = Span::from_secs(900);

/// The events that are about no instance, or may be about one that is gone.
pub(super) fn observe_cluster(event: &EventKind, given: &Scenario, harms: &mut Harms) {
    let replica = given.words().replica;
    let harm = |hazard: fn(Name) -> Hazard, app: AnyApp<'_>, workload: &Name| Harm {
        hazard: hazard(app.name().clone()),
        workload: Some(workload.clone()),
    };
    match event {
        EventKind::WorkRejected(Rejections { workload, count, reason: RejectionReason::Stopping, .. }) => {
            let app = given.app_serving(workload).expect("only a replica is sent SIGTERM");
            harms.add_harm(harm(Hazard::StopsListeningEarly, app, workload), || {
                format!(
                    "Work reaches a {replica} of {} for {} after it starts to terminate. With {}, it has stopped \
                     listening by then, and rejects {count} of workload {workload}.",
                    app.name(),
                    lengths(&given.timing.endpoint_delay),
                    wait_before_sigterm(app)
                )
            });
        }
        EventKind::WorkLost {
            workload,
            count,
            cause: cause @ (LossCause::ReplicaStopped | LossCause::Deregistration),
            ..
        } => {
            let Some(app) = given.app_serving(workload) else { return };
            let (hazard, end): (fn(Name) -> Hazard, _) = match cause {
                LossCause::Deregistration => {
                    (Hazard::OutlastsTaskDelay, "comes to the end of its deregistration delay")
                }
                _ => (Hazard::OutlastsReplica, "stops"),
            };
            harms.add_harm(harm(hazard, app, workload), || {
                let it = given.workloads.iter().find(|it| it.name == *workload).expect("a probe adds no workload");
                let (kind, length, app) = (it.kind, lengths(&it.service_time), app.name());
                format!(
                    "Workload {workload} has {kind} that last {length}, and loses {count} when a {replica} of {app} \
                     {end}."
                )
            });
        }
        EventKind::Replica(change) if change.by == Some(ReplicaEnd::Grace) => {
            harms.add(Hazard::OutlastsGrace(change.app.clone()), || {
                let limit = given.words().grace_period;
                format!(
                    "{} {} has not exited when its {limit} ends, and is killed.",
                    capitalised(replica),
                    change.replica
                )
            });
        }
        _ => {}
    }
}

/// Whether the death of one of its replicas is told of, and so stands for the work that is lost with it. No drain could
/// save a DaemonSet's.
pub(super) fn is_kill_explained(app: AnyApp<'_>, given: &Scenario) -> bool {
    is_at_stake(app, given) && app.kind() != AppKind::DaemonSet
}

fn wait_before_sigterm(app: AnyApp<'_>) -> String {
    match app {
        AnyApp::Kubernetes(App { pre_stop: Some(time), .. }) => format!("a preStop of {}", lengths(time)),
        AnyApp::Kubernetes(_) => "no preStop sleep".into(),
        AnyApp::Ecs(Service { deregistration_delay: Some(delay), .. }) => format!("a deregistration delay of {delay}"),
        AnyApp::Ecs(_) => "no deregistration delay".into(),
    }
}

pub(super) fn observe(
    event: &EventKind,
    history: &mut History,
    way: &Way,
    given: &Scenario,
    engine: &Engine,
    drains: &DrainProgress,
    harms: &mut Harms,
) {
    let Some(orchestrator) = given.orchestrator() else { return };
    let judge = |ecs| Judge { ecs, given, engine, drains };
    match event {
        EventKind::Drain(drain) => {
            match orchestrator {
                Orchestrator::Kubernetes(_) => judge_drain(drain, way, harms),
                Orchestrator::Ecs(ecs) => judge(ecs).drain(drain, way, harms),
            }
            history.drain.get_or_insert_default().extend(drain.held_by.clone());
        }
        EventKind::Node(change) if change.to == NodeState::Ready => history.drain = None,
        EventKind::Spot { phase: SpotPhase::Reclaimed, .. } => history.is_reclaimed = true,
        EventKind::Replica(change) if change.by == Some(ReplicaEnd::Machine) && !history.has_crashed => {
            let app = given.apps().find(|app| *app.name() == change.app).filter(|app| is_kill_explained(*app, given));
            // Pods on one node all die for the same reason, but a task's reason can be its own service's.
            let explanation = match (orchestrator, app) {
                (Orchestrator::Kubernetes(kubernetes), Some(_))
                    if !std::mem::replace(&mut history.has_lost_replica, true) =>
                {
                    Some(explain_kill(history, kubernetes, given, engine))
                }
                (Orchestrator::Ecs(ecs), Some(AnyApp::Ecs(service))) => judge(ecs).kill(service, history),
                _ => None,
            };
            if let Some((hazard, reason)) = explanation {
                let instance = change.instance.as_ref().expect("the event is about an instance");
                let replica = orchestrator.words().replica;
                harms.add(hazard, || {
                    format!("{} {} dies with {instance}. {reason}", capitalised(replica), change.replica)
                });
            }
        }
        EventKind::State(StateChange { to, cause: Some(Cause::ZoneRebalance), .. })
            if to.is_leaving() && given.kubernetes.as_ref().is_some_and(|it| it.cluster_autoscaler.is_some()) =>
        {
            harms.add(Hazard::RebalancesAgainstAutoscaler, || {
                "Cluster Autoscaler removes nodes without regard to their zones. When that leaves the zones uneven, the \
                 group terminates a node of its own choice, which Cluster Autoscaler has neither found unneeded nor drained."
                    .into()
            });
        }
        _ => {}
    }
}

/// A drain that has not succeeded is a hazard by itself if a budget would hold it for ever.
fn judge_drain(DrainChange { instance, by, phase, held_by }: &DrainChange, way: &Way, harms: &mut Harms) {
    let Some(hold) = held_by.as_ref().filter(|_| *phase != DrainPhase::Succeeded) else { return };
    // The probe's own kubectl brings no new node, so it says nothing of the room that a real departure would find.
    let is_last_word = matches!(by, Drainer::Kubectl | Drainer::NodeGroupUpdate);
    let is_blocked = match hold {
        Hold::Budget { reason: HoldReason::NeedsAll, .. } | Hold::OverlappingBudgets { .. } => true,
        Hold::Budget { lasted, .. } if *phase == DrainPhase::Unfinished && *lasted < LONG_WAIT => false,
        Hold::Budget { reason: HoldReason::Unhealthy, .. } => is_last_word,
        Hold::Budget { reason: HoldReason::NoRoom, .. } => is_last_word && *way != Way::Node(NodeLoss::Drain),
        _ => false,
    };
    if let Some(budget) = budget_of(hold).filter(|_| is_blocked) {
        harms.add(Hazard::BudgetBlocks(budget.clone()), || format!("The drain of {instance} cannot finish: {hold}."));
    }
}

fn budget_of(hold: &Hold) -> Option<&Name> {
    match hold {
        Hold::Budget { reason: HoldReason::Starting, .. } => None,
        Hold::Budget { budget, .. } => Some(budget),
        Hold::OverlappingBudgets { budgets, .. } => budgets.last(),
        _ => None,
    }
}

/// What held a drain that was cut short, as a sentence to append.
pub(super) fn held(hold: Option<&Hold>) -> String {
    hold.map(|hold| format!(" The drain had not finished: {hold}.")).unwrap_or_default()
}

/// Why a machine went down with pods on it, as a hazard and in sentences.
fn explain_kill(history: &History, kubernetes: &Kubernetes, given: &Scenario, engine: &Engine) -> (Hazard, String) {
    let hold = history.drain.as_ref().and_then(Holds::worst);
    let hold = hold.as_ref();
    let held = held(hold);
    let is_for_room = matches!(hold, Some(Hold::Budget { reason: HoldReason::NoRoom, .. }));
    let budget = hold.and_then(budget_of).map(|budget| Hazard::BudgetBlocks(budget.clone()));
    if history.is_reclaimed {
        return match &history.drain {
            None => (Hazard::NoSpotDrainer, format!("{} Nothing drains its node meanwhile.", taken_back(given))),
            Some(_) => {
                (budget.filter(|_| !is_for_room).unwrap_or(Hazard::DrainOutlastsSpot), taken_back(given) + &held)
            }
        };
    }
    let drains_on_node =
        kubernetes.node_termination_handler.as_ref().is_some_and(|it| it.mode == TerminationHandlerMode::Imds);
    let only_cordons = kubernetes.node_termination_handler.as_ref().is_some_and(|it| it.cordon_only);
    let has_drainer = engine.lifecycle_hooks().any(|hook| Orchestrator::Kubernetes(kubernetes).is_drained_for(hook))
        || (drains_on_node && history.drain.is_some());
    match history.release.clone().expect("its machine is down") {
        Release::Bypass => skipping_hooks(),
        Release::NoHook if kubernetes.node_termination_handler.is_some() => (
            Hazard::NoNodeDrainer,
            "No terminating hook holds the instance while the termination handler drains it.".into(),
        ),
        Release::Hook(..) if history.drain.is_none() && only_cordons => {
            (Hazard::NoNodeDrainer, "The termination handler is `cordon_only`, so it evicts no pod.".into())
        }
        Release::Hook(hook, ending) if has_drainer => {
            (budget.unwrap_or(Hazard::DrainOutlastsHook(hook)), ending + &held)
        }
        Release::NoHook | Release::Hook(..) => {
            let reason = "Nothing drains a node before the group terminates it, so its pods get no SIGTERM, disruption \
                          budgets are ignored, and they are replaced only once Kubernetes notices that the node is \
                          gone.";
            (Hazard::NoNodeDrainer, reason.into())
        }
    }
}
