//! A group's `UpdatePolicy`, and the `CreationPolicy` by which a replacing update is judged.

use asgsim_scenario::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Error;
use crate::declared::Resource;
use crate::description::StackUpdate;
use crate::json::{Object, known, parsed, why_unknown};
use crate::notes::Notes;

const POLICY: &str = "the UpdatePolicy";

/// Gives `group` the instance refresh or the stack update by which a deployment replaces its instances.
pub(super) fn apply(group: &mut Resource, file: &str, update: Value, creation: Value) -> Result<(), Error> {
    let address = group.address.clone();
    let attributes = Map::from_iter([("UpdatePolicy".into(), update), ("CreationPolicy".into(), creation)]);
    let mut attributes = Object::at(file, &address, attributes);
    let mut policy = attributes.object_or_empty("UpdatePolicy")?;
    let refresh = policy.take("AutoScalingInstanceRefresh");
    let notes = &mut group.notes;
    let rolling = policy.object("AutoScalingRollingUpdate")?.map(|object| rolling(object, notes)).transpose()?;
    let mut replacing = policy.object_or_empty("AutoScalingReplacingUpdate")?;
    let will_replace = replacing.optional("WillReplace")?.unwrap_or(false);
    replacing.finish(POLICY, &[], notes);
    // It only says whether a deployment resets the sizes.
    policy.finish(POLICY, &["AutoScalingScheduledAction"], notes);

    if will_replace && (rolling.is_some() || refresh.is_some()) {
        notes.add("The UpdatePolicy has WillReplace, which takes precedence over its other update policy.");
    } else if let Some(refresh) = refresh {
        if rolling.is_some() {
            notes.add("Ignored AutoScalingRollingUpdate, which cannot go with AutoScalingInstanceRefresh.");
        }
        group.members["InstanceRefresh"] = with_defaults(refresh, &group.members);
    }
    if will_replace || (rolling.is_some() && group.members["InstanceRefresh"].is_null()) {
        let replacing = will_replace.then_some(ReplacingUpdate { will_replace: Some(true) });
        let keys = UpdateStack {
            update_policy: Some(UpdatePolicy {
                auto_scaling_rolling_update: rolling,
                auto_scaling_replacing_update: replacing,
            }),
            creation_policy: if will_replace { creation_policy(&mut attributes, notes)? } else { None },
            // The default follows group.desired_capacity, which a user changes to try a group that has scaled out.
            configured_capacity: Some(ConfiguredCapacity(parsed(&group.members["DesiredCapacity"]))),
            ..UpdateStack::default()
        };
        group.stack_update = Some(StackUpdate { keys, old_group: None });
    }
    notes.append(attributes.unresolved.take());
    Ok(())
}

fn rolling(mut object: Object<'_>, notes: &mut Notes) -> Result<RollingUpdate, Error> {
    let usual = RollingUpdate::default();
    let processes: Vec<String> = object.list("SuspendProcesses")?;
    let processes = processes.iter().filter_map(|word| known("SuspendProcesses", word, Process::parse, notes));
    let rolling = RollingUpdate {
        max_batch_size: object.optional("MaxBatchSize")?.unwrap_or(usual.max_batch_size),
        min_instances_in_service: object.optional("MinInstancesInService")?.unwrap_or(usual.min_instances_in_service),
        pause_time: time(&mut object, "PauseTime")?,
        wait_on_resource_signals: object.optional("WaitOnResourceSignals")?.unwrap_or(usual.wait_on_resource_signals),
        min_successful_instances_percent: (object.optional("MinSuccessfulInstancesPercent")?)
            .unwrap_or(usual.min_successful_instances_percent),
        min_active_instances_percent: (object.optional("MinActiveInstancesPercent")?)
            .unwrap_or(usual.min_active_instances_percent),
        suspend_processes: processes.collect(),
    };
    object.finish(POLICY, &[], notes);
    Ok(rolling)
}

/// `None` if it asks for no signals.
fn creation_policy(attributes: &mut Object<'_>, notes: &mut Notes) -> Result<Option<CreationPolicy>, Error> {
    let mut object = attributes.object_or_empty("CreationPolicy")?;
    let Some(mut signal) = object.object("ResourceSignal")? else { return Ok(None) };
    let (mut share, usual) = (object.object_or_empty("AutoScalingCreationPolicy")?, CreationPolicy::default());
    let policy = CreationPolicy {
        resource_signal: ResourceSignal {
            count: signal.optional("Count")?.unwrap_or(usual.resource_signal.count),
            timeout: time(&mut signal, "Timeout")?.unwrap_or(usual.resource_signal.timeout),
        },
        auto_scaling_creation_policy: (share.optional("MinSuccessfulInstancesPercent")?)
            .map_or(usual.auto_scaling_creation_policy, |min_successful_instances_percent| AutoScalingCreationPolicy {
                min_successful_instances_percent,
            }),
    };
    [signal, share, object].into_iter().for_each(|object| object.finish("the CreationPolicy", &[], notes));
    Ok(Some(policy))
}

fn time(object: &mut Object<'_>, key: &str) -> Result<Option<StackTime>, Error> {
    let Some(text) = object.optional::<String>(key)? else { return Ok(None) };
    let unreadable = |_| object.error(key, "expected a time such as PT5M30S");
    StackTime::deserialize(Value::String(text)).map(Some).map_err(unreadable)
}

/// CloudFormation's refresh launches ahead and skips matching instances, unlike the API's.
fn with_defaults(mut refresh: Value, group: &Value) -> Value {
    let is_table = |value: &Value| (value.is_object() || value.is_null()) && why_unknown(value).is_none();
    if is_table(&refresh) && is_table(&refresh["Preferences"]) {
        let preferences = &mut refresh["Preferences"];
        let band = [("MinHealthyPercentage", json!(100)), ("MaxHealthyPercentage", json!(110))];
        let band = band.into_iter().filter(|_| group["InstanceMaintenancePolicy"].is_null());
        for (key, default) in band.chain([("SkipMatching", json!(true))]) {
            if preferences[key].is_null() {
                preferences[key] = default;
            }
        }
    }
    refresh
}
