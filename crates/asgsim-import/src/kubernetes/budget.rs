//! A PodDisruptionBudget.

use asgsim_scenario::{DisruptionBudget, UnhealthyPodEvictionPolicy};

use super::objects::Metadata;
use super::selector::Selector;
use crate::Error;
use crate::json::Object;

#[derive(PartialEq)]
pub(crate) struct Budget {
    /// Its keys, without its apps.
    pub keys: DisruptionBudget,
    pub selector: Option<Selector>,
    /// What the cluster has recorded of it.
    pub status: Option<BudgetStatus>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct BudgetStatus {
    pub current_healthy: u32,
    pub desired_healthy: u32,
    pub disruptions_allowed: u32,
}

impl Budget {
    pub(super) fn read(metadata: Metadata, mut object: Object<'_>) -> Result<Self, Error> {
        let (mut spec, mut status) = (object.object_or_empty("spec")?, object.object_or_empty("status")?);
        let policy = spec.keyword("unhealthyPodEvictionPolicy", UnhealthyPodEvictionPolicy::parse)?;
        let keys = DisruptionBudget {
            name: metadata.id.name,
            apps: Vec::new(),
            min_available: spec.optional("minAvailable")?,
            max_unavailable: spec.optional("maxUnavailable")?,
            unhealthy_pod_eviction_policy: policy.unwrap_or_default(),
        };
        if keys.min_available.is_some() && keys.max_unavailable.is_some() {
            return Err(spec.error("maxUnavailable", "Kubernetes takes this or minAvailable, not both"));
        }
        // Before policy/v1, an empty selector selected nothing.
        let is_beta = object.optional::<String>("apiVersion")?.is_some_and(|version| version == "policy/v1beta1");
        let selector = Selector::read(&mut spec, "selector")?.filter(|selector| !(is_beta && selector.is_empty()));
        // Generators write a status of zeros into a manifest.
        let is_live = status.has("observedGeneration") || status.optional::<u32>("expectedPods")? > Some(0);
        let recorded = BudgetStatus {
            current_healthy: status.optional("currentHealthy")?.unwrap_or(0),
            desired_healthy: status.optional("desiredHealthy")?.unwrap_or(0),
            disruptions_allowed: status.optional("disruptionsAllowed")?.unwrap_or(0),
        };
        Ok(Self { keys, selector, status: is_live.then_some(recorded) })
    }
}
