mod declared;
mod layout;
mod providers;
mod services;

use asgsim_scenario::{CapacityProvider, Ecs, Service};

use crate::*;

fn arn(resource: &str) -> String {
    format!("arn:aws:ecs:eu-west-1:111122223333:{resource}")
}

/// A service of two tasks that uses the group's capacity provider.
fn service(name: &str, changes: Value) -> Value {
    let usual = json!({
        "serviceName": name, "clusterArn": arn("cluster/shop"), "status": "ACTIVE", "desiredCount": 2,
        "taskDefinition": arn(&format!("task-definition/{name}:3")), "capacityProviderStrategy": uses("hosts"),
    });
    json!({ "services": [with(usual, changes)], "failures": [] })
}

fn uses(provider: &str) -> Value {
    json!([{ "capacityProvider": provider, "weight": 1, "base": 0 }])
}

fn launched(name: &str, launch_type: &str, changes: Value) -> Value {
    service(name, with(json!({ "launchType": launch_type, "capacityProviderStrategy": null }), changes))
}

fn definition(name: &str, containers: Value, changes: Value) -> Value {
    let arn = arn(&format!("task-definition/{name}:3"));
    json!({ "taskDefinition": with(json!({ "taskDefinitionArn": arn, "containerDefinitions": containers }), changes) })
}

fn provider(name: &str, group: &str, changes: Value) -> Value {
    let group = format!("arn:aws:autoscaling:eu-west-1:111122223333:autoScalingGroup:0f:autoScalingGroupName/{group}");
    let own = with(json!({ "autoScalingGroupArn": group, "managedDraining": "ENABLED" }), changes);
    json!({ "capacityProviders": [{ "name": "FARGATE" }, { "name": name, "autoScalingGroupProvider": own }] })
}

/// The container instance `ID` on the instance `i-ID`.
fn container_instance(id: &str, cpu: u32, changes: Value) -> Value {
    let usual = json!({
        "containerInstanceArn": arn(&format!("container-instance/shop/{id}")), "ec2InstanceId": format!("i-{id}"),
        "status": "ACTIVE",
        "registeredResources": [{ "name": "CPU", "integerValue": cpu }, { "name": "MEMORY", "integerValue": 3800 }],
    });
    json!({ "containerInstances": [with(usual, changes)] })
}

fn task(group: &str, number: u32, on: &str, changes: Value) -> Value {
    let usual = json!({
        "taskArn": arn(&format!("task/shop/{group}{number}")), "clusterArn": arn("cluster/shop"), "group": group,
        "containerInstanceArn": arn(&format!("container-instance/shop/{on}")), "lastStatus": "RUNNING",
    });
    json!({ "tasks": [with(usual, changes)] })
}

/// The usual group and its capacity provider, with these files.
fn on_hosts(files: &[Value]) -> Vec<Value> {
    [&[groups(json!({})), provider("hosts", "web", json!({}))], files].concat()
}

impl Outcome {
    #[track_caller]
    fn ecs(&self) -> &Ecs {
        self.scenario.ecs.as_ref().unwrap_or_else(|| panic!("no [ecs] in:\n{}", self.toml))
    }

    #[track_caller]
    fn provider(&self) -> &CapacityProvider {
        self.ecs().capacity_provider.as_ref().unwrap()
    }

    #[track_caller]
    fn service(&self, name: &str) -> &Service {
        let found = self.ecs().services.iter().find(|service| service.name == name);
        found.unwrap_or_else(|| panic!("no service {name} in:\n{}", self.toml))
    }

    fn service_names(&self) -> Vec<&str> {
        self.ecs().services.iter().map(|service| service.name.as_str()).collect()
    }
}
