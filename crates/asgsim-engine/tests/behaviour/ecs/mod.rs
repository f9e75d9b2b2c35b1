//! ECS tasks on the group's instances, and what drains them.

mod draining;
mod hooks;
mod managed_scaling;
mod placement;
mod protection;
mod work;

use crate::harness::*;

impl Case {
    fn service(&self, name: &str, keys: &str) -> Self {
        self.set(&format!("ecs.services.{name}={{ {keys} }}"))
    }

    fn daemon(&self, keys: &str) -> Self {
        self.service("logs", &format!("scheduling_strategy = 'DAEMON', {keys}"))
    }

    fn percents(&self, least: u32, most: u32) -> Self {
        let percents = format!("{{ minimum_healthy_percent = {least}, maximum_percent = {most} }}");
        self.set(&format!("ecs.services.api.deployment_configuration={percents}"))
    }

    fn provider(&self, keys: &str) -> Self {
        self.set(&format!("ecs.capacity_provider={{ {keys} }}"))
    }

    fn status(&self, secs: u32, id: &str, status: &str) -> Self {
        self.act(secs, "update-container-instances-state", &format!("instance_ids = ['{id}'], status = '{status}'"))
    }

    fn count(&self, secs: u32, count: u32) -> Self {
        self.act(secs, "update-service", &format!("service = 'api', desired_count = {count}"))
    }
}

/// Two instances that share these tasks of `api`. Each takes 60 s to be healthy, and 300 s and then 30 s to stop.
fn api(count: u32) -> Case {
    let times = "ready_after = 60, deregistration_delay = 300";
    group(2).service("api", &format!("desired_count = {count}, instances = ['i-1', 'i-2'], {times}"))
}

/// Instances that have room for four tasks of `api`, which are healthy as soon as they are placed.
fn packed(instances: u32, tasks: u32) -> Case {
    let case = group(instances).set("ecs.registered_resources={ cpu = 2048, memory = 8192 }");
    case.service("api", &format!("desired_count = {tasks}, cpu = 512, ready_after = 0, stop_timeout = 0"))
}

const BINPACK: &str = "ecs.services.api.placement_strategy=[{ type = 'binpack', field = 'cpu' }]";
