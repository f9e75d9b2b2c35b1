//! The instances of a group or of its warm pool, and what each was launched from.

use asgsim_scenario::*;

use crate::Error;
use crate::json::Object;
use crate::notes::{Notes, excerpt, some_of};

/// Stands for a launch configuration whose name AWS no longer gives.
const DELETED_CONFIGURATION: &str = "(deleted)";

/// The instances, if the group lists them.
pub(super) fn read(group: &mut Object<'_>, notes: &mut Notes) -> Result<Option<Vec<InstanceKeys>>, Error> {
    let (is_listed, mut instances) = (group.has("Instances"), Vec::new());
    for mut object in group.objects("Instances")? {
        let Some(state) = state(&mut object, is_aws, notes)? else { continue };
        let zone = Some(object.required("AvailabilityZone")?);
        let keys = object.read_rest(aws_api::instance, "the instances", notes)?;
        instances.push(InstanceKeys { state: Some(state), zone, ..keys });
    }
    Ok(is_listed.then_some(instances))
}

/// An instance's state at either provider, if it is one that `fits` this one.
pub(crate) fn state(
    instance: &mut Object<'_>,
    fits: fn(State) -> bool,
    notes: &mut Notes,
) -> Result<Option<State>, Error> {
    let word: String = instance.required("LifecycleState")?;
    let state = State::parse(&word).filter(|state| fits(*state));
    match state {
        None => notes.add(format!("Instances in the unknown state `{}` are left out.", excerpt(&word))),
        Some(wait)
            if matches!(wait.without_pool(), State::PendingWait | State::TerminatingWait | State::RemovingWait) =>
        {
            notes.add(format!("The files do not say how long an instance has been in {wait}; its wait starts afresh."));
        }
        Some(_) => {}
    }
    Ok(state)
}

fn is_aws(state: State) -> bool {
    // AWS also lists instances in states that a run never enters.
    Provider::Aws.rules().states.contains(&state) || matches!(state, State::Quarantined | State::ReplacingRootVolume)
}

/// AWS lists no template or configuration for two kinds of instance: an attached one, which is terminated last, and one
/// whose launch configuration was deleted, which is terminated first. If the group uses configurations the second is
/// assumed, so that an instance at risk is never shown as safe.
pub(crate) fn explain_missing_sources(instances: &mut [InstanceKeys], settings: &GroupKeys, notes: &mut Notes) {
    let uses_configurations =
        settings.launch_configuration.is_some() || instances.iter().any(|keys| keys.launch_configuration.is_some());
    let mut ids = Vec::new();
    for keys in
        instances.iter_mut().filter(|keys| keys.launch_template.is_none() && keys.launch_configuration.is_none())
    {
        keys.attached = !uses_configurations;
        keys.launch_configuration = uses_configurations.then(|| DELETED_CONFIGURATION.into());
        ids.push(keys.id.clone());
    }
    let reading = if uses_configurations {
        "Each is taken to come from a launch configuration since deleted, so it is outdated and goes early. If one was \
         attached by hand, replace its launch_configuration with attached = true."
    } else {
        "Each is taken as attached by hand, so it goes late. If one came from a launch configuration since deleted, \
         it goes early: replace its `attached` with launch_configuration = \"(deleted)\"."
    };
    if !ids.is_empty() {
        notes.add(format!("AWS names no launch template or configuration for {}. {reading}", some_of(ids)));
    }
}
