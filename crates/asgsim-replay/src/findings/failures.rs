//! Launches that failed, and scale-ins that were blocked.

use asgsim_history::wording::Description;
use asgsim_history::{Activity, Effect, History, Status};
use indexmap::IndexMap;

use super::{Code, Finding, NAMED, count, period};

/// One finding for each of the commonest messages, and one for all the others.
pub(super) fn launches(history: &History) -> Vec<Finding> {
    let is_launch = |it: &Activity| {
        it.instance_if(Effect::Launch).is_some() || matches!(it.description, Description::LaunchIntoPool { .. })
    };
    let is_cancelled = |it: &Activity| it.status == Status::Cancelled && is_launch(it);
    let mut by_message = IndexMap::<_, Vec<_>>::new();
    for activity in history.activities.iter().filter(|it| it.is_failed_launch() || is_cancelled(it)) {
        by_message.entry((is_cancelled(activity), gist(activity))).or_default().push(activity);
    }
    by_message.sort_by_cached_key(|_, alike| std::cmp::Reverse(alike.len()));
    let others = by_message.split_off(by_message.len().min(NAMED));
    let each = by_message.into_iter().map(|((is_cancelled, message), alike)| {
        let how = match (is_cancelled, alike.len()) {
            (false, _) => "failed",
            (true, 1) => "was cancelled",
            (true, _) => "were cancelled",
        };
        format!("{} {how}, {}: {message}", count(alike.len(), "launch"), period_of(&alike))
    });
    let others = Some(others.values().map(Vec::len).sum::<usize>()).filter(|others| *others > 0);
    let others = others.map(|others| format!("{} did not succeed for other reasons.", count(others, "more launch")));
    each.chain(others).map(|message| Finding::new(Code::LaunchesFailed, message)).collect()
}

/// An activity's message, without the token that makes each abandoned launch's different.
fn gist(activity: &Activity) -> String {
    let message = activity.message.as_deref().unwrap_or("no reason is given.");
    match message.split_once(" was abandoned: ") {
        Some((_, how)) => format!("a launching hook was abandoned ({how})."),
        None => message.into(),
    }
}

pub(super) fn blocked_scale_ins(history: &History) -> Vec<Finding> {
    let kinds = [
        (
            Description::AllProtected,
            "every instance that was left was protected",
            "lift each instance's protection as soon as its work is done.",
        ),
        (
            Description::NoneReturned,
            "the custom termination policy offered no instance",
            "look in the function's log for those times.",
        ),
    ];
    let found = kinds.into_iter().filter_map(|(description, why, fix)| {
        let blocked: Vec<_> = history.activities.iter().filter(|it| it.description == description).collect();
        let how_often = if blocked.len() == 1 { "once".into() } else { count(blocked.len(), "time") };
        let message = || format!("A scale-in was blocked {how_often}, {}: {why}.", period_of(&blocked));
        (!blocked.is_empty()).then(|| Finding::new(Code::ScaleInBlocked, message()).with_fix(fix))
    });
    found.collect()
}

fn period_of(activities: &[&Activity]) -> String {
    period(activities[0].start, activities[activities.len() - 1].start)
}
