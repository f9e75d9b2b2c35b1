//! Notices a refresh that can replace nobody, and says what holds it up.

use asgsim_kernel::{Span, TimerId};
use asgsim_scenario::{InstanceId, ProtectedInstances, StandbyInstances, State};

use super::Refresh;
use crate::cx::Cx;
use crate::event::{LaunchProblem, RefreshFailure, Stall};
use crate::group::View;
use crate::instances::List;
use crate::timer::{Timer, WakeReason};

/// How long a refresh goes on trying when nothing can progress.
const GIVE_UP_AFTER: Span = Span::HOUR;

#[derive(Clone, Debug, Default)]
pub(super) struct StallWatch {
    /// How a new instance last failed, if one has since the refresh last made progress.
    problem: Option<LaunchProblem>,
    timer: Option<TimerId>,
    /// What was left to replace, and what was ready, at the last review.
    last_seen: (u64, u64),
}

impl StallWatch {
    pub fn note_problem(&mut self, problem: LaunchProblem) {
        self.problem = Some(problem);
    }

    pub fn note_progress(&mut self, cx: &mut Cx) {
        self.problem = None;
        cx.cancel(self.timer.take());
    }

    /// Says whether the refresh has stalled. The hour starts when nothing is under way or a new instance fails, and any
    /// progress cancels it.
    pub fn review(&mut self, cx: &mut Cx, left: u64, ready: u64, is_under_way: bool) -> bool {
        let (left_before, ready_before) = std::mem::replace(&mut self.last_seen, (left, ready));
        if left < left_before || ready > ready_before {
            self.note_progress(cx);
        }
        if is_under_way && self.problem.is_none() {
            return false;
        }
        let timer = self
            .timer
            .get_or_insert_with(|| cx.set_timer_after(GIVE_UP_AFTER, Timer::Wake(WakeReason::RefreshStalled)));
        cx.now() >= timer.at()
    }
}

/// Names only what stops the next step. A protected instance is not to blame while others are still to be replaced.
pub(super) fn explain(view: View<'_>, refresh: &Refresh, launch_problem: Option<&LaunchProblem>) -> RefreshFailure {
    if let Some(last) = &refresh.stall.problem {
        return RefreshFailure::NewInstances { last: last.clone() };
    }
    let ids_on = |lists: &[List]| -> Vec<InstanceId> {
        view.totals().keys_on(lists).map(|key| view.fleet[key].id.clone()).collect()
    };
    let if_awaited = |is_awaited: bool, list| if is_awaited { ids_on(&[list]) } else { Vec::new() };
    let preferences = &refresh.preferences;
    RefreshFailure::Stalled(match refresh.replacement(view) {
        None if refresh.left_to_goal(view) > 0 => Stall {
            protected: if_awaited(
                preferences.scale_in_protected_instances == ProtectedInstances::Wait,
                List::OutdatedProtected,
            ),
            standby: if_awaited(preferences.standby_instances == StandbyInstances::Wait, List::OutdatedInStandby),
            ..Stall::default()
        },
        Some(next) if next.room().is_some() && view.has_custom_policy() => {
            Stall { not_offered: ids_on(refresh.lists()), ..Stall::default() }
        }
        // Launches can have begun to fail before the refresh last made progress, and be waiting to be retried.
        _ if let Some(last) = launch_problem => return RefreshFailure::NewInstances { last: last.clone() },
        _ => {
            let unhealthy =
                view.fleet.iter().filter(|(_, it)| it.state() == State::InService && it.status.unhealthy.is_some());
            Stall { unhealthy: unhealthy.map(|(_, instance)| instance.id.clone()).collect(), ..Stall::default() }
        }
    })
}

#[test]
fn less_to_replace_or_more_that_is_ready_starts_the_hour_again() {
    for (left, ready, stalls) in [(5, 5, true), (6, 4, true), (4, 5, false), (5, 6, false)] {
        let (mut watch, mut cx) = (StallWatch::default(), Cx::for_test());
        assert!(!watch.review(&mut cx, 5, 5, false));
        cx.go_to(3600);
        assert_eq!(watch.review(&mut cx, left, ready, false), stalls, "{left} left and {ready} ready");
    }
}
