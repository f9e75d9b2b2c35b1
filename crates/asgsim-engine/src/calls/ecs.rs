//! ECS's calls.

use asgsim_scenario::{ContainerInstanceStatus, Ecs, Name, Target};

use super::targets::require_count;
use super::{Answer, Call, Plan, require};
use crate::RefusalCode;
use crate::cluster::Cluster;
use crate::keys::NodeKey;
use crate::orchestrator::Orchestrator;
use crate::order::{EcsOrder, Order};

impl Call<'_> {
    pub(super) fn update_container_instances(&self, targets: &[Target], status: ContainerInstanceStatus) -> Plan {
        let (cluster, drains) = (self.ecs_cluster()?, status == ContainerInstanceStatus::Draining);
        require_count(targets, Ecs::MOST_INSTANCES_A_CALL, RefusalCode::ValidationError)?;
        let mut nodes = Vec::new();
        for target in targets {
            let would_change = |node: NodeKey| cluster[node].is_cordoned != drains && !nodes.contains(&node);
            let node = self.resolve_node(cluster, target, nodes.len(), would_change)?;
            let id = &cluster[node].id;
            require!(!(drains && cluster[node].is_cordoned), "The container instance {id} is DRAINING, not ACTIVE.");
            nodes.push(node);
        }
        Ok(vec![Order::ecs(EcsOrder::SetStatus(nodes, status))])
    }

    pub(super) fn update_service(&self, name: &Name, desired_count: u32) -> Plan {
        let app = self.scalable_app(self.ecs_cluster()?, name, "service")?;
        Ok(vec![Order::ecs(EcsOrder::SetDesiredCount(app, desired_count))])
    }

    fn ecs_cluster(&self) -> Answer<&Cluster> {
        match self.view.orchestrator {
            Some(Orchestrator::Ecs(ecs)) => Ok(ecs.cluster()),
            _ => Err("The scenario has no ECS cluster.".to_owned().into()),
        }
    }
}
