//! The `[ecs]` table, and the commented expectations for a group that has services.

use asgsim_scenario::{AnyApp, Ecs, ManagedScaling, RegisteredResources, Service, Span};

use super::{Writer, changed, table, value};

/// The service that the example of work runs on: one with tasks on the group, and behind a load balancer if there is a
/// choice.
pub(super) fn example_service(ecs: &Ecs) -> Option<&Service> {
    let here = ecs.services.iter().filter(|service| AnyApp::Ecs(service).starting_replicas_here() > 0);
    here.min_by_key(|service| service.deregistration_delay.is_none())
}

impl Writer {
    pub(super) fn ecs(&mut self, ecs: &Ecs) {
        self.0.push_str("\n[ecs]\n");
        if ecs.registered_resources == RegisteredResources::default() {
            self.comment("What an instance has room for, in CPU units and MiB. Without it, every task fits.");
            // The example has room for any one task, so that it can be used as it is.
            let size = |of: fn(&Service) -> u32, least: u32| {
                let daemons = ecs.services.iter().filter(|it| it.is_daemon()).map(|it| u64::from(of(it)));
                let largest = ecs.services.iter().map(of).max().unwrap_or(0);
                (daemons.sum::<u64>() + u64::from(largest)).next_power_of_two().clamp(least.into(), u32::MAX.into())
            };
            let (cpu, memory) = (size(|it| it.cpu, 2048), size(|it| it.memory, 7680));
            self.example(&format!("registered_resources = {{ cpu = {cpu}, memory = {memory} }}"));
        } else {
            self.key("registered_resources", &value(&ecs.registered_resources));
        }
        if ecs.enable_spot_instance_draining {
            self.key("enable_spot_instance_draining", &true.into());
        }
        if let Some(provider) = &ecs.capacity_provider {
            self.0.push_str("\n[ecs.capacity_provider]\n");
            self.key("managed_draining", &value(&provider.managed_draining));
            self.key("managed_termination_protection", &value(&provider.managed_termination_protection));
            if let Some(scaling) = &provider.managed_scaling {
                self.0.push_str("\n[ecs.capacity_provider.managed_scaling]\n");
                self.key("status", &value(&scaling.status));
                changed(scaling, &ManagedScaling::default()).iter().for_each(|(key, value)| self.key(key, value));
            }
        }
        for service in &ecs.services {
            let defaults = table(&Service::new(service.name.clone()));
            self.entry("ecs.services", &table(service), |key, value| key != "name" && defaults.get(key) == Some(value));
        }
    }

    pub(super) fn service_expectations(&mut self, ecs: &Ecs, service: &Service) {
        self.cluster_expectations(Some(&service.name));
        self.example(r#"time_below_budget = { max = "0s" }  # no service falls below its minimum healthy percent"#);
        let limit = longest_drain(ecs);
        self.example(&format!("drain_time_max = {{ max = \"{limit}\" }}  # a drain that stalls takes far longer"));
    }
}

/// A generous time for a drain that never stalls: a new instance comes, and then three rounds of tasks start and stop.
fn longest_drain(ecs: &Ecs) -> Span {
    const LAUNCH: Span = Span::from_secs(600);
    const START: Span = Span::from_secs(300);
    let round = |service: &Service| START + service.deregistration_delay.unwrap_or_default() + service.stop_timeout;
    (LAUNCH + ecs.services.iter().map(round).max().unwrap_or_default() * 3).ceil_to(Span::MINUTE * 30)
}
