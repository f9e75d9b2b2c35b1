//! Work that is cut off, and what let it be.

use asgsim_engine::event::{Cause, EndedBy, LossCause, Machine, Member, SpotPhase};
use asgsim_engine::{Engine, EventKind};
use asgsim_scenario::*;

use super::replicas::is_kill_explained;
use super::{Harms, History, lengths, rounded};
use crate::hazard::{Harm, Hazard};

/// What let a machine shut down.
#[derive(Clone)]
pub(super) enum Release {
    /// The group did, and it has no terminating hook.
    NoHook,
    /// The end of this hook's wait, in words.
    Hook(Name, String),
    /// It went down behind the group's back, or by a call that skips the hooks.
    Bypass,
}

pub(super) fn observe(
    event: &EventKind,
    history: &mut History,
    member: Member,
    given: &Scenario,
    engine: &Engine,
    harms: &mut Harms,
) {
    match event {
        EventKind::Spot { phase: SpotPhase::Recommendation, .. } => history.recommended_at = Some(harms.now),
        EventKind::Spot { phase: SpotPhase::Notice, .. } => {
            history.is_under_notice = true;
            history.warning = history.recommended_at.map(|at| harms.now - at).filter(|it| !it.is_zero());
        }
        EventKind::Machine { to: Machine::Running, .. } => history.release = None,
        EventKind::Machine { .. } if history.release.is_none() => {
            history.release = Some(release(history, member, engine));
            drain_against_notice(history, member, given, harms);
        }
        // What cuts a replica off is told of the replica, and not again of its work.
        EventKind::WorkLost { workload, cause, .. }
            if *cause != LossCause::Crash
                && given
                    .app_serving(workload)
                    .is_some_and(|app| is_kill_explained(app, given) || *cause == LossCause::ReplicaStopped) => {}
        EventKind::WorkLost { instance, workload, count, cause } => {
            let release = history.release.clone().unwrap_or_else(|| release(history, member, engine));
            let (hazard, reason) = explain(*cause, release, history, given);
            let since = history.departure.map(|(left, _)| rounded(harms.now - left));
            let it = given.workloads.iter().find(|it| it.name == *workload).expect("a probe adds no workload");
            let account = || {
                let when = since
                    .filter(|since| !since.is_zero())
                    .map(|since| format!(", {since} after that instance starts to leave"));
                let (kind, length, when) = (it.kind, lengths(&it.service_time), when.unwrap_or_default());
                format!(
                    "Workload {workload} has {kind} that last {length}, and loses {count} on {instance}{when}. {reason}"
                )
            };
            let harm = |hazard| Harm { hazard, workload: Some(workload.clone()) };
            let is_drain = matches!(hazard, Hazard::NoHook | Hazard::OutlastsHook(_) | Hazard::OutlastsDeregistration);
            harms.add_harm(harm(hazard), account);
            // A drain that cuts the work off first must not hide that the notice is too short for it as well.
            if is_drain
                && history.is_under_notice
                && it.service_time.quantile(0.99) > given.provider.rules().spot_notice
            {
                let (kind, length) = (it.kind, lengths(&it.service_time));
                let (hazard, reason) = outlasting_spot(history, given);
                harms.add_harm(harm(hazard), || format!("Workload {workload} has {kind} that last {length}. {reason}"));
            }
            if is_drain && history.departure.is_some_and(|(_, cause)| cause == Some(Cause::ZoneRebalance)) {
                harms.add_harm(harm(Hazard::Rebalancing), || {
                    format!(
                        "When its zones are uneven, the group terminates a healthy instance, busy or not. That cuts off \
                         work of {workload}, though nobody asked for a scale-in."
                    )
                });
            }
        }
        _ => {}
    }
}

fn release(history: &History, member: Member, engine: &Engine) -> Release {
    let is_forced = history.departure.is_none_or(|(_, cause)| cause == Some(Cause::GroupDeleted));
    let endings = history.waits.iter().filter_map(|wait| Some((wait, wait.ending?)));
    let deciding = endings.filter(|(_, ending)| ending.by != EndedBy::Cancelled).max_by_key(|(_, ending)| ending.at);
    match deciding {
        _ if is_forced || !member.state.is_leaving() || history.waits.iter().any(|it| it.is_open()) => Release::Bypass,
        Some((wait, _)) => Release::Hook(wait.hook.clone(), wait.describe_ending(history)),
        None if engine.lifecycle_hooks().any(|hook| hook.transition == Transition::Terminating) => Release::Bypass,
        None => Release::NoHook,
    }
}

/// A loss's hazard, and its reason as a sentence.
fn explain(cause: LossCause, release: Release, history: &History, given: &Scenario) -> (Hazard, String) {
    match (cause, release) {
        (LossCause::Spot, _) => outlasting_spot(history, given),
        (LossCause::Deregistration, _) => {
            let reason =
                "The load balancer cuts them off when its deregistration delay ends, before any hook's wait begins.";
            (Hazard::OutlastsDeregistration, reason.into())
        }
        (LossCause::Shutdown, Release::NoHook) => (Hazard::NoHook, "No terminating hook holds the instance.".into()),
        (LossCause::Shutdown, Release::Hook(hook, ending)) => (Hazard::OutlastsHook(hook), ending),
        (LossCause::Shutdown, Release::Bypass) => skipping_hooks(),
        _ => (Hazard::Crash, "The machine goes down without warning.".into()),
    }
}

pub(super) fn skipping_hooks() -> (Hazard, String) {
    (Hazard::SkipsHooks, "The machine is shut down without waiting for any hook.".into())
}

/// A machine that had a warning before its notice is a case apart, since the group could have acted on that.
pub(super) fn outlasting_spot(history: &History, given: &Scenario) -> (Hazard, String) {
    let Some(warning) = history.warning.map(rounded) else { return (Hazard::Spot, taken_back(given)) };
    (Hazard::WarnedSpot, format!("{} A rebalance recommendation came {warning} before the notice.", taken_back(given)))
}

pub(super) fn taken_back(given: &Scenario) -> String {
    format!(
        "A Spot instance is reclaimed {} after its notice, even if a hook holds it.",
        given.provider.rules().spot_notice
    )
}

/// Where no work is described, the time that a drain is given shows how long the work is expected to take.
fn drain_against_notice(history: &History, member: Member, given: &Scenario, harms: &mut Harms) {
    let has_work = given.has_apps() || given.workloads.iter().any(|workload| workload.kind != WorkKind::Load);
    let Some((left, _)) = history.departure.filter(|_| member.market == Market::Spot && !has_work) else { return };
    let length = rounded(harms.now - left);
    if length > given.provider.rules().spot_notice {
        harms.add(Hazard::Spot, || {
            format!(
                "{} A drain takes {length}, and the scenario has no workload to show that less time is enough.",
                taken_back(given)
            )
        });
    }
}
