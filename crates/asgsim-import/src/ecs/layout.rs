//! `ecs describe-container-instances` and `ecs describe-tasks`: what runs where.

use asgsim_scenario::{InstanceId, RegisteredResources};

use super::service::Launch;
use super::task_definition::sizes;
use super::{reference, short_name};
use crate::Error;
use crate::description::Description;
use crate::json::Object;
use crate::notes::Notes;

pub(crate) struct ContainerInstance {
    pub instance: InstanceId,
    /// ARNs of the old format do not have it.
    pub cluster: Option<String>,
    pub provider: Option<String>,
    pub is_draining: bool,
    pub is_connected: bool,
    pub registered: RegisteredResources,
    /// What its tasks leave of that.
    pub remaining: RegisteredResources,
}

pub(crate) fn container_instance(mut object: Object<'_>, _: Notes, description: &mut Description) -> Result<(), Error> {
    let arn: String = object.required("containerInstanceArn")?;
    let status = object.optional::<String>("status")?.unwrap_or_default().to_ascii_uppercase();
    if ["INACTIVE", "DEREGISTERING", "REGISTRATION_FAILED"].contains(&status.as_str()) {
        return Ok(());
    }
    let found = ContainerInstance {
        instance: object.required("ec2InstanceId")?,
        cluster: arn.rsplit_once('/').and_then(|(start, _)| start.split_once('/')).map(|(_, name)| name.into()),
        provider: object.optional("capacityProviderName")?,
        is_draining: status == "DRAINING",
        is_connected: object.optional("agentConnected")?.unwrap_or(true),
        registered: resources(&mut object, "registeredResources")?,
        remaining: resources(&mut object, "remainingResources")?,
    };
    // Of two listings the one that is DRAINING is taken as the later, whatever the order of the files.
    let (all, id) = (&mut description.ecs.container_instances, short_name(&arn));
    if all.get(id).is_none_or(|earlier| !earlier.is_draining) {
        all.insert(id.into(), found);
    }
    Ok(())
}

fn resources(object: &mut Object<'_>, key: &str) -> Result<RegisteredResources, Error> {
    let mut resources = RegisteredResources::default();
    for mut resource in object.objects(key)? {
        match resource.optional::<String>("name")?.as_deref() {
            Some("CPU") => resources.cpu = resource.optional("integerValue")?,
            Some("MEMORY") => resources.memory = resource.optional("integerValue")?,
            _ => {}
        }
    }
    Ok(resources)
}

pub(crate) struct Task {
    pub cluster: Option<String>,
    /// `service:NAME` for a service's, and anything else for a standalone one.
    pub group: String,
    pub container_instance: Option<String>,
    pub provider: Option<String>,
    pub launch_type: Option<Launch>,
    pub stage: Stage,
    pub cpu: Option<u32>,
    pub memory: Option<u32>,
}

/// How far a task has come. A later stage compares greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Starting,
    Healthy,
    Unhealthy,
    /// It is stopping, or has stopped.
    Ended,
}

impl Task {
    pub fn service(&self) -> Option<&str> {
        self.group.strip_prefix("service:")
    }
}

pub(crate) fn task(mut object: Object<'_>, _: Notes, description: &mut Description) -> Result<(), Error> {
    let mut word = |key| Ok::<_, Error>(object.optional::<String>(key)?.unwrap_or_default().to_ascii_uppercase());
    let stage = match (word("lastStatus")?.as_str(), word("desiredStatus")?.as_str(), word("healthStatus")?.as_str()) {
        ("DEACTIVATING" | "STOPPING" | "DEPROVISIONING" | "STOPPED" | "DELETED", ..) | (_, "STOPPED", _) => {
            Stage::Ended
        }
        ("PROVISIONING" | "PENDING" | "ACTIVATING", ..) => Stage::Starting,
        (.., "UNHEALTHY") => Stage::Unhealthy,
        _ => Stage::Healthy,
    };
    let ((cpu, memory), all) = (sizes(&mut object)?, &mut description.ecs.tasks);
    let task = Task {
        cluster: reference(&mut object, "clusterArn")?,
        group: object.required("group")?,
        container_instance: reference(&mut object, "containerInstanceArn")?,
        provider: object.optional("capacityProviderName")?,
        launch_type: object.keyword("launchType", Launch::parse)?,
        stage,
        cpu,
        memory,
    };
    // A --query may have left the ARN out, and then each entry is a task of its own.
    let arn = object.optional("taskArn")?.unwrap_or_else(|| format!("{:09}", all.len()));
    if all.get(&arn).is_none_or(|earlier| earlier.stage < stage) {
        all.insert(arn, task);
    }
    Ok(())
}
