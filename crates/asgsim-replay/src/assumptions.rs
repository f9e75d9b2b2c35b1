//! What a replay has to take for granted. Each is said only where it bears on what is shown.

use asgsim_history::wording::Description;
use asgsim_history::{Effect, History, Settings};
use asgsim_scenario::{listed, with_commas};

use crate::{Fit, Pick};

pub(crate) fn all(history: &History, settings: &Settings, picks: &[Pick]) -> Vec<String> {
    let (group, has_picks) = (&settings.scenario.group, !picks.is_empty());
    let has = |effect| history.with_effect(effect).next().is_some();
    let unnamed = match history.fleet.unnamed {
        1 => "one instance that no file names. It is shown as unnamed-1".into(),
        many => format!("{} instances that no file names. They are shown as unnamed-1 and so on", with_commas(many)),
    };
    let enters_pool =
        |it: &Description| matches!(it, Description::LaunchIntoPool { .. } | Description::ReturnToPool { .. });
    let has_pool = !history.fleet.pooled.is_empty() || history.activities.iter().any(|it| enters_pool(&it.description));
    let policies = listed(group.termination_policies.iter().map(|it| it.policy));
    let each = [
        (history.fleet.unnamed > 0, format!("Going by an activity's Cause, the group began with {unnamed}.")),
        (settings.known.group, "The group's settings are taken to have been what they were when it was described.".into()),
        (
            has_picks && !settings.known.group,
            format!("The files do not give the termination policies, so they are taken as {policies}."),
        ),
        (
            has_picks,
            "A history has no template version, purchase option, weight or protection. Instances are taken as alike in \
             the first three, and as protected only if the group's description lists them so."
                .into(),
        ),
        (
            picks.iter().any(|pick| pick.fit == Fit::Undecided),
            "An instance whose age is not known stays a candidate, and one whose zone is not known is taken to be in \
             the zone of the instance that went."
                .into(),
        ),
        (
            has_picks && group.has_custom_policy(),
            "The custom termination policy is taken to have offered just the instances that went.".into(),
        ),
        (
            has_pool,
            format!(
                "The warm pool is shown with only the instances that an activity names, and they are taken to be {}.",
                settings.pool_state()
            ),
        ),
        (
            has(Effect::Launch),
            "An instance is shown in service from the end of its launch, which includes any hook and warmup. When it \
             began to serve is not recorded."
                .into(),
        ),
        (
            history.activities.iter().any(|it| it.end.is_none() && !it.status.is_open()),
            "Where EndTime is missing, a termination is shown without its end, and anything else as if it took no time."
                .into(),
        ),
        (
            has(Effect::Terminate),
            "A termination is shown whole. How it divides into draining, hooks and shutdown is not recorded, nor \
             whether work was lost."
                .into(),
        ),
    ];
    each.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect()
}
