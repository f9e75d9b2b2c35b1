//! kubectl's commands, and EKS's.

use asgsim_scenario::{Drain, LaunchTemplate, Name, Target, UpdateConfig};

use super::{Answer, Call, Plan};
use crate::keys::Key;
use crate::kubernetes::{Kubernetes, UpdateRequest};
use crate::orchestrator::Orchestrator;
use crate::order::{KubernetesOrder, Order};

impl Call<'_> {
    pub(super) fn drain(&self, drain: &Drain) -> Plan {
        Ok(vec![Order::kubernetes(KubernetesOrder::Drain(
            self.resolve_kubernetes_node(&drain.instance_id)?,
            drain.clone(),
        ))])
    }

    pub(super) fn cordon(&self, target: &Target, is_cordoned: bool) -> Plan {
        Ok(vec![Order::kubernetes(KubernetesOrder::Cordon(self.resolve_kubernetes_node(target)?, is_cordoned))])
    }

    pub(super) fn scale(&self, name: &Name, replicas: u32) -> Plan {
        let app = self.scalable_app(self.kubernetes()?.cluster(), name, "app")?;
        Ok(vec![Order::kubernetes(KubernetesOrder::Scale(app, replicas))])
    }

    pub(super) fn update_node_group(
        &self,
        template: Option<&LaunchTemplate>,
        force: bool,
        config: Option<UpdateConfig>,
    ) -> Plan {
        let kubernetes = self.kubernetes()?;
        let node_group = kubernetes.settings().managed_node_group.as_ref();
        let node_group = node_group.ok_or_else(|| "The group is not a managed node group.".to_owned())?;
        self.require_no_rollout()?;
        let config = config.unwrap_or(node_group.update_config);
        let request = UpdateRequest { launch_template: template.cloned(), force, config };
        Ok(vec![Order::kubernetes(KubernetesOrder::UpdateNodeGroup(request))])
    }

    pub(super) fn kubernetes(&self) -> Answer<&Kubernetes> {
        match self.view.orchestrator {
            Some(Orchestrator::Kubernetes(kubernetes)) => Ok(kubernetes),
            _ => Err("The scenario has no Kubernetes cluster.".to_owned().into()),
        }
    }

    fn resolve_kubernetes_node(&self, target: &Target) -> Answer<Key> {
        let cluster = self.kubernetes()?.cluster();
        Ok(cluster[self.resolve_node(cluster, target, 0, |_| true)?].instance)
    }
}
