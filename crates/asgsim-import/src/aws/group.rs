//! `describe-auto-scaling-groups`: a group's settings.
//!
//! Their shape is known to [`aws_api`]. What is here is particular to a description: what it has beside the settings,
//! and what to leave out of a scenario because it only repeats a default.

use asgsim_scenario::aws_api::{self, Refresh};
use asgsim_scenario::*;
use indexmap::IndexSet;

use super::{balancers, fleet, node_groups, templates, warm_pool};
use crate::Error;
use crate::description::{self, Source};
use crate::json::Object;
use crate::notes::{Notes, excerpt, some_of};

/// Members that asgsim does not model, but that every group's description has, so that a note on them would be noise.
const IGNORED_MEMBERS: &[&str] =
    &["AvailabilityZoneIds", "CapacityReservationSpecification", "SkipZonalShiftValidation", "VPCZoneIdentifier"];

pub(crate) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<description::Group, Error> {
    let name: Name = object.required("AutoScalingGroupName")?;
    let (min_size, max_size) = (Some(object.required("MinSize")?), Some(object.required("MaxSize")?));
    let (node_group, tags) = node_groups::of_group(&mut object)?;
    object.members_mut().retain(|key, _| !IGNORED_MEMBERS.contains(&key.as_str()) && !aws_api::has_no_effect(key));
    templates::give_each_one_name(object.members_mut(), notes);
    let mut instances = fleet::read(&mut object, notes)?;
    let (attached, refresh) = (balancers::attached(&mut object)?, refresh(&mut object, notes)?);
    let pool = object.object(warm_pool::CONFIGURATION)?;
    let warm_pool_configuration = pool.map(|pool| warm_pool::configuration(pool, notes)).transpose()?;
    note_unmodelled(&mut object, notes)?;

    // If two templates are given the later one wins, and sorting puts that of `MixedInstancesPolicy` after
    // `LaunchTemplate`.
    object.members_mut().sort_keys();
    let keys = object.read_rest(aws_api::group, "the group", notes)?;
    let mut settings = GroupKeys { name: Some(name.clone()), min_size, max_size, warm_pool_configuration, ..keys };
    drop_defaults(&mut settings);
    settings.termination_policies.iter_mut().for_each(|policies| end_at_default(policies, notes));
    fleet::explain_missing_sources(instances.as_deref_mut().unwrap_or_default(), &settings, notes);
    Ok(description::Group {
        instances,
        attached,
        refresh,
        node_group,
        tags,
        ..description::Group::new(name, Source::AwsCli, settings)
    })
}

/// A description lists a setting that is off as false, 0 or -1.
fn drop_defaults(keys: &mut GroupKeys) {
    if let Some(zones) = &mut keys.availability_zones {
        *zones = zones.drain(..).collect::<IndexSet<_>>().into_iter().collect();
    }
    keys.termination_policies.take_if(|policies| policies.is_empty());
    keys.suspended_processes.take_if(|processes| processes.is_empty());
    keys.default_instance_warmup.take_if(|warmup| warmup.0.is_none());
    keys.new_instances_protected_from_scale_in.take_if(|is_on| !*is_on);
    keys.capacity_rebalance.take_if(|is_on| !*is_on);
    keys.max_instance_lifetime.take_if(|lifetime| lifetime.is_zero());
    keys.deletion_protection.take_if(|protection| *protection == DeletionProtection::None);
    keys.instance_maintenance_policy.take_if(|policy| policy.is_none_or(|policy| policy.min_healthy_percentage == -1));
    keys.availability_zone_distribution.take_if(|keys| ZoneDistribution::default().with(keys) == Default::default());
    keys.instance_lifecycle_policy.take_if(|keys| LifecyclePolicy::default().with(keys) == Default::default());
    if let Some(Some(MixedInstancesPolicyKeys { instances_distribution: Some(split), .. })) =
        &mut keys.mixed_instances_policy
    {
        split.spot_instance_pools.take_if(|pools| *pools == 0);
    }
}

fn end_at_default(policies: &mut Vec<ListedPolicy>, notes: &mut Notes) {
    let default = policies.iter().position(|listed| listed.policy == TerminationPolicy::Default);
    let after_default = policies.split_off(default.map_or(policies.len(), |index| index + 1));
    if !after_default.is_empty() {
        notes.add(format!(
            "Ignored the termination policies after Default, which is taken to settle every tie: {}.",
            some_of(after_default)
        ));
    }
    if policies.iter().any(|listed| listed.policy == TerminationPolicy::Custom) {
        notes.add(
            "A Lambda function chooses which instances to terminate, and asgsim cannot see its code. Say what it \
             returns under [group.custom_policy], such as returns = \"idle\"; until then, a scale-in removes nothing.",
        );
    }
}

/// The instance refresh that a template or plan asks for on each deployment.
fn refresh(group: &mut Object<'_>, notes: &mut Notes) -> Result<Option<Refresh>, Error> {
    let Some(mut object) = group.object("InstanceRefresh")? else { return Ok(None) };
    object.members_mut().remove("Triggers");
    let refresh = object.read_rest(aws_api::refresh, "the instance refresh", notes)?;
    if refresh.strategy != RefreshStrategy::Rolling {
        notes.add("Only the Rolling strategy of an instance refresh is modelled.");
    }
    Ok(Some(refresh))
}

fn note_unmodelled(group: &mut Object<'_>, notes: &mut Notes) -> Result<(), Error> {
    if let Some(unit) = group.optional::<String>("DesiredCapacityType")?.filter(|unit| unit != "units") {
        notes.add(format!(
            "The group's sizes are in {}, not instances. An instance without a weighted_capacity counts as 1, so give \
             each its own.",
            excerpt(&unit)
        ));
    }
    if let Some(status) = group.optional::<String>("Status")? {
        notes.add(format!("The group's status is `{}`; the scenario has it working as usual.", excerpt(&status)));
    }
    Ok(())
}
