//! ECS's calls on container instances, by which a handler drains one.

use asgsim_engine::{ContainerInstanceView, Engine};
use asgsim_scenario::{Command, ContainerInstanceStatus, InstanceId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::json::read;
use super::paging::{Paging, by_id};
use super::params::in_range;
use super::{Answer, ApiError, apply};
use crate::server::Shared;
use crate::server::account::{NUMBER, REGION};

const MOST_LISTED: u32 = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct List {
    #[serde(default)]
    cluster: Cluster,
    filter: Option<String>,
    status: Option<ContainerInstanceStatus>,
    max_results: Option<u32>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Describe {
    #[serde(default)]
    cluster: Cluster,
    container_instances: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Update {
    #[serde(default)]
    cluster: Cluster,
    container_instances: Vec<String>,
    status: ContainerInstanceStatus,
}

/// A cluster's name or ARN. A scenario's cluster has no name, so it answers to any.
#[derive(Default, Deserialize)]
struct Cluster(Option<String>);

impl Cluster {
    /// A container instance's id is not its EC2 instance's, so that a handler which mixes them up fails here too.
    fn arn_of(&self, id: &InstanceId) -> String {
        let name = last_step(self.0.as_deref().unwrap_or("default"));
        format!("arn:aws:ecs:{REGION}:{NUMBER}:container-instance/{name}/{}", hex::encode(id.as_str()))
    }
}

fn last_step(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}

pub fn perform(engine: &mut Engine, server: &Shared, action: &str, body: &[u8]) -> Answer<Value> {
    match action {
        _ if !server.account.has_ecs_cluster => {
            Err(ApiError::new("ClusterNotFoundException", "Cluster not found. The scenario has no ECS cluster."))
        }
        "ListContainerInstances" => list(engine, server, read(body)?),
        "DescribeContainerInstances" => {
            let Describe { cluster, container_instances } = read(body)?;
            describe(engine, &cluster, &container_instances)
        }
        "UpdateContainerInstancesState" => update(engine, server, &read(body)?),
        _ => Err(ApiError::unsupported(action)),
    }
}

fn list(engine: &Engine, server: &Shared, request: List) -> Answer<Value> {
    let size = in_range("maxResults", request.max_results, 1..=MOST_LISTED)?.unwrap_or(MOST_LISTED);
    let paging =
        Paging::new(size, request.next_token, "nextToken").map_err(|error| ApiError::invalid(error.message))?;
    let wanted = request.filter.as_deref().map(instance_in_filter).transpose()?;
    let is_listed = |id: &&InstanceId| {
        let has_status = |it: ContainerInstanceView| request.status.is_none_or(|status| status == it.status);
        wanted.is_none_or(|wanted| **id == wanted) && engine.container_instance(id).is_some_and(has_status)
    };
    let journal = server.journal();
    let keyed = journal.machines.iter().map(|instance| &instance.id).filter(is_listed).map(|id| (by_id(id), id));
    Ok(paging.page("containerInstanceArns", keyed, |id| request.cluster.arn_of(id).into()))
}

fn instance_in_filter(filter: &str) -> Answer<&str> {
    let parts = filter.split_once("==").map(|(subject, id)| (subject.trim(), id.trim().trim_matches(['\'', '"'])));
    match parts {
        Some(("ec2InstanceId", id)) if !id.contains(char::is_whitespace) => Ok(id),
        _ => Err(ApiError::invalid("Only the filter ec2InstanceId == ID is supported by asgsim.")),
    }
}

fn find(engine: &Engine, arn_or_id: &str) -> Option<(InstanceId, ContainerInstanceView)> {
    let id = InstanceId::from(str::from_utf8(&hex::decode(last_step(arn_or_id)).ok()?).ok()?);
    engine.container_instance(&id).map(|view| (id, view))
}

fn describe(engine: &Engine, cluster: &Cluster, named: &[String]) -> Answer<Value> {
    in_range("The number of containerInstances", Some(named.len() as u32), 1..=MOST_LISTED)?;
    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for arn in named {
        match find(engine, arn) {
            Some((id, view)) => found.push(json!({
                "containerInstanceArn": cluster.arn_of(&id),
                "ec2InstanceId": id,
                "status": view.status,
                "agentConnected": view.agent_connected,
                "runningTasksCount": view.running_tasks_count,
                "pendingTasksCount": view.pending_tasks_count,
            })),
            None => failures.push(json!({ "arn": arn, "reason": "MISSING" })),
        }
    }
    Ok(json!({ "containerInstances": found, "failures": failures }))
}

fn update(
    engine: &mut Engine,
    server: &Shared,
    Update { cluster, container_instances, status }: &Update,
) -> Answer<Value> {
    let instance_ids: Vec<_> = container_instances.iter().filter_map(|arn| Some(find(engine, arn)?.0.into())).collect();
    if !instance_ids.is_empty() {
        let command = Command::UpdateContainerInstancesState { instance_ids, status: *status };
        apply(engine, server, &command)?;
    }
    describe(engine, cluster, container_instances)
}
