//! `ecs describe-capacity-providers`, and `ecs describe-clusters` for the providers that a cluster uses.

use asgsim_scenario::{ManagedScaling, Name, Switch};

use super::service::{StrategyItem, strategy};
use super::{reference, short_name};
use crate::Error;
use crate::description::{Description, GroupPart, add};
use crate::json::{Object, seconds};
use crate::notes::Notes;

/// What comes before the name in a group's ARN.
pub(crate) const BEFORE_GROUP_NAME: &str = "autoScalingGroupName/";

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Provider {
    /// `None` where the CLI does not say, as with a provider or a CLI that is older than managed draining.
    pub managed_draining: Option<Switch>,
    pub managed_termination_protection: Switch,
    pub managed_scaling: Option<ManagedScaling>,
}

pub(crate) fn read(mut object: Object<'_>, notes: Notes, description: &mut Description) -> Result<(), Error> {
    const KEY: &str = "autoScalingGroupProvider";
    let (name, records): (Name, _) = (object.required("name")?, &mut description.ecs);
    records.provider_names.extend([name.to_string(), object.address.into()]);
    // Fargate's providers and those of Managed Instances have no group.
    if !object.has(KEY) || object.optional::<String>("status")?.is_some_and(|status| status == "INACTIVE") {
        return Ok(());
    }
    add(&mut records.providers, object, notes, |mut object, notes| {
        let is_declared = object.address != object.file;
        let mut own = object.object_or_empty(KEY)?;
        let group = own.optional::<String>("autoScalingGroupArn")?;
        let group = group.as_deref().map(|arn| arn.split_once(BEFORE_GROUP_NAME).map_or(arn, |(_, name)| name));
        let protection = own.keyword("managedTerminationProtection", Switch::parse)?;
        let part = Provider {
            managed_draining: own.keyword("managedDraining", Switch::parse)?.or(is_declared.then_some(Switch::Enabled)),
            managed_termination_protection: protection.unwrap_or(Switch::Disabled),
            managed_scaling: own.object("managedScaling")?.map(|it| scaling(it, notes)).transpose()?.flatten(),
        };
        let group = group.map(str::parse).transpose().map_err(|cause| own.error("autoScalingGroupArn", cause))?;
        Ok(GroupPart { group, name, part })
    })
}

/// `None` if it is off.
fn scaling(mut object: Object<'_>, notes: &mut Notes) -> Result<Option<ManagedScaling>, Error> {
    let mut scaling = ManagedScaling::default();
    for (key, value) in [
        ("targetCapacity", &mut scaling.target_capacity),
        ("minimumScalingStepSize", &mut scaling.minimum_scaling_step_size),
        ("maximumScalingStepSize", &mut scaling.maximum_scaling_step_size),
    ] {
        // Terraform's state has 0 for one that is not set.
        *value = object.optional(key)?.filter(|number| *number > 0).unwrap_or(*value);
    }
    if let Some(warmup) = object.optional("instanceWarmupPeriod")? {
        scaling.instance_warmup_period = seconds(warmup);
    }
    let status = object.keyword("status", Switch::parse)?;
    if status.is_none() {
        notes
            .add("The files do not give the status of the capacity provider's managed scaling, so it is taken as off.");
    }
    Ok(status.is_some_and(Switch::is_enabled).then_some(scaling))
}

/// A cluster, or the capacity providers that are associated with one.
pub(crate) struct Cluster {
    /// Its name, or a reference to it. `None` if that is unresolved.
    pub name: Option<String>,
    pub providers: Vec<String>,
    pub default_strategy: Vec<StrategyItem>,
}

pub(crate) fn cluster(mut object: Object<'_>, _: &mut Notes) -> Result<Cluster, Error> {
    Ok(Cluster {
        name: reference(&mut object, "clusterName")?,
        providers: object.list::<String>("capacityProviders")?.iter().map(|name| short_name(name).into()).collect(),
        default_strategy: strategy(&mut object, "defaultCapacityProviderStrategy")?,
    })
}
