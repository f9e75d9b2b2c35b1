//! What happens to machines without the group's knowledge.

use asgsim_kernel::{Distribution, Span};
use asgsim_scenario::{Market, Target, Zone};

use super::{Answer, Call, Plan, for_each, require};
use crate::RefusalCode;
use crate::instances::{Instance, Risk};
use crate::keys::Key;
use crate::order::{FleetOrder, InstanceOrder, Order};

/// How many instances one call to EC2 can terminate.
const MOST_TERMINATED: usize = 1000;

impl Call<'_> {
    pub(super) fn terminate_machines(&self, targets: &[Target], grace: bool) -> Plan {
        let mut keys = self.resolve_all(targets, MOST_TERMINATED, RefusalCode::ValidationError)?;
        for &key in &keys {
            let is_protected = self.fleet.spec_of(key).disable_api_termination;
            require!(!is_protected, "The instance {} has EC2 termination protection.", self.fleet[key].id);
        }
        keys.retain(|key| !self.fleet[*key].is_shut_down());
        Ok(for_each(None, keys, InstanceOrder::ShutDown { grace }))
    }

    pub(super) fn crash_instance(&self, target: &Target) -> Plan {
        let key = self.resolve_to_fail(target)?;
        require!(self.fleet[key].is_up(), "The instance {} is already down.", self.fleet[key].id);
        Ok(vec![Order::Instance(key, InstanceOrder::Crash)])
    }

    /// Gives a Spot machine a recommendation or a notice. A choice such as "random" is made among the Spot ones.
    pub(super) fn warn_spot(&self, target: &Target, risk: Risk, notice_after: Option<&Distribution>) -> Plan {
        let is_spot = |key| self.fleet.spec_of(key).market == Market::Spot;
        let key = self.resolve(target, 0, |key| is_spot(key) && self.fleet[key].status.risk < risk)?;
        require!(is_spot(key), "The instance {} is not a Spot instance.", self.fleet[key].id);
        let instance = self.require_running(key)?;
        require!(instance.status.risk < risk, "The instance {} has already been warned.", instance.id);
        let notice = notice_after.map(|after| InstanceOrder::PlanSpotNotice(Box::new(after.clone())));
        Ok([InstanceOrder::WarnSpot(risk)].into_iter().chain(notice).map(|order| Order::Instance(key, order)).collect())
    }

    /// Every machine in a zone crashes, and nothing can be launched there for a while.
    pub(super) fn zone_outage(&self, name: &Zone, lasts: Span) -> Plan {
        let zone = self.settings.find_zone(name).ok_or_else(|| format!("The group has no zone {name}."))?;
        let is_struck = |instance: &Instance| instance.status.zone == zone && instance.is_up();
        let mut struck = self.fleet.keys_where(is_struck);
        // A machine that has been detached from the group is still a node of the cluster, with pods to lose.
        if let Some(orchestrator) = self.view.orchestrator {
            let nodes = self
                .fleet
                .detached()
                .filter(|(key, it)| is_struck(it) && orchestrator.cluster().nodes().of_instance(*key).is_some());
            struck.extend(nodes.map(|(key, _)| key));
        }
        Ok(for_each(Some(Order::Fleet(FleetOrder::BeginOutage { zone, lasts })), struck, InstanceOrder::Crash))
    }

    pub(super) fn fail_app(&self, target: &Target, lasts: Option<Span>) -> Plan {
        let key = self.resolve_one(target)?;
        let instance = self.require_running(key)?;
        require!(!instance.app_failing, "The application on {} is already failing.", instance.id);
        Ok(vec![Order::Instance(key, InstanceOrder::FailApp { lasts })])
    }

    pub(super) fn impair_instance(&self, target: &Target, lasts: Option<Span>) -> Plan {
        let key = self.resolve_one(target)?;
        // A stopped machine in the warm pool is checked by its volumes.
        let instance = if self.fleet[key].state().is_warm() { &self.fleet[key] } else { self.require_running(key)? };
        require!(instance.impaired_from.is_none(), "The instance {} is already impaired.", instance.id);
        Ok(vec![Order::Instance(key, InstanceOrder::Impair { lasts })])
    }

    fn require_running(&self, key: Key) -> Answer<&Instance> {
        let instance = &self.fleet[key];
        require!(instance.is_running(), "The instance {} is not running.", instance.id);
        Ok(instance)
    }
}
