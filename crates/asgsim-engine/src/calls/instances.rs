//! Calls that change an instance which stays in the group: its protection, its health and Standby.

use asgsim_scenario::{Health, State, Target};

use super::membership::MOST_MOVED;
use super::{Call, Plan, for_each, require};
use crate::RefusalCode;
use crate::order::{InstanceOrder, Order};

const MOST_PROTECTED: usize = 50;

impl Call<'_> {
    pub(super) fn set_instance_protection(&self, targets: &[Target], protected: bool) -> Plan {
        let keys = self.resolve_all(targets, MOST_PROTECTED, RefusalCode::LimitExceeded)?;
        self.require_states(&keys, &[State::InService, State::EnteringStandby, State::Standby])?;
        Ok(for_each(None, keys, InstanceOrder::SetProtection(protected)))
    }

    pub(super) fn enter_standby(&self, targets: &[Target], decrement: bool) -> Plan {
        let keys = self.resolve_all(targets, MOST_MOVED, RefusalCode::ValidationError)?;
        self.require_states(&keys, &[State::InService])?;
        let shift = decrement.then(|| self.shift_desired(-self.weight_of(&keys))).transpose()?;
        Ok(for_each(shift, keys, InstanceOrder::EnterStandby))
    }

    pub(super) fn exit_standby(&self, targets: &[Target]) -> Plan {
        let keys = self.resolve_all(targets, MOST_MOVED, RefusalCode::ValidationError)?;
        self.require_states(&keys, &[State::Standby])?;
        let mut shift = None;
        if !self.settings.dialect().counts(State::Standby) {
            self.require_launches()?;
            shift = Some(self.shift_desired(self.weight_of(&keys))?);
        }
        Ok(for_each(shift, keys, InstanceOrder::ExitStandby))
    }

    pub(super) fn set_instance_health(&self, target: &Target, health: Health, respects_grace: bool) -> Plan {
        let key = if health == Health::Healthy { self.resolve_one(target) } else { self.resolve_to_fail(target) }?;
        let (instance, state) = (&self.fleet[key], self.fleet[key].state());
        if instance.status.is_terminating() || state.is_retained() {
            require!(health == Health::Unhealthy, "The instance {} is already terminating.", instance.id);
            return Ok(Vec::new());
        }
        let grace_is_to_come = state.is_pending() && !self.settings.group().health_check_grace_period.is_zero();
        let is_in_grace = grace_is_to_come || self.now < instance.grace_period_ends(self.settings);
        let is_ignored = health == Health::Unhealthy && respects_grace && is_in_grace;
        Ok(if is_ignored { Vec::new() } else { vec![Order::Instance(key, InstanceOrder::SetHealth(health))] })
    }
}
