//! The few instances, the small warm pool and the stack update to match that stand in for a scenario's own in a drain.

use asgsim_scenario::*;

use crate::original::{Original, SMALL_FLEET};
use crate::variant::{Variant, list, written};
use crate::way::Way;

/// The size of a fleet that stands in for the scenario's own.
const STAND_IN_FLEET: u32 = 4;
/// How many instances a scale-out adds. It is odd, so that one of them takes the median time to start.
pub const NEWCOMERS: u32 = 5;

/// The fleet that a drain starts with.
pub struct StandIn {
    pub instances: u32,
    pub capacity: u32,
    /// The settings that they start without.
    pub restored: GroupKeys,
}

/// Keeps the scenario's starting fleet if it is small and shows everything, and otherwise lists a few instances in its
/// place.
pub fn set_fleet(variant: &mut Variant, original: &Original, way: &Way, most: u32) -> StandIn {
    let Original { scenario: given @ Scenario { group, .. }, markets, .. } = original;
    let serving = || given.instances.iter().filter(|instance| instance.state.is_in_service());
    let (own_size, shows_every_market) = match given.instances.len() {
        0 => (
            group.desired_capacity,
            markets.len() == 1 && group.instance_types().iter().all(|it| it.weighted_capacity.is_none()),
        ),
        _ => (given.listed_outside_pool(), markets.iter().all(|market| serving().any(|it| it.market == *market))),
    };
    let is_kept = shows_every_market
        && (1..=most).contains(&own_size)
        && (serving().count() as u32 == group.desired_capacity || given.instances.is_empty())
        && !given.instances.iter().any(|instance| instance.state.is_pooled())
        && !matches!(way, Way::Rebalancing | Way::Lifetime);
    let least = if *way == Way::Rebalancing { 2 } else { markets.len() as u32 };
    let usual = if own_size == 0 { group.max_size.min(2) } else { own_size };
    let size = if is_kept { own_size } else { usual.min(most).min(STAND_IN_FLEET).max(least) };
    // Workers that quit when they are idle must not be gone before the first job comes.
    let quits = given.has_workers_that_quit();
    let capacity = if is_kept { group.desired_capacity } else { size };
    variant.change("group.min_size", group.min_size, if quits { capacity } else { group.min_size.min(capacity) });
    let restored = if is_kept { GroupKeys::default() } else { list_fleet(variant, original, way, size) };
    StandIn { instances: size, capacity, restored }
}

/// Lists instances of each market, which are protected if the scenario's are. For rebalancing they start in one zone, and
/// for a lifetime as old as it allows. Returns the settings that are left for the trigger to restore.
fn list_fleet(variant: &mut Variant, original: &Original, way: &Way, size: u32) -> GroupKeys {
    let Original { scenario: Scenario { group, instances, .. }, groups, markets, .. } = original;
    let mut restored = GroupKeys::default();
    let (mut zones, mut age) = (&group.availability_zones[..], String::new());
    if *way == Way::Rebalancing {
        let widest = groups.iter().map(|it| &it.availability_zones).max_by_key(|zones| zones.len());
        (zones, restored.availability_zones) = (&widest.expect("there is a group")[..1], widest.cloned());
    } else if *way == Way::Lifetime {
        restored.max_instance_lifetime = groups.iter().map(|it| it.max_instance_lifetime).max();
        age = format!(r#",age="{}""#, restored.max_instance_lifetime.unwrap_or_default());
        variant.set("group.max_instance_lifetime", 0);
    }
    let is_protected = |instance: &Instance| instance.protected || instance.state == State::Protected;
    let protected =
        instances.iter().filter(|it| it.state.is_in_service()).map(is_protected).reduce(|all, one| all && one);
    let protected =
        if protected.unwrap_or(group.new_instances_protected_from_scale_in) { ",protected=true" } else { "" };
    let instance = |index: usize| {
        let (zone, market) = (written(&zones[index % zones.len()]), markets[index % markets.len()]);
        let market = if market == Market::Spot { r#",market="spot""# } else { "" };
        format!(r#"{{id="i-{}",zone={zone}{market}{protected}{age}}}"#, index + 1)
    };
    variant.set("instances", list((0..size as usize).map(instance)));
    variant.set("group.availability_zones", written(zones));
    variant.set("group.desired_capacity", size);
    variant.change("group.max_size", group.max_size, group.max_size.max(size));
    restored
}

/// Gives the group the warm pool that it has after the `changes`, full from the start and no larger than the probe needs.
/// A scale-out finds it empty, and a warm start finds an instance for each newcomer.
pub fn set_pool(variant: &mut Variant, given: &Group, changes: &mut [Action], way: &Way, capacity: u32) {
    let mut group = given.clone();
    for action in changes {
        if let Command::UpdateAutoScalingGroup(keys) = &mut action.command {
            let warm_pool_configuration = keys.warm_pool_configuration.take();
            group = group.updated(&GroupKeys { warm_pool_configuration, ..GroupKeys::default() });
        }
    }
    let Some(pool) = &group.warm_pool_configuration else { return };
    let own = pool.prepared_capacity(&group);
    let spare = own.saturating_sub(group.desired_capacity).min(SMALL_FLEET);
    let (least, prepared) = match way {
        Way::ScaleOut(start) => (0, if start.is_warm { capacity + NEWCOMERS } else { 0 }),
        _ => (pool.min_size.min(SMALL_FLEET), own.min(capacity + spare)),
    };
    if group != *given || (least, prepared) != (pool.min_size, own) {
        let (state, reuses) = (pool.pool_state, pool.instance_reuse_policy.reuse_on_scale_in);
        let sizes = format!("min_size={least},max_group_prepared_capacity={prepared}");
        let table = format!(r#"{{{sizes},pool_state="{state}",instance_reuse_policy.reuse_on_scale_in={reuses}}}"#);
        variant.set("group.warm_pool_configuration", table);
    }
}

/// A stack update for a group of this `capacity`. It takes its first batch at once, while that is busy, and no more in a
/// batch than it can in the `given` group.
pub fn fitted(update: &UpdateStack, given: &Group, capacity: u32) -> Command {
    let mut update = update.clone();
    update.configured_capacity = Some(ConfiguredCapacity(Some(capacity)));
    if let Some(rolling) = rolling_policy(&mut update) {
        (rolling.max_batch_size, rolling.min_instances_in_service) = (rolling.batch_size(given.max_size), 0);
    }
    awaited_counts(&mut update).for_each(|count| *count = capacity.min(*count));
    Command::UpdateStack(update.into())
}

pub fn rolling_policy(update: &mut UpdateStack) -> Option<&mut RollingUpdate> {
    update.update_policy.as_mut()?.auto_scaling_rolling_update.as_mut()
}

/// The numbers of new instances that a replacing update waits for.
pub fn awaited_counts(update: &mut UpdateStack) -> impl Iterator<Item = &mut u32> {
    let signals = update.creation_policy.iter_mut().map(|policy| &mut policy.resource_signal.count);
    let targets = update.terraform.iter_mut().flat_map(|it| [&mut it.min_elb_capacity, &mut it.wait_for_elb_capacity]);
    signals.chain(targets.flatten())
}
