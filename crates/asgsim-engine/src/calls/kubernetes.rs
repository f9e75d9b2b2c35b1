//! kubectl's commands, and EKS's.

use asgsim_scenario::{Drain, LaunchTemplate, Name, Target, UpdateConfig};

use super::{Answer, Call, Plan, require};
use crate::RefusalCode;
use crate::keys::Key;
use crate::kubernetes::{Kubernetes, UpdateRequest};
use crate::order::{KubernetesOrder, Order};

impl Call<'_> {
    pub(super) fn drain(&self, drain: &Drain) -> Plan {
        Ok(vec![Order::kubernetes(KubernetesOrder::Drain(self.resolve_node(&drain.instance_id)?, drain.clone()))])
    }

    pub(super) fn cordon(&self, target: &Target, is_cordoned: bool) -> Plan {
        Ok(vec![Order::kubernetes(KubernetesOrder::Cordon(self.resolve_node(target)?, is_cordoned))])
    }

    pub(super) fn scale(&self, name: &Name, replicas: u32) -> Plan {
        let kubernetes = self.kubernetes()?;
        let app = kubernetes.find_app(name).ok_or_else(|| format!("There is no app named {name}."))?;
        let kind = kubernetes.settings().apps[app.index()].kind;
        require!(kind.is_scalable(), "The app {name} is a {kind}, which cannot be scaled.");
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
        require!(!kubernetes.is_updating(), RefusalCode::ResourceInUse, "The node group is already being updated.");
        require!(
            !self.view.group.rollout().is_under_way(),
            RefusalCode::InstanceRefreshInProgress,
            "An instance refresh is under way."
        );
        let config = config.unwrap_or(node_group.update_config);
        let request = UpdateRequest { launch_template: template.cloned(), force, config };
        Ok(vec![Order::kubernetes(KubernetesOrder::UpdateNodeGroup(request))])
    }

    fn kubernetes(&self) -> Answer<&Kubernetes> {
        Ok(self.view.kubernetes.ok_or_else(|| "The scenario has no Kubernetes cluster.".to_owned())?)
    }

    /// The instance of a node. One that has been detached from the group is still a node.
    fn resolve_node(&self, target: &Target) -> Answer<Key> {
        let kubernetes = self.kubernetes()?;
        let named = if let Target::Id(id) = target { self.fleet.find(id) } else { None };
        let key = named.map_or_else(|| self.resolve(target, 0, |key| kubernetes.is_node(key)), Ok)?;
        require!(kubernetes.is_node(key), "The instance {} is not a node of the cluster.", self.fleet[key].id);
        Ok(key)
    }
}
