//! Joins a warm pool and its instances to the group.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::{Group as Settings, InstanceKeys, PoolState, ScenarioFile, State, Transition, WarmPoolKeys};

use super::choose;
use crate::Error;
use crate::aws::{commands, fleet};
use crate::description::{Description, Group, Source};
use crate::notes::{Notes, some_of};

/// Gives the group its pool, and adds the pool's instances to its own.
pub(super) fn join(description: &mut Description, group: &mut Group, notes: &mut Notes) -> Result<(), Error> {
    for apart in choose::parts(&mut description.pools, group, ("the warm pool's", "warm pools"), notes)? {
        if group.source == Source::AlibabaCli {
            notes.add("Ignored the warm pool, as the group is not on AWS.");
            continue;
        }
        if group.source == Source::AwsCli && group.settings.warm_pool_configuration.is_none() {
            notes.add("The group's own description has no warm pool, but the one in the files is taken to be its.");
        }
        if *group.settings.warm_pool_configuration.get_or_insert(apart.part.clone()) != apart.part {
            let error = Error::new(format!("the files describe the warm pool of group {} differently", group.name));
            return Err(
                error.help("they may be from different times, or of different groups: save them again together")
            );
        }
    }
    group.settings.warm_pool_configuration.take_if(|pool| pool.is_none());
    let pooled = pooled_instances(description, group, notes);
    // A history has its own fleet.
    if description.is_for_history {
        return Ok(());
    }
    let has_pool = group.settings.warm_pool_configuration.is_some();
    match (pooled, &mut group.instances) {
        (Some(pooled), Some(instances)) if has_pool => {
            // One that the group lists too has left the pool between the two commands, or gone back to it.
            let listed: BTreeSet<_> = instances.iter().map(|keys| keys.id.clone()).collect();
            let (twice, mut pooled): (Vec<_>, Vec<_>) = pooled.into_iter().partition(|keys| listed.contains(&keys.id));
            if !twice.is_empty() {
                let ids = some_of(twice.iter().map(|keys| &keys.id));
                notes.add(format!("Both the group and its warm pool list these, and the group is followed: {ids}."));
            }
            fleet::explain_missing_sources(&mut pooled, &group.settings, notes);
            instances.append(&mut pooled);
        }
        (Some(pooled), _) if !pooled.is_empty() => {
            let why = if has_pool { "do not list the group's own" } else { "give the group no pool" };
            let ids = some_of(pooled.iter().map(|keys| &keys.id));
            notes.add(format!("Ignored the instances of a warm pool, as the files {why}: {ids}."));
        }
        (None, _) if has_pool && group.source == Source::AwsCli => {
            description.missing.add("warm pool's instances", commands::describe("warm-pool", &group.name));
        }
        _ => {}
    }
    Ok(())
}

/// Each once, from all pages. `None` if no file lists them.
fn pooled_instances(description: &mut Description, group: &Group, notes: &mut Notes) -> Option<Vec<InstanceKeys>> {
    let mut by_id = None;
    for page in description.pooled.drain(..).filter(|page| choose::is_part(page, group)) {
        notes.append(page.notes);
        let Some(listed) = page.item.part else { continue };
        by_id.get_or_insert_with(BTreeMap::new).extend(listed.into_iter().map(|keys| (keys.id.clone(), keys)));
    }
    Some(by_id?.into_values().collect())
}

/// Leaves out as much of the pool as cannot go with the rest of the scenario, such as with Spot or with ECS.
pub(super) fn fit(file: &mut ScenarioFile, notes: &mut Notes) {
    let Some(Some(pool)) = file.group.warm_pool_configuration.clone() else { return };
    let Err(invalid) = file.check() else { return };
    let mut changed = file.clone();
    changed.group.warm_pool_configuration = Some(Some(WarmPoolKeys { instance_reuse_policy: None, ..pool }));
    let mut what = "The warm pool's reuse on scale-in";
    if changed.check().is_err() {
        changed.group.warm_pool_configuration = None;
        changed.instances.retain(|keys| !is_pooled(keys));
        what = "The warm pool";
    }
    if changed.check().is_ok() {
        notes.add(format!("{what} is left out: {}.", some_of(invalid.problems())));
        *file = changed;
    }
}

/// Says what a scenario with a pool assumes.
pub(super) fn note_assumptions(file: &ScenarioFile, group: &Settings, notes: &mut Notes) {
    let Some(pool) = &group.warm_pool_configuration else { return };
    if group.warm_pool_size() > 0 && !file.instances.iter().any(is_pooled) {
        notes.add(format!(
            "The files list no instance in the warm pool, so it starts full, with {} of the current version.",
            group.warm_pool_size()
        ));
    }
    if pool.pool_state != PoolState::Running {
        notes.add(
            "No file says how long the application takes to start after a warm start, nor what a stopped instance \
             costs. Set timing.warm_startup and group.stopped_hourly_price.",
        );
    }
    if file.lifecycle_hooks.iter().any(|hook| hook.transition == Some(Transition::Launching)) {
        notes.add(
            "A launching hook runs again as an instance leaves the warm pool. Set its handler's warm_completes_after, \
             which is \"never\" if only the first boot completes the hook.",
        );
    }
}

fn is_pooled(keys: &InstanceKeys) -> bool {
    keys.state.is_some_and(State::is_pooled)
}
