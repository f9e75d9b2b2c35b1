//! Amazon ECS: services, task definitions, capacity providers, clusters, container instances and tasks.
//!
//! The readers take the API's own spelling, which is what the CLI prints. A resource of a template or plan is put in
//! that spelling first. Most members have no bearing on a drain, and some may be secret, so unread ones get no note.

pub(crate) mod agent;
pub(crate) mod layout;
pub(crate) mod provider;
pub(crate) mod service;
pub(crate) mod task_definition;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use self::agent::UserData;
use self::layout::{ContainerInstance, Task};
use self::provider::{Cluster, Provider};
use self::service::{ScalableTarget, Service};
use self::task_definition::TaskDefinition;
use crate::Error;
use crate::aws::{self, Output};
use crate::declared::Resource;
use crate::description::{FromFile, GroupPart};
use crate::json::{Object, entries, members, why_unknown};

/// What the files say of ECS, for all groups.
#[derive(Default)]
pub(crate) struct Records {
    pub services: Vec<FromFile<Service>>,
    pub task_definitions: Vec<FromFile<TaskDefinition>>,
    /// The capacity providers that have a group.
    pub providers: Vec<FromFile<GroupPart<Provider>>>,
    /// The name and the address of every capacity provider that is described.
    pub provider_names: BTreeSet<String>,
    pub clusters: Vec<FromFile<Cluster>>,
    pub scalable_targets: Vec<FromFile<Option<ScalableTarget>>>,
    /// By the id that ends each one's ARN.
    pub container_instances: BTreeMap<String, ContainerInstance>,
    /// By their ARNs.
    pub tasks: BTreeMap<String, Task>,
    pub user_data: Vec<UserData>,
}

impl Records {
    /// Whether nothing is known of what runs in any cluster.
    pub fn is_empty(&self) -> bool {
        self.services.is_empty()
            && self.providers.is_empty()
            && self.container_instances.is_empty()
            && self.tasks.is_empty()
    }
}

/// What a template or plan can declare of ECS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Service,
    TaskDefinition,
    CapacityProvider,
    Cluster,
    /// A cluster's capacity providers, declared apart from it.
    Associations,
    ScalableTarget,
}

impl Part {
    /// Puts a resource with CloudFormation's names in the API's spelling, and returns the output that it is part of.
    pub fn adapt(self, resource: &mut Resource) -> Output {
        let address = resource.address.clone();
        let output = match self {
            Self::Service => {
                resource.set_if_absent("ServiceName", &address);
                resource.members["PlacementStrategy"] = resource.take("PlacementStrategies");
                aws::ECS_SERVICES
            }
            Self::TaskDefinition => aws::TASK_DEFINITIONS,
            Self::CapacityProvider => {
                resource.set_if_absent("Name", &address);
                aws::CAPACITY_PROVIDERS
            }
            Self::Cluster => {
                resource.set_if_absent("ClusterName", &address);
                aws::ECS_CLUSTERS
            }
            Self::Associations => {
                resource.members["ClusterName"] = resource.take("Cluster");
                aws::ECS_CLUSTERS
            }
            // Application Auto Scaling's API has CloudFormation's spelling.
            Self::ScalableTarget => return aws::SCALABLE_TARGETS,
        };
        resource.members = in_camel_case(&resource.members);
        output
    }
}

fn in_camel_case(value: &Value) -> Value {
    let lowered = |key: &str| {
        let mut key = key.to_owned();
        key.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
        key
    };
    match value {
        _ if why_unknown(value).is_some() => value.clone(),
        Value::Array(_) => entries(value).iter().map(in_camel_case).collect(),
        Value::Object(_) => members(value).map(|(key, inner)| (lowered(key), in_camel_case(inner))).collect(),
        _ => value.clone(),
    }
}

/// What ends an ARN, or else the whole of `reference`. ECS takes either, and an ARN would reveal the account id.
pub(crate) fn short_name(reference: &str) -> &str {
    reference.strip_prefix("arn:").and_then(|arn| arn.rsplit('/').next()).unwrap_or(reference)
}

/// The member `key`, by its [`short_name`].
fn reference(object: &mut Object<'_>, key: &str) -> Result<Option<String>, Error> {
    Ok(object.optional::<String>(key)?.map(|reference| short_name(&reference).into()))
}
