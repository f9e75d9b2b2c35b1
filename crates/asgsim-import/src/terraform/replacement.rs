//! A plan that replaces a group: how Terraform goes about it, and what the old group is like.

use std::collections::BTreeSet;

use asgsim_scenario::{ConfiguredCapacity, Name, Span, TerraformReplacement, TerraformTimeouts, UpdateStack, aws_api};
use serde_json::{Value, json};

use super::arguments::hide;
use super::plan::Instance;
use super::translate::in_api_terms;
use crate::Error;
use crate::aws::templates::give_each_one_name;
use crate::declared::Resource;
use crate::description::{OldGroup, StackUpdate};
use crate::json::{Object, entries, into_map, parsed};
use crate::notes::{Notes, some_of};

/// The arguments that bear on how the old group's instances go, and that a scenario has only once for both groups.
const SHARED: &[&str] = &["initial_lifecycle_hook", "load_balancers", "suspended_processes", "target_group_arns"];

/// Gives `group` its stack update, if `plan` replaces it, or may leave its warm pool on an old version.
pub(super) fn apply(
    group: &mut Resource,
    file: &str,
    instance: &Instance<'_>,
    arguments: &Value,
    plan: &Value,
) -> Result<(), Error> {
    let before = values_before(instance);
    let has_pool = !entries(&before["warm_pool"]).is_empty();
    let create_before_destroy = match entries(&instance.change["actions"]) {
        [first, second] if first == "create" && second == "delete" => true,
        [first, second] if first == "delete" && second == "create" => false,
        [only] if only == "update" && has_pool && group.members["InstanceRefresh"].is_null() => {
            let old_group = old_sources(group, file, instance)?;
            group.stack_update = Some(StackUpdate { keys: UpdateStack::default(), old_group: Some(old_group) });
            return Ok(());
        }
        _ => return Ok(()),
    };
    if !group.take("InstanceRefresh").is_null() {
        group.notes.add("The plan replaces the group, so its instance_refresh does not start.");
    }
    let object = |values: &Value| Object::at(file, &instance.address, into_map(values.clone()));
    let (mut old, mut new, usual) = (object(&before), object(arguments), TerraformReplacement::default());
    let terraform = TerraformReplacement {
        create_before_destroy,
        wait_for_capacity_timeout: (new.optional::<Span>("wait_for_capacity_timeout")?)
            .unwrap_or(usual.wait_for_capacity_timeout),
        min_elb_capacity: new.optional("min_elb_capacity")?.filter(|count| *count > 0),
        wait_for_elb_capacity: new.optional("wait_for_elb_capacity")?.filter(|count| *count > 0),
        // Terraform destroys by what the state has, so new values of these two come too late.
        force_delete: old.optional("force_delete")?.unwrap_or(usual.force_delete),
        timeouts: TerraformTimeouts {
            delete: old.object_or_empty("timeouts")?.optional("delete")?.unwrap_or(usual.timeouts.delete),
        },
    };
    let keys = UpdateStack {
        terraform: Some(terraform),
        configured_capacity: Some(ConfiguredCapacity(parsed(&arguments["desired_capacity"]))),
        ..UpdateStack::default()
    };

    let old_group = OldGroup {
        desired_capacity: old.optional("desired_capacity")?,
        hooks: hooks_at_deletion(plan, &before),
        ..old_sources(group, file, instance)?
    };
    let notes = &mut group.notes;
    note_differences(instance, &before, plan, notes);
    [old, new].into_iter().for_each(|object| notes.append(object.unresolved.take()));
    group.stack_update = Some(StackUpdate { keys, old_group: Some(old_group) });
    Ok(())
}

fn values_before(instance: &Instance<'_>) -> Value {
    let mut before = instance.change["before"].clone();
    hide(&mut before, &instance.change["before_sensitive"], &Value::Null);
    before
}

/// The old group, with only what it launches from. Where the new one has that template's id alone, it gets the name too.
pub(super) fn old_sources(group: &mut Resource, file: &str, instance: &Instance<'_>) -> Result<OldGroup, Error> {
    let before = values_before(instance);
    let sources = json!({
        "launch_configuration": before["launch_configuration"],
        "launch_template": before["launch_template"],
        "mixed_instances_policy": before["mixed_instances_policy"],
    });
    let sources = in_api_terms("", &sources);
    for place in ["/LaunchTemplate", "/MixedInstancesPolicy/LaunchTemplate/LaunchTemplateSpecification"] {
        if let (Some(old), Some(new)) = (sources.pointer(place), group.members.pointer_mut(place))
            && old["LaunchTemplateId"].is_string()
            && old["LaunchTemplateId"] == new["LaunchTemplateId"]
        {
            new["LaunchTemplateName"] = old["LaunchTemplateName"].clone();
        }
    }
    let mut sources = into_map(sources);
    give_each_one_name(&mut sources, &mut group.notes);
    let sources = Object::at(file, &instance.address, sources).read_rest(
        aws_api::group,
        "the old group",
        &mut Notes::default(),
    )?;
    Ok(OldGroup {
        launch_template: sources.launch_template.flatten(),
        launch_configuration: sources.launch_configuration.flatten(),
        ..OldGroup::default()
    })
}

/// The changes to the resources of these types that belong to the `old` group.
fn parts<'a>(plan: &'a Value, old: &'a Value, types: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    entries(&plan["resource_changes"]).iter().filter(move |resource| {
        let group = &resource["change"]["before"]["autoscaling_group_name"];
        group.is_string() && *group == old["name"] && types.iter().any(|type_name| resource["type"] == *type_name)
    })
}

fn is_destroyed(resource: &Value) -> bool {
    entries(&resource["change"]["actions"]).iter().any(|action| action == "delete")
}

/// Terraform destroys what depends on a group before the group itself, so a hook that the plan replaces is gone by then.
fn hooks_at_deletion(plan: &Value, old: &Value) -> BTreeSet<Name> {
    let mut hooks: BTreeSet<Name> =
        entries(&old["initial_lifecycle_hook"]).iter().filter_map(|hook| parsed(&hook["name"])).collect();
    for resource in parts(plan, old, &["aws_autoscaling_lifecycle_hook"]) {
        let Some(name) = parsed(&resource["change"]["before"]["name"]) else { continue };
        if is_destroyed(resource) {
            hooks.remove(&name);
        } else {
            hooks.insert(name);
        }
    }
    hooks
}

fn note_differences(instance: &Instance<'_>, old: &Value, plan: &Value, notes: &mut Notes) {
    // A list that the plan does not give is one that the provider will fill in.
    let differs =
        |key: &&&str| instance.values[**key].is_array() && entries(&instance.values[**key]) != entries(&old[**key]);
    let changed = some_of(SHARED.iter().filter(differs));
    if !changed.is_empty() {
        notes.add_gap(format!(
            "A scenario has one set of settings, so the old group's instances too go by the new value of {changed}."
        ));
    }
    let attachments = parts(plan, old, &["aws_autoscaling_attachment", "aws_autoscaling_traffic_source_attachment"]);
    let detached = some_of(attachments.filter(|it| is_destroyed(it)).filter_map(|it| it["address"].as_str()));
    if !detached.is_empty() {
        notes.add_gap(format!(
            "The plan also destroys {detached}, which can take the old group off its balancer before the new one is on \
             it. The scenario keeps both attached, so it does not show that outage."
        ));
    }
}
