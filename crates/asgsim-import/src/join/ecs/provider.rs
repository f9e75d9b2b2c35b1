//! The group's capacity provider, from its own description or else from what it has put on the group.

use asgsim_scenario::{
    CapacityProvider, Group as Settings, HookKeys, HookResult, ManagedScaling, ScenarioFile, Span, Switch,
};

use crate::Error;
use crate::description::{Description, FromFile, Group, GroupPart, Policy, Source};
use crate::ecs::Records;
use crate::ecs::provider::Provider;
use crate::join::choose;
use crate::join::room::listed_types;
use crate::notes::{Notes, some_of};

/// How the name of managed scaling's policy begins.
const POLICY: &str = "ECSManagedAutoScalingPolicy";

pub(super) struct Managed {
    pub table: CapacityProvider,
    /// What services may call it.
    pub names: Vec<String>,
    /// Whether its real name is among those, which it is not if only a deployment gives it one.
    pub is_named: bool,
    /// Its cluster, if its policy says.
    pub cluster: Option<String>,
}

impl Managed {
    pub fn find(
        records: &mut Records,
        description: &mut Description,
        group: &Group,
        file: &mut ScenarioFile,
        notes: &mut Notes,
    ) -> Result<Option<Self>, Error> {
        let is_managed = |it: &mut FromFile<GroupPart<Policy>>| {
            choose::is_part(it, group) && it.item.name.as_str().starts_with(POLICY)
        };
        let policy = description.policies.extract_if(.., is_managed).last().map(|found| found.item.part);
        let dimension = |name: &str| policy.as_ref()?.tracked.as_ref()?.dimensions.get(name)?.clone();
        let has_hook = file.lifecycle_hooks.iter().any(|hook| hook.name == CapacityProvider::HOOK);
        let ours = || records.providers.iter().filter(|found| choose::is_part(found, group));
        let is_named = ours().any(|found| found.item.name != found.address.as_str());
        let mut names: Vec<_> = ours().flat_map(|it| [it.item.name.to_string(), it.address.clone()]).collect();
        let described =
            choose::parts(&mut records.providers, group, ("capacity provider", "capacity providers"), notes)?;

        let provider = match described.as_slice() {
            [only] => only.part,
            [] if has_hook || policy.is_some() || group.tags.has_capacity_provider => {
                super::add_missing(&mut description.missing, "capacity provider", "capacity-providers");
                inferred(policy.as_ref(), has_hook, group, notes)
            }
            [] => return Ok(None),
            several => {
                let names = some_of(several.iter().map(|provider| &provider.name));
                return Err(Error::new(format!("group {} has several capacity providers: {names}", group.name))
                    .help("ECS allows only one, so leave out the others with --owner PART=none"));
            }
        };
        let mut table = CapacityProvider::default();
        let lists_hooks = group.source == Source::AwsCli && !description.missing.lacks("hooks");
        table.managed_draining = draining(provider.managed_draining, has_hook, lists_hooks, notes);
        table.managed_scaling = provider.managed_scaling.filter(|_| can_scale(file, notes));
        table.managed_termination_protection = protection(&provider, &table, group, notes);
        if table.managed_draining.is_enabled() {
            file.lifecycle_hooks.retain(|hook| !is_as_ecs_makes_it(hook));
        }
        if policy.is_some() && provider.managed_scaling.is_none() {
            notes.add(format!("Ignored the group's {POLICY}, as its capacity provider has managed scaling off."));
        }
        let name = dimension("CapacityProviderName");
        let is_named = is_named || name.is_some();
        names.extend(name);
        Ok(Some(Self { table, names, is_named, cluster: dimension("ClusterName") }))
    }
}

/// The scenario's capacity provider adds this hook by itself. One that somebody has changed is kept.
fn is_as_ecs_makes_it(hook: &HookKeys) -> bool {
    hook.name == CapacityProvider::HOOK
        && (hook.heartbeat_timeout, hook.default_result) == (Some(Span::HOUR), Some(HookResult::Continue))
}

fn inferred(policy: Option<&Policy>, has_hook: bool, group: &Group, notes: &mut Notes) -> Provider {
    let managed_scaling = policy.and_then(|policy| policy.keys.as_ref()).map(|keys| {
        let mut scaling = ManagedScaling::default();
        scaling.target_capacity = keys.target_value.map_or(scaling.target_capacity, |target| target.round() as u32);
        scaling.instance_warmup_period = keys.estimated_instance_warmup.unwrap_or(scaling.instance_warmup_period);
        scaling
    });
    let protects = managed_scaling.is_some() && protects_new_instances(group);
    let state = |is_on: bool| if is_on { "on" } else { "off" };
    notes.add(format!(
        "The group has an ECS capacity provider, which is not in the files. Going by the hooks, policies and \
         protection that they show, managed draining is taken as {}, managed scaling as {} and managed termination \
         protection as {}.",
        state(has_hook),
        state(managed_scaling.is_some()),
        state(protects),
    ));
    Provider {
        managed_draining: Some(switch(has_hook)),
        managed_termination_protection: switch(protects),
        managed_scaling,
    }
}

fn switch(is_on: bool) -> Switch {
    if is_on { Switch::Enabled } else { Switch::Disabled }
}

fn protects_new_instances(group: &Group) -> bool {
    group.settings.new_instances_protected_from_scale_in == Some(true)
}

fn draining(stated: Option<Switch>, has_hook: bool, lists_hooks: bool, notes: &mut Notes) -> Switch {
    match stated {
        None if !has_hook => notes.add(
            "The capacity provider has no managedDraining, and the files show no hook of ECS's, so it is taken as off.",
        ),
        Some(Switch::Enabled) if lists_hooks && !has_hook => notes.add(format!(
            "The capacity provider has managed draining, and so has the scenario, but the group's hooks lack {}. If \
             that has been deleted, nothing holds a leaving instance: set managed_draining = \"DISABLED\".",
            CapacityProvider::HOOK
        )),
        _ => {}
    }
    stated.unwrap_or(switch(has_hook))
}

/// ECS does not support weights. Those that are all 1 change nothing, and are dropped.
fn can_scale(file: &mut ScenarioFile, notes: &mut Notes) -> bool {
    if !Settings::default().with(&file.group).has_weights() {
        return true;
    }
    let types = listed_types(&mut file.group);
    if types.iter().any(|listed| listed.weighted_capacity > Some(1)) {
        notes.add(
            "Managed scaling is left out, as ECS does not support it for a group with weights. Nothing in the scenario \
             adds an instance for a task that waits.",
        );
        return false;
    }
    types.iter_mut().for_each(|listed| listed.weighted_capacity = None);
    file.instances.iter_mut().for_each(|keys| _ = keys.weighted_capacity.take_if(|weight| *weight == 1));
    true
}

fn protection(provider: &Provider, table: &CapacityProvider, group: &Group, notes: &mut Notes) -> Switch {
    let lacks = match provider.managed_termination_protection {
        Switch::Disabled => return Switch::Disabled,
        Switch::Enabled if table.managed_scaling.is_none() => "managed scaling",
        Switch::Enabled if !protects_new_instances(group) => "a group that protects its new instances from scale-in",
        Switch::Enabled => return Switch::Enabled,
    };
    notes.add(format!("Managed termination protection is left out, as it does nothing without {lacks}."));
    Switch::Disabled
}
