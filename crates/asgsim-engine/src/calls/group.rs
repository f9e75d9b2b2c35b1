//! Calls about the group as a whole.

use asgsim_scenario::{GroupKeys, Process};

use super::{Answer, Call, Plan, for_each, require};
use crate::RefusalCode;
use crate::order::{InstanceOrder, Order, RolloutOrder, SettingsOrder};

impl Call<'_> {
    pub(super) fn set_desired_capacity(&self, desired: u32, honor_cooldown: bool) -> Plan {
        let (min, max) = (self.settings.group().min_size, self.settings.group().max_size);
        require!(
            desired <= max,
            "New SetDesiredCapacity value {desired} is above max value {max} for the AutoScalingGroup."
        );
        require!(
            desired >= min,
            "New SetDesiredCapacity value {desired} is below min value {min} for the AutoScalingGroup."
        );
        self.require_cooldown_over(honor_cooldown)?;
        Ok(vec![Order::set_desired(desired, self.caller.desired_cause(), self.caller.name().as_ref())])
    }

    pub(super) fn update_group(&self, keys: &GroupKeys) -> Plan {
        let (group, dialect) = (self.settings.group(), self.settings.dialect());
        let mut updated = group.updated(keys);
        if !dialect.bounds_move_desired {
            updated.desired_capacity = keys.desired_capacity.unwrap_or(group.desired_capacity);
        }
        let (min, max, desired) = (updated.min_size, updated.max_size, updated.desired_capacity);
        require!(min <= max, "Max bound, {max}, must be greater than or equal to min bound, {min}");
        require!(
            (min..=max).contains(&desired),
            "Desired capacity:{desired} must be between the specified min size:{min} and max size:{max}"
        );
        let changes_source = keys.launch_template.is_some()
            || keys.launch_configuration.is_some()
            || keys.mixed_instances_policy.is_some();
        require!(
            !(changes_source && self.view.group.rollout().has_desired_configuration()),
            "What the group launches cannot be changed while a refresh with a desired configuration is under way."
        );
        updated.check(dialect.provider)?;
        let (cause, by) = (self.caller.desired_cause(), self.caller.name());
        Ok(vec![Order::Settings(SettingsOrder::Update { group: Box::new(updated), cause, by })])
    }

    /// With no process named, it is all of them.
    pub(super) fn set_suspended(&self, named: &[Process], suspended: bool) -> Vec<Order> {
        let mut group = self.settings.group().clone();
        for process in if named.is_empty() { self.settings.dialect().rules.processes } else { named } {
            let set = &mut group.suspended_processes;
            _ = if suspended { set.insert(*process) } else { set.remove(process) };
        }
        vec![Order::update_group(group)]
    }

    pub(super) fn require_deletable(&self, force: bool) -> Answer {
        let protection = self.settings.group().deletion_protection;
        require!(protection.allows(force), "The group's deletion protection is {protection}.");
        Ok(())
    }

    pub(super) fn delete_group(&self, force: bool) -> Plan {
        let group = self.settings.group();
        require!(!group.group_deletion_protection, "The group has deletion protection.");
        self.require_deletable(force)?;
        require!(
            force || self.fleet.totals().instances == 0,
            RefusalCode::ResourceInUse,
            "The group still has instances, so deleting it needs `force_delete`."
        );
        require!(
            !(force && self.settings.retains_abandoned()),
            "A group that retains instances cannot be deleted by force."
        );
        let mut orders = vec![Order::rollout(RolloutOrder::Abort), Order::Settings(SettingsOrder::DeleteGroup)];
        orders.extend(for_each(None, self.fleet.iter().map(|(key, _)| key), InstanceOrder::ForceOut));
        Ok(orders)
    }
}
