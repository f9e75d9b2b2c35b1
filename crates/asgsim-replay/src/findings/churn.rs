//! Instances that came and went to no purpose: replacement loops, flapping and rebalancing.

use std::collections::VecDeque;

use asgsim_engine::ById;
use asgsim_history::wording::{Reason, Trigger};
use asgsim_history::{Activity, DesiredChange, Effect, History, Why, between};
use asgsim_scenario::{InstanceId, Span, with_commas};
use jiff::Timestamp;

use super::{Code, Finding, count, period, some_of, to_the_second, when};

/// An instance that fails within this time of its launch is taken never to have worked.
const SHORT_LIFE: Span = Span::from_secs(30 * 60);
/// A launch this close to a failure is taken as its replacement. It has room for the group's wait after failed launches.
const RETRIED_WITHIN: Span = Span::from_secs(10 * 60);
/// So many short lives in a row are a loop.
const LOOP: usize = 3;
/// A change of direction this soon undoes the change before it. Target tracking takes 15 minutes to turn down.
const SOON: Span = Span::from_secs(30 * 60);
/// So many such turns in a row are flapping.
const FLAPPING: usize = 3;

/// Instances that each failed soon after they had replaced the one before.
#[derive(Clone, Copy)]
struct Chain<'a> {
    since: Timestamp,
    lives: usize,
    longest_life: Span,
    last: &'a InstanceId,
    last_failure: &'a Activity,
}

/// Nothing but time links a replacement to what it replaces, so each launch is given to the failure that has waited longest.
pub(super) fn replacement_loop(history: &History) -> Option<Finding> {
    let (mut unreplaced, mut launched) = (VecDeque::<Chain<'_>>::new(), ById::default());
    let (mut longest, mut predecessors, mut in_loops) = (None::<Chain<'_>>, ById::default(), 0);
    for activity in &history.activities {
        match (activity.effect(), activity.why()) {
            (Some((id, Effect::Launch)), _) => {
                let is_stale =
                    |chain: &mut Chain<'_>| between(chain.last_failure.start, activity.start) > RETRIED_WITHIN;
                while unreplaced.pop_front_if(is_stale).is_some() {}
                launched.insert(id.clone(), (activity.start, unreplaced.pop_front()));
            }
            (Some((id, Effect::Terminate)), why) => {
                let Some((born, before)) = launched.swap_remove(id) else { continue };
                let life = between(born, activity.start);
                let has_failed = matches!(why, Why::TakenOut(reason) if reason.is_unhealthy() && life <= SHORT_LIFE);
                if has_failed || why == Why::TakenOut(&Reason::LaunchFailure) {
                    let chain = Chain {
                        since: before.map_or(born, |it| it.since),
                        lives: before.map_or(1, |it| it.lives + 1),
                        longest_life: before.map_or(life, |it| it.longest_life.max(life)),
                        last: id,
                        last_failure: activity,
                    };
                    predecessors.extend(before.map(|before| (id.clone(), before.last)));
                    // A chain's earlier lives count once it is long enough to be a loop.
                    in_loops += if chain.lives == LOOP { LOOP } else { usize::from(chain.lives > LOOP) };
                    unreplaced.push_back(chain);
                    longest = longest.filter(|longest| longest.lives >= chain.lives).or(Some(chain));
                }
            }
            _ => {}
        }
    }
    let Chain { since, lives, longest_life, last, last_failure } = longest.filter(|chain| chain.lives >= LOOP)?;
    let Why::TakenOut(reason) = last_failure.why() else { unreachable!("a chain ends in a failure") };
    let others = if in_loops > lives {
        format!(" Other loops took {} more.", with_commas(in_loops - lives))
    } else {
        String::new()
    };
    let message = format!(
        "{} in a row were each taken out within {} of launch, and replaced, {}. The last was terminated for \
         {reason}.{others}",
        count(lives, "instance"),
        to_the_second(longest_life),
        period(since, last_failure.start),
    );
    let fix = match reason {
        Reason::Balancer => {
            "if the application only starts slowly, lengthen `health_check_grace_period` or hold new instances with a \
             launching hook. If it never starts, go back to the last version that did."
        }
        Reason::LaunchFailure => {
            "see why the launching hook's handler abandons new instances, or does not answer in time."
        }
        _ => "read the console output of one of them, to see why new machines fail.",
    };
    let newest_first = std::iter::successors(Some(last), |id| predecessors.get(*id).copied()).take(lives);
    Some(
        Finding::new(Code::ReplacementLoop, message)
            .with_fix(fix)
            .about(Vec::from_iter(newest_first).into_iter().rev()),
    )
}

pub(super) fn flapping(history: &History) -> Option<Finding> {
    let changes: Vec<_> = history.desired.iter().filter(|change| change.trigger.is_some()).collect();
    let is_up = |change: &DesiredChange| change.to > change.from;
    // A leg is a run of changes in one direction, and a spell a run of legs that each begin soon after the last did.
    let legs: Vec<_> = changes.chunk_by(|a, b| is_up(a) == is_up(b)).collect();
    let spells = legs.chunk_by(|earlier, later| between(earlier[0].at, later[0].at) <= SOON);
    let spells: Vec<_> = spells.filter(|spell| spell.len() > FLAPPING).collect();
    let spell = spells.iter().max_by_key(|spell| spell.len())?;
    // The last leg may go on for long after the flapping.
    let (last, others) = spell.split_last()?;
    let worst: Vec<_> = others.concat().into_iter().chain([last[0]]).collect();
    let sizes = || worst.iter().flat_map(|change| [change.from, change.to]);
    let more = match spells.len() - 1 {
        0 => String::new(),
        more => format!(" It also flapped in {}.", count(more, "other period")),
    };
    let message = format!(
        "The desired capacity reversed direction {}, between {} and {}, {}.{more}",
        count(others.len(), "time"),
        with_commas(sizes().min()?),
        with_commas(sizes().max()?),
        period(worst[0].at, last[0].at),
    );
    let fix = match worst.iter().any(|change| matches!(change.trigger, Some(Trigger::Alarm { .. }))) {
        true => "widen the gap between the thresholds for scaling out and in, and make the warmup cover the startup.",
        false => "make whatever sets the desired capacity wait longer before it scales in.",
    };
    Some(Finding::new(Code::ScalingFlaps, message).with_fix(fix))
}

pub(super) fn rebalancing(history: &History) -> Vec<Finding> {
    let kinds = [
        (
            Why::Zones,
            "only to even out the zones",
            "give the work a terminating hook, or suspend the process AZRebalance if the zones need not be even.",
        ),
        (
            Why::TakenOut(&Reason::SpotAtRisk),
            "because their Spot capacity was at risk",
            "list more instance types, or turn `capacity_rebalance` off if the work can drain within a Spot notice.",
        ),
    ];
    let found = kinds.into_iter().filter_map(|(why, for_what, fix)| {
        let gone: Vec<_> = history.with_effect(Effect::Terminate).filter(|(_, it)| it.why() == why).collect();
        let who = some_of(&gone, |(id, activity)| format!("{id} at {}", when(activity.start)))?;
        let message = format!("The group terminated {} {for_what}: {who}.", count(gone.len(), "instance"));
        Some(Finding::new(Code::RebalanceChurn, message).with_fix(fix).about(gone.iter().map(|(id, _)| *id)))
    });
    found.collect()
}
