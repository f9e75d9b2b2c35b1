//! The `[[instances]]` list, and the group's defaults that follow from it.

use indexmap::IndexSet;

use super::Checker;
use crate::read::KeyPath;
use crate::*;

impl Checker {
    pub(super) fn fleet(&mut self, file: &ScenarioFile, start: Date, group: &mut Group) -> Vec<Instance> {
        let (listed, path) = (&file.instances, KeyPath::from("instances"));
        if listed.len() > limits::INSTANCES as usize {
            self.report(path, format!("is above asgsim's limit of {} instances", limits::INSTANCES));
            return Vec::new();
        }
        self.distinct(&path, Some("id"), listed.iter().map(|keys| Some(keys.id.as_str())));
        let zones: IndexSet<_> = listed.iter().filter_map(|keys| keys.zone.as_ref()).collect();
        if zones.len() > limits::ZONES {
            self.report(path.clone(), format!("is above asgsim's limit of {} zones", limits::ZONES));
        } else if file.group.availability_zones.is_none() && !zones.is_empty() {
            group.availability_zones = zones.into_iter().cloned().collect();
        }

        let each = listed.iter().enumerate().map(|(index, keys)| self.instance(keys, &path.to(index), start, group));
        let instances: Vec<_> = each.collect();
        if file.group.desired_capacity.is_none() {
            let counted = instances.iter().filter(|instance| instance.state.counts(self.provider));
            let capacity = counted.fold(0, |sum: u32, instance| sum.saturating_add(instance.weight));
            group.desired_capacity = capacity.min(group.max_size).max(group.min_size);
        }
        instances
    }

    fn instance(&mut self, keys: &InstanceKeys, path: &KeyPath, start: Date, group: &Group) -> Instance {
        if let Some(choice) = Choice::parse(keys.id.as_str()) {
            self.report(path.to("id"), format!("`{choice}` cannot be an id, since actions choose an instance by it"));
        }
        if keys.zone.is_none() && group.availability_zones.len() > 1 {
            self.missing(path, "zone");
        }
        if keys.disable_api_termination && keys.market == Market::Spot {
            self.report(path.to("disable_api_termination"), "a Spot instance cannot have termination protection");
        }
        if keys.vcpu_price.is_some() {
            self.price(path.to("vcpu_price"), keys.vcpu_price);
        }
        if keys.weighted_capacity.is_some() {
            self.within(path.to("weighted_capacity"), keys.weighted_capacity, 1..=999);
        }
        let state = keys.state.unwrap_or(State::InService);
        self.state(state, path);
        Instance {
            id: keys.id.clone(),
            zone: keys.zone.as_ref().or(group.availability_zones.first()).cloned().unwrap_or_else(|| "a".into()),
            age: self.age(keys, path, start),
            state,
            protected: keys.protected || state == State::Protected,
            origin: self.origin(keys, path, group),
            entrusted: keys.entrusted,
            market: keys.market,
            instance_type: keys.instance_type.clone(),
            weight: group.weight_of(keys.instance_type.as_ref()).or(keys.weighted_capacity).unwrap_or(1),
            health: keys.health_status,
            disable_api_termination: keys.disable_api_termination,
            vcpu_price: keys.vcpu_price,
        }
    }

    fn state(&mut self, state: State, path: &KeyPath) {
        let (owner, counterpart) = match state {
            State::Pending | State::PendingWait | State::InService | State::Standby | State::Detached => return,
            State::Protected => (Provider::Alibaba, Some("protected = true")),
            State::Stopped => (Provider::Alibaba, None),
            State::Removing => (Provider::Alibaba, Some("Terminating")),
            State::RemovingWait => (Provider::Alibaba, Some("Terminating:Wait")),
            State::Removed => (Provider::Alibaba, Some("Terminated")),
            State::Terminating => (Provider::Aws, Some("Removing")),
            State::TerminatingWait => (Provider::Aws, Some("Removing:Wait")),
            State::Terminated => (Provider::Aws, Some("Removed")),
            State::PendingProceed
            | State::EnteringStandby
            | State::Detaching
            | State::TerminatingProceed
            | State::TerminatingRetained
            | State::ReplacingRootVolume
            | State::Quarantined
            | State::WarmedPending
            | State::WarmedPendingWait
            | State::WarmedPendingProceed
            | State::WarmedStopped
            | State::WarmedRunning
            | State::WarmedHibernated
            | State::WarmedTerminating
            | State::WarmedTerminatingWait
            | State::WarmedTerminatingProceed
            | State::WarmedTerminatingRetained
            | State::WarmedTerminated
            | State::Returning
            | State::ReturningWait
            | State::ReturningProceed
            | State::ReturningRetained => (Provider::Aws, None),
        };
        self.only_for(owner, path.to("state"), state.as_str(), counterpart);
    }

    fn age(&mut self, keys: &InstanceKeys, path: &KeyPath, start: Date) -> Option<Span> {
        let Some(launched) = keys.launch_time else { return keys.age };
        if keys.age.is_some() {
            self.report(path.to("age"), "give this or `launch_time`, not both");
        }
        let age = std::time::Duration::try_from(start.0.duration_since(launched.0)).ok().map(Span::from);
        if age.is_none() {
            let problem = self.report(path.to("launch_time"), format!("is after the scenario's start, {start}"));
            problem.help("set `start`, at the top of the file, to the time at which the fleet was listed");
        }
        age.map(|age| age.min(Span::LONGEST))
    }

    fn origin(&mut self, keys: &InstanceKeys, path: &KeyPath, group: &Group) -> Origin {
        if keys.launch_template.is_some() && keys.launch_configuration.is_some() {
            self.report(path.to("launch_configuration"), "give this or `launch_template`, not both");
        }
        let own = LaunchSource::either(keys.launch_template.as_ref(), keys.launch_configuration.as_ref());
        if keys.attached && own.is_some() {
            self.report(path.to("attached"), "an instance that was added by hand has no template or configuration");
        }
        if keys.attached { Origin::Attached } else { Origin::Launched(own.or_else(|| group.launch_source())) }
    }
}
