//! A stack update in a group that has scaled since the start. What it leaves serving depends on the size that it finds.

use asgsim_scenario::*;

use crate::long_runs::LONGEST_ROLLOUT;
use crate::original::{Original, unlist};
use crate::stand_in::{awaited_counts, set_pool};
use crate::variant::Variant;
use crate::way::{Way, is_sized_by_cluster, scales_in};

/// A larger new group shows nothing that this one does not.
const LARGEST_NEW_GROUP: u32 = 100;
const UPDATE_AT: Time = Time::from_secs(60);

/// The size at which an update does the most harm, if the group can come to have it and does not start with it.
pub fn worst_size(given: &Scenario, update: &UpdateStack) -> Option<u32> {
    let (Group { max_size, desired_capacity, .. }, (least, most)) = (&given.group, reachable_sizes(given));
    let worst = match update.method() {
        UpdateMethod::LeaveInstances => return None,
        // A batch takes the greatest share of a group that is just too large for the update to launch ahead.
        UpdateMethod::Rolling(policy) => {
            let (kept, batch) = (policy.min_instances_in_service, policy.batch_size(*max_size));
            let size = (kept + batch).max(least);
            let takes_over_half = size < 2 * batch;
            // An update of an empty group shows nothing, so one that starts empty is tried at any size that is quick.
            let stands_for_empty_group = *desired_capacity == 0 && size <= LARGEST_NEW_GROUP;
            (takes_over_half || stands_for_empty_group).then_some(size)?
        }
        UpdateMethod::Replacing(_) | UpdateMethod::Terraform(_) => {
            let new = update.new_group_size(given.configured_capacity(), &given.group);
            (new < most).then(|| (2 * new.min(LARGEST_NEW_GROUP)).max(2))?
        }
    };
    Some(worst.min(most)).filter(|size| least < most && size != desired_capacity)
}

/// The least and the greatest desired capacity that the group can come to by itself.
fn reachable_sizes(given: &Scenario) -> (u32, u32) {
    let Group { min_size, max_size, desired_capacity, .. } = given.group;
    // Something must be meant to scale a group that starts empty, whether or not the scenario says what.
    let is_scaled_from_outside = desired_capacity == 0 || is_sized_by_cluster(given);
    let shrinks = is_scaled_from_outside || given.has_workers_that_quit() || scales_in(given);
    let grows = is_scaled_from_outside || given.scaler.is_some() || given.scaling_policies.iter().any(|it| it.enabled);
    let scheduled = given.scheduled_actions.iter().filter_map(|it| it.desired_capacity.or(it.min_size));
    let bounds = [shrinks.then_some(min_size), grows.then_some(max_size)].into_iter().flatten();
    let sizes = scheduled.map(|size| size.clamp(min_size, max_size)).chain(bounds);
    sizes.fold((desired_capacity, desired_capacity), |(least, most), size| (least.min(size), most.max(size)))
}

/// Has an idle group of this `size` updated.
pub fn update_at_size(variant: &mut Variant, original: &Original, way: &Way, update: &UpdateStack, size: u32) {
    let (given, mut update) = (&original.scenario, update.clone());
    unlist(variant, given);
    original.hold_size(variant);
    variant.clear("workloads", &given.workloads);
    let configured = update.stated_capacity(given.configured_capacity());
    update.configured_capacity = Some(ConfiguredCapacity(configured.map(|size| size.min(LARGEST_NEW_GROUP))));
    awaited_counts(&mut update).for_each(|count| *count = LARGEST_NEW_GROUP.min(*count));
    variant.change("group.min_size", given.group.min_size, given.group.min_size.min(LARGEST_NEW_GROUP));
    variant.set("group.desired_capacity", size);
    set_pool(variant, &given.group, &mut [], way, size);
    variant.set_actions(&[Action::new(UPDATE_AT, Command::UpdateStack(update.into()))]);
    variant.set_duration(LONGEST_ROLLOUT);
}
