//! Resources of a template or plan, once they are in the terms of AWS's API: what they lack, and who reads them.

use std::collections::BTreeMap;

use asgsim_scenario::Name;
use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::description::{Description, Group, OldGroup, Source, StackUpdate, add};
use crate::json::{Object, entries, into_map, parsed, scalar, why_unknown};
use crate::notes::{Notes, some_of};
use crate::{Error, aws, ecs};

/// Stand-ins for the zones of a region.
pub(crate) const ZONES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// The beginnings of two notes that a group's nodes can make untrue.
pub(crate) const ZONES_ASSUMED: &str = "The files do not name the group's zones";
pub(crate) const NO_DESIRED_CAPACITY: &str = "The files give no desired capacity";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Group,
    NodeGroup,
    Hook,
    Policy,
    Alarm,
    Schedule,
    TargetGroup,
    ClassicBalancer,
    Attachment,
    WarmPool,
    Ecs(ecs::Part),
}

pub(crate) struct Resource {
    pub kind: Kind,
    /// Its Terraform address or logical id.
    pub address: String,
    /// An object, as the API would describe it.
    pub members: Value,
    /// For a group, how a deployment replaces its instances. The API has no member for that.
    pub stack_update: Option<StackUpdate>,
    /// For a group whose rollout a plan starts, what it is like until then.
    pub before_planned_rollout: Option<OldGroup>,
    pub notes: Notes,
}

/// The zone of each subnet.
pub(crate) type Zones = BTreeMap<String, String>;

impl Resource {
    pub fn new(kind: Kind, address: &str, members: Value) -> Self {
        let is_usable = members.is_object() && why_unknown(&members).is_none();
        Self {
            kind,
            address: address.into(),
            members: if is_usable { members } else { Map::new().into() },
            stack_update: None,
            before_planned_rollout: None,
            notes: Notes::default(),
        }
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.members.as_object_mut().and_then(|members| members.swap_remove(key)).unwrap_or_default()
    }

    /// Gives a member that is absent or unknown this value.
    pub fn set_if_absent(&mut self, key: &str, value: &str) {
        if scalar(&self.members[key]).is_none_or(|text| text.is_empty()) {
            self.members[key] = value.into();
        }
    }

    pub fn read(
        mut self,
        file: &str,
        source: Source,
        zones: &Zones,
        description: &mut Description,
    ) -> Result<(), Error> {
        let (output, name) = match self.kind {
            Kind::Group => return self.read_group(file, source, zones, description),
            Kind::NodeGroup => {
                self.members = aws::node_groups::as_group(&self.members);
                return self.read_group(file, source, zones, description);
            }
            Kind::Ecs(part) => {
                let output = part.adapt(&mut self);
                return (output.read)(Object::at(file, &self.address, into_map(self.members)), self.notes, description);
            }
            Kind::WarmPool => {
                let object = Object::at(file, &self.address, into_map(self.members));
                return add(&mut description.pools, object, self.notes, aws::warm_pool::part);
            }
            Kind::Hook => (Some(aws::HOOKS), "LifecycleHookName"),
            Kind::Policy => (Some(aws::POLICIES), "PolicyName"),
            Kind::Alarm => (Some(aws::ALARMS), "AlarmName"),
            Kind::Schedule => (Some(aws::SCHEDULES), "ScheduledActionName"),
            Kind::TargetGroup => (Some(aws::TARGET_GROUPS), "TargetGroupArn"),
            Kind::ClassicBalancer => (Some(aws::CLASSIC_BALANCERS), "LoadBalancerName"),
            Kind::Attachment => (None, "Name"),
        };
        let address = self.address.clone();
        if self.kind == Kind::Hook {
            // AWS allows only a few punctuation characters in a hook's name.
            self.set_if_absent(name, &address.replace(|c: char| !c.is_ascii_alphanumeric() && !"_/".contains(c), "-"));
        }
        self.set_if_absent(name, &address);
        if self.kind == Kind::Policy {
            self.set_if_absent("PolicyARN", &address);
        }
        let object = Object::at(file, &address, into_map(self.members));
        match output {
            Some(output) => (output.read)(object, self.notes, description),
            None => add(&mut description.attachments, object, self.notes, aws::attachment),
        }
    }

