//! `describe-warm-pool`, and a pool's configuration wherever else it is given.

use asgsim_scenario::{InstanceReusePolicyKeys, PoolState, WarmPoolKeys};
use serde_json::Value;

use super::{fleet, templates};
use crate::Error;
use crate::description::{Description, GroupPart, add};
use crate::json::Object;
use crate::notes::Notes;

const COMMAND: &str = "describe-warm-pool";
pub(super) const CONFIGURATION: &str = "WarmPoolConfiguration";
const INSTANCES: &str = "Instances";

/// Whether `page` is that command's output. For a group with no pool it is an empty list, and nothing else.
pub(super) fn is_output(page: &Value) -> bool {
    let is_pools_list = page[INSTANCES].as_array().is_some_and(|list| list.first().is_none_or(is_pooled_instance));
    page.get("AutoScalingGroupName").is_none() && (page.get(CONFIGURATION).is_some() || is_pools_list)
}

/// The output that `--query` has unwrapped these entries from, if they are a pool's instances or its configuration.
pub(super) fn rewrapped(entries: &[Value]) -> Option<Value> {
    match entries {
        [first, ..] if is_pooled_instance(first) => Some(serde_json::json!({ INSTANCES: entries })),
        [only] if only.get("PoolState").is_some() => Some(serde_json::json!({ CONFIGURATION: only })),
        _ => None,
    }
}

fn is_pooled_instance(entry: &Value) -> bool {
    // `describe-auto-scaling-instances` lists pooled instances too, but among every group's others.
    entry["LifecycleState"].as_str().is_some_and(|state| state.starts_with("Warmed:"))
        && entry.get("AutoScalingGroupName").is_none()
}

/// The output does not name its group.
pub(super) fn read(mut page: Object<'_>, description: &mut Description) -> Result<(), Error> {
    let file = page.file;
    description.contents.add(format!("{file} is the output of {COMMAND}"));
    super::note_truncation(&mut page, COMMAND, description);
    if let Some(configuration) = page.object(CONFIGURATION)? {
        add(&mut description.pools, configuration, Notes::default(), part)?;
    }
    add(&mut description.pooled, page, Notes::default(), |mut page, notes| {
        templates::give_each_one_name(page.members_mut(), notes);
        let part = fleet::read(&mut page, notes)?;
        page.finish(file, &["ResponseMetadata"], notes);
        Ok(GroupPart { group: None, name: INSTANCES.into(), part })
    })
}

/// A pool that is described apart from its group.
pub(crate) fn part(mut object: Object<'_>, notes: &mut Notes) -> Result<GroupPart<Option<WarmPoolKeys>>, Error> {
    let group = object.optional("AutoScalingGroupName")?;
    Ok(GroupPart { group, name: CONFIGURATION.into(), part: configuration(object, notes)? })
}

/// `None` if the pool is being deleted. One pool gives the same keys, whichever of its defaults a file spells out.
pub(super) fn configuration(mut object: Object<'_>, notes: &mut Notes) -> Result<Option<WarmPoolKeys>, Error> {
    let mut reuse = object.object_or_empty("InstanceReusePolicy")?;
    let reuses = reuse.optional("ReuseOnScaleIn")?.unwrap_or(false);
    reuse.finish("the warm pool", &[], notes);
    let keys = WarmPoolKeys {
        min_size: Some(object.optional("MinSize")?.unwrap_or(0)),
        max_group_prepared_capacity: object.optional("MaxGroupPreparedCapacity")?.filter(|capacity| *capacity != -1),
        pool_state: Some(object.keyword("PoolState", PoolState::parse)?.unwrap_or(PoolState::Stopped)),
        instance_reuse_policy: reuses.then_some(InstanceReusePolicyKeys { reuse_on_scale_in: Some(true) }),
    };
    let is_going = object.optional::<String>("Status")?.is_some_and(|status| status == "PendingDelete");
    if is_going {
        notes.add("The warm pool is left out, as it is being deleted.");
    }
    object.finish("the warm pool", &[], notes);
    Ok((!is_going).then_some(keys))
}