    fn read_group(
        mut self,
        file: &str,
        source: Source,
        zones: &Zones,
        description: &mut Description,
    ) -> Result<(), Error> {
        const NAME: &str = "AutoScalingGroupName";
        const HOOKS: &str = "LifecycleHookSpecificationList";
        let address: Name =
            self.address.parse().map_err(|cause| Error::new(format!("{file}: a group's address: {cause}")))?;
        // In a Terraform plan nothing can refer by name to a group whose name is still unknown. In CloudFormation two
        // templates can compute the same name, so there the reason is kept.
        let why_unnamed =
            why_unknown(&self.members[NAME]).filter(|_| source == Source::CloudFormation).map(String::from);
        self.set_if_absent(NAME, address.as_str());
        let hooks = self.members[HOOKS].as_array_mut().into_iter().flatten().zip(1..);
        for (hook, number) in hooks.filter(|(hook, _)| hook.is_object() && why_unknown(hook).is_none()) {
            if scalar(&hook["LifecycleHookName"]).is_none() {
                hook["LifecycleHookName"] = format!("hook-{number}").into();
            }
        }
        self.assume_sizes();
        self.assume_zones(zones);
        let object = Object::at(file, address.as_str(), into_map(self.members));
        add(&mut description.groups, object, self.notes, |mut object, notes| {
            let hooks = object.objects(HOOKS)?.into_iter().map(|hook| Ok(aws::hooks::read(hook, notes)?.part));
            let initial_hooks = hooks.collect::<Result<_, Error>>()?;
            Ok(Group {
                address: Some(address.clone()),
                why_unnamed,
                source,
                initial_hooks,
                stack_update: self.stack_update,
                before_planned_rollout: self.before_planned_rollout,
                ..aws::group::read(object, notes)?
            })
        })
    }

    /// A scenario cannot do without its bounds, so unresolved ones get the nearest that leave room for a scale-in.
    fn assume_sizes(&mut self) {
        let size = |key: &str| parsed::<u32>(&self.members[key]);
        let (min, max, desired) = (size("MinSize"), size("MaxSize"), size("DesiredCapacity"));
        let least = [Some(1), max, desired].into_iter().flatten().min().unwrap_or(1);
        let most = min.max(desired).unwrap_or(1).saturating_add(1);
        for (key, assumed) in [("MinSize", least), ("MaxSize", most)] {
            if let Some(why) = why_unknown(&self.members[key]) {
                self.notes.add_gap(format!("{key} is unresolved, and assumed to be {assumed}: it {why}."));
                self.members[key] = assumed.into();
            }
        }
        if desired.is_none() {
            self.notes.add(format!("{NO_DESIRED_CAPACITY}, so the group starts at its min_size."));
        }
    }

    fn assume_zones(&mut self, zones_of_subnets: &Zones) {
        let (zones, subnets) = (self.take("AvailabilityZones"), self.take("VPCZoneIdentifier"));
        let zone_of = |subnet: &Value| zones_of_subnets.get(subnet.as_str()?).cloned();
        let stated: Option<IndexSet<_>> = entries(&zones).iter().map(scalar).collect();
        let named =
            stated.filter(|zones| !zones.is_empty()).or_else(|| entries(&subnets).iter().map(zone_of).collect());
        let zones: Vec<String> = match named.filter(|zones| !zones.is_empty()) {
            Some(named) => named.into_iter().collect(),
            None => {
                let count = Some(entries(&zones).len().max(entries(&subnets).len())).filter(|count| *count > 0);
                ZONES.iter().take(count.unwrap_or(2)).map(|zone| (*zone).into()).collect()
            }
        };
        if zones.iter().any(|zone| ZONES.contains(&zone.as_str())) {
            self.notes.add(format!("{ZONES_ASSUMED}, so these are assumed: {}.", some_of(&zones)));
        }
        self.members["AvailabilityZones"] = zones.into();
    }
}
